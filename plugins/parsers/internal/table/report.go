package table

import (
	"slices"
	"strings"

	"benchline/plugins/sdk"
)

// Report is what one parser says about one upload.
type Report struct {
	in     *sdk.Input
	out    *sdk.Output
	said   []string
	values int
	// spare, scratch and released are memory to use again.
	spare, scratch []float64
	released       []*Table
	need           need
	needWarning    string
	// first and last bound the lines that are marked as read and not yet reported.
	first, last int
	// paired holds the tables that wait for the other end of their connection.
	paired []*Table
}

// NewReport starts a report, which must be closed.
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

// MarkRead says that a line of numbers was read, or is known to be no measurement. The host warns of the others.
func (r *Report) MarkRead(line int) { r.markRead(line, line) }

func (r *Report) markRead(first, last int) {
	if r.first == 0 || first < r.first || first > r.last+1 {
		r.flushRead()
		r.first, r.last = first, last
	}
	r.last = max(r.last, last)
}

func (r *Report) flushRead() {
	if r.first > 0 {
		r.out.Rows(r.first, r.last)
	}
}

// Close writes what was held back.
func (r *Report) Close() {
	pairs := map[string][]*Table{}
	for _, t := range r.paired {
		pairs[t.Pair] = append(pairs[t.Pair], t)
	}
	for _, t := range r.paired {
		if ends := pairs[t.Pair]; ends != nil {
			shareParams(ends)
			delete(pairs, t.Pair)
		}
		t.write()
	}
	r.flushRead()
}

// Side is the param that tells apart the tables of one end, and so is not shared with the other.
const Side = "side"

// shareParams puts a server's tables and its client's in one series. Each
// prints settings that the other does not, and where they differ both count.
func shareParams(tables []*Table) {
	var keys []string
	values := map[string][]string{}
	for _, t := range tables {
		for _, param := range t.params {
			key, value := param[0], param[1]
			if values[key] == nil && key != Side {
				keys = append(keys, key)
			}
			if !slices.Contains(values[key], value) {
				values[key] = append(values[key], value)
			}
		}
	}
	for _, key := range keys {
		slices.Sort(values[key])
		value := strings.Join(values[key], ",")
		for _, t := range tables {
			t.Param(key, value)
		}
	}
}
