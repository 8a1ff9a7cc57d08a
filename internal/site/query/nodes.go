package query

import (
	"cmp"
	"context"
	"net/url"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/storage"
)

// ParseNodes reads a question about a sweep from query parameters. It ignores those that it does not know.
func ParseNodes(values url.Values) (analysis.NodesRequest, error) {
	r, err := parseRequest(values)
	p := parameters{values, err}
	request := analysis.NodesRequest{System: r.System, Benchmark: r.Benchmark, Metric: r.Metric, Labels: r.Labels, Job: values.Get("job"), Options: r.Options}
	if text := values.Get("until"); text != "" {
		request.Until, err = model.ParseTime(text)
		p.check("until", err)
	}
	return request, p.err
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
