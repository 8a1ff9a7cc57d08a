// Package imb reads the Intel MPI Benchmarks: MPI1, NBC, RMA, EXT, P2P, IO and MT.
package imb

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads every IMB table of a log.
var Parser = sdk.Parser{
	Name: "imb", Version: "2", Parse: parse,
	Match: []string{"#repetitions", "MPI Benchmark", "#processes"},
	Cues:  []string{"IMB-", "startup():", "# ", "Benchmarking"},
}

// launch is what the banner and preamble of one run say.
type launch struct {
	version, suite          string
	datatype, reductionType string
	memory                  string
	// calling holds the arguments of the calling sequence, and hosts the host of each rank.
	calling lines.Command
	hosts   []string
	largest float64
	// megabyte is the unit that an earlier table of the launch proved.
	megabyte string
	tables   int
}

type parser struct {
	report *table.Report
	// hint and echoed name a table without a heading, as the uploader and a command do.
	hint, echoed string
	placement    lines.Placement
	// launched is the collector's command.
	launched lines.Command
	launch   launch
	// heading holds what stands between "Benchmarking" and the column line.
	heading *table.Table
	// counted is set once the heading has named its processes, which no prose does.
	counted bool
	current *table.Table
	// spoiled is set between a report of wrong data and the row that it is about.
	spoiled bool
}

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{report: table.NewReport(in, out), launched: lines.Command{Args: strings.Fields(in.Hint("command"))}}
	defer p.report.Close()
	if hint := in.Hint("benchmark"); strings.HasPrefix(hint, "imb_") {
		p.hint = hint
	}
	for l := lines.Of(in); l.Next(); {
		switch {
		case !l.Uncomment():
		case l.StartsWithDigit():
			p.readRow(l)
		default:
			p.readText(l)
		}
	}
	p.endLaunch(false)
}

func (p *parser) readText(l *lines.Line) {
	switch first := l.Fields[0]; {
	case l.Has("MPI Benchmark") && slices.ContainsFunc(l.Fields, isVersion) && (l.Has(" part") || l.Has("MPI-")):
		p.endLaunch(false)
		p.launch = readBanner(l)
		p.launch.hosts = p.placement.Take()
	case p.placement.Read(l):
	case p.heading != nil && l.Has("NO SUCCESSFUL EXECUTIONS"):
		p.heading.Fail(lines.Quote(l.Text))
		p.counted = true
	case first == "Benchmarking" && len(l.Fields) > 1 && (len(l.Fields) == 2 || l.Fields[2][0] == '(') && !l.Truncated:
		p.endTable()
		p.readName(l)
	case slices.Contains(l.Fields, "#repetitions"):
		p.readColumns(l)
	case l.Has("All processes entering MPI_Finalize"):
		p.endLaunch(true)
	case l.OpensTable():
		p.endLaunch(false)
	case p.current != nil && l.Has("Got invalid buffer"):
		p.current.Fail("validation failed: " + lines.Quote(l.Text))
		p.spoiled = true
	case l.Has("IMB-"):
		if p.launch.tables == 0 && p.heading == nil {
			p.readPreamble(l)
		}
		p.echoed = benchmarkOf(l.Fields)
	case p.heading != nil:
		p.readHeading(l)
	case p.launch.tables == 0:
		p.readPreamble(l)
	}
}

func isVersion(field string) bool {
	field = strings.TrimPrefix(field, "V")
	return len(field) > 2 && lines.IsDigit(field[0])
}

// readBanner reads "Intel(R) MPI Benchmarks 2019 Update 6, MPI-1 part".
func readBanner(l *lines.Line) launch {
	run := launch{version: strings.Trim(l.Fields[slices.IndexFunc(l.Fields, isVersion)], "V,")}
	if update := strings.TrimSuffix(l.After("Update"), ","); update != "" {
		run.version += "." + update
	}
	if l.Has("(GPU)") {
		run.memory = "device"
	}
	// These parts reuse each other's names for other work.
	for _, part := range [][2]string{{"P2P", "p2p"}, {"RMA", "rma"}, {"MPI-2", "ext"}, {"EXT", "ext"}, {"-IO", "io"}} {
		if l.Has(part[0]) {
			run.suite = part[1]
		}
	}
	return run
}

// benchmarkOf returns the benchmark of a command that names exactly one of IMB-MPI1's.
func benchmarkOf(fields []string) (benchmark string) {
	for _, field := range fields {
		switch name := strings.ToLower(field); name {
		case "pingpong", "pingping", "sendrecv", "exchange", "uniband", "biband", "bcast", "barrier", "reduce", "reduce_scatter", "allreduce",
			"gather", "gatherv", "scatter", "scatterv", "allgather", "allgatherv", "alltoall", "alltoallv":
			if benchmark != "" {
				return ""
			}
			benchmark = "imb_" + name
		case "-exclude":
			return ""
		}
	}
	return benchmark
}

func (p *parser) readPreamble(l *lines.Line) {
	p.launch.datatype = cmp.Or(l.Value("MPI_Datatype"), p.launch.datatype)
	p.launch.reductionType = cmp.Or(l.Value("MPI_Datatype for reductions"), p.launch.reductionType)
	// The calling sequence goes on over several lines.
	if calling := &p.launch.calling; l.Has("IMB-") {
		calling.Args = slices.Clone(l.Fields)
	} else if len(calling.Args) > 0 && len(calling.Args) < table.MostColumns && !l.Has(":") {
		calling.Args = append(calling.Args, l.Fields...)
	}
	if l.Has("IMB-MPI1-GPU") {
		p.launch.memory = cmp.Or(p.launch.memory, "device")
	}
	p.launch.memory = cmp.Or(l.After("-mem_alloc_type"), p.launch.memory)
	if largest, ok := sdk.Number(l.Value("Maximum message length in bytes")); ok {
		p.launch.largest = largest
	}
}

func (p *parser) readName(l *lines.Line) {
	name := strings.TrimPrefix(l.Fields[1], "Multi-")
	p.heading, p.counted = p.report.Open("imb_"+lines.Slug(name), l.Number, nil), false
	if grid := strings.Join(l.Fields[2:], ""); strings.Contains(grid, "x") {
		p.heading.Param("grid", strings.Trim(grid, "()"))
	}
}

func (p *parser) readHeading(l *lines.Line) {
	if l.Truncated {
		return
	}
	switch {
	case l.Fields[0] == "#processes" || l.Fields[0] == "processes":
		p.heading.Param("ranks", strings.TrimSuffix(l.After("="), ";"))
		p.heading.Param("threads", strings.TrimSuffix(l.After("(threads:"), ")"))
		p.counted = true
	case l.Fields[0] == "window_size":
		p.heading.Param("window_size", l.After("="))
	case l.Has(" groups of "):
		p.heading.Param("groups", l.After("("))
		p.heading.Param("ranks", l.After("of"))
		p.counted = true
	case l.Fields[0] == "MODE:":
		if p.current != nil {
			p.writeCurrent()
			p.heading.Line = l.Number
		}
		p.heading.Param("mode", strings.ToLower(l.Value("MODE")))
	}
}

func (p *parser) readColumns(l *lines.Line) {
	if l.Truncated {
		return
	}
	if p.current != nil {
		p.endTable()
	}
	if p.heading == nil {
		benchmark := cmp.Or(p.hint, p.echoed)
		if benchmark == "" {
			p.report.WarnOnce(l.Number, `this IMB table lacks its "Benchmarking" line, and is left out; name it, as in --benchmark imb_pingpong`)
			return
		}
		p.heading = p.report.Open(benchmark, l.Number, nil)
	}
	p.current, p.spoiled, p.echoed = p.heading.Like(columnsOf(l.Fields)), false, ""
	p.current.AlignWith(l)
	if strings.Contains(p.current.Benchmark, "band") {
		table.MarkHeadline(p.current.Columns, "bandwidth")
	}
	if slices.Contains(l.Fields, "defects") {
		p.current.Param("validation", "on")
	}
}

func (p *parser) readRow(l *lines.Line) {
	t := p.current
	switch {
	case t == nil:
	case l.Has(" out-of-mem.") || l.Has(" time-out.") || l.Has(" int-overflow"):
		reason, _, _ := strings.Cut(l.Text, "; use ")
		t.Fail("a size was not measured: " + lines.Quote(reason))
	default:
		width := len(t.Columns)
		if len(l.Fields)%width != 0 {
			width = len(l.Fields)
		}
		for fields := range slices.Chunk(l.Fields, width) {
			row := t.Parse(l, fields)
			if row == nil {
				return
			}
			p.report.MarkRead(l.Number)
			if last := t.Columns[len(row)-1]; last.Kind == table.Decimal && last.Metric == "" && row[len(row)-1] != 0 {
				t.Fail("validation failed: " + lines.Quote(l.Text))
			} else if !p.spoiled {
				t.Accept(l, fields, row)
			}
			p.spoiled = false
		}
	}
}

// endLaunch ends a run, which is finished if it said so.
func (p *parser) endLaunch(finished bool) {
	// Release 2 has no last line.
	if t := p.current; t != nil && !finished && p.launch.version != "" && !strings.HasPrefix(p.launch.version, "2.") {
		const unfinished = `the output stops without "All processes entering MPI_Finalize"`
		if t.Finish(); t.Rows() > 0 && (t.LastSize() == p.launch.largest || t.LastSize() == sdk.NoSize) {
			p.report.WarnOnce(t.Line, unfinished+", though this table is whole")
		} else if t.Rows() > 0 {
			t.Unreadable(unfinished)
		}
	}
	p.endTable()
	p.launch = launch{}
}

func (p *parser) endTable() {
	if p.current == nil && p.heading != nil && p.counted {
		p.current = p.heading
	}
	if p.current != nil {
		p.writeCurrent()
	}
	p.heading, p.counted = nil, false
}

func (p *parser) writeCurrent() {
	t := p.current
	p.current = nil
	p.launch.tables++
	t.Finish()
	p.describe(t)
	p.settleMegabyte(t)
	if len(t.Columns) == 0 || t.Columns[0].Unit != groupColumn || t.Rows() == 0 {
		t.Write()
		return
	}
	// "-multi 1" prints a row for each group and size.
	var groups []*table.Table
	for i := range t.Rows() {
		row := t.Row(i)
		if int(row[0]) == len(groups) {
			group := t.Like(t.Columns)
			group.Param("group", strconv.Itoa(len(groups)))
			group.Adopt(t.Fault)
			groups = append(groups, group)
		}
		if row[0] < float64(len(groups)) {
			groups[int(row[0])].Append(row...)
		}
	}
	for _, group := range groups {
		group.Write()
	}
}
