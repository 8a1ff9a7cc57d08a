package storage

import (
	"context"
	"sync"
	"testing"
	"time"

	"benchline/storage/internal/backend"
)

// heldCommits reports the size of each group, and ends its commit when told.
type heldCommits struct {
	backend.Backend
	sizes chan int
	end   chan struct{}
}

func (h heldCommits) Apply(_ context.Context, changes []*backend.Change) error {
	h.sizes <- len(changes)
	<-h.end
	return nil
}

func TestACommitWaitsOnlyForACrowdThatKeepsComing(t *testing.T) {
	db := heldCommits{sizes: make(chan int), end: make(chan struct{})}
	w := startWriter(db, time.Hour)
	var callers sync.WaitGroup
	var sent byte
	// send returns once the changes are queued, behind those that are there.
	send := func(count, queued int) {
		for range count {
			sent++
			change := &backend.Change{Row: &backend.Row{Stored: backend.Stored{ID: backend.RunID{sent}}}}
			callers.Go(func() {
				if err := w.apply(t.Context(), change); err != nil {
					t.Error(err)
				}
			})
		}
		for length := -1; length < queued; time.Sleep(time.Millisecond) {
			w.mu.Lock()
			length = len(w.queue)
			w.mu.Unlock()
		}
	}
	wantGroup := func(want int) {
		t.Helper()
		if got := <-db.sizes; got != want {
			t.Errorf("a group of %d, want %d", got, want)
		}
	}

	send(1, 0)
	wantGroup(1)
	send(3, 3)
	db.end <- struct{}{}
	wantGroup(3) // One crowd is not waited for.
	send(1, 1)
	db.end <- struct{}{}
	send(2, 3) // After two crowds of four, the fourth is.
	send(1, 0)
	wantGroup(4)
	db.end <- struct{}{}

	send(1, 1)
	w.hurry() // This is what the timer does.
	wantGroup(1)
	db.end <- struct{}{}
	send(1, 0) // The crowd is gone, and so is the wait.
	wantGroup(1)
	db.end <- struct{}{}
	callers.Wait()
	w.stop()
}
