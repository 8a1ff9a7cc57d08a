package storage

import (
	"context"
	"encoding/json"
	"math"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// FindingFilter picks findings. The zero value picks all.
type FindingFilter struct {
	System string
	Kind   model.FindingKind
	States []model.FindingState
}

func errNoFinding(id string) error {
	return model.Errorf(model.ErrNotFound, "there is no finding %.80q; check the id against the list of findings", id)
}

// Finding returns one finding.
func (s *Store) Finding(ctx context.Context, id string) (*model.Finding, error) {
	if !backend.IsText(id) {
		return nil, errNoFinding(id)
	}
	stored, err := s.db.Finding(ctx, id)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, errNoFinding(id)
	}
	return stored.Decode()
}

// Findings lists findings by falling Severity, then by id.
func (s *Store) Findings(ctx context.Context, filter FindingFilter, page Page) ([]*model.Finding, string, error) {
	place, err := page.place("findings")
	if err != nil {
		return nil, "", err
	}
	query := backend.FindingQuery{System: backend.Name(filter.System), Kind: string(filter.Kind), Limit: page.limit() + 1}
	if place != nil {
		r := codec.NewReader(place)
		query.After = &backend.Finding{Severity: math.Float64frombits(uint64(r.Int())), ID: string(r.Rest())}
		if !backend.IsText(query.After.ID) {
			return nil, "", errCursor
		}
	}
	for _, state := range filter.States {
		if backend.IsText(string(state)) {
			query.States = append(query.States, string(state))
		}
	}
	findings, next := []*model.Finding{}, ""
	if !backend.IsText(filter.System, query.Kind) || len(filter.States) > 0 && len(query.States) == 0 {
		return findings, "", nil
	}
	list, err := s.db.Findings(ctx, query)
	if err != nil {
		return nil, "", err
	}
	if len(list) > page.limit() {
		list = list[:page.limit()]
		last := list[len(list)-1]
		next = cursorAt("findings", append(codec.AppendInts(nil, int64(math.Float64bits(last.Severity))), last.ID...))
	}
	for _, stored := range list {
		finding, err := stored.Decode()
		if err != nil {
			return nil, "", err
		}
		findings = append(findings, finding)
	}
	return findings, next, nil
}

// SaveFinding stores a finding and queues the tasks, all or nothing. A Revision
// of 0 creates it. It returns ErrConflict unless Revision is the stored one, and
// on success advances it.
func (s *Store) SaveFinding(ctx context.Context, finding *model.Finding, tasks ...Task) error {
	stored, err := encodeFinding(finding)
	if err != nil {
		return err
	}
	queued, err := newTasks(tasks)
	if err != nil {
		return err
	}
	stored.Revision = finding.Revision + 1
	saved, err := s.db.SaveFinding(ctx, stored, queued)
	if err != nil {
		return err
	}
	if !saved {
		return model.Errorf(model.ErrConflict, "finding %s was changed by someone else meanwhile; try again", finding.ID)
	}
	finding.Revision = stored.Revision
	return nil
}

func encodeFinding(finding *model.Finding) (*backend.Finding, error) {
	if err := checkName("a finding's id", finding.ID); err != nil {
		return nil, err
	}
	if err := checkKey(finding.System + string(finding.Kind) + string(finding.State)); err != nil {
		return nil, err
	}
	text, err := json.Marshal(finding)
	if err != nil {
		return nil, model.Errorf(model.ErrInvalid, "finding %s cannot be stored: %w", finding.ID, err)
	}
	return backend.NewFinding(finding, codec.Compress(text)), nil
}

// DeleteFinding removes a finding.
func (s *Store) DeleteFinding(ctx context.Context, id string) error {
	if !backend.IsText(id) {
		return errNoFinding(id)
	}
	found, err := s.db.DeleteFinding(ctx, id)
	if err == nil && !found {
		return errNoFinding(id)
	}
	return err
}
