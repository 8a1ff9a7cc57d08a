package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// CurveFilter narrows a series' curves. The zero value asks for all, whole.
type CurveFilter struct {
	// Since is inclusive and Until exclusive; zero means unbounded.
	Since, Until time.Time
	// Outline leaves Sizes and Values nil.
	Outline bool
}

// Curves returns a series' curves by time, run and table: none for an unknown
// series. It reads no runs. Equal contexts are one value, which must not be changed.
func (s *Store) Curves(ctx context.Context, seriesID string, filter CurveFilter) ([]model.Curve, error) {
	list, err := s.curveList(ctx, seriesID, filter)
	if err != nil {
		return nil, err
	}
	return list.Curves, nil
}

func (s *Store) curveList(ctx context.Context, seriesID string, filter CurveFilter) (*backend.CurveList, error) {
	list := backend.CurveList{Outline: filter.Outline, Curves: []model.Curve{}}
	if id, ok := backend.ParseSeriesID(seriesID); ok {
		since, until := bounds(filter.Since, filter.Until)
		if err := s.db.Curves(ctx, id, since, until, &list); err != nil {
			return nil, err
		}
	}
	contexts, err := s.contexts.load(ctx, list.Contexts)
	if err != nil {
		return nil, err
	}
	if !filter.Outline {
		if err := s.contexts.addInternals(ctx, contexts); err != nil {
			return nil, err
		}
	}
	for i, id := range list.Contexts {
		list.Curves[i].Context = contexts[id]
	}
	return &list, nil
}

// Fingerprints returns those of a series' curves, in the order of Curves and at a fraction of its cost.
func (s *Store) Fingerprints(ctx context.Context, seriesID string) ([]backend.Fingerprint, error) {
	id, ok := backend.ParseSeriesID(seriesID)
	if !ok {
		return nil, nil
	}
	var list backend.FingerprintList
	since, until := bounds(time.Time{}, time.Time{})
	err := s.db.Curves(ctx, id, since, until, &list)
	return list.Fingerprints, err
}

// HashOf is the hash in the fingerprint of a curve with these values.
func HashOf(values []float64) uint64 { return backend.HashOf(values) }

// FailureFilter picks failures. The zero value picks all that there is evidence of.
type FailureFilter struct {
	System string
	Since  time.Time
	// Unreadable adds the output that only stops, or cannot be read.
	Unreadable bool
}

// Failures returns the failures of runs that are not excluded, by time and run. It reads no runs.
// They may share their maps.
func (s *Store) Failures(ctx context.Context, filter FailureFilter) ([]model.RunFailure, error) {
	return s.withoutSeries(ctx, filter, false)
}

// Descriptions returns the runs of a system, or of all, that only describe the libraries. It reads no runs.
func (s *Store) Descriptions(ctx context.Context, system string) (all []model.Description, err error) {
	entries, err := s.withoutSeries(ctx, FailureFilter{System: system}, true)
	for _, entry := range entries {
		all = append(all, model.Description{Origin: entry.Origin, System: entry.System, Labels: entry.Labels})
	}
	return all, err
}

// withoutSeries reads the failures, or the descriptions that share their index.
func (s *Store) withoutSeries(ctx context.Context, filter FailureFilter, descriptions bool) ([]model.RunFailure, error) {
	if !backend.IsText(filter.System) {
		return []model.RunFailure{}, nil
	}
	since, _ := bounds(filter.Since, time.Time{})
	entries, err := s.db.Failures(ctx, filter.System, since)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b backend.Entry) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), slices.Compare(a.Run[:], b.Run[:]), cmp.Compare(a.Ordinal, b.Ordinal))
	})
	failures, contextIDs := []model.RunFailure{}, []backend.ContextID(nil)
	decoder := backend.FailureDecoder{}
	for _, entry := range entries {
		failure, id, err := decoder.Decode(entry)
		if err != nil {
			return nil, err
		}
		if descriptions == (failure.Status == model.Complete && failure.Reason == "") && (filter.Unreadable || !failure.Unreadable) {
			failures, contextIDs = append(failures, failure), append(contextIDs, id)
		}
	}
	contexts, err := s.contexts.load(ctx, contextIDs)
	if err == nil && descriptions {
		err = s.contexts.addInternals(ctx, contexts)
	}
	if err != nil {
		return nil, err
	}
	for i, id := range contextIDs {
		failures[i].Context = contexts[id]
	}
	return failures, nil
}

// contextCache keeps decoded contexts. An id is a hash of the content, so no
// entry can go stale, whatever other servers write.
type contextCache struct {
	db    backend.Backend
	cache *lru.Cache[backend.ContextID, *model.Context]
	// shared holds the choices and settings that contexts refer to.
	shared *lru.Cache[string, *model.Internals]
}

// The cache holds at most 16 MiB of text, and about 4 MiB of usual contexts.
const (
	cachedContexts     = 4096
	largestCachedBytes = 4 << 10
	// A configuration takes about 200 KiB.
	cachedInternals = 64
)

func newContextCache(db backend.Backend) *contextCache {
	cache, _ := lru.New[backend.ContextID, *model.Context](cachedContexts) // It fails only for a size below 1.
	shared, _ := lru.New[string, *model.Internals](cachedInternals)
	return &contextCache{db, cache, shared}
}

func (c *contextCache) load(ctx context.Context, ids []backend.ContextID) (map[backend.ContextID]*model.Context, error) {
	contexts := map[backend.ContextID]*model.Context{}
	var missing []backend.ContextID
	for _, id := range ids {
		if _, seen := contexts[id]; seen {
			continue
		}
		if contexts[id], _ = c.cache.Get(id); contexts[id] == nil {
			missing = append(missing, id)
		}
	}
	if len(missing) == 0 {
		return contexts, nil
	}
	stored, err := c.db.Contexts(ctx, missing)
	if err != nil {
		return nil, err
	}
	for _, id := range missing {
		text, err := backend.Decompress(stored[id], "the stack and info of a run")
		if err != nil {
			return nil, err
		}
		contexts[id] = new(model.Context)
		if backend.ContextIDOf(text) != id || json.Unmarshal(text, contexts[id]) != nil {
			return nil, backend.Damaged("context %x is malformed", id)
		}
		if len(text) <= largestCachedBytes {
			c.cache.Add(id, contexts[id])
		}
	}
	return contexts, nil
}
