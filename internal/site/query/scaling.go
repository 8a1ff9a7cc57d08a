package query

import (
	"context"
	"net/url"

	"benchline/analysis"
	"benchline/internal/model"
)

// ParseScaling reads a layout over ranks or nodes from query parameters. It ignores those that it does not know.
func ParseScaling(values url.Values) (analysis.ScalingRequest, error) {
	ranking, err := ParseRanking(values)
	p := parameters{values, err}
	request := analysis.ScalingRequest{RankRequest: ranking, Over: values.Get("over"), Sizes: p.sizes()}
	return request, p.err
}

// Scale lays benchmarks out against the number of ranks or nodes.
func (s *Service) Scale(ctx context.Context, request analysis.ScalingRequest) (*model.Scaling, error) {
	return limited(ctx, s, func(ctx context.Context) (*model.Scaling, error) {
		source, err := s.prepare(ctx, &request.Request)
		if err != nil {
			return nil, err
		}
		return analysis.Scale(ctx, source, request)
	})
}
