package ingest

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"

	"benchline/internal/model"
)

// errUnchanged ends an edit that has nothing to store.
var errUnchanged = errors.New("unchanged")

// Correct changes a run's stated metadata, by flat keys such as "stack.ucx", and
// reads the run again. An empty value removes its key. The run keeps its id.
func (s *Service) Correct(ctx context.Context, id, by string, changes url.Values) (*model.Run, error) {
	run, err := s.edit(ctx, id, func(run *model.Run) (*model.Run, error) {
		stated := run.Stated.Clone()
		for _, key := range slices.Sorted(maps.Keys(changes)) {
			if err := stated.Set(key, changes.Get(key)); err != nil {
				return nil, err
			}
		}
		corrections := describeCorrections(run.Stated, stated, by)
		if len(corrections) == 0 {
			return nil, errUnchanged
		}
		corrected, err := s.readAgain(ctx, run, stated)
		if err != nil {
			return nil, err
		}
		corrected.Corrections = slices.Concat(run.Corrections, corrections)
		return corrected, nil
	})
	if err != nil {
		return nil, err
	}
	if _, hasMoved, err := s.reconcile(ctx, run); err != nil || !hasMoved {
		return run, err
	}
	return s.store.Run(ctx, id)
}

func describeCorrections(from, to model.Metadata, by string) []model.Correction {
	before, after := from.Values(), to.Values()
	keys := maps.Clone(before)
	maps.Copy(keys, after)
	var corrections []model.Correction
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if before.Get(key) != after.Get(key) {
			corrections = append(corrections, model.Correction{Time: now(), By: by, Key: key, From: before.Get(key), To: after.Get(key)})
		}
	}
	return corrections
}

// Exclude keeps a run out of trends, verdicts and findings.
func (s *Service) Exclude(ctx context.Context, id, by, reason string) (*model.Run, error) {
	if err := s.limits.CheckMetadata(model.Metadata{Info: map[string]string{"reason": reason}}); err != nil {
		return nil, model.Errorf(model.ErrTooLarge, "the reason is longer than the limit of %d bytes; shorten it", s.limits.ValueBytes)
	}
	return s.edit(ctx, id, func(run *model.Run) (*model.Run, error) {
		run.Excluded = &model.Exclusion{Time: now(), By: by, Reason: reason}
		return run, nil
	})
}

// Include is Restore in nobody's name.
func (s *Service) Include(ctx context.Context, id string) (*model.Run, error) {
	return s.Restore(ctx, id, "")
}

// Restore undoes Exclude, and keeps a record of both.
func (s *Service) Restore(ctx context.Context, id, by string) (*model.Run, error) {
	return s.edit(ctx, id, func(run *model.Run) (*model.Run, error) {
		if run.Excluded == nil {
			return nil, errUnchanged
		}
		run.Restorations = append(run.Restorations, model.Restoration{Time: now(), By: by, Exclusion: *run.Excluded})
		run.Excluded = nil
		return run, nil
	})
}

// edit stores a changed run, and starts over if someone else changed it meanwhile.
func (s *Service) edit(ctx context.Context, id string, change func(*model.Run) (*model.Run, error)) (*model.Run, error) {
	for {
		run, err := s.store.Run(ctx, id)
		if err != nil {
			return nil, err
		}
		changed, err := change(run)
		switch {
		case errors.Is(err, errUnchanged):
			return run, nil
		case err != nil:
			return nil, err
		}
		switch err := s.store.ReplaceRun(ctx, changed); {
		case err == nil:
			return changed, nil
		case !errors.Is(err, model.ErrConflict) || ctx.Err() != nil:
			return nil, err
		}
	}
}

// readAgain parses a stored run's raw bytes under the given metadata.
func (s *Service) readAgain(ctx context.Context, old *model.Run, stated model.Metadata) (*model.Run, error) {
	return s.readAgainBy(ctx, old, func(raw []byte) (*model.Run, error) { return s.Preview(ctx, raw, stated, nil) })
}

func (s *Service) readAgainBy(ctx context.Context, old *model.Run, read func(raw []byte) (*model.Run, error)) (*model.Run, error) {
	run, err := s.readAlone(ctx, old, read)
	if err != nil {
		return nil, err
	}
	return run, s.joinOtherEnd(ctx, run)
}

func (s *Service) readAlone(ctx context.Context, old *model.Run, read func(raw []byte) (*model.Run, error)) (*model.Run, error) {
	raw, err := s.store.Raw(ctx, old.ID)
	if err != nil {
		return nil, err
	}
	run, err := read(raw)
	if err != nil {
		return nil, err
	}
	// A parser that is gone, or that failed this once, must not cost a run its results.
	if len(run.Tables) == 0 && len(old.Tables) > 0 {
		return nil, model.Errorf(model.ErrConflict, "the parser %s no longer reads run %s, so the run was left as it is; restore that parser, or exclude the run", old.Tables[0].Parser, old.ID)
	}
	run.ID, run.Received, run.Revision = old.ID, old.Received, old.Revision
	run.Corrections, run.Excluded, run.Restorations = old.Corrections, old.Excluded, old.Restorations
	if run.Time.IsZero() {
		run.Time = run.Received
	}
	return run, nil
}
