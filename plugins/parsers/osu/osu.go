// Package osu reads the OSU Micro-Benchmarks, 3.x to 7.x.
package osu

import (
	"cmp"
	"math"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads every OSU table of a log.
var Parser = sdk.Parser{
	Name: "osu", Version: "2", Parse: parse,
	Match: []string{"OSU ", "Latency (us)", "Latency(us)", "Bandwidth (MB/s)", "Overall(us)", "Messages/s"},
	Cues:  []string{"osu_", "# ", "startup():", "Number of Sender", "Number of Receiver", "Number of forked"},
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
	// prefix is what stood before the title, until a column line shows that other lines lack it.
	prefix string
	// written is set once the launch has given a table, or while it need not give one.
	written bool
	// overlaps is set if the launch before had not printed a row when this one began.
	overlaps bool
	// unfit is set once a line of numbers has not fitted the columns.
	unfit bool
	// strayed is set since a row of size stray that did not continue the table.
	strayed bool
	stray   float64
}

type parser struct {
	report    *table.Report
	hint      string
	echo      lines.Echo
	placement lines.Placement
	launch    *launch
	headings  map[string]*headingLine
	traits    map[string]*traits
	// workers are thread and process counts, which may come before their title.
	workers [][2]string
	// lastSize ended the table before.
	lastSize float64
}

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{report: table.NewReport(in, out), echo: lines.NewEcho(in, commandOf, settingsOf), headings: map[string]*headingLine{}, traits: map[string]*traits{}}
	defer p.report.Close()
	if hint := in.Hint("benchmark"); strings.HasPrefix(hint, "osu_") {
		p.hint = hint
		p.begin(title{benchmark: hint, loose: true}, 1)
		p.launch.layout = plainLayout(hint)
	}
	headed := false
	l := lines.Of(in)
	readRepeated := p.readRepeated
	for l.Wants = wants; l.Next(); l.Offer(readRepeated) {
		if l.StartsWithDigit() {
			p.readRows(l)
			continue
		}
		for text, more := l.Text, true; more; {
			// Pasting may have put several headings on one line.
			heading, gap := text, lines.Index(text, "  # ")
			if more = gap >= 0; more {
				heading, text = text[:gap], text[gap+len("  # "):]
			}
			if heading != l.Text {
				l.Set(heading)
			}
			at := lines.Index(heading, "# OSU ")
			if at > 0 {
				l.Set(heading[at:])
			}
			if !l.Uncomment() {
				continue
			}
			if !headed && l.OpensTable() {
				// Bare rows are the hinted benchmark's only if the text names none.
				headed, p.launch = true, nil
			}
			before := p.launch
			if p.readText(l); at > 0 && p.launch != nil && p.launch != before {
				p.launch.prefix = heading[:at]
			}
		}
	}
	p.end()
}

func (p *parser) readText(l *lines.Line) {
	if k := p.parseHeading(l); (!l.Truncated || k.title.benchmark != "") && p.apply(k, l.Number) || p.echo.Read(l) || p.placement.Read(l) {
		return
	}
	if layout, ok := p.launch.readVariants(l); ok {
		p.setLayout(l.Number, layout)
	} else if strings.HasPrefix(l.Text, "Number of ") {
		p.readWorkers(l)
	} else if l.OpensTable() && !l.Truncated {
		if p.launch != nil && l.Fields[0] == "Size" && p.launch.current == nil && !p.launch.written {
			p.launch.settings.Unreadable("the column line " + lines.Quote(l.Text) + " is not one that OSU prints; send the output as it was printed")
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
	if p.hint != "" && sharesTitle(p.hint, t.benchmark) {
		t.benchmark = p.hint
	} else if command.Program != "" && sharesTitle(command.Program, t.benchmark) {
		t.benchmark = command.Program
	}
	if command.Program != t.benchmark {
		command = lines.Command{}
	}
	p.launch = &launch{title: t, command: command, overlaps: overlaps, settings: p.report.Open(t.benchmark, line, nil)}
	if !t.loose {
		p.launch.layout = p.traitsOf(t.benchmark).plain
	}
	p.launch.settings.Version, p.launch.settings.Hosts, p.launch.written = t.version, p.placement.Take(), t.loose
}

func (p *parser) setLayout(line int, layout layout) {
	if p.launch == nil || p.launch.current != nil {
		p.end()
		command := p.echo.Take()
		benchmark := cmp.Or(p.hint, command.Program)
		if benchmark == "" || !fits(benchmark, layout) {
			p.report.WarnOnce(line, "this table has OSU's columns but no title, and is left out; name it, as in --benchmark osu_latency")
			return
		}
		p.echo.Note(command)
		p.begin(title{benchmark: benchmark}, line)
	}
	p.launch.layout, p.launch.written, p.launch.prefix = layout, false, ""
	if strings.HasPrefix(p.launch.benchmark, "osu_oshm_") && table.Index(layout.columns, "overlap") >= 0 {
		p.launch.rename(overlapOf(p.launch.benchmark))
	}
}

// rename corrects a title that two programs share, once the text shows which one ran.
func (l *launch) rename(benchmark string) { l.benchmark, l.settings.Benchmark = benchmark, benchmark }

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
		p.setDatatype(l.Number, l.Value("Datatype"))
	case first == "Window":
		settings.Param("window", l.Value("Window creation"))
	case first == "Synchronization:":
		settings.Param("synchronization", l.Value("Synchronization"))
	case first == "Dimensions" && l.After("=") != "" && !l.Truncated:
		_, dimensions, _ := strings.Cut(l.Text, "=")
		settings.Param("dimensions", strings.Join(strings.Fields(dimensions), "x"))
		launch.rename(neighborOf(launch.benchmark))
	case first == "Time" && l.Has("create topology graph"):
		launch.rename(neighborOf(launch.benchmark))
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

func (p *parser) setDatatype(line int, datatype string) {
	if p.launch.current != nil {
		p.endTable()
		p.launch.settings.Line = line
	}
	p.launch.settings.Param("datatype", strings.TrimSuffix(datatype, "."))
}

func (p *parser) readStartup(l *lines.Line) {
	var row []float64
	for _, name := range []string{"avg:", "min:", "max:"} {
		value, ok := sdk.Number(l.After(name))
		if table.IsNotANumber(l.After(name)) {
			value, ok = math.NaN(), true
		}
		if !ok || !strings.HasSuffix(l.Text, " ms") {
			return
		}
		row = append(row, value)
	}
	p.launch.layout = layout{columns: startupColumns()}
	t := p.openTable()
	t.Param("ranks", strings.TrimSuffix(l.After("nprocs:"), ","))
	t.AppendAt(l.Number, row)
	p.end()
}

func (p *parser) openTable() *table.Table {
	if p.launch.current == nil {
		p.launch.current = p.launch.settings.Like(p.launch.columns)
		p.launch.current.Adopt(p.launch.settings.Fault)
		if len(p.workers) > 0 && holdsAny(p.launch.benchmark, "_mt", "_mp") {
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
	if p.launch.unfit && t.Rows() == 0 {
		t.Unreadable(table.Unfit)
	}
	p.describe(t)
	t.Write()
	p.launch.current, p.launch.written, p.launch.strayed, p.lastSize = nil, true, false, t.LastSize()
	t.Release()
}

func (p *parser) end() {
	if p.launch == nil {
		return
	}
	switch launch := p.launch; {
	case launch.benchmark == "osu_hello":
		p.report.NothingToMeasure(launch.settings.Line, "osu_hello only shows that a job starts")
	case launch.windows != nil && launch.windows.bandwidth != nil:
		p.describe(launch.settings)
		launch.windows.write(launch.settings)
	case launch.prefix != "" && launch.current == nil && !launch.written:
		p.report.WarnOnce(launch.settings.Line, "this table is left out, as its lines start with text that Benchline cannot tell from theirs; remove "+lines.Quote(launch.prefix)+" and its like")
	case launch.current != nil || !launch.written:
		p.endTable()
	}
	p.launch.settings.Release()
	p.launch = nil
}
