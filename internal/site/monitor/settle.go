package monitor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"benchline/analysis"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/storage"
)

const (
	listedSeries = 100
	mostEvents   = 200
	// A withdrawal that is undone within forgetWithin, as in the middle of a re-parse, leaves no trace.
	forgetWithin = time.Hour

	withdrawnNote = "The runs no longer show this: they were excluded, deleted or corrected, the rules changed, or more launches did not bear it out."
)

// settle makes a finding agree with its evidence.
func (r *round) settle(ctx context.Context, id string) error {
	parts, err := r.parts.All(ctx, id+"/")
	if err != nil {
		return err
	}
	var evidence []*model.Evidence
	for _, p := range parts {
		evidence = append(evidence, p.Evidence...)
	}
	old, err := r.store.Finding(ctx, id)
	switch {
	case errors.Is(err, model.ErrNotFound) && !analysis.Confirms(evidence):
		return nil
	case errors.Is(err, model.ErrNotFound):
		old = &model.Finding{ID: id, Raised: r.now}
	case err != nil:
		return err
	}
	finding := *old
	finding.History = withReasons(old.History)
	if len(evidence) == 0 {
		err = r.withdraw(ctx, &finding)
	} else {
		err = r.apply(ctx, &finding, evidence)
	}
	if err != nil {
		return err
	}
	if sameJSON(*old, finding) {
		return nil
	}

	messages, err := r.announce(ctx, old, &finding)
	if err != nil {
		return err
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

// withReasons copies a history, and types the withdrawals that were stored with only their note.
func withReasons(history []model.FindingEvent) []model.FindingEvent {
	history = slices.Clone(history)
	for i, event := range history {
		if event.By == "" && event.Reason == "" && event.Note == withdrawnNote {
			history[i].Reason = model.Withdrawn
		}
	}
	return history
}

// withdraw closes a finding that has no evidence left.
func (r *round) withdraw(ctx context.Context, finding *model.Finding) error {
	causes, err := r.causes.Get(ctx, finding.System)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return err
	}
	if i := indexOf(causes, finding.ID); i >= 0 && causes[i].MergedInto != "" {
		r.close(finding, model.Merged, "This has the same cause as finding "+causes[i].MergedInto+", which goes on.")
	} else {
		r.close(finding, model.Withdrawn, withdrawnNote)
	}
	if IsWithdrawn(finding) && len(finding.Series) > 0 {
		finding.Title = withdrawnTitle(finding)
	}
	return nil
}

func (r *round) apply(ctx context.Context, finding *model.Finding, evidence []*model.Evidence) error {
	slices.SortStableFunc(evidence, worstFirst)
	over, err := r.isOver(ctx, finding.ID, evidence)
	if err != nil {
		return err
	}
	if over {
		// What was fixed now leads, ahead of any retired series.
		firstFixed := slices.IndexFunc(evidence, func(e *model.Evidence) bool { return e.Fix != nil })
		evidence = slices.Concat(evidence[firstFixed:], evidence[:firstFixed])
	}
	describe(finding, evidence, over)
	if over {
		r.close(finding, model.Recovered, recoveryNote(evidence[0]))
	} else {
		r.open(finding)
	}
	return nil
}

// worstFirst puts what lasts before what is over, and what names its cause before creep.
func worstFirst(a, b *model.Evidence) int {
	rank := func(e *model.Evidence) (rank int) {
		if e.Fix != nil {
			rank += 2
		}
		if e.Symptom == model.Creep {
			rank++
		}
		return rank
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Weight(), a.Weight()), a.Since.Compare(b.Since))
}

// isOver reports whether every series has recovered, but for those that are no longer run.
func (r *round) isOver(ctx context.Context, id string, evidence []*model.Evidence) (bool, error) {
	if evidence[0].Fix != nil || evidence[len(evidence)-1].Fix == nil || family(evidence[0].Symptom) != model.VersionStep {
		return evidence[0].Fix != nil, nil
	}
	var lasting, recovered time.Time
	for _, e := range evidence {
		curves, err := r.store.Curves(ctx, e.Series.ID, storage.CurveFilter{Outline: true})
		launches := lineage.Dated(lineage.OnMainLine(curves, r.options.MainLine))
		switch {
		case err != nil && !errors.Is(err, model.ErrNotFound):
			return false, err
		case len(launches) == 0:
		case e.Fix == nil:
			lasting = model.Later(lasting, launches[len(launches)-1].Time)
		default:
			recovered = model.Later(recovered, launches[len(launches)-1].Time)
		}
	}
	// Runs that change no evidence queue nothing, so look again by the clock.
	r.followUps = append(r.followUps, storage.Task{Queue: settleQueue, Key: id, Due: time.Now().Add(day)})
	return recovered.Sub(lasting) > model.RetiredAfter, nil
}

func (r *round) open(finding *model.Finding) {
	last := len(finding.History) - 1
	switch {
	case last < 0:
		r.enter(finding, model.Open, model.Raised, "")
	case finding.State != model.Resolved:
	case finding.History[last].Reason == model.Withdrawn && r.now.Sub(finding.History[last].Time) < forgetWithin:
		finding.State, finding.History = triagedState(finding), finding.History[:last]
	default:
		r.enter(finding, triagedState(finding), model.Reopened, "The runs show this again.")
	}
}

// close leaves a false alarm as it is, since nothing was ever there to resolve.
func (r *round) close(finding *model.Finding, reason model.EventReason, note string) {
	isOpen := finding.State != model.Resolved && finding.State != model.FalseAlarm
	if isOpen || finding.State == model.Resolved && wasWithdrawn(finding) && reason == model.Recovered {
		r.enter(finding, model.Resolved, reason, note)
	}
}

func (r *round) enter(finding *model.Finding, state model.FindingState, reason model.EventReason, note string) {
	if len(finding.History) >= mostEvents {
		// A flapping finding loses the server's oldest entries. What people wrote stays.
		if i := slices.IndexFunc(finding.History[2:], func(e model.FindingEvent) bool { return e.By == "" }); i >= 0 {
			finding.History = slices.Delete(finding.History, i+2, i+3)
		}
	}
	finding.State, finding.History = state, append(finding.History, model.FindingEvent{Time: r.now, State: state, Reason: reason, Note: note})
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
// One stored before events had reasons counts as raised, so that an upgrade announces nothing old.
func wasRaised(finding *model.Finding) bool {
	return slices.ContainsFunc(finding.History, func(e model.FindingEvent) bool {
		return e.By == "" && (e.State != model.Resolved || e.Reason == "")
	})
}

// IsWithdrawn reports whether a finding was resolved with no recovery: the runs no longer show it.
func IsWithdrawn(finding *model.Finding) bool {
	return finding.State == model.Resolved && wasWithdrawn(finding)
}

func wasWithdrawn(finding *model.Finding) bool {
	for _, event := range slices.Backward(withReasons(finding.History)) {
		if event.By == "" {
			return event.Reason == model.Withdrawn || event.Reason == model.Merged
		}
	}
	return false
}
