package monitor

import (
	"maps"
	"slices"
	"time"

	"benchline/internal/model"
)

type stack = map[string]string

// stackKey is equal for equal stacks.
func stackKey(s stack) string {
	return stackSelector(s).String()
}

func stackSelector(s stack) model.Selector {
	var selector model.Selector
	for _, component := range slices.Sorted(maps.Keys(s)) {
		selector.Terms = append(selector.Terms, model.Term{Key: "stack." + component, Value: model.TrimTag(s[component])})
	}
	return selector
}

// sameMPI is false only where both stacks name an implementation, and they differ.
func sameMPI(a, b stack) bool {
	x, y := model.MPIOf(a), model.MPIOf(b)
	return x == y || x == "" || y == ""
}

// changes lists the components of head that base lacks or has in another version.
func changes(base, head stack) []model.VersionChange {
	var moved []model.VersionChange
	for _, component := range slices.Sorted(maps.Keys(head)) {
		if from, to := model.TrimTag(base[component]), model.TrimTag(head[component]); from != to {
			moved = append(moved, model.VersionChange{Component: component, From: from, To: to})
		}
	}
	return moved
}

// describeTargets names where changes lead, as "UCX 1.16.0".
func describeTargets(moved []model.VersionChange) string {
	targets := stack{}
	for _, change := range moved {
		targets[change.Component] = change.To
	}
	return model.DescribeStack(targets)
}

// firstRuns notes when each version of each component first ran.
type firstRuns map[string]map[string]time.Time

func (f firstRuns) add(s stack, ran time.Time) {
	for component, version := range s {
		if f[component] == nil {
			f[component] = map[string]time.Time{}
		}
		if first, seen := f[component][model.TrimTag(version)]; !seen || ran.Before(first) {
			f[component][model.TrimTag(version)] = ran
		}
	}
}

// versionOrder ranks each component's versions, oldest first.
type versionOrder map[string]map[string]int

func (f firstRuns) order() versionOrder {
	order := versionOrder{}
	for component, firsts := range f {
		order[component] = map[string]int{}
		for rank, version := range model.OrderVersions(firsts) {
			order[component][version] = rank
		}
	}
	return order
}

func (o versionOrder) rank(component, version string) int {
	return o[component][model.TrimTag(version)]
}

// moves counts the shared components that are newer, and older, in head than in base.
func (o versionOrder) moves(base, head stack) (up, down int) {
	for component, version := range head {
		if from, shared := base[component]; shared {
			switch distance := o.rank(component, version) - o.rank(component, from); {
			case distance > 0:
				up++
			case distance < 0:
				down++
			}
		}
	}
	return up, down
}

// succeeds reports whether head is base, or a later state of it.
func (o versionOrder) succeeds(base, head stack) bool {
	_, down := o.moves(base, head)
	return down == 0 && sameMPI(base, head)
}
