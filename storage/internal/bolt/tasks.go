package bolt

import (
	"bytes"
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// task is a stored task. Its claim holds until the lease ends, and only in the
// process whose epoch it bears.
type task struct {
	backend.Task
	epoch, leaseEnd int64
	// again is 1 if the task was queued anew since it was claimed.
	again int64
}

func taskKey(t backend.Task) []byte { return groupKey(t.Queue, backend.Name(t.Key)) }

func decodeTask(key, value []byte) *task {
	r, t := codec.NewReader(value), new(task)
	t.Due, t.epoch, t.leaseEnd, t.Claim, t.again, t.Attempts = r.Int(), r.Int(), r.Int(), r.Int(), r.Int(), int(r.Int())
	t.Queue, t.Key, t.Payload = groupOf(key), string(r.Field()), append([]byte(nil), r.Rest()...)
	return t
}

func (t *tx) task(key []byte) *task {
	value := t.get(tasksBucket, key)
	if value == nil {
		return nil
	}
	return decodeTask(key, value)
}

func (t *tx) putTask(stored *task) {
	value := codec.AppendInts(nil, stored.Due, stored.epoch, stored.leaseEnd, stored.Claim, stored.again, int64(stored.Attempts))
	t.put(tasksBucket, taskKey(stored.Task), append(codec.AppendField(value, stored.Key), stored.Payload...))
}

func (db *DB) enqueue(t *tx, tasks []backend.Task) {
	for _, next := range tasks {
		stored := t.task(taskKey(next))
		switch {
		case stored == nil:
			stored = &task{Task: next}
		case stored.Claim != 0 && stored.again == 0:
			stored.again, stored.Due = 1, next.Due
		case stored.Due <= next.Due && stored.Attempts == next.Attempts && bytes.Equal(stored.Payload, next.Payload):
			continue // The usual case under load costs no page.
		}
		stored.Due, stored.Payload, stored.Attempts = min(stored.Due, next.Due), next.Payload, next.Attempts
		t.putTask(stored)
	}
}

// Enqueue implements backend.Backend.
func (db *DB) Enqueue(ctx context.Context, tasks []backend.Task) error {
	return db.update(ctx, func(t *tx) { db.enqueue(t, tasks) })
}

// Claim implements backend.Backend. It chooses in a read transaction, so that
// neither a long queue nor an idle worker holds up uploads.
func (db *DB) Claim(ctx context.Context, queue string, limit int, lease time.Duration) (claimed []backend.Task, err error) {
	now := time.Now().UnixMicro()
	isReady := func(due, epoch, leaseEnd int64) bool { return due <= now && (epoch != db.epoch || leaseEnd <= now) }
	type candidate struct {
		due          int64
		key, payload string
		turn         int
	}
	var ready []candidate
	err = db.view(ctx, func(t *tx) {
		t.ascend(tasksBucket, groupKey(queue, ""), nil, func(key, value []byte) bool {
			r := codec.NewReader(value)
			if due := r.Int(); isReady(due, r.Int(), r.Int()) {
				ready = append(ready, candidate{due: due, key: string(key), payload: string(decodeTask(key, value).Payload)})
			}
			return true
		})
	})
	if err != nil || len(ready) == 0 {
		return nil, err
	}
	slices.SortFunc(ready, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.key, b.key)) })
	turns := map[string]int{}
	for i, next := range ready {
		ready[i].turn = turns[next.payload]
		turns[next.payload]++
	}
	slices.SortStableFunc(ready, func(a, b candidate) int { return cmp.Compare(a.turn, b.turn) })
	err = db.update(ctx, func(t *tx) {
		for _, next := range ready {
			stored := t.task([]byte(next.key))
			if stored == nil || !isReady(stored.Due, stored.epoch, stored.leaseEnd) {
				continue
			}
			stored.Claim, stored.epoch, stored.leaseEnd, stored.again = rand.Int64()|1, db.epoch, time.Now().Add(lease).UnixMicro(), 0
			stored.Attempts++
			t.putTask(stored)
			if claimed = append(claimed, stored.Task); len(claimed) == limit {
				return
			}
		}
	})
	return claimed, err
}

// Finish implements backend.Backend.
func (db *DB) Finish(ctx context.Context, tasks []backend.Task) error {
	return db.update(ctx, func(t *tx) {
		for _, done := range tasks {
			switch stored := t.task(taskKey(done)); {
			case stored == nil || stored.Claim != done.Claim:
			case stored.again == 0:
				t.delete(tasksBucket, taskKey(done))
			default:
				t.release(stored)
			}
		}
	})
}

// Retry implements backend.Backend.
func (db *DB) Retry(ctx context.Context, failed backend.Task) error {
	return db.update(ctx, func(t *tx) {
		stored := t.task(taskKey(failed))
		if stored == nil || stored.Claim != failed.Claim {
			return
		}
		if stored.again == 0 || failed.Due < stored.Due {
			stored.Due = failed.Due
		}
		t.release(stored)
	})
}

func (t *tx) release(stored *task) {
	stored.Claim = 0
	t.putTask(&task{Task: stored.Task})
}

// Pending implements backend.Backend.
func (db *DB) Pending(ctx context.Context, queue string) (count int, err error) {
	err = db.view(ctx, func(t *tx) {
		t.ascend(tasksBucket, groupKey(queue, ""), nil, func(_, _ []byte) bool { count++; return true })
	})
	return count, err
}
