package analysis

import (
	"math"
	"slices"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

const (
	fewestCreepLaunches = 5
	// Drifts of less than rampFactor that follow each other within rampGap are stages of one decline.
	rampFactor, rampGap = 1.15, 14 * 24 * time.Hour
)

// findCreep compares the two ends of each stretch of a stratum that no change interrupts.
func (t *tracer) findCreep() {
	type launchID struct {
		run   string
		table int
	}
	interrupts := map[launchID]bool{}
	for _, c := range t.changes {
		interrupts[launchID{c.first.Run, c.first.Table}] = true
	}
	var found []*change
	for _, stratum := range t.strata {
		launches, start := sequenceOf(stratum), 0
		for end := 1; end <= len(launches); end++ {
			if end < len(launches) && !interrupts[launchID{launches[end].Run, launches[end].Table}] {
				continue
			}
			if c := t.creepOver(launches[start:end]); c != nil && !t.isExplained(c) && t.admits(c) {
				found = append(found, c)
			}
			start = end
		}
	}
	t.changes = append(t.changes, found...)
}

func (t *tracer) creepOver(stretch []model.Curve) *change {
	n := min(len(stretch)/3, sideLaunches)
	if n < fewestCreepLaunches {
		return nil
	}
	c := &change{symptom: model.Creep, base: stretch[:n], head: stretch[len(stretch)-n:], level: timeLevel / float64(len(t.strata))}
	if c.bands = t.firmest(model.Worse, t.test(true, c.base, c.head)); len(c.bands) == 0 {
		return nil
	}
	oldest, newest := stretch[0], stretch[len(stretch)-1]
	c.from, c.to, c.first = t.Find(oldest.Stack), t.Find(newest.Stack), c.head[0]
	c.versions = lineage.Changes(oldest.Stack, newest.Stack)
	c.onset = model.Window{From: model.Earlier(oldest.Time, c.first.Time), To: model.Later(oldest.Time, newest.Time)}
	return c
}

// isExplained reports whether a change in another stratum accounts for some creep.
func (t *tracer) isExplained(creep *change) bool {
	return !t.discountDrift(creep) || slices.ContainsFunc(t.changes, func(c *change) bool {
		return c.kind() == model.Worse && model.BandsOverlap(c.bands, creep.bands[:1]) && len(t.Intersect(c.versions, creep.versions)) > 0
	})
}

// joinRamps makes one change of the drifts and creep into which a steady decline is cut.
func (t *tracer) joinRamps() {
	slices.SortStableFunc(t.changes, func(a, b *change) int { return a.first.Time.Compare(b.first.Time) })
	// A stack's ramp is the change that tells it whole, and stage its latest part.
	type ramp struct{ whole, stage *change }
	ramps := map[*lineage.Cohort]ramp{}
	t.changes = slices.DeleteFunc(t.changes, func(c *change) bool {
		if c.from != c.to && c.symptom != model.Creep {
			return false
		}
		last := ramps[c.from]
		var bands []model.Band
		if last.whole != nil && t.continues(last.stage, c) {
			bands = t.compare(last.whole.base, c.head, model.Worse)
		}
		if leastP(bands) > defaultAlpha {
			ramps[c.to] = ramp{c, new(*c)}
			return false
		}
		whole := last.whole
		whole.to, whole.head, whole.bands, whole.onset.To = c.to, c.head, bands, model.Later(whole.onset.To, c.onset.To)
		if whole.from != whole.to {
			whole.symptom, whole.versions = model.Creep, lineage.Changes(whole.from.Stack, whole.to.Stack)
		}
		ramps[c.to] = ramp{whole, c}
		return true
	})
}

// continues reports whether two slowdowns of a stack are stages of one decline.
// Two separate faults have a plateau between them.
func (t *tracer) continues(first, next *change) bool {
	if first.kind() != model.Worse || next.kind() != model.Worse || !model.BandsOverlap(first.bands, next.bands) {
		return false
	}
	isGentle := func(c *change) bool { return c.symptom == model.Creep || t.logFactor(c) < math.Log(rampFactor) }
	if isGentle(first) && isGentle(next) && next.onset.From.Sub(first.onset.To) <= rampGap {
		return true
	}
	if first.symptom == model.Creep || next.symptom == model.Creep {
		return false
	}
	few := min(7, len(first.head)/2, len(next.base)/2)
	before, band := next.base[len(next.base)-few:], next.bands[0]
	jump := t.riseIn(band, before, next.head[:min(few, len(next.head))])
	return t.riseIn(band, first.head[:few], before) > jump/2
}
