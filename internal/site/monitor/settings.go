package monitor

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"benchline/internal/model"
	"benchline/storage"
)

const pageSize = 1000

// revision is raised when the analysis would conclude otherwise, so that an upgrade looks at every series again.
const revision = 2

// fingerprint covers all that evidence depends on, beside the runs.
func (m *Monitor) fingerprint(ctx context.Context) (string, error) {
	rules, err := m.query.Rules(ctx)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q", revision, rules.Text, []string(m.query.MainLine())))), err
}

// applySettings queues every series once the rules or the main line have changed.
func (m *Monitor) applySettings(ctx context.Context) error {
	const key = "applied"
	m.working.Lock()
	defer m.working.Unlock()
	current, err := m.fingerprint(ctx)
	// Remembering it also keeps two servers with different flags from undoing each other for ever.
	if err != nil || current == m.lastApplied {
		return err
	}
	applied, err := m.applied.Get(ctx, key)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return err
	}
	if applied != current {
		if err := m.queueEverything(ctx); err != nil {
			return err
		}
		if err := m.applied.Put(ctx, key, current); err != nil {
			return err
		}
	}
	m.lastApplied = current
	return nil
}

func (m *Monitor) queueEverything(ctx context.Context) error {
	systems, err := m.store.Systems(ctx)
	if err != nil {
		return err
	}
	var tasks []storage.Task
	for _, system := range systems {
		if system.Failed+system.Partial > 0 {
			tasks = append(tasks, analysisTask(failuresTask+system.Name, system.Name))
		}
	}
	err = m.query.EachSeries(ctx, storage.SeriesFilter{HeadlineOnly: true}, func(series *model.Series) {
		tasks = append(tasks, analysisTask(seriesTask+series.ID, series.System))
	})
	for chunk := range slices.Chunk(tasks, pageSize) {
		if err == nil {
			err = m.store.Enqueue(ctx, chunk...)
		}
	}
	return err
}

// peerCount is the number of a system's series, among which its false alarms are shared out.
type peerCount struct {
	size    int
	counted time.Time
}

// countPeers trusts a count for longer the larger it is, so that counting costs a
// large system no more than a small one.
func (m *Monitor) countPeers(ctx context.Context, system string) (int, error) {
	known := m.peers[system]
	if known.size > 100 && time.Since(known.counted) < time.Duration(known.size)*10*time.Millisecond {
		return known.size, nil
	}
	size := 0
	if err := m.query.EachSeries(ctx, storage.SeriesFilter{System: system, HeadlineOnly: true}, func(*model.Series) { size++ }); err != nil {
		return 0, err
	}
	m.peers[system] = peerCount{size, time.Now()}
	return size, nil
}
