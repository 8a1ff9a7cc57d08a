package ingest

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"benchline/internal/model"
	"benchline/internal/words"
	"benchline/storage"
)

const (
	rememberedCurves = 1 << 16
	// recentLaunches say which sizes are usual, if at least fewestLaunches of them agree.
	recentLaunches, fewestLaunches = 15, 3
	// seriesPerUpload bounds how many histories one upload reads.
	seriesPerUpload = 8
	// staleAfter is when a history is read again, for what other servers have stored.
	staleAfter = 10 * time.Minute
)

// history holds an upload against the earlier launches of its series.
// It is a cache: a series is read once, and then follows the uploads.
type history struct {
	store *storage.Store

	mutex  sync.Mutex
	series *simplelru.LRU[string, *seriesHistory]
	// curves holds, by a hash of its values, a run that has each curve that was lately uploaded or looked for.
	curves *simplelru.LRU[uint64, string]
	// arriving holds the uploads that are not stored yet.
	arriving map[string]arrival
}

type seriesHistory struct {
	id   string
	read time.Time
	// ends holds the last size of each recent launch.
	ends []model.Size
	// hashes are the curves', cut short. Only a match is worth looking for its run.
	hashes []uint32
}

type arrival struct {
	stack map[string]string
	raw   []byte
}

func newHistory(store *storage.Store) *history {
	h := &history{store: store, arriving: map[string]arrival{}}
	// These fail only for a size below 1.
	h.series, _ = simplelru.NewLRU[string, *seriesHistory](rememberedSeries, nil)
	h.curves, _ = simplelru.NewLRU[uint64, string](rememberedCurves, nil)
	return h
}

// examine returns notes on tables that stop short, and warns in the run if its bytes are stored under other versions.
// The caller ends with forget, once the run is stored or refused.
func (h *history) examine(ctx context.Context, run *model.Run, raw []byte) (notes []string, err error) {
	var first *seriesHistory
	var key uint64
	examined := map[string]bool{}
	for _, curve := range run.Curves() {
		if !curve.Series.Headline || !examined[curve.Series.ID] && len(examined) == seriesPerUpload {
			continue
		}
		past, err := h.of(ctx, curve.Series.ID)
		if err != nil {
			return nil, err
		}
		if examined[curve.Series.ID] = true; first == nil {
			first, key = past, storage.HashOf(curve.Values)
		}
		last := curve.Sizes[len(curve.Sizes)-1]
		if usual := h.addEnd(past, last); last < usual && len(notes) < maxNotes {
			axis := curve.Series.Axis
			notes = append(notes, fmt.Sprintf("the %s table at line %d stops at %s, and its series usually goes on to %s; check that the text is whole, and that the launch finished",
				curve.Series.Benchmark, run.Tables[curve.Table].Line, axis.Format(last), axis.Format(usual)))
		}
	}
	if first != nil && len(run.Stack) > 0 {
		if err := h.recall(ctx, first, key); err != nil {
			return nil, err
		}
		h.warnOfCopy(ctx, run, raw, key)
	}
	return notes, nil
}

func (h *history) of(ctx context.Context, id string) (*seriesHistory, error) {
	h.mutex.Lock()
	past, known := h.series.Get(id)
	h.mutex.Unlock()
	if known && time.Since(past.read) < staleAfter {
		return past, nil
	}
	curves, err := h.store.Fingerprints(ctx, id)
	if err != nil {
		return nil, err
	}
	past = &seriesHistory{id: id, read: time.Now(), hashes: make([]uint32, len(curves))}
	for _, curve := range curves[max(len(curves)-recentLaunches, 0):] {
		past.ends = append(past.ends, curve.End)
	}
	for i, curve := range curves {
		past.hashes[i] = uint32(curve.Hash)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.series.Add(id, past)
	return past, nil
}

// recall makes sure that h.curves has a curve, if the series has it.
// It then takes the whole series, since copies come by the folder.
func (h *history) recall(ctx context.Context, past *seriesHistory, key uint64) error {
	h.mutex.Lock()
	isKnown, isInSeries := h.curves.Contains(key), slices.Contains(past.hashes, uint32(key))
	if !isInSeries {
		past.hashes = append(past.hashes, uint32(key))
	}
	h.mutex.Unlock()
	if isKnown || !isInSeries {
		return nil
	}
	curves, err := h.store.Curves(ctx, past.id, storage.CurveFilter{})
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var twin string
	for _, curve := range curves {
		if len(curve.Stack) == 0 {
			continue
		}
		hash := storage.HashOf(curve.Values)
		if h.curves.Add(hash, curve.Run); hash == key {
			twin = curve.Run
		}
	}
	// A long series may have pushed it out again.
	h.curves.Add(key, twin)
	return err
}

// addEnd returns the size that most recent launches reached, or NoSize, and then counts one more.
func (h *history) addEnd(s *seriesHistory, end model.Size) model.Size {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	sorted := slices.Sorted(slices.Values(s.ends))
	s.ends = append(s.ends[max(len(s.ends)+1-recentLaunches, 0):], end)
	if len(sorted) < fewestLaunches {
		return model.NoSize
	}
	return sorted[min((len(sorted)-1)/2, len(sorted)-fewestLaunches)]
}

func (h *history) warnOfCopy(ctx context.Context, run *model.Run, raw []byte, key uint64) {
	h.mutex.Lock()
	id, _ := h.curves.Get(key)
	twin, isArriving := h.arriving[id]
	h.curves.Add(key, run.ID)
	h.arriving[run.ID] = arrival{run.Stack, raw}
	h.mutex.Unlock()
	if id == "" || id == run.ID {
		return
	}
	if !isArriving {
		// It may have been deleted, excluded or corrected since. A warning is not worth refusing an upload for.
		stored, err := h.store.Run(ctx, id)
		if err != nil || stored.Excluded != nil || stored.Bytes != len(raw) {
			return
		}
		twin.stack = stored.Stack
	}
	// A component that only one of them states is no second version.
	theirs := maps.Clone(twin.stack)
	maps.DeleteFunc(theirs, func(name, version string) bool {
		return run.Stack[name] == version || run.Stack[name] == "" && (!model.IsMPI(name) || model.MPIOf(run.Stack) == "")
	})
	if len(theirs) > 0 && !isArriving {
		twin.raw, _ = h.store.Raw(ctx, id)
	}
	if len(theirs) > 0 && bytes.Equal(twin.raw, raw) {
		run.Warnings = append(run.Warnings, model.Warning{Text: fmt.Sprintf(
			"the same bytes are stored under %s, as run %s, so the two versions will look alike; exclude the run whose version is wrong", words.Stack(theirs), id)})
	}
}

func (h *history) forget(run *model.Run) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.arriving, run.ID)
}
