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
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/storage"
)

// mostOldFailures bounds the streaks that a system keeps after they have cleared.
const mostOldFailures = 200

// watch is what an analysis task remembers. A series with nothing amiss has none.
type watch struct {
	Evidence []*model.Evidence `json:"claims,omitempty"`
	Overdue  *overdue          `json:"overdue,omitempty"`
	// Unpublished lists the findings whose parts may lag behind Evidence. It is
	// written first and cleared last, so that a crash in between loses nothing.
	Unpublished []string `json:"unpublished,omitempty"`
}

// part holds the evidence of one watch for one finding, under the key "FINDING/TASK".
type part struct {
	Evidence []*model.Evidence `json:"claims"`
}

// examine brings the evidence of a series, or of a system's failures, up to date.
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
	for _, e := range next.Evidence {
		if e.Finding == "" {
			if e.Finding, err = r.findingOf(ctx, e, next.Evidence); err != nil {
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
	launches := lineage.OnMainLine(curves, r.options.MainLine)
	if err := r.recheckFailures(ctx, series, launches); err != nil || len(launches) == 0 {
		return watch{}, err
	}

	var slow, silent, nodes []*model.Evidence
	for _, e := range old.Evidence {
		switch e.Symptom {
		case model.Silent:
			silent = append(silent, e)
		case model.SlowNode:
			nodes = append(nodes, e)
		default:
			slow = append(slow, e)
		}
	}
	nodes, onSoundNodes, err := analysis.TraceNodes(ctx, series, launches, r.options, nodes)
	if err != nil {
		return watch{}, err
	}
	slow, err = analysis.Trace(ctx, series, onSoundNodes, r.options, analysis.Watch{
		Known:  slow,
		Peers:  func() (int, error) { return r.countPeers(ctx, series.System) },
		Raised: func(e *model.Evidence) (bool, error) { return r.wasReparsed(ctx, e) },
	})
	if err != nil {
		return watch{}, err
	}
	next := watch{Overdue: old.Overdue}
	silent, again, err := r.checkSilence(ctx, series, launches, silent, &next)
	if !again.IsZero() {
		alarm := analysisTask(seriesTask+id, series.System)
		alarm.Queue, alarm.Due = wakeQueue, time.Now().Add(min(again.Sub(r.now), 52*week))
		r.followUps = append(r.followUps, alarm)
	}
	next.Evidence = slices.Concat(slow, silent, nodes)
	return next, err
}

// recheckFailures queues a system's failures if the series may have cleared one, or lost the run that did.
func (r *round) recheckFailures(ctx context.Context, series *model.Series, launches []model.Curve) error {
	evidence, known := r.failing[series.System]
	if !known {
		w, err := r.watches.Get(ctx, failuresTask+series.System)
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return err
		}
		evidence, r.failing[series.System] = w.Evidence, w.Evidence
	}
	for _, e := range evidence {
		mayClear := e.Fix == nil && (e.Series.Benchmark == "" || e.Series.Benchmark == series.Benchmark) && maps.Equal(e.Series.Labels, series.Labels)
		lostFix := e.Fix != nil && e.Series.ID == series.ID && !slices.ContainsFunc(launches, func(l model.Curve) bool { return l.Time.Equal(e.Fix.Time) })
		if mayClear || lostFix {
			r.followUps = append(r.followUps, analysisTask(failuresTask+series.System, series.System))
			break
		}
	}
	return nil
}

func (r *round) examineFailures(ctx context.Context, system string, old watch) (watch, error) {
	source, err := r.query.Source(ctx, storage.SeriesFilter{System: system, HeadlineOnly: true})
	if err != nil {
		return watch{}, err
	}
	evidence, err := analysis.TraceFailures(ctx, source, r.options, old.Evidence)
	slices.SortStableFunc(evidence, func(a, b *model.Evidence) int { return b.Since.Compare(a.Since) })
	cleared := 0
	evidence = slices.DeleteFunc(evidence, func(e *model.Evidence) bool {
		if e.Fix != nil {
			cleared++
		}
		return e.Fix != nil && cleared > mostOldFailures
	})
	next := watch{Evidence: evidence}
	if slices.ContainsFunc(evidence, func(e *model.Evidence) bool { return e.Fix == nil }) && !sameJSON(old.Evidence, evidence) {
		// A run that clears new evidence may have been examined while that was not yet stored.
		r.followUps = append(r.followUps, analysisTask(failuresTask+system, system))
		delete(r.failing, system)
	}
	return next, err
}

// publish stores a watch, hands each finding its part of it, and queues those that changed.
func (r *round) publish(ctx context.Context, task string, old, next watch, exists bool) error {
	before, after := partsOf(old.Evidence), partsOf(next.Evidence)
	for _, e := range slices.Concat(old.Evidence, next.Evidence) {
		if !slices.Contains(next.Unpublished, e.Finding) && !sameJSON(before[e.Finding], after[e.Finding]) {
			next.Unpublished = append(next.Unpublished, e.Finding)
		}
	}
	if err := r.replaceWatch(ctx, task, old, next, exists); err != nil {
		return err
	}
	var tasks []storage.Task
	var system []byte
	if all := slices.Concat(old.Evidence, next.Evidence); len(all) > 0 {
		system = []byte(all[0].Series.System)
	}
	for _, finding := range next.Unpublished {
		var err error
		if p, has := after[finding]; has {
			err = r.parts.Put(ctx, finding+"/"+task, p)
		} else {
			err = r.parts.Delete(ctx, finding+"/"+task)
		}
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return err
		}
		tasks = append(tasks, storage.Task{Queue: settleQueue, Key: finding, Payload: system})
	}
	if err := r.store.Enqueue(ctx, tasks...); err != nil {
		return err
	}
	if len(next.Evidence) == 0 && next.Overdue == nil {
		return r.watches.Delete(ctx, task)
	}
	return r.replaceWatch(ctx, task, next, watch{Evidence: next.Evidence, Overdue: next.Overdue}, true)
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

func partsOf(evidence []*model.Evidence) map[string]part {
	parts := map[string]part{}
	for _, e := range evidence {
		parts[e.Finding] = part{append(parts[e.Finding].Evidence, e)}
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
