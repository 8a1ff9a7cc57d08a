package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"benchline/internal/launch"
	"benchline/internal/model"
	"benchline/storage"
)

const (
	// upgradeBatch bounds the work that is done again after an interruption.
	upgradeBatch = 500
	// upgradeWorkers is more than most machines have cores, so that their writes share a sync.
	upgradeWorkers = 16
	upgradeKey     = "runs"
)

// upgradeState says how far the stored runs have been brought to a reading.
type upgradeState struct {
	// Reading names the built-in parsers and the reading of commands.
	Reading string `json:"reading"`
	Cursor  string `json:"cursor,omitempty"`
	Done    bool   `json:"done,omitempty"`
}

// Upgrade reads the stored runs again if this program reads otherwise than the last one did,
// so that they share their series with new uploads. If ctx ends, the next call goes on from there.
func (s *Service) Upgrade(ctx context.Context) error {
	records := storage.RecordsOf[upgradeState](s.store, "upgrades")
	state, err := records.Get(ctx, upgradeKey)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return err
	}
	if reading := fmt.Sprint(s.library.builtin.Parsers()[0].Module, "/", launch.Revision); state.Reading != reading {
		state = upgradeState{Reading: reading}
	}
	var read int
	var changed, left atomic.Int64
	for said := (time.Time{}); !state.Done; {
		runs, next, err := s.store.Runs(ctx, storage.RunFilter{}, storage.Page{Limit: upgradeBatch, Cursor: state.Cursor})
		if err != nil {
			return err
		}
		if len(runs) > 0 && time.Since(said) > 10*time.Second {
			said = time.Now()
			s.logger.Info("reading the stored runs again for this release; it is safe to interrupt", "read", read, "back_to", runs[0].Time.Format(time.DateOnly))
		}
		err = eachRun(ctx, runs, func(ctx context.Context, id string) error {
			result := s.move(ctx, id)
			switch {
			case result.isLeft:
				left.Add(1)
			case result.isChanged:
				changed.Add(1)
			}
			if result.run != nil && result.err == nil {
				_, _, result.err = s.reconcile(ctx, result.run)
			}
			return result.err
		})
		if err != nil {
			return err
		}
		read, state.Cursor, state.Done = read+len(runs), next, next == ""
		if err := records.Put(ctx, upgradeKey, state); err != nil {
			return err
		}
	}
	if read > 0 {
		s.logger.Info("the stored runs are up to date", "read", read, "changed", changed.Load(), "left_as_they_were", left.Load())
	}
	return nil
}

// eachRun does the work for many runs at once.
func eachRun(ctx context.Context, runs []*model.Run, work func(ctx context.Context, id string) error) error {
	for len(runs) > 0 {
		// Large runs go one by one, to bound memory.
		count := 1 + slices.IndexFunc(runs, func(run *model.Run) bool { return run.Bytes > 1<<20 || run == runs[len(runs)-1] })
		group, running := errgroup.WithContext(ctx)
		group.SetLimit(upgradeWorkers)
		for _, run := range runs[:count] {
			group.Go(func() error { return work(running, run.ID) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		runs = runs[count:]
	}
	return nil
}

// moved is what came of reading a stored run again.
type moved struct {
	// run is the new reading, whether or not it had to be stored.
	run               *model.Run
	isChanged, isLeft bool
	err               error
}

// move brings a stored run to the series that an upload of it would join. One that is gone, or cannot be read, is no error.
func (s *Service) move(ctx context.Context, id string) (m moved) {
	_, m.err = s.edit(ctx, id, func(old *model.Run) (_ *model.Run, err error) {
		if m.run, err = s.readAgainBy(ctx, old, func(raw []byte) (*model.Run, error) { return s.readAsBefore(ctx, raw, old) }); err != nil {
			return nil, err
		}
		if m.isChanged = describeChange(old, m.run) != ""; !m.isChanged {
			return nil, errUnchanged
		}
		return m.run, nil
	})
	switch {
	case isUnreadable(m.err):
		s.logger.Warn("a run is left as it was read before", "run", id, "reason", m.err)
		return moved{isLeft: true}
	case errors.Is(m.err, model.ErrNotFound):
		return moved{}
	}
	return m
}

func isUnreadable(err error) bool {
	return errors.Is(err, model.ErrConflict) || errors.Is(err, model.ErrTooLarge) || errors.Is(err, model.ErrDamaged) || errors.Is(err, model.ErrInvalid)
}

// reconcile brings a run that was just stored into one series with those that it belongs with. It reports whether any may have moved.
func (s *Service) reconcile(ctx context.Context, run *model.Run) (notes []string, hasMoved bool, err error) {
	note, err := s.impute(ctx, run)
	if err != nil {
		return nil, false, err
	}
	if note != "" {
		notes = []string{note}
	}
	paired, err := s.pairEnds(ctx, run)
	return notes, paired || note != "", err
}

// readAsBefore reads a run with the installed plugins that read it last, active or not.
// When to move runs to another plugin is their owner's choice.
func (s *Service) readAsBefore(ctx context.Context, raw []byte, old *model.Run) (*model.Run, error) {
	list, err := s.library.list(ctx)
	if err != nil {
		return nil, err
	}
	readBy := func(run *model.Run, module string) bool {
		return slices.ContainsFunc(run.Parsers, func(parser model.Parser) bool { return parser.Module == module })
	}
	for i, installed := range list.Modules {
		list.Modules[i].Active = readBy(old, installed.SHA256)
	}
	run, err := s.readImputed(ctx, raw, old.Stated, func(m model.Metadata) (*model.Run, error) { return s.library.readWith(ctx, list, raw, m, nil) })
	for _, installed := range list.Modules {
		if err == nil && installed.Active && !readBy(run, installed.SHA256) {
			return nil, model.Errorf(model.ErrConflict, "the plugin %s no longer reads it", installed.Parsers[0].Name)
		}
	}
	return run, err
}
