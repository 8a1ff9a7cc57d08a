package monitor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"benchline/internal/model"
	"benchline/storage"
)

const (
	listedSeries = 100
	mostEvents   = 200
	// worstFactor bounds the severity of a slowdown, so that failures come first.
	worstFactor = 999
	// A series that has not run for retiredAfter, while its system has, cannot hold a finding open.
	retiredAfter = 2 * week
	// A withdrawal that is undone within forgetWithin, as in the middle of a re-parse, leaves no trace.
	forgetWithin = time.Hour

	withdrawnNote = "The runs no longer show this: they were excluded, deleted or corrected, the rules changed, or more launches did not bear it out."
)

// settle makes a finding agree with its claims.
func (r *round) settle(ctx context.Context, id string) error {
	parts, err := r.parts.All(ctx, id+"/")
	if err != nil {
		return err
	}
	var claims []claim
	for _, p := range parts {
		claims = append(claims, p.Claims...)
	}
	old, err := r.store.Finding(ctx, id)
	switch {
	case errors.Is(err, model.ErrNotFound) && !isBeyondLuck(claims):
		return nil
	case errors.Is(err, model.ErrNotFound):
		old = &model.Finding{ID: id, Raised: r.now}
	case err != nil:
		return err
	}
	finding := *old
	finding.History = slices.Clone(old.History)
	if len(claims) == 0 {
		r.close(&finding, withdrawnNote)
	} else if err := r.apply(ctx, &finding, claims); err != nil {
		return err
	}
	if sameJSON(*old, finding) {
		return nil
	}

	var messages []storage.Task
	if r.notifier != nil && !wasRaised(old) && wasRaised(&finding) {
		if messages, err = r.notifier.Announce(ctx, &finding); err != nil {
			return err
		}
	}
	finding.Updated = r.now
	if err := r.store.SaveFinding(ctx, &finding, messages...); err != nil {
		return err
	}
	if finding.State != old.State {
		r.log.Info("finding", "id", id, "state", finding.State, "system", finding.System, "title", finding.Title)
	}
	return nil
}

func (r *round) apply(ctx context.Context, finding *model.Finding, claims []claim) error {
	slices.SortStableFunc(claims, worstFirst)
	over, err := r.isOver(ctx, finding.ID, claims)
	if err != nil {
		return err
	}
	if over {
		// What was fixed now leads, ahead of any retired series.
		firstFixed := slices.IndexFunc(claims, func(c claim) bool { return c.Fix != nil })
		claims = slices.Concat(claims[firstFixed:], claims[:firstFixed])
	}
	describe(finding, claims, over)
	if over {
		r.close(finding, recoveryNote(claims[0]))
	} else {
		r.open(finding)
	}
	return nil
}

// worstFirst puts what lasts before what is over, and what names its cause before creep.
func worstFirst(a, b claim) int {
	rank := func(c claim) (rank int) {
		if c.Fix != nil {
			rank += 2
		}
		if c.Symptom == creep {
			rank++
		}
		return rank
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(b.weight(), a.weight()), a.Since.Compare(b.Since))
}

// isOver reports whether every series has recovered, but for those that are no longer run.
func (r *round) isOver(ctx context.Context, id string, claims []claim) (bool, error) {
	if claims[0].Fix != nil || claims[len(claims)-1].Fix == nil || family(claims[0].Symptom) != step {
		return claims[0].Fix != nil, nil
	}
	var lasting, recovered time.Time
	for _, c := range claims {
		series, err := r.store.Series(ctx, c.Series.ID)
		switch {
		case errors.Is(err, model.ErrNotFound):
		case err != nil:
			return false, err
		case c.Fix == nil:
			lasting = later(lasting, series.Last)
		default:
			recovered = later(recovered, series.Last)
		}
	}
	// Runs that change no claim queue nothing, so look again by the clock.
	r.followUps = append(r.followUps, storage.Task{Queue: settleQueue, Key: id, Due: time.Now().Add(day)})
	return recovered.Sub(lasting) > retiredAfter, nil
}

func (r *round) open(finding *model.Finding) {
	last := len(finding.History) - 1
	switch {
	case last < 0:
		r.enter(finding, model.Open, "")
	case finding.State != model.Resolved:
	case finding.History[last].Note == withdrawnNote && r.now.Sub(finding.History[last].Time) < forgetWithin:
		finding.State, finding.History = triagedState(finding), finding.History[:last]
	default:
		r.enter(finding, triagedState(finding), "The runs show this again.")
	}
}

// close leaves a false alarm as it is, since nothing was ever there to resolve.
func (r *round) close(finding *model.Finding, note string) {
	if finding.State == model.Resolved && wasWithdrawn(finding) && note != withdrawnNote || finding.State != model.Resolved && finding.State != model.FalseAlarm {
		r.enter(finding, model.Resolved, note)
	}
}

func (r *round) enter(finding *model.Finding, state model.FindingState, note string) {
	if len(finding.History) >= mostEvents {
		// A fault that comes and goes loses its oldest turns. What people wrote stays.
		if i := slices.IndexFunc(finding.History[2:], func(e model.FindingEvent) bool { return e.By == "" }); i >= 0 {
			finding.History = slices.Delete(finding.History, i+2, i+3)
		}
	}
	finding.State, finding.History = state, append(finding.History, model.FindingEvent{Time: r.now, State: state, Note: note})
}

// triagedState is the state that a person last gave the finding.
func triagedState(finding *model.Finding) model.FindingState {
	for _, event := range slices.Backward(finding.History) {
		if event.By != "" && event.State != "" {
			return event.State
		}
	}
	return model.Open
}

// wasRaised is false for a finding that was over before it was first seen.
func wasRaised(finding *model.Finding) bool {
	return slices.ContainsFunc(finding.History, func(e model.FindingEvent) bool { return e.By == "" && e.State != model.Resolved })
}

func wasWithdrawn(finding *model.Finding) bool {
	for _, event := range slices.Backward(finding.History) {
		if event.By == "" {
			return event.Note == withdrawnNote
		}
	}
	return false
}
