// Package perftest reads ib_send_bw, ib_write_lat and the rest of linux-rdma's
// perftest, as tables and as JSON.
package perftest

import (
	"cmp"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads every perftest result of a log.
var Parser = sdk.Parser{
	Name: "perftest", Version: "2", Parse: parse,
	Match: []string{"#iterations", " BW Test", "MsgSize", "Data ex. method", "test_info: {", `"test_info"`},
	Cues:  []string{"ib_send_", "ib_write_", "ib_read_", "ib_atomic_", "Latency Test", " : ", "order: ", " address: ", "initializing CUDA", "cuMemAlloc", "Using ROCm", "Using Neuron"},
}

// side is what a server or a client printed of one launch.
type side struct {
	settings   *table.Table
	connection lines.Connection
	views      *table.Views
	// complaint is the first error, which matters only if no row follows.
	complaint string
	// genuine is set once more than a title has been seen, which prose may quote.
	genuine bool
	// cycles is set by -C, whose times are CPU cycles under a heading that still says usec.
	cycles bool
	// listing is set within the list of every iteration that -H and -U print, after which the column line comes again.
	listing bool
}

type parser struct {
	report *table.Report
	hint   string
	echo   lines.Echo
	ends   lines.Ends
	side   *side
	// memory is the kind of buffer that the lines before a banner speak of.
	memory string
	// direction names the next table of "--report-both".
	direction string
	// measured holds the launches that have given a row.
	measured map[string]bool
	// silent holds the sides with neither row nor error. They failed unless their other side has rows.
	silent   []*table.Table
	document document
}

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{report: table.NewReport(in, out), echo: lines.NewEcho(in, commandOf, settingsOf), ends: lines.Ends{}, measured: map[string]bool{}}
	defer p.report.Close()
	if hint := in.Hint("benchmark"); isProgram(hint) {
		p.hint = hint
	}
	for l := lines.Of(in); l.Next(); {
		switch {
		case !l.Uncomment():
		case l.StartsWithDigit():
			p.readRow(l)
		case !p.readJSON(l):
			p.readText(l)
		}
	}
	p.end(true)
	p.endJSON()
	for _, t := range p.silent {
		if !p.measured[t.Launch] {
			t.Write()
		}
	}
}

func (p *parser) readRow(l *lines.Line) {
	switch s := p.side; {
	case s == nil || s.views == nil:
	case s.listing && len(l.Fields) <= 2:
		p.report.MarkRead(l.Number)
	case s.cycles:
		p.report.MarkRead(l.Number)
		s.views.Last().Unreadable("with -C the times are CPU cycles, whatever the heading says; run the test without it")
	case len(l.Fields) == len(s.views.Last().Columns) && len(l.Fields) > 2 && l.Fields[1] == "0":
		p.report.MarkRead(l.Number)
		s.views.Last().Fail("no message was sent or received: " + lines.Quote(l.Text))
	default:
		if t := s.views.Last(); t.Rows() == 0 && len(l.Fields) > 2 {
			size, _ := sdk.Number(l.Fields[0])
			iterations, _ := sdk.Number(l.Fields[min(iterationsAt(t), len(l.Fields)-1)])
			dropDefaults(t, size, iterations)
		}
		s.views.Read(l, l.Fields)
	}
}

// iterationsAt is the last column of counts, as "#sl" may come before it.
func iterationsAt(t *table.Table) (at int) {
	for i, column := range t.Columns {
		if column.Kind == table.Count {
			at = i
		}
	}
	return at
}

func (p *parser) readText(l *lines.Line) {
	if strings.HasSuffix(l.Text, "Test") {
		if b, ok := readBanner(l.Text); ok {
			p.begin(b, p.echo.Take(), l.Number)
			return
		}
	}
	if p.echo.Read(l) {
		return
	}
	switch {
	case slices.Contains(l.Fields, "#iterations"):
		p.readColumns(l)
	case l.OpensTable():
		p.end(true)
	case l.Has("initializing CUDA") || l.Has("cuMemAlloc"):
		p.memory = "cuda"
	case l.Has("Using ROCm Device"):
		p.memory = "rocm"
	case l.Has("Using Neuron"):
		p.memory = "neuron"
	case l.Text == "Local results:" || l.Text == "Remote results:":
		p.direction = strings.ToLower(l.Fields[0])
	case p.side == nil:
	case l.Text == "usec" || l.Text == "cycles":
		p.side.listing, p.side.cycles = true, p.side.cycles || l.Text == "cycles"
	case p.side.connection.Read(l):
		p.side.genuine = true
	case isError(l):
		p.readError(l)
	case p.side.views == nil:
		p.side.genuine = p.side.genuine || l.Has("Connection type")
		readSettings(l, p.side.settings)
	}
}

func (p *parser) begin(b banner, command lines.Command, line int) {
	t := p.report.Open(b.benchmark, line, nil)
	// Where both ends print to one stream, the first banner has no table of its own.
	if s := p.side; s != nil && s.views == nil && s.complaint == "" && s.settings.Benchmark == b.benchmark {
		for _, key := range []string{"tx_depth", "rx_depth", "memory", "events"} {
			t.Infer(key, s.settings.Value(key))
		}
	}
	p.end(false)
	for _, param := range b.params {
		t.Param(param[0], param[1])
	}
	if command.Program != b.benchmark {
		command = lines.Command{}
	}
	t.Infer("memory", cmp.Or(memoryOf(command), p.memory))
	t.InferOptions(command, options)
	t.InferOptions(command, depths[:1])
	if strings.HasPrefix(b.benchmark, "ib_send") {
		t.InferOptions(command, depths[1:])
	}
	p.side, p.memory = &side{settings: t, cycles: countsCycles(command)}, ""
}

func (p *parser) readColumns(l *lines.Line) {
	if l.Truncated {
		return
	}
	columns := columnsOf(l.Fields)
	isBandwidth := table.Index(columns, "bandwidth") >= 0
	if s := p.side; s != nil && s.views != nil {
		if s.listing || s.views.Last().Rows() == 0 {
			s.listing = false
			return // or both sides print to one stream
		}
		if p.direction == "" {
			p.end(false)
		} else {
			s.views.Write()
			s.settings.Line = l.Number
		}
	}
	if p.side == nil || strings.HasSuffix(p.side.settings.Benchmark, "_bw") != isBandwidth {
		if !p.beginWithoutBanner(l.Number, isBandwidth) {
			return
		}
	}
	if p.side.views == nil {
		p.side.settings.Pair = p.ends.Pair(&p.side.connection, p.side.settings.Benchmark)
	}
	t := p.side.settings.Like(columns)
	t.Launch = p.side.connection.Launch()
	t.Param(table.Side, p.direction)
	describe(t)
	p.side.views, p.side.genuine, p.direction = table.NewViews(t), true, ""
}

// describe adds what the columns imply, and the defaults that old releases do not print.
func describe(t *table.Table) {
	if t.Knows("connection") {
		t.Infer("qps", "1")
	}
	if table.Index(t.Columns, "latency_avg") >= 0 && table.Index(t.Columns, "latency") < 0 {
		t.Param("mode", "duration")
	}
}

func (p *parser) beginWithoutBanner(line int, isBandwidth bool) bool {
	command := p.echo.Take()
	benchmark := cmp.Or(p.hint, command.Program)
	if benchmark == "" || strings.HasSuffix(benchmark, "_bw") != isBandwidth {
		p.end(false)
		p.report.WarnOnce(line, "this perftest table lacks the banner that names its test, and is left out; name it, as in --benchmark ib_write_bw")
		return false
	}
	p.begin(banner{benchmark: benchmark}, command, line)
	if t := p.side.settings; command.Program == benchmark {
		t.Infer("connection", cmp.Or(command.Option("-c", "--connection"), "RC"))
		t.Infer("qps", command.Option("-q", "--qp"))
		if command.Has("-b", "--bidirectional") {
			t.Infer("direction", "bidirectional")
		}
	}
	return true
}

func isError(l *lines.Line) bool {
	return l.Has("Couldn't ") || l.Has("Unable to ") || l.Has("Failed ") || stopsTest(l)
}

// stopsTest tells the errors that end a sweep from those of tidying up after it.
func stopsTest(l *lines.Line) bool {
	return l.Has("Completion with error") || l.Has("Failed status ") || l.Has("Failed to complete run_iter") ||
		l.Has("Did not get Message for") || l.Has("Failed to exchange data")
}

func (p *parser) readError(l *lines.Line) {
	s := p.side
	if s.complaint == "" {
		s.complaint = lines.Quote(l.Text)
	}
	if s.views != nil && stopsTest(l) {
		s.views.Last().Fail(lines.Quote(l.Text))
	}
}

// end ends a side. Unless it is the last, a banner with no table and no error
// is that of a server whose client prints to the same stream.
func (p *parser) end(last bool) {
	s := p.side
	if p.side = nil; s == nil {
		return
	}
	t, launch := s.settings, s.connection.Launch()
	if s.views != nil {
		t = s.views.Last()
	}
	if t.Finish(); t.Rows() == 0 {
		dropDepths(t)
	}
	switch {
	case t.Rows() > 0:
		t.Need("connection", "RC, UC and UD runs", "RC")
		s.views.Write()
		p.measured[launch] = launch != ""
	case s.complaint != "" || t.IsFaulty():
		t.Fail(s.complaint)
		describe(t)
		t.Write()
	case !s.genuine:
	case s.views == nil && launch != "" && (t.Benchmark == "ib_read_lat" || t.Benchmark == "ib_atomic_lat"):
		if last && len(p.measured) == 0 {
			p.report.NothingToMeasure(t.Line, "the server of "+t.Benchmark+" prints no table; its client does")
		}
	case last || s.views != nil:
		describe(t)
		t.Launch = launch
		p.silent = append(p.silent, t)
	}
}
