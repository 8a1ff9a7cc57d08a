// Package monitor raises findings unasked, and closes them again.
//
// Each upload queues its series, and the analysis traces the evidence in it.
// The monitor adds silences, gives each piece of evidence the finding of its cause, and settles the finding.
// Every stage is a durable task that can be repeated.
// So any number of servers can share the work, and any of them can be killed.
package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/site/notify"
	"benchline/internal/site/query"
	"benchline/storage"
)

const (
	// settleQueue holds the ids of findings whose evidence has changed.
	settleQueue = "findings"
	// wakeQueue holds the analysis tasks of series that will then be overdue.
	wakeQueue = "overdue"

	seriesTask, failuresTask = "series/", "failures/"

	// A round is short, so that another system soon has its turn.
	batchSize, longestRound = 64, 250 * time.Millisecond
	// A task that fails by itself waits retryDelay for each attempt, up to an hour.
	retryDelay = 5 * time.Second
)

// Options configure a Monitor.
type Options struct {
	Store *storage.Store
	Query *query.Service
	// Notifier may be nil.
	Notifier *notify.Notifier
	Logger   *slog.Logger
}

// Monitor keeps a site's findings up to date.
type Monitor struct {
	store    *storage.Store
	query    *query.Service
	notifier *notify.Notifier
	log      *slog.Logger

	watches storage.Records[watch]
	parts   storage.Records[part]
	causes  storage.Records[[]cause]
	applied storage.Records[string]

	now func() time.Time
	// lease is how long the work of a killed server stays untouched.
	lease time.Duration
	// working lets Drain wait for a round of Run's, and guards the next two.
	working     sync.Mutex
	peers       map[string]peerCount
	lastApplied string
}

// New makes a Monitor. It does nothing until Run or Drain is called.
func New(options Options) *Monitor {
	return &Monitor{
		store: options.Store, query: options.Query, notifier: options.Notifier,
		log:     cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		watches: storage.RecordsOf[watch](options.Store, "monitor/watches"),
		parts:   storage.RecordsOf[part](options.Store, "monitor/parts"),
		causes:  storage.RecordsOf[[]cause](options.Store, "monitor/causes"),
		applied: storage.RecordsOf[string](options.Store, "monitor/settings"),
		now:     time.Now, lease: 10 * time.Second,
		peers: map[string]peerCount{},
	}
}

// Drain does all the work that is due, at full speed.
func (m *Monitor) Drain(ctx context.Context) error {
	for {
		if err := m.wake(ctx); err != nil {
			return err
		}
		// All series come before any finding, which then never shows a half-way state.
		done := 0
		for _, queue := range []string{storage.AnalysisQueue, settleQueue} {
			for {
				count, err := m.work(ctx, queue, 0)
				if err != nil {
					return err
				}
				if done += count; count == 0 {
					break
				}
			}
		}
		if done == 0 {
			return nil
		}
	}
}

// analysisTask is a task of the analysis. Its payload makes the systems take turns.
func analysisTask(key, system string) storage.Task {
	return storage.Task{Queue: storage.AnalysisQueue, Key: key, Payload: []byte(system)}
}

// round is the work on one batch of tasks.
type round struct {
	*Monitor
	options analysis.Options
	now     time.Time
	// grace is how long a series must stay overdue, with no upload, to count as silent.
	grace time.Duration
	// followUps are queued before the batch is finished.
	followUps []storage.Task
	failing   map[string][]*model.Evidence
}

// work does a batch of a queue's tasks, and returns how many it claimed.
func (m *Monitor) work(ctx context.Context, queue string, grace time.Duration) (int, error) {
	m.working.Lock()
	defer m.working.Unlock()
	deadline := time.Now().Add(min(m.lease/4, longestRound))
	tasks, err := m.store.Claim(ctx, queue, batchSize, m.lease)
	if err != nil || len(tasks) == 0 {
		return 0, err
	}
	r := &round{Monitor: m, now: m.now().UTC().Truncate(time.Microsecond), grace: grace, failing: map[string][]*model.Evidence{}}
	if r.options, err = m.query.Options(ctx); err != nil {
		return 0, err
	}
	var done []storage.Task
	var failed error
	for i, task := range tasks {
		if i > 0 && time.Now().After(deadline) {
			// Queued again, the rest come back at Finish.
			r.followUps, done = append(r.followUps, storage.Task{Queue: queue, Key: task.Key, Payload: task.Payload, Due: task.Due}), append(done, task)
			continue
		}
		switch err := r.do(ctx, task); {
		case err == nil:
			done = append(done, task)
		case ctx.Err() != nil || errors.Is(err, model.ErrUnavailable):
			return 0, err
		case errors.Is(err, model.ErrConflict):
			failed = errors.Join(failed, m.store.Retry(ctx, task, time.Now()))
		default:
			wait := min(time.Duration(task.Attempts)*retryDelay, time.Hour)
			failed = errors.Join(failed, fmt.Errorf("%s %s: %w", queue, task.Key, err), m.store.Retry(ctx, task, time.Now().Add(wait)))
		}
	}
	if err := m.store.Enqueue(ctx, r.followUps...); err != nil {
		return 0, err
	}
	return len(tasks), errors.Join(failed, m.store.Finish(ctx, done...))
}

func (r *round) do(ctx context.Context, task storage.Task) (err error) {
	// One odd series must not stop the server, which would meet it again on each start.
	defer func() {
		if fault := recover(); fault != nil {
			err = model.Bug(fault)
		}
	}()
	if task.Queue == settleQueue {
		return r.settle(ctx, task.Key)
	}
	return r.examine(ctx, task.Key)
}

// wake queues the series that time alone, or a change of settings, may have given evidence.
func (m *Monitor) wake(ctx context.Context) error {
	for {
		alarms, err := m.store.Claim(ctx, wakeQueue, 16*batchSize, m.lease)
		if err != nil {
			return err
		}
		if len(alarms) == 0 {
			return m.applySettings(ctx)
		}
		tasks := make([]storage.Task, len(alarms))
		for i, alarm := range alarms {
			tasks[i] = storage.Task{Queue: storage.AnalysisQueue, Key: alarm.Key, Payload: alarm.Payload}
		}
		if err := m.store.Enqueue(ctx, tasks...); err != nil {
			return err
		}
		if err := m.store.Finish(ctx, alarms...); err != nil {
			return err
		}
	}
}

// Pending counts the tasks that uploads have left to do.
func (m *Monitor) Pending(ctx context.Context) (int, error) {
	toExamine, err := m.store.Pending(ctx, storage.AnalysisQueue)
	if err != nil {
		return 0, err
	}
	toSettle, err := m.store.Pending(ctx, settleQueue)
	return toExamine + toSettle, err
}
