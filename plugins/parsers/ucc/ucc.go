// Package ucc reads ucc_perftest.
package ucc

import (
	"cmp"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads every ucc_perftest table of a log.
var Parser = sdk.Parser{
	Name: "ucc", Version: "2", Parse: parse,
	Match: []string{"Time, us", "Inplace:"},
	Cues:  []string{"ucc_perftest", "Collective:", "type:", "Reduction:", "Iteration mode:"},
}

type parser struct {
	report *table.Report
	echo   lines.Echo
	// preamble holds the settings that stand above the next table.
	preamble *table.Table
	// whole is set once the preamble has come far enough to be beyond doubt.
	whole bool
	views *table.Views
}

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{report: table.NewReport(in, out), echo: lines.NewEcho(in, commandOf, settingsOf)}
	defer p.report.Close()
	for l := lines.Of(in); l.Next(); {
		if l.Uncomment() {
			p.read(l)
		}
	}
	p.end()
}

// options are those that change what a test does. The preamble wins where it prints one.
var options = []lines.Option{
	{Param: "triggered", Names: "-T", IsSwitch: true},
	{Param: "persistent", Names: "-p", IsSwitch: true},
	{Param: "root", Names: "-r", Default: "0"},
	{Param: "root_shift", Names: "-S", Default: "0"},
	{Param: "buffers", Names: "-N"},
}

func commandOf(l *lines.Line) (lines.Command, bool) { return l.Command("ucc_perftest", "") }

func settingsOf(c lines.Command) string { return c.Option("-c") + lines.SumUp(c, options) }

func (p *parser) read(l *lines.Line) {
	switch first := l.Fields[0]; {
	case l.StartsWithDigit() || first == "N/A":
		p.readRow(l)
	case first == "Collective:" && l.Value("Collective") != "":
		p.end()
		p.preamble = p.report.Open("ucc_perftest", l.Number, nil)
		p.preamble.Param("collective", lines.Slug(l.Value("Collective")))
	case first == "Count" && l.Has("Time, us"):
		p.begin(l)
	case l.OpensTable() || p.views != nil && strings.HasPrefix(l.Text, "Total time:"):
		p.end()
	default:
		if !p.echo.Read(l) && p.preamble != nil {
			p.readSetting(l)
		}
	}
}

func (p *parser) readSetting(l *lines.Line) {
	t := p.preamble
	if memory := strings.ToLower(l.Value("Memory type")); memory != "host" {
		t.Param("memory", memory)
	}
	t.Param("datatype", cmp.Or(l.Value("Datatype"), l.Value("Data type")))
	if reduction := cmp.Or(l.Value("Reduction"), l.Value("Operation type")); reduction != "N/A" {
		t.Param("reduction", reduction)
	}
	if l.Value("Inplace") == "1" {
		t.Param("in_place", "on")
	}
	if mode := strings.ToLower(l.Value("Iteration mode")); mode != "isolated" {
		t.Param("iteration_mode", mode)
	}
	p.whole = p.whole || l.Fields[0] == "Inplace:"
}

func (p *parser) begin(l *lines.Line) {
	if p.preamble == nil {
		p.end()
		p.preamble = p.report.Open("ucc_perftest", l.Number, nil)
	}
	columns := []table.Column{{Kind: table.Count}, {Kind: table.Size}, table.Time("latency"), table.Time("latency_min"), table.Time("latency_max")}
	if l.Has("Bandwidth") {
		// The heading gained "Bus" in 2025, with the same arithmetic. Here the maximum comes first.
		columns = append(columns, table.Rate("bus_bandwidth", "GB/s"), table.Rate("bus_bandwidth_max", "GB/s"), table.Rate("bus_bandwidth_min", "GB/s"))
	}
	t, command := p.preamble.Like(columns), p.echo.Take()
	if collective := command.Option("-c"); !strings.Contains(collective, "$") {
		t.Infer("collective", lines.Slug(collective))
	}
	t.InferOptions(command, options)
	p.views, p.preamble, p.whole = table.NewViews(t), nil, false
}

func (p *parser) readRow(l *lines.Line) {
	if p.views == nil {
		return
	}
	// A barrier has neither count nor size.
	if t := p.views.Last(); t.Rows() == 0 && len(l.Fields) == len(t.Columns) && l.Fields[0] == "N/A" && l.Fields[1] == "N/A" {
		t.Columns[0].Kind, t.Columns[1].Kind = table.Word, table.Word
	}
	// Nor has it, like some others, a bandwidth.
	if t := p.views.Last(); t.Rows() == 0 && len(l.Fields) == len(t.Columns) && l.Fields[len(l.Fields)-1] == "N/A" {
		for i := 5; i < len(t.Columns); i++ {
			t.Columns[i].Metric = ""
		}
	}
	p.views.Read(l, l.Fields)
}

func (p *parser) end() {
	if p.views != nil {
		p.views.Last().Need("collective", "all collectives", "allreduce")
		p.views.Last().NeedRanks()
		p.views.Write()
	} else if p.whole {
		p.preamble.Write()
	}
	p.views, p.preamble, p.whole = nil, nil, false
}
