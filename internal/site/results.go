package site

import (
	"context"
	"slices"

	"benchline/internal/model"
	"benchline/internal/site/auth"
	"benchline/internal/site/query"
	"benchline/storage"
)

func seriesSystem(series *model.SeriesSummary) string { return series.System }

// ListSystems lists the systems that have runs.
func (v *View) ListSystems(ctx context.Context) ([]model.SystemSummary, error) {
	if err := v.Require(auth.Read); err != nil {
		return nil, err
	}
	systems, err := v.site.Store.Systems(ctx)
	return slices.DeleteFunc(systems, func(s model.SystemSummary) bool { return !v.Sees(s.Name) }), err
}

// Stacks lists the stacks and branches that ran on a system, or on any. For a
// view of several systems, one may be listed once for each.
func (v *View) Stacks(ctx context.Context, system string) ([]model.StackSummary, error) {
	system, err := v.narrow(system)
	if err != nil {
		return nil, err
	}
	systems := []string{system}
	if system == "" && len(v.Systems) > 0 {
		systems = v.Systems
	}
	all := []model.StackSummary{}
	for _, system := range systems {
		stacks, err := v.site.Store.Stacks(ctx, system)
		if err != nil {
			return nil, err
		}
		all = append(all, stacks...)
	}
	return all, nil
}

// ListSeries lists series, by system and benchmark.
func (v *View) ListSeries(ctx context.Context, filter storage.SeriesFilter, page storage.Page) (series []*model.SeriesSummary, next string, err error) {
	if filter.System, err = v.narrow(filter.System); err != nil {
		return nil, "", err
	}
	return visiblePage(v, page, seriesSystem, func(page storage.Page) ([]*model.SeriesSummary, string, error) {
		return v.site.Store.ListSeries(ctx, filter, page)
	})
}

// Series returns one series.
func (v *View) Series(ctx context.Context, id string) (*model.SeriesSummary, error) {
	return get(ctx, v, "series", id, seriesSystem, v.site.Store.Series)
}

// Trend lays out a series' history.
func (v *View) Trend(ctx context.Context, id string, request query.TrendRequest) (*query.Trend, error) {
	series, err := v.Series(ctx, id)
	if err != nil {
		return nil, err
	}
	return v.site.Query.Trend(ctx, &series.Series, request)
}

// Focus settles what a request for a trend leaves open, so that the trend sets like against like.
func (v *View) Focus(ctx context.Context, id string, request query.FocusRequest) (*query.Focus, error) {
	series, err := v.Series(ctx, id)
	if err != nil {
		return nil, err
	}
	return v.site.Query.Focus(ctx, &series.Series, request)
}

// RecentChanges is Changes from memory, or fails as busy while they are sought. The result must not be changed.
func (v *View) RecentChanges(ctx context.Context, id string) ([]model.ChangePoint, error) {
	series, err := v.Series(ctx, id)
	if err != nil {
		return nil, err
	}
	return v.site.Query.RecentChanges(ctx, &series.Series)
}

// Changes finds a series' change points.
func (v *View) Changes(ctx context.Context, id string) ([]model.ChangePoint, error) {
	series, err := v.Series(ctx, id)
	if err != nil {
		return nil, err
	}
	return v.site.Query.Changes(ctx, &series.Series)
}
