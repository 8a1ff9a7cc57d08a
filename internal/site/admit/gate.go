// Package admit bounds the work and the memory that requests may take at once.
package admit

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"benchline/internal/model"
)

// Gate shares out a fixed capacity, and turns away those who wait too long.
type Gate struct {
	slots   *semaphore.Weighted
	maxWait time.Duration
	work    string
}

// NewGate makes a gate for the named work, such as "large uploads".
func NewGate(work string, capacity int64, maxWait time.Duration) *Gate {
	return &Gate{semaphore.NewWeighted(capacity), maxWait, work}
}

// Enter takes some of the capacity, to be given back with Leave.
func (g *Gate) Enter(ctx context.Context, weight int64) error {
	if g.slots.TryAcquire(weight) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, g.maxWait)
	defer cancel()
	if g.slots.Acquire(ctx, weight) != nil {
		return model.Errorf(model.ErrBusy, "the server is busy with other %s; try again in a moment", g.work)
	}
	return nil
}

// Leave gives capacity back.
func (g *Gate) Leave(weight int64) { g.slots.Release(weight) }
