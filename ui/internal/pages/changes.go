package pages

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"benchline/internal/model"
)

const (
	rememberedSearches = 512
	// searchPatience is how long a page waits for change points before it is drawn without them.
	searchPatience = 1500 * time.Millisecond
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

func newSearches() (*searches, error) {
	known, err := lru.New[uint64, *search](rememberedSearches)
	return &searches{known: known, seed: maphash.MakeSeed()}, err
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
			fmt.Fprintf(&hash, "%q", *last)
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

// changePoints returns those of a series that the visitor may see, or says why there are none to show.
// The result is shared, so it must not be changed.
func (v *visit) changePoints(seriesID string, curves []model.Curve) (changes []model.ChangePoint, lacking string) {
	rules, err := v.Site.Query.Rules(v.ctx)
	if err != nil {
		return nil, v.explain(err)
	}
	view, ctx := v.view, context.WithoutCancel(v.ctx)
	search := v.searches.start(v.searches.fingerprint(seriesID, rules.Text, curves), func() ([]model.ChangePoint, error) {
		return view.Changes(ctx, seriesID)
	})
	select {
	case <-search.done:
	case <-time.After(searchPatience):
		return nil, "the search for change points is still running; load the page again in a moment"
	}
	if search.err != nil {
		return nil, v.explain(search.err)
	}
	return search.changes, ""
}

// ofKeptMPI leaves out the change points of the implementations that a trend leaves out.
func ofKeptMPI(changes []model.ChangePoint, where model.Selector) []model.ChangePoint {
	isKept := func(stack map[string]string) bool {
		version, named := where.Value("stack." + model.MPIOf(stack))
		return !named || version != ""
	}
	return slices.DeleteFunc(slices.Clone(changes), func(change model.ChangePoint) bool { return !slices.ContainsFunc(change.Stacks, isKept) })
}
