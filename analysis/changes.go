package analysis

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// Changes finds the lasting steps in a series' main line, oldest first: one for each cause.
// They include every step that a finding can rest on.
// Alpha is the chance that an unchanged series shows a step for the worse.
// Steps gate nothing, so its default here is 0.015: at most 3 histories in 100 show a false one of either kind.
func Changes(ctx context.Context, series *model.Series, curves []model.Curve, options Options) ([]model.ChangePoint, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	t := newTracer(ctx, series, lineage.OnMainLine(curves, options.MainLine), options, cmp.Or(options.Alpha, defaultStepAlpha))
	if options.Alpha == 0 {
		t.alsoAdmits = (*change).couldRaise
	}
	causes, err := t.trace()
	points := []model.ChangePoint{}
	for _, c := range causes {
		point := changePointOf(series, c)
		// What made some sizes slower and others faster is one step.
		i := slices.IndexFunc(points, func(p model.ChangePoint) bool {
			return slices.Equal(p.Versions, point.Versions) && (len(p.Versions) > 0 || p.Run == point.Run)
		})
		if i < 0 {
			points = append(points, point)
			continue
		}
		if c.kind() == model.Worse {
			points[i], point = point, points[i]
		}
		points[i].Bands = model.RankBands(series.Better, slices.Concat(points[i].Bands, point.Bands))
	}
	slices.SortStableFunc(points, func(a, b model.ChangePoint) int { return a.Time.Compare(b.Time) })
	return points, err
}

func changePointOf(series *model.Series, c *cause) model.ChangePoint {
	first := c.first()
	point := model.ChangePoint{Time: first.Time, Run: first.Run, Cause: "drift", Versions: []model.VersionChange{}}
	if len(c.versions) > 0 && c.lead().symptom != model.Creep {
		point.Cause, point.Versions = "version", c.versions
	}
	for _, band := range explained(series, c.lead().bands, c.lead().base, c.lead().head) {
		// The caller may change what it gets, and these are remembered.
		band.P, band.LowPct, band.HighPct = copyOf(band.P), copyOf(band.LowPct), copyOf(band.HighPct)
		point.Bands = append(point.Bands, band)
	}
	for _, own := range c.changes {
		if !slices.ContainsFunc(point.Stacks, func(known lineage.Stack) bool { return maps.Equal(known, own.to.Stack) }) {
			point.Stacks = append(point.Stacks, own.to.Stack)
		}
	}
	return point
}

func copyOf(number *float64) *float64 {
	if number == nil {
		return nil
	}
	return new(*number)
}
