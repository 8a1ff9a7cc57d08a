package nccl

import (
	"math"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// layout is what a column line says.
type layout struct {
	hasRoot bool
	// columns are the size, then the fields that follow the descriptors.
	columns []table.Column
}

// wrongColumn marks a count of corrupt elements. The "error" of old releases is harmless rounding.
const wrongColumn = "wrong"

// readLayout reads a column line. inPlace says that the first group of columns is not out-of-place.
func readLayout(fields []string, inPlace bool) (l layout, ok bool) {
	first := slices.IndexFunc(fields, isTime)
	if first < 2 || len(fields) > table.MostColumns || fields[0] != "size" && fields[0] != "bytes" || !slices.Contains(fields, "algbw") {
		return l, false
	}
	l = layout{hasRoot: slices.Contains(fields, "root"), columns: []table.Column{{Kind: table.Size}}}
	for i, label := range fields[first:] {
		inPlace = inPlace || i > 0 && isTime(label)
		column := table.Column{Kind: table.Word}
		switch label {
		case "timestamp", "algo", "proto", "nchannels":
			continue
		case "time", "cputime":
			if column = table.Time("latency"); label == "cputime" {
				column.Metric = "cpu_time"
			}
			// The layout of before March 2019 has no row of units.
			if fields[0] == "bytes" {
				column.Unit = "ms"
			}
		case "algbw":
			column = table.Rate("algorithm_bandwidth", "GB/s")
		case "busbw":
			column = table.Rate("bus_bandwidth", "GB/s")
		case "i_min", "i_max", "i_p99":
			column = table.Time("latency" + label[1:])
		case "i_cv%":
			column = table.Column{Metric: "latency_cv", Unit: "%", Better: sdk.Lower}
		case "#wrong":
			column.Unit = wrongColumn
		case "error", "res":
		default:
			column = table.Unknown(label)
		}
		if column.Metric != "" && inPlace {
			column.Metric = "in_place_" + column.Metric
		}
		l.columns = append(l.columns, column)
	}
	return l, true
}

func isTime(label string) bool { return label == "time" || label == "cputime" }

// row is printed in three pieces, and a line of NCCL's own log may follow any of them.
type row struct {
	line                      int
	datatype, reduction, root string
	// values starts with the size.
	values []float64
}

func startsRow(fields []string) bool {
	return len(fields) >= 3 && lines.IsWhole(fields[0]) && lines.IsWhole(fields[1]) && isDatatype(fields[2])
}

func isDatatype(name string) bool {
	return slices.ContainsFunc([]string{"float", "double", "half", "bfloat", "int", "uint", "char", "f8", "fp8", "bf"}, func(start string) bool {
		return strings.HasPrefix(name, start)
	})
}

// start reads the descriptors, and returns the fields after them.
func (r *row) start(fields []string, line int, l layout) []string {
	size, _ := sdk.Number(fields[0])
	*r = row{line: line, datatype: fields[2], values: append(r.values[:0], size)}
	fields = fields[3:]
	if len(fields) > 0 && fields[0][0] >= 'a' {
		r.reduction, fields = fields[0], fields[1:]
	}
	if l.hasRoot && len(fields) > 0 && (fields[0] == "-1" || lines.IsWhole(fields[0])) {
		r.root, fields = fields[0], fields[1:]
	}
	return fields
}

// extend adds a piece: one or more whole groups of columns. It reports whether the fields were one.
func (r *row) extend(fields []string, l layout) bool {
	before := len(r.values)
	for _, field := range fields[:min(len(fields), len(l.columns)-before)] {
		value, ok := sdk.Number(strings.TrimSuffix(field, "*"))
		if table.IsNotANumber(field) {
			value = math.NaN()
		} else if !ok || value < 0 {
			r.values = r.values[:before]
			return false
		}
		r.values = append(r.values, value)
	}
	if n := len(r.values); n < len(l.columns) && n > before && l.columns[n-1].Metric != "" && l.columns[n-1].Unit != "%" {
		r.values = r.values[:before]
		return false
	}
	return true
}

// isCorrupt reports whether a whole row counts wrong elements.
func (r *row) isCorrupt(l layout) bool {
	for i, column := range l.columns {
		if column.Unit == wrongColumn && r.values[i] > 0 {
			return true
		}
	}
	return false
}

// cutLog removes a line of NCCL's log, "HOST:PID:THREAD [0] NCCL INFO ...", from
// the end of a piece of a row. Nothing parts the host from the piece's last field.
func cutLog(fields []string, hosts map[string]bool) []string {
	at := slices.IndexFunc(fields, func(field string) bool {
		return field[0] == '[' || strings.Count(field, ":") == 2 && !lines.IsWhole(strings.ReplaceAll(field, ":", "")) || strings.HasSuffix(field, "NCCL") || strings.Contains(field, "[")
	})
	if at < 0 {
		return fields
	}
	glued, _, _ := strings.Cut(fields[at], ":")
	glued, _, dated := strings.Cut(strings.TrimSuffix(glued, "NCCL"), "[")
	end := len(glued)
	if !dated && !strings.HasSuffix(fields[at], "NCCL") {
		end = hostStart(glued, hosts)
	}
	if fields[at] = glued[:end]; end == 0 {
		return fields[:at]
	}
	return fields[:at+1]
}

func hostStart(glued string, hosts map[string]bool) int {
	for start := range min(len(glued), 16) {
		if hosts[glued[start:]] {
			return start
		}
	}
	for _, last := range []string{"-1", "0", "N/A", "sum", "none"} {
		if strings.HasPrefix(glued, last) {
			return len(last)
		}
	}
	return 0
}
