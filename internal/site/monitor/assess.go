package monitor

import (
	"slices"
	"time"

	"benchline/internal/model"
)

// assessment finds one series' claims about its speed. It is a function of the
// launches and of the claims held so far, and touches no store.
type assessment struct {
	*judge
	*history
	// held are the claims of the last assessment that none of this one's has taken over yet.
	held   []*claim
	claims []*claim
}

// assess returns the claims that the launches bear out. Those that continue a
// held claim have its finding, and the others none yet.
func assess(j *judge, launches []model.Curve, held []*claim) ([]*claim, error) {
	a := &assessment{judge: j, history: newHistory(launches), held: slices.Clone(held)}
	a.findShifts()
	a.findSteps()
	lapsed := a.reviewHeld()
	a.findCreep()
	for _, c := range a.claims {
		c.Fix = a.recovery(c)
	}
	a.joinRamps()
	a.findMissedFloors()

	// More launches may change the diagnosis, as from a step to a shift soon after it, but not the cause.
	for _, c := range a.claims {
		if old := findClaim(lapsed, func(old *claim) bool { return old.Fix == nil && old.sharesSizes(c) }); old != nil && c.Finding == "" {
			c.Finding = old.Finding
		}
	}
	return a.claims, j.err
}

// newClaim describes a slowdown that starts with head.
func (a *assessment) newClaim(s symptom, head []model.Curve, bands []model.Band) *claim {
	c := &claim{
		Symptom: s,
		Series:  model.AffectedSeries{Series: *a.series, Stack: head[0].Stack, Run: head[0].Run, Bands: []model.Band{}},
		Since:   head[0].Time,
	}
	if len(bands) > 0 {
		c.setBands(bands)
	}
	return c
}

// take removes and returns the first held claim that matches, if there is one.
func (a *assessment) take(matches func(*claim) bool) *claim {
	c := findClaim(a.held, matches)
	a.held = slices.DeleteFunc(a.held, func(held *claim) bool { return held == c })
	return c
}

// renew keeps a claim as the continuation of an old one. Only decisive evidence lessens its luck.
func (a *assessment) renew(c, old *claim) {
	level := timeLevel
	if c.Symptom == step {
		level = stepLevel
	}
	c.Finding, c.Fix, c.Luck = old.Finding, old.Fix, old.Luck
	if old.isTentative() && a.decisive(c, level) {
		c.Luck = min(c.Luck, old.Luck)
	}
	a.claims = append(a.claims, c)
}

// decisive reports whether a claim reaches a level, once that is shared among the
// system's series. If it does, it also notes the claim's luck.
func (a *assessment) decisive(c *claim, level float64) bool {
	least := 1.0
	for _, band := range c.Series.Bands {
		least = min(least, *band.P)
	}
	if least > level || a.err != nil {
		return false
	}
	var peers int
	if peers, a.err = a.peers(); least > level/float64(max(peers, 1)) {
		return false
	}
	c.Luck = a.luck(c) * float64(max(peers, 1))
	return true
}

// propose keeps a new claim if it is decisive, or was raised before a re-parse.
func (a *assessment) propose(c *claim, level float64) {
	keep := a.decisive(c, level)
	if !keep && a.err == nil {
		keep, a.err = a.inherited(c)
	}
	if keep {
		a.claims = append(a.claims, c)
	}
}

// findSteps compares each version with the one before.
func (a *assessment) findSteps() {
	for _, head := range a.tested {
		for _, base := range head.bases {
			old := findClaim(a.held, func(c *claim) bool {
				return c.Symptom == step && c.Base.Track == base.key && c.Head.Track == head.key
			})
			if old != nil {
				continue
			}
			before, after := stepSides(base, head)
			bands := a.compare(before, after, model.Worse, usualLevel)
			if len(bands) > 0 {
				bands = a.compare(before, after, model.Worse, usualLevel, a.repeatedJobs(base, head)...)
			}
			if len(bands) > 0 {
				a.propose(a.stepClaim(base, head, bands), stepLevel/float64(a.contexts(base, head)))
			}
		}
	}
}

// repeatedJobs returns launches of a few other stacks that ran in several jobs.
// Without them, a step of one job a side could be no more than two allocations.
func (a *assessment) repeatedJobs(base, head *track) (groups [][]model.Curve) {
	const enough = 3
	for _, t := range slices.Backward(a.tested) {
		if t == base || t == head || len(groups) == enough {
			continue
		}
		if launches := t.starting(0); launches[0].Job != launches[len(launches)-1].Job {
			groups = append(groups, launches)
		}
	}
	return groups
}

// contexts counts the stacks in which the series may take the same step, as under several versions of MPI.
func (a *assessment) contexts(base, head *track) (count int) {
	moved := changes(base.stack, head.stack)
	for _, t := range a.tested {
		isBeside := !t.last().Before(base.first()) || slices.ContainsFunc(a.tested, func(next *track) bool {
			return slices.Contains(next.bases, t) && nested(changes(t.stack, next.stack), moved)
		})
		if t.stack[moved[0].Component] == base.stack[moved[0].Component] && isBeside {
			count++
		}
	}
	return max(count, 1)
}

func (a *assessment) stepClaim(base, head *track, bands []model.Band) *claim {
	before, after := stepSides(base, head)
	c := a.newClaim(step, after, bands)
	c.Versions, c.Base, c.Head = changes(base.stack, head.stack), record(base, before), record(head, after)
	c.Onset = window{after[0].Time, after[0].Time}
	if previous := base.from(after[0].Time) - 1; previous >= 0 {
		c.Onset.From = base.launches[previous].Time
	}
	if len(base.cuts)+len(head.cuts) == 0 && len(base.stack) > 0 {
		c.Base.Selector, c.Head.Selector = base.key, head.key
	}
	return c
}

// stepSides picks the launches that ran closest to the moment when both versions
// existed, and on its side of every cut, so that no drift is blamed on a version.
func stepSides(base, head *track) (before, after []model.Curve) {
	moment := later(base.first(), head.first())
	var since, until time.Time
	for _, t := range []*track{base, head} {
		for _, index := range t.cuts {
			if cut := t.launches[index].Time; !cut.After(moment) {
				since = later(since, cut)
			} else if until.IsZero() || cut.Before(until) {
				until = cut
			}
		}
	}
	pick := func(t *track) []model.Curve {
		end := len(t.launches)
		if !until.IsZero() {
			end = t.from(until)
		}
		return nearest(t.launches[t.from(since):end], moment)
	}
	return pick(base), pick(head)
}

// reviewHeld tests again the held claims that no search has renewed, and returns those that lapse.
func (a *assessment) reviewHeld() (lapsed []*claim) {
	for {
		old := a.take(func(c *claim) bool { return c.Symptom != floor })
		if old == nil {
			return lapsed
		}
		if c := a.review(old); c != nil {
			a.renew(c, old)
		} else {
			lapsed = append(lapsed, old)
		}
	}
}

func (a *assessment) review(old *claim) *claim {
	if old.Symptom != step {
		bands := a.stillSlower(a.recall(old.Base), a.recall(old.Head))
		if len(bands) == 0 {
			return nil
		}
		c := *old
		c.setBands(bands)
		return &c
	}
	base, head := a.byKey[old.Base.Track], a.byKey[old.Head.Track]
	if base == nil || head == nil || !slices.Contains(head.bases, base) && a.isNarrowed(old, base, head) {
		return nil
	}
	if bands := a.stillSlower(stepSides(base, head)); len(bands) > 0 {
		return a.stepClaim(base, head, bands)
	}
	return nil
}

// isNarrowed reports whether a version that arrived late has placed a step's slowdown more exactly.
func (a *assessment) isNarrowed(old *claim, base, head *track) bool {
	return slices.ContainsFunc(slices.Concat(a.claims, a.held), func(c *claim) bool {
		from, to := a.byKey[c.Base.Track], a.byKey[c.Head.Track]
		return c.Symptom == step && from != nil && to != nil && c.sharesSizes(old) &&
			a.order.succeeds(base.stack, from.stack) && a.order.succeeds(to.stack, head.stack)
	})
}
