// Package table collects a benchmark's rows for the built-in parsers. It is
// where a row is held against its columns, and a row cut short is refused.
package table

import (
	"math"
	"slices"

	"benchline/plugins/sdk"
)

// Kind is what a column's fields look like.
type Kind uint8

// The kinds of column.
const (
	// Decimal is a measurement, printed with a fixed number of decimals.
	Decimal Kind = iota
	// Whole is a measurement with no decimals to tell whether it is cut short.
	Whole
	// Size is the message size in bytes.
	Size
	// Count is a whole number that measures nothing, such as iterations.
	Count
	// Word is any other field.
	Word
)

// Column describes one field of a row. Those with a Metric are reported.
type Column struct {
	Kind     Kind
	Metric   string
	Unit     string
	Better   sdk.Better
	Headline bool
	// Decimals is how many the tool prints at least.
	Decimals int
	// ZeroIsAbsent is set where the tool prints 0 for what it did not measure.
	ZeroIsAbsent bool
}

// Time is a column of microseconds with two decimals.
func Time(metric string) Column {
	return Column{Metric: metric, Unit: "us", Better: sdk.Lower, Decimals: 2}
}

// Rate is a column with two decimals in which more is better.
func Rate(metric, unit string) Column {
	return Column{Metric: metric, Unit: unit, Better: sdk.Higher, Decimals: 2}
}

// MarkHeadline marks the first of the metrics that columns hold.
func MarkHeadline(columns []Column, metrics ...string) {
	for _, metric := range metrics {
		if i := Index(columns, metric); i >= 0 {
			columns[i].Headline = true
			return
		}
	}
}

// Index finds a metric's column, or returns -1.
func Index(columns []Column, metric string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Metric == metric })
}

const (
	// mostValues is past what the host accepts, and within a plugin's memory.
	mostValues = 4 << 20
	// MostColumns is more than any tool prints, and fewer than the host accepts.
	MostColumns = 128
	longestName = 256
)

// Report is what one parser says about one upload.
type Report struct {
	in     *sdk.Input
	out    *sdk.Output
	said   []string
	values int
}

// NewReport starts a report.
func NewReport(in *sdk.Input, out *sdk.Output) *Report { return &Report{in: in, out: out} }

// WarnOnce gives a warning unless the upload has had it.
func (r *Report) WarnOnce(line int, text string) {
	if len(r.said) < MostColumns && !slices.Contains(r.said, text) {
		r.said = append(r.said, text)
		r.out.Warning(line, text)
	}
}

// NothingToMeasure says that the output is known and in order, but holds no figures by its nature.
func (r *Report) NothingToMeasure(line int, why string) { r.WarnOnce(line, "no measurement: "+why) }

// Table is one table, held back until its end shows whether its last row is whole.
type Table struct {
	Benchmark string
	Line      int
	Columns   []Column
	Launch    string
	// Version is the benchmark's own.
	Version string

	report  *Report
	params  [][2]string
	info    [][2]string
	failure string
	// values holds the rows one after another, with NaN for what is absent.
	values []float64
	rowState
}

// Open starts a table.
func (r *Report) Open(benchmark string, line int, columns []Column) *Table {
	return &Table{Benchmark: benchmark, Line: line, Columns: columns, report: r}
}

// Like starts an empty table with t's name and settings.
func (t *Table) Like(columns []Column) *Table {
	return &Table{
		Benchmark: t.Benchmark, Line: t.Line, Columns: columns, Launch: t.Launch, Version: t.Version,
		report: t.report, params: slices.Clone(t.params), info: t.info,
	}
}

// Param states a setting that the tool printed. An empty value is none.
func (t *Table) Param(key, value string) {
	if value == "" || len(value) > longestName {
		return
	}
	if i := t.indexOfParam(key); i >= 0 {
		t.params[i][1] = value
	} else {
		t.params = append(t.params, [2]string{key, value})
	}
}

func (t *Table) indexOfParam(key string) int {
	return slices.IndexFunc(t.params, func(param [2]string) bool { return param[0] == key })
}

// Knows reports whether the text or the uploader has stated a param.
func (t *Table) Knows(key string) bool {
	return t.indexOfParam(key) >= 0 || t.report.in.Hint("param."+key) != ""
}

// Infer states a setting that follows from a default or an echoed command,
// unless the tool or the uploader has stated it.
func (t *Table) Infer(key, value string) {
	if !t.Knows(key) {
		t.Param(key, value)
	}
}

// Need warns, once an upload, that a param that matters is unknown.
func (t *Table) Need(key, consequence, example string) {
	if t.Rows() > 0 && !t.Knows(key) {
		t.report.WarnOnce(t.Line, "the text does not state the "+key+", so "+consequence+" would share a series; add --param "+key+"="+example)
	}
}

// NeedRanks is Need for the number of ranks.
func (t *Table) NeedRanks() { t.Need("ranks", "runs on 2 and on 200 ranks", "N") }

// Info states a fact that does not keep tables apart.
func (t *Table) Info(key, value string) {
	if value != "" && len(value) <= longestName {
		t.info = append(slices.Clip(t.info), [2]string{key, value})
	}
}

// Fail records why the benchmark broke off. The first reason stands.
func (t *Table) Fail(reason string) {
	if t.failure == "" {
		t.failure = reason
	}
}

// Failure is the reason given to Fail, or "".
func (t *Table) Failure() string { return t.failure }

// Append adds a row, with a value for each column.
func (t *Table) Append(row ...float64) {
	if t.report.values += len(row); t.report.values > mostValues {
		t.Fail("the upload has too many rows to read; split it")
		return
	}
	if t.values == nil && t.report.values < 1<<12 {
		// Room for a usual sweep at once: in a fresh instance each new size of allocation is costly.
		t.values = make([]float64, 0, 32*len(row))
	}
	t.values = append(t.values, row...)
}

// Rows counts the rows.
func (t *Table) Rows() int { return len(t.values) / max(len(t.Columns), 1) }

// Row returns the values of a row, one for each column.
func (t *Table) Row(i int) []float64 { return t.values[i*len(t.Columns):][:len(t.Columns)] }

// SizeOf returns a row's size, or sdk.NoSize.
func (t *Table) SizeOf(row []float64) float64 {
	for i := range t.Columns {
		if t.Columns[i].Kind == Size {
			return row[i]
		}
	}
	return sdk.NoSize
}

// DropLast removes the last row.
func (t *Table) DropLast() {
	t.values = t.values[:max(len(t.values)-len(t.Columns), 0)]
	t.short = 0
}

// Write reports the table. One without rows is a failure.
func (t *Table) Write() {
	t.Settle()
	out := t.report.out
	out.Table(t.Benchmark[:min(len(t.Benchmark), longestName)], t.Line)
	for _, param := range t.params {
		out.Param(param[0], param[1])
	}
	if t.Rows() == 0 {
		if t.warnings > 0 {
			t.Fail("no row fits the table's columns")
		}
		t.Fail("the output stops before the first row")
		out.Failed(t.failure)
		return
	}
	t.Info("benchmark_version", t.Version)
	for _, info := range t.info {
		out.Info(info[0], info[1])
	}
	if t.Launch != "" {
		out.Launch(t.Launch)
	}
	for i, column := range t.Columns {
		if column.Metric != "" && len(column.Metric) <= longestName && Index(t.Columns, column.Metric) == i {
			t.writeColumn(i)
		}
	}
	if t.failure != "" {
		out.Partial(t.failure)
	}
}

func (t *Table) writeColumn(index int) {
	out, column := t.report.out, &t.Columns[index]
	if column.Headline {
		out.Headline(column.Metric, column.Unit, column.Better)
	} else {
		out.Metric(column.Metric, column.Unit, column.Better)
	}
	for i := range t.Rows() {
		row := t.Row(i)
		if value := row[index]; !math.IsNaN(value) && (value != 0 || !column.ZeroIsAbsent) {
			out.Point(column.Metric, t.SizeOf(row), value)
		}
	}
}
