package analysis

import (
	"cmp"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// cause is the changes of one series that one event brought, in however many stacks they show.
type cause struct {
	// changes has the one that leads first.
	changes []*change
	// versions is the range that all its changes share. It is empty for a drift.
	versions []model.VersionChange
	// together says that it takes all the versions, and not just one of them.
	together bool

	// states and fix are known only of a slowdown.
	states map[*lineage.Cohort]state
	fix    *model.Fix
}

func (c *cause) lead() *change { return c.changes[0] }

func (c *cause) kind() model.BandKind { return c.lead().kind() }

// first is the earliest launch that showed the cause, among the changes that place it as well as the lead does.
func (c *cause) first() model.Curve {
	first := c.lead().first
	for _, other := range c.changes {
		isExact := c.together || slices.Equal(other.versions, c.lead().versions) && other.symptom == c.lead().symptom
		if isExact && other.first.Time.Before(first.Time) {
			first = other.first
		}
	}
	return first
}

func (c *cause) overlaps(bands []model.Band) bool {
	return slices.ContainsFunc(c.changes, func(own *change) bool { return model.BandsOverlap(own.bands, bands) })
}

// moves counts the changes of version that concern a component of the cause.
func moves(blamed, moved []model.VersionChange) int {
	return count(moved, func(m model.VersionChange) bool {
		return slices.ContainsFunc(blamed, func(b model.VersionChange) bool { return b.Component == m.Component })
	})
}

// group gathers the changes into causes, the narrowest first, so that a wide step joins those that it spans.
func (t *tracer) group(weak []*change) {
	slices.SortStableFunc(t.changes, func(a, b *change) int {
		return cmp.Or(
			cmp.Compare(len(a.versions), len(b.versions)),
			cmp.Compare(t.Distance(a.versions), t.Distance(b.versions)),
			// An exact step comes before the same found by a search.
			cmp.Compare(b.symptom, a.symptom),
			model.CompareLeads(t.series.Better, a.bands, t.series.Better, b.bands),
		)
	})
	for _, c := range t.changes {
		if rest := t.join(c, true); len(rest) > 0 {
			own := *c
			own.bands = rest
			t.causes = append(t.causes, &cause{changes: []*change{&own}, versions: c.versions})
		}
	}
	for _, c := range weak {
		t.join(c, false)
	}
}

// join adds a change to the causes that it shows, and returns the bands that none accounts for.
func (t *tracer) join(c *change, narrows bool) (rest []model.Band) {
	rest = slices.Clone(c.bands)
	for _, known := range t.causes {
		shared := t.Intersect(known.versions, c.versions)
		coincides := len(known.versions)+len(c.versions) == 0 && known.lead().onset.Overlaps(c.onset)
		if known.kind() != c.kind() || len(shared) == 0 && !coincides {
			continue
		}
		isSame := len(shared) > 0 && slices.Equal(known.versions, c.versions)
		isPart := func(band model.Band) bool { return isSame || known.overlaps([]model.Band{band}) }
		part := *c
		part.bands = slices.DeleteFunc(slices.Clone(c.bands), func(band model.Band) bool { return !isPart(band) })
		if len(part.bands) == 0 {
			continue
		}
		rest = slices.DeleteFunc(rest, isPart)
		known.changes = append(known.changes, &part)
		if narrows {
			known.versions = shared
		}
	}
	// A band that only a wider step's test finds is more likely noise than a second cause.
	if len(rest) < len(c.bands) && leastP(rest) > min(t.level, c.level) {
		return nil
	}
	return rest
}

// joinInteractions makes one cause of those that each show only where the other's version is new too.
func (t *tracer) joinInteractions() {
	needs := func(a, b *cause) bool {
		return !slices.ContainsFunc(a.changes, func(c *change) bool { return !t.Includes(c.to.Stack, b.versions) })
	}
	var kept []*cause
	for _, c := range t.causes {
		i := slices.IndexFunc(kept, func(other *cause) bool {
			return len(c.versions) > 0 && len(other.versions) > 0 && moves(c.versions, other.versions) == 0 &&
				c.kind() == other.kind() && other.overlaps(c.lead().bands) && needs(c, other) && needs(other, c)
		})
		if i < 0 {
			kept = append(kept, c)
			continue
		}
		whole := kept[i]
		whole.changes, whole.versions, whole.together = append(whole.changes, c.changes...), slices.Concat(whole.versions, c.versions), true
		slices.SortFunc(whole.versions, func(a, b model.VersionChange) int { return cmp.Compare(a.Component, b.Component) })
	}
	t.causes = kept
}

// isRedundant reports whether a cause is only another's slowdown, seen along another component:
// each of its changes leads into the stacks which have that slowdown, or out of them.
func (t *tracer) isRedundant(c *cause) bool {
	return len(c.versions) > 0 && slices.ContainsFunc(t.causes, func(source *cause) bool {
		if len(source.versions) == 0 || moves(source.versions, c.versions) > 0 || !source.overlaps(c.lead().bands) {
			return false
		}
		return !slices.ContainsFunc(c.changes, func(own *change) bool {
			from, to := source.states[own.from], source.states[own.to]
			if own.kind() == model.Improved {
				return from != slow || to != well
			}
			return to != slow || from == slow || from == presumed || t.logFactor(own) > 1.5*t.logFactor(source.lead())
		})
	})
}
