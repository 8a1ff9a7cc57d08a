// Package ucx reads ucx_perftest: its tables of every release, its batches and its CSV.
package ucx

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads the final row of each test.
var Parser = sdk.Parser{
	Name: "ucx", Version: "2", Parse: parse,
	Match: []string{"# iterations", "overall_lat", "| Message size:"},
	Cues:  []string{"ucx_perftest", "| "},
}

const mostRows = 1 << 17

// launch is what follows one heading.
type launch struct {
	line int
	// separator is "" unless the rows are CSV, led by so many labels.
	separator string
	labels    int
	// percentile names the metric of the first time.
	percentile string
	// finalOnly is set by -f, whose rows have no marks.
	finalOnly bool
	command   settings
	box       box

	label string
	// pending is an unmarked row, which is final if no later one replaces it.
	pending *row
	// running is set between a test's first progress row and its final row.
	running bool
	finals  []row
	table.Fault
}

type parser struct {
	in     *sdk.Input
	report *table.Report
	echo   lines.Echo
	// box is a server's that no table has taken yet.
	box      box
	launch   *launch
	launches int
}

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{in: in, report: table.NewReport(in, out), echo: lines.NewEcho(in, commandOf, sumUp)}
	defer p.report.Close()
	for l := lines.Of(in); l.Next(); {
		if strings.HasPrefix(l.Text, "# iterations") || l.Uncomment() {
			p.read(l)
		}
	}
	if p.launch != nil && p.launch.box.line == 0 && p.launch.command.test == "" {
		p.launch.box = p.box // the server's side was pasted after the client's
	}
	p.end()
	if p.launches == 0 && p.box.size != "" {
		p.report.NothingToMeasure(p.box.line, "the server of ucx_perftest prints no table; its client does")
	}
}

func (p *parser) read(l *lines.Line) {
	switch {
	case l.Has("# iterations") && l.Has("overall"):
		p.begin(l.Number)
		p.launch.finalOnly = l.After("|") == "Test"
		if i := slices.IndexFunc(l.Fields, func(field string) bool { return strings.HasSuffix(field, "%ile") }); i >= 0 {
			p.launch.percentile = percentileOf(strings.TrimSuffix(l.Fields[i], "%ile"))
		}
	case l.Has("overall_lat"):
		p.readCSVHeading(l)
	case l.Text[0] == '|':
		if p.launch != nil && len(p.launch.finals) == 0 && p.launch.pending == nil && (p.launch.box.size == "" || l.Has("Window size:") || l.Has("AM header size:")) {
			p.launch.box.read(l)
		} else {
			p.box.read(l)
		}
	case l.OpensTable():
		p.end()
	default:
		if !p.echo.Read(l) && p.launch != nil {
			p.launch.read(l, p.report)
		}
	}
}

func percentileOf(rank string) string { return "time_p" + lines.Slug(strings.TrimSuffix(rank, ".0")) }

func (p *parser) readCSVHeading(l *lines.Line) {
	for _, separator := range []string{",", ";", "\t"} {
		cells := cellsOf(l.Text, separator)
		first := slices.Index(cells, "iterations")
		if first < 0 || len(cells) != first+8 || strings.Join(cells[first+2:], " ") != "avg_lat overall_lat avg_bw overall_bw avg_mr overall_mr" {
			continue
		}
		p.begin(l.Number)
		p.launch.separator, p.launch.labels = separator, first
		if rank, ok := strings.CutSuffix(cells[first+1], "_percentile_lat"); ok {
			p.launch.percentile = percentileOf(rank)
		}
		return
	}
	if l.Has("overall_bw") && l.Has("overall_mr") && !l.Truncated {
		p.report.WarnOnce(l.Number, "these are the columns of ucx_perftest -v, but not as it prints them; send its output unchanged")
	}
}

func (p *parser) begin(line int) {
	p.end()
	p.launch = &launch{line: line, percentile: "time_p50", command: settingsOf(p.echo.Take()), box: p.box}
	p.box = box{}
	p.launches++
}

func (run *launch) read(l *lines.Line, report *table.Report) {
	// A batch writes each test's label over the start of a rule.
	if label, ok := strings.CutPrefix(l.Text, "+"); ok && label != "" && label[0] != ' ' && strings.HasSuffix(label, "-+") {
		if label = strings.TrimRight(label, "-+"); label != "" {
			run.endTest()
			run.label = label
		}
		return
	}
	var r row
	var ok bool
	if run.separator != "" {
		r, ok = readCSVRow(l, run.separator, run.labels)
	} else {
		r, ok = readRow(l)
	}
	switch {
	case ok && (r.label == "" || run.finalOnly || run.separator != ""):
		r.label = cmp.Or(r.label, run.label)
		report.MarkRead(l.Number)
		run.add(r)
	case l.Truncated && (r.final || run.mayStartRow(l)):
		run.pending, run.running = nil, false
		run.Unreadable(table.CutShort)
	case r.final && l.Text[0] == 'F':
		run.pending, run.running = nil, false
		report.WarnOnce(l.Number, "row left out, as it does not fit the table's columns: "+lines.Quote(l.Text))
		run.Unreadable("a final row is cut short or damaged")
	}
}

func (run *launch) mayStartRow(l *lines.Line) bool {
	if run.labels > 0 {
		return l.Has(run.separator)
	}
	return l.StartsWithDigit() || l.Has("[thr") || run.finalOnly && len(l.Fields) > 1 && lines.IsWhole(l.Fields[1])
}

func (run *launch) add(r row) {
	if before := run.pending; before != nil && (before.label != r.label || r.iterations < before.iterations || r.iterations == before.iterations && !r.final) {
		run.endTest()
	}
	switch run.pending, run.running = nil, r.progress; {
	case r.progress:
	case r.final || run.finalOnly:
		run.keep(r)
	default:
		run.pending = &r
	}
}

func (run *launch) keep(r row) {
	if len(run.finals) == mostRows {
		run.Unreadable("the upload has too many rows to read; split it")
		return
	}
	run.finals = append(run.finals, r)
}

func (run *launch) endTest() {
	if run.running || run.pending != nil && run.pending.iterations < run.command.iterations {
		run.Unreadable("the output stops before the test's final row")
	} else if run.pending != nil {
		run.keep(*run.pending)
	}
	run.pending, run.running = nil, false
}

// end writes a table for each test of the launch, with a row for each size.
func (p *parser) end() {
	run := p.launch
	if p.launch = nil; run == nil {
		return
	}
	run.endTest()
	var tables []*table.Table
	latest := map[string]*table.Table{}
	for i := range run.finals {
		r := &run.finals[i]
		label, size := splitLabel(r)
		s := run.settingsFor(r)
		if size < 0 {
			size = p.sizeOf(r, s)
		}
		t := latest[label]
		if t == nil || size <= t.LastSize() || r.threaded != (table.Index(t.Columns, "time_last") < 0) {
			t = p.open(run, s, label, r.threaded)
			if tables = append(tables, t); len(tables) > 1 {
				t.Line = r.line
			}
			latest[label] = t
		}
		t.AppendAt(r.line, []float64{size, r.time, r.bandwidth, r.rate, r.percentile, r.lastTime, r.lastBandwidth, r.lastRate})
		if label == "" {
			t.Need("test", "tag_lat, tag_bw and the others", "tag_lat")
		}
	}
	if len(tables) == 0 {
		tables = append(tables, p.open(run, run.settingsFor(nil), "", false))
	}
	tables[len(tables)-1].Adopt(run.Fault)
	for _, t := range tables {
		if len(run.finals) > 1 {
			t.Launch = strconv.Itoa(run.line)
		}
		t.Write()
	}
}

// settingsFor joins box and command, without one whose size shows that it is another launch's.
func (run *launch) settingsFor(r *row) settings {
	stale := func(s settings) bool { return r != nil && r.label == "" && s.size >= 0 && !r.fits(s.size) }
	s, box := run.command, run.box.settings()
	if stale(s) {
		s = settings{size: -1}
	}
	if run.box.line > 0 && !stale(box) {
		s.test, s.size = cmp.Or(box.test, s.test), box.size
		s.memory, s.layout = cmp.Or(box.memory, s.memory), cmp.Or(box.layout, s.layout)
		s.window, s.header = cmp.Or(box.window, s.window), cmp.Or(box.header, s.header)
	}
	return s
}

func (p *parser) sizeOf(r *row, s settings) float64 {
	if r.fits(s.size) {
		return s.size
	}
	hinted, isHinted := sdk.Number(p.in.Hint("size"))
	implied, exact, ok := r.impliedSize()
	switch {
	case isHinted && (r.fits(hinted) || r.label == ""):
		if !r.fits(hinted) {
			p.report.WarnOnce(r.line, "the stated size is kept, but the bandwidth and message rate do not bear it out; check --size")
		}
		return hinted
	case !ok:
		p.report.WarnOnce(r.line, "the text does not state the message size, so all sizes would share one point; add --size BYTES")
		return sdk.NoSize
	case !exact:
		p.report.WarnOnce(r.line, "the text does not state the message size; bandwidth and time put it within 0.2% of "+strconv.FormatFloat(implied, 'f', 0, 64)+" bytes, which is used; add --size BYTES to be exact")
	}
	return implied
}

func (p *parser) open(run *launch, s settings, label string, threaded bool) *table.Table {
	percentile := table.Time(run.percentile)
	percentile.ZeroIsAbsent = true
	t := p.report.Open("ucx_perftest", run.line, []table.Column{
		{Kind: table.Size}, table.Time("time"), table.Rate("bandwidth", "MiB/s"), table.Rate("message_rate", "op/s"),
		percentile, table.Time("time_last"), table.Rate("bandwidth_last", "MiB/s"), table.Rate("message_rate_last", "op/s"),
	})
	for i := 4; threaded && i < len(t.Columns); i++ {
		t.Columns[i].Metric = "" // which threads do not print
	}
	if first, rest, _ := strings.Cut(label, "/"); isTest(first) {
		s.test, label = first, rest
		t.Param("test", first)
	}
	if hint := p.in.Hint("benchmark"); isTest(hint) {
		t.Infer("test", hint)
		s.test = hint
	}
	t.Infer("test", s.test)
	t.Param("batch", label)
	t.Infer("memory", s.memory)
	t.Infer("layout", s.layout)
	t.Infer("transport", s.transport)
	t.InferOptions(s.command, options)
	if !isUsualWindow(s.window, s.test) {
		t.Infer("window_size", s.window)
	}
	if s.header != "0" && s.header != "8" {
		t.Infer("header_size", s.header)
	}
	if threaded {
		t.Infer("threads", cmp.Or(s.threads, "several"))
	}
	switch test := cmp.Or(p.in.Hint("param.test"), s.test, label); {
	case strings.Contains(test, "_bw"):
		table.MarkHeadline(t.Columns, "bandwidth")
	case strings.Contains(test, "_mr"):
		table.MarkHeadline(t.Columns, "message_rate")
	}
	return t
}
