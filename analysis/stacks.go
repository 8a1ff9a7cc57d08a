package analysis

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"time"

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

// family is what a series has in common with those that it can be paired with.
func (k keySet) family(series *model.Series) string {
	common := *series
	common.Labels, common.Params = k.strip("label.", series.Labels), k.strip("param.", series.Params)
	if k["system"] {
		common.System = ""
	}
	return common.Hash()
}

var digestSeed = maphash.MakeSeed()

// digest identifies a map's content within this process, without sorting or allocating.
func digest(entries map[string]string) (sum uint64) {
	for key, value := range entries {
		sum += maphash.Comparable(digestSeed, [2]string{key, value})
	}
	return sum
}

// changed lists the components in which two stacks differ, in order.
func changed(a, b map[string]string) []string {
	return slices.DeleteFunc(differing(a, b), func(name string) bool { return model.TrimTag(a[name]) == model.TrimTag(b[name]) })
}

// differing lists the keys under which two maps differ, in order.
func differing(a, b map[string]string) []string {
	names := []string{}
	for name, value := range a {
		if value != b[name] {
			names = append(names, name)
		}
	}
	for name := range b {
		if _, inBoth := a[name]; !inBoth {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// agree reports whether two stacks could be one, each known in part.
func agree(a, b map[string]string) bool {
	for name, version := range a {
		if other, inBoth := b[name]; inBoth && model.TrimTag(version) != model.TrimTag(other) {
			return false
		}
	}
	return !otherMPI(a, b)
}

func otherMPI(a, b map[string]string) bool {
	first, second := model.MPIOf(a), model.MPIOf(b)
	return first != "" && second != "" && first != second
}

// cohort is the launches of one series under one stack, in time order.
type cohort struct {
	stack    map[string]string
	launches []model.Curve
}

func (c *cohort) last() time.Time { return c.launches[len(c.launches)-1].Time }

// cohorts splits launches by stack, in order of first appearance.
func cohorts(launches []model.Curve) []*cohort {
	var (
		all      []*cohort
		current  *cohort
		previous *model.Context
		byStack  = map[uint64]*cohort{}
	)
	for _, launch := range launches {
		if launch.Context != previous {
			var key uint64
			for name, version := range launch.Stack {
				key += maphash.Comparable(digestSeed, [2]string{name, model.TrimTag(version)})
			}
			if current, previous = byStack[key], launch.Context; current == nil {
				current = &cohort{stack: model.OrEmpty(launch.Stack)}
				byStack[key], all = current, append(all, current)
			}
		}
		current.launches = append(current.launches, launch)
	}
	return all
}

// absorbUnstated joins each cohort to the one other that only says more of the
// same stack. In a folder of logs, often only some print their versions.
func absorbUnstated(all []*cohort) []*cohort {
	extends := func(long, short *cohort) bool {
		return len(long.stack) > len(short.stack) && len(changed(long.stack, short.stack)) == len(long.stack)-len(short.stack)
	}
	fullest := slices.DeleteFunc(slices.Clone(all), func(c *cohort) bool {
		return slices.ContainsFunc(all, func(other *cohort) bool { return extends(other, c) })
	})
	return slices.DeleteFunc(all, func(c *cohort) bool {
		homes := slices.DeleteFunc(slices.Clone(fullest), func(other *cohort) bool { return !extends(other, c) })
		if len(homes) == 1 {
			homes[0].launches = append(homes[0].launches, c.launches...)
			slices.SortStableFunc(homes[0].launches, byTime)
		}
		return len(homes) == 1
	})
}

// pair is two cohorts to compare, and the components that differ though no selector names them.
type pair struct {
	base, head  *cohort
	alsoChanged []string
}

// pairUp pairs the cohorts that share a stack or, if none do, those nearest to it.
func pairUp(bases, heads []*cohort, ignored keySet, acrossMPIs bool) []pair {
	var all []pair
	for _, head := range heads {
		for _, base := range bases {
			if !acrossMPIs && otherMPI(base.stack, head.stack) {
				continue
			}
			others := slices.DeleteFunc(changed(base.stack, head.stack), func(name string) bool { return ignored["stack."+name] })
			all = append(all, pair{base, head, others})
		}
	}
	slices.SortStableFunc(all, func(a, b pair) int {
		return cmp.Or(
			cmp.Compare(len(a.alsoChanged), len(b.alsoChanged)),
			cmp.Compare(len(changed(a.base.stack, a.head.stack)), len(changed(b.base.stack, b.head.stack))),
			b.head.last().Compare(a.head.last()), b.base.last().Compare(a.base.last()),
		)
	})
	var pairs []pair
	taken := map[*cohort]bool{}
	for _, p := range all {
		exact := len(p.alsoChanged) == 0
		if len(p.alsoChanged) == len(all[0].alsoChanged) && !taken[p.head] && (exact || !taken[p.base]) {
			pairs, taken[p.head], taken[p.base] = append(pairs, p), true, true
		}
	}
	return pairs
}

func (p pair) sharedStack() map[string]string {
	shared := maps.Clone(p.head.stack)
	for _, name := range changed(p.base.stack, p.head.stack) {
		delete(shared, name)
	}
	return shared
}

// differences lists the stack and info entries whose values differ between the sides.
func (p pair) differences() []model.Difference {
	found := []model.Difference{}
	for _, name := range changed(p.base.stack, p.head.stack) {
		found = append(found, model.Difference{Key: "stack." + name, Base: stated(p.base.stack[name]), Head: stated(p.head.stack[name])})
	}
	base, head := p.base.info(), p.head.info()
	keys := slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(head))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if !maps.Equal(base[key], head[key]) {
			found = append(found, model.Difference{Key: "info." + key, Base: firstValues(base[key]), Head: firstValues(head[key])})
		}
	}
	return found
}

func (c *cohort) info() map[string]map[string]bool {
	values := map[string]map[string]bool{}
	for _, launch := range c.launches {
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
func (c *cohort) onlyHosts() string {
	first := c.launches[0]
	if slices.ContainsFunc(c.launches, func(launch model.Curve) bool {
		return launch.Job != first.Job || launch.Info["hosts"] != first.Info["hosts"]
	}) {
		return ""
	}
	return first.Info["hosts"]
}
