package monitor

import (
	"cmp"
	"slices"
	"time"

	"benchline/internal/model"
)

const (
	// A change point may be off by this many launches.
	onsetSlack = 2
	// Slowdowns of the same sizes that follow each other within rampGap are one drift,
	// and so are those with a decline in between.
	rampGap = 2 * week
	// Creep is sought over at most creepLaunches, on the creepLines most recent lines of versions.
	creepLaunches, creepLines = 400, 4
	fewestCreepLaunches       = 5
)

// findShifts cuts each track at its change points, and claims those for the worse.
func (a *assessment) findShifts() {
	for _, t := range slices.Concat(a.tested, a.rolling) {
		offset := max(len(t.launches)-recentLaunches, 0)
		points := a.changePoints(t.launches[offset:])
		for _, point := range points {
			t.cut(offset + point.index)
		}
		a.cutAtOldShifts(t, offset)
		for _, point := range points {
			a.claimShift(t, offset+point.index, significant(point.bands, model.Worse))
		}
	}
}

// cutAtOldShifts keeps the cuts that the search no longer reaches back to.
func (a *assessment) cutAtOldShifts(t *track, offset int) {
	for _, c := range a.held {
		if c.Symptom != shift || c.Head.Track != t.key {
			continue
		}
		moments := []time.Time{c.Since}
		if c.Fix != nil {
			moments = append(moments, c.Fix.Time)
		}
		for _, moment := range moments {
			if index := t.from(moment); offset > 0 && index < offset+fewestLaunches {
				t.cut(index)
			}
		}
	}
}

func (a *assessment) claimShift(t *track, index int, bands []model.Band) {
	if len(bands) == 0 {
		return
	}
	before, after := t.ending(index), t.starting(index)
	c := a.newClaim(shift, after, bands)
	c.Base, c.Head = record(t, before), record(t, after)
	c.Onset = window{t.launches[max(index-onsetSlack, 0)].Time, t.launches[min(index+onsetSlack-1, len(t.launches)-1)].Time}
	last := t.launches[index-1]
	if last.Commit != after[0].Commit {
		c.Commit = after[0].Commit
	}
	if t.rolling {
		// Between two long-lived stacks, or within one, the other searches know better.
		if !a.isBuild(last) && !a.isBuild(after[0]) || !a.order.succeeds(last.Stack, after[0].Stack) {
			return
		}
		c.Versions = changes(last.Stack, after[0].Stack)
	}
	old := a.take(func(old *claim) bool {
		// More launches can move a change point by more than its slack.
		moved := old.Fix == nil && !slices.ContainsFunc(t.cuts, func(cut int) bool { return cut != index && old.Onset.holds(t.launches[cut].Time) }) &&
			max(t.from(old.Since)-index, index-t.from(old.Since)) <= sideLaunches/2
		return old.isTimed() && old.Head.Track == t.key && old.sharesSizes(c) && (old.Onset.overlaps(c.Onset) || moved)
	})
	if old != nil {
		a.renew(c, old)
	} else {
		a.propose(c, timeLevel/float64(a.runningAt(c.Since)))
	}
}

// runningAt counts the stacks that take turns at a moment, each of which could show a shift then.
func (a *assessment) runningAt(moment time.Time) (count int) {
	for _, t := range a.tested {
		if (window{t.first(), t.last()}).holds(moment) {
			count++
		}
	}
	return max(count, 1)
}

// findCreep compares the two ends of each stretch that no other claim interrupts.
func (a *assessment) findCreep() {
	superseded := map[*track]bool{}
	for _, t := range a.tested {
		for _, base := range t.bases {
			superseded[base] = true
		}
	}
	tips := slices.DeleteFunc(slices.Clone(a.tested), func(t *track) bool { return superseded[t] })
	tips = slices.Concat(tips[max(len(tips)-creepLines, 0):], a.rolling)
	for _, tip := range tips {
		line, oldest := a.lineTo(tip)
		n := min(len(line)/3, sideLaunches)
		if n < fewestCreepLaunches {
			continue
		}
		before, after := line[:n], line[len(line)-n:]
		if tip.rolling && !a.order.succeeds(before[n-1].Stack, after[0].Stack) {
			continue
		}
		bands := a.compare(before, after, model.Worse, usualLevel)
		if len(bands) == 0 {
			continue
		}
		c := a.newClaim(creep, after, bands)
		c.Base, c.Head = record(oldest, before), record(tip, after)
		c.Versions = changes(before[0].Stack, after[n-1].Stack)
		c.Onset = window{earlier(before[0].Time, after[0].Time), later(before[0].Time, after[n-1].Time)}
		if oldest != tip && len(oldest.stack) > 0 {
			c.Base.Selector, c.Head.Selector = oldest.key, tip.key
		}
		a.propose(c, timeLevel/float64(len(tips)))
	}
}

// lineTo gathers the launches that lead up to a track's latest, in order of
// version, back to the last claim or improvement. It also returns the track of the first.
func (a *assessment) lineTo(tip *track) (line []model.Curve, oldest *track) {
	for visited := map[*track]bool{}; !visited[tip]; tip = tip.bases[0] {
		visited[tip], oldest = true, tip
		start, interrupted := a.lastInterruption(tip)
		start = max(start, len(tip.launches)+len(line)-creepLaunches)
		line = slices.Concat(tip.launches[start:], line)
		if interrupted || len(line) >= creepLaunches || len(tip.bases) == 0 {
			break
		}
		if before, after := stepSides(tip.bases[0], tip); len(a.compare(before, after, model.Improved, stepLevel)) > 0 {
			break
		}
	}
	return line, oldest
}

func (a *assessment) lastInterruption(t *track) (index int, found bool) {
	if len(t.cuts) > 0 {
		index, found = t.cuts[len(t.cuts)-1], true
	}
	for _, c := range a.claims {
		// Rolling tracks share their launches with the others, and so their claims.
		head := a.byKey[c.Head.Track]
		if c.isTentative() && c.Symptom == step {
			continue
		}
		if head == t || head != nil && (t.rolling || head.rolling && c.Since.After(t.first())) {
			index, found = max(index, t.from(c.Since), t.find(c.Head.Launches[0])), true
		}
	}
	return index, found
}

// joinRamps makes one claim of the shifts and creep into which a steady decline
// is cut, so that the finding tells the whole of it.
func (a *assessment) joinRamps() {
	slices.SortStableFunc(a.claims, func(x, y *claim) int { return x.Since.Compare(y.Since) })
	var kept []*claim
	for _, c := range a.claims {
		start := findClaim(kept, func(start *claim) bool { return a.continues(start, c) })
		if start == nil {
			kept = append(kept, c)
			continue
		}
		before, after := a.recall(start.Base), a.recall(c.Head)
		bands := a.stillSlower(before, after)
		if len(bands) == 0 {
			kept = append(kept, c)
			continue
		}
		start.Finding, start.Head, start.Fix = cmp.Or(start.Finding, c.Finding), c.Head, c.Fix
		start.Luck = min(start.Luck, c.Luck)
		start.Onset.To = later(start.Onset.To, c.Onset.To)
		if len(start.Versions) > 0 {
			start.Versions = changes(before[0].Stack, after[len(after)-1].Stack)
		}
		start.setBands(bands)
	}
	a.claims = kept
}

func (a *assessment) continues(start, next *claim) bool {
	if start.kind() != model.DriftFinding || next.kind() != model.DriftFinding || start.Fix != nil && !start.Fix.Time.After(next.Since) ||
		start.Finding != "" && next.Finding != "" && start.Finding != next.Finding {
		return false
	}
	if start.Symptom == creep && next.Symptom == creep && start.Head.Track == next.Base.Track {
		return true
	}
	return start.Head.Track == next.Head.Track && start.sharesSizes(next) &&
		(next.Onset.From.Sub(start.Onset.To) <= rampGap || a.declinesBetween(start, next))
}

// declinesBetween reports whether a series had already lost a good part of a
// second shift on the way to it, where two separate faults have a plateau.
func (a *assessment) declinesBetween(start, next *claim) bool {
	first, before, after := a.recall(start.Head), a.recall(next.Base), a.recall(next.Head)
	band := next.Series.Bands[0]
	const few = 7
	level := a.cost(before[max(len(before)-few, 0):], band)
	return level-a.cost(first[:min(len(first), few)], band) > (a.cost(after[:min(len(after), few)], band)-level)/2
}
