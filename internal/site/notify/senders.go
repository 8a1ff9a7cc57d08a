package notify

import (
	"context"
	"sync"
)

// senders gives each webhook a goroutine while it has messages, so that a receiver that hangs delays no other.
type senders struct {
	deliver func(ctx context.Context, l queuedMessage, place int) error
	running sync.WaitGroup

	mutex sync.Mutex
	// waiting has an entry, if only an empty one, for each webhook whose goroutine runs.
	waiting map[string][]queuedMessage
	failure error
}

func (n *Notifier) newSenders() *senders {
	return &senders{deliver: n.deliver, waiting: map[string][]queuedMessage{}}
}

func (s *senders) add(ctx context.Context, l queuedMessage) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	others, runs := s.waiting[l.Webhook]
	s.waiting[l.Webhook] = append(others, l)
	if !runs {
		s.running.Go(func() { s.serve(ctx, l.Webhook) })
	}
}

func (s *senders) serve(ctx context.Context, webhook string) {
	for messages := s.take(webhook); len(messages) > 0; messages = s.take(webhook) {
		for place, l := range messages {
			if err := s.deliver(ctx, l, place); err != nil {
				// The store gives out the rest again when their lease ends.
				s.mutex.Lock()
				s.failure = err
				s.mutex.Unlock()
				break
			}
		}
	}
}

// take returns all that waits for the webhook. With nothing, its goroutine must end.
func (s *senders) take(webhook string) []queuedMessage {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	messages := s.waiting[webhook]
	if s.waiting[webhook] = nil; len(messages) == 0 {
		delete(s.waiting, webhook)
	}
	return messages
}

// takeFailure returns the latest error since it was last called.
func (s *senders) takeFailure() (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err, s.failure = s.failure, nil
	return err
}
