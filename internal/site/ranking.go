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
