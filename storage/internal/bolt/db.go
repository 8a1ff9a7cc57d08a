// Package bolt keeps a site in one bbolt file.
package bolt

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"syscall"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// DB is an open site. It implements backend.Backend.
type DB struct {
	bolt   *bbolt.DB
	folder *folder
	watch  *watch
	// epoch marks this process's claims on tasks: those of an earlier one are void.
	epoch int64

	// writing is held for each write transaction, and guards exports.
	writing sync.Mutex
	exports map[*export]bool
}

// Close waits for open transactions and frees the folder.
func (db *DB) Close() error {
	defer db.folder.unlock()
	if db.watch.cut.Load() {
		return nil
	}
	return db.bolt.Close()
}

// Ping checks that the file is in its place and can be read.
func (db *DB) Ping(ctx context.Context) error {
	if err := db.watch.check(); err != nil {
		return err
	}
	return db.view(ctx, func(t *tx) { t.get(metaBucket, formatKey) })
}

func (db *DB) view(ctx context.Context, read func(*tx)) error {
	return db.transact(ctx, false, read)
}

func (db *DB) update(ctx context.Context, write func(*tx)) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if err := db.watch.check(); err != nil {
		return err
	}
	if err := db.transact(ctx, true, write); err != nil {
		return err
	}
	return db.watch.check()
}

var errNothingWritten = errors.New("nothing written")

func (db *DB) transact(ctx context.Context, writable bool, do func(*tx)) error {
	if err := cmp.Or(ctx.Err(), db.watch.errIfCut()); err != nil {
		return err
	}
	began := false
	err := guard(func() error {
		if !writable {
			return db.bolt.View(func(bolt *bbolt.Tx) error {
				began = true
				do(newTx(bolt))
				return nil
			})
		}
		err := db.bolt.Update(func(bolt *bbolt.Tx) error {
			began = true
			t := newTx(bolt)
			if do(t); !t.wrote {
				return errNothingWritten // Rolling back spares two syncs.
			}
			for name := range t.held {
				t.flush(name)
			}
			return nil
		})
		if errors.Is(err, errNothingWritten) {
			return nil
		}
		return err
	})
	if damaged := errors.Is(err, model.ErrDamaged); damaged && !began {
		db.watch.cut.Store(true)
	} else if damaged {
		_ = db.watch.check() // It notes whether the file was cut.
	}
	return cmp.Or(db.watch.errIfCut(), db.folder.explain(err))
}

// explain gives the errors of the file system their kind and cure.
func (f *folder) explain(err error) error {
	if err == nil || errors.Is(err, model.ErrDiskFull) {
		return err
	}
	if errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return backend.ErrClosed
	}
	for _, full := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		// bbolt keeps only the text of some errors.
		if errors.Is(err, full) || strings.HasSuffix(err.Error(), ": "+full.Error()) {
			return model.Errorf(model.ErrDiskFull, "there is no room to write in %s (%v); free some space or raise the quota, then try again: nothing already stored is lost", f.path, full)
		}
	}
	return err
}
