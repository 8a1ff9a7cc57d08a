package analysis

import (
	"math"
	"slices"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
	"benchline/internal/lineage"
	"benchline/internal/model"
)

// What comparisons and rankings both say of a test.
const (
	jobsDifferNote = "Jobs differ more than the launches within them do, and the test counts that: more jobs help more than more launches."
	negativeNote   = "Sizes with negative values were not judged, because a change in percent means nothing there."
)

// sample is a two-sample test, with the values that it was made on, unless only bands were asked for.
type sample struct {
	shift.Result
	grid       *grid.Grid
	base, head [][]float64
	// threshold is the least that a change must be at the median size, in log cost.
	threshold float64
}

// twoSample is the one test of head against base. It asks for other launches only to learn the noise.
func (o Options) twoSample(series *model.Series, base, head []model.Curve, others func() []model.Curve) sample {
	return o.twoSampleAs(shift.Input{}, series, base, head, others)
}

// twoSampleAs takes the test's switches from the given input.
func (o Options) twoSampleAs(input shift.Input, series *model.Series, base, head []model.Curve, others func() []model.Curve) sample {
	g := grid.New(series.Better, slices.Concat(base, head))
	s := sample{grid: g, base: g.Values(base), head: g.Values(head)}
	input.Threshold, input.Rounding = o.limits(g, series, s.base, s.head)
	if input.BandsOnly {
		input.Base, input.Head, s.base, s.head = withJobs(g.ToCosts(s.base), base), withJobs(g.ToCosts(s.head), head), nil, nil
	} else {
		input.Base, input.Head = costsOf(g, base), costsOf(g, head)
	}
	input.Alpha, input.Interest = o.alpha(), o.suspectLevel()
	input.History = func() (sets []shift.Launches) {
		for _, c := range lineage.Cohorts(Launches(others())) {
			if lineage.SameMPI(c.Stack, base[0].Stack) {
				sets = append(sets, costsOf(g, c.Launches))
			}
		}
		return sets
	}
	s.Result = shift.Compare(input)
	if len(g.Sizes) > 0 {
		s.threshold = grid.Median(slices.Clone(input.Threshold))
	}
	return s
}

// neighbours returns the main-line curves nearest to head that neither side holds.
// Those before head come first, and later ones make up the number.
func (o Options) neighbours(curves, base, head []model.Curve) []model.Curve {
	used := make(map[string]bool, len(base)+len(head))
	for _, side := range [][]model.Curve{base, head} {
		for _, launch := range side {
			used[launch.Run] = true
		}
	}
	others := make([]model.Curve, 0, borrowed)
	consider := func(curve model.Curve) {
		if !used[curve.Run] && (curve.Context == nil || o.MainLine.Has(curve.Branch)) {
			others = append(others, curve)
		}
	}
	began := lineage.Search(curves, head[0].Time)
	for i := began - 1; i >= 0 && len(others) < borrowed; i-- {
		consider(curves[i])
	}
	slices.Reverse(others)
	for i := began; i < len(curves) && len(others) < borrowed; i++ {
		consider(curves[i])
	}
	return others
}

func costsOf(g *grid.Grid, launches []model.Curve) shift.Launches {
	return withJobs(g.Costs(launches), launches)
}

func withJobs(rows [][]float64, launches []model.Curve) shift.Launches {
	costs := shift.Launches{Costs: rows, Jobs: make([]string, len(launches))}
	for i, launch := range launches {
		costs.Jobs[i] = launch.Job
	}
	return costs
}

// limits gives each size's threshold and rounding step, in log cost.
func (o Options) limits(g *grid.Grid, series *model.Series, sides ...[][]float64) (threshold, rounding []float64) {
	threshold, rounding = o.rules().ThresholdsFor(series, g.Sizes, o.threshold()), make([]float64, len(g.Sizes))
	var column []float64
	for at := range g.Sizes {
		threshold[at] = g.Threshold(threshold[at])
		least := math.Inf(1)
		for _, rows := range sides {
			if column = grid.Column(column, rows, at); len(column) > 0 {
				least = min(least, model.Quantile(column, 0.5))
			}
		}
		rounding[at] = g.Rounding(least)
	}
	return threshold, rounding
}

// borrowed is how many launches of history are consulted on noise. More would reach back to other hardware.
const borrowed = 100

func interval(g *grid.Grid, estimate shift.Estimate) (low, high *float64) {
	if math.IsNaN(estimate.Low) || math.IsNaN(estimate.High) {
		return nil, nil
	}
	a, b := g.Percent(estimate.Low), g.Percent(estimate.High)
	return new(min(a, b)), new(max(a, b))
}

// bandOf words a band in sizes and percentages, with its corrected p.
func bandOf(g *grid.Grid, found shift.Band, p float64) model.Band {
	band := model.Band{Kind: model.Worse, From: g.Sizes[found.From], To: g.Sizes[found.To], ChangePct: g.Percent(found.Change)}
	if found.Change < 0 {
		band.Kind = model.Improved
	}
	if found.Tested {
		band.LowPct, band.HighPct = interval(g, found.Estimate)
		band.P = &p
	}
	return band
}

// medians gives the launches' median at each size, with NaN where they have none.
func medians(launches []model.Curve, sizes []model.Size) []float64 {
	all := make([]float64, len(sizes))
	var values []float64
	for i, size := range sizes {
		values = values[:0]
		for _, launch := range launches {
			if at, has := slices.BinarySearch(launch.Sizes, size); has {
				values = append(values, launch.Values[at])
			}
		}
		all[i] = grid.Median(values)
	}
	return all
}
