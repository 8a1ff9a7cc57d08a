// Package nccl reads nccl-tests and rccl-tests.
package nccl

import (
	"cmp"
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads every nccl-tests table of a log.
var Parser = sdk.Parser{
	Name: "nccl", Version: "2", Parse: parse,
	Match: []string{"nThread ", "algbw", `"nccl_version"`, `"alg_bw"`},
	Cues:  []string{"_perf", "# ", "ccl-tests", "Collective test", " Pid "},
}

const (
	mostHosts  = 1 << 14
	mostListed = 1 << 18
	mostSweeps = 1 << 10
)

// launch is one run of one test. It has a sweep for each datatype, reduction and root.
type launch struct {
	settings      *table.Table
	ranks, groups int
	// hosts holds the host of each rank that is listed.
	hosts []string
	// The sizes go up to largest, by a factor or by a step.
	largest, factor, step float64

	layout
	sweeps []*table.Views
	byKey  map[string]*table.Views
	last   *table.Table
	// row is in the making while open is set.
	row      row
	open     bool
	finished bool
	table.Fault
}

type parser struct {
	report *table.Report
	echo   lines.Echo
	hint   string
	// version and collective come from the lines before "nThread".
	version, collective string
	// inPlace is set if the line above the columns names no out-of-place group.
	inPlace, sawOutOfPlace bool
	hosts                  map[string]bool
	launch                 *launch
}

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{report: table.NewReport(in, out), hint: collectiveOf(in.Hint("benchmark")), hosts: map[string]bool{}}
	p.echo = lines.NewEcho(in, commandOf, func(c lines.Command) string { return collectiveOf(c.Program) + lines.SumUp(c, options) })
	defer p.report.Close()
	for l := lines.Of(in); l.Next(); {
		switch {
		case l.Text == "{" && p.launch == nil || l.Text[0] == '{' && l.Has(`"nccl_version"`):
			p.readJSON(in, out)
		case !l.Uncomment():
		case l.StartsWithDigit():
			p.readPiece(l)
		default:
			p.readText(l)
		}
	}
	p.end(true)
}

// options are those that change what a test does or reports, and that it does not print.
var options = []lines.Option{
	{Param: "registration", Names: "-R --local_register", Default: "0"},
	{Param: "average", Names: "-a --average", Default: "1"},
	{Param: "memory", Names: "--memory_type", Default: "coarse"},
}

func commandOf(l *lines.Line) (lines.Command, bool) {
	c, ok := l.Command("", "_perf")
	if !ok {
		c, ok = l.Command("", "_perf_mpi")
	}
	return c, ok && collectiveOf(c.Program) != ""
}

// collectiveOf returns "all_reduce" for all_reduce_perf, and "" for other programs.
func collectiveOf(program string) string {
	switch collective, _, _ := strings.Cut(program, "_perf"); collective {
	case "all_reduce", "all_gather", "broadcast", "reduce", "reduce_scatter", "alltoall", "alltoallv", "gather", "scatter", "sendrecv", "hypercube":
		return collective
	}
	return ""
}

func (p *parser) readText(l *lines.Line) {
	run := p.launch
	if columns, ok := readLayout(l.Fields, p.inPlace); ok && !l.Truncated {
		if run == nil || run.last != nil || run.finished {
			p.begin(l.Number)
		}
		p.launch.layout, p.inPlace, p.sawOutOfPlace = columns, false, false
		return
	}
	switch first := l.Fields[0]; {
	case strings.TrimSuffix(first, ":") == "nThread" && after(l, "nGpus") != "":
		p.begin(l.Number)
		p.launch.readOptions(l)
	case first == "Collective" && l.After("starting:") != "" && !l.Truncated:
		p.collective, _, _ = strings.Cut(l.After("starting:"), "_perf")
	case strings.HasSuffix(first, "ccl-tests") && l.After("version") != "":
		p.version = l.After("version")
	case first == "rccl-tests:" && l.After("Version") != "" && run != nil:
		run.settings.Version = l.After("Version")
	case first == "in-place" || first == "out-of-place":
		// Where a wide gap parts the two, the second is a line of its own.
		p.inPlace = first == "in-place" && !p.sawOutOfPlace
		p.sawOutOfPlace = first == "out-of-place"
	case first == "Rank" && l.Has(" Pid ") && (run == nil || run.last != nil):
		p.begin(l.Number)
		p.readReport(l)
	case l.Has("NCCL INFO"):
	case l.OpensTable():
		p.end(true)
	default:
		if !p.echo.Read(l) && run != nil && !run.finished {
			p.readReport(l)
		}
	}
}

func (p *parser) begin(line int) {
	// Copies of a test that was built without MPI each print the preamble.
	if run := p.launch; run != nil && run.columns == nil && !run.IsFaulty() && p.collective == "" {
		run.ranks, run.groups, run.hosts = 0, 0, nil
		if command := p.echo.Take(); command.Program != "" {
			run.settings = p.open(line, command)
		}
		return
	}
	p.end(false)
	p.launch = &launch{settings: p.open(line, p.echo.Take()), byKey: map[string]*table.Views{}}
}

func (p *parser) open(line int, command lines.Command) *table.Table {
	t := p.report.Open("nccl_perf", line, nil)
	t.Version = p.version
	t.Param("collective", p.collective)
	t.Infer("collective", cmp.Or(p.hint, collectiveOf(command.Program)))
	t.InferOptions(command, options)
	p.version, p.collective = "", ""
	return t
}

// after returns the value of a name, which some releases follow with a colon.
func after(l *lines.Line, name string) string { return cmp.Or(l.After(name), l.After(name+":")) }

func (run *launch) readOptions(l *lines.Line) {
	if l.Truncated {
		return
	}
	run.largest, _ = sdk.Number(after(l, "maxBytes"))
	amount, kind, _ := strings.Cut(l.After("step:"), "(")
	if step, _ := sdk.Number(amount); kind == "factor)" {
		run.factor, run.step = step, 0
	} else {
		run.factor, run.step = 1, step
	}
	_, aggregated, _ := strings.Cut(l.Text, "agg iters: ")
	aggregated, _, _ = strings.Cut(aggregated, " ")
	run.setOptions(after(l, "nThread"), after(l, "nGpus"), aggregated, l.After("graph:"), l.After("unalign:"))
}

func (run *launch) setOptions(threads, gpus, aggregated, graph, unalign string) {
	for _, option := range [][3]string{
		{"threads", threads, "1"}, {"gpus_per_thread", gpus, "1"},
		{"aggregated", aggregated, "1"}, {"graph_launches", graph, "0"}, {"unaligned", unalign, "0"},
	} {
		if option[1] != option[2] {
			run.settings.Param(option[0], option[1])
		}
	}
}

func (p *parser) readReport(l *lines.Line) {
	switch run := p.launch; {
	case l.Fields[0] == "Rank" && l.Has(" device ") && run.columns == nil:
		run.addRank(l.Fields[1], l.After("Group"), l.After("on"))
		if host, _, _ := strings.Cut(l.After("on"), "."); len(p.hosts) < mostHosts {
			p.hosts[host] = true
		}
	case l.Has("Blocking Enabled") && !l.Truncated:
		run.settings.Param("blocking", blockingOf(l))
	case l.Has("Reducing maxBytes to"):
		run.largest, _ = sdk.Number(l.After("to"))
	case l.Has("Out of bounds values"):
		if run.finished = true; l.Has("FAILED") {
			run.Fail("validation failed: " + lines.Quote(l.Text))
		}
	case l.Has("Test ") && l.Has(" failure ") || l.Has("Test timeout"):
		run.Fail(lines.Quote(l.Text))
	}
}

func blockingOf(l *lines.Line) string {
	switch {
	case l.Has("no barrier"):
		return "no-barrier"
	case l.Has("outer iteration"):
		return "outer"
	}
	return "on"
}

// addRank counts by the highest rank, since people cut the list short in the middle.
func (run *launch) addRank(rankText, groupText, host string) {
	rank, _ := strconv.Atoi(rankText)
	group, _ := strconv.Atoi(groupText)
	run.ranks, run.groups = max(run.ranks, rank+1), max(run.groups, group+1)
	if len(run.hosts) < mostListed {
		run.hosts = append(run.hosts, host)
	}
}

func (p *parser) readPiece(l *lines.Line) {
	run := p.launch
	if run == nil || run.columns == nil {
		return
	}
	fields := cutLog(l.Fields, p.hosts)
	if startsRow(fields) {
		if run.open {
			p.report.WarnOnce(run.row.line, "a row is left out, as it is damaged or other output broke into it")
		}
		fields, run.open = run.row.start(fields, l.Number, run.layout), true
	}
	if !run.open || !run.row.extend(fields, run.layout) {
		return
	}
	if p.report.MarkRead(l.Number); len(run.row.values) < len(run.columns) {
		return
	}
	if l.Truncated && run.columns[len(run.columns)-1].Metric != "" {
		return
	}
	if run.open = false; run.row.isCorrupt(run.layout) {
		run.Fail("validation failed: " + lines.Quote(l.Text))
		return
	}
	run.add(&run.row)
}

func (run *launch) add(r *row) {
	key := r.datatype + " " + r.reduction + " " + r.root
	sweep := run.byKey[key]
	if sweep == nil {
		if len(run.sweeps) == mostSweeps {
			run.Unreadable("the launch has too many sweeps to read; split it")
			return
		}
		t := run.describe().Like(run.columns)
		t.Param("datatype", r.datatype)
		// Releases differ in what they print for a reduction or root that the collective lacks.
		if r.reduction != "none" {
			t.Param("reduction", r.reduction)
		}
		if r.root != "-1" {
			t.Param("root", r.root)
		}
		sweep = table.NewViews(t)
		run.byKey[key], run.sweeps = sweep, append(run.sweeps, sweep)
	}
	// Sizes too small for the ranks are all rounded down to nothing.
	if size := r.values[0]; size != 0 || sweep.Last().LastSize() != 0 {
		run.last = sweep.For(size, r.line)
		run.last.AppendAt(r.line, r.values)
	}
}

func (run *launch) describe() *table.Table {
	if run.ranks > 0 {
		run.settings.Param("ranks", strconv.Itoa(run.ranks))
	}
	if len(run.hosts) >= run.ranks {
		run.settings.Hosts = run.hosts
	}
	if run.groups > 1 {
		run.settings.Param("groups", strconv.Itoa(run.groups))
	}
	return run.settings
}

// end ends a launch. Unless it is the last, a bare preamble is no failure.
func (p *parser) end(last bool) {
	run := p.launch
	if p.launch = nil; run == nil {
		return
	}
	if run.open {
		p.report.WarnOnce(run.row.line, "row cut short")
		run.Unreadable(table.CutShort)
	}
	if run.last == nil {
		if last && run.factor > 0 || run.columns != nil || run.IsFaulty() {
			run.settings.Adopt(run.Fault)
			run.describe().Write()
		}
		return
	}
	if !run.finished && run.factor > 0 && run.last.LastSize()*run.factor+run.step <= run.largest {
		run.Unreadable("the output stops before the largest size")
	}
	run.last.Adopt(run.Fault)
	run.last.Need("collective", "all collectives", "all_reduce")
	run.last.NeedRanks()
	for _, sweep := range run.sweeps {
		sweep.Write()
	}
}
