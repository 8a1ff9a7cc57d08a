package monitor

import (
	"math"
	"slices"

	"benchline/internal/model"
)

const (
	// latestLaunches of a track show whether it has come back with no change point.
	latestLaunches = 10
	// negligible is a remainder of a slowdown, as a logarithm, that does not keep a finding open.
	negligible = 0.05
)

// recovery finds the first launches after a claim's that are back at its base.
// Being no longer provably slower is not enough, since few launches prove
// nothing: they must be provably faster than the claim's head.
func (a *assessment) recovery(c *claim) *fix {
	base, head := a.recall(c.Base), a.recall(c.Head)
	slow := a.byKey[c.Head.Track]
	if slow == nil || len(base) == 0 || len(head) == 0 {
		return nil
	}
	stillSlow := func(launches []model.Curve) bool {
		return slices.ContainsFunc(a.compare(base, launches, model.Worse, usualLevel), func(b model.Band) bool { return touches(b, c.Series.Bands) })
	}
	successors := a.successors(c, slow)
	if c.Fix != nil {
		for _, t := range successors {
			if index := t.find(c.Fix.Launch); index >= 0 && !stillSlow(t.starting(index)[:min(latestLaunches, len(t.starting(index)))]) {
				return c.Fix
			}
		}
	}
	isBack := a.backAtBase(c.Series.Bands, base, head)
	for _, t := range successors {
		for _, launches := range a.stretches(c, t, head) {
			if !isBack(launches) || stillSlow(launches) || !touches(c.Series.Bands[0], a.compare(head, launches, model.Improved, usualLevel)) {
				continue
			}
			return &fix{Launch: launchID(launches[0]), Time: launches[0].Time, In: describeTargets(changes(a.stackBefore(t, slow, launches[0]), launches[0].Stack))}
		}
	}
	return nil
}

// stackBefore is the stack that a fix replaced.
func (a *assessment) stackBefore(t, slow *track, first model.Curve) stack {
	if index := t.find(launchID(first)); index > 0 {
		return t.launches[index-1].Stack
	}
	for _, base := range t.bases {
		if a.order.succeeds(slow.stack, base.stack) {
			return base.stack
		}
	}
	return slow.stack
}

// successors are the tracks that can show a claim's recovery, in order of version, its own first.
func (a *assessment) successors(c *claim, slow *track) []*track {
	if slow.rolling {
		return []*track{slow}
	}
	var found []*track
	for _, t := range a.stacks {
		if t != slow && len(t.launches) >= fewestLaunches && a.order.succeeds(slow.stack, t.stack) && a.canFix(c, slow, t) {
			found = append(found, t)
		}
	}
	age := map[*track]int{}
	for _, t := range found {
		for component, version := range t.stack {
			age[t] += a.order.rank(component, version)
		}
	}
	slices.SortStableFunc(found, func(x, y *track) int { return age[x] - age[y] })
	return slices.Concat([]*track{slow}, found, a.rollingAfter(slow))
}

func (a *assessment) rollingAfter(slow *track) []*track {
	return slices.DeleteFunc(slices.Clone(a.rolling), func(t *track) bool {
		latest := t.launches[len(t.launches)-1]
		return !a.isBuild(latest) || !latest.Time.After(slow.last()) || !a.order.succeeds(slow.stack, latest.Stack)
	})
}

// canFix rules out the stacks that merely run beside the slow one, and may never have had its fault.
func (a *assessment) canFix(c *claim, slow, t *track) bool {
	replaced := t.first().After(slow.last())
	if c.Symptom != step {
		return replaced
	}
	blamed, others := 0, 0
	for _, change := range changes(slow.stack, t.stack) {
		if slices.ContainsFunc(c.Versions, func(v model.VersionChange) bool { return v.Component == change.Component }) {
			blamed++
		} else {
			others++
		}
	}
	if blamed > 0 {
		return others == 0 || replaced
	}
	// Where the old version runs in this context too, it is a column of a matrix and no replacement.
	counterpart := stackSelector(t.stack)
	for _, change := range c.Versions {
		counterpart = counterpart.With("stack."+change.Component, change.From)
	}
	return replaced && a.byKey[counterpart.String()] == nil
}

// stretches are the groups of a track's launches in which a recovery is sought.
func (a *assessment) stretches(c *claim, t *track, head []model.Curve) (groups [][]model.Curve) {
	// A later version fixes a step whenever it ran. Anything else must have come after.
	anyTime := c.Symptom == step && t.key != c.Head.Track && !t.rolling
	start, _ := t.segment(len(t.launches) - 1)
	starts := slices.Concat([]int{0}, t.cuts, []int{max(start, len(t.launches)-latestLaunches)})
	for _, index := range slices.Compact(starts) {
		if anyTime || !t.launches[index].Time.Before(head[len(head)-1].Time) {
			groups = append(groups, t.starting(index))
		}
	}
	return groups
}

// backAtBase returns a quick test of whether launches have lost most of the slowdown in every band.
func (a *assessment) backAtBase(bands []model.Band, base, head []model.Curve) func([]model.Curve) bool {
	limits := make([]float64, len(bands))
	for i, band := range bands {
		normal := a.cost(base, band)
		excess := a.cost(head, band) - normal
		limits[i] = normal + max(excess/4, min(excess/2, negligible))
	}
	return func(launches []model.Curve) bool {
		for i, band := range bands {
			if !(a.cost(launches, band) <= limits[i]) {
				return false
			}
		}
		return true
	}
}

// cost is the logarithm of a typical value in a band, turned so that more is
// worse. It is NaN unless the launches have both ends of the band.
func (a *assessment) cost(launches []model.Curve, band model.Band) float64 {
	bySize := map[model.Size][]float64{}
	for _, launch := range launches {
		for i, size := range launch.Sizes {
			if size >= band.From && size <= band.To {
				bySize[size] = append(bySize[size], launch.Values[i])
			}
		}
	}
	if bySize[band.From] == nil || bySize[band.To] == nil {
		return math.NaN()
	}
	sum := 0.0
	for _, values := range bySize {
		slices.Sort(values)
		sum += math.Log(max(model.Quantile(values, 0.5), 1e-12))
	}
	if a.series.Better == model.Higher {
		sum = -sum
	}
	return sum / float64(len(bySize))
}
