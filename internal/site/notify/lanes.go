package notify

import (
	"context"
	"sync"
)

// lanes gives each webhook a goroutine of its own while it has letters, so that one that hangs holds up no other.
type lanes struct {
	deliver func(ctx context.Context, l letter, place int) error
	running sync.WaitGroup

	mutex sync.Mutex
	// waiting has an entry, if only an empty one, for each webhook whose goroutine runs.
	waiting map[string][]letter
	failure error
}

func (n *Notifier) newLanes() *lanes {
	return &lanes{deliver: n.deliver, waiting: map[string][]letter{}}
}

func (s *lanes) add(ctx context.Context, l letter) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	others, runs := s.waiting[l.Webhook]
	s.waiting[l.Webhook] = append(others, l)
	if !runs {
		s.running.Go(func() { s.serve(ctx, l.Webhook) })
	}
}

func (s *lanes) serve(ctx context.Context, webhook string) {
	for letters := s.take(webhook); len(letters) > 0; letters = s.take(webhook) {
		for place, l := range letters {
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
func (s *lanes) take(webhook string) []letter {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	letters := s.waiting[webhook]
	if s.waiting[webhook] = nil; len(letters) == 0 {
		delete(s.waiting, webhook)
	}
	return letters
}

// takeFailure returns the latest error since it was last called.
func (s *lanes) takeFailure() (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err, s.failure = s.failure, nil
	return err
}
