package analysis

import (
	"math"
	"slices"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

const (
	// latestLaunches of a stack show whether it has come back with no change point.
	latestLaunches = 10
	// negligible is a remainder of a slowdown, in log cost, that does not keep it open.
	negligible = 0.05
)

// state says whether a stack has a slowdown.
type state int

const (
	unknown state = iota
	slow
	// presumed is a stack that follows a slow one in another component, with nothing to hold it against.
	presumed
	well
)

// credits is the one rule for what can have fixed a slowdown, a failure or a missed floor.
// A move of a blamed component can. With other components, or with nothing blamed, it must have replaced the old stack.
func credits(blamed, moved []model.VersionChange, replaced bool) bool {
	own := moves(blamed, moved)
	return own > 0 && own == len(moved) || replaced && (own > 0 || len(blamed) == 0)
}

// precedes reports whether a stack is older than a fix, in a blamed component.
func precedes(order lineage.Order, stack lineage.Stack, blamed []model.VersionChange, fix *model.Fix) bool {
	return slices.ContainsFunc(fix.Versions, func(v model.VersionChange) bool {
		return moves(blamed, []model.VersionChange{v}) > 0 && order.Before(v.Component, stack[v.Component], v.To)
	})
}

// trail is what a walk through later stacks knows of a slowdown.
type trail struct {
	origin *change
	sizes  []model.Size
	// whole is the slowdown at each size, and excess what is left of it.
	whole, excess []float64
	// path leads from the last stack that was seen to be slow, whose launches are in side.
	path []*lineage.Cohort
	side []model.Curve
	// reference are launches without the slowdown that are otherwise alike, if there are any.
	reference []model.Curve
	state     state
}

// looksRecovered reports whether most of the slowdown is gone in every band, and no size is left twice as slow.
func (r *trail) looksRecovered(excess []float64) bool {
	return !slices.ContainsFunc(excess, func(left float64) bool { return left > math.Ln2 }) &&
		!slices.ContainsFunc(r.origin.bands, func(band model.Band) bool {
			whole := bandMean(band, r.sizes, r.whole)
			allowed := max(whole/4, min(whole/2, negligible))
			// A gain at some sizes does not make up for what is left at others.
			left := slices.Clone(excess)
			for i := range left {
				left[i] = max(left[i], -max(allowed, negligible))
			}
			return !(bandMean(band, r.sizes, left) <= allowed)
		})
}

// plus is the excess after a further rise.
func (r *trail) plus(rise []float64) []float64 {
	for i := range rise {
		rise[i] += r.excess[i]
	}
	return rise
}

// walk follows one slowdown through the stacks that succeed those in which it began.
type walk struct {
	*tracer
	*cause
	trails map[*lineage.Cohort]*trail
	fixes  []*model.Fix
	// replacements are stacks that are back at the base with no blamed component changed.
	replacements []*lineage.Cohort
}

// follow finds the stacks that have a slowdown, and the fix that ends it in all of them.
func (t *tracer) follow(c *cause) {
	c.states = map[*lineage.Cohort]state{}
	w := &walk{tracer: t, cause: c, trails: map[*lineage.Cohort]*trail{}}
	for _, origin := range slices.Backward(c.changes) {
		sizes := sizesIn(origin.bands, origin.head)
		whole := t.rise(origin.base, origin.head, sizes)
		w.trails[origin.to] = &trail{
			origin: origin, sizes: sizes, whole: whole, excess: whole,
			path: []*lineage.Cohort{origin.to}, side: origin.head, reference: origin.base, state: slow,
		}
	}
	for _, next := range t.Cohorts {
		if w.trails[next] == nil {
			w.advance(next)
		}
		if r := w.trails[next]; r != nil && len(r.path) == 1 {
			c.states[next] = r.state
			w.recoverInTime(next, r)
		}
	}
	c.fix = w.coveringFix()
}

// advance carries the slowdown to a stack from a predecessor that has it, by a blamed component if it can.
func (w *walk) advance(next *lineage.Cohort) {
	var last *trail
	for _, previous := range w.Predecessors(next, lineage.Any) {
		if r := w.trails[previous]; r != nil && (last == nil || moves(w.versions, lineage.Changes(previous.Stack, next.Stack)) > 0) {
			last = r
		}
	}
	if last == nil || len(w.versions) == 0 && next.First().Before(last.origin.first.Time) {
		return
	}
	anchor := last.path[0]
	passing := *last
	passing.path = append(slices.Clip(last.path), next)
	w.trails[next] = &passing
	before, after, path := w.sidesAlong(&passing)
	rise := w.rise(before, after, last.sizes)
	if !isEnough(after) || math.IsNaN(bandMean(last.origin.bands[0], last.sizes, rise)) {
		return
	}

	r := *last
	r.path, r.side, r.excess = []*lineage.Cohort{next}, after, last.plus(rise)
	if len(w.cuts[anchor]) > 0 {
		r.reference = nil
	}
	moved := lineage.Changes(path[0].Stack, next.Stack)
	credited := credits(w.versions, moved, next.First().After(path[0].Last()))
	if len(w.versions) > 0 && moves(w.versions, moved) < len(moved) {
		w.changeContext(&r, last, next, credited)
	}
	switch {
	case !r.looksRecovered(r.excess) || w.differs(r.reference, after, model.Worse, r.origin.bands):
		w.trails[next] = &r
	case !credited:
		delete(w.trails, next)
		if r.state == presumed {
			w.replacements = append(w.replacements, next)
		} else {
			w.states[next] = well
		}
	case w.differs(before, after, model.Improved, r.origin.bands[:1]):
		// Being no longer provably slower is not enough, since few launches prove nothing.
		from, to := w.locate(path, before, after, r.origin.bands[0])
		w.fixes = append(w.fixes, &model.Fix{Time: to.First(), Versions: lineage.Changes(from.Stack, to.Stack)})
		w.states[next] = well
		delete(w.trails, next)
	}
}

// sidesAlong picks the launches to compare at the ends of a trail's path, and the part of the path that they span.
func (w *walk) sidesAlong(r *trail) (before, after []model.Curve, path []*lineage.Cohort) {
	anchor, next := r.path[0], r.path[len(r.path)-1]
	if isTestable(anchor) && isTestable(next) {
		before, after = w.sides(anchor, next)
		return before, after, r.path
	}
	for _, c := range w.tracer.changes {
		if c.to == next && c.from != next && c.symptom == model.LevelShift && model.BandsOverlap(c.bands, r.origin.bands) {
			return c.base, c.head, []*lineage.Cohort{c.from, c.to}
		}
	}
	return r.side, fullSide(next.Launches, 0, nil), r.path
}

// changeContext corrects a trail where a component that is not blamed has moved, and may have a cost of its own.
// The stack is held to its counterpart, which has the old version of what is blamed.
func (w *walk) changeContext(r, last *trail, next *lineage.Cohort, credited bool) {
	if counterpart := w.Find(lineage.Undo(next.Stack, r.origin.versions)); counterpart != nil && isTestable(counterpart) {
		base, head := w.sides(counterpart, next)
		r.excess, r.reference, r.state = w.rise(base, head, r.sizes), base, slow
		return
	}
	r.reference, r.state = nil, presumed
	if !credited && !r.looksRecovered(r.excess) {
		r.excess = last.excess
	}
}

// recoverInTime looks for a stack's own return to the base, as when a machine is mended.
func (w *walk) recoverInTime(c *lineage.Cohort, r *trail) {
	ended := r.side[len(r.side)-1].Time
	starts := append(slices.Clone(w.cuts[c]), c.Launches[max(len(c.Launches)-latestLaunches, 0)].Time)
	for i, start := range starts {
		if !start.After(ended) || i > 0 && !start.After(starts[i-1]) {
			continue
		}
		end := endOfTime
		if i+1 < len(w.cuts[c]) {
			end = starts[i+1]
		}
		later := during(c, start, end)
		excess, reference := r.plus(w.rise(r.side, later, r.sizes)), r.reference
		// If the old version gained as much, the new one is still slower.
		if counterpart := w.Find(lineage.Undo(c.Stack, r.origin.versions)); counterpart != nil && counterpart != c {
			if beside := during(counterpart, start, end); isEnough(beside) {
				excess, reference = w.rise(beside, later, r.sizes), beside
			}
		}
		bands := r.origin.bands
		if r.looksRecovered(excess) && !w.differs(reference, later, model.Worse, bands) && w.differs(r.side, later, model.Improved, bands[:1]) {
			w.fixes, w.states[c] = append(w.fixes, &model.Fix{Time: start}), well
			delete(w.trails, c)
			return
		}
	}
}

func during(c *lineage.Cohort, start, end time.Time) []model.Curve {
	return fullSide(c.Launches[lineage.Search(c.Launches, start):lineage.Search(c.Launches, end)], 0, nil)
}

// coveringFix returns the first fix after which no stack is known to be slow, or nil.
func (w *walk) coveringFix() *model.Fix {
	var lastSlow time.Time
	var stillSlow []*lineage.Cohort
	for _, c := range w.Cohorts {
		if w.states[c] == slow {
			stillSlow, lastSlow = append(stillSlow, c), model.Later(lastSlow, c.Last())
		}
	}
	for _, fix := range w.fixes {
		if !slices.ContainsFunc(stillSlow, func(c *lineage.Cohort) bool { return !w.covers(fix, c) }) {
			return fix
		}
	}
	// No version mended it, but the stacks that have it were given up.
	for _, replacement := range w.replacements {
		if replacement.Last().Sub(lastSlow) > model.RetiredAfter {
			return &model.Fix{Time: replacement.First()}
		}
	}
	return nil
}

// covers reports whether a slow stack is behind a fix, or is slow again for a later cause.
func (w *walk) covers(fix *model.Fix, c *lineage.Cohort) bool {
	if len(w.versions) == 0 || len(fix.Versions) == 0 {
		return c.Last().Before(fix.Time)
	}
	return precedes(w.Order, c.Stack, w.versions, fix) || slices.ContainsFunc(w.causes, func(later *cause) bool {
		return later.kind() == model.Worse && moves(w.versions, later.versions) > 0 && later.overlaps(w.lead().bands) &&
			w.Includes(c.Stack, later.versions) && w.Includes(later.lead().from.Stack, fix.Versions)
	})
}
