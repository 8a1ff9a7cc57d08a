package pluginkit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
)

// render writes a result with one fact to a line, so that diffs are short, and
// with every digit. Authors commit this text, so its form must not change.
func render(run *model.Run) string {
	var out strings.Builder
	fmt.Fprintln(&out, "status:", run.Status)
	if run.Status == model.Unparsed {
		return out.String() // its warnings are the host's advice, which may improve
	}
	renderEntries(&out, "stack", run.Stack)
	for _, failure := range run.Failures {
		fmt.Fprintf(&out, "%s: %s\n", strings.TrimSuffix("failure of "+failure.Benchmark, " of "), oneLine(failure.Reason))
		renderEntries(&out, "  param", failure.Params)
	}
	for _, warning := range run.Warnings {
		fmt.Fprintln(&out, renderWarning(warning))
	}
	if run.Internals != nil {
		renderEntries(&out, "setting", run.Internals.Settings)
		for _, c := range run.Internals.Choices {
			fmt.Fprintln(&out, renderChoice(c))
		}
	}
	for _, table := range run.Tables {
		fmt.Fprintf(&out, "\ntable %s, line %d, parser %s\n", table.Benchmark, table.Line, table.Parser)
		renderEntries(&out, "  param", table.Params)
		renderEntries(&out, "  info", table.Info)
		renderEntries(&out, "  label", table.Labels)
		if len(table.Hosts) > 0 {
			fmt.Fprintln(&out, "  hosts", strings.Join(table.Hosts, ","))
		}
		if table.Launch != "" {
			fmt.Fprintln(&out, "  launch", oneLine(table.Launch))
		}
		if axis := table.Axis; axis != nil {
			fmt.Fprintf(&out, "  axis %s, %s\n", withUnit(axis.Name, axis.Unit), axis.Scale)
		}
		for _, metric := range table.Metrics {
			renderMetric(&out, metric)
		}
	}
	return out.String()
}

func renderMetric(out *strings.Builder, metric model.Metric) {
	fmt.Fprintf(out, "  metric %s, %s is better", withUnit(metric.Name, metric.Unit), metric.Better)
	if metric.Headline {
		out.WriteString(", headline")
	}
	out.WriteString("\n")
	for _, point := range metric.Points {
		size := "-"
		if point.Size != model.NoSize {
			size = point.Size.Number()
		}
		fmt.Fprintf(out, "    %-9s %s\n", size, strconv.FormatFloat(point.Value, 'f', -1, 64))
	}
}

func renderEntries(out *strings.Builder, kind string, entries map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintf(out, "%s %s = %s\n", kind, key, oneLine(entries[key]))
	}
}

func renderWarning(warning model.Warning) string {
	if warning.Line == 0 {
		return strings.TrimSpace("warning: " + oneLine(warning.Text))
	}
	return strings.TrimSpace(fmt.Sprintf("warning at line %d: %s", warning.Line, oneLine(warning.Text)))
}

func withUnit(name, unit string) string {
	if unit == "" {
		return name
	}
	return name + " in " + unit
}

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }

func renderChoice(c model.LibraryChoice) string {
	text := fmt.Sprintf("choice of %s, %s..%s = %s", c.Kind, c.From.Number(), c.To.Number(), oneLine(c.Value))
	if c.Subject != "" {
		text += ", for " + oneLine(c.Subject)
	}
	if c.Via != "" {
		text += ", via " + oneLine(c.Via)
	}
	if c.Used {
		text += ", used"
	}
	return text
}
