package query

import (
	"cmp"
	"context"
	"errors"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/storage"
)

// Compare judges head against base.
func (s *Service) Compare(ctx context.Context, request analysis.Request) (*model.Comparison, error) {
	return analyse(ctx, s, analysis.Compare, &request, &request)
}

// Matrix judges each cell of two components or labels against a base.
func (s *Service) Matrix(ctx context.Context, request analysis.MatrixRequest) (*model.Matrix, error) {
	return analyse(ctx, s, analysis.Matrix, &request, &request.Request)
}

// Rank says which values of some keys are best at each size.
func (s *Service) Rank(ctx context.Context, request analysis.RankRequest) (*model.Ranking, error) {
	return analyse(ctx, s, analysis.Rank, &request, &request.Request)
}

// Scale lays benchmarks out against the number of ranks or nodes.
func (s *Service) Scale(ctx context.Context, request analysis.ScalingRequest) (*model.Scaling, error) {
	return analyse(ctx, s, analysis.Scale, &request, &request.Request)
}

// Nodes judges a sweep, under the site's rules unless the request brings its own.
func (s *Service) Nodes(ctx context.Context, request analysis.NodesRequest) (*model.Sweep, error) {
	return limited(ctx, s, func(ctx context.Context) (*model.Sweep, error) {
		site, err := s.Options(ctx)
		if err != nil {
			return nil, err
		}
		request.Rules = cmp.Or(request.Rules, site.Rules)
		source, err := s.Source(ctx, storage.SeriesFilter{System: request.System, Benchmark: request.Benchmark})
		if err != nil {
			return nil, err
		}
		return analysis.Nodes(ctx, source, request)
	})
}

// analyse runs an analysis on the store. common points at the analysis.Request within request.
func analyse[Request, Result any](ctx context.Context, s *Service, run func(context.Context, analysis.Source, Request) (*Result, error), request *Request, common *analysis.Request) (*Result, error) {
	return limited(ctx, s, func(ctx context.Context) (*Result, error) {
		source, err := s.prepare(ctx, common)
		if err != nil {
			return nil, err
		}
		return run(ctx, source, *request)
	})
}

// prepare completes a request with the site's settings, and finds its source.
// The request's own rules, if any, replace the site's.
func (s *Service) prepare(ctx context.Context, request *analysis.Request) (analysis.Source, error) {
	site, err := s.Options(ctx)
	if err != nil {
		return analysis.Source{}, err
	}
	request.MainLine, request.Rules = site.MainLine, cmp.Or(request.Rules, site.Rules)

	if request.SeriesID != "" {
		series, err := s.store.Series(ctx, request.SeriesID)
		if errors.Is(err, model.ErrNotFound) || err == nil && s.hides(series.System) {
			err = model.Errorf(model.ErrNotFound, "there is no series %q; GET /api/v1/series lists them", request.SeriesID)
		}
		if err != nil {
			return analysis.Source{}, err
		}
		return s.sourceOf(ctx, series.System, []*model.Series{&series.Series})
	}
	source, err := s.Source(ctx, storage.SeriesFilter{System: request.System, Benchmark: request.Benchmark})
	if err != nil || request.System == "" && request.Benchmark == "" {
		return source, err
	}
	// With all series at hand, the analysis can say what exists instead, and which rules match nothing.
	if len(source.Series)+len(source.Failures) == 0 || request.Rules != nil && len(request.Rules.Unmatched(source.Series)) > 0 {
		source.Series, err = s.series(ctx, storage.SeriesFilter{})
	}
	return source, err
}
