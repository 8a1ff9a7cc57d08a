package monitor

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"benchline/internal/model"
	"benchline/storage"
)

const (
	longestNote = 8 << 10
	longestLink = 2 << 10
	// mostTriage bounds a history, whose server-made events are bounded by mostEvents.
	mostTriage = 1000
)

// Triage is a person's change to a finding. What is left empty, or nil, stays as it is.
type Triage struct {
	By    string             `json:"-"`
	State model.FindingState `json:"state,omitempty"`
	Note  string             `json:"note,omitempty"`
	// Link is the address of a bug report. An empty one removes it.
	Link *string `json:"link,omitempty"`
}

// Triage records a person's change, and returns the finding.
func (m *Monitor) Triage(ctx context.Context, id string, triage Triage) (*model.Finding, error) {
	triage, err := triage.checked()
	if err != nil {
		return nil, err
	}
	for {
		finding, err := m.store.Finding(ctx, id)
		if err != nil {
			return nil, err
		}
		changed, err := triage.apply(finding, m.now().UTC().Truncate(time.Microsecond))
		if err != nil {
			return nil, err
		}
		if !changed {
			return finding, nil
		}
		// A false alarm is never closed, so one that is reopened may be over by now.
		if err := m.store.SaveFinding(ctx, finding, storage.Task{Queue: settleQueue, Key: id}); err == nil {
			return finding, nil
		} else if !errors.Is(err, model.ErrConflict) {
			return nil, err
		}
	}
}

func (t Triage) checked() (Triage, error) {
	t.By, t.Note = cmp.Or(t.By, "anonymous"), strings.TrimSpace(strings.ReplaceAll(t.Note, "\r\n", "\n"))
	switch t.State {
	case "", model.Open, model.Acknowledged, model.Expected, model.FalseAlarm, model.Resolved:
	default:
		return t, model.Errorf(model.ErrInvalid, "unknown state %.40q; use open, acknowledged, expected or false", t.State)
	}
	switch {
	case t.State == "" && t.Note == "" && t.Link == nil:
		return t, model.Errorf(model.ErrInvalid, "there is nothing to change; give a state, a note or a link")
	case len(t.Note) > longestNote:
		return t, model.Errorf(model.ErrTooLarge, "the note has %d bytes and the limit is %d; shorten it, and link to the rest", len(t.Note), longestNote)
	case !utf8.ValidString(t.Note) || strings.ContainsRune(t.Note, 0):
		return t, model.Errorf(model.ErrInvalid, "the note is not text; write it in UTF-8, without NUL")
	case t.Link == nil:
		return t, nil
	}
	t.Link = new(strings.TrimSpace(*t.Link))
	address, err := url.Parse(*t.Link)
	if *t.Link != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || len(*t.Link) > longestLink) {
		return t, model.Errorf(model.ErrInvalid, "the link %.80q is not a web address; write it in full, starting with https://", *t.Link)
	}
	return t, nil
}

func (t Triage) apply(finding *model.Finding, now time.Time) (changed bool, err error) {
	event := model.FindingEvent{Time: now, By: t.By, Note: t.Note}
	switch {
	case t.State == "" || t.State == finding.State:
	case t.State == model.Resolved:
		return false, model.Errorf(model.ErrInvalid, "only the runs can resolve a finding; mark it expected or false, or exclude the runs that are wrong")
	case finding.State == model.Resolved && t.State != model.FalseAlarm:
		return false, model.Errorf(model.ErrConflict, "finding %s is resolved, and reopens by itself if the runs show it again; add a note, or mark it false", finding.ID)
	default:
		finding.State, event.State = t.State, t.State
	}
	if t.Link != nil && *t.Link != finding.Link {
		finding.Link, event.Link = *t.Link, *t.Link
		if event.Link == "" && event.Note == "" {
			event.Note = "Removed the link."
		}
	}
	if event.State == "" && event.Note == "" && event.Link == "" {
		return false, nil
	}
	if event.State == "" && len(finding.History) >= mostTriage {
		return false, model.Errorf(model.ErrTooLarge, "finding %s has %d entries in its history, which is the limit; go on in its bug report", finding.ID, mostTriage)
	}
	finding.History, finding.Updated = append(finding.History, event), now
	return true, nil
}
