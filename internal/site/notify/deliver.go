package notify

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"benchline/internal/model"
)

const (
	queue     = "webhooks"
	batchSize = 16
)

// timing holds the timing of deliveries.
type timing struct {
	poll time.Duration
	// debounce lets the other series of a cause reach its finding before the one message is sent.
	debounce time.Duration
	// timeout bounds one attempt. The lease outlasts it, so no two servers send one message.
	timeout, lease time.Duration
	// Retries wait half the message's age, within these bounds, until it is older than giveUp.
	shortestWait, longestWait, giveUp time.Duration
	// slackGap keeps to Slack's limit of one message a second.
	slackGap time.Duration
}

var defaultTiming = timing{
	poll: 500 * time.Millisecond, debounce: time.Second,
	timeout: 10 * time.Second, lease: 15 * time.Second,
	shortestWait: time.Second, longestWait: time.Hour, giveUp: 72 * time.Hour,
	slackGap: time.Second,
}

// Pending counts the messages that wait to be delivered.
func (n *Notifier) Pending(ctx context.Context) (int, error) { return n.store.Pending(ctx, queue) }

// Run delivers messages until ctx ends. It outlasts a store that is down.
func (n *Notifier) Run(ctx context.Context) error {
	sending, stop := withGrace(ctx, 2*time.Second)
	defer stop()
	senders := n.newSenders()
	defer senders.running.Wait()
	for failing := false; ctx.Err() == nil; {
		_, err := n.dispatch(sending, senders)
		if err = errors.Join(err, senders.takeFailure()); err != nil && !failing && ctx.Err() == nil {
			n.log.Warn("webhooks wait for the store", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-time.After(n.timing.poll):
		}
	}
	return nil
}

// Drain makes an attempt at each message that is due, and waits for them.
func (n *Notifier) Drain(ctx context.Context) error {
	for senders := n.newSenders(); ; {
		count, err := n.dispatch(ctx, senders)
		senders.running.Wait()
		if err = errors.Join(err, senders.takeFailure()); err != nil || count == 0 {
			return err
		}
	}
}

// dispatch hands the messages that are due to their webhooks' senders.
func (n *Notifier) dispatch(ctx context.Context, senders *senders) (count int, err error) {
	for {
		lastStart := time.Now().Add((n.timing.lease - n.timing.timeout) / 2)
		tasks, err := n.store.Claim(ctx, queue, batchSize, n.timing.lease)
		for _, task := range tasks {
			// A payload that cannot be read names no webhook, and is dropped as a removed one's is.
			l := queuedMessage{Webhook: "none", task: task, lastStart: lastStart}
			_ = json.Unmarshal(task.Payload, &l)
			senders.add(ctx, l)
		}
		if count += len(tasks); err != nil || len(tasks) < batchSize {
			return count, err
		}
	}
}

// deliver makes one attempt, unless the webhook must be left alone or the lease is too short for one.
func (n *Notifier) deliver(ctx context.Context, l queuedMessage, place int) error {
	hook, err := n.webhooks.Get(ctx, l.Webhook)
	var finding *model.Finding
	if err == nil {
		finding, err = n.store.Finding(ctx, l.Finding)
	}
	switch now := time.Now(); {
	case errors.Is(err, model.ErrNotFound) || err == nil && l.isStale(finding):
		return n.store.Finish(ctx, l.task)
	case err != nil:
		return err
	case now.Before(hook.NotBefore):
		return n.store.Retry(ctx, l.task, hook.NotBefore.Add(time.Duration(max(place-1, 0))*n.timing.slackGap))
	case now.After(l.lastStart):
		// A backlog is retried one batch per poll.
		return n.store.Retry(ctx, l.task, now.Add(time.Duration(place/batchSize)*n.timing.poll))
	}

	refused := n.post(ctx, hook.Webhook, l.id(), n.message(hook.Webhook, l, finding))
	now := time.Now()
	outcome := Delivery{Time: now.UTC(), Finding: l.Finding, State: Delivered}
	var pause time.Duration
	if hook.Format == Slack {
		pause = n.timing.slackGap
	}
	switch age := now.Sub(l.Queued); {
	case refused == nil:
		err = n.store.Finish(ctx, l.task)
	case refused.final || age > n.timing.giveUp:
		outcome.State, outcome.Error = Failed, refused.reason
		err = n.store.Finish(ctx, l.task)
	default:
		outcome.State, outcome.Error = Retrying, refused.reason
		pause = max(pause, n.timing.shortestWait, min(refused.retryAfter, n.timing.longestWait))
		err = n.store.Retry(ctx, l.task, now.Add(max(pause, min(age/2, n.timing.longestWait))))
	}
	if refused != nil {
		n.log.Warn("a webhook did not take a finding", "webhook", hook.ID, "finding", l.Finding, "state", outcome.State, "error", outcome.Error)
	}
	return errors.Join(err, n.remember(ctx, hook.ID, outcome, now.Add(pause)))
}

// withGrace returns a context that ends a while after its parent, so that a
// message in flight at shutdown is seen through instead of being sent again.
func withGrace(parent context.Context, grace time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}
