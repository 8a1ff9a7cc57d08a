package storage_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

func claim(t *testing.T, store *storage.Store, lease time.Duration, wantKeys ...string) []storage.Task {
	t.Helper()
	tasks, err := store.Claim(ctx, "q", 10, lease)
	ok(t, err)
	var keys []string
	for _, task := range tasks {
		keys = append(keys, task.Key)
	}
	equal(t, "claimed", keys, wantKeys)
	return tasks
}

func pending(t *testing.T, store *storage.Store, want int) {
	t.Helper()
	count, err := store.Pending(ctx, "q")
	ok(t, err)
	equal(t, "pending", count, want)
}

func TestTasksCoalesceAndComeLongestDueFirst(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		long, later := strings.Repeat("k", 9000), time.Now().Add(time.Hour)
		ok(t, store.Enqueue(ctx, storage.Task{Queue: "q", Key: "a"}, storage.Task{Queue: "q", Key: long, Due: storetest.Start},
			storage.Task{Queue: "q", Key: "later", Due: later}, storage.Task{Queue: "q2", Key: "a"}, storage.Task{Queue: "q", Key: "a", Due: later}))
		ok(t, store.Enqueue(ctx, storage.Task{Queue: "q", Key: "a", Payload: []byte("new"), Due: later}))
		pending(t, store, 3)
		tasks := claim(t, store, time.Hour, long, "a")
		if tasks[0].Payload != nil || string(tasks[1].Payload) != "new" || tasks[1].Attempts != 1 {
			t.Errorf("got %+v", tasks[1])
		}
		claim(t, store, time.Hour)
		ok(t, store.Finish(ctx, tasks...))
		pending(t, store, 1)
		fails(t, store.Finish(ctx, storage.Task{Queue: "q", Key: "later"}), model.ErrInvalid)
	})
}

func TestATaskQueuedWhileClaimedOutlivesFinish(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		task := storage.Task{Queue: "q", Key: "a"}
		ok(t, store.Enqueue(ctx, task))
		held := claim(t, store, time.Hour, "a")
		ok(t, store.Enqueue(ctx, task))
		claim(t, store, time.Hour)
		ok(t, store.Finish(ctx, held...))

		held = claim(t, store, time.Hour, "a")
		ok(t, store.Enqueue(ctx, task))
		ok(t, store.Retry(ctx, held[0], time.Now().Add(time.Hour)))

		held = claim(t, store, time.Hour, "a")
		task.Due = time.Now().Add(time.Hour)
		ok(t, store.Enqueue(ctx, task))
		ok(t, store.Finish(ctx, held...))
		claim(t, store, time.Hour)
		pending(t, store, 1)
	})
}

func TestALapsedClaimPassesToTheNextWorker(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		ok(t, store.Enqueue(ctx, storage.Task{Queue: "q", Key: "a"}))
		lapsed := claim(t, store, 0, "a")
		held := claim(t, store, time.Hour, "a")
		ok(t, store.Finish(ctx, lapsed...))
		ok(t, store.Retry(ctx, lapsed[0], time.Time{}))
		claim(t, store, time.Hour)

		ok(t, store.Retry(ctx, held[0], time.Time{}))
		held = claim(t, store, time.Hour, "a")
		equal(t, "attempts", held[0].Attempts, 3)
		ok(t, store.Retry(ctx, held[0], time.Now().Add(time.Hour)))
		claim(t, store, time.Hour)
		pending(t, store, 1)
	})
}

func TestARestartedFolderResumesItsClaimsAtOnce(t *testing.T) {
	options := storage.Options{Dir: t.TempDir()}
	store := storetest.OpenAt(t, options)
	ok(t, store.Enqueue(ctx, storage.Task{Queue: "q", Key: "a"}))
	claim(t, store, time.Hour, "a")
	ok(t, store.Close())
	claim(t, storetest.OpenAt(t, options), time.Hour, "a")
}

func TestNoTwoWorkersGetOneTask(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		tasks := make([]storage.Task, 60)
		for i := range tasks {
			tasks[i] = storage.Task{Queue: "q", Key: strconv.Itoa(i)}
		}
		ok(t, store.Enqueue(ctx, tasks...))
		var taken sync.Map
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				for {
					held, err := store.Claim(ctx, "q", 4, time.Hour)
					for _, task := range held {
						if _, twice := taken.LoadOrStore(task.Key, true); twice || len(held) > 4 {
							t.Errorf("task %s was claimed twice, or among too many", task.Key)
						}
					}
					if err != nil || len(held) == 0 || store.Finish(ctx, held...) != nil {
						return
					}
				}
			})
		}
		workers.Wait()
		pending(t, store, 0)
	})
}

func TestOneSystemsBacklogDoesNotHoldUpAnothers(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		for i, key := range []string{"a1", "a2", "a3", "a4", "b1", "b2"} {
			ok(t, store.Enqueue(ctx, storage.Task{Queue: "q", Key: key, Payload: []byte(key[:1]), Due: storetest.Start.Add(time.Duration(i) * time.Hour)}))
		}
		tasks, err := store.Claim(ctx, "q", 3, time.Minute)
		ok(t, err)
		equal(t, "turns", []string{tasks[0].Key, tasks[1].Key, tasks[2].Key}, []string{"a1", "b1", "a2"})
	})
}
