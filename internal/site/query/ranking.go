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
	request.Head, request.Expect = p.selector("where"), map[string][]string{}
	ranking := analysis.RankRequest{Request: request}
	for _, key := range p.keys("by") {
		ranking.By = append(ranking.By, rankedKey(key))
	}
	for key, list := range p.lists("only") {
		if ranking.Expect[rankedKey(key)] = list; !slices.Contains(ranking.By, rankedKey(key)) {
			p.fail("only lists values of %s, which is not in by; add it there, or narrow the runs with where", key)
		}
	}
	return ranking, p.err
}

// rankedKey knows the keys that a selector would take for components.
func rankedKey(key string) string {
	for _, own := range []string{model.ByMPI, model.ByStack, model.ByLabels} {
		if key == "stack."+own {
			return own
		}
	}
	return key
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
