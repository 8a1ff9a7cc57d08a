package monitor

import (
	"cmp"
	"slices"
	"time"

	"benchline/internal/model"
)

const (
	// Launches without a job are judged against a floor by the sessionLaunches latest within sessionSpan.
	sessionSpan, sessionLaunches = 10 * time.Minute, 3
	// floorTracks and floorSessions bound the search for a missed floor and for its start.
	floorTracks, floorSessions = 20, 50
	// A fault that returns within relapseGap reopens its finding instead of raising another.
	relapseGap = 7 * 24 * time.Hour
)

// findMissedFloors claims each stack in use whose latest job misses a floor of the site's rules.
func (a *assessment) findMissedFloors() {
	if a.settings.options.Rules == nil {
		return
	}
	recent := a.stacks[max(len(a.stacks)-floorTracks, 0):]
	var inUse []*track
	var missing []*claim
	for i, t := range recent {
		replaced := slices.ContainsFunc(recent[i+1:], func(next *track) bool {
			return next.first().After(t.last()) && a.order.succeeds(t.stack, next.stack)
		})
		if replaced {
			continue
		}
		inUse = append(inUse, t)
		if missed := a.missedFloors(lastSession(t.launches)); len(missed) > 0 {
			missing = append(missing, a.floorClaim(t, missed))
		}
	}
	for _, c := range missing {
		old := a.take(func(old *claim) bool {
			return (old.Fix == nil || c.Since.Sub(old.Fix.Time) < relapseGap) && a.order.succeeds(old.Series.Stack, c.Series.Stack)
		})
		if old != nil && old.Fix == nil && old.Since.Before(c.Since) && len(a.recall(old.Head)) > 0 {
			c.Since, c.Onset, c.Versions, c.Base = old.Since, old.Onset, old.Versions, old.Base
		}
		if old != nil {
			c.Finding = old.Finding
		}
		a.claims = append(a.claims, c)
	}
	// What is left is not missed now, or never was by today's runs and rules.
	for _, old := range a.held {
		shown := a.recall(old.Head)
		if len(shown) == 0 {
			continue
		}
		if missed := a.missedFloors(shown); len(missed) > 0 {
			c := *old
			if c.Fix == nil {
				c.Fix = a.floorFix(old, missed, inUse)
			}
			a.claims = append(a.claims, &c)
		}
	}
}

// floorFix finds the latest job of a claim's stack, or else of one that followed it.
// A job that stopped short of the sizes that were missed shows nothing.
func (a *assessment) floorFix(c *claim, missed []model.MissedFloor, inUse []*track) *fix {
	var heir *track
	for _, t := range slices.Backward(inUse) {
		if t.key == c.Head.Track || heir == nil && a.order.succeeds(c.Series.Stack, t.stack) {
			heir = t
		}
	}
	session := lastSession(cmp.Or(heir, inUse[len(inUse)-1]).launches)
	measured := slices.ContainsFunc(missed, func(m model.MissedFloor) bool {
		return slices.ContainsFunc(session, func(launch model.Curve) bool { return slices.Contains(launch.Sizes, m.Size) })
	})
	if !measured {
		return nil
	}
	latest := session[len(session)-1]
	return &fix{Launch: launchID(latest), Time: latest.Time, In: describeTargets(changes(c.Series.Stack, latest.Stack))}
}

func (a *assessment) floorClaim(t *track, missed []model.MissedFloor) *claim {
	start := len(t.launches)
	var first []model.Curve
	for range floorSessions {
		session := lastSession(t.launches[:start])
		if len(session) == 0 || len(a.missedFloors(session)) == 0 {
			break
		}
		first, start = session, start-len(session)
	}
	if first == nil {
		first = lastSession(t.launches)
	}
	c := a.newClaim(floor, first, nil)
	c.Head = record(t, first)
	// With no run before it to bracket the cause, the series of one job must still meet.
	c.Onset = window{c.Since.Add(-time.Hour), c.Since}
	if previous := a.ranBefore(t, start, c.Since); previous != nil {
		c.Onset.From, c.Base = previous[len(previous)-1].Time, record(a.byKey[stackKey(previous[0].Stack)], previous)
		if len(a.missedFloors(previous)) == 0 {
			c.Versions = changes(previous[0].Stack, t.stack)
		}
	}
	worst := slices.MaxFunc(missed, func(x, y model.MissedFloor) int { return cmp.Compare(shortfall(x), shortfall(y)) })
	c.Factor = shortfall(worst)
	c.Series.Reason = "misses its floor of " + model.FormatValue(worst.Limit, a.series.Unit)
	if sizes := model.DescribeSizes(a.series.Axis, worst.Size, worst.Size); sizes != "" {
		c.Series.Reason += " " + sizes
	}
	c.Series.Reason += ", with " + model.FormatValue(worst.Value, a.series.Unit)
	return c
}

// ranBefore is the session before a track's launch: its own, or else an older stack's.
func (a *assessment) ranBefore(t *track, index int, moment time.Time) []model.Curve {
	if index > 0 {
		return lastSession(t.launches[:index])
	}
	for _, older := range slices.Backward(a.stacks) {
		if older != t && older.first().Before(moment) && a.order.succeeds(older.stack, t.stack) {
			return lastSession(older.launches[:older.from(moment)])
		}
	}
	return nil
}

func shortfall(missed model.MissedFloor) float64 {
	if low, high := min(missed.Limit, missed.Value), max(missed.Limit, missed.Value); low > 0 {
		return min(high/low, worstFactor)
	}
	return worstFactor
}

// lastSession is the latest job among launches.
func lastSession(launches []model.Curve) []model.Curve {
	start := len(launches)
	for ; start > 0; start-- {
		last, launch, taken := launches[len(launches)-1], launches[start-1], len(launches)-start
		if launch.Job != last.Job || taken == sideLaunches || last.Job == "" && (taken == sessionLaunches || last.Time.Sub(launch.Time) > sessionSpan) {
			break
		}
	}
	return launches[start:]
}
