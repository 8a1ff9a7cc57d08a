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
		group, running := errgroup.WithContext(ctx)
		group.SetLimit(upgradeWorkers)
		for _, run := range runs {
			group.Go(func() error { return s.upgradeRun(running, run.ID, &changed, &left) })
			// Large runs go one by one, to bound memory.
			if run.Bytes > 1<<20 && group.Wait() == nil {
				group, running = errgroup.WithContext(ctx)
				group.SetLimit(upgradeWorkers)
			}
		}
		if err := group.Wait(); err != nil {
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

func (s *Service) upgradeRun(ctx context.Context, id string, changed, left *atomic.Int64) error {
	_, err := s.edit(ctx, id, func(old *model.Run) (*model.Run, error) {
		run, err := s.readAgainBy(ctx, old, func(raw []byte) (*model.Run, error) { return s.library.readAsBefore(ctx, raw, old) })
		if err != nil {
			return nil, err
		}
		if describeChange(old, run) == "" {
			return nil, errUnchanged
		}
		changed.Add(1)
		return run, nil
	})
	switch {
	case errors.Is(err, model.ErrConflict) || errors.Is(err, model.ErrTooLarge) || errors.Is(err, model.ErrDamaged) || errors.Is(err, model.ErrInvalid):
		left.Add(1)
		s.logger.Warn("a run is left as it was read before", "run", id, "reason", err)
	case !errors.Is(err, model.ErrNotFound):
		return err
	}
	return nil
}

// readAsBefore reads a run with the installed plugins that read it last, active or not.
// When to move runs to another plugin is their owner's choice.
func (l *library) readAsBefore(ctx context.Context, raw []byte, old *model.Run) (*model.Run, error) {
	list, err := l.list(ctx)
	if err != nil {
		return nil, err
	}
	readBy := func(run *model.Run, module string) bool {
		return slices.ContainsFunc(run.Parsers, func(parser model.Parser) bool { return parser.Module == module })
	}
	for i, installed := range list.Modules {
		list.Modules[i].Active = readBy(old, installed.SHA256)
	}
	run, err := l.readWith(ctx, list, raw, old.Stated, nil)
	for _, installed := range list.Modules {
		if err == nil && installed.Active && !readBy(run, installed.SHA256) {
			return nil, model.Errorf(model.ErrConflict, "the plugin %s no longer reads it", installed.Parsers[0].Name)
		}
	}
	return run, err
}
