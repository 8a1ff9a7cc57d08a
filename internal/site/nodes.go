package site

import (
	"context"

	"benchline/analysis"
	"benchline/internal/model"
)

// Nodes finds the slow nodes and links of a sweep.
func (v *View) Nodes(ctx context.Context, request analysis.NodesRequest) (*model.Sweep, error) {
	if _, err := v.narrow(request.System); err != nil {
		return nil, err
	}
	return v.site.Query.Within(v.Systems).Nodes(ctx, request)
}
