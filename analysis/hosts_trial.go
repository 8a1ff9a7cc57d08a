package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// leastHostPct is the least by which hosts must slow head's launches to be left out.
const leastHostPct = 10

// tryOnSoundHosts is try without the launches on hosts that are slow, and returns the pair that it judged.
// They leave both sides, so that like meets like. Where that could hide a slowdown of the software, they stay.
func (q *question) tryOnSoundHosts(base, head *split, p pair) (*trial, pair) {
	whole := q.try(base, head, p)
	g := whole.grid
	inHead := findSlowHosts(g, p.head.Launches, max(whole.threshold, g.Threshold(leastHostPct)))
	inBase := findSlowHosts(g, p.base.Launches, max(whole.threshold, g.Threshold(defaultNodeThresholdPct)))
	if inHead == nil && inBase == nil {
		return whole, p
	}
	var hosts []string
	for _, found := range []*slowHosts{inHead, inBase} {
		if found != nil {
			hosts = append(hosts, found.hosts...)
		}
	}
	slices.SortFunc(hosts, compareHosts)
	hosts = slices.Compact(hosts)
	on, off := p.partByHosts(hosts)
	keep := func(t *trial, why string) (*trial, pair) {
		t.note(fmt.Sprintf("The launches on %s are slower than the others. They count, because %s.", words.Some(hosts, 4), why))
		return t, p
	}
	switch {
	case len(off.base.Launches) < min(2, len(p.base.Launches)) || len(off.head.Launches) < min(2, len(p.head.Launches)):
		return keep(whole, "one side has too few launches on other hosts")
	case inHead != nil && !sharesCommits(on.head.Launches, off.head.Launches):
		return keep(whole, "they also ran other commits")
	}
	slowInBase := inBase != nil || len(on.base.Launches) > 0 &&
		medianShift(g, off.base.Launches, on.base.Launches, inHead.from, inHead.to) > inHead.excess/2
	if !slowInBase && ranInTurns(on.base.Launches, on.head.Launches) {
		if there := q.try(base, head, on); !slices.ContainsFunc(whole.found.Bands, isSlowdown) && slices.ContainsFunc(there.found.Bands, isSlowdown) {
			there.note("Only the launches on those hosts were judged.")
			whole = there
		}
		return keep(whole, "base ran there in turns with head, and was not slow")
	}
	rest := q.try(base, head, off)
	if hidesSlowdown(whole, rest, off) {
		return keep(whole, "head looks slower on the other hosts too")
	}
	if !slowInBase && inHead.p > strictHostAlpha && slices.ContainsFunc(whole.found.Bands, isSlowdown) && !slices.ContainsFunc(rest.found.Bands, isSlowdown) {
		rest.mayBeChance = true
		rest.note(byChanceNote)
	}
	rest.SlowHosts = &model.SlowHosts{Hosts: hosts, InBase: slowInBase, BaseLaunches: len(on.base.Launches), HeadLaunches: len(on.head.Launches)}
	if inHead != nil {
		rest.SlowHosts.InHead, rest.SlowHosts.ChangePct = true, g.Percent(inHead.excess)
	} else {
		rest.SlowHosts.ChangePct = g.Percent(inBase.excess)
	}
	return rest, off
}

func (p pair) partByHosts(hosts []string) (on, off pair) {
	part := func(c *lineage.Cohort) (on, off *lineage.Cohort) {
		on, off = &lineage.Cohort{Stack: c.Stack}, &lineage.Cohort{Stack: c.Stack}
		on.Launches, off.Launches = partByHosts(c.Launches, hosts)
		return on, off
	}
	on, off = p, p
	on.base, off.base = part(p.base)
	on.head, off.head = part(p.head)
	return on, off
}

// sharesCommits reports whether the latest commit of the slow launches also ran on other hosts.
func sharesCommits(slow, others []model.Curve) bool {
	return slices.ContainsFunc(others, func(other model.Curve) bool { return other.Commit == slow[len(slow)-1].Commit })
}

// ranInTurns reports whether base ran between two of head's launches, so that the hosts were then well.
// Without a job, a launch's time may be only that of its file.
func ranInTurns(base, head []model.Curve) bool {
	return len(head) > 0 && slices.ContainsFunc(base, func(launch model.Curve) bool {
		return launch.Job != "" && launch.Time.After(head[0].Time) && launch.Time.Before(head[len(head)-1].Time)
	})
}

func isSlowdown(band shift.Band) bool { return band.Change > 0 }

// hidesSlowdown reports whether a slowdown of all launches remains among the rest, which are too few to show it.
func hidesSlowdown(whole, rest *trial, off pair) bool {
	return slices.ContainsFunc(whole.found.Bands, func(band shift.Band) bool {
		return isSlowdown(band) && medianShift(whole.grid, off.base.Launches, off.head.Launches, band.From, band.To+1) >= whole.threshold
	}) && !slices.ContainsFunc(rest.found.Bands, isSlowdown)
}

// medianShift is the median over some sizes of the step in log cost from one set of launches to another.
func medianShift(g *grid.Grid, before, after []model.Curve, from, to int) float64 {
	centers := func(launches []model.Curve) []float64 { return grid.Medians(g.Costs(launches), to)[from:] }
	step, _ := medianDifference(centers(after), centers(before), nil)
	return step
}

// noteSlowHosts puts first that some launches were left out.
func noteSlowHosts(result *model.Comparison) {
	var worst *model.SeriesComparison
	launches := 0
	for i, s := range result.Series {
		if s.SlowHosts == nil {
			continue
		}
		result.SlowHosts, launches = append(result.SlowHosts, s.SlowHosts.Hosts...), launches+s.SlowHosts.BaseLaunches+s.SlowHosts.HeadLaunches
		if worst == nil || math.Abs(s.SlowHosts.ChangePct) > math.Abs(worst.SlowHosts.ChangePct) {
			worst = &result.Series[i]
		}
	}
	if worst == nil {
		return
	}
	slices.SortFunc(result.SlowHosts, compareHosts)
	result.SlowHosts = slices.Compact(result.SlowHosts)
	result.Notes = slices.Insert(result.Notes, 0, fmt.Sprintf("%s: %s is up to %s there than on other hosts. The verdict leaves out %s; `benchline sweep` tests the hosts.",
		strings.Replace(words.SlowHosts(result), "the", "The", 1), worst.Benchmark, words.Change(&worst.Series, model.Band{ChangePct: worst.SlowHosts.ChangePct}), words.Count(launches, "launch", "launches")))
}
