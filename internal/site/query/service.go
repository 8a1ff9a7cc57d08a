// Package query answers questions about stored runs: it reads the store and
// hands the curves to the analysis.
package query

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"benchline/analysis"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/site/admit"
	"benchline/storage"
)

// DefaultTimeout bounds one query unless Options say otherwise.
const DefaultTimeout = time.Minute

const (
	maxWait  = 10 * time.Second
	pageSize = 1000
)

// Options configure a Service.
type Options struct {
	Store    *storage.Store
	MainLine model.MainLine
	Timeout  time.Duration
}

// Service answers queries, a few at a time and each within a time limit.
type Service struct {
	store    *storage.Store
	mainLine model.MainLine
	timeout  time.Duration
	gate     *admit.Gate
	rules    storage.Records[Rules]
	systems  []string
	searches *searches
}

// New makes a Service.
func New(options Options) *Service {
	return &Service{
		store:    options.Store,
		mainLine: options.MainLine,
		timeout:  cmp.Or(options.Timeout, DefaultTimeout),
		gate:     admit.NewGate("queries", int64(2*runtime.GOMAXPROCS(0)), maxWait),
		rules:    storage.RecordsOf[Rules](options.Store, "settings"),
		searches: newSearches(),
	}
}

// Within returns a Service whose sources hold only the given systems, or all if none is given.
func (s *Service) Within(systems []string) *Service {
	within := *s
	within.systems = systems
	return &within
}

// MainLine returns the branches that count in trends, baselines and findings.
func (s *Service) MainLine() model.MainLine { return s.mainLine }

// Changes finds the change points of a series' main line.
func (s *Service) Changes(ctx context.Context, series *model.Series) ([]model.ChangePoint, error) {
	curves, err := s.store.Curves(ctx, series.ID, storage.CurveFilter{})
	if err != nil {
		return nil, err
	}
	return s.changesIn(ctx, series, curves)
}

func (s *Service) changesIn(ctx context.Context, series *model.Series, curves []model.Curve) ([]model.ChangePoint, error) {
	return limited(ctx, s, func(ctx context.Context) ([]model.ChangePoint, error) {
		options, err := s.Options(ctx)
		if err != nil {
			return nil, err
		}
		return analysis.Changes(ctx, series, curves, options)
	})
}

// Source gives the analysis the series that pass a filter.
func (s *Service) Source(ctx context.Context, filter storage.SeriesFilter) (analysis.Source, error) {
	series, err := s.series(ctx, filter)
	if err != nil {
		return analysis.Source{}, err
	}
	return s.sourceOf(ctx, filter.System, series)
}

func (s *Service) series(ctx context.Context, filter storage.SeriesFilter) (series []*model.Series, err error) {
	err = s.EachSeries(ctx, filter, func(one *model.Series) { series = append(series, one) })
	return series, err
}

// EachSeries visits the series that pass a filter.
func (s *Service) EachSeries(ctx context.Context, filter storage.SeriesFilter, visit func(*model.Series)) error {
	for page := (storage.Page{Limit: pageSize}); ; {
		summaries, next, err := s.store.ListSeries(ctx, filter, page)
		for _, summary := range summaries {
			if !s.hides(summary.System) {
				visit(&summary.Series)
			}
		}
		if err != nil || next == "" {
			return err
		}
		page.Cursor = next
	}
}

// sourceOf adds the failures of a system, or of all if it is empty.
func (s *Service) sourceOf(ctx context.Context, system string, series []*model.Series) (analysis.Source, error) {
	load := func(filter storage.CurveFilter) func(*model.Series) ([]model.Curve, error) {
		return func(series *model.Series) ([]model.Curve, error) { return s.store.Curves(ctx, series.ID, filter) }
	}
	failures, err := s.store.Failures(ctx, storage.FailureFilter{System: system, Unreadable: true})
	descriptions := func() ([]model.Description, error) { return s.store.Descriptions(ctx, system) }
	return analysis.Source{
		Series:   series,
		Failures: slices.DeleteFunc(failures, func(f model.RunFailure) bool { return s.hides(f.System) }),
		Outline:  load(storage.CurveFilter{Outline: true}),
		Curves:   lineage.Described(load(storage.CurveFilter{}), descriptions),
	}, err
}

func (s *Service) hides(system string) bool {
	return len(s.systems) > 0 && !slices.Contains(s.systems, system)
}

func limited[T any](ctx context.Context, s *Service, query func(context.Context) (T, error)) (result T, err error) {
	if err := s.gate.Enter(ctx, 1); err != nil {
		return result, err
	}
	defer s.gate.Leave(1)
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if result, err = query(ctx); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = model.Errorf(model.ErrBusy, "the query took longer than the limit of %s; narrow it by system or benchmark, or raise --query-timeout", s.timeout)
	}
	return result, err
}
