package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
	"benchline/internal/model"
)

// trial is one pair's result before it is corrected for the number of pairs.
type trial struct {
	model.SeriesComparison
	grid  *grid.Grid
	found shift.Result
	// threshold is the least that a change must be at the median size, in log cost.
	threshold float64
	// lacking are the sizes that base has and head does not.
	lacking []model.Size
}

func (q *question) newTrial(head *split, c *cohort) *trial {
	t := &trial{SeriesComparison: model.SeriesComparison{
		Series: *head.series, Stack: c.stack, BaseStack: map[string]string{}, HeadStack: c.stack, HeadLaunches: len(c.launches),
		AlsoChanged: []string{}, Differences: []model.Difference{}, Bands: []model.Band{}, Points: []model.ComparedPoint{}, Notes: []string{},
		Command: c.launches[len(c.launches)-1].Info["command"], Verdict: model.Pass,
	}}
	t.Params, t.Labels = model.OrEmpty(t.Params), model.OrEmpty(t.Labels)
	return t
}

// describeAlone shows a cohort that has floors to meet, but no base.
func (q *question) describeAlone(head *split, c *cohort) *trial {
	t := q.newTrial(head, c)
	t.grid = grid.New(head.series.Better, c.launches)
	t.Points = t.points(nil, t.grid.Values(c.launches))
	t.Notes = append(t.Notes, "Only the floors were checked.")
	return t
}

func (q *question) try(base, head *split, p pair) *trial {
	t := q.newTrial(head, p.head)
	t.Stack, t.BaseStack, t.AlsoChanged, t.BaseLaunches = p.sharedStack(), p.base.stack, p.alsoChanged, len(p.base.launches)
	g := grid.New(head.series.Better, slices.Concat(p.base.launches, p.head.launches))
	baseValues, headValues := g.Values(p.base.launches), g.Values(p.head.launches)
	input := shift.Input{
		Base: costsOf(g, p.base.launches), Head: costsOf(g, p.head.launches),
		History: func() []shift.Launches { return q.otherLaunches(g, base, p) },
		Alpha:   q.alpha(), Interest: q.doubt(),
	}
	input.Threshold, input.Rounding = q.limits(g, head.series, baseValues, headValues)
	t.grid, t.found, t.lacking = g, shift.Compare(input), lacking(g.Sizes, baseValues, headValues)
	if len(g.Sizes) > 0 {
		t.threshold = grid.Median(slices.Clone(input.Threshold))
	}
	if !q.brief {
		t.Points = t.points(baseValues, headValues)
		t.Differences = append(seriesDifferences(base.series, head.series), p.differences()...)
		t.addNotes(p)
	}
	t.found.Sizes = nil
	return t
}

func costsOf(g *grid.Grid, launches []model.Curve) shift.Launches {
	costs := shift.Launches{Costs: g.Costs(launches), Jobs: make([]string, len(launches))}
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

// otherLaunches returns the main-line launches nearest to head that neither side
// holds, by stack.
func (q *question) otherLaunches(g *grid.Grid, base *split, p pair) (sets []shift.Launches) {
	if q.comparesFiles() {
		return nil
	}
	used := map[string]bool{}
	for _, launch := range slices.Concat(p.base.launches, p.head.launches) {
		used[launch.Run] = true
	}
	// Those before head come first, and later ones make up the number.
	began, _ := slices.BinarySearchFunc(base.curves, p.head.launches[0].Time, func(c model.Curve, t time.Time) int { return c.Time.Compare(t) })
	others := make([]model.Curve, 0, borrowed)
	consider := func(curve model.Curve) {
		if !used[curve.Run] && (curve.Context == nil || q.MainLine.Has(curve.Branch)) {
			others = append(others, curve)
		}
	}
	for i := began - 1; i >= 0 && len(others) < borrowed; i-- {
		consider(base.curves[i])
	}
	slices.Reverse(others)
	for i := began; i < len(base.curves) && len(others) < borrowed; i++ {
		consider(base.curves[i])
	}
	for _, c := range cohorts(Launches(others)) {
		if !otherMPI(c.stack, p.base.stack) {
			sets = append(sets, costsOf(g, c.launches))
		}
	}
	return sets
}

// lacking lists the sizes that base usually measures and head never does.
func lacking(sizes []model.Size, base, head [][]float64) (lacked []model.Size) {
	count := func(rows [][]float64, at int) (n int) {
		for _, row := range rows {
			if !math.IsNaN(row[at]) {
				n++
			}
		}
		return n
	}
	most := 0
	for at := range sizes {
		most = max(most, count(base, at))
	}
	for at, size := range sizes {
		if count(head, at) == 0 && count(base, at) >= max(1, min(3, (most+1)/2)) {
			lacked = append(lacked, size)
		}
	}
	return lacked
}

func (t *trial) points(base, head [][]float64) []model.ComparedPoint {
	var column []float64
	summary := func(rows [][]float64, at int) (median *float64, quartiles *[2]float64) {
		if column = grid.Column(column, rows, at); len(column) > 0 {
			median = new(model.Quantile(column, 0.5))
		}
		if len(column) > 1 {
			quartiles = &[2]float64{model.Quantile(column, 0.25), model.Quantile(column, 0.75)}
		}
		return median, quartiles
	}
	points := make([]model.ComparedPoint, len(t.grid.Sizes))
	for at, size := range t.grid.Sizes {
		point := &points[at]
		point.Size = size
		point.Base, point.BaseSpread = summary(base, at)
		point.Head, point.HeadSpread = summary(head, at)
		if point.Base != nil && point.Head != nil && *point.Base > 0 && *point.Head >= 0 && !t.grid.Signed[at] {
			point.ChangePct = new(grid.SlowdownPercent(math.Log(*point.Head) - math.Log(*point.Base)))
			if low, high := interval(t.grid, t.found.Sizes[at]); low != nil {
				point.LowPct, point.HighPct = new(min(*low, *point.ChangePct)), new(max(*high, *point.ChangePct))
			}
		}
	}
	return points
}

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

func seriesDifferences(base, head *model.Series) []model.Difference {
	found := []model.Difference{}
	if base == head {
		return found
	}
	keys := []string{"system"}
	for prefix, entries := range map[string][2]map[string]string{"label.": {base.Labels, head.Labels}, "param.": {base.Params, head.Params}} {
		for _, name := range differing(entries[0], entries[1]) {
			keys = append(keys, prefix+name)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		if was, is := subjectOf(base, model.Origin{}).Value(key), subjectOf(head, model.Origin{}).Value(key); was != is {
			found = append(found, model.Difference{Key: key, Base: stated(was), Head: stated(is)})
		}
	}
	return found
}

func (t *trial) addNotes(p pair) {
	note := func(format string, args ...any) { t.Notes = append(t.Notes, fmt.Sprintf(format, args...)) }
	if len(p.alsoChanged) > 0 {
		note("The sides share no stack, so a change may follow %s.", listLast(p.alsoChanged))
	}
	if t.found.Borrowed > 0 {
		note("The noise was borrowed from %d other launches of this series.", t.found.Borrowed)
	}
	if t.found.Tested > 0 && t.HeadLaunches == 1 && len(t.found.Bands) > 0 {
		note("One launch cannot be told from a hiccup of a kind not seen before; a second would confirm it.")
	}
	if t.found.JobsDiffer {
		note("Jobs differ more than the launches within them do, and the test counts that: more jobs help more than more launches.")
	}
	if base, head := p.base.onlyHosts(), p.head.onlyHosts(); base != "" && head != "" && base != head {
		note("Each side is one job, and on other hosts (%s against %s), so this may be measuring the hosts. Run both in one job, or each in several.", base, head)
	}
	if slices.Contains(t.grid.Signed, true) {
		note("Sizes with negative values were not judged, because a change in percent means nothing there.")
	}
}

// checkFloors holds head's medians to the absolute limits of the rules.
func (q *question) checkFloors(out *outcome, t *trial, head *split, c *cohort) {
	for _, floor := range q.rules().FloorsFor(head.series) {
		if floor.Unit != "" && floor.Unit != head.series.Unit {
			out.lacks(head, nil, fmt.Sprintf("the floor on line %d of the rules is in %s, and %s is in %s", floor.Line, floor.Unit, head.series.Metric, head.series.Unit))
			out.missing[len(out.missing)-1].ofRules = true
			continue
		}
		values, measured := t.grid.Values(c.launches), false
		for at, size := range t.grid.Sizes {
			if median := model.Quantile(grid.Column(nil, values, at), 0.5); floor.Holds(size) && !math.IsNaN(median) {
				measured = true
				if limit, missed := floor.Missed(median); missed {
					t.MissedFloors = append(t.MissedFloors, model.MissedFloor{Size: size, Limit: limit, Value: median})
				}
			}
		}
		if !measured {
			out.lacks(head, []model.Size{max(floor.From, 0)}, fmt.Sprintf("head lacks the sizes of the floor on line %d of the rules", floor.Line))
		}
	}
	slices.SortStableFunc(t.MissedFloors, func(a, b model.MissedFloor) int { return cmp.Compare(a.Size, b.Size) })
}
