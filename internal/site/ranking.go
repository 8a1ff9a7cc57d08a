package site

import (
	"context"

	"benchline/analysis"
	"benchline/internal/model"
)

// Rank says which values of some keys are best at each size.
func (v *View) Rank(ctx context.Context, request analysis.RankRequest) (*model.Ranking, error) {
	if _, err := v.narrow(request.System); err != nil {
		return nil, err
	}
	return v.site.Query.Within(v.Systems).Rank(ctx, request)
}

// Scale lays benchmarks out against the number of ranks or nodes.
func (v *View) Scale(ctx context.Context, request analysis.ScalingRequest) (*model.Scaling, error) {
	if _, err := v.narrow(request.System); err != nil {
		return nil, err
	}
	return v.site.Query.Within(v.Systems).Scale(ctx, request)
}
