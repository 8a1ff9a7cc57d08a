package query

import (
	"context"
	"fmt"
	"hash/maphash"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"benchline/internal/model"
	"benchline/storage"
)

const (
	rememberedSearches = 512
	// maxSearchWait is how long RecentChanges waits.
	maxSearchWait = 1500 * time.Millisecond
)

// searches remembers the change points of the histories looked at lately, so
// that zooming or choosing another size does not search again.
type searches struct {
	mutex sync.Mutex
	known *lru.Cache[uint64, *search]
	seed  maphash.Seed
}

// search has its results once done is closed.
type search struct {
	done    chan struct{}
	changes []model.ChangePoint
	err     error
}

func newSearches() *searches {
	known, _ := lru.New[uint64, *search](rememberedSearches) // only a size below 1 fails
	return &searches{known: known, seed: maphash.MakeSeed()}
}

// fingerprint covers all that change points depend on.
func (s *searches) fingerprint(seriesID, rules string, curves []model.Curve) uint64 {
	var hash maphash.Hash
	hash.SetSeed(s.seed)
	fmt.Fprintf(&hash, "%q%q", seriesID, rules)
	var last *model.Context
	for _, curve := range curves {
		if curve.Context != last {
			last = curve.Context
			fmt.Fprintf(&hash, "%q%q%q%q%q%q%t", last.Stack, last.Branch, last.Commit, last.Job, last.Info, last.InternalsID, last.Internals == nil)
		}
		hash.WriteString(curve.Run)
		hash.WriteString(curve.Launch)
		maphash.WriteComparable(&hash, curve.Time.UnixMicro())
		for i, value := range curve.Values {
			maphash.WriteComparable(&hash, [2]float64{float64(curve.Sizes[i]), value})
		}
	}
	return hash.Sum64()
}

// start joins the search under a key, or begins it. One that fails is forgotten.
func (s *searches) start(key uint64, find func() ([]model.ChangePoint, error)) *search {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if running, known := s.known.Get(key); known {
		return running
	}
	started := &search{done: make(chan struct{})}
	s.known.Add(key, started)
	go func() {
		defer close(started.done)
		defer func() {
			if cause := recover(); cause != nil {
				started.err = model.Bug(cause)
			}
			if started.err != nil {
				s.known.Remove(key)
			}
		}()
		started.changes, started.err = find()
	}()
	return started
}

// RecentChanges is Changes for someone who browses: it remembers its results, which must not be changed.
// A long search fails as busy, and goes on for the next call.
func (s *Service) RecentChanges(ctx context.Context, series *model.Series) ([]model.ChangePoint, error) {
	rules, err := s.Rules(ctx)
	if err != nil {
		return nil, err
	}
	curves, err := s.store.Curves(ctx, series.ID, storage.CurveFilter{})
	if err != nil {
		return nil, err
	}
	search := s.searches.start(s.searches.fingerprint(series.ID, rules.Text, curves), func() ([]model.ChangePoint, error) {
		return s.changesIn(context.WithoutCancel(ctx), series, curves)
	})
	select {
	case <-search.done:
		return search.changes, search.err
	case <-time.After(maxSearchWait):
		return nil, model.Errorf(model.ErrBusy, "the search for change points is still running; load the page again in a moment")
	}
}
