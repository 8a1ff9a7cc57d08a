package storage

import (
	"context"
	"slices"
	"time"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// AddRun stores a run with its raw bytes, its curves, its failures and the tasks
// that will analyse them, all or nothing. If a run with that id is stored
// already, that one is returned and created is false.
//
// An empty ID becomes model.RunID's, a zero Received now, a zero Time Received,
// and an empty System the default. The argument is not changed, but the run
// returned may share its maps and slices.
func (s *Store) AddRun(ctx context.Context, run *model.Run, raw []byte) (stored *model.Run, created bool, err error) {
	stored, row, err := newRow(run, raw)
	if err != nil {
		return nil, false, err
	}
	change := &backend.Change{Action: backend.Add, Row: row}
	if err := s.writer.apply(ctx, change); err != nil {
		return nil, false, err
	}
	if !change.Applied {
		stored, err = change.Old.Decode()
	}
	return stored, change.Applied, err
}

func newRow(run *model.Run, raw []byte) (*model.Run, *backend.Row, error) {
	first := *run
	if first.ID == "" {
		first.ID = model.RunID(raw, run.Stated)
	}
	first.Bytes, first.Revision = len(raw), 1
	return encodeRow(first, codec.Compress(raw))
}

// encodeRow returns the run as it will be read back, and its row.
func encodeRow(run model.Run, compressedRaw []byte) (*model.Run, *backend.Row, error) {
	id, ok := backend.ParseRunID(run.ID)
	if !ok {
		return nil, nil, model.Errorf(model.ErrInvalid, "%.80q cannot be a run's id, which is 24 hex digits", run.ID)
	}
	if !slices.Contains(statuses, run.Status) {
		return nil, nil, errStatus(run.Status)
	}
	if err := backend.CheckRepeats(&run); err != nil {
		return nil, nil, err
	}
	if run.System == "" {
		run.System = model.DefaultSystem
	}
	if run.Received.IsZero() {
		run.Received = time.Now()
	}
	if run.Time.IsZero() {
		run.Time = run.Received
	}
	run.Time, run.Received = backend.Time(run.Time.UnixMicro()), backend.Time(run.Received.UnixMicro())
	doc, exact, err := codec.EncodeRun(&run)
	if err != nil {
		return nil, nil, err
	}
	stored, readBack := backend.Stored{ID: id, Revision: run.Revision, Doc: doc, Raw: compressedRaw}, &run
	if !exact {
		if readBack, err = stored.Decode(); err != nil {
			return nil, nil, err
		}
	}
	row, err := backend.Derive(stored, readBack)
	return readBack, row, err
}

var statuses = []model.Status{model.Complete, model.Partial, model.Failed, model.Unparsed}

func errStatus(status model.Status) error {
	return model.Errorf(model.ErrInvalid, "%.40q is not a run's status; use complete, partial, failed or unparsed", status)
}

func errNoRun(id string) error {
	return model.Errorf(model.ErrNotFound, "there is no run %.80q; check the id against the list of runs", id)
}

// Run returns a stored run.
func (s *Store) Run(ctx context.Context, id string) (*model.Run, error) {
	key, ok := backend.ParseRunID(id)
	if !ok {
		return nil, errNoRun(id)
	}
	stored, err := s.db.Run(ctx, key)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, errNoRun(id)
	}
	return stored.Decode()
}

// Raw returns a run's bytes as they were uploaded.
func (s *Store) Raw(ctx context.Context, id string) ([]byte, error) {
	key, ok := backend.ParseRunID(id)
	if !ok {
		return nil, errNoRun(id)
	}
	compressed, err := s.db.Raw(ctx, key)
	if err != nil {
		return nil, err
	}
	if compressed == nil {
		return nil, errNoRun(id)
	}
	return backend.Decompress(compressed, "the raw text of run "+id)
}

// ReplaceRun stores a changed run in the place of the one with its id, swaps
// what was derived from that, and queues the analysis of both. The raw bytes
// stay. It returns ErrConflict unless Revision is the stored one, and on
// success advances it.
func (s *Store) ReplaceRun(ctx context.Context, run *model.Run) error {
	next := *run
	next.Revision++
	_, row, err := encodeRow(next, nil)
	if err != nil {
		return err
	}
	change := &backend.Change{Action: backend.Replace, Row: row}
	switch err := s.writer.apply(ctx, change); {
	case err != nil:
		return err
	case change.Old == nil:
		return errNoRun(run.ID)
	case !change.Applied:
		return model.Errorf(model.ErrConflict, "run %s was changed by someone else meanwhile; try again", run.ID)
	}
	run.Revision = next.Revision
	return nil
}

// DeleteRun removes a run with its raw bytes, curves and failures, and queues
// the analysis of what it was part of.
func (s *Store) DeleteRun(ctx context.Context, id string) error {
	key, ok := backend.ParseRunID(id)
	if !ok {
		return errNoRun(id)
	}
	change := &backend.Change{Action: backend.Delete, Row: &backend.Row{Stored: backend.Stored{ID: key}}}
	if err := s.writer.apply(ctx, change); err != nil {
		return err
	}
	if !change.Applied {
		return errNoRun(id)
	}
	return nil
}
