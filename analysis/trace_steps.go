package analysis

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// findSteps compares each stack with its predecessors.
// A weak step is significant only by itself, and can bear out another.
func (t *tracer) findSteps() (steps, weak []*change, err error) {
	tests := make([]struct {
		base, head []model.Curve
		bands      []model.Band
	}, len(t.edges))
	err = inParallel(t.ctx, len(tests), func(n int) error {
		test := &tests[n]
		test.base, test.head = t.sides(t.edges[n][0], t.edges[n][1])
		test.bands = t.test(false, test.base, test.head)
		return nil
	})
	for n, test := range tests {
		for _, kind := range []model.BandKind{model.Worse, model.Improved} {
			c := t.newStep(t.edges[n][0], t.edges[n][1], test.base, test.head, t.firmest(kind, test.bands))
			switch {
			case c == nil || !t.discountDrift(c):
			case t.admits(c):
				steps = append(steps, c)
			case leastP(c.bands) <= defaultAlpha && len(c.versions) > 0:
				weak = append(weak, c)
			}
		}
	}
	return steps, weak, err
}

func (t *tracer) newStep(from, to *lineage.Cohort, base, head []model.Curve, bands []model.Band) *change {
	if len(bands) == 0 {
		return nil
	}
	c := &change{symptom: model.VersionStep, base: base, head: head, first: head[0], bands: bands}
	whole := lineage.Changes(from.Stack, to.Stack)
	c.level = stepLevel / float64(max(1, count(t.edges, func(edge [2]*lineage.Cohort) bool {
		return len(whole) > 0 && edge[1].Stack[whole[0].Component] == to.Stack[whole[0].Component] &&
			len(t.Intersect(whole, lineage.Changes(edge[0].Stack, edge[1].Stack))) > 0
	})))
	between := t.between(from, to)
	c.from, c.to = t.locate(slices.Concat([]*lineage.Cohort{from}, between, []*lineage.Cohort{to}), base, head, bands[0])
	c.versions = lineage.Changes(c.from.Stack, c.to.Stack)
	if c.to != to {
		c.first = c.to.Launches[0]
	}
	c.onset = model.Window{From: c.first.Time, To: c.first.Time}
	if previous := lineage.Search(c.from.Launches, c.first.Time) - 1; previous >= 0 {
		c.onset.From = c.from.Launches[previous].Time
	}
	switch {
	case len(c.versions) == 0 && c.from.Last().After(c.first.Time):
		// Stacks that differ only in what they state, and run side by side, are neither versions nor a drift.
		return nil
	case len(c.versions) == 0 || len(between) > 0:
		c.symptom = model.LevelShift
	}
	return c
}

// between lists the stacks of too few launches for a test that lie on the way from one stack to another.
func (t *tracer) between(from, to *lineage.Cohort) (path []*lineage.Cohort) {
	onTheWay := func(c *lineage.Cohort) bool { return c == from || !isTestable(c) && t.Succeeds(from.Stack, c.Stack) }
	for at := t.ClosestOlder(to, onTheWay); at != nil && at != from; at = t.ClosestOlder(at, onTheWay) {
		path = append(path, at)
	}
	slices.Reverse(path)
	return path
}

// locate finds the link of a path at which launches turn from base's level to head's, by least absolute deviation.
func (t *tracer) locate(path []*lineage.Cohort, base, head []model.Curve, band model.Band) (from, to *lineage.Cohort) {
	whole := t.riseIn(band, base, head)
	best, gain, bestGain := 0, 0.0, 0.0
	for i := 1; i < len(path)-1; i++ {
		for j := range path[i].Launches {
			// Stacks that lack the band's sizes count as unchanged.
			rise := t.riseIn(band, base, path[i].Launches[j:j+1])
			if !math.IsNaN(rise) {
				gain += math.Abs(rise-whole) - math.Abs(rise)
			}
		}
		if gain >= bestGain {
			best, bestGain = i, gain
		}
	}
	return path[best], path[best+1]
}

// discountDrift drops the bands of a step that a drift of another stack, between the times of its sides, accounts for.
// It reports whether any are left.
func (t *tracer) discountDrift(step *change) bool {
	gap, sign := model.Window{From: step.base[len(step.base)-1].Time, To: step.head[0].Time}, 1.0
	if last := step.head[len(step.head)-1].Time; last.Before(step.base[0].Time) {
		gap, sign = model.Window{From: last, To: step.base[0].Time}, -1
	}
	var drifts []*change
	drifted := 0.0
	for _, c := range t.changes {
		if c.from == c.to && gap.From.Before(c.first.Time) && gap.Holds(c.first.Time) {
			drifts = append(drifts, c)
			if model.BandsOverlap(c.bands, step.bands[:1]) {
				drifted += sign * t.logFactor(c)
			}
		}
	}
	if drifted/t.logFactor(step) < 0.75 {
		return true
	}
	// The drift may have left other sizes alone.
	step.bands = slices.DeleteFunc(slices.Clone(step.bands), func(band model.Band) bool {
		own := 0.0
		for _, c := range drifts {
			own += sign * t.riseIn(band, c.base, c.head)
		}
		return !(own/math.Log(band.Slowdown(t.series.Better)) < 0.5)
	})
	return len(step.bands) > 0
}

// sides picks the launches that ran closest to the moment when both stacks existed.
// No cut lies among them, so that no drift is blamed on a version.
func (t *tracer) sides(from, to *lineage.Cohort) (base, head []model.Curve) {
	moment := model.Later(from.First(), to.First())
	bounds := slices.Concat([]time.Time{{}}, t.cuts[from], t.cuts[to], []time.Time{endOfTime})
	slices.SortFunc(bounds, time.Time.Compare)
	pick := func(c *lineage.Cohort, period int) []model.Curve {
		launches := c.Launches[lineage.Search(c.Launches, bounds[period]):lineage.Search(c.Launches, bounds[period+1])]
		return fullSide(launches, lineage.Search(launches, moment), &moment)
	}
	first := max(slices.IndexFunc(bounds, func(bound time.Time) bool { return bound.After(moment) })-1, 0)
	for period := first; period+1 < len(bounds); period++ {
		if base, head = pick(from, period), pick(to, period); isEnough(base) && isEnough(head) {
			return base, head
		}
	}
	return pick(from, first), pick(to, first)
}

// fullSide grows a side from an index, towards whichever launch is closer to the moment.
// The moment may be nil if the index is at an end.
func fullSide(launches []model.Curve, index int, moment *time.Time) []model.Curve {
	start, end, jobs := index, index, map[string]bool{}
	for end-start < min(len(launches), mostLaunches) && (end-start < sideLaunches || len(jobs) < sideJobs) {
		taken := end
		if end == len(launches) || start > 0 && moment.Sub(launches[start-1].Time) < launches[end].Time.Sub(*moment) {
			start--
			taken = start
		} else {
			end++
		}
		jobs[cmp.Or(launches[taken].Job, "\x00"+strconv.Itoa(taken))] = true
	}
	return launches[start:end]
}
