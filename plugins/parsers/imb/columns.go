package imb

import (
	"cmp"
	"math"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

const (
	// groupColumn marks the column that numbers the groups of a Multi- table.
	groupColumn = "group"
	// rounding is the most that two decimals are off by.
	rounding = 0.005
	mebi     = 1.048576
)

func columnsOf(labels []string) []table.Column {
	var columns []table.Column
	for _, label := range labels[:min(len(labels), table.MostColumns)] {
		columns = append(columns, columnOf(label))
	}
	table.MarkHeadline(columns, "latency", "pure", "bandwidth")
	return columns
}

func columnOf(label string) table.Column {
	switch label {
	case "Group":
		return table.Column{Kind: table.Count, Unit: groupColumn}
	case "#bytes", "bytes":
		return table.Column{Kind: table.Size}
	case "#repetitions":
		return table.Column{Kind: table.Count}
	case "t[usec]", "t_avg[usec]":
		return table.Time("latency")
	case "t_min[usec]", "t_max[usec]":
		return table.Time("latency_" + label[2:5])
	case "t_ovrl[usec]":
		return table.Time("overall")
	case "t_CPU[usec]":
		return table.Time("compute")
	case "overlap[%]":
		return table.Rate("overlap", "%")
	case "Mbytes/sec":
		return table.Rate("bandwidth", "MB/s")
	case "Msg/sec":
		return table.Column{Kind: table.Whole, Metric: "message_rate", Unit: "op/s", Better: sdk.Higher}
	case "defects":
		return table.Column{Kind: table.Decimal}
	}
	if name, ok := strings.CutSuffix(label, "[usec]"); ok {
		return table.Time(lines.Slug(strings.TrimPrefix(name, "t_")))
	}
	return table.Unknown(label)
}

// settleMegabyte decides whether "Mbytes" is 2^20 bytes, as up to 2017, or 10^6.
// The table's own arithmetic counts first, since patched builds keep their banner.
func (p *parser) settleMegabyte(t *table.Table) {
	bandwidth := table.Index(t.Columns, "bandwidth")
	if bandwidth < 0 || t.Rows() == 0 {
		return
	}
	p.launch.megabyte = cmp.Or(provenMegabyte(t, bandwidth), p.launch.megabyte, megabyteOf(p.launch.version))
	if t.Columns[bandwidth].Unit = cmp.Or(p.launch.megabyte, "MB/s"); p.launch.megabyte != "" {
		return
	}
	// A figure stays if the two readings differ by less than its own rounding.
	for i := range t.Rows() {
		if row := t.Row(i); row[bandwidth]*(mebi-1) > rounding {
			row[bandwidth] = math.NaN()
			p.report.WarnOnce(t.Line, "the bandwidth is left out, as nothing shows whether its Mbytes are 2^20 or 10^6 bytes; keep IMB's banner")
		}
	}
}

func megabyteOf(version string) string {
	major, _, updated := strings.Cut(version, ".")
	switch year, ok := sdk.Number(major); {
	case !ok || year == 2017 && updated:
		return ""
	case year <= 2017:
		return "MiB/s"
	}
	return "MB/s"
}

// provenMegabyte holds the most precise row's bandwidth against its size and
// time. In the right unit, their ratio is the number of messages moved at once.
func provenMegabyte(t *table.Table, bandwidth int) string {
	const mostAtOnce = 8
	time, rate := table.Index(t.Columns, "latency_max"), table.Index(t.Columns, "message_rate")
	if time < 0 {
		time = table.Index(t.Columns, "latency")
	}
	messages, doubt := 0.0, 0.02
	for i := range t.Rows() {
		row := t.Row(i)
		size := t.SizeOf(row)
		if size <= 0 {
			continue
		}
		ratio, slack := 0.0, math.Inf(1)
		if rate >= 0 {
			ratio, slack = row[bandwidth]*1e6/(row[rate]*size), 1/row[rate]
		} else if time >= 0 {
			ratio, slack = row[bandwidth]*row[time]/size, rounding/row[time]
		}
		if slack += rounding/row[bandwidth] + 1e-4; slack < doubt {
			messages, doubt = ratio, slack
		}
	}
	whole := func(n float64) bool { return n > 0.5 && n < mostAtOnce+0.5 && math.Abs(n-math.Round(n)) <= n*doubt }
	switch decimal, binary := whole(messages), whole(messages*mebi); {
	case decimal && !binary:
		return "MB/s"
	case binary && !decimal:
		return "MiB/s"
	}
	return ""
}
