package monitor

import (
	"context"
	"errors"
	"time"

	"benchline/storage"
)

const (
	// poll is the pause of an idle worker, in which uploads to one series coalesce.
	// On a busy site it is busyPoll, since a series is read whole however few launches are new.
	poll, busyPoll = 400 * time.Millisecond, 2 * time.Second
	// silenceGrace is how long an overdue series must see no upload.
	silenceGrace = 5 * time.Second

	// Token bucket: work spends credit, which accrues at a share of idle time, up to mostCredit.
	// The saved credit makes a quiet server prompt.
	busyShare, calmShare = 0.04, 0.5
	mostCredit           = 500 * time.Millisecond
	// busyRate is the number of uploads a second from which a site is busy.
	busyRate = 20
)

// Run works until ctx ends, at a pace that leaves the processor to uploads. It
// outlasts a store that is down.
func (m *Monitor) Run(ctx context.Context) error {
	pace := pacer{credit: mostCredit, share: calmShare}
	var nextWake time.Time
	lastError := ""
	for ctx.Err() == nil {
		var wakeErr error
		if start := time.Now(); start.After(nextWake) {
			wakeErr = errors.Join(m.wake(ctx), pace.observe(ctx, m.store))
			// Both take longer on a larger site, and so are done less often there.
			nextWake = time.Now().Add(min(max(time.Second, 200*time.Since(start)), 5*time.Second))
		}
		start := time.Now()
		examined, examineErr := m.work(ctx, storage.AnalysisQueue, silenceGrace)
		settled, settleErr := m.work(ctx, settleQueue, silenceGrace)
		pace.credit -= time.Since(start)

		problem := ""
		if err := errors.Join(wakeErr, examineErr, settleErr); err != nil && ctx.Err() == nil {
			if problem = err.Error(); problem != lastError {
				m.log.Warn("the search for findings met an error, and will be retried", "error", err)
			}
		}
		lastError = problem
		if max(examined, settled) < batchSize {
			pace.rest(ctx, pace.pause())
		}
		for pace.credit < 0 && ctx.Err() == nil {
			pace.rest(ctx, min(time.Duration(float64(-pace.credit)/pace.share)+time.Millisecond, time.Second))
			// A store that is down is reported by the next round.
			_ = pace.observe(ctx, m.store)
		}
	}
	return nil
}

type pacer struct {
	credit time.Duration
	share  float64
	// runs is the site's count of runs when it was last observed.
	runs     int
	observed time.Time
}

func (p *pacer) rest(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
		p.earn(pause)
	}
}

func (p *pacer) pause() time.Duration {
	if p.share == busyShare {
		return busyPoll
	}
	return poll
}

func (p *pacer) earn(rested time.Duration) {
	p.credit = min(p.credit+time.Duration(float64(rested)*p.share), mostCredit)
}

// observe sets the share by the rate of uploads, to any of the site's servers.
func (p *pacer) observe(ctx context.Context, store *storage.Store) error {
	if time.Since(p.observed) < time.Second {
		return nil
	}
	systems, err := store.Systems(ctx)
	if err != nil {
		return err
	}
	runs := 0
	for _, system := range systems {
		runs += system.Runs
	}
	p.count(runs, time.Now())
	return nil
}

func (p *pacer) count(runs int, now time.Time) {
	p.share = calmShare
	if float64(runs-p.runs) > busyRate*now.Sub(p.observed).Seconds() {
		p.share = busyShare
	}
	p.runs, p.observed = runs, now
}
