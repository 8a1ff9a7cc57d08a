package storage

import (
	"context"
	"time"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// AnalysisQueue gets a task whenever runs are added, changed or removed: the key
// "series/ID" for each headline series touched, and "failures/SYSTEM" if a run has failures.
// The payload is the system's name, so that systems take turns.
const AnalysisQueue = backend.AnalysisQueue

// Task is work that outlives the process. There is one for each queue and key.
// Queuing it again replaces its Payload and Attempts and keeps the earlier Due;
// if a worker holds it then, it comes back after that worker's Finish.
type Task struct {
	Queue, Key string
	Payload    []byte
	// Due is when it may first be claimed; zero means now.
	Due time.Time
	// Attempts counts the claims since it was queued, so it is 1 in the first.
	Attempts int

	claim int64
}

func (t Task) stored() backend.Task {
	if t.Due.IsZero() {
		t.Due = time.Now()
	}
	return backend.Task{Queue: t.Queue, Key: t.Key, Payload: t.Payload, Due: t.Due.UnixMicro(), Attempts: t.Attempts, Claim: t.claim}
}

func taskOf(t backend.Task) Task {
	return Task{t.Queue, t.Key, t.Payload, backend.Time(t.Due), t.Attempts, t.Claim}
}

func newTask(task Task) (backend.Task, error) {
	if err := checkName("a queue's name", task.Queue); err != nil {
		return backend.Task{}, err
	}
	task.claim = 0
	return task.stored(), checkKey(task.Key)
}

func newTasks(tasks []Task) (stored []backend.Task, err error) {
	stored = make([]backend.Task, len(tasks))
	for i, task := range tasks {
		if stored[i], err = newTask(task); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// Enqueue queues tasks, all or none.
func (s *Store) Enqueue(ctx context.Context, tasks ...Task) error {
	stored, err := newTasks(tasks)
	if err != nil || len(stored) == 0 {
		return err
	}
	return s.db.Enqueue(ctx, stored)
}

// Claim takes up to limit tasks that are due, the longest due first, in a round robin over their payloads.
// Nobody else gets them until Finish or Retry, or until the lease has passed.
func (s *Store) Claim(ctx context.Context, queue string, limit int, lease time.Duration) ([]Task, error) {
	if err := checkName("a queue's name", queue); err != nil || limit <= 0 {
		return nil, err
	}
	claimed, err := s.db.Claim(ctx, queue, limit, lease)
	if err != nil {
		return nil, err
	}
	tasks := make([]Task, len(claimed))
	for i, task := range claimed {
		tasks[i] = taskOf(task)
	}
	return tasks, nil
}

var errUnclaimed = model.Errorf(model.ErrInvalid, "only a task that Claim returned can be finished or retried")

// Finish removes claimed tasks. One that another worker has claimed since is left to that worker.
func (s *Store) Finish(ctx context.Context, tasks ...Task) error {
	if len(tasks) == 0 {
		return nil
	}
	stored := make([]backend.Task, len(tasks))
	for i, task := range tasks {
		if stored[i] = task.stored(); task.claim == 0 {
			return errUnclaimed
		}
	}
	return s.db.Finish(ctx, stored)
}

// Retry gives a claimed task back, to be claimed again at due, or sooner if it was queued again.
func (s *Store) Retry(ctx context.Context, task Task, due time.Time) error {
	if task.Due = due; task.claim == 0 {
		return errUnclaimed
	}
	return s.db.Retry(ctx, task.stored())
}

// Pending counts a queue's tasks, with those that are claimed or not yet due.
func (s *Store) Pending(ctx context.Context, queue string) (int, error) {
	if err := checkName("a queue's name", queue); err != nil {
		return 0, err
	}
	return s.db.Pending(ctx, queue)
}
