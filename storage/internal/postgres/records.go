package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

const (
	selectRecords = `SELECT kind, key, value FROM records`
	insertRecord  = `INSERT INTO records VALUES ($1, $2, $3, $4) ON CONFLICT (kind, name) DO `
	selectModules = `SELECT sha256, wasm FROM modules`
)

// groupKey is what the checksum of a record or a task covers besides its value.
func groupKey(group, key string) []byte { return []byte(group + "\x00" + key) }

func scanRecord(row pgx.CollectableRow) (r *backend.Record, err error) {
	r = new(backend.Record)
	if err := row.Scan(&r.Kind, &r.Key, &r.Value); err != nil {
		return nil, err
	}
	r.Value, err = unseal(groupKey(r.Kind, r.Key), r.Value, func() string { return fmt.Sprintf("record %.80q of the %s", r.Key, r.Kind) })
	return r, err
}

func recordArgs(r backend.Record) []any {
	return []any{r.Kind, backend.Name(r.Key), r.Key, codec.Seal(groupKey(r.Kind, r.Key), r.Value)}
}

// Record implements backend.Backend.
func (db *DB) Record(ctx context.Context, kind, key string) (*backend.Record, error) {
	return one(ctx, db, scanRecord, selectRecords+` WHERE kind = $1 AND name = $2`, kind, backend.Name(key))
}

// Records implements backend.Backend.
func (db *DB) Records(ctx context.Context, kind, prefix string, after *string, limit int) ([]*backend.Record, error) {
	var c conditions
	c.add("kind = ?", kind)
	if prefix != "" {
		c.add("name >= ? AND starts_with(name, ?)", prefix, prefix)
	}
	if after != nil {
		c.add("name > ?", *after)
	}
	sql := selectRecords + c.where() + c.bind(` ORDER BY name LIMIT ?`, limit)
	return list(ctx, db, scanRecord, sql, c.args...)
}

// PutRecord implements backend.Backend.
func (db *DB) PutRecord(ctx context.Context, record backend.Record) error {
	_, err := db.exec(ctx, insertRecord+`UPDATE SET value = excluded.value`, recordArgs(record)...)
	return err
}

// SwapRecord implements backend.Backend.
func (db *DB) SwapRecord(ctx context.Context, record backend.Record, old []byte) (bool, error) {
	if old == nil {
		return db.exec(ctx, insertRecord+`NOTHING`, recordArgs(record)...)
	}
	return db.exec(ctx, `UPDATE records SET key = $3, value = $4 WHERE kind = $1 AND name = $2 AND value = $5`,
		append(recordArgs(record), codec.Seal(groupKey(record.Kind, record.Key), old))...)
}

// DeleteRecord implements backend.Backend.
func (db *DB) DeleteRecord(ctx context.Context, kind, key string) (bool, error) {
	return db.exec(ctx, `DELETE FROM records WHERE kind = $1 AND name = $2`, kind, backend.Name(key))
}

func scanModule(row pgx.CollectableRow) (m *backend.Module, err error) {
	m = new(backend.Module)
	if err := row.Scan(&m.SHA256, &m.Wasm); err != nil {
		return nil, err
	}
	m.Wasm, err = unseal([]byte(m.SHA256), m.Wasm, func() string { return "plugin module " + m.SHA256 })
	return m, err
}

// PutModule implements backend.Backend.
func (db *DB) PutModule(ctx context.Context, module backend.Module) error {
	_, err := db.exec(ctx, `INSERT INTO modules VALUES ($1, $2) ON CONFLICT DO NOTHING`, module.SHA256, codec.Seal([]byte(module.SHA256), module.Wasm))
	return err
}

// Module implements backend.Backend.
func (db *DB) Module(ctx context.Context, sha256 string) ([]byte, error) {
	module, err := one(ctx, db, scanModule, selectModules+` WHERE sha256 = $1`, sha256)
	if module == nil {
		return nil, err
	}
	return module.Wasm, nil
}
