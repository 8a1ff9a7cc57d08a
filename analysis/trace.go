package analysis

import (
	"context"
	"math"
	"slices"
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

// logFactor is the change's size in its leading band, in log cost.
func (t *tracer) logFactor(c *change) float64 { return math.Log(c.bands[0].Slowdown(t.series.Better)) }
