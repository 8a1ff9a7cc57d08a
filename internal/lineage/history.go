package lineage

import (
	"cmp"
	"maps"
	"slices"

	"benchline/internal/model"
)

// History is a series' cohorts in order of version, whatever the order in which they ran.
type History struct {
	// Cohorts are sorted by age, so each comes after those that it succeeds.
	Cohorts []*Cohort
	Order

	places  map[*Cohort]place
	byStack map[uint64]*Cohort
	// lines hold the cohorts that differ in one component alone, oldest first.
	lines map[line][]*Cohort
	// varied are the components that have several versions.
	varied []string
}

type place struct {
	index    int
	identity uint64
	// age sums, over the components, the share of their versions that are older.
	age float64
}

type line struct {
	component string
	rest      uint64
}

// NewHistory orders cohorts, which must be of distinct stacks.
func NewHistory(cohorts []*Cohort) *History {
	h := &History{Cohorts: slices.Clone(cohorts), places: map[*Cohort]place{}, byStack: map[uint64]*Cohort{}, lines: map[line][]*Cohort{}}
	slices.SortStableFunc(h.Cohorts, func(a, b *Cohort) int { return a.First().Compare(b.First()) })
	firsts := FirstRuns{}
	for _, c := range h.Cohorts {
		firsts.Add(c.Stack, c.First())
	}
	h.Order = firsts.Order()
	h.varied = slices.DeleteFunc(slices.Sorted(maps.Keys(firsts)), func(component string) bool { return len(firsts[component]) < 2 })
	// A component that a stack leaves unstated is taken to be as it last was.
	ranks := make([]int, len(h.varied))
	for _, c := range h.Cohorts {
		at := place{identity: Identity(c.Stack)}
		for i, component := range h.varied {
			if version, stated := c.Stack[component]; stated {
				ranks[i] = h.Order[component][model.TrimTag(version)]
			}
			// The slight weight makes ties fall the same way in any order of running.
			at.age += float64(ranks[i]) / (float64(len(firsts[component])) + float64(i)/1000)
		}
		h.places[c], h.byStack[at.identity] = at, c
	}
	slices.SortStableFunc(h.Cohorts, func(a, b *Cohort) int { return cmp.Compare(h.places[a].age, h.places[b].age) })
	for i, c := range h.Cohorts {
		at := h.places[c]
		h.places[c] = place{i, at.identity, at.age}
		for _, component := range h.varied {
			if key, stated := h.lineOf(c, component); stated {
				h.lines[key] = append(h.lines[key], c)
			}
		}
	}
	for key, cohorts := range h.lines {
		slices.SortFunc(cohorts, h.along(key.component))
	}
	return h
}

func (h *History) lineOf(c *Cohort, component string) (line, bool) {
	version, stated := c.Stack[component]
	return line{component, h.places[c].identity - digestEntry(component, model.TrimTag(version))}, stated
}

func (h *History) along(component string) func(a, b *Cohort) int {
	rank := func(c *Cohort) int { return h.Order[component][model.TrimTag(c.Stack[component])] }
	return func(a, b *Cohort) int { return cmp.Compare(rank(a), rank(b)) }
}

// Find returns a stack's cohort, or nil if it never ran.
func (h *History) Find(stack Stack) *Cohort { return h.byStack[Identity(stack)] }

// Compare orders two cohorts by age.
func (h *History) Compare(a, b *Cohort) int { return cmp.Compare(h.places[a].index, h.places[b].index) }

// Any accepts every cohort.
func Any(*Cohort) bool { return true }

// Predecessors returns the eligible cohorts that a stack is held to.
// For each component, that is the one with the previous version that is otherwise alike.
// Failing all, it is the closest older stack. It is never newer in any component.
func (h *History) Predecessors(head *Cohort, eligible func(*Cohort) bool) []*Cohort {
	if found := h.Previous(head, eligible); len(found) > 0 {
		return found
	}
	if base := h.ClosestOlder(head, eligible); base != nil {
		return []*Cohort{base}
	}
	return nil
}

// Previous returns the predecessors that differ from head in one component alone.
func (h *History) Previous(head *Cohort, eligible func(*Cohort) bool) (found []*Cohort) {
	for _, component := range h.varied {
		key, stated := h.lineOf(head, component)
		if !stated {
			continue
		}
		at, _ := slices.BinarySearchFunc(h.lines[key], head, h.along(component))
		if base := lastOf(h.lines[key][:at], eligible); base != nil {
			found = append(found, base)
		}
	}
	return found
}

// ClosestOlder returns the newest eligible cohort that head succeeds, or nil.
func (h *History) ClosestOlder(head *Cohort, eligible func(*Cohort) bool) *Cohort {
	return lastOf(h.Cohorts[:h.places[head].index], func(c *Cohort) bool { return eligible(c) && h.Succeeds(c.Stack, head.Stack) })
}

func lastOf(cohorts []*Cohort, passes func(*Cohort) bool) *Cohort {
	for _, c := range slices.Backward(cohorts) {
		if passes(c) {
			return c
		}
	}
	return nil
}

// Strata parts the cohorts into lines of descent, each oldest first.
// Stacks that take turns, as in a nightly matrix, fall into different strata.
// It is a greedy path cover: the closest pairs are linked first.
func (h *History) Strata() (strata [][]*Cohort) {
	type link struct{ older, newer *Cohort }
	var links []link
	for _, c := range h.Cohorts {
		if older := h.ClosestOlder(c, Any); older != nil {
			links = append(links, link{older, c})
		}
	}
	gap := func(l link) float64 { return h.places[l.newer].age - h.places[l.older].age }
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(gap(a), gap(b)) })
	next, isLinked := map[*Cohort]*Cohort{}, map[*Cohort]bool{}
	for _, l := range links {
		if next[l.older] == nil {
			next[l.older], isLinked[l.newer] = l.newer, true
		}
	}
	for _, c := range h.Cohorts {
		if isLinked[c] {
			continue
		}
		var stratum []*Cohort
		for ; c != nil; c = next[c] {
			stratum = append(stratum, c)
		}
		strata = append(strata, stratum)
	}
	return strata
}
