package storage

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// writer commits changes of runs in groups. A group is whatever came while the
// last one was being synced, so a lone upload waits for nothing and many share one sync.
// In a crowd it also waits a moment for more, as PostgreSQL's commit_delay does:
// a commit rewrites the same few dozen pages, however many runs it holds.
type writer struct {
	db      backend.Backend
	delay   time.Duration
	stopped chan struct{}

	mu      sync.Mutex
	arrived *sync.Cond
	queue   []*write
	// wanted is the length of the queue at which the writer wakes.
	wanted   int
	stopping bool
}

type write struct {
	ctx    context.Context
	change *backend.Change
	err    error
	done   chan struct{}
}

const (
	groupRuns  = 4096
	groupBytes = 16 << 20

	// commitDelay is the longest wait for others, and commitSiblings the smallest crowd that is waited for.
	commitDelay    = 40 * time.Millisecond
	commitSiblings = 3
)

func startWriter(db backend.Backend, delay time.Duration) *writer {
	w := &writer{db: db, delay: delay, stopped: make(chan struct{})}
	w.arrived = sync.NewCond(&w.mu)
	go func() {
		defer close(w.stopped)
		// The lesser of the last two crowds counts, so that nobody waits for a caller who came once.
		for last, before := 0, 0; w.wait(min(last, before)); {
			// Goroutines that are about to write get the chance to join.
			runtime.Gosched()
			last, before = w.commitNext(), last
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
	next := &write{ctx: ctx, change: change, done: make(chan struct{})}
	w.mu.Lock()
	if w.stopping {
		w.mu.Unlock()
		return backend.ErrClosed
	}
	if w.queue = append(w.queue, next); len(w.queue) >= w.wanted {
		w.arrived.Signal()
	}
	w.mu.Unlock()
	select {
	case <-next.done:
		return next.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// wait reports whether there is more to write. It gives a crowd of callers a moment to come back.
func (w *writer) wait(crowd int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.wanted = 1; crowd >= commitSiblings {
		w.wanted = min(crowd, groupRuns)
		defer time.AfterFunc(w.delay, w.hurry).Stop()
	}
	for len(w.queue) < w.wanted && !w.stopping {
		w.arrived.Wait()
	}
	return len(w.queue) > 0
}

func (w *writer) hurry() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wanted = 1
	w.arrived.Signal()
}

// commitNext commits a group, and returns how many callers were waiting at its end.
func (w *writer) commitNext() (crowd int) {
	group := w.take()
	w.commit(group)
	// They are counted before any is answered, or one that came straight back would count twice.
	w.mu.Lock()
	crowd = len(group) + len(w.queue)
	w.mu.Unlock()
	for _, next := range group {
		close(next.done)
	}
	return crowd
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
		next.err = err
	}
}
