// Package osu reads the OSU Micro-Benchmarks, 3.x to 7.x.
package osu

import (
	"cmp"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads every OSU table of a log.
var Parser = sdk.Parser{
	Name: "osu", Version: "1",
	Match: []string{"OSU ", "Latency (us)", "Latency(us)", "Bandwidth (MB/s)", "Overall(us)", "Messages/s"},
	Parse: parse,
}

// launch is one run of one executable. It prints a table for each datatype.
type launch struct {
	title
	layout
	command lines.Command
	// settings holds the params so far, and never a row.
	settings *table.Table
	current  *table.Table
	windows  *windows
	buffers  string
	// written is set once the launch has given a table.
	written bool
	// overlaps is set if the launch before had not printed a row when this one began.
	overlaps bool
}

type parser struct {
	report *table.Report
	hint   string
	echo   lines.Echo
	launch *launch
	// workers are thread and process counts, which may come before their title.
	workers [][2]string
}

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{report: table.NewReport(in, out)}
	if hint := in.Hint("benchmark"); strings.HasPrefix(hint, "osu_") {
		p.hint = hint
		p.begin(title{benchmark: hint}, 1)
		p.launch.written = true // a launch that only the uploader speaks of need not have rows
	}
	headed := false
	for l := lines.Of(in); l.Next(); {
		if l.StartsWithDigit() {
			p.readRows(l)
			continue
		}
		for text, more := l.Text, true; more; {
			// Pasting may have put several headings on one line.
			var heading string
			heading, text, more = strings.Cut(text, "  # ")
			if heading != l.Text {
				l.Set(heading)
			}
			if at := strings.Index(heading, "# OSU "); at > 0 {
				l.Set(heading[at:])
			}
			if !l.Uncomment() {
				continue
			}
			if !headed && l.OpensTable() {
				// Bare rows are the hinted benchmark's only if the text names none.
				headed, p.launch = true, nil
			}
			p.readText(l)
		}
	}
	p.end()
}

func (p *parser) readText(l *lines.Line) {
	if title, ok := readTitle(l.Fields); ok {
		p.begin(title, l.Number)
	} else if layout, ok := readLayout(l.Fields); ok && !l.Truncated {
		p.setLayout(l, layout)
	} else if command, ok := l.Command("osu_", ""); ok {
		p.echo.Note(command)
	} else if strings.HasPrefix(l.Text, "Number of ") {
		p.readWorkers(l)
	} else if l.OpensTable() && !l.Truncated {
		if p.launch != nil && l.Fields[0] == "Size" && p.launch.current == nil && !p.launch.written {
			p.launch.settings.Fail("the column line is not one that the parser knows: " + lines.Quote(l.Text))
		}
		p.end()
	} else if p.launch != nil {
		p.readSetting(l)
	}
}

func (p *parser) begin(t title, line int) {
	overlaps := p.launch != nil && !p.launch.written && p.launch.current == nil
	p.end()
	command := p.echo.Take()
	if sharesTitle(p.hint, t.benchmark) {
		t.benchmark = p.hint
	} else if sharesTitle(command.Program, t.benchmark) {
		t.benchmark = command.Program
	}
	if command.Program != t.benchmark {
		command = lines.Command{}
	}
	p.launch = &launch{title: t, layout: plainLayout(t.benchmark), command: command, overlaps: overlaps, settings: p.report.Open(t.benchmark, line, nil)}
	p.launch.settings.Version = t.version
}

func (p *parser) setLayout(l *lines.Line, layout layout) {
	if p.launch == nil || p.launch.current != nil {
		p.end()
		command := p.echo.Take()
		benchmark := cmp.Or(command.Program, p.hint)
		if benchmark == "" || !fits(benchmark, layout) {
			p.report.WarnOnce(l.Number, "this table has OSU's columns but no title, and is left out; name it, as in --benchmark osu_latency")
			return
		}
		p.echo.Note(command)
		p.begin(title{benchmark: benchmark}, l.Number)
	}
	p.launch.layout = layout
}

// fits reports whether a benchmark measures what the columns hold.
func fits(benchmark string, l layout) bool {
	return holdsAny(benchmark, "bw", "_mr", "atomics") == (table.Index(l.columns, "bandwidth") >= 0 || table.Index(l.columns, "message_rate") >= 0)
}

func (p *parser) readWorkers(l *lines.Line) {
	for _, worker := range [][2]string{
		{"Number of Sender threads", "sender_threads"}, {"Number of Receiver threads", "receiver_threads"},
		{"Number of forked processes in sender", "sender_processes"}, {"Number of forked processes in receiver", "receiver_processes"},
	} {
		if count := l.Value(worker[0]); lines.IsWhole(count) && len(p.workers) < table.MostColumns {
			p.workers = append(p.workers, [2]string{worker[1], count})
		}
	}
}

func (p *parser) readSetting(l *lines.Line) {
	launch := p.launch
	settings := launch.settings
	switch first := l.Fields[0]; {
	case l.StartsWithDigit():
		p.readRows(l)
	case l.Value("Datatype") != "":
		if launch.current != nil {
			p.endTable()
			settings.Line = l.Number
		}
		settings.Param("datatype", strings.TrimSuffix(l.Value("Datatype"), "."))
	case first == "Window":
		settings.Param("window", l.Value("Window creation"))
	case first == "Synchronization:":
		settings.Param("synchronization", l.Value("Synchronization"))
	case first == "Partitions:":
		settings.Param("partitions", l.Value("Partitions"))
	case (first == "Send" || first == "Rank") && l.Has(" on ") && l.Has(") and "):
		launch.buffers = l.Text
	case first == "[" && l.Has("pairs:") && strings.HasSuffix(l.Text, "]"):
		settings.Param("pairs", l.After("pairs:"))
		if settings.Param("window_size", l.After("size:")); l.After("size:") == "varied" {
			launch.windows = &windows{}
		}
	case first == "nprocs:" && launch.benchmark == "osu_init":
		p.readStartup(l)
	case strings.HasPrefix(first, "shmem_") && len(launch.columns) > 0 && launch.columns[0].Kind == table.Word:
		if t := p.openTable(); t.Read(l, l.Fields) || t.Rows() == 0 && l.Truncated {
			t.Param("operation", first)
			t.Line = l.Number
			p.endTable()
		}
	case l.Has("DATA VALIDATION ERROR"):
		p.openTable().Fail("validation failed: " + lines.Quote(l.Text))
	}
}

func (p *parser) readStartup(l *lines.Line) {
	var row []float64
	for _, name := range []string{"avg:", "min:", "max:"} {
		value, ok := sdk.Number(l.After(name))
		if !ok || !strings.HasSuffix(l.Text, " ms") {
			return
		}
		row = append(row, value)
	}
	p.launch.layout = layout{columns: startupColumns()}
	t := p.openTable()
	t.Param("ranks", strings.TrimSuffix(l.After("nprocs:"), ","))
	t.Append(row...)
	p.end()
}

// readRows reads a line that starts with a digit. Pasted text may hold several rows on one.
func (p *parser) readRows(l *lines.Line) {
	switch {
	case p.launch == nil:
	case p.launch.windows != nil:
		p.launch.windows.read(l, p.launch.settings)
	case len(p.launch.columns) > 0 && p.launch.columns[0].Kind != table.Word:
		width := len(p.launch.columns)
		if len(l.Fields)%width != 0 || !doubles(l.Fields, width) {
			width = len(l.Fields)
		}
		for fields := range slices.Chunk(l.Fields, width) {
			if p.launch != nil {
				p.readRow(l, fields)
			}
		}
	}
}

// doubles reports whether every width-th field is twice the one before, as sizes are.
func doubles(fields []string, width int) bool {
	for i := width; i < len(fields); i += width {
		before, _ := sdk.Number(fields[i-width])
		if size, _ := sdk.Number(fields[i]); size != max(2*before, 1) {
			return false
		}
	}
	return true
}

func (p *parser) readRow(l *lines.Line, fields []string) {
	launch := p.launch
	fresh := launch.current == nil
	t := p.openTable()
	row := t.Parse(l, fields)
	switch {
	case row == nil:
		if fresh && !l.Truncated {
			launch.current = nil
		}
	case t.Rows() > 0 && t.SizeOf(row) <= t.LastSize():
		p.leaveOut(l, row)
	case launch.validation > 0 && fields[launch.validation] != "Pass":
		if l.Truncated && strings.HasPrefix("Pass", fields[launch.validation]) {
			t.Fail(table.CutShort)
		}
		t.Fail("validation failed: " + lines.Quote(l.Text))
	default:
		t.Accept(l, fields, row)
	}
}

// leaveOut handles a row whose size does not ascend, as those of one launch always do.
func (p *parser) leaveOut(l *lines.Line, row []float64) {
	t := p.launch.current
	switch last := t.Row(t.Rows() - 1); {
	case row[0] == last[0] && (len(row) == 1 || row[1] == last[1]):
		return // printed twice, as by tee
	case p.launch.overlaps:
		for t.Rows() > 0 {
			t.DropLast()
		}
		t.Fail("two launches printed at once and their rows are mixed; label them, as with srun -l, or keep a file for each")
	case t.LastSize() != sdk.NoSize:
		p.report.WarnOnce(l.Number, "the sizes start again without a title, so the rows from here are left out; keep the heading of each launch")
	}
	p.end()
}

func (p *parser) openTable() *table.Table {
	if p.launch.current == nil {
		p.launch.current = p.launch.settings.Like(p.launch.columns)
		p.launch.current.Fail(p.launch.settings.Failure())
		if holdsAny(p.launch.benchmark, "_mt", "_mp") {
			for _, worker := range p.workers {
				p.launch.settings.Param(worker[0], worker[1])
				p.launch.current.Param(worker[0], worker[1])
			}
			p.workers = nil
		}
	}
	return p.launch.current
}

func (p *parser) endTable() {
	t := p.openTable()
	p.describe(t)
	t.Write()
	p.launch.current, p.launch.written = nil, true
}

func (p *parser) end() {
	switch launch := p.launch; {
	case launch == nil:
	case launch.benchmark == "osu_hello":
		p.report.NothingToMeasure(launch.settings.Line, "osu_hello only shows that a job starts")
	case launch.windows != nil && launch.windows.bandwidth != nil:
		p.describe(launch.settings)
		launch.windows.write(launch.settings)
	case launch.current != nil || !launch.written:
		p.endTable()
	}
	p.launch = nil
}
