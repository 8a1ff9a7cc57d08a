package bolt

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// An export must show one moment, yet a read transaction that lasted as long
// as a download would stop bbolt from reusing pages. So it reads runs in short
// transactions, and a writer first hands it any run that it has yet to reach.
// DB.writing guards every field.
type export struct {
	// The runs numbered from next to last are still to come.
	next, last uint64
	preserved  map[uint64]*backend.Stored
	bytes      int
}

const (
	exportBatchRuns  = 512
	exportBatchBytes = 4 << 20
	// mostPreservedBytes bounds what a stalled download can cost.
	mostPreservedBytes = 128 << 20
)

// preserve is called before a stored run is replaced or deleted.
func (db *DB) preserve(t *tx, key []byte, change *backend.Change) {
	number := binary.BigEndian.Uint64(key)
	for e := range db.exports {
		if number < e.next || number > e.last || e.preserved[number] != nil || e.bytes > mostPreservedBytes {
			continue
		}
		old := *change.Old
		old.Raw = t.raw(key, old.ID)
		e.preserved[number] = &old
		e.bytes += len(old.Doc) + len(old.Raw)
	}
}

// Export implements backend.Backend.
func (db *DB) Export(ctx context.Context, visit func(backend.Item) error) error {
	e := &export{next: 1, preserved: map[uint64]*backend.Stored{}}
	defer func() {
		db.writing.Lock()
		defer db.writing.Unlock()
		delete(db.exports, e)
	}()
	items, err := db.beginExport(ctx, e)
	for ; err == nil; items, err = db.nextRuns(ctx, e) {
		for _, item := range items {
			if item.Module != nil { // Modules are large and never change, so they are read late.
				item.Module = &backend.Module{SHA256: item.Module.SHA256}
				if item.Module.Wasm, err = db.Module(ctx, item.Module.SHA256); err != nil {
					return err
				}
			}
			if err := visit(item); err != nil {
				return err
			}
		}
		if e.next > e.last {
			return nil
		}
	}
	return err
}

// beginExport fixes the export's moment, and returns all that is not a run.
func (db *DB) beginExport(ctx context.Context, e *export) (items []backend.Item, err error) {
	// Writers wait until the transaction has begun, and no longer.
	db.writing.Lock()
	locked := true
	err = db.view(ctx, func(t *tx) {
		t.descend(runsBucket, nil, bytes.Repeat([]byte{0xff}, numberBytes), func(key, _ []byte) bool {
			e.last = binary.BigEndian.Uint64(key)
			return false
		})
		db.exports[e], locked = true, false
		db.writing.Unlock()
		for _, name := range smallBuckets {
			t.ascend(name, nil, nil, func(key, value []byte) bool {
				if item, ok := decodeItem(name, key, value); ok {
					items = append(items, item)
				}
				return true
			})
		}
	})
	if locked {
		db.writing.Unlock()
	}
	return items, err
}

// smallBuckets hold the primary data other than runs.
var smallBuckets = []bucket{modulesBucket, recordsBucket, findingsBucket, tasksBucket}

// decodeItem reads an entry of a small bucket. A module comes without its bytes.
func decodeItem(name bucket, key, value []byte) (item backend.Item, ok bool) {
	switch name {
	case recordsBucket:
		item.Record = new(decodeRecord(key, value))
	case findingsBucket:
		item.Finding = decodeFinding(key, value)
	case tasksBucket:
		item.Task = &decodeTask(key, value).Task
		item.Task.Claim = 0
	default:
		return backend.Item{Module: &backend.Module{SHA256: string(key)}}, len(key) == moduleKeyBytes
	}
	return item, true
}

// nextRuns reads a batch of runs as they are now, and then puts back those that have changed.
func (db *DB) nextRuns(ctx context.Context, e *export) ([]backend.Item, error) {
	runs, end := map[uint64]*backend.Stored{}, e.last
	err := db.view(ctx, func(t *tx) {
		size := 0
		t.ascend(runsBucket, nil, uintKey(e.next), func(key, value []byte) bool {
			number := binary.BigEndian.Uint64(key)
			if len(key) != numberBytes || number > e.last {
				return number <= e.last
			}
			run := t.wholeRun(key, value)
			runs[number], size = run, size+len(run.Doc)+len(run.Raw)
			if len(runs) == exportBatchRuns || size > exportBatchBytes {
				end = number
			}
			return number < end
		})
	})
	if err != nil {
		return nil, err
	}
	db.writing.Lock()
	defer db.writing.Unlock()
	if e.bytes > mostPreservedBytes {
		return nil, model.Errorf(model.ErrBusy, "over %d MiB of runs were changed or deleted during the backup; take it again once re-parsing or deleting has ended", mostPreservedBytes>>20)
	}
	for ; e.next <= end; e.next++ {
		if old := e.preserved[e.next]; old != nil {
			runs[e.next], e.bytes = old, e.bytes-len(old.Doc)-len(old.Raw)
			delete(e.preserved, e.next)
		}
	}
	items := make([]backend.Item, 0, len(runs))
	for _, number := range slices.Sorted(maps.Keys(runs)) {
		items = append(items, backend.Item{Run: runs[number]})
	}
	return items, nil
}

// wholeRun returns a run with its raw text, given its first chunk.
func (t *tx) wholeRun(number, first []byte) *backend.Stored {
	run := decodeRun(t.join(runsBucket, number, first))
	run.Raw = t.raw(number, run.ID)
	return run
}
