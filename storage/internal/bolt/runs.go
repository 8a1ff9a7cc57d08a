package bolt

import (
	"bytes"
	"context"
	"encoding/binary"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// Runs are kept under numbers in the order of arrival, so that their bulk is
// only ever appended. Only the small entries of idsBucket land at random.
const numberBytes = 8

func uintKey(number uint64) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, numberBytes), number)
}

// Apply implements backend.Backend.
func (db *DB) Apply(ctx context.Context, changes []*backend.Change) error {
	return db.update(ctx, func(t *tx) {
		delta := backend.NewDelta()
		for _, change := range changes {
			var number []byte
			number, change.Old = t.findRun(change.ID)
			if change.Applied = change.Applies(); !change.Applied {
				continue
			}
			if change.Old != nil {
				db.preserve(t, number, change)
			}
			t.writeRun(number, change)
			check(delta.Include(change))
		}
		t.index(delta)
		db.enqueue(t, delta.Tasks())
	})
}

func (t *tx) writeRun(number []byte, change *backend.Change) {
	switch change.Action {
	case backend.Delete:
		t.deleteChunked(runsBucket, number)
		t.deleteChunked(rawBucket, number)
		t.delete(idsBucket, change.ID[:])
		return
	case backend.Replace:
		t.deleteChunked(runsBucket, number)
	default:
		next, err := t.open(runsBucket).NextSequence()
		check(err)
		if number = uintKey(next); t.get(runsBucket, number) != nil {
			check(backend.Damaged("the next run's number, %d, is taken", next))
		}
		t.put(idsBucket, change.ID[:], number)
		t.putChunked(rawBucket, number, change.Raw)
	}
	t.putChunked(runsBucket, number, append(codec.AppendInts(change.ID[:], change.Revision), change.Doc...))
}

func decodeRun(value []byte) *backend.Stored {
	r, run := codec.NewReader(value), new(backend.Stored)
	copy(run.ID[:], r.Take(int64(len(run.ID))))
	run.Revision, run.Doc = r.Int(), bytes.Clone(r.Rest())
	return run
}

func (t *tx) findRun(id backend.RunID) (number []byte, run *backend.Stored) {
	if number = t.get(idsBucket, id[:]); number == nil {
		return nil, nil
	}
	if run = decodeRun(t.getChunked(runsBucket, number)); run.ID != id || len(run.Doc) == 0 {
		check(backend.Damaged("run %s is in the index, but not stored", id))
	}
	return number, run
}

func (t *tx) raw(number []byte, id backend.RunID) []byte {
	raw := t.getChunked(rawBucket, number)
	if raw == nil {
		check(backend.Damaged("the raw text of run %s is missing", id))
	}
	return bytes.Clone(raw)
}

// Run implements backend.Backend.
func (db *DB) Run(ctx context.Context, id backend.RunID) (run *backend.Stored, err error) {
	err = db.view(ctx, func(t *tx) { _, run = t.findRun(id) })
	return run, err
}

// Raw implements backend.Backend.
func (db *DB) Raw(ctx context.Context, id backend.RunID) (raw []byte, err error) {
	err = db.view(ctx, func(t *tx) {
		if number := t.get(idsBucket, id[:]); number != nil {
			raw = t.raw(number, id)
		}
	})
	return raw, err
}

// excludedList stands in the place of a status for the lists of excluded runs.
const excludedList = "excluded"

// listPrefix names the list, in time order, of the runs of a system or of all,
// and of a status or of all. Complete runs have no list: they are most of any.
func listPrefix(system, status string) []byte {
	if status == string(model.Complete) {
		status = ""
	}
	return uintKey(backend.Hash(system, status))
}

// Runs implements backend.Backend.
func (db *DB) Runs(ctx context.Context, query backend.RunQuery) (runs []*backend.Stored, next *backend.Position, err error) {
	prefix := listPrefix(query.System, query.Status)
	if query.Excluded != nil && *query.Excluded {
		prefix = listPrefix(query.System, excludedList)
	}
	err = db.view(ctx, func(t *tx) {
		scanned, size := 0, 0
		t.descend(listsBucket, prefix, positionKey(prefix, query.Before), func(key, value []byte) bool {
			position, listed := decodePosition(key[len(prefix):]), decodeListed(value)
			if position.Time < query.Since {
				return false
			}
			if listed.matches(&query) {
				_, run := t.findRun(position.Run)
				if run == nil {
					check(backend.Damaged("run %s is listed, but not stored", position.Run))
				}
				runs, size = append(runs, run), size+len(run.Doc)
			}
			if scanned++; len(runs) == query.Limit || scanned == backend.ScanRows || size > backend.ScanBytes {
				next = new(position)
			}
			return next == nil
		})
	})
	return runs, next, err
}
