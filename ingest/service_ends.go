package ingest

import (
	"context"
	"errors"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/storage"
)

func (s *Service) pairings() storage.Records[[]lineage.Pairing] {
	return storage.RecordsOf[[]lineage.Pairing](s.store, "pairings")
}

// joinOtherEnd joins a stored run that was read again to the other half of its launch, if that is stored.
func (s *Service) joinOtherEnd(ctx context.Context, run *model.Run) error {
	if run.End == nil {
		return nil
	}
	// The other half is read anew, since what is stored of it already holds this one's share.
	readOther := func() (*model.Run, error) {
		known, err := s.pairings().Get(ctx, lineage.PairingKey(run))
		if err != nil {
			return nil, err
		}
		stored, err := s.store.Run(ctx, lineage.Enter(&known, run, run.ID))
		if err != nil {
			return nil, err
		}
		return s.readAlone(ctx, stored, func(raw []byte) (*model.Run, error) { return s.readAsBefore(ctx, raw, stored) })
	}
	other, err := readOther()
	switch {
	case errors.Is(err, model.ErrNotFound), isUnreadable(err):
		return nil
	case err == nil && other.End != nil && lineage.PairingKey(other) == lineage.PairingKey(run):
		lineage.Join(run, other)
	}
	return err
}

// pairEnds enters a stored half of a launch. If the other half is there, it moves both to one series.
func (s *Service) pairEnds(ctx context.Context, run *model.Run) (paired bool, err error) {
	if run.End == nil {
		return false, nil
	}
	var other string
	if _, err := upsert(ctx, s.pairings(), lineage.PairingKey(run), func(known *[]lineage.Pairing) { other = lineage.Enter(known, run, run.ID) }); err != nil || other == "" {
		return false, err
	}
	return true, errors.Join(s.move(ctx, other).err, s.move(ctx, run.ID).err)
}
