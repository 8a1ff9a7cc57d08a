package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/storage"
)

// What a component can be pinned to, besides a version.
const (
	AnyVersion = "*"
	NoVersion  = "-"
)

// FocusRequest says which part of a history someone wants to see. What it leaves open is chosen for them.
type FocusRequest struct {
	TrendRequest
	// MPI is the implementation to keep, where several ran.
	MPI string
	// Pins keep components at one version, at NoVersion or at AnyVersion.
	Pins map[string]string
	// Changes are the series' change points, if they are known.
	Changes []model.ChangePoint
}

// Focus is a request for a trend that sets like against like, with what else could have been chosen.
type Focus struct {
	TrendRequest
	// Components are those that the history can be laid out by, and Branches those off the main line.
	Components, Branches []string
	// MPI is the one of MPIs that is kept. Both are empty unless there is a choice.
	MPI  string
	MPIs []string
	Pins []Pin
	// Pooled are the components of which several versions are still mixed.
	Pooled []string
	// Changes are the change points that the kept launches show.
	Changes []ShownChange
	// Measured are the sizes of the last launch that is kept.
	Measured []model.Size
}

// Pin is a component that can be kept at one version while a trend follows another.
type Pin struct {
	Component, Chosen string
	// Versions are newest first.
	Versions []string
	// Optional says that some launches lack the component.
	Optional bool
}

// ShownChange is a change point as some launches show it. Time and Run are those of the first of them to change.
type ShownChange struct {
	model.ChangePoint
	// Index is its place among the series' change points.
	Index int
	// Borrowed says that its size was measured under a stack that is not among those launches.
	Borrowed bool
}

// Focus settles what a request leaves open.
func (s *Service) Focus(ctx context.Context, series *model.Series, request FocusRequest) (*Focus, error) {
	return limited(ctx, s, func(ctx context.Context) (*Focus, error) {
		curves, err := s.store.Curves(ctx, series.ID, storage.CurveFilter{})
		if err != nil {
			return nil, err
		}
		f := &Focus{TrendRequest: request.TrendRequest}
		launches := f.keepBranch(lineage.Launches(curves), s.mainLine)
		ran := firstRunsOf(launches)
		f.Components = slices.Sorted(maps.Keys(ran))
		f.By = cmp.Or(f.By, usualLayout(launches, ran, request.Changes))
		launches = f.keepMPI(launches, request.MPI)
		launches = f.pin(launches, request.Pins)

		mainLine := s.mainLine
		if !mainLine.Has(f.Branch) {
			mainLine = model.MainLine{f.Branch}
		}
		launches = lineage.Select(series, launches, f.Where, mainLine)
		if f.By != ByTime {
			launches = slices.DeleteFunc(launches, func(launch model.Curve) bool { return launch.Stack[f.By] == "" })
		}
		f.Pooled = pooledComponents(launches, f.By)
		if s.mainLine.Has(f.Branch) {
			f.Changes = shownChanges(request.Changes, launches, ran.Order(), f.By == ByTime)
		}
		if len(launches) > 0 {
			f.Measured = launches[len(launches)-1].Sizes
		}
		return f, nil
	})
}

// keepBranch keeps the branch asked for, or the main line, or failing that the branch that ran last.
func (f *Focus) keepBranch(launches []model.Curve, mainLine model.MainLine) []model.Curve {
	branches := map[string]bool{}
	for _, launch := range launches {
		if !mainLine.Has(launch.Branch) {
			branches[launch.Branch] = true
		}
	}
	f.Branches = slices.Sorted(maps.Keys(branches))
	if f.Branch == "" {
		f.Branch, _ = f.Where.Value("branch")
	}
	if f.Branch == "" && len(launches) > 0 && !slices.ContainsFunc(launches, func(c model.Curve) bool { return mainLine.Has(c.Branch) }) {
		f.Branch = launches[len(launches)-1].Branch
	}
	return slices.DeleteFunc(launches, func(c model.Curve) bool {
		return c.Branch != f.Branch && (!mainLine.Has(f.Branch) || !mainLine.Has(c.Branch))
	})
}

func firstRunsOf(launches []model.Curve) lineage.FirstRuns {
	ran := lineage.FirstRuns{}
	for _, cohort := range lineage.Cohorts(launches) {
		ran.Add(cohort.Stack, cohort.First())
	}
	return ran
}

// usualLayout is by time where only that shows a change, and otherwise by the component with the most versions.
// Those that a change follows come first.
// Stacks that took turns are not shown by time, which would mix them.
func usualLayout(launches []model.Curve, ran lineage.FirstRuns, changes []model.ChangePoint) string {
	if slices.ContainsFunc(changes, func(c model.ChangePoint) bool { return len(c.Versions) == 0 }) && !lineage.TookTurns(launches) {
		return ByTime
	}
	var followed []string
	for _, change := range changes {
		for _, version := range change.Versions {
			followed = append(followed, version.Component)
		}
	}
	if by := busiestComponent(followed, ran); by != ByTime {
		return by
	}
	return busiestComponent(slices.Sorted(maps.Keys(ran)), ran)
}

// keepMPI keeps one implementation: that of the axis, or the one asked for, or the last to run.
func (f *Focus) keepMPI(launches []model.Curve, asked string) []model.Curve {
	implementations := slices.DeleteFunc(slices.Clone(f.Components), func(component string) bool { return !model.IsMPI(component) })
	if len(implementations) < 2 {
		return launches
	}
	if model.IsMPI(f.By) || !slices.Contains(implementations, asked) {
		asked = f.By
	}
	mpi, launches := keepOneMPI(launches, asked)
	if !model.IsMPI(f.By) {
		f.MPI, f.MPIs = mpi, implementations
	}
	kept := firstRunsOf(launches)
	for _, other := range implementations {
		if kept[other] == nil {
			f.Where = f.Where.With("stack."+other, "")
		}
	}
	return launches
}

// pin keeps each component but the axis at the version asked for, or at one that hides no step.
func (f *Focus) pin(launches []model.Curve, asked map[string]string) []model.Curve {
	ran, all := firstRunsOf(launches), lineage.Cohorts(launches)
	for _, component := range slices.Sorted(maps.Keys(ran)) {
		key := "stack." + component
		pin := Pin{Component: component, Chosen: asked[component], Versions: ran.Versions(component)}
		slices.Reverse(pin.Versions)
		pin.Optional = slices.ContainsFunc(all, func(c *lineage.Cohort) bool { return c.Stack[component] == "" })
		if version, named := f.Where.Value(key); named && pin.Chosen == "" {
			pin.Chosen = cmp.Or(version, NoVersion)
		}
		if component == f.By || pin.Chosen == "" && !pin.Optional && len(pin.Versions) == 1 {
			continue
		}
		if pin.Chosen == "" {
			pin.Chosen = spanningVersion(launches, f.By, pin)
		}
		f.Pins, f.Where = append(f.Pins, pin), f.Where.Without(key)
		if pin.Chosen == AnyVersion {
			continue
		}
		term := model.Term{Key: key, Value: pin.Chosen}
		if pin.Chosen == NoVersion {
			term.Value = ""
		}
		f.Where = f.Where.With(key, term.Value)
		launches = slices.DeleteFunc(slices.Clone(launches), func(c model.Curve) bool { return !term.Accepts(c.Stack[component]) })
	}
	return launches
}

// spanningVersion is a component's newest version that ran with every version on the axis, or failing that any.
func spanningVersion(launches []model.Curve, by string, pin Pin) string {
	with := partners(launches, by, pin.Component)
	for _, version := range pin.Versions {
		if by != ByTime && !slices.ContainsFunc(with, func(partners map[string]bool) bool { return !partners[version] }) {
			return version
		}
	}
	return AnyVersion
}

func pooledComponents(launches []model.Curve, by string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(firstRunsOf(launches))), func(component string) bool {
		return !slices.ContainsFunc(partners(launches, by, component), func(partners map[string]bool) bool { return len(partners) > 1 })
	})
}

// partners lists, for each version on the axis, the component's versions that ran with it. Time is one version.
func partners(launches []model.Curve, by, component string) []map[string]bool {
	with := map[string]map[string]bool{}
	for _, cohort := range lineage.Cohorts(launches) {
		if step := model.TrimTag(cohort.Stack[by]); step != "" || by == ByTime {
			if with[step] == nil {
				with[step] = map[string]bool{}
			}
			with[step][model.TrimTag(cohort.Stack[component])] = true
		}
	}
	return slices.Collect(maps.Values(with))
}

// shownChanges keeps the change points that have launches on both of their sides.
// By time, a step of version shows only if the older ran first, and the two did not take turns.
func shownChanges(changes []model.ChangePoint, launches []model.Curve, order lineage.Order, byTime bool) (shown []ShownChange) {
	cohorts, mixed := lineage.Cohorts(launches), byTime && lineage.TookTurns(launches)
	for i, change := range changes {
		before := slices.IndexFunc(cohorts, func(cohort *lineage.Cohort) bool { return precedes(cohort, change, order) })
		if before < 0 || mixed && len(change.Versions) > 0 {
			continue
		}
		one := ShownChange{ChangePoint: change, Index: i, Borrowed: true}
		var first *model.Curve
		for _, cohort := range cohorts {
			stack := slices.IndexFunc(change.Stacks, func(s lineage.Stack) bool { return len(lineage.Differences(s, cohort.Stack)) == 0 })
			at := 0
			if len(change.Versions) == 0 {
				at = lineage.Search(cohort.Launches, change.Time)
			}
			if stack < 0 || at == len(cohort.Launches) {
				continue
			}
			one.Borrowed = one.Borrowed && stack > 0
			if first == nil || cohort.Launches[at].Time.Before(first.Time) {
				first = &cohort.Launches[at]
			}
		}
		if first != nil && (!byTime || cohorts[before].First().Before(first.Time)) {
			one.Time, one.Run = first.Time, first.Run
			shown = append(shown, one)
		}
	}
	return shown
}

func precedes(cohort *lineage.Cohort, change model.ChangePoint, order lineage.Order) bool {
	if len(change.Versions) == 0 {
		return cohort.First().Before(change.Time)
	}
	return slices.ContainsFunc(change.Versions, func(v model.VersionChange) bool {
		return order.Before(v.Component, cohort.Stack[v.Component], v.To)
	})
}
