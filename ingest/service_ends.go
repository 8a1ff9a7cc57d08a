package ingest

import (
	"context"
	"errors"

	"benchline/internal/model"
	"benchline/storage"
)

func (s *Service) meetings() storage.Records[[]meeting] {
	return storage.RecordsOf[[]meeting](s.store, "meetings")
}

// joinOtherEnd joins a stored run that was read again to the other half of its launch, if that is stored.
func (s *Service) joinOtherEnd(ctx context.Context, run *model.Run) error {
	if run.End == nil {
		return nil
	}
	// The other half is read anew, since what is stored of it already holds this one's share.
	readOther := func() (*model.Run, error) {
		known, err := s.meetings().Get(ctx, meetingKey(run))
		if err != nil {
			return nil, err
		}
		stored, err := s.store.Run(ctx, meet(&known, run, run.ID))
		if err != nil {
			return nil, err
		}
		return s.readAlone(ctx, stored, func(raw []byte) (*model.Run, error) { return s.readAsBefore(ctx, raw, stored) })
	}
	other, err := readOther()
	switch {
	case errors.Is(err, model.ErrNotFound), isUnreadable(err):
		return nil
	case err == nil && other.End != nil && meetingKey(other) == meetingKey(run):
		join(run, other)
	}
	return err
}

// meetOtherEnd enters a stored half of a launch. If the other half is there, it moves both to one series.
func (s *Service) meetOtherEnd(ctx context.Context, run *model.Run) (met bool, err error) {
	if run.End == nil {
		return false, nil
	}
	var other string
	if _, err := upsert(ctx, s.meetings(), meetingKey(run), func(known *[]meeting) { other = meet(known, run, run.ID) }); err != nil || other == "" {
		return false, err
	}
	return true, errors.Join(s.move(ctx, other).err, s.move(ctx, run.ID).err)
}
