// Package shift finds the bands of sizes in which two sets of launches differ.
// It works in log costs and knows nothing of series, versions or units.
// docs/statistics.md explains the method.
package shift

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"benchline/analysis/internal/grid"
)

// Launches holds a row of log costs for each launch, with NaN at sizes that it lacks.
type Launches struct {
	Costs [][]float64
	// Jobs is nil, or names each launch's job, with "" for none.
	Jobs []string
}

// Input is one comparison of one series.
type Input struct {
	Base, Head Launches
	// History returns other launches, in sets that each ran one stack, oldest first. It may be nil.
	History func() []Launches
	// Threshold is the least change that matters at each size, and Rounding the last printed digit.
	Threshold, Rounding []float64
	// Alpha sets the width of intervals.
	Alpha float64
	// Interest is the p above which a band is of no use to the caller.
	Interest float64
	// InTime says that the launches are consecutive, and may be correlated with their neighbours.
	InTime bool
	// BandsOnly says that the caller reads only the result's Bands, which spares most of the work where no size moved.
	BandsOnly bool
}

// Estimate is head minus base, with its interval. What is unknown is NaN.
type Estimate struct{ Change, Low, High float64 }

// Band is a change at the sizes From to To, inclusive.
type Band struct {
	From, To int
	Estimate
	// P is corrected for all the sizes of the series, in the band's direction.
	P float64
	// Uncorrected is the p of the band's best window alone, to hold against null splits. It is 0 for a lone launch.
	Uncorrected float64
	// Tested is false where the launches give no basis for a test. P is then
	// only how much the band stands out, and may be 0.
	Tested bool
}

// Result is what Compare found.
type Result struct {
	// Bands are in order of size, and do not overlap.
	Bands []Band
	// Glaring are untested bands that a side of very few launches shows twice as slow, where Bands has none.
	Glaring []Band
	// Sizes holds each size's own estimate, from the medians.
	Sizes []Estimate
	// Tested and Untested count the sizes that both sides have.
	Tested, Untested int
	// Borrowed counts the launches of history that the noise was learnt from.
	Borrowed int
	// JobsDiffer says that job-to-job variation was found, and counted.
	JobsDiffer bool
	// JobsKnown says that something showed how much jobs vary, be it little.
	JobsKnown  bool
	Power      Power
	NullSplits []NullSplit
}

// Enough is how many launches each side needs to be judged without borrowing.
const Enough = 3

// longestStretch bounds the work for a curve with thousands of sizes.
const longestStretch = 64

// Compare finds the bands.
func Compare(in Input) Result {
	if in.History == nil {
		in.History = func() []Launches { return nil }
	}
	in.History = sync.OnceValue(in.History)
	result := Result{Sizes: make([]Estimate, len(in.Threshold))}
	for at := range result.Sizes {
		result.Sizes[at] = Estimate{math.NaN(), math.NaN(), math.NaN()}
	}
	var powers []Power
	stretches, shared := in.stretches(), 0
	for _, sizes := range stretches {
		shared += len(sizes)
	}
	for _, sizes := range stretches {
		s := in.stretch(sizes, float64(len(sizes))/float64(shared))
		part := s.judge()
		for i, at := range sizes {
			result.Sizes[at] = part.Sizes[i]
			if !in.BandsOnly {
				powers = append(powers, part.Power)
			}
		}
		for _, band := range part.Bands {
			band.From, band.To = sizes[band.From], sizes[band.To]
			result.Bands = append(result.Bands, band)
		}
		result.JobsKnown = result.JobsKnown || part.JobsKnown || part.Borrowed > 0
		result.NullSplits = append(result.NullSplits, part.NullSplits...)
		result.Tested, result.Untested = result.Tested+part.Tested, result.Untested+part.Untested
		result.Borrowed, result.JobsDiffer = max(result.Borrowed, part.Borrowed), result.JobsDiffer || part.JobsDiffer
	}
	result.Bands, result.Power = joinNeighbours(result.Bands), typicalPower(powers)
	if min(len(in.Base.Costs), len(in.Head.Costs)) <= Enough {
		for at, size := range result.Sizes {
			if size.Change > max(math.Ln2, in.Threshold[at], in.Rounding[at]) && !slices.ContainsFunc(result.Bands, func(b Band) bool { return b.From <= at && at <= b.To }) {
				result.Glaring = append(result.Glaring, Band{From: at, To: at, Estimate: size})
			}
		}
		result.Glaring = joinNeighbours(result.Glaring)
	}
	return result
}

// stretches splits the sizes that both sides have into runs that the same
// launches measured, so that no test meets a hole.
func (in Input) stretches() (all [][]int) {
	has := func(side Launches, at int) bool {
		return slices.ContainsFunc(side.Costs, func(row []float64) bool { return !math.IsNaN(row[at]) })
	}
	differs := func(side Launches, a, b int) bool {
		return slices.ContainsFunc(side.Costs, func(row []float64) bool { return math.IsNaN(row[a]) != math.IsNaN(row[b]) })
	}
	for at := range in.Threshold {
		if !has(in.Base, at) || !has(in.Head, at) {
			continue
		}
		if last := len(all) - 1; last >= 0 && len(all[last]) < longestStretch && !differs(in.Base, all[last][0], at) && !differs(in.Head, all[last][0], at) {
			all[last] = append(all[last], at)
		} else {
			all = append(all, []int{at})
		}
	}
	return all
}

// stretch is a comparison with no holes.
type stretch struct {
	base, head Launches
	history    func() []Launches
	// least is the smallest change that counts at each size. One step of the last printed digit never does.
	least []float64
	// roundingVar is the variance that rounding alone gives each size.
	roundingVar       []float64
	alpha, interest   float64
	inTime, bandsOnly bool
	// share is the stretch's part of the series' alpha.
	share float64
	// medians holds head's median minus base's, after findMedians.
	medians []float64
}

func (in Input) stretch(sizes []int, share float64) *stretch {
	s := &stretch{base: in.Base.at(sizes), head: in.Head.at(sizes), alpha: in.Alpha, interest: in.Interest, inTime: in.InTime, bandsOnly: in.BandsOnly, share: share}
	s.history = sync.OnceValue(func() (sets []Launches) {
		for _, set := range in.History() {
			if set = set.at(sizes); len(set.Costs) > 0 {
				sets = append(sets, set)
			}
		}
		return sets
	})
	s.least, s.roundingVar = make([]float64, len(sizes)), make([]float64, len(sizes))
	for i, at := range sizes {
		const arithmetic = 1e-9
		s.least[i] = max(in.Threshold[at], in.Rounding[at]) + arithmetic
		s.roundingVar[i] = in.Rounding[at]*in.Rounding[at]/12 + arithmetic*arithmetic
	}
	return s
}

func (s *stretch) findMedians() {
	s.medians = grid.Medians(s.head.Costs, len(s.least))
	floats.Sub(s.medians, grid.Medians(s.base.Costs, len(s.least)))
}

// at returns the launches that have all the given sizes, with those sizes only. They must not be changed.
func (l Launches) at(sizes []int) Launches {
	isPartial := func(row []float64) bool { return len(row) != len(sizes) || floats.HasNaN(row) }
	if l.Jobs != nil && !slices.ContainsFunc(l.Costs, isPartial) {
		return l
	}
	kept := Launches{make([][]float64, 0, len(l.Costs)), make([]string, 0, len(l.Costs))}
	cells := make([]float64, 0, len(l.Costs)*len(sizes))
	for i, row := range l.Costs {
		start := len(cells)
		for _, at := range sizes {
			cells = append(cells, row[at])
		}
		if slices.ContainsFunc(cells[start:], math.IsNaN) {
			cells = cells[:start]
			continue
		}
		kept.Costs, kept.Jobs = append(kept.Costs, cells[start:]), append(kept.Jobs, l.job(i))
	}
	return kept
}

func (l Launches) job(i int) string {
	if l.Jobs == nil {
		return ""
	}
	return l.Jobs[i]
}

func (s *stretch) judge() Result {
	if min(len(s.base.Costs), len(s.head.Costs)) >= Enough {
		if c := newScan(s); c != nil {
			return c.result()
		}
		return Result{Sizes: make([]Estimate, len(s.least))}
	}
	s.findMedians()
	if prediction := newPrediction(s); prediction != nil {
		return prediction.result()
	}
	return s.untested()
}

// joinNeighbours makes one band of those that touch and agree, such as the parts of one that a hole splits.
func joinNeighbours(bands []Band) (joined []Band) {
	slices.SortFunc(bands, func(a, b Band) int { return a.From - b.From })
	for _, band := range bands {
		if len(joined) == 0 {
			joined = append(joined, band)
			continue
		}
		last := &joined[len(joined)-1]
		if last.To+1 != band.From || last.Change*band.Change < 0 || last.Tested != band.Tested {
			joined = append(joined, band)
			continue
		}
		weight := float64(band.To-band.From+1) / float64(band.To-last.From+1)
		mix := func(a, b float64) float64 { return a + weight*(b-a) }
		last.Estimate = Estimate{mix(last.Change, band.Change), mix(last.Low, band.Low), mix(last.High, band.High)}
		if last.To = band.To; band.P < last.P {
			last.P, last.Uncorrected = band.P, band.Uncorrected
		}
	}
	return joined
}
