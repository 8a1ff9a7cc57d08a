package client

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	defaultRetryFor = 3 * time.Second
	busyRetryFor    = 2 * time.Minute
	firstPause      = 400 * time.Millisecond
	longestPause    = 15 * time.Second
)

// backoff spaces out the attempts at one request.
type backoff struct {
	budget, next time.Duration
	start        time.Time
}

func newBackoff(budget time.Duration) *backoff {
	return &backoff{budget: cmp.Or(budget, defaultRetryFor), next: firstPause, start: time.Now()}
}

// after says whether to try again after err, and how long to wait first.
func (b *backoff) after(err error, repeatable bool) (time.Duration, bool) {
	if b.budget < 0 || !mayPass(err, repeatable) {
		return 0, false
	}
	// Jitter keeps the jobs of one CI matrix from coming back in step.
	wait, budget := b.next/2+rand.N(b.next/2), b.budget
	b.next = min(2*b.next, longestPause)
	if refused, ok := errors.AsType[*Error](err); ok && refused.retryAfter > 0 {
		wait, budget = max(wait, refused.retryAfter+wait/4), max(budget, busyRetryFor)
	}
	return wait, time.Since(b.start)+wait <= budget
}

func mayPass(err error, repeatable bool) bool {
	if network, ok := errors.AsType[*networkError](err); ok {
		return network.unsent || repeatable
	}
	if refused, ok := errors.AsType[*Error](err); ok {
		switch refused.Status {
		case http.StatusTooManyRequests, http.StatusServiceUnavailable:
			return true
		case http.StatusRequestTimeout, http.StatusBadGateway, http.StatusGatewayTimeout:
			return repeatable
		}
	}
	return false
}

// retryAfter reads either form of the header: seconds or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(header); err == nil {
		return time.Until(when)
	}
	return 0
}
