package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/storage"
)

// mostOldFailures bounds the streaks that a system keeps after they have cleared.
const mostOldFailures = 200

// watch is what an analysis task remembers. A series with nothing amiss has none.
type watch struct {
	Claims  []*claim `json:"claims,omitempty"`
	Overdue *overdue `json:"overdue,omitempty"`
	// Unpublished lists the findings whose parts may lag behind Claims. It is
	// written first and cleared last, so that a crash in between loses nothing.
	Unpublished []string `json:"unpublished,omitempty"`
}

// part holds the claims of one watch for one finding, under the key "FINDING/TASK".
type part struct {
	Claims []claim `json:"claims"`
}

// examine brings the claims of a series, or of a system's failures, up to date.
func (r *round) examine(ctx context.Context, task string) error {
	old, err := r.watches.Get(ctx, task)
	exists := err == nil
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return err
	}
	var next watch
	if system, isFailures := strings.CutPrefix(task, failuresTask); isFailures {
		next, err = r.examineFailures(ctx, system, old)
	} else {
		next, err = r.examineSeries(ctx, strings.TrimPrefix(task, seriesTask), old)
	}
	if err != nil {
		return err
	}
	for _, c := range next.Claims {
		if c.Finding == "" {
			if c.Finding, err = r.findingOf(ctx, c); err != nil {
				return err
			}
		}
	}
	if next.Unpublished = old.Unpublished; len(old.Unpublished) == 0 && sameJSON(old, next) {
		return nil
	}
	return r.publish(ctx, task, old, next, exists)
}

func (r *round) examineSeries(ctx context.Context, id string, old watch) (watch, error) {
	summary, err := r.store.Series(ctx, id)
	if errors.Is(err, model.ErrNotFound) || err == nil && !summary.Headline {
		return watch{}, nil
	}
	if err != nil {
		return watch{}, err
	}
	series := &summary.Series
	curves, err := r.store.Curves(ctx, id, storage.CurveFilter{})
	if err != nil {
		return watch{}, err
	}
	launches := analysis.Launches(slices.DeleteFunc(curves, func(c model.Curve) bool { return !r.settings.options.MainLine.Has(c.Branch) }))
	if err := r.recheckFailures(ctx, series, launches); err != nil || len(launches) == 0 {
		return watch{}, err
	}

	var slow, silent []*claim
	for _, c := range old.Claims {
		if c.Symptom == silence {
			silent = append(silent, c)
		} else {
			slow = append(slow, c)
		}
	}
	j := &judge{ctx: ctx, series: series, settings: r.settings, cache: r.outcomes}
	j.peers = func() (int, error) { return r.countPeers(ctx, series.System) }
	j.inherited = func(c *claim) (bool, error) { return r.wasReparsed(ctx, c) }
	if slow, err = assess(j, launches, slow); err != nil {
		return watch{}, err
	}
	next := watch{Overdue: old.Overdue}
	silent, again, err := r.checkSilence(ctx, series, launches, silent, &next)
	if !again.IsZero() {
		r.followUps = append(r.followUps, storage.Task{Queue: wakeQueue, Key: seriesTask + id, Due: time.Now().Add(min(again.Sub(r.now), 52*week))})
	}
	next.Claims = slices.Concat(slow, silent)
	return next, err
}

// recheckFailures queues a system's failures if the series may have cleared one, or lost the run that did.
func (r *round) recheckFailures(ctx context.Context, series *model.Series, launches []model.Curve) error {
	claims, known := r.failing[series.System]
	if !known {
		w, err := r.watches.Get(ctx, failuresTask+series.System)
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return err
		}
		claims, r.failing[series.System] = w.Claims, w.Claims
	}
	for _, c := range claims {
		mayClear := c.Fix == nil && (c.Series.Benchmark == "" || c.Series.Benchmark == series.Benchmark) && maps.Equal(c.Series.Labels, series.Labels)
		lostFix := c.Fix != nil && c.Series.ID == series.ID && !slices.ContainsFunc(launches, func(l model.Curve) bool { return l.Time.Equal(c.Fix.Time) })
		if mayClear || lostFix {
			r.followUps = append(r.followUps, storage.Task{Queue: storage.AnalysisQueue, Key: failuresTask + series.System})
			break
		}
	}
	return nil
}

func (r *round) examineFailures(ctx context.Context, system string, old watch) (watch, error) {
	claims, err := r.findFailures(ctx, system, old.Claims)
	slices.SortStableFunc(claims, func(a, b *claim) int { return b.Since.Compare(a.Since) })
	cleared := 0
	claims = slices.DeleteFunc(claims, func(c *claim) bool {
		if c.Fix != nil {
			cleared++
		}
		return c.Fix != nil && cleared > mostOldFailures
	})
	next := watch{Claims: claims}
	if slices.ContainsFunc(claims, func(c *claim) bool { return c.Fix == nil }) && !sameJSON(old.Claims, claims) {
		// A run that clears a new claim may have been examined while the claim was not yet stored.
		r.followUps = append(r.followUps, storage.Task{Queue: storage.AnalysisQueue, Key: failuresTask + system})
		delete(r.failing, system)
	}
	return next, err
}

// publish stores a watch, hands each finding its part of it, and queues those that changed.
func (r *round) publish(ctx context.Context, task string, old, next watch, exists bool) error {
	before, after := partsOf(old.Claims), partsOf(next.Claims)
	for _, c := range slices.Concat(old.Claims, next.Claims) {
		if !slices.Contains(next.Unpublished, c.Finding) && !sameJSON(before[c.Finding], after[c.Finding]) {
			next.Unpublished = append(next.Unpublished, c.Finding)
		}
	}
	if err := r.replaceWatch(ctx, task, old, next, exists); err != nil {
		return err
	}
	var tasks []storage.Task
	for _, finding := range next.Unpublished {
		var err error
		if p, claimed := after[finding]; claimed {
			err = r.parts.Put(ctx, finding+"/"+task, p)
		} else {
			err = r.parts.Delete(ctx, finding+"/"+task)
		}
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return err
		}
		tasks = append(tasks, storage.Task{Queue: settleQueue, Key: finding})
	}
	if err := r.store.Enqueue(ctx, tasks...); err != nil {
		return err
	}
	if len(next.Claims) == 0 && next.Overdue == nil {
		return r.watches.Delete(ctx, task)
	}
	return r.replaceWatch(ctx, task, next, watch{Claims: next.Claims, Overdue: next.Overdue}, true)
}

// replaceWatch fails with ErrConflict if another server took the task over meanwhile.
func (r *round) replaceWatch(ctx context.Context, task string, old, next watch, exists bool) error {
	if !exists {
		return r.watches.Create(ctx, task, next)
	}
	_, err := r.watches.Update(ctx, task, func(stored *watch) error {
		if !sameJSON(*stored, old) {
			return model.ErrConflict
		}
		*stored = next
		return nil
	})
	return err
}

func partsOf(claims []*claim) map[string]part {
	parts := map[string]part{}
	for _, c := range claims {
		brief := *c
		brief.Base.Launches, brief.Head.Launches = nil, nil
		parts[c.Finding] = part{append(parts[c.Finding].Claims, brief)}
	}
	return parts
}

// sameJSON reports whether two values would be the same once stored.
func sameJSON[T any](a, b T) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	// A byte that is not UTF-8 is written as this escape, and comes back as the character.
	settled := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte(`\ufffd`), []byte("\uFFFD")) }
	return errX == nil && errY == nil && bytes.Equal(settled(x), settled(y))
}
