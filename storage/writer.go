package storage

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// writer commits changes of runs in groups. It has no timer: a group is
// whatever came while the last one was being synced, so a lone upload waits for
// nothing and many share one sync.
type writer struct {
	db      backend.Backend
	stopped chan struct{}

	mu       sync.Mutex
	arrived  *sync.Cond
	queue    []*write
	stopping bool
}

type write struct {
	ctx    context.Context
	change *backend.Change
	done   chan error
}

const (
	groupRuns  = 4096
	groupBytes = 16 << 20
)

func startWriter(db backend.Backend) *writer {
	w := &writer{db: db, stopped: make(chan struct{})}
	w.arrived = sync.NewCond(&w.mu)
	go func() {
		defer close(w.stopped)
		for w.wait() {
			// Goroutines that are about to write get the chance to join.
			runtime.Gosched()
			w.commit(w.take())
		}
	}()
	return w
}

func (w *writer) stop() {
	w.mu.Lock()
	w.stopping = true
	w.mu.Unlock()
	w.arrived.Signal()
	<-w.stopped
}

// apply returns once the change is durable. If ctx ends first, the change may still be made.
func (w *writer) apply(ctx context.Context, change *backend.Change) error {
	next := &write{ctx, change, make(chan error, 1)}
	w.mu.Lock()
	if w.stopping {
		w.mu.Unlock()
		return backend.ErrClosed
	}
	w.queue = append(w.queue, next)
	w.mu.Unlock()
	w.arrived.Signal()
	select {
	case err := <-next.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// wait reports whether there is more to write.
func (w *writer) wait() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) == 0 && !w.stopping {
		w.arrived.Wait()
	}
	return len(w.queue) > 0
}

// take removes the next group from the queue. A second change of a run waits for a later one.
func (w *writer) take() (group []*write) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var later []*write
	taken, size := map[backend.RunID]bool{}, 0
	for _, next := range w.queue {
		switch {
		case next.ctx.Err() != nil:
		case taken[next.change.ID] || len(group) == groupRuns || size > groupBytes:
			later = append(later, next)
		default:
			group, size, taken[next.change.ID] = append(group, next), size+next.change.Size, true
		}
	}
	w.queue = later
	return group
}

func (w *writer) commit(group []*write) {
	if len(group) == 0 {
		return
	}
	changes := make([]*backend.Change, len(group))
	for i, next := range group {
		changes[i] = next.change
	}
	err := w.db.Apply(context.Background(), changes)
	if half := len(group) / 2; err != nil && half > 0 && !errors.Is(err, model.ErrUnavailable) {
		// One run that is too large for the disk, or meets damage, must not fail the others.
		w.commit(group[:half])
		w.commit(group[half:])
		return
	}
	for _, next := range group {
		next.done <- err
	}
}
