package storage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// Records is a collection of small values, kept as JSON under text keys.
type Records[T any] struct {
	db   backend.Backend
	kind string
}

// transientPrefix starts the kinds of records that stay out of backups.
const transientPrefix = "transient/"

// RecordsOf returns the collection of a kind. Kinds that start with "transient/" stay out of backups.
func RecordsOf[T any](store *Store, kind string) Records[T] { return Records[T]{store.db, kind} }

func (r Records[T]) errMissing(key string) error {
	return model.Errorf(model.ErrNotFound, "%.80q is not among the %s", key, strings.TrimPrefix(r.kind, transientPrefix))
}

func (r Records[T]) decode(record *backend.Record) (value T, err error) {
	if err := json.Unmarshal(record.Value, &value); err != nil {
		return value, fmt.Errorf("reading %.80q of the %s: %w", record.Key, r.kind, err)
	}
	return value, nil
}

func (r Records[T]) encode(key string, value T) (backend.Record, error) {
	text, err := json.Marshal(&value)
	if err != nil {
		return backend.Record{}, model.Errorf(model.ErrInvalid, "%.80q of the %s cannot be stored: %w", key, r.kind, err)
	}
	return newRecord(r.kind, key, text)
}

func newRecord(kind, key string, text []byte) (backend.Record, error) {
	if err := checkName("a kind of record", kind); err != nil {
		return backend.Record{}, err
	}
	return backend.Record{Kind: kind, Key: key, Value: text}, checkKey(key)
}

func (r Records[T]) get(ctx context.Context, key string) (value T, text []byte, err error) {
	if !backend.IsText(key) {
		return value, nil, r.errMissing(key)
	}
	record, err := r.db.Record(ctx, r.kind, key)
	if err != nil {
		return value, nil, err
	}
	if record == nil {
		return value, nil, r.errMissing(key)
	}
	value, err = r.decode(record)
	return value, record.Value, err
}

// Get returns the value under a key, or ErrNotFound.
func (r Records[T]) Get(ctx context.Context, key string) (T, error) {
	value, _, err := r.get(ctx, key)
	return value, err
}

// Put stores a value, in the place of any other.
func (r Records[T]) Put(ctx context.Context, key string, value T) error {
	record, err := r.encode(key, value)
	if err != nil {
		return err
	}
	return r.db.PutRecord(ctx, record)
}

// Create stores a value, or returns ErrConflict if the key has one.
func (r Records[T]) Create(ctx context.Context, key string, value T) error {
	record, err := r.encode(key, value)
	if err != nil {
		return err
	}
	created, err := r.db.SwapRecord(ctx, record, nil)
	if err == nil && !created {
		return model.Errorf(model.ErrConflict, "%.80q is already among the %s; choose another name", key, r.kind)
	}
	return err
}

// Update lets change edit the value under a key, and returns what was stored.
// If someone else writes first, change is called again on their value. Its
// error is returned as it is, with nothing stored.
func (r Records[T]) Update(ctx context.Context, key string, change func(*T) error) (T, error) {
	var none T
	for {
		value, old, err := r.get(ctx, key)
		if err != nil {
			return none, err
		}
		if err := change(&value); err != nil {
			return none, err
		}
		record, err := r.encode(key, value)
		if err != nil {
			return none, err
		}
		if bytes.Equal(record.Value, old) {
			return value, nil
		}
		swapped, err := r.db.SwapRecord(ctx, record, old)
		if err != nil {
			return none, err
		}
		if swapped {
			return value, nil
		}
	}
}

// Delete removes the value under a key. Of callers that race, all but one get ErrNotFound.
func (r Records[T]) Delete(ctx context.Context, key string) error {
	if !backend.IsText(key) {
		return r.errMissing(key)
	}
	found, err := r.db.DeleteRecord(ctx, r.kind, key)
	if err == nil && !found {
		return r.errMissing(key)
	}
	return err
}

// List lists the values whose keys start with prefix, in the bytewise order of the keys.
func (r Records[T]) List(ctx context.Context, prefix string, page Page) ([]T, string, error) {
	place, err := page.place(r.kind)
	if err != nil || !backend.IsText(string(place)) {
		return nil, "", errCursor
	}
	values, next := []T{}, ""
	if !backend.IsText(prefix) {
		return values, "", nil
	}
	var after *string
	if place != nil {
		after = new(string(place))
	}
	records, err := r.db.Records(ctx, r.kind, backend.NamePrefix(prefix), after, page.limit()+1)
	if err != nil {
		return nil, "", err
	}
	if len(records) > page.limit() {
		records = records[:page.limit()]
		next = cursorAt(r.kind, []byte(backend.Name(records[len(records)-1].Key)))
	}
	for _, record := range records {
		if !strings.HasPrefix(record.Key, prefix) {
			continue
		}
		value, err := r.decode(record)
		if err != nil {
			return nil, "", err
		}
		values = append(values, value)
	}
	return values, next, nil
}

// All is List without pages.
func (r Records[T]) All(ctx context.Context, prefix string) ([]T, error) {
	all, page := []T{}, Page{Limit: 1000}
	for {
		values, next, err := r.List(ctx, prefix, page)
		if err != nil {
			return nil, err
		}
		if all, page.Cursor = append(all, values...), next; next == "" {
			return all, nil
		}
	}
}
