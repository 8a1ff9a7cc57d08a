package bolt

import (
	"context"
	"fmt"
	"os"
	"time"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// Restore lets fill write a new site into a folder that holds none.
func Restore(ctx context.Context, path string, fill func(*backend.Loader) error) error {
	f, err := lockFolder(path, true)
	if err != nil {
		return err
	}
	defer f.unlock()
	if f.has(databaseFile) {
		return model.Errorf(model.ErrConflict, "%s already holds a site, which a restore never overwrites; give --data a new folder, or move %s out of this one", path, databaseFile)
	}
	if err := os.WriteFile(f.file(restoringFile), nil, 0o600); err != nil {
		return f.explain(err)
	}
	defer os.Remove(f.file(restoringFile))
	return f.explain(f.build(ctx, func(db *DB) error { return backend.Load(ctx, db, fill) }))
}

// Compaction is what Compact did.
type Compaction struct {
	Before, After int64
	*backend.Audit
	// Kept is where the damaged file is, after a salvage.
	Kept string
}

// Compact copies the primary data into a new file, derives the rest anew, and
// puts that file in the old one's place. If primary data is damaged it changes
// nothing, unless salvage is set: then it copies what is sound, and keeps the old file.
func Compact(ctx context.Context, path string, salvage bool) (*Compaction, error) {
	f, err := lockFolder(path, false)
	if err != nil {
		return nil, err
	}
	defer f.unlock()
	done, err := f.compact(ctx, salvage)
	return done, f.explain(err)
}

func (f *folder) compact(ctx context.Context, salvage bool) (*Compaction, error) {
	in, err := f.inspect()
	if err != nil {
		return nil, err
	}
	defer in.close()
	if in.roots == nil {
		return nil, f.errDamaged(in)
	}
	done := &Compaction{Before: in.size, Audit: in.Audit}
	err = f.build(ctx, func(db *DB) error {
		err := backend.Load(ctx, db, func(l *backend.Loader) error {
			return in.readPrimary(ctx, func(item backend.Item) error { return l.Add(ctx, item) },
				func(_ []byte, row *backend.Row) error { return l.AddRun(ctx, row) })
		})
		switch {
		case err != nil || in.Lost.Count == 0:
			return err
		case !salvage:
			return f.errDamaged(in)
		}
		done.Kept = f.file(databaseFile + ".damaged-" + time.Now().UTC().Format("20060102T150405"))
		return os.Link(f.file(databaseFile), done.Kept)
	})
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(f.file(databaseFile))
	if err != nil {
		return nil, err
	}
	done.After = info.Size()
	return done, nil
}

// check refuses a damaged database, and rebuilds the derived data of another release's.
func (f *folder) check(ctx context.Context) error {
	in, err := f.inspect()
	if err != nil {
		return err
	}
	defer in.close()
	if in.Lost.Count == 0 && in.indexFormat != backend.IndexFormat {
		if _, err := f.compact(ctx, false); err != nil {
			return fmt.Errorf("rebuilding the indexes for this release: %w", f.explain(err))
		}
		return nil
	}
	if in.checkQuickly(); in.Lost.Count+in.Stale.Count > 0 {
		return f.errDamaged(in)
	}
	return nil
}

func (f *folder) errDamaged(in *inspection) error {
	const restore = "restore a backup into a new folder with `benchline restore`"
	problem, cure := in.Lost, fmt.Sprintf("%s, or keep what can be read with `benchline compact --salvage --data %s`", restore, f.path)
	switch {
	case in.roots == nil:
		cure = "put back a copy of the file, or " + restore + "; to start afresh instead, give --data a new folder"
	case in.Lost.Count == 0:
		problem, cure = in.Stale, fmt.Sprintf("an index can be rebuilt without loss, with `benchline compact --data %s`", f.path)
	}
	return model.Errorf(model.ErrDamaged, "%s is damaged: %s; %s", f.file(databaseFile), problem.First[0], cure)
}
