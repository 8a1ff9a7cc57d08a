package lineage

import (
	"slices"
	"time"

	"benchline/internal/model"
)

// FirstRuns notes when each version of each component first ran.
type FirstRuns map[string]map[string]time.Time

// Add notes that a stack ran at a time.
func (f FirstRuns) Add(stack Stack, ran time.Time) {
	for component, version := range stack {
		if f[component] == nil {
			f[component] = map[string]time.Time{}
		}
		version = model.TrimTag(version)
		if first, seen := f[component][version]; !seen || ran.Before(first) {
			f[component][version] = ran
		}
	}
}

// Versions lists a component's versions, oldest first.
func (f FirstRuns) Versions(component string) []string { return model.OrderVersions(f[component]) }

// Order ranks the versions.
func (f FirstRuns) Order() Order {
	order := Order{}
	for component := range f {
		order[component] = map[string]int{}
		for rank, version := range f.Versions(component) {
			order[component][version] = rank
		}
	}
	return order
}

// Order ranks each component's versions, oldest first. The zero value knows only the order of releases.
type Order map[string]map[string]int

// Before reports whether one version of a component is known to be older than another.
func (o Order) Before(component, a, b string) bool {
	first, knowsA := o[component][model.TrimTag(a)]
	second, knowsB := o[component][model.TrimTag(b)]
	if knowsA && knowsB {
		return first < second
	}
	return model.IsRelease(a) && model.IsRelease(b) && model.CompareVersions(a, b) < 0
}

// Succeeds reports whether head is base or a later state of it: no component is older, and the MPI is the same.
func (o Order) Succeeds(base, head Stack) bool {
	for component, version := range head {
		if from, shared := base[component]; shared && o.Before(component, version, from) {
			return false
		}
	}
	return SameMPI(base, head)
}

// Intersect returns the ranges of versions that two lists of changes share.
// A change is the range after From, up to and including To.
func (o Order) Intersect(a, b []model.VersionChange) (shared []model.VersionChange) {
	for _, x := range a {
		for _, y := range b {
			before := func(first, second string) bool { return o.Before(x.Component, first, second) }
			if x.Component != y.Component || x.From != y.From && x.To != y.To && (!before(x.From, y.To) || !before(y.From, x.To)) {
				continue
			}
			if before(x.From, y.From) {
				x.From = y.From
			}
			if before(y.To, x.To) {
				x.To = y.To
			}
			shared = append(shared, x)
		}
	}
	return shared
}

// Includes reports whether a stack comes after the start of every change.
func (o Order) Includes(stack Stack, changes []model.VersionChange) bool {
	return !slices.ContainsFunc(changes, func(c model.VersionChange) bool { return !o.Before(c.Component, c.From, stack[c.Component]) })
}

// Distance counts the versions that some changes span.
func (o Order) Distance(changes []model.VersionChange) (versions int) {
	for _, change := range changes {
		versions += o[change.Component][change.To] - o[change.Component][change.From]
	}
	return versions
}
