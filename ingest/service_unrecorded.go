package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"benchline/internal/launch"
	"benchline/internal/model"
	"benchline/storage"
)

// The first release's collector left some labels unrecorded. Its runs are given those that today's records for the same command.

// firstDay is how long after that first record a different one makes the imputation ambiguous. Later, it is a change of setting.
const firstDay = 24 * time.Hour

// imputation holds the labels that are assumed for the first collector's runs of one setting.
type imputation struct {
	// List is as launch.Unrecorded gives it, and Since is the time of the earliest run with it.
	List  string    `json:"list,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// OnBranch is set until the main line has run. A branch may not change the main line's runs, so its own move to them.
	OnBranch bool `json:"on_branch,omitempty"`
	// Ambiguous is set if runs of the first day differ. Then the older ones may be of either kind, and get nothing.
	Ambiguous bool `json:"ambiguous,omitempty"`
	// HasRuns is set once one of the first collector's is stored, and Pending until all have moved.
	HasRuns bool `json:"has_runs,omitempty"`
	Pending bool `json:"pending,omitempty"`
	// Benchmarks has one of each run's, which spares a move from looking at all the system's runs.
	Benchmarks []string `json:"benchmarks"`
}

// assumed gives the list that moves the first collector's runs, and the one that moves today's.
func (i imputation) assumed() (lists [2]string) {
	switch {
	case i.Ambiguous || !i.HasRuns:
	case i.OnBranch:
		lists[1] = i.List
	default:
		lists[0] = i.List
	}
	return lists
}

func (i imputation) assumedFor(stated model.Metadata) string {
	if launch.IsOfFirstCollector(stated) {
		return i.assumed()[0]
	}
	if _, own := launch.Unrecorded(stated); own == i.assumed()[1] {
		return own
	}
	return ""
}

// observe takes in a run of today's collector.
func (i *imputation) observe(list string, when time.Time, onBranch bool) {
	switch {
	case onBranch && !i.OnBranch && !i.Since.IsZero():
	case i.Since.IsZero(), !onBranch && (i.OnBranch || i.Since.Sub(when) > firstDay):
		i.List, i.Since, i.OnBranch, i.Ambiguous = list, when, onBranch, false
	case list != i.List && (onBranch || when.Sub(i.Since) <= firstDay):
		i.Ambiguous = true
	}
}

func (s *Service) imputations() storage.Records[imputation] {
	return storage.RecordsOf[imputation](s.store, "imputations")
}

// isImputable reports whether a run is a collector's, and leaves it to the server what to assume.
func isImputable(stated model.Metadata) bool {
	return launch.IsCollected(stated) && stated.Info[launch.AssumedKey] == ""
}

// readImputed reads a run under what is assumed of it.
func (s *Service) readImputed(ctx context.Context, raw []byte, stated model.Metadata, read func(model.Metadata) (*model.Run, error)) (*model.Run, error) {
	if !isImputable(stated) {
		return read(stated)
	}
	setting, _ := launch.Unrecorded(stated)
	known, err := s.imputations().Get(ctx, setting)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return nil, err
	}
	list := known.assumedFor(stated)
	if list == "" {
		return read(stated)
	}
	run, err := read(launch.Assume(stated, list))
	if err != nil {
		return nil, err
	}
	run.ID, run.Stated = model.RunID(raw, stated), stated.Clone()
	return run, nil
}

// impute keeps the two collectors' runs in one series, once a run of either is stored. It returns a note if it moved any.
func (s *Service) impute(ctx context.Context, run *model.Run) (note string, err error) {
	if !isImputable(run.Stated) {
		return "", nil
	}
	setting, list := launch.Unrecorded(run.Stated)
	benchmark := run.Benchmark
	if len(run.Tables) > 0 {
		benchmark = run.Tables[0].Benchmark
	}
	known, err := upsert(ctx, s.imputations(), setting, func(i *imputation) {
		before := i.assumed()
		if !slices.Contains(i.Benchmarks, benchmark) {
			i.Benchmarks = append(i.Benchmarks, benchmark)
		}
		if launch.IsOfFirstCollector(run.Stated) {
			i.HasRuns = true
		} else {
			i.observe(list, run.Timing().Time, !s.mainLine.Has(run.Branch))
		}
		i.Pending = i.Pending || i.assumed() != before
	})
	if err != nil || !known.Pending && run.Info[launch.AssumedKey] == known.assumedFor(run.Stated) {
		return "", err
	}
	for _, benchmark := range known.Benchmarks {
		if err := s.moveImputed(ctx, storage.RunFilter{System: run.System, Benchmark: benchmark}, setting, known); err != nil {
			return "", err
		}
	}
	// If the move is interrupted, the setting's next upload goes on with it.
	if _, err := upsert(ctx, s.imputations(), setting, func(i *imputation) { i.Pending = i.Pending && i.assumed() != known.assumed() }); err != nil {
		return "", err
	}
	switch assumed := launch.DescribeAssumed(known.List); {
	case known.Ambiguous:
		return "an older collector could not tell apart two settings that this command now runs under, so its runs join neither; " +
			"if you know which they had, state it with `benchline runs correct`", nil
	case assumed == "":
		return "this command's runs are in the series of the older collector's", nil
	default:
		return "an older collector did not record all of this command's setting; its runs share a series with today's, as if they had " + assumed, nil
	}
}

// moveImputed reads again those of a setting's runs that do not have what is assumed.
func (s *Service) moveImputed(ctx context.Context, filter storage.RunFilter, setting string, known imputation) error {
	for page := (storage.Page{Limit: upgradeBatch}); ; {
		runs, next, err := s.store.Runs(ctx, filter, page)
		if err != nil {
			return err
		}
		runs = slices.DeleteFunc(runs, func(run *model.Run) bool {
			if !isImputable(run.Stated) {
				return true
			}
			own, _ := launch.Unrecorded(run.Stated)
			return own != setting || run.Info[launch.AssumedKey] == known.assumedFor(run.Stated)
		})
		if err := eachRun(ctx, runs, func(ctx context.Context, id string) error { return s.move(ctx, id).err }); err != nil {
			return err
		}
		if page.Cursor = next; next == "" {
			return nil
		}
	}
}

// upsert changes the value under a key, which starts as zero.
func upsert[T any](ctx context.Context, records storage.Records[T], key string, change func(*T)) (T, error) {
	for {
		value, err := records.Update(ctx, key, func(value *T) error { change(value); return nil })
		if !errors.Is(err, model.ErrNotFound) {
			return value, err
		}
		change(&value)
		if err = records.Create(ctx, key, value); !errors.Is(err, model.ErrConflict) {
			return value, err
		}
	}
}
