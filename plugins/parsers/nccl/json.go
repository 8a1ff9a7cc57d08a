package nccl

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/json"
	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// figures maps the members of a result to the labels of the column line. Those of --per_iter have an object of their own.
var figures = []struct{ object, member, label string }{
	{"", "time", "time"}, {"", "cpu_time", "cputime"}, {"", "alg_bw", "algbw"}, {"", "bus_bw", "busbw"}, {"", "nwrong", "#wrong"},
	{"_per_iter", "min_us", "i_min"}, {"_per_iter", "max_us", "i_max"}, {"_per_iter", "p99_us", "i_p99"}, {"_per_iter", "cv_pct", "i_cv%"},
}

// readJSON reads the file of -J, which starts at the current line, into the series that the launch's table has.
func (p *parser) readJSON(in *sdk.Input, out *sdk.Output) {
	line, decoder := in.Line(), json.NewDecoder(in)
	document := decoder.Value()
	config, results := document.Member("config"), document.Member("results").Children
	if config.Member("ngpus").Text == "" {
		return
	}
	p.end(true)
	var args []string
	for _, arg := range document.Member("args").Children {
		args = append(args, arg.Text)
	}
	var command lines.Line
	command.Set(strings.Join(args, " "))
	p.echo.Read(&command)
	p.begin(line)
	run := p.launch
	run.readConfig(config)
	if version := versionOf(document.Member("nccl_version").Text); version != "" {
		out.Stack("nccl", version)
	}
	if decoder.Fault != "" {
		run.Unreadable("the JSON " + decoder.Fault)
		results = results[:max(len(results)-1, 0)]
	}
	for _, result := range results {
		run.readResult(result)
	}
	for _, message := range document.Member("errors").Children {
		if message.Text != "" {
			run.Fail(lines.Quote(message.Text))
		}
	}
	if document.Member("out_of_bounds").Member("okay").Text == "false" {
		run.Fail("validation failed: values are out of bounds")
	}
	for ; line <= in.Line(); line++ {
		p.report.MarkRead(line)
	}
	if run.last == nil {
		run.Unreadable("the JSON holds no result")
	}
	run.finished = true
	p.end(true)
}

func (run *launch) readConfig(config json.Node) {
	text := func(key string) string { return config.Member(key).Text }
	run.setOptions(text("nthreads"), text("ngpus"), text("aggregated_iterations"), text("graph"), text("unalign"))
	if text("blocking_collectives") == "true" {
		run.settings.Param("blocking", "on")
	}
	for _, device := range config.Member("devices").Children {
		run.addRank(device.Member("rank").Text, device.Member("group").Text, device.Member("hostname").Text)
	}
}

func (run *launch) readResult(result json.Node) {
	size, ok := sdk.Number(result.Member("size").Text)
	labels, values := []string{"size", "count"}, []float64{size}
	for _, place := range []string{"out_of_place", "in_place"} {
		for _, figure := range figures {
			if member := result.Member(place + figure.object).Member(figure.member); member.Key != "" {
				value, isNumber := sdk.Number(member.Text)
				if !isNumber || value < 0 {
					value = math.NaN()
				}
				labels, values = append(labels, figure.label), append(values, value)
			}
		}
	}
	columns, known := readLayout(labels, result.Member("out_of_place").Kind == 0)
	if run.columns == nil && known {
		run.layout = columns
	}
	r := row{
		line: int(result.Line), values: values,
		datatype: result.Member("type").Text, reduction: result.Member("redop").Text, root: cmp.Or(result.Member("root").Text, "-1"),
	}
	switch {
	case !ok || size < 0 || !known || len(values) != len(run.columns):
		run.Unreadable(table.Unfit)
	case r.isCorrupt(run.layout):
		run.Fail("validation failed: wrong values at " + result.Member("size").Text + " bytes")
	default:
		run.add(&r)
	}
}

// versionOf reads 22907 as 2.29.7. No release that writes JSON has the older, shorter code.
func versionOf(text string) string {
	code, _ := strconv.Atoi(text)
	if code < 10000 {
		return ""
	}
	return strconv.Itoa(code/10000) + "." + strconv.Itoa(code/100%100) + "." + strconv.Itoa(code%100)
}
