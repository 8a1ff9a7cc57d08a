// Package table collects a benchmark's rows for the built-in parsers. It is
// where a row is held against its columns, and a row cut short is refused.
package table

import (
	"math"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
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
	// unknown is the heading of a column that the parser does not know.
	unknown string
}

// Unknown is a column that is left out with a warning.
func Unknown(heading string) Column { return Column{Kind: Word, unknown: heading} }

// Time is a column of microseconds with two decimals.
func Time(metric string) Column {
	return Column{Metric: metric, Unit: "us", Better: sdk.Lower, Decimals: 2}
}

// Rate is a column with two decimals in which more is better.
func Rate(metric, unit string) Column {
	return Column{Metric: metric, Unit: unit, Better: sdk.Higher, Decimals: 2}
}

// MarkHeadline marks the first of the metrics that columns hold, and no other column.
func MarkHeadline(columns []Column, metrics ...string) {
	for _, metric := range metrics {
		if i := Index(columns, metric); i >= 0 {
			for j := range columns {
				columns[j].Headline = j == i
			}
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

// Table is one table, held back until its end shows whether its last row is whole.
type Table struct {
	Benchmark string
	Line      int
	Columns   []Column
	Launch    string
	// Pair is shared by the tables of a server and of its client, which then share their params.
	Pair string
	// Version is the benchmark's own.
	Version string
	// Hosts are those that the tool lists. They may repeat.
	Hosts []string
	Fault

	report *Report
	params [][2]string
	info   [][2]string
	needs  []need
	// values holds the rows one after another, with NaN for what is absent.
	values []float64
	rows   int
	rowState
}

// Open starts a table.
func (r *Report) Open(benchmark string, line int, columns []Column) *Table {
	if len(r.released) == 0 {
		return &Table{Benchmark: benchmark, Line: line, Columns: columns, report: r}
	}
	t := r.released[len(r.released)-1]
	r.released = r.released[:len(r.released)-1]
	params, needs := t.params[:0], t.needs[:0]
	*t = Table{}
	t.Benchmark, t.Line, t.Columns, t.report, t.params, t.needs = benchmark, line, columns, r, params, needs
	return t
}

// Like starts an empty table with t's name and settings.
func (t *Table) Like(columns []Column) *Table {
	like := t.report.Open(t.Benchmark, t.Line, columns)
	like.Launch, like.Pair, like.Version, like.Hosts, like.info = t.Launch, t.Pair, t.Version, t.Hosts, t.info
	like.params = append(like.params, t.params...)
	return like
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

// DropParam takes a param back.
func (t *Table) DropParam(key string) {
	t.params = slices.DeleteFunc(t.params, func(param [2]string) bool { return param[0] == key })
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
	if value != "" && !t.Knows(key) {
		t.Param(key, value)
	}
}

// InferOptions is Infer for each of the options that a command has.
func (t *Table) InferOptions(c lines.Command, options []lines.Option) {
	if len(c.Args) == 0 {
		return
	}
	for _, option := range options {
		t.Infer(option.Param, option.Value(c))
	}
}

// Value returns a param that the text has given, or "".
func (t *Table) Value(key string) string {
	if i := t.indexOfParam(key); i >= 0 {
		return t.params[i][1]
	}
	return ""
}

type need struct{ key, consequence, example string }

// warningOf keeps its last answer, as a log's tables mostly lack the same.
func (r *Report) warningOf(n need) string {
	if n != r.need {
		r.need, r.needWarning = n, "the text does not state the "+n.key+", so "+n.consequence+" would share a series; add --param "+n.key+"="+n.example
	}
	return r.needWarning
}

// Need asks for a warning if a param that matters stays unknown.
func (t *Table) Need(key, consequence, example string) {
	if n := (need{key, consequence, example}); !slices.Contains(t.needs, n) {
		t.needs = append(t.needs, n)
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

// Append adds a row, with a value for each column.
func (t *Table) Append(row ...float64) {
	if t.report.values += len(row); t.report.values > mostValues {
		t.Unreadable("the upload has too many rows to read; split it")
		return
	}
	if t.values == nil {
		t.values, t.report.spare = t.report.spare, nil
	}
	if t.values == nil && t.report.values < 1<<12 {
		// Room for a usual sweep at once: in a fresh instance each new size of allocation is costly.
		t.values = make([]float64, 0, 32*len(row))
	}
	t.values, t.rows = append(t.values, row...), t.rows+1
}

// Release gives the memory of a table that is done with to the next.
func (t *Table) Release() {
	if t.Pair != "" {
		return
	}
	if t.values != nil {
		t.report.spare = t.values[:0]
	}
	t.report.released = append(t.report.released, t)
}

// Rows counts the rows.
func (t *Table) Rows() int { return t.rows }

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
	t.rows, t.short = max(t.rows-1, 0), 0
}

// Write reports the table, or why it has no rows.
func (t *Table) Write() {
	if t.Finish(); t.Pair != "" {
		t.report.paired = append(t.report.paired, t)
	} else {
		t.write()
	}
}

func (t *Table) write() {
	out := t.report.out
	out.Table(t.Benchmark[:min(len(t.Benchmark), longestName)], t.Line)
	for _, param := range t.params {
		out.Param(param[0], param[1])
	}
	for i, host := range t.Hosts {
		if IsHost(host) && (i == 0 || host != t.Hosts[i-1]) {
			out.Host(host)
		}
	}
	if t.Rows() == 0 {
		if t.warnings > 0 {
			t.Unreadable(Unfit)
		}
		t.Unreadable("the output stops before the first row")
		t.Fault.write(out, false)
		return
	}
	for _, n := range t.needs {
		if !t.Knows(n.key) {
			out.Need(n.key, t.report.warningOf(n))
		}
	}
	for _, info := range t.info {
		out.Info(info[0], info[1])
	}
	if t.Version != "" && len(t.Version) <= longestName {
		out.Info("benchmark_version", t.Version)
	}
	if t.Launch != "" {
		out.Launch(t.Launch)
	}
	for i, column := range t.Columns {
		switch {
		case column.unknown != "":
			t.report.WarnOnce(t.Line, "the column "+lines.Quote(column.unknown)+" is not known, and is left out")
		case column.Metric == "" || len(column.Metric) > longestName:
		case Index(t.Columns, column.Metric) == i:
			t.writeColumn(i)
		default:
			t.report.WarnOnce(t.Line, "a second column of "+column.Metric+" is left out; give each variant its own heading")
		}
	}
	t.Fault.write(out, true)
}

// IsHost reports whether the host accepts a text as the name of a machine.
func IsHost(name string) bool {
	return name != "" && len(name) <= 128 && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == ',' })
}

func (t *Table) writeColumn(index int) {
	out, column := t.report.out, &t.Columns[index]
	if column.Headline {
		out.Headline(column.Metric, column.Unit, column.Better)
	} else {
		out.Metric(column.Metric, column.Unit, column.Better)
	}
	sizes := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Kind == Size })
	for start := 0; start < len(t.values); start += len(t.Columns) {
		size := float64(sdk.NoSize)
		if sizes >= 0 {
			size = t.values[start+sizes]
		}
		if value := t.values[start+index]; !math.IsNaN(value) && (value != 0 || !column.ZeroIsAbsent) {
			out.Point(column.Metric, size, value)
		}
	}
}
