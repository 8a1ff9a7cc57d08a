package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"benchline/analysis/internal/shift"
	"benchline/internal/lineage"
	"benchline/internal/model"
)

const (
	fewestLaunches = shift.Enough
	// A side is full at sideLaunches, or later if it then has fewer than sideJobs jobs.
	// No launch after that changes its test, which is what bounds the looks.
	sideLaunches, sideJobs, mostLaunches = 30, 6, 120
	// Stacks of fewer than ampleLaunches are also searched as a sequence, which pools them.
	ampleLaunches = 10
	// A change point may be off by onsetSlack launches.
	onsetSlack = 2
)

func isEnough(launches []model.Curve) bool { return len(launches) >= fewestLaunches }

func isTestable(c *lineage.Cohort) bool { return isEnough(c.Launches) }

// change is one place in a series' history where it got slower, or faster.
type change struct {
	symptom model.Symptom
	// from and to are the stacks next to it. They are one for a drift.
	from, to *lineage.Cohort
	versions []model.VersionChange
	// base and head are the launches that show it, and first is the first changed one.
	base, head []model.Curve
	first      model.Curve
	onset      model.Window
	// bands are all of one kind, the leading one first.
	bands []model.Band
	// level is the p at which it could raise a finding, on a system of one series.
	level float64
}

func (c *change) kind() model.BandKind { return c.bands[0].Kind }

// tracer finds where a series' changes began, under which versions, and what fixed them.
// Change points, findings and the matrix's attributions are all views of its causes.
type tracer struct {
	*tester
	*lineage.History
	strata [][]*lineage.Cohort
	// edges are the pairs of a stack and its predecessor that have enough launches for a test.
	edges [][2]*lineage.Cohort
	// level is each test's share of alpha.
	level float64
	// alsoAdmits, if set, takes in changes that miss the level.
	alsoAdmits func(*change) bool

	// cuts are the times at which a stack drifted, in order.
	cuts    map[*lineage.Cohort][]time.Time
	changes []*change
	causes  []*cause
}

// newTracer prepares to share alpha among all the tests of launches, which are in time order.
func newTracer(ctx context.Context, series *model.Series, launches []model.Curve, options Options, alpha float64) *tracer {
	t := &tracer{
		tester:  newTester(ctx, series, launches, options, max(alpha, defaultStepAlpha)),
		History: lineage.NewHistory(lineage.Cohorts(launches)),
		cuts:    map[*lineage.Cohort][]time.Time{},
	}
	t.strata = t.Strata()
	tests := 0
	for _, head := range t.Cohorts {
		if !isTestable(head) {
			continue
		}
		tests += searches(len(head.Launches))
		for _, base := range t.Predecessors(head, isTestable) {
			t.edges = append(t.edges, [2]*lineage.Cohort{base, head})
		}
	}
	for _, stratum := range t.strata {
		if isSparse(stratum) {
			tests += searches(len(sequenceOf(stratum)))
		}
	}
	t.level = alpha / float64(max(1, tests+len(t.edges)))
	return t
}

// trace finds the causes, oldest first.
func (t *tracer) trace() ([]*cause, error) {
	if err := t.findDrifts(); err != nil {
		return nil, err
	}
	t.findShifts()
	steps, weak, err := t.findSteps()
	if err != nil {
		return nil, err
	}
	t.changes = append(t.changes, steps...)
	t.findCreep()
	t.joinRamps()
	t.group(weak)
	t.joinInteractions()
	for _, c := range t.causes {
		if c.kind() == model.Worse {
			t.follow(c)
		}
	}
	t.causes = slices.DeleteFunc(slices.Clone(t.causes), t.isRedundant)
	slices.SortStableFunc(t.causes, func(a, b *cause) int { return a.first().Time.Compare(b.first().Time) })
	return t.causes, t.ctx.Err()
}

func (t *tracer) admits(c *change) bool {
	level := t.level
	switch c.symptom {
	case model.VersionStep:
		// The gate must agree.
		level = min(level, defaultAlpha)
	case model.Creep:
		level = min(level, c.level)
	}
	return leastP(c.bands) <= level || t.alsoAdmits != nil && t.alsoAdmits(c)
}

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

func isSparse(stratum []*lineage.Cohort) bool {
	return len(stratum) > 1 && slices.ContainsFunc(stratum, func(c *lineage.Cohort) bool { return len(c.Launches) < ampleLaunches })
}

// sequenceOf lines a stratum's launches up in order of version.
func sequenceOf(stratum []*lineage.Cohort) []model.Curve {
	parts := make([][]model.Curve, len(stratum))
	for i, c := range stratum {
		parts[i] = c.Launches
	}
	return slices.Concat(parts...)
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

// logFactor is the change's size in its leading band, in log cost.
func (t *tracer) logFactor(c *change) float64 { return math.Log(c.bands[0].Slowdown(t.series.Better)) }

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
