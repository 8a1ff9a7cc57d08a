package analysis

import (
	"cmp"
	"context"
	"slices"
	"time"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
	"benchline/analysis/internal/steps"
	"benchline/internal/model"
)

// Changes finds the lasting steps in a series' main line, oldest first. Each MPI
// implementation has a history of its own, and so have versions that take turns.
// Alpha is the chance that an unchanged series shows a step for the worse. Steps
// gate nothing, so its default here is 0.015: at most 3 histories in 100 show a false one of either kind.
func Changes(ctx context.Context, series *model.Series, curves []model.Curve, options Options) ([]model.ChangePoint, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	mainLine := slices.DeleteFunc(Launches(curves), func(launch model.Curve) bool { return !options.MainLine.Has(launch.Branch) })
	histories := slices.DeleteFunc(lanes(mainLine), func(lane []model.Curve) bool { return len(lane) < 2*shift.Enough })
	options.Alpha = cmp.Or(options.Alpha, defaultStepAlpha) / float64(max(1, len(histories)))
	var all []laneChange
	for _, launches := range histories {
		found, err := findSteps(ctx, series, launches, options)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			first := launches[s.at]
			point := model.ChangePoint{Time: first.Time, Run: first.Run, Cause: "drift", Versions: versionChanges(launches, s.at), Bands: s.bands}
			for _, band := range point.Bands {
				*band.P = min(1, *band.P*float64(len(histories)))
			}
			if len(point.Versions) > 0 {
				point.Cause = "version"
			}
			all = append(all, laneChange{point, model.MPIOf(first.Stack), launches[s.at-1].Time})
		}
	}
	slices.SortStableFunc(all, func(a, b laneChange) int { return a.Time.Compare(b.Time) })
	points := []model.ChangePoint{}
	for i, change := range all {
		if !slices.ContainsFunc(all[max(0, i-len(histories)+1):i], change.repeats) {
			points = append(points, change.ChangePoint)
		}
	}
	return points, ctx.Err()
}

// laneChange is a change point of one lane, which came some time after lastBefore.
type laneChange struct {
	model.ChangePoint
	mpi        string
	lastBefore time.Time
}

// repeats reports whether an earlier change in another lane is the same event.
func (c laneChange) repeats(earlier laneChange) bool {
	return c.mpi == earlier.mpi && earlier.Time.After(c.lastBefore) && slices.Equal(c.Versions, earlier.Versions) &&
		c.Bands[0].Kind == earlier.Bands[0].Kind && overlap(c.Bands, earlier.Bands)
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
			all[i].bands = append(all[i].bands, bandOf(g, band, band.P))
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

// versionChanges lists the components whose version a launch changes. That a version is stated at last is no change.
func versionChanges(launches []model.Curve, at int) []model.VersionChange {
	changes := []model.VersionChange{}
	before, after := launches[at-1].Stack, launches[at].Stack
	for _, name := range changed(before, after) {
		if before[name] != "" && after[name] != "" {
			changes = append(changes, model.VersionChange{Component: name, From: before[name], To: after[name]})
		}
	}
	return changes
}
