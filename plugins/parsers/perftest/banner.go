package perftest

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
)

// banner is what a title such as "RDMA_Write Bidirectional BW Test" says.
type banner struct {
	benchmark string
	params    [][2]string
}

// readBanner takes the title with spaces or, as the JSON has it, underscores.
func readBanner(title string) (b banner, ok bool) {
	words := strings.Split(strings.TrimPrefix(lines.Slug(title), "rdma_"), "_")
	if len(words) < 3 || len(words) > 12 || words[len(words)-1] != "test" || !slices.Contains([]string{"send", "write", "read", "atomic"}, words[0]) {
		return b, false
	}
	for _, word := range words[1:] {
		switch word {
		case "bw":
			b.benchmark = "ib_" + words[0] + "_bw"
		case "latency":
			b.benchmark = "ib_" + words[0] + "_lat"
		case "bidirectional":
			b.params = append(b.params, [2]string{"direction", word})
		case "multicast":
			b.params = append(b.params, [2]string{word, "on"})
		case "imm":
			b.params = append(b.params, [2]string{"immediate", "on"})
		case "fetch":
			b.params = append(b.params, [2]string{"operation", "fetch_and_add"})
		case "cmp":
			b.params = append(b.params, [2]string{"operation", "cmp_and_swap"})
		case "and", "add", "swap", "post", "list", "with", "by", "forwarding", "test":
		default:
			return b, false
		}
	}
	return b, b.benchmark != ""
}

func isProgram(name string) bool {
	verb, kind, _ := strings.Cut(strings.TrimPrefix(name, "ib_"), "_")
	return strings.HasPrefix(name, "ib_") && slices.Contains([]string{"send", "write", "read", "atomic"}, verb) && (kind == "bw" || kind == "lat")
}

// columnsOf reads a column line. Labels hold spaces, and end with their unit.
func columnsOf(fields []string) []table.Column {
	var columns []table.Column
	label := ""
	for _, field := range fields[:min(len(fields), table.MostColumns)] {
		label += field + " "
		name, unit, closed := strings.Cut(strings.TrimSuffix(label, "] "), "[")
		switch {
		case label == "#bytes " || label == "bytes ":
			columns = append(columns, table.Column{Kind: table.Size})
		case label[0] == '#':
			columns = append(columns, table.Column{Kind: table.Count})
		case closed || label == "tps average ":
			columns = append(columns, columnOf(lines.Slug(name), unit))
		default:
			continue
		}
		label = ""
	}
	table.MarkHeadline(columns, "bandwidth", "latency", "latency_avg")
	return columns
}

// columnOf takes the names of the table and of the JSON.
func columnOf(name, unit string) table.Column {
	if rest, ok := strings.CutPrefix(name, "bw"); ok {
		// The label changed from MB to MiB in 2024, and the arithmetic did not.
		column := table.Rate("bandwidth"+strings.TrimPrefix(rest, "_average"), "MiB/s")
		if column.ZeroIsAbsent = rest != "_average"; unit == "Gb/sec" {
			column.Unit = "Gb/s"
		} else if unit != "MB/sec" && unit != "MiB/sec" {
			return table.Unknown(name + " [" + unit + "]")
		}
		return column
	}
	if rest, ok := strings.CutPrefix(name, "msgrate"); ok {
		column := table.Rate("message_rate"+rest, "Mpps")
		column.Decimals = 6
		return column
	}
	switch name {
	case "t_typical":
		return table.Time("latency")
	case "t_min", "t_max", "t_avg", "t_stdev":
		return table.Time("latency" + name[1:])
	case "99", "99_percentile", "percentile_99":
		return table.Time("latency_p99")
	case "99_9", "99_9_percentile", "percentile_99_9":
		return table.Time("latency_p99_9")
	case "tps_average":
		return table.Rate("message_rate", "op/s")
	case "cpu_util":
		column := table.Time(name)
		column.Unit = "%"
		return column
	}
	if unit == "usec" && name != "" {
		return table.Time(strings.TrimPrefix(name, "t_"))
	}
	return table.Unknown(name)
}
