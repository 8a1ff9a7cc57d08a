package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// keySet holds the full keys that pairing ignores, because the sides are told apart by them.
type keySet map[string]bool

func namedKeys(selectors ...model.Selector) keySet {
	named := keySet{}
	for _, selector := range selectors {
		for _, term := range selector.Terms {
			named[term.Key] = true
		}
	}
	return named
}

// strip returns the entries whose keys, after the prefix, are not in the set.
func (k keySet) strip(prefix string, entries map[string]string) map[string]string {
	kept := make(map[string]string, len(entries))
	for key, value := range entries {
		if !k[prefix+key] {
			kept[key] = value
		}
	}
	return kept
}

// common is a series without the keys in the set.
func (k keySet) common(series *model.Series) model.Series {
	common := *series
	common.Labels, common.Params = k.strip("label.", series.Labels), k.strip("param.", series.Params)
	if k["system"] {
		common.System = ""
	}
	common.ID = common.Hash()
	return common
}

// family is what a series has in common with those that it can be paired with.
func (k keySet) family(series *model.Series) string { return k.common(series).ID }

// families groups the series that can be paired, in the order given.
func (k keySet) families(all []*model.Series) [][]*model.Series { return model.GroupBy(all, k.family) }

// pair is two cohorts to compare, and the components that differ though no selector names them.
type pair struct {
	base, head  *lineage.Cohort
	alsoChanged []string
	// distance counts all the components that differ.
	distance int
}

func (k keySet) pair(base, head *lineage.Cohort) pair {
	differences := lineage.Differences(base.Stack, head.Stack)
	distance := len(differences)
	return pair{base, head, slices.DeleteFunc(differences, func(name string) bool { return k["stack."+name] }), distance}
}

// pairUp pairs the cohorts that share a stack or, if none do, those nearest to it.
func (q *question) pairUp(bases, heads []*lineage.Cohort) []pair {
	all := q.candidates(bases, heads)
	if len(all) < 2 {
		return all
	}
	firsts := lineage.FirstRuns{}
	for _, c := range slices.Concat(bases, heads) {
		firsts.Add(c.Stack, c.First())
	}
	order := firsts.Order()
	// A base that is newer in a component that nobody named could hide head's slowdown.
	isNewer := func(p pair) int {
		return count(p.alsoChanged, func(name string) bool { return order.Before(name, p.head.Stack[name], p.base.Stack[name]) })
	}
	type ranked struct {
		pair
		newer              int
		headLast, baseLast time.Time
	}
	ranks := make([]ranked, len(all))
	for i, p := range all {
		ranks[i] = ranked{p, isNewer(p), p.head.Last(), p.base.Last()}
	}
	slices.SortStableFunc(ranks, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.newer, b.newer), cmp.Compare(a.distance, b.distance), b.headLast.Compare(a.headLast), b.baseLast.Compare(a.baseLast))
	})
	for i, r := range ranks {
		all[i] = r.pair
	}
	taken := map[*lineage.Cohort]bool{}
	return slices.DeleteFunc(closestPairs(all), func(p pair) bool {
		repeated := taken[p.head]
		taken[p.head] = true
		return repeated
	})
}

// mostInexact is how many of head's latest stacks are paired with a base in which something else changed too.
// With a component built nightly there are hundreds, and each would take a share of alpha.
const mostInexact = 10

// candidates lists the pairs that share a stack or, if none do, those in which least else changed.
func (q *question) candidates(bases, heads []*lineage.Cohort) (all []pair) {
	fewest, acrossMPIs := math.MaxInt, q.crossesMPIs()
	consider := func(bases []*lineage.Cohort, head *lineage.Cohort) {
		for _, base := range bases {
			if !acrossMPIs && !lineage.SameMPI(base.Stack, head.Stack) {
				continue
			}
			if p := q.ignored.pair(base, head); len(p.alsoChanged) <= fewest {
				all, fewest = append(all, p), len(p.alsoChanged)
			}
		}
	}
	rest := func(c *lineage.Cohort) uint64 { return lineage.Identity(q.ignored.strip("stack.", c.Stack)) }
	alike := map[uint64][]*lineage.Cohort{}
	for _, base := range bases {
		alike[rest(base)] = append(alike[rest(base)], base)
	}
	for _, head := range heads {
		consider(alike[rest(head)], head)
	}
	if len(all) > 0 {
		return all
	}
	latest := slices.SortedStableFunc(slices.Values(heads), func(a, b *lineage.Cohort) int { return b.Last().Compare(a.Last()) })
	for _, head := range latest[:min(len(latest), mostInexact)] {
		consider(bases, head)
	}
	return all
}

// closestPairs keeps the pairs in which least else changed.
// Where something did, each cohort is used once, in the order given.
func closestPairs(all []pair) (closest []pair) {
	fewest := math.MaxInt
	for _, p := range all {
		fewest = min(fewest, len(p.alsoChanged))
	}
	taken := map[*lineage.Cohort]bool{}
	for _, p := range all {
		if len(p.alsoChanged) == fewest && (fewest == 0 || !taken[p.head] && !taken[p.base]) {
			closest = append(closest, p)
			taken[p.head], taken[p.base] = true, true
		}
	}
	return closest
}

func count[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

func (p pair) sharedStack() map[string]string {
	shared := maps.Clone(p.head.Stack)
	for _, name := range lineage.Differences(p.base.Stack, p.head.Stack) {
		delete(shared, name)
	}
	return shared
}

// differences lists the stack and info entries whose values differ between the sides.
func (p pair) differences() []model.Difference {
	found := []model.Difference{}
	for _, name := range lineage.Differences(p.base.Stack, p.head.Stack) {
		found = append(found, model.Difference{Key: "stack." + name, Base: stated(p.base.Stack[name]), Head: stated(p.head.Stack[name])})
	}
	base, head := infoOf(p.base), infoOf(p.head)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(head))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if !maps.Equal(base[key], head[key]) && !slices.Contains(model.AttachmentKeys, key) {
			found = append(found, model.Difference{Key: "info." + key, Base: firstValues(base[key]), Head: firstValues(head[key])})
		}
	}
	return found
}

func infoOf(c *lineage.Cohort) map[string]map[string]bool {
	values := map[string]map[string]bool{}
	for _, launch := range c.Launches {
		for key, value := range launch.Info {
			if values[key] == nil {
				values[key] = map[string]bool{}
			}
			values[key][value] = true
		}
	}
	return values
}

// firstValues keeps a side with hundreds of jobs from listing as many links.
func firstValues(values map[string]bool) []string {
	const most = 10
	return append([]string{}, slices.Sorted(maps.Keys(values))[:min(most, len(values))]...)
}

func stated(value string) []string {
	if value == "" {
		return []string{}
	}
	return []string{value}
}

// onlyHosts names the hosts of a cohort that is one job on one set of them.
func onlyHosts(c *lineage.Cohort) string {
	first := c.Launches[0]
	if slices.ContainsFunc(c.Launches, func(launch model.Curve) bool {
		return launch.Job != first.Job || launch.Info["hosts"] != first.Info["hosts"]
	}) {
		return ""
	}
	return first.Info["hosts"]
}
