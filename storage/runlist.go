package storage

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// RunFilter picks runs. The zero value picks all.
type RunFilter struct {
	System, Benchmark string
	Status            model.Status
	Excluded          *bool
	Selector          model.Selector
	// Search holds words that must each occur, in any case, in the run's id, file,
	// metadata, benchmarks, params or reasons for failing. The raw text is not searched.
	Search string
	// MainLine, if set, keeps the runs that are on it.
	MainLine *model.MainLine
	// Series, if set, keeps the runs that count in the series with this id.
	Series string
}

// IsZero reports whether the filter picks every run.
func (f RunFilter) IsZero() bool {
	return f.System+f.Benchmark+string(f.Status)+strings.TrimSpace(f.Search)+f.Series == "" && f.Excluded == nil && f.MainLine == nil && f.Selector.IsZero()
}

// searchTime is how long one call of Runs looks for matches. It is a variable for tests.
var searchTime = 2 * time.Second

// pageBytes bounds the memory of a page of large runs: their points and their JSON.
const pageBytes, pointBytes = 16_000_000, 16

// Runs lists runs by Time, newest first. A page ends early, and may even be
// empty, if its runs are very large or two seconds of search did not fill it.
// Only an empty cursor means that there are no more.
func (s *Store) Runs(ctx context.Context, filter RunFilter, page Page) ([]*model.Run, string, error) {
	query, err := filter.query(page)
	if err != nil {
		return nil, "", err
	}
	runs, matches := []*model.Run{}, filter.matcher()
	if !backend.IsText(query.System) {
		return runs, "", nil
	}
	var last backend.Position
	size, deadline := 0, time.Now().Add(searchTime)
	for {
		candidates, next, err := s.candidates(ctx, filter, query)
		if err != nil {
			return nil, "", err
		}
		for _, stored := range candidates {
			run, err := stored.Decode()
			if err != nil {
				return nil, "", err
			}
			if !matches(run) {
				continue
			}
			if len(runs) == page.limit() || size >= pageBytes {
				return runs, runCursor(last), nil
			}
			runs, size = append(runs, run), size+pointBytes*countPoints(run)+codec.RunTextBytes(stored.Doc)
			last = backend.Position{Time: run.Time.UnixMicro(), Run: stored.ID}
		}
		if next == nil {
			return runs, "", nil
		}
		if time.Now().After(deadline) {
			return runs, runCursor(*next), nil
		}
		query.Before, query.Limit = *next, max(query.Limit, 500)
	}
}

func (s *Store) candidates(ctx context.Context, filter RunFilter, query backend.RunQuery) ([]*backend.Stored, *backend.Position, error) {
	text, named := filter.Selector.Value("run")
	if !named {
		return s.db.Runs(ctx, query)
	}
	id, ok := backend.ParseRunID(text)
	if !ok {
		return nil, nil, nil
	}
	stored, err := s.db.Run(ctx, id)
	if stored == nil {
		return nil, nil, err
	}
	return []*backend.Stored{stored}, nil, err
}

func runCursor(position backend.Position) string {
	return cursorAt("runs", append(codec.AppendInts(nil, position.Time), position.Run[:]...))
}

func (f RunFilter) query(page Page) (backend.RunQuery, error) {
	since, until := bounds(f.Selector.Since, f.Selector.Until)
	query := backend.RunQuery{
		System: f.System, Status: string(f.Status), Excluded: f.Excluded,
		Since: since, Before: backend.Position{Time: until}, Limit: page.limit() + 1,
	}
	if f.Status != "" && !slices.Contains(statuses, f.Status) {
		return query, errStatus(f.Status)
	}
	if f.System == "" {
		query.System, _ = f.Selector.Value("system")
	}
	query.Signature.Add("benchmark", f.Benchmark)
	for _, term := range f.Selector.Terms {
		query.Signature.Add(term.Key, term.Value)
	}
	place, err := page.place("runs")
	if place != nil {
		r := codec.NewReader(place)
		if at := r.Int(); at < until {
			query.Before.Time = at
			copy(query.Before.Run[:], r.Rest())
		}
	}
	return query, err
}

// bounds returns a stretch of time in microseconds, where a zero time is no bound.
func bounds(since, until time.Time) (from, to int64) {
	roundUp := func(t time.Time, unbounded int64) int64 {
		if t.IsZero() {
			return unbounded
		}
		return t.Add(time.Microsecond - 1).UnixMicro()
	}
	return roundUp(since, math.MinInt64), roundUp(until, math.MaxInt64)
}

func (f RunFilter) matcher() func(*model.Run) bool {
	words := strings.Fields(strings.ToLower(f.Search))
	return func(run *model.Run) bool {
		return (f.System == "" || run.System == f.System) && (f.Status == "" || run.Status == f.Status) &&
			(f.Excluded == nil || *f.Excluded == (run.Excluded != nil)) &&
			(f.Benchmark == "" || hasBenchmark(run, f.Benchmark)) && f.Selector.MatchesRun(run) && hasWords(run, words) &&
			(f.MainLine == nil || f.MainLine.Has(run.Branch)) &&
			(f.Series == "" || slices.ContainsFunc(run.Curves(), func(c model.SeriesCurve) bool { return c.Series.ID == f.Series }))
	}
}

func hasBenchmark(run *model.Run, name string) bool {
	return run.Benchmark == name ||
		slices.ContainsFunc(run.Tables, func(t model.Table) bool { return t.Benchmark == name }) ||
		slices.ContainsFunc(run.Failures, func(f model.Failure) bool { return f.Benchmark == name })
}

func hasWords(run *model.Run, words []string) bool {
	if len(words) == 0 {
		return true
	}
	var text []byte
	add := func(fields ...string) {
		for _, field := range fields {
			text = append(append(text, field...), '\n')
		}
	}
	addEntries := func(all ...map[string]string) {
		for _, entries := range all {
			for key, value := range entries {
				add(key + "=" + value)
			}
		}
	}
	add(run.ID, run.File, run.System, run.Branch, run.Commit, run.Job, run.Launch, run.Benchmark)
	addEntries(run.Labels, run.Params, run.Stack, run.Info)
	for _, table := range run.Tables {
		add(table.Benchmark)
		add(table.Hosts...)
		addEntries(table.Params, table.Labels, table.Info)
	}
	for _, failure := range run.Failures {
		add(failure.Benchmark, failure.Reason)
	}
	text = bytes.ToLower(text)
	return !slices.ContainsFunc(words, func(word string) bool { return !bytes.Contains(text, []byte(word)) })
}

func countPoints(run *model.Run) (points int) {
	for _, table := range run.Tables {
		for _, metric := range table.Metrics {
			points += len(metric.Points)
		}
	}
	return points
}
