package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

const selectFindings = `SELECT id, revision, system, kind, state, severity, doc FROM findings`

func scanFinding(row pgx.CollectableRow) (f *backend.Finding, err error) {
	f = new(backend.Finding)
	if err := row.Scan(&f.ID, &f.Revision, &f.System, &f.Kind, &f.State, &f.Severity, &f.Doc); err != nil {
		return nil, err
	}
	f.Doc, err = unseal([]byte(f.ID), f.Doc, func() string { return "finding " + f.ID })
	return f, err
}

// Finding implements backend.Backend.
func (db *DB) Finding(ctx context.Context, id string) (*backend.Finding, error) {
	return one(ctx, db, scanFinding, selectFindings+` WHERE id = $1`, id)
}

// Findings implements backend.Backend.
func (db *DB) Findings(ctx context.Context, query backend.FindingQuery) ([]*backend.Finding, error) {
	var c conditions
	c.equal("system", query.System)
	c.equal("kind", query.Kind)
	if len(query.States) > 0 {
		c.add("state = ANY(?)", query.States)
	}
	if query.After != nil {
		c.add("(-severity, id) > (?, ?)", -query.After.Severity, query.After.ID)
	}
	sql := selectFindings + c.where() + c.bind(` ORDER BY -severity, id LIMIT ?`, query.Limit)
	return list(ctx, db, scanFinding, sql, c.args...)
}

// SaveFinding implements backend.Backend.
func (db *DB) SaveFinding(ctx context.Context, f *backend.Finding, tasks []backend.Task) (saved bool, err error) {
	sql := `UPDATE findings SET (revision, system, kind, state, severity, doc) = ($2, $3, $4, $5, $6, $7) WHERE id = $1 AND revision + 1 = $2`
	if f.Revision == 1 {
		sql = `INSERT INTO findings VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`
	}
	err = db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			tag, err := tx.Exec(ctx, sql, f.ID, f.Revision, f.System, f.Kind, f.State, f.Severity, codec.Seal([]byte(f.ID), f.Doc))
			if saved = tag.RowsAffected() > 0; !saved || len(tasks) == 0 {
				return err
			}
			batch := new(pgx.Batch)
			queueTasks(batch, tasks)
			return tx.SendBatch(ctx, batch).Close()
		})
	})
	return saved, err
}

// DeleteFinding implements backend.Backend.
func (db *DB) DeleteFinding(ctx context.Context, id string) (bool, error) {
	return db.exec(ctx, `DELETE FROM findings WHERE id = $1`, id)
}
