package notify

import (
	"context"
	"slices"
	"strconv"
	"time"

	"benchline/internal/model"
	"benchline/storage"
)

// Event is what happened to a finding.
type Event = string

// The events.
const (
	Raised   Event = "raised"
	Resolved Event = "resolved"
	Reopened Event = "reopened"
)

// WithdrawalDelay holds back the message of a withdrawal, which a re-parse may be about to undo.
const WithdrawalDelay = 10 * time.Second

// queuedMessage is the payload of a delivery's task.
type queuedMessage struct {
	Webhook string    `json:"webhook"`
	Finding string    `json:"finding"`
	Queued  time.Time `json:"queued"`
	// Event is empty for Raised.
	Event  Event             `json:"event,omitempty"`
	Reason model.EventReason `json:"reason,omitempty"`

	task storage.Task
	// lastStart is the last moment at which the lease has room for an attempt.
	lastStart time.Time
}

// id is the same for every attempt at one message.
func (l queuedMessage) id() string {
	id := "msg_" + l.Webhook + "_" + l.Finding
	if l.Event != "" {
		id += "_" + l.Event + "_" + strconv.FormatInt(l.Queued.UnixMicro(), 10)
	}
	return id
}

// isStale reports whether the finding has since left the state that the message tells of.
func (l queuedMessage) isStale(finding *model.Finding) bool {
	return l.Event != "" && (l.Event == Resolved) != (finding.State == model.Resolved)
}

// Announce returns the tasks that tell the webhooks of an event.
// Saving them with the finding, in one transaction, is what sends each message once.
func (n *Notifier) Announce(ctx context.Context, finding *model.Finding, event Event, reason model.EventReason) ([]storage.Task, error) {
	hooks, err := n.webhooks.All(ctx, "")
	if err != nil {
		return nil, err
	}
	l, suffix, delay := queuedMessage{Finding: finding.ID, Queued: time.Now()}, "", n.timing.debounce
	if event != Raised {
		l.Event, l.Reason, suffix = event, reason, "/"+event
	}
	if reason == model.Withdrawn {
		delay = WithdrawalDelay
	}
	var tasks []storage.Task
	for _, hook := range hooks {
		if slices.Contains(hook.events(), event) && (len(hook.Systems) == 0 || slices.Contains(hook.Systems, finding.System)) {
			l.Webhook = hook.ID
			tasks = append(tasks, storage.Task{Queue: queue, Key: hook.ID + "/" + finding.ID + suffix, Payload: encode(l), Due: l.Queued.Add(delay)})
		}
	}
	return tasks, nil
}

func (w Webhook) events() []Event {
	if len(w.Events) == 0 {
		return []Event{Raised}
	}
	return w.Events
}
