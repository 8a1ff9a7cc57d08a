package query

import (
	"context"
	"net/url"
	"slices"

	"benchline/analysis"
	"benchline/internal/model"
)

// ParseRanking reads a ranking from query parameters. It ignores those that it does not know.
func ParseRanking(values url.Values) (analysis.RankRequest, error) {
	request, err := parseRequest(values)
	p := parameters{values, err}
	request.Head, request.Expect = p.selector("where"), p.lists("only")
	ranking := analysis.RankRequest{Request: request, By: p.keys("by")}
	for key := range request.Expect {
		if !slices.Contains(ranking.By, key) {
			p.fail("only lists values of %s, which is not ranked by; add it to by, or narrow the runs with where", key)
		}
	}
	return ranking, p.err
}

// Rank says which values of some keys are best, under the site's rules unless the request brings its own.
func (s *Service) Rank(ctx context.Context, request analysis.RankRequest) (*model.Ranking, error) {
	return limited(ctx, s, func(ctx context.Context) (*model.Ranking, error) {
		source, err := s.prepare(ctx, &request.Request)
		if err != nil {
			return nil, err
		}
		return analysis.Rank(ctx, source, request)
	})
}
