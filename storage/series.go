package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// SeriesFilter picks series. The zero value picks all.
type SeriesFilter struct {
	System, Benchmark, Metric string
	// Labels must all be the series'. An empty value asks for the label to be absent.
	Labels       map[string]string
	HeadlineOnly bool
}

func (f SeriesFilter) matches(series *model.Series) bool {
	for key, value := range f.Labels {
		if series.Labels[key] != value {
			return false
		}
	}
	return (f.System == "" || f.System == series.System) && (f.Benchmark == "" || f.Benchmark == series.Benchmark) &&
		(f.Metric == "" || f.Metric == series.Metric) && (series.Headline || !f.HeadlineOnly)
}

// Series returns one series. A series exists for as long as it has a curve.
func (s *Store) Series(ctx context.Context, id string) (*model.SeriesSummary, error) {
	if key, ok := backend.ParseSeriesID(id); ok {
		summary, err := s.db.OneSeries(ctx, key)
		if err != nil {
			return nil, err
		}
		if summary != nil {
			return s.seriesOf(ctx, summary)
		}
	}
	return nil, model.Errorf(model.ErrNotFound, "there is no series %.80q; look it up in the list of series, as re-parsing or correcting runs can change its id", id)
}

// seriesOf lets only the main line vote where curves differ in their traits, so that no branch can turn a series over.
func (s *Store) seriesOf(ctx context.Context, summary *backend.Summary) (*model.SeriesSummary, error) {
	series, err := summary.Series()
	if err != nil || !summary.IsMixed() {
		return series, err
	}
	list, err := s.curveList(ctx, series.ID, CurveFilter{Outline: true})
	if err != nil {
		return nil, err
	}
	var votes []backend.Traits
	for i, curve := range list.Curves {
		if s.mainLine.Has(curve.Branch) {
			votes = append(votes, list.Traits[i])
		}
	}
	if len(votes) > 0 {
		backend.Vote(&series.Series, votes)
	}
	return series, nil
}

// ListSeries lists series by system, benchmark and id.
func (s *Store) ListSeries(ctx context.Context, filter SeriesFilter, page Page) ([]*model.SeriesSummary, string, error) {
	place, err := page.place("series")
	if err != nil {
		return nil, "", err
	}
	list, labels := []*model.SeriesSummary{}, maps.Clone(filter.Labels)
	maps.DeleteFunc(labels, func(key, value string) bool { return !backend.IsText(key, value) })
	if !backend.IsText(filter.System, filter.Benchmark, filter.Metric) {
		return list, "", nil
	}
	const mostAtOnce = 2000
	query := backend.SeriesQuery{
		System: filter.System, Benchmark: filter.Benchmark, Metric: filter.Metric, Labels: labels,
		HeadlineOnly: filter.HeadlineOnly, After: string(place), Limit: min(page.limit()+1, mostAtOnce),
	}
	for {
		summaries, err := s.db.Series(ctx, query)
		if err != nil {
			return nil, "", err
		}
		var series *model.SeriesSummary
		for _, summary := range summaries {
			if series, err = s.seriesOf(ctx, summary); err != nil {
				return nil, "", err
			}
			if !filter.matches(&series.Series) {
				continue
			}
			if len(list) == page.limit() {
				return list, cursorAt("series", []byte(backend.SeriesOrder(&list[len(list)-1].Series))), nil
			}
			list = append(list, series)
		}
		if len(summaries) < query.Limit {
			return list, "", nil
		}
		query.After, query.Limit = backend.SeriesOrder(&series.Series), mostAtOnce
	}
}

// Systems lists every system that has a run, by name. It reads no runs.
func (s *Store) Systems(ctx context.Context) ([]model.SystemSummary, error) {
	summaries, err := s.db.Systems(ctx)
	if err != nil {
		return nil, err
	}
	systems := make([]model.SystemSummary, len(summaries))
	for i, sum := range summaries {
		systems[i] = model.SystemSummary{
			Name: string(sum.Doc), Runs: int(sum.Count), Partial: int(sum.Marks[backend.MarkPartial]),
			Failed: int(sum.Marks[backend.MarkFailed]), Unparsed: int(sum.Marks[backend.MarkUnparsed]),
			LastRun: backend.Time(sum.Last), LastReceived: backend.Time(sum.Received),
		}
	}
	slices.SortFunc(systems, func(a, b model.SystemSummary) int { return strings.Compare(a.Name, b.Name) })
	return systems, nil
}

// Stacks lists each stack and branch that has curves or failures on a system,
// or on any if system is "", in the order of their first runs. It reads no runs.
func (s *Store) Stacks(ctx context.Context, system string) ([]model.StackSummary, error) {
	stacks := []model.StackSummary{}
	if !backend.IsText(system) {
		return stacks, nil
	}
	summaries, err := s.db.Stacks(ctx, system)
	if err != nil {
		return nil, err
	}
	distinct := map[string]*backend.Summary{}
	for _, summary := range summaries {
		if same := distinct[string(summary.Doc)]; same != nil {
			summary.Count, summary.Span = summary.Count+same.Count, summary.With(same.Span)
		}
		distinct[string(summary.Doc)] = summary
	}
	for _, sum := range slices.SortedFunc(maps.Values(distinct), func(a, b *backend.Summary) int {
		return cmp.Or(cmp.Compare(a.First, b.First), slices.Compare(a.Doc, b.Doc))
	}) {
		stack := model.StackSummary{Stack: map[string]string{}, Runs: int(sum.Count), First: backend.Time(sum.First), Last: backend.Time(sum.Last)}
		if json.Unmarshal(sum.Doc, &stack) != nil {
			return nil, backend.Damaged("the summary of a stack is malformed")
		}
		stacks = append(stacks, stack)
	}
	return stacks, nil
}
