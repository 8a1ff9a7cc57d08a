package storage

import (
	"context"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/bolt"
	"benchline/storage/internal/postgres"
)

// Report is what a reading of a whole site found.
type Report struct {
	// Runs, Findings, Records and Modules count what was read.
	Runs, Findings, Records, Modules int
	// Lost counts the faults in primary data, and Stale those in derived data, which Compact repairs.
	Lost, Stale int
	// Problems describes the first few faults.
	Problems []string
}

func reportOf(audit *backend.Audit) Report {
	return Report{
		audit.Runs, audit.Findings, audit.Records, audit.Modules,
		audit.Lost.Count, audit.Stale.Count, append(audit.Lost.First, audit.Stale.First...),
	}
}

// Verify checks every checksum, and every index against the runs, and changes
// nothing. Damage is in the report; an error means that it could not look. A
// folder must not be open, while PostgreSQL may be in use.
func Verify(ctx context.Context, options Options) (Report, error) {
	verify, place := bolt.Verify, options.Dir
	if options.URL != "" {
		verify, place = postgres.Verify, options.URL
	}
	if place == "" {
		return Report{}, errNowhere
	}
	audit, err := verify(ctx, place)
	if err != nil {
		return Report{}, err
	}
	return reportOf(audit), nil
}

// CompactOptions says which site to compact, and how.
type CompactOptions struct {
	Options
	// Salvage leaves out damaged primary data, where Compact would refuse. It is for folders only.
	Salvage bool
}

// Compaction is what Compact did.
type Compaction struct {
	// Before and After are the site's size in bytes.
	Before, After int64
	// Salvaged is set if damaged data was left out. The old file is then kept, at Kept.
	Salvaged *Report
	Kept     string
}

// Compact rebuilds all derived data from the runs, and gives free space back to
// the system. No server may have the site open. If it fails, the site is as it was.
func Compact(ctx context.Context, options CompactOptions) (done Compaction, err error) {
	switch {
	case options.URL != "" && options.Salvage:
		return done, model.Errorf(model.ErrInvalid, "only a data folder can be salvaged; in PostgreSQL, delete the rows that `benchline verify` names, then compact")
	case options.URL != "":
		done.Before, done.After, err = postgres.Compact(ctx, options.URL)
		return done, err
	case options.Dir == "":
		return done, errNowhere
	}
	result, err := bolt.Compact(ctx, options.Dir, options.Salvage)
	if err != nil {
		return done, err
	}
	if done = (Compaction{Before: result.Before, After: result.After, Kept: result.Kept}); done.Kept != "" {
		done.Salvaged = new(reportOf(result.Audit))
	}
	return done, nil
}
