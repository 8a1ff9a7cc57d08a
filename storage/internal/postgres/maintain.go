package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

const (
	derivedTables = `curves, failures, contexts, series, stacks, systems`
	allTables     = `runs, findings, tasks, records, modules, ` + derivedTables
)

// Restore lets fill write to a database that holds nothing. Until it has
// finished, the site is marked so that no server opens it.
func Restore(ctx context.Context, address string, fill func(*backend.Loader) error) error {
	db, err := openAlone(ctx, address)
	if err != nil {
		return err
	}
	defer db.closeAlone(context.WithoutCancel(ctx))
	if err := db.longCall(ctx, func(conn *pgx.Conn) error { return db.beginRestore(ctx, conn) }); err != nil {
		return err
	}
	// The last commit is synced, and with it all before.
	const end = `SET synchronous_commit = on; UPDATE benchline_site SET restoring = false`
	if err := backend.Load(ctx, db, fill); err != nil {
		_, _ = db.exec(context.WithoutCancel(ctx), `TRUNCATE `+allTables+`; `+end) // If this fails, the mark stays.
		return err
	}
	return db.longCall(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `ANALYZE `+allTables+`; `+end)
		return err
	})
}

func (db *DB) beginRestore(ctx context.Context, conn *pgx.Conn) error {
	return pgx.BeginFunc(ctx, conn, func(pgx.Tx) error {
		s, err := db.readSite(ctx, conn)
		if err != nil {
			return err
		}
		if err := db.migrate(ctx, conn, s); err != nil {
			return err
		}
		var used bool
		err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM runs) OR EXISTS (SELECT FROM findings) OR EXISTS (SELECT FROM tasks)
			OR EXISTS (SELECT FROM records) OR EXISTS (SELECT FROM modules)`).Scan(&used)
		if err != nil {
			return err
		}
		if used && !s.restoring {
			return model.Errorf(model.ErrConflict, "%s already holds a site, which a restore never overwrites; make an empty database with createdb, and give --db that one", db.where)
		}
		if _, err := conn.Exec(ctx, `UPDATE benchline_site SET restoring = true, index_format = $1`, backend.IndexFormat); err != nil {
			return err
		}
		_, err = conn.Exec(ctx, `TRUNCATE `+allTables+`; SET synchronous_commit = off`)
		return err
	})
}

// Compact rebuilds the derived data, gives free space back to the system, and
// returns the site's size in bytes before and after.
func Compact(ctx context.Context, address string) (before, after int64, err error) {
	db, err := openAlone(ctx, address)
	if err != nil {
		return 0, 0, err
	}
	defer db.closeAlone(context.WithoutCancel(ctx))
	err = db.longCall(ctx, func(conn *pgx.Conn) error {
		const size = `SELECT sum(pg_total_relation_size(name::regclass))::bigint FROM unnest(string_to_array($1, ', ')) AS name`
		s, err := db.readWholeSite(ctx, conn)
		if err != nil {
			return err
		}
		if err := conn.QueryRow(ctx, size, allTables).Scan(&before); err != nil {
			return err
		}
		err = pgx.BeginFunc(ctx, conn, func(pgx.Tx) error {
			if err := db.migrate(ctx, conn, s); err != nil {
				return err
			}
			return rebuild(ctx, conn)
		})
		if err != nil {
			return err
		}
		if _, err := conn.Exec(ctx, `VACUUM (FULL, ANALYZE) `+allTables); err != nil {
			return err
		}
		return conn.QueryRow(ctx, size, allTables).Scan(&after)
	})
	return before, after, err
}

// selectNextRuns reads the runs after an id, until they pass a size in bytes.
const selectNextRuns = `SELECT ` + wholeRunColumns + ` FROM (
		SELECT *, sum(octet_length(doc) + octet_length(raw)) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
		FROM runs WHERE id > $1 ORDER BY id LIMIT 1000
	) AS following WHERE coalesce(bytes_before, 0) <= $2 ORDER BY id`

// rebuild makes all derived data anew. It must run in a transaction, with the database to itself.
func rebuild(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, `SET statement_timeout = 0; TRUNCATE `+derivedTables); err != nil {
		return err
	}
	sums := backend.NewDelta()
	for after := []byte{}; after != nil; {
		batch, delta, size := new(pgx.Batch), backend.NewDelta(), 0
		err := each(ctx, conn, func(row pgx.CollectableRow) error {
			if size > backend.LoadBytes {
				return nil
			}
			var listed backend.Listing
			stored, err := scanWholeRun(row, listingFields(&listed)...)
			if err != nil {
				return err
			}
			derived, err := stored.Row()
			if err != nil {
				return err
			}
			if !isListedAs(derived, listed) {
				queueUpdate(batch, derived)
			}
			delta.Add(derived)
			sums.Sum(derived, +1)
			size += derived.Size
			return nil
		}, selectNextRuns, after, backend.LoadBytes)
		if err != nil {
			return err
		}
		if after = nil; len(delta.Added) > 0 {
			after = delta.Added[len(delta.Added)-1].ID[:]
			queueEntries(batch, delta)
		} else {
			queueSummaries(batch, sums)
			batch.Queue(`UPDATE benchline_site SET index_format = $1`, backend.IndexFormat)
		}
		if err := conn.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
	}
	return relistFindings(ctx, conn)
}

// relistFindings mends the columns that findings are filtered and sorted by.
func relistFindings(ctx context.Context, conn *pgx.Conn) error {
	batch := new(pgx.Batch)
	err := each(ctx, conn, func(row pgx.CollectableRow) error {
		stored, err := scanFinding(row)
		if err != nil {
			return err
		}
		f, same, err := relisted(stored)
		if err == nil && !same {
			batch.Queue(`UPDATE findings SET (system, kind, state, severity) = ($2, $3, $4, $5) WHERE id = $1`, f.ID, f.System, f.Kind, f.State, f.Severity)
		}
		return err
	}, selectFindings)
	return errors.Join(err, conn.SendBatch(ctx, batch).Close())
}

// relisted returns a finding with the columns that its doc calls for, and whether it has them.
func relisted(stored *backend.Finding) (right *backend.Finding, same bool, err error) {
	finding, err := stored.Decode()
	if err != nil {
		return nil, false, err
	}
	right = backend.NewFinding(finding, stored.Doc)
	return right, right.System == stored.System && right.Kind == stored.Kind && right.State == stored.State && right.Severity == stored.Severity, nil
}
