package backend

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"benchline/internal/model"
	"benchline/storage/internal/codec"
)

// AnalysisQueue receives a task for whatever a change of runs touches.
const AnalysisQueue = "analysis"

// Summary sums the curves of a series, or the runs of a system or of a stack.
// It depends on what is stored and never on the order in which it came, so a
// restored or rebuilt site has the same.
type Summary struct {
	Count int64
	// Marks count the members that have a trait.
	Marks [3]int64
	Span
	// Doc says what is summed: a series' or stack's JSON, or a system's name.
	Doc []byte
}

// The marks of a series, for what its id leaves open.
const (
	MarkHeadline = iota
	MarkHigher
	MarkLinear
)

// The marks of a system.
const (
	MarkPartial = iota
	MarkFailed
	MarkUnparsed
)

// Span bounds when members ran and, for a system, when the last one arrived.
type Span struct{ First, Last, Received int64 }

// NoSpan is the span of nothing.
var NoSpan = Span{math.MaxInt64, math.MinInt64, math.MinInt64}

// With returns the span that covers both.
func (s Span) With(other Span) Span {
	return Span{min(s.First, other.First), max(s.Last, other.Last), max(s.Received, other.Received)}
}

// Traits are what a curve says of its series beyond the id, with a bit for each mark.
type Traits uint8

// traitsOf returns the traits that a curve gives its series.
func traitsOf(series *model.Series) (traits Traits) {
	linear := series.Axis != nil && series.Axis.Scale == "linear"
	for mark, has := range [...]bool{MarkHeadline: series.Headline, MarkHigher: series.Better == model.Higher, MarkLinear: linear} {
		if has {
			traits |= 1 << mark
		}
	}
	return traits
}

func (t Traits) has(mark int) bool { return t&(1<<mark) != 0 }

// IsMixed reports whether a series' curves differ in a trait.
func (s *Summary) IsMixed() bool {
	return slices.ContainsFunc(s.Marks[:], func(count int64) bool { return count != 0 && count != s.Count })
}

// Series returns the series that the summary is of, with the traits of all its curves.
func (s *Summary) Series() (*model.SeriesSummary, error) {
	series := &model.SeriesSummary{Curves: int(s.Count), First: Time(s.First), Last: Time(s.Last)}
	if json.Unmarshal(s.Doc, &series.Series) != nil {
		return nil, Damaged("the summary of a series is malformed")
	}
	s.vote(&series.Series)
	return series, nil
}

// Vote gives a series the traits of some of its curves.
func Vote(series *model.Series, curves []Traits) {
	var votes Step
	for _, traits := range curves {
		votes.countCurve(+1, NoSpan, traits)
	}
	votes.vote(series)
}

// vote makes a series a headline if any curve is one, and gives it the direction and scale of most.
func (s *Summary) vote(series *model.Series) {
	series.Headline, series.Better = s.Marks[MarkHeadline] > 0, model.Lower
	if 2*s.Marks[MarkHigher] > s.Count {
		series.Better = model.Higher
	}
	if series.Axis != nil {
		series.Axis.Scale = "log"
		if 2*s.Marks[MarkLinear] > s.Count {
			series.Axis.Scale = "linear"
		}
	}
}

// seriesDoc is the part of a series that its id fixes.
func seriesDoc(series *model.Series) []byte {
	fixed := *series
	fixed.Headline, fixed.Better = false, ""
	if fixed.Axis != nil {
		fixed.Axis = &model.Axis{Name: series.Axis.Name, Unit: series.Axis.Unit}
	}
	return mustJSON(fixed)
}

// Step is a change to one summary. Its Span is that of the members added.
type Step struct {
	Summary
	// Lost is the span of the members removed.
	Lost Span
	// Series is set in the step of a series, in place of Doc.
	Series *model.Series
}

func stepOf[K comparable](steps map[K]*Step, key K) *Step {
	if steps[key] == nil {
		steps[key] = &Step{Summary: Summary{Span: NoSpan}, Lost: NoSpan}
	}
	return steps[key]
}

func (s *Step) count(sign int64, span Span, marks ...bool) {
	s.Count += sign
	for i, marked := range marks {
		if marked {
			s.Marks[i] += sign
		}
	}
	if sign > 0 {
		s.Span = s.With(span)
	} else {
		s.Lost = s.Lost.With(span)
	}
}

func (s *Step) countCurve(sign int64, span Span, traits Traits) {
	s.count(sign, span, traits.has(MarkHeadline), traits.has(MarkHigher), traits.has(MarkLinear))
}

// Narrows reports whether the step may leave a summary with a smaller span,
// which must then be looked up among its members.
func (s *Step) Narrows() bool { return s.With(s.Lost) != s.Span }

// StackKey names a stack on one system.
type StackKey struct {
	System string
	ID     uint64
}

// Delta is what a batch of changes does to the derived data.
type Delta struct {
	Removed, Added []*Row
	Contexts       map[ContextID][]byte
	Series         map[SeriesID]*Step
	Systems        map[string]*Step
	Stacks         map[StackKey]*Step
	// touched maps the keys of tasks to their systems.
	touched map[string]string
}

// NewDelta returns a delta that does nothing.
func NewDelta() *Delta {
	return &Delta{
		Contexts: map[ContextID][]byte{}, Series: map[SeriesID]*Step{}, Systems: map[string]*Step{},
		Stacks: map[StackKey]*Step{}, touched: map[string]string{},
	}
}

// Include adds a change that was applied.
func (d *Delta) Include(change *Change) error {
	if change.Old != nil {
		old, err := change.Old.Row()
		if err != nil {
			return err
		}
		d.Removed = append(d.Removed, old)
		d.Sum(old, -1)
		d.touch(old)
	}
	if change.Action != Delete {
		d.Add(change.Row)
		d.Sum(change.Row, +1)
		if change.Action != Import {
			d.touch(change.Row)
		}
	}
	return nil
}

// Add adds a row's entries and contexts, but does not count it.
func (d *Delta) Add(row *Row) {
	d.Added = append(d.Added, row)
	maps.Copy(d.Contexts, row.Contexts)
}

// Sum counts a row into the summaries, or out of them if sign is -1.
func (d *Delta) Sum(row *Row, sign int64) {
	span := Span{row.Time, row.Time, NoSpan.Received}
	for _, curve := range row.Curves {
		step := stepOf(d.Series, curve.SeriesID)
		step.Series = curve.Series
		step.countCurve(sign, Span{curve.Time, curve.Time, NoSpan.Received}, traitsOf(curve.Series))
	}
	if row.Stack != nil {
		step := stepOf(d.Stacks, StackKey{row.System, row.StackID})
		step.Doc = row.Stack
		step.count(sign, span)
	}
	step, status := stepOf(d.Systems, row.System), model.Status(row.Status)
	step.Doc = []byte(row.System)
	step.count(sign, Span{NoSpan.First, row.Time, row.Received}, status == model.Partial, status == model.Failed, status == model.Unparsed)
}

func (d *Delta) touch(row *Row) {
	for _, curve := range row.Curves {
		if curve.Series.Headline {
			d.touched["series/"+curve.Series.ID] = row.System
		}
	}
	if len(row.Failures) > 0 {
		d.touched["failures/"+row.System] = row.System
	}
}

// Tasks returns the analysis that the changes call for.
func (d *Delta) Tasks() []Task {
	tasks, now := make([]Task, 0, len(d.touched)), time.Now().UnixMicro()
	for key, system := range d.touched {
		tasks = append(tasks, Task{Queue: AnalysisQueue, Key: key, Payload: []byte(system), Due: now})
	}
	return tasks
}

// Whole returns the summary that the step makes out of nothing.
func (s *Step) Whole() *Summary {
	summary := s.Summary
	if s.Series != nil {
		summary.Doc = seriesDoc(s.Series)
	}
	return &summary
}

// Encode packs the summary for DecodeSummary.
func (s *Summary) Encode() []byte {
	return append(codec.AppendInts(nil, s.Count, s.Marks[0], s.Marks[1], s.Marks[2], s.First, s.Last, s.Received), s.Doc...)
}

// DecodeSummary returns a summary that shares nothing with value.
func DecodeSummary(value []byte) *Summary {
	r := codec.NewReader(value)
	return &Summary{
		Count: r.Int(), Marks: [3]int64{r.Int(), r.Int(), r.Int()},
		Span: Span{First: r.Int(), Last: r.Int(), Received: r.Int()}, Doc: slices.Clone(r.Rest()),
	}
}
