package analysis

import (
	"context"
	"maps"
	"slices"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/steps"
	"benchline/internal/model"
)

// Changes finds the lasting steps in a series' main line, oldest first. Each MPI
// implementation has a history of its own. Alpha is the chance that an unchanged
// history shows a step for the worse.
func Changes(ctx context.Context, series *model.Series, curves []model.Curve, options Options) ([]model.ChangePoint, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	histories := map[string][]model.Curve{}
	var previous *model.Context
	var mpi string
	for _, launch := range Launches(curves) {
		if launch.Context != previous {
			previous, mpi = launch.Context, implementation(launch.Stack)
		}
		if options.MainLine.Has(launch.Branch) {
			histories[mpi] = append(histories[mpi], launch)
		}
	}
	options.Alpha = options.alpha() / float64(max(1, len(histories)))
	points := []model.ChangePoint{}
	for _, name := range slices.Sorted(maps.Keys(histories)) {
		launches := histories[name]
		found, err := findSteps(ctx, series, launches, options)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			first := launches[s.at]
			point := model.ChangePoint{Time: first.Time, Run: first.Run, Cause: "drift", Versions: versionChanges(launches, s.at), Bands: s.bands}
			for i := range point.Bands {
				*point.Bands[i].P = min(1, *point.Bands[i].P*float64(len(histories)))
			}
			if len(point.Versions) > 0 {
				point.Cause = "version"
			}
			points = append(points, point)
		}
	}
	slices.SortStableFunc(points, func(a, b model.ChangePoint) int { return a.Time.Compare(b.Time) })
	return points, nil
}

type step struct {
	at    int
	bands []model.Band
}

func findSteps(ctx context.Context, series *model.Series, launches []model.Curve, options Options) ([]step, error) {
	g := grid.New(series.Better, launches)
	input := steps.Input{Launches: costsOf(g, launches), Boundary: make([]bool, len(launches)), Alpha: options.alpha()}
	input.Threshold, input.Rounding = options.limits(g, series, g.Values(spread(launches)))
	for i := 1; i < len(launches); i++ {
		input.Boundary[i] = launches[i].Context != launches[i-1].Context && len(versionChanges(launches, i)) > 0
	}
	found, err := steps.Find(ctx, input)
	all := make([]step, len(found))
	for i, s := range found {
		all[i].at = s.At
		for _, band := range s.Bands {
			if band.Tested {
				all[i].bands = append(all[i].bands, bandOf(g, band, band.P))
			}
		}
	}
	return all, err
}

// spread picks enough launches, from all over a history, to tell each size's usual value.
func spread(launches []model.Curve) (picked []model.Curve) {
	const enough = 200
	for i := 0; i < len(launches); i += 1 + len(launches)/enough {
		picked = append(picked, launches[i])
	}
	return picked
}

// versionChanges lists the components that have a new version from a launch on.
// Versions that merely take turns, as in a nightly matrix, are not new.
func versionChanges(launches []model.Curve, at int) []model.VersionChange {
	const turn = 8
	changes := []model.VersionChange{}
	if at == 0 {
		return changes
	}
	before, after := launches[max(0, at-turn):at], launches[at:min(len(launches), at+turn)]
	ran := func(launches []model.Curve, name, version string) bool {
		return slices.ContainsFunc(launches, func(c model.Curve) bool { return model.TrimTag(c.Stack[name]) == model.TrimTag(version) })
	}
	for _, name := range changed(launches[at-1].Stack, launches[at].Stack) {
		from, to := launches[at-1].Stack[name], launches[at].Stack[name]
		if from != "" && to != "" && (!ran(before, name, to) || !ran(after, name, from)) {
			changes = append(changes, model.VersionChange{Component: name, From: from, To: to})
		}
	}
	return changes
}
