package monitor

import (
	"context"

	"benchline/internal/model"
	"benchline/internal/site/notify"
	"benchline/storage"
)

// announce returns the messages of a finding's change. One that was never raised has none.
func (r *round) announce(ctx context.Context, old, finding *model.Finding) ([]storage.Task, error) {
	switch {
	case r.notifier == nil || !wasRaised(finding):
		return nil, nil
	case !wasRaised(old):
		return r.notifier.Announce(ctx, finding, notify.Raised, "")
	case (old.State == model.Resolved) == (finding.State == model.Resolved):
		return nil, nil
	case finding.State == model.Resolved:
		return r.notifier.Announce(ctx, finding, notify.Resolved, finding.History[len(finding.History)-1].Reason)
	}
	// A withdrawal that is undone this soon has not been sent, and now never will be.
	if last := old.History[len(old.History)-1]; last.Reason == model.Withdrawn && r.Monitor.now().Sub(last.Time) < notify.WithdrawalDelay/2 {
		return nil, nil
	}
	return r.notifier.Announce(ctx, finding, notify.Reopened, model.Reopened)
}
