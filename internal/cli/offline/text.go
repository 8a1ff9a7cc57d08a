package offline

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"benchline/internal/model"
	"benchline/internal/words"
)

// WriteText writes a run's status, failures and tables for a terminal.
func WriteText(w io.Writer, file string, run *model.Run) {
	summary := []string{string(run.Status)}
	if n := len(run.Tables); n == 1 {
		summary = append(summary, "1 table")
	} else if n > 1 {
		summary = append(summary, strconv.Itoa(n)+" tables")
	}
	if in := run.Internals; in != nil && len(in.Choices) > 0 {
		summary = append(summary, words.Count(len(in.Choices), "choice", "choices"))
	}
	if in := run.Internals; in != nil && len(in.Settings) > 0 {
		summary = append(summary, words.Count(len(in.Settings), "setting", "settings"))
	}
	if len(run.Stack) > 0 {
		summary = append(summary, words.Stack(run.Stack))
	}
	fmt.Fprintln(w, words.Printable(file+": "+strings.Join(summary, ", ")))
	for _, failure := range run.Failures {
		fmt.Fprintln(w, words.Printable("  "+titled(cmp.Or(failure.Benchmark, "a launch"), failure.Params)+" "+words.Failure(failure)))
	}
	for _, table := range run.Tables {
		writeTable(w, table)
	}
}

// WriteWarnings writes a run's warnings as "file:line: text".
func WriteWarnings(w io.Writer, file string, run *model.Run) {
	for _, warning := range run.Warnings {
		place := file
		if warning.Line > 0 {
			place += ":" + strconv.Itoa(warning.Line)
		}
		fmt.Fprintln(w, words.Printable(place+": "+warning.Text))
	}
}

func writeTable(w io.Writer, table model.Table) {
	heading := titled(table.Benchmark, table.Params)
	if table.Line > 0 {
		heading += ", line " + strconv.Itoa(table.Line)
	}
	fmt.Fprintf(w, "\n%s\n", words.Printable(heading))
	if len(table.Labels) > 0 {
		fmt.Fprintln(w, words.Printable("labels: "+model.DescribeSettings(table.Labels)))
	}
	if len(table.Hosts) > 0 {
		fmt.Fprintln(w, words.Printable("hosts: "+strings.Join(table.Hosts, ",")))
	}

	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(columns, words.Printable(table.Axis.Title()), "\t")
	rows := map[model.Size][]string{}
	for i, metric := range table.Metrics {
		label := metric.Name
		if metric.Unit != "" {
			label += " (" + metric.Unit + ")"
		}
		if metric.Headline && len(table.Metrics) > 1 {
			label = "*" + label
		}
		fmt.Fprint(columns, words.Printable(label), "\t")
		for _, point := range metric.Points {
			if rows[point.Size] == nil {
				rows[point.Size] = slices.Repeat([]string{"-"}, len(table.Metrics))
			}
			rows[point.Size][i] = figure(point.Value)
		}
	}
	fmt.Fprintln(columns)
	for _, size := range slices.Sorted(maps.Keys(rows)) {
		fmt.Fprintf(columns, "%s\t%s\t\n", words.Printable(table.Axis.Format(size)), strings.Join(rows[size], "\t"))
	}
	columns.Flush()
}

// figure shows a value as it was printed, without the digits that converting its unit adds.
func figure(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 9, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func titled(benchmark string, params map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(params)) {
		benchmark += " " + key + "=" + params[key]
	}
	return benchmark
}
