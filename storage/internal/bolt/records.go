package bolt

import (
	"bytes"
	"context"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// groupKey is the key of a record within its kind, or of a task within its queue.
func groupKey(group, name string) []byte { return []byte(group + "\x00" + name) }

func groupOf(key []byte) string {
	group, _, _ := bytes.Cut(key, []byte{0})
	return string(group)
}

func decodeRecord(key, value []byte) backend.Record {
	r := codec.NewReader(value)
	return backend.Record{Kind: groupOf(key), Key: string(r.Field()), Value: bytes.Clone(r.Rest())}
}

func (t *tx) record(kind, key string) *backend.Record {
	at := groupKey(kind, backend.Name(key))
	value := t.get(recordsBucket, at)
	if value == nil {
		return nil
	}
	return new(decodeRecord(at, value))
}

func (t *tx) putRecord(record backend.Record) {
	t.put(recordsBucket, groupKey(record.Kind, backend.Name(record.Key)), append(codec.AppendField(nil, record.Key), record.Value...))
}

// Record implements backend.Backend.
func (db *DB) Record(ctx context.Context, kind, key string) (record *backend.Record, err error) {
	err = db.view(ctx, func(t *tx) { record = t.record(kind, key) })
	return record, err
}

// Records implements backend.Backend.
func (db *DB) Records(ctx context.Context, kind, prefix string, after *string, limit int) (list []*backend.Record, err error) {
	var start []byte
	if after != nil {
		start = append(groupKey(kind, *after), 0)
	}
	err = db.view(ctx, func(t *tx) {
		t.ascend(recordsBucket, groupKey(kind, prefix), start, func(key, value []byte) bool {
			list = append(list, new(decodeRecord(key, value)))
			return len(list) < limit
		})
	})
	return list, err
}

// PutRecord implements backend.Backend.
func (db *DB) PutRecord(ctx context.Context, record backend.Record) error {
	return db.update(ctx, func(t *tx) { t.putRecord(record) })
}

// SwapRecord implements backend.Backend.
func (db *DB) SwapRecord(ctx context.Context, record backend.Record, old []byte) (swapped bool, err error) {
	err = db.update(ctx, func(t *tx) {
		stored := t.record(record.Kind, record.Key)
		if swapped = stored == nil && old == nil || stored != nil && bytes.Equal(stored.Value, old); swapped {
			t.putRecord(record)
		}
	})
	return swapped, err
}

// DeleteRecord implements backend.Backend.
func (db *DB) DeleteRecord(ctx context.Context, kind, key string) (found bool, err error) {
	err = db.update(ctx, func(t *tx) {
		if found = t.record(kind, key) != nil; found {
			t.delete(recordsBucket, groupKey(kind, backend.Name(key)))
		}
	})
	return found, err
}

// moduleKeyBytes is the length of a SHA-256 in hex.
const moduleKeyBytes = 64

// PutModule implements backend.Backend.
func (db *DB) PutModule(ctx context.Context, module backend.Module) error {
	return db.update(ctx, func(t *tx) {
		if t.get(modulesBucket, []byte(module.SHA256)) == nil {
			t.putChunked(modulesBucket, []byte(module.SHA256), module.Wasm)
		}
	})
}

// Module implements backend.Backend.
func (db *DB) Module(ctx context.Context, sha256 string) (wasm []byte, err error) {
	err = db.view(ctx, func(t *tx) { wasm = bytes.Clone(t.getChunked(modulesBucket, []byte(sha256))) })
	return wasm, err
}
