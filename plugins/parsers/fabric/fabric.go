// Package fabric reads libfabric's fi_pingpong, and the benchmarks of fabtests.
package fabric

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads the table that each side of a test prints.
var Parser = sdk.Parser{
	Name: "fabric", Version: "2", Parse: parse,
	Match: []string{"usec/xfer"},
	Cues:  []string{"fi_", "- name:", "result:", "erver", "lient", "SERVER", "CLIENT"},
}

// role is what the text before a table says of who printed it.
type role uint8

const (
	server role = 1 << iota
	client
)

type parser struct {
	in     *sdk.Input
	report *table.Report
	views  *table.Views
	echo   lines.Echo
	// roles are those met since the last heading.
	roles role
	// size is the one that the table's command asks for, or "".
	size string
	// named is set if each row starts with a name, and acknowledged if it counts the messages that were.
	named, acknowledged bool
	// yaml is set if the rows are those of -m.
	yaml bool
	// entry is the command of the current entry in a report of runfabtests.sh.
	entry lines.Command
	// first is the table of a launch whose other side has not come, and awaited that side.
	first        *table.Table
	firstCommand lines.Command
	awaited      role
}

// options are those that change what a test does. The tools print none of them.
var options = []lines.Option{{Param: "provider", Names: "-p"}, {Param: "endpoint", Names: "-e"}}

var pingpongOptions = []lines.Option{
	{Param: "mode", Names: "-m", Default: "msg"},
	{Param: "validation", Names: "-c", IsSwitch: true},
}

var fabtestsOptions = []lines.Option{
	{Param: "operation", Names: "-o"},
	{Param: "memory", Names: "-D"},
	{Param: "window_size", Names: "-W", Default: "64"},
	{Param: "wait_mode", Names: "-c", Default: "spin"},
	{Param: "completion", Names: "-t", Default: "queue"},
	{Param: "inject_size", Names: "-j"},
	{Param: "delivery_complete", Names: "-U", IsSwitch: true},
	{Param: "validation", Names: "-v", IsSwitch: true},
}

func optionsOf(program string) []lines.Option {
	if program == "fi_pingpong" {
		return pingpongOptions
	}
	return fabtestsOptions
}

// isProgram tells the benchmarks from libfabric's other programs and functions, such as fi_info.
func isProgram(name string) bool {
	return strings.HasPrefix(name, "fi_") && slices.ContainsFunc([]string{"pingpong", "_bw", "_atomic", "_multi_recv"}, func(part string) bool { return strings.Contains(name, part) })
}

func commandOf(l *lines.Line) (lines.Command, bool) {
	c, ok := l.Command("fi_", "")
	if n := len(c.Args); n > 0 && c.Args[n-1] == ":" {
		c.Args = c.Args[:n-1] // as a key of YAML
	}
	return c, ok && isProgram(c.Program) && (len(c.Args) <= 1 || slices.ContainsFunc(c.Args[:2], func(arg string) bool { return arg[0] == '-' }))
}

func settingsOf(c lines.Command) string {
	return c.Program + lines.SumUp(c, options) + lines.SumUp(c, optionsOf(c.Program))
}

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{in: in, report: table.NewReport(in, out), echo: lines.NewEcho(in, commandOf, settingsOf)}
	defer p.report.Close()
	for l := lines.Of(in); l.Next(); {
		switch {
		case !l.Uncomment():
		case p.readEntry(l):
		case l.Has("xfer_size: "):
			p.readYAML(l)
		case l.Has("usec/xfer") && (l.Has("#sent") || l.Has(" iters ")):
			p.begin(l)
		case p.yaml && l.StartsWithDigit():
		case p.named && p.readRow(l, l.Fields[1:]):
		case l.StartsWithDigit():
			p.readRow(l, l.Fields)
		case l.OpensTable() || p.yaml && (l.Fields[0] == "---" || l.Has("fi_") && strings.HasSuffix(l.Text, " :")):
			p.end()
			p.readRole(l)
		default:
			p.readRole(l)
		}
	}
	p.end()
}

func (p *parser) readRole(l *lines.Line) {
	if command, ok := commandOf(l); p.echo.Read(l) && ok {
		p.roles |= roleOf(command)
		return
	}
	if len(l.Text) > 80 {
		return
	}
	text := strings.ToLower(l.Text)
	if strings.Contains(text, "server") {
		p.roles |= server
	}
	if strings.Contains(text, "client") {
		p.roles |= client
	}
}

// roleOf tells a client by the address that follows its options.
func roleOf(c lines.Command) role {
	switches := "vh6UEbkQlm"
	if c.Program == "fi_pingpong" {
		switches = "cvh6"
	}
	for i := 0; i < len(c.Args); i++ {
		switch arg := c.Args[i]; {
		case arg[0] != '-':
			return client
		case len(arg) == 2 && !strings.Contains(switches, arg[1:]):
			i++
		}
	}
	return server
}

func (p *parser) begin(l *lines.Line) {
	if p.views != nil && p.views.Last().Rows() == 0 && p.roles == 0 {
		return // both sides print to one stream
	}
	p.end()
	command, roles := p.echo.Take(), p.roles
	p.roles, p.named, p.acknowledged = 0, l.Fields[0] == "name", l.Has("#sent")
	isOtherSide := p.first != nil && (roles == p.awaited || p.awaited == server|client && roles != server|client)
	benchmark := p.benchmarkOf(command, isOtherSide)
	if benchmark == "" {
		p.report.WarnOnce(l.Number, "this table of fabtests is left out, as nothing names its program; name it, as in --benchmark fi_rdm_pingpong")
		return
	}
	// The tables hold nothing that ties them, so two are one launch only if the text calls them server and client.
	t := p.report.Open(benchmark, l.Number, columnsOf(benchmark, l))
	if isOtherSide && p.first.Benchmark == benchmark && agree(p.firstCommand, command) {
		t.Launch, p.first = p.first.Launch, nil
		p.size = cmp.Or(command.Option("-S"), p.size)
	} else if p.first, p.size = nil, command.Option("-S"); roles != 0 {
		t.Launch, p.first, p.firstCommand, p.awaited = strconv.Itoa(l.Number), t, command, cmp.Or(roles^(server|client), server|client)
	}
	t.Pair = t.Launch
	t.InferOptions(command, options)
	t.InferOptions(command, optionsOf(benchmark))
	p.views = table.NewViews(t)
}

// agree reports whether two commands can be the two ends of one launch.
func agree(a, b lines.Command) bool {
	return !slices.ContainsFunc(options, func(o lines.Option) bool { return o.Value(a) != "" && o.Value(b) != "" && o.Value(a) != o.Value(b) })
}

func (p *parser) benchmarkOf(command lines.Command, isOtherSide bool) string {
	switch hint := p.in.Hint("benchmark"); {
	case p.acknowledged:
		return "fi_pingpong"
	case command.Program != "":
		return command.Program
	case isOtherSide && p.first.Benchmark != "fi_pingpong":
		return p.first.Benchmark
	case strings.HasPrefix(hint, "fi_"):
		return hint
	}
	return ""
}

func columnsOf(benchmark string, heading *lines.Line) []table.Column {
	rate := table.Rate("message_rate", "Mop/s")
	rate.ZeroIsAbsent = true
	word := table.Column{Kind: table.Word}
	columns := []table.Column{{Kind: table.Size}, word, word, word, table.Rate("bandwidth", "MB/s"), table.Time("latency"), rate}
	if heading.Has("#sent") {
		columns = slices.Insert(columns, 1, word)
	}
	if strings.Contains(benchmark, "_bw") {
		columns[len(columns)-2].Metric = "time" // of one message among many in flight
		table.MarkHeadline(columns, "bandwidth")
	}
	table.MarkHeadline(columns, "latency")
	// Releases before 2016 count bits, and have no rate.
	if heading.Has("Gb/sec") {
		columns[len(columns)-3].Unit = "Gb/s"
		return columns[:len(columns)-1]
	}
	return columns
}

// readRow reports whether the fields are a row.
func (p *parser) readRow(l *lines.Line, fields []string) bool {
	if p.views == nil || len(fields) == 0 {
		return false
	}
	seconds := table.Index(p.views.Last().Columns, "bandwidth") - 1
	printed, ok := readSize(fields[0])
	if !ok || !l.Truncated && (len(fields) <= seconds || !strings.HasSuffix(fields[seconds], "s")) {
		return false
	}
	figures := fields[min(seconds+1, len(fields)):]
	if p.views.Last().Columns[seconds+1].Unit != "MB/s" {
		figures = nil
	}
	size, exact := printed.resolve(figures, p.in.Hint("size"), p.size)
	fields = slices.Clone(fields)
	fields[0] = strconv.FormatFloat(size, 'f', 0, 64)
	if !p.views.Read(l, fields) {
		return false
	}
	if !exact {
		p.report.WarnOnce(l.Number, "the tool cuts sizes short, so this one is approximate; add --size BYTES")
	}
	if p.acknowledged && fields[2][0] != '=' {
		p.report.WarnOnce(l.Number, "not every message was acknowledged, so the times of this table include waiting for lost ones")
	}
	return true
}

func (p *parser) end() {
	if p.yaml = false; p.views != nil {
		p.views.Last().Need("provider", "runs over different providers", "verbs")
		p.views.Write()
		p.views = nil
	}
}
