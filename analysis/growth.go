package analysis

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"benchline/analysis/internal/grid"
	"benchline/internal/lineage"
	"benchline/internal/model"
)

// fewestCounts is how many counts both sides need for a word on scaling.
const fewestCounts = 3

// rung is what a trial keeps for the test of scaling.
type rung struct {
	scale      model.Scale
	base, head []model.Curve
}

// ladders names, for each series that has enough others at other counts, what they have in common.
func (r Request) ladders(all []*model.Series) map[string]string {
	// What the user left out of pairing may move with the count too.
	moving := r.ignoring()
	delete(moving, "system")
	common := func(series *model.Series) string { return moving.family(new(lineage.WithoutCounts(series))) }
	named := map[string]string{}
	for _, group := range model.GroupBy(all, common) {
		if len(group) < fewestCounts {
			continue
		}
		name := common(group[0])
		for _, series := range group {
			named[series.ID] = name
		}
	}
	return named
}

// rungOf is nil unless both series state one count, and head may be on a ladder.
// It copies the launches, so as not to keep a whole history alive.
func (q *question) rungOf(base, head *model.Series, p pair) *rung {
	const mostLaunches = 60
	scale, other := lineage.ScaleOf(head), lineage.ScaleOf(base)
	if scale.Ranks != other.Ranks {
		scale.Ranks = 0
	}
	if scale.Nodes != other.Nodes {
		scale.Nodes = 0
	}
	if q.ladderOf[head.ID] == "" || scale == (model.Scale{}) {
		return nil
	}
	latest := func(launches []model.Curve) []model.Curve {
		launches = slices.Clone(launches[max(0, len(launches)-mostLaunches):])
		for i := range launches {
			launches[i].Values = slices.Clone(launches[i].Values)
		}
		return launches
	}
	return &rung{scale, latest(p.base.Launches), latest(p.head.Launches)}
}

// scaling says, for each benchmark that was compared at several counts, whether head's loss moves with the count.
// The trials' bands must be settled.
func (q *question) scaling(trials []*trial) (all []model.ComparedScaling) {
	counted := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.rung == nil })
	keyOf := func(t *trial) [3]string {
		return [3]string{q.ladderOf[t.ID], lineage.Selector(t.BaseStack).String(), lineage.Selector(t.HeadStack).String()}
	}
	var ladders [][]*trial
	for _, group := range model.GroupBy(counted, keyOf) {
		scales := make([]model.Scale, len(group))
		for i, t := range group {
			scales[i] = t.rung.scale
		}
		over, found := lineage.LongLadders(scales, fewestCounts)
		for _, ladder := range found {
			entry := model.ComparedScaling{Stack: group[0].Stack, Over: over, Trend: model.Flat}
			var own []*trial
			differing := keySet{}
			for _, step := range ladder {
				own, entry.Counts, entry.Scales = append(own, group[step.Index]), append(entry.Counts, step.Count(over)), append(entry.Scales, step.Scale)
				for _, difference := range seriesDifferences(&own[0].Series, &group[step.Index].Series) {
					differing[difference.Key] = true
				}
			}
			if entry.Series, entry.Sizes = differing.common(&own[0].Series), changedSizes(own); len(entry.Sizes) > 0 {
				all, ladders = append(all, entry), append(ladders, own)
			}
		}
	}
	options := q.Options
	options.Alpha = q.alpha() / float64(max(1, len(all)))
	for i := range all {
		options.testGrowth(&all[i], ladders[i])
	}
	slices.SortStableFunc(all, func(a, b model.ComparedScaling) int {
		trends := []model.ScalingTrend{model.Grows, model.Shrinks, model.Flat}
		return cmp.Or(cmp.Compare(slices.Index(trends, a.Trend), slices.Index(trends, b.Trend)), cmp.Compare(a.System, b.System), cmp.Compare(a.Title(), b.Title()))
	})
	return all
}

// changedSizes picks, of the sizes that have a change at every count, those that got worse at any; failing that, better; failing that, all.
// Every count is measured at the same sizes, so a band that only widens does not pass for a loss that stays level.
func changedSizes(ladder []*trial) []model.Size {
	counts := map[model.Size]int{}
	var shared []model.Size
	var bands []model.Band
	for _, t := range ladder {
		bands = append(bands, t.Bands...)
		for _, point := range t.Points {
			if point.ChangePct == nil || *point.Head == 0 {
				continue
			}
			if counts[point.Size]++; counts[point.Size] == len(ladder) {
				shared = append(shared, point.Size)
			}
		}
	}
	for _, kind := range []model.BandKind{model.Worse, model.Improved} {
		firm := model.FirmBands(kind, bands)
		changed := slices.DeleteFunc(slices.Clone(shared), func(size model.Size) bool {
			return !model.BandsHold(firm, size)
		})
		if len(changed) > 0 {
			return changed
		}
	}
	return shared
}

// testGrowth is a test of linear trend: the least-squares contrast of the counts' changes, against the log of the count.
// Each change and its margin come from the two-sample test, and the margins add in quadrature (Banerjee's interval).
// The line only gives a direction. It is never reported, since a few counts cannot show a law.
func (o Options) testGrowth(entry *model.ComparedScaling, ladder []*trial) {
	var places, shown, centres, margins []float64
	for i, t := range ladder {
		var change float64
		for _, point := range t.Points {
			if slices.Contains(entry.Sizes, point.Size) {
				change += math.Log(*point.Head / *point.Base) / float64(len(entry.Sizes))
			}
		}
		if entry.ChangePct = append(entry.ChangePct, grid.SlowdownPercent(change)); t.Better == model.Higher {
			change = -change
		}
		base, head := meanCurves(t.rung.base, entry.Sizes), meanCurves(t.rung.head, entry.Sizes)
		if len(base) == 0 || len(head) == 0 {
			continue
		}
		if own := o.twoSample(&t.Series, base, head, func() []model.Curve { return nil }).Sizes[0]; !math.IsNaN(own.Low) {
			places, shown = append(places, math.Log(float64(entry.Counts[i]))), append(shown, change)
			centres, margins = append(centres, (own.High+own.Low)/2), append(margins, (own.High-own.Low)/2)
		}
	}
	if entry.Untested = len(places) < fewestCounts; entry.Untested {
		return
	}
	// The weights give the change along the line, from the first count to the last.
	weights := slices.Clone(places)
	floats.AddConst(-stat.Mean(places, nil), weights)
	floats.Scale((places[len(places)-1]-places[0])/floats.Dot(weights, weights), weights)
	floats.Mul(margins, weights)
	growth, margin := floats.Dot(weights, centres), floats.Norm(margins, 2)
	limits, _ := o.limits(grid.New(entry.Better, []model.Curve{{Sizes: entry.Sizes}}), &ladder[0].Series)
	switch seen, threshold := floats.Dot(weights, shown), stat.Mean(limits, nil); {
	case growth > margin && seen > threshold:
		entry.Trend = model.Grows
	case growth < -margin && seen < -threshold:
		entry.Trend = model.Shrinks
	}
}

// meanCurves reduces each launch that has all of some sizes to one point: its geometric mean there.
func meanCurves(launches []model.Curve, sizes []model.Size) (means []model.Curve) {
	for _, launch := range launches {
		var values []float64
		for _, size := range sizes {
			if at, has := slices.BinarySearch(launch.Sizes, size); has && launch.Values[at] > 0 {
				values = append(values, launch.Values[at])
			}
		}
		if len(values) == len(sizes) {
			launch.Sizes, launch.Values = sizes[:1], []float64{stat.GeometricMean(values, nil)}
			means = append(means, launch)
		}
	}
	return means
}
