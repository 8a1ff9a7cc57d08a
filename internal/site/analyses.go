package site

import (
	"context"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/paste"
	"benchline/internal/site/auth"
	"benchline/internal/site/query"
)

// within runs a query on the view's systems alone.
func within[Request, Result any](ctx context.Context, v *View, system string, run func(*query.Service, context.Context, Request) (*Result, error), request Request) (*Result, error) {
	if _, err := v.narrow(system); err != nil {
		return nil, err
	}
	return run(v.site.Query.Within(v.Systems), ctx, request)
}

// Compare judges head against base.
func (v *View) Compare(ctx context.Context, request analysis.Request) (*model.Comparison, error) {
	return within(ctx, v, request.System, (*query.Service).Compare, request)
}

// Matrix judges each cell of two components or labels against a base.
func (v *View) Matrix(ctx context.Context, request analysis.MatrixRequest) (*model.Matrix, error) {
	return within(ctx, v, request.System, (*query.Service).Matrix, request)
}

// Rank says which values of some keys are best at each size.
func (v *View) Rank(ctx context.Context, request analysis.RankRequest) (*model.Ranking, error) {
	return within(ctx, v, request.System, (*query.Service).Rank, request)
}

// Scale lays benchmarks out against the number of ranks or nodes.
func (v *View) Scale(ctx context.Context, request analysis.ScalingRequest) (*model.Scaling, error) {
	return within(ctx, v, request.System, (*query.Service).Scale, request)
}

// Nodes finds the slow nodes and links of a sweep.
func (v *View) Nodes(ctx context.Context, request analysis.NodesRequest) (*model.Sweep, error) {
	return within(ctx, v, request.System, (*query.Service).Nodes, request)
}

// ComparePaste judges the two variants in a text. It stores nothing, and reads no system's data.
func (v *View) ComparePaste(ctx context.Context, text []byte, request analysis.Request) (*model.Comparison, []model.Warning, error) {
	if err := v.Require(auth.Read); err != nil {
		return nil, nil, err
	}
	read := func(text []byte) (*model.Run, error) { return v.site.Ingest.Preview(ctx, text, model.Metadata{}, nil) }
	return paste.Compare(ctx, read, text, request)
}
