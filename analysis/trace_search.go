package analysis

import (
	"slices"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// findDrifts searches each stack's launches through time.
func (t *tracer) findDrifts() error {
	points := make([][]changePoint, len(t.Cohorts))
	err := inParallel(t.ctx, len(points), func(n int) error {
		points[n] = t.changePoints(t.Cohorts[n].Launches)
		return nil
	})
	for n, c := range t.Cohorts {
		for i := range points[n] {
			for _, found := range t.changesAt(c.Launches, points[n], i) {
				t.add(found)
			}
		}
	}
	return err
}

func (t *tracer) add(c *change) {
	if !t.admits(c) {
		return
	}
	t.changes = append(t.changes, c)
	if c.from == c.to {
		t.cuts[c.to] = append(t.cuts[c.to], c.first.Time)
		slices.SortFunc(t.cuts[c.to], time.Time.Compare)
	}
}

// changesAt describes one of a sequence's change points, with a change for each direction.
func (t *tracer) changesAt(launches []model.Curve, points []changePoint, i int) (changes []*change) {
	start, at, end := 0, points[i].at, len(launches)
	if i > 0 {
		start = points[i-1].at
	}
	if i+1 < len(points) {
		end = points[i+1].at
	}
	before, after := launches[max(at-onsetSlack, 0)], launches[min(at+onsetSlack, len(launches))-1]
	for _, kind := range []model.BandKind{model.Worse, model.Improved} {
		c := &change{
			symptom: model.LevelShift, from: t.Find(launches[at-1].Stack), to: t.Find(launches[at].Stack),
			base: fullSide(launches[start:at], at-start, nil), head: fullSide(launches[at:end], 0, nil), first: launches[at],
			onset: model.Window{From: model.Earlier(before.Time, launches[at].Time), To: model.Later(after.Time, launches[at].Time)},
			bands: t.ranked(kind, points[i].bands),
		}
		if len(c.bands) > 0 {
			c.versions = lineage.Changes(c.from.Stack, c.to.Stack)
			c.level = timeLevel / float64(t.runningAt(c.first.Time))
			changes = append(changes, c)
		}
	}
	return changes
}

// runningAt counts the stacks that take turns at a moment, each of which could show a drift then.
func (t *tracer) runningAt(moment time.Time) int {
	return max(1, count(t.Cohorts, func(c *lineage.Cohort) bool {
		return isTestable(c) && model.Window{From: c.First(), To: c.Last()}.Holds(moment)
	}))
}

// findShifts searches the strata whose stacks say too little one by one, such as nightly builds.
func (t *tracer) findShifts() {
	for _, stratum := range t.strata {
		if !isSparse(stratum) {
			continue
		}
		launches := sequenceOf(stratum)
		points := slices.Clone(t.changePoints(launches))
		for i := range points {
			points[i].at = snapToVersion(launches, points[i].at)
		}
		points = slices.CompactFunc(points, func(a, b changePoint) bool { return a.at == b.at })
		for i, point := range points {
			for _, c := range t.changesAt(launches, points, i) {
				if t.isAbrupt(c, launches, point.at) {
					t.add(c)
				}
			}
		}
	}
}

// snapToVersion moves a change point to a change of stack that lies within its slack.
func snapToVersion(launches []model.Curve, at int) int {
	for distance := range onsetSlack + 1 {
		for _, near := range []int{at - distance, at + distance} {
			if near > 0 && near < len(launches) && !sameStack(launches[near-1], launches[near]) {
				return near
			}
		}
	}
	return at
}

// isAbrupt reports whether most of a change comes at its own place.
// Otherwise it is the middle of a slow decline, or a drift seen out of time order.
func (t *tracer) isAbrupt(c *change, launches []model.Curve, at int) bool {
	const few = 5
	var base, head []model.Curve
	switch {
	case c.from != c.to:
		base, head = t.sides(c.from, c.to)
	case len(t.cuts[c.to]) > 0:
		return false
	}
	if !isEnough(base) {
		base = launches[max(at-min(few, len(c.base)), 0):at]
	}
	if !isEnough(head) {
		head = c.head[:min(few, len(c.head))]
	}
	return t.riseIn(c.bands[0], base, head)/t.logFactor(c) >= 0.5
}
