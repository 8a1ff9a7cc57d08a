package bolt

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

var (
	formatKey      = []byte("format")
	indexFormatKey = []byte("index-format")
)

const (
	// mapBytes is address space, not memory. While the file fits, bbolt never
	// remaps it, which would make writers wait for readers.
	mapBytes = 64 << 30
	// growBytes is the step in which the file grows.
	growBytes = 1 << 20
	// pageBytes is fixed, as each upload rewrites several pages, and some machines' own have 64 KiB.
	pageBytes = 4 << 10
)

// Open opens the site in a folder, and makes one if create is set and there is none.
func Open(ctx context.Context, path string, create bool) (_ *DB, err error) {
	f, err := lockFolder(path, create)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = f.explain(err)
			f.unlock()
		}
	}()
	if !f.hasSite() && f.has(restoringFile) {
		return nil, model.Errorf(model.ErrDamaged, "a restore into %s was interrupted; run `benchline restore` again, or to start afresh, give --data a new folder", path)
	}
	if !f.hasSite() {
		if err := f.build(ctx, func(*DB) error { return nil }); err != nil {
			return nil, err
		}
	}
	_ = os.Remove(f.file(draftFile)) // A killed restore or compaction leaves one.
	if err := f.check(ctx); err != nil {
		return nil, err
	}
	db, err := f.open(databaseFile, bbolt.Options{})
	if err != nil {
		return nil, err
	}
	if err := f.mark(); err != nil {
		return nil, errors.Join(err, db.bolt.Close())
	}
	return db, nil
}

func (f *folder) open(name string, options bbolt.Options) (*DB, error) {
	options.Timeout, options.NoStatistics, options.FreelistType = time.Millisecond, true, bbolt.FreelistMapType
	var bolt *bbolt.DB
	err := guard(func() (err error) {
		options.InitialMmapSize = mapBytes
		if bolt, err = bbolt.Open(f.file(name), 0o600, &options); errors.Is(err, syscall.ENOMEM) {
			options.InitialMmapSize = 0 // Login nodes often limit address space.
			bolt, err = bbolt.Open(f.file(name), 0o600, &options)
		}
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, f.inUse()
	}
	if err != nil {
		return nil, err
	}
	bolt.AllocSize = growBytes
	watch, err := newWatch(f.file(name))
	if err != nil {
		return nil, errors.Join(err, bolt.Close())
	}
	return &DB{bolt: bolt, folder: f, watch: watch, epoch: rand.Int64(), exports: map[*export]bool{}}, nil
}

// build makes a database, lets fill write to it, and only then puts it in the
// place of the folder's own. If anything fails, the folder is as it was.
func (f *folder) build(ctx context.Context, fill func(*DB) error) error {
	_ = os.Remove(f.file(draftFile))
	defer os.Remove(f.file(draftFile))
	db, err := f.open(draftFile, bbolt.Options{NoSync: true, NoGrowSync: true, PageSize: pageBytes})
	if err != nil {
		return err
	}
	err = db.update(ctx, func(t *tx) {
		for _, name := range slices.Concat(primaryBuckets, derivedBuckets) {
			_, err := t.bolt.CreateBucket([]byte(name))
			check(err)
		}
		t.put(metaBucket, formatKey, codec.AppendInts(nil, backend.Format))
		t.put(metaBucket, indexFormatKey, codec.AppendInts(nil, backend.IndexFormat))
	})
	if err == nil {
		err = fill(db)
	}
	if err == nil {
		err = db.bolt.Sync()
	}
	if err := errors.Join(err, db.bolt.Close()); err != nil {
		return err
	}
	f.handOver(draftFile)
	if err := os.Rename(f.file(draftFile), f.file(databaseFile)); err != nil {
		return err
	}
	return errors.Join(syncPath(f.path), f.mark())
}
