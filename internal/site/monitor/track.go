package monitor

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"benchline/internal/model"
)

const (
	// fewestLaunches a side are needed before any test.
	fewestLaunches = 3
	// A side is full at sideLaunches, or later if it then has fewer than sideJobs
	// jobs. No launch after that changes its test, which is what bounds the looks.
	sideLaunches, sideJobs, mostLaunches = 30, 6, 120
	// recentTracks and recentLaunches bound the search for new claims in a long history.
	recentTracks, recentLaunches = 100, 200
	// fewestBuilds short-lived stacks make a rolling track.
	fewestBuilds = 4
)

// track is a series' launches under one stack, in time order. A rolling track
// instead holds all the launches of an MPI whose builds come and go.
type track struct {
	key      string
	stack    stack
	rolling  bool
	launches []model.Curve
	// cuts are the indexes at which the level changed, in order.
	cuts []int
	// bases are the tracks that this one is a new version of.
	bases []*track
}

func (t *track) first() time.Time { return t.launches[0].Time }
func (t *track) last() time.Time  { return t.launches[len(t.launches)-1].Time }

// from is the index of the first launch at or after a time.
func (t *track) from(moment time.Time) int {
	return sort.Search(len(t.launches), func(i int) bool { return !t.launches[i].Time.Before(moment) })
}

func (t *track) find(id string) int {
	run := runOf(id)
	return slices.IndexFunc(t.launches, func(launch model.Curve) bool { return launch.Run == run && launchID(launch) == id })
}

func (t *track) cut(index int) {
	if at, known := slices.BinarySearch(t.cuts, index); !known && index > 0 {
		t.cuts = slices.Insert(t.cuts, at, index)
	}
}

// segment gives the bounds of the stretch without a cut that holds a launch.
func (t *track) segment(index int) (start, end int) {
	start, end = 0, len(t.launches)
	next := sort.SearchInts(t.cuts, index+1)
	if next > 0 {
		start = t.cuts[next-1]
	}
	if next < len(t.cuts) {
		end = t.cuts[next]
	}
	return start, end
}

// starting is the side that starts with a launch.
func (t *track) starting(index int) []model.Curve {
	_, end := t.segment(index)
	return nearest(t.launches[index:end], t.launches[index].Time)
}

// ending is the side that ends just before a launch.
func (t *track) ending(index int) []model.Curve {
	start, _ := t.segment(index - 1)
	return nearest(t.launches[start:index], t.launches[index-1].Time.Add(time.Microsecond))
}

// nearest makes a side of the launches that ran closest to a moment.
func nearest(launches []model.Curve, moment time.Time) []model.Curve {
	end := sort.Search(len(launches), func(i int) bool { return !launches[i].Time.Before(moment) })
	start, jobs := end, map[string]bool{}
	for n := 0; n < min(len(launches), mostLaunches) && (n < sideLaunches || len(jobs) < sideJobs); n++ {
		taken := end
		if end == len(launches) || start > 0 && moment.Sub(launches[start-1].Time) < launches[end].Time.Sub(moment) {
			start--
			taken = start
		} else {
			end++
		}
		jobs[cmp.Or(launches[taken].Job, "\x00"+strconv.Itoa(taken))] = true
	}
	return launches[start:end]
}

func launchID(launch model.Curve) string { return launch.Run + "/" + strconv.Itoa(launch.Table) }

// history is a series' main line, sorted into tracks.
type history struct {
	launches []model.Curve
	byKey    map[string]*track
	// stacks are the tracks of all stacks, by their last launch.
	stacks []*track
	// tested are the recent stacks that have enough launches for a test.
	tested  []*track
	rolling []*track
	order   versionOrder
}

func newHistory(launches []model.Curve) *history {
	h := &history{launches: launches, byKey: map[string]*track{}}
	firsts := firstRuns{}
	var current *track
	for _, launch := range launches {
		if current == nil || !maps.Equal(current.stack, launch.Stack) {
			key := stackKey(launch.Stack)
			if current = h.byKey[key]; current == nil {
				current = &track{key: key, stack: launch.Stack}
				h.byKey[key], h.stacks = current, append(h.stacks, current)
				firsts.add(launch.Stack, launch.Time)
			}
		}
		current.launches = append(current.launches, launch)
	}
	h.order = firsts.order()
	slices.SortStableFunc(h.stacks, func(a, b *track) int { return a.last().Compare(b.last()) })

	builds := map[string]int{}
	for _, t := range h.stacks {
		if len(t.launches) >= fewestLaunches {
			h.tested = append(h.tested, t)
		} else {
			builds[model.MPIOf(t.stack)]++
		}
	}
	h.tested = h.tested[max(len(h.tested)-recentTracks, 0):]
	h.linkVersions()
	for _, mpi := range slices.Sorted(maps.Keys(builds)) {
		if builds[mpi] >= fewestBuilds {
			h.addRolling(mpi)
		}
	}
	return h
}

func (h *history) addRolling(mpi string) {
	t := &track{key: "rolling " + mpi, rolling: true}
	t.launches = slices.DeleteFunc(slices.Clone(h.launches), func(launch model.Curve) bool { return model.MPIOf(launch.Stack) != mpi })
	h.byKey[t.key], h.rolling = t, append(h.rolling, t)
}

// isBuild reports whether a launch's stack has too few launches for a step.
func (h *history) isBuild(launch model.Curve) bool {
	return len(h.byKey[stackKey(launch.Stack)].launches) < fewestLaunches
}

// linkVersions gives each track its bases: for each component, the track that has
// its previous version and is otherwise alike; failing all, the closest older stack.
func (h *history) linkVersions() {
	for _, component := range slices.Sorted(maps.Keys(h.order)) {
		if len(h.order[component]) < 2 {
			continue
		}
		alike := map[string][]*track{}
		for _, t := range h.tested {
			if t.stack[component] != "" {
				rest := stackSelector(t.stack).Without("stack." + component).String()
				alike[rest] = append(alike[rest], t)
			}
		}
		for _, line := range alike {
			slices.SortFunc(line, func(a, b *track) int {
				return cmp.Compare(h.order.rank(component, a.stack[component]), h.order.rank(component, b.stack[component]))
			})
			for i, t := range line[1:] {
				t.bases = append(t.bases, line[i])
			}
		}
	}
	for _, t := range h.tested {
		if len(t.bases) == 0 {
			if base := h.closestOlder(t); base != nil {
				t.bases = []*track{base}
			}
		}
	}
}

func (h *history) closestOlder(head *track) (closest *track) {
	fewest := 0
	for _, t := range h.tested {
		up, down := h.order.moves(t.stack, head.stack)
		moved := len(changes(t.stack, head.stack))
		// With a component added or taken back, only time can say which stack is the older.
		isOlder := up > 0 && down == 0 || moved > down && t.last().Before(head.first())
		if !isOlder || !sameMPI(t.stack, head.stack) {
			continue
		}
		if closest == nil || h.order.succeeds(closest.stack, t.stack) || !h.order.succeeds(t.stack, closest.stack) && moved <= fewest {
			closest, fewest = t, moved
		}
	}
	return closest
}

// recall finds the launches that a claim recorded, less any that are gone.
func (h *history) recall(s side) []model.Curve {
	wanted := map[string]bool{}
	for _, id := range s.Launches {
		wanted[id] = true
		wanted[runOf(id)] = true
	}
	var launches []model.Curve
	for _, launch := range h.launches {
		if wanted[launch.Run] && wanted[launchID(launch)] {
			launches = append(launches, launch)
		}
	}
	return launches
}

func runOf(launchID string) string {
	run, _, _ := strings.Cut(launchID, "/")
	return run
}

// record describes launches that are selected by time, and by their track's stack.
func record(t *track, launches []model.Curve) side {
	selector := stackSelector(t.stack)
	selector.Since, selector.Until = launches[0].Time, launches[len(launches)-1].Time.Add(time.Microsecond)
	s := side{Selector: selector.String(), Track: t.key}
	for _, launch := range launches {
		s.Launches = append(s.Launches, launchID(launch))
	}
	return s
}
