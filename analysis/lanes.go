package analysis

import (
	"maps"
	"slices"
	"strconv"

	"benchline/internal/model"
)

// lanes splits launches into the histories that run side by side: one for each
// MPI implementation, and one for each of the versions that take turns, as in a
// nightly matrix. Mixed, they would show a step wherever their shares changed.
func lanes(launches []model.Curve) (all [][]model.Curve) {
	for _, history := range partition(launches, func(c model.Curve) string { return model.MPIOf(c.Stack) }) {
		turns := takingTurns(history)
		names := slices.Sorted(maps.Keys(turns))
		all = append(all, partition(history, func(c model.Curve) (lane string) {
			for _, name := range names {
				lane += strconv.Itoa(turns[name][model.TrimTag(c.Stack[name])]) + " "
			}
			return lane
		})...)
	}
	return all
}

// partition groups launches by a name that depends on their context alone.
func partition(launches []model.Curve, name func(model.Curve) string) (groups [][]model.Curve) {
	places, at := map[string]int{}, 0
	for i, launch := range launches {
		if i == 0 || launch.Context != launches[i-1].Context {
			key, known := name(launch), false
			if at, known = places[key]; !known {
				at, places[key], groups = len(groups), len(groups), append(groups, nil)
			}
		}
		groups[at] = append(groups[at], launch)
	}
	return groups
}

// tenure is when a version ran, and in how many unbroken spells.
type tenure struct {
	version             string
	first, last, spells int
}

// alternates leaves out an upgrade that was rolled back and tried again.
func (t *tenure) alternates(other *tenure) bool {
	return t.first < other.last && other.first < t.last && min(t.spells, other.spells) >= 2 && max(t.spells, other.spells) >= 3
}

// takingTurns numbers the lane of each version, for the components that need more than one.
func takingTurns(launches []model.Curve) map[string]map[string]int {
	tenures, known, current := map[string][]*tenure{}, map[[2]string]*tenure{}, map[string]*tenure{}
	for i, launch := range launches {
		for name, version := range launch.Stack {
			key := [2]string{name, model.TrimTag(version)}
			if known[key] == nil {
				known[key] = &tenure{version: key[1], first: i}
				tenures[name] = append(tenures[name], known[key])
			}
			if known[key].last = i; current[name] != known[key] {
				current[name] = known[key]
				current[name].spells++
			}
		}
	}
	turns := map[string]map[string]int{}
	for name, all := range tenures {
		if numbers, count := assignLanes(all); count > 1 {
			turns[name] = numbers
		}
	}
	return turns
}

// assignLanes has each version continue the most similar lane that it does not alternate with.
func assignLanes(tenures []*tenure) (numbers map[string]int, count int) {
	type lane struct {
		newest  string
		running []*tenure
	}
	var all []lane
	numbers = map[string]int{}
	for _, t := range tenures {
		best := -1
		for i := range all {
			all[i].running = slices.DeleteFunc(all[i].running, func(other *tenure) bool { return other.last < t.first })
			if !slices.ContainsFunc(all[i].running, t.alternates) && (best < 0 || commonStart(all[i].newest, t.version) > commonStart(all[best].newest, t.version)) {
				best = i
			}
		}
		if best < 0 {
			best, all = len(all), append(all, lane{})
		}
		numbers[t.version], all[best] = best, lane{t.version, append(all[best].running, t)}
	}
	return numbers, len(all)
}

func commonStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}
