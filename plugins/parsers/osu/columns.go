package osu

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// layout is what a table's column line says.
type layout struct {
	columns []table.Column
	// validation is the index of the Pass or Fail field, or 0.
	validation int
	// derived is set for derived datatypes, whose rows add the size sent.
	derived bool
}

func startsColumns(field string) bool {
	return field == "Size" || field == "Operation" || field == "Avg" || field == "Overall(us)"
}

// readLayout reads a column line. Labels hold spaces, and end with their unit.
func readLayout(fields []string) (l layout, ok bool) {
	if len(fields) > table.MostColumns || !startsColumns(fields[0]) {
		return l, false
	}
	label := ""
	for _, field := range fields {
		label += strings.ToLower(field)
		column, known := columnOf(label)
		if !known {
			continue
		}
		if label == "validation" {
			l.validation = len(l.columns)
		}
		l.derived = l.derived || label == "transmitsize"
		l.columns, label = append(l.columns, column), ""
		ok = ok || column.Metric != ""
	}
	numberRepeats(l.columns)
	table.MarkHeadline(l.columns, "overall", "bandwidth", "latency", "pure")
	return l, ok && label == ""
}

// numberRepeats keeps the second of two like columns, which someone has set beside the first.
func numberRepeats(columns []table.Column) {
	if len(columns) == 3 && columns[1].Metric != "" && columns[1].Metric == columns[2].Metric {
		columns[2].Metric += "_2"
	}
}

// readVariants reads a column line such as "Size  old  new" under a title, which says what both columns measure.
func (l *launch) readVariants(line *lines.Line) (layout, bool) {
	if l == nil || l.current != nil || len(l.columns) != 2 || len(line.Fields) < 3 || line.Fields[0] != "Size" || line.Truncated || line.OpensTable() {
		return layout{}, false
	}
	columns := []table.Column{l.columns[0], l.columns[1], l.columns[1]}
	columns[1].Metric, columns[2].Metric = variantNames(line)
	columns[1].Headline, columns[2].Headline = false, false
	numberRepeats(columns)
	return layout{columns: columns}, columns[1].Metric != "" && columns[2].Metric != ""
}

// variantNames reads the two names after "Size". Those of several words, such as "UCX 1.14",
// must stand more than a space apart, or start with the same word.
func variantNames(line *lines.Line) (first, second string) {
	words := line.Fields[1:]
	text := strings.ReplaceAll(strings.TrimSpace(line.Text[len("Size"):]), "\t", "  ")
	first, second, _ = strings.Cut(text, "  ")
	if half := len(words) / 2; second == "" && len(words) == 2*half && (half == 1 || words[0] == words[half] && !slices.Contains(words[half+1:], words[0])) {
		first, second = strings.Join(words[:half], " "), strings.Join(words[half:], " ")
	}
	if strings.Contains(strings.TrimSpace(second), "  ") {
		return "", ""
	}
	return lines.Slug(first), lines.Slug(second)
}

// widen gives a collective the columns of -f if a row has them, as some releases leave them out of the column line.
func (l *launch) widen(fields []string) {
	if len(fields) != 5 || len(l.columns) != 2 || l.columns[1].Metric != "latency" || !isCollective(l.benchmark) || !lines.IsWhole(fields[4]) {
		return
	}
	average, _ := sdk.Number(fields[1])
	least, _ := sdk.Number(fields[2])
	most, _ := sdk.Number(fields[3])
	if least <= average && average <= most {
		l.columns = []table.Column{l.columns[0], l.columns[1], table.Time("latency_min"), table.Time("latency_max"), {Kind: table.Count}}
	}
}

func columnOf(label string) (table.Column, bool) {
	switch label {
	case "size":
		return table.Column{Kind: table.Size}, true
	case "iterations", "transmitsize", "partitions":
		return table.Column{Kind: table.Count}, true
	case "validation", "operation":
		return table.Column{Kind: table.Word}, true
	case "mb/s", "mb/sec":
		return table.Rate("bandwidth", "MB/s"), true
	case "messages/s", "messages/sec":
		return table.Rate("message_rate", "op/s"), true
	case "millionops/s":
		return table.Rate("message_rate", "Mop/s"), true
	}
	name, unit, _ := strings.Cut(label, "(")
	switch name = metricOf(name); {
	case name == "":
	case unit == "us)":
		return table.Time(name), true
	case unit == "mb/s)":
		return table.Rate(name, "MB/s"), true
	case unit == "%)":
		return table.Rate(name, "%"), true
	}
	return table.Column{}, false
}

func metricOf(name string) string {
	switch name {
	case "avglatency", "averagelatency":
		return "latency"
	case "bi-bandwidth":
		return "bandwidth"
	case "minlatency", "maxlatency":
		return "latency_" + name[:3]
	case "purecomm.":
		return "pure"
	case "mincomm.", "maxcomm.":
		return "pure_" + name[:3]
	case "coll.init":
		return "init"
	case "mpi_test", "mpi_wait":
		return name[4:]
	}
	if percentile, ok := strings.CutSuffix(name, "taillat"); ok {
		return "latency_" + lines.Slug(percentile)
	}
	if percentile, ok := strings.CutSuffix(name, "tailbw"); ok {
		return "bandwidth_" + lines.Slug(percentile)
	}
	return lines.Slug(name)
}

// plainLayout is that of a benchmark run without options, for rows that have lost their column line.
func plainLayout(benchmark string) layout {
	size := table.Column{Kind: table.Size}
	switch {
	case holdsAny(benchmark, "_mr", "atomics", "barrier", "overlap") || strings.HasPrefix(benchmark, "osu_i"):
		return layout{}
	case strings.Contains(benchmark, "bw"):
		return layout{columns: []table.Column{size, table.Rate("bandwidth", "MB/s")}}
	}
	return layout{columns: []table.Column{size, table.Time("latency")}}
}

func startupColumns() []table.Column {
	return []table.Column{
		{Metric: "time", Unit: "ms", Better: sdk.Lower, Headline: true},
		{Metric: "time_min", Unit: "ms", Better: sdk.Lower},
		{Metric: "time_max", Unit: "ms", Better: sdk.Lower},
	}
}
