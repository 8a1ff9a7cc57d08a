package analysis

import (
	"cmp"
	"maps"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// entrant is one candidate's launches of one series under one stack.
type entrant struct {
	label
	series *model.Series
	*lineage.Cohort
	// rest is the stack without the components that candidates may differ in.
	rest lineage.Stack
}

// entries are the entrants of one family of series.
type entries struct {
	entrants []*entrant
	// unstated counts the launches that state no version to rank.
	unstated int
}

// lineup is the entrants that are ranked together, one for each candidate, in the candidates' order.
type lineup struct {
	entrants []*entrant
	// skipped are those of the same candidates that take part in no ranking.
	skipped []*entrant
}

func (c *ranker) enter(family []*model.Series, load func(*model.Series) ([]model.Curve, error)) (*entries, error) {
	all := &entries{}
	for _, series := range family {
		curves, err := load(series)
		if err != nil {
			return nil, err
		}
		var labels []label
		var unstated []model.Curve
		own := map[string][]model.Curve{}
		for _, curve := range c.selection.Curves(series, curves, nil) {
			switch l, named := c.labelOf(series.Subject(curve.Origin)); {
			case named && own[l.name] == nil:
				labels = append(labels, l)
				fallthrough
			case named:
				own[l.name] = append(own[l.name], curve)
			case l.isDefault:
				unstated = append(unstated, curve)
			}
		}
		all.unstated += len(Launches(unstated))
		for _, l := range labels {
			cohorts := lineage.Cohorts(Launches(own[l.name]))
			if c.files != nil && len(c.By) == 0 {
				cohorts = lineage.AbsorbUnstated(cohorts)
			}
			for _, cohort := range cohorts {
				all.entrants = append(all.entrants, &entrant{l, series, cohort, c.restOf(cohort.Stack)})
			}
		}
	}
	return all, nil
}

func (c *ranker) restOf(stack lineage.Stack) lineage.Stack {
	rest := c.ignored.strip("stack.", stack)
	maps.DeleteFunc(rest, func(name, _ string) bool { return c.standsFor(name) })
	return rest
}

// standsFor reports whether a key that stands for several components covers one.
func (c *ranker) standsFor(component string) bool {
	return c.ignored[model.ByStack] || c.ignored[model.ByMPI] && model.IsMPI(component)
}

// groups parts a family's entrants into those that may meet.
// Different MPI implementations do only if they, or whole systems, are what is ranked.
func (c *ranker) groups(all *entries) [][]*entrant {
	if len(all.entrants) == 0 {
		return nil
	}
	if len(c.By) == 0 || c.ignored["system"] {
		return [][]*entrant{all.entrants}
	}
	mpiOf := func(e *entrant) string { return model.MPIOf(e.rest) }
	groups := model.GroupBy(all.entrants, mpiOf)
	// Launches that name no MPI agree with the only one that is named.
	if len(groups) == 2 && (mpiOf(groups[0][0]) == "" || mpiOf(groups[1][0]) == "") {
		return [][]*entrant{all.entrants}
	}
	return groups
}

func hasRivals(group []*entrant) bool {
	return slices.ContainsFunc(group, func(e *entrant) bool { return e.name != group[0].name })
}

// lineUp never pools stacks. Each one that all candidates share gets a ranking.
// Failing any, each candidate enters with the stack nearest to the most widely shared.
func (c *ranker) lineUp(all *entries) (lineups []lineup) {
	for _, group := range c.groups(all) {
		if !hasRivals(group) {
			continue
		}
		group = slices.SortedStableFunc(slices.Values(group), func(a, b *entrant) int { return b.Last().Compare(a.Last()) })
		var stacks []lineage.Stack
		names, sharers := map[string]bool{}, map[string]map[string]bool{}
		sharersOf := func(stack lineage.Stack) map[string]bool { return sharers[lineage.Selector(stack).String()] }
		for _, e := range group {
			if sharersOf(e.rest) == nil {
				stacks, sharers[lineage.Selector(e.rest).String()] = append(stacks, e.rest), map[string]bool{}
			}
			names[e.name], sharersOf(e.rest)[e.name] = true, true
		}
		anchors := slices.DeleteFunc(slices.Clone(stacks), func(stack lineage.Stack) bool { return len(sharersOf(stack)) < len(names) })
		if len(anchors) == 0 {
			anchors = append(anchors, slices.MaxFunc(stacks, func(a, b lineage.Stack) int { return cmp.Compare(len(sharersOf(a)), len(sharersOf(b))) }))
		}
		used, first := map[*entrant]bool{}, len(lineups)
		for _, anchor := range anchors {
			l := lineup{entrants: c.nearest(group, anchor)}
			for _, e := range l.entrants {
				used[e] = true
			}
			lineups = append(lineups, l)
		}
		lineups[first].skipped = slices.DeleteFunc(group, func(e *entrant) bool { return used[e] })
	}
	return lineups
}

// nearest picks each candidate's entrant that differs least from a stack, and of those the first.
func (c *ranker) nearest(group []*entrant, anchor lineage.Stack) []*entrant {
	chosen := map[string]*entrant{}
	distance := func(e *entrant) int { return len(lineage.Differences(anchor, e.rest)) }
	for _, e := range group {
		if chosen[e.name] == nil || distance(e) < distance(chosen[e.name]) {
			chosen[e.name] = e
		}
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b *entrant) int { return cmp.Compare(c.order[a.name], c.order[b.name]) })
}

// shared returns the series and stack that the entrants have in common, and the full keys in which they differ.
func (l lineup) shared() (series model.Series, stack lineage.Stack, differing []string) {
	first, keys := l.entrants[0], keySet{}
	for _, e := range l.entrants[1:] {
		for _, difference := range seriesDifferences(first.series, e.series) {
			keys[difference.Key] = true
		}
		for _, name := range lineage.Differences(first.Stack, e.Stack) {
			keys["stack."+name] = true
		}
	}
	return keys.common(first.series), keys.strip("stack.", first.Stack), slices.Sorted(maps.Keys(keys))
}
