package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

const (
	listingColumns = `system, status, excluded, time, received, signature0, signature1, stack`
	insertRuns     = `INSERT INTO runs (id, revision, doc, raw, ` + listingColumns + `)
		SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::bytea[], $4::bytea[], $5::text[], $6::text[], $7::boolean[],
			$8::timestamptz[], $9::timestamptz[], $10::bigint[], $11::bigint[], $12::bigint[])
		ON CONFLICT (id) DO NOTHING RETURNING id`
	updateRun = `UPDATE runs SET (revision, doc, ` + listingColumns + `) = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11) WHERE id = $1`
)

func listing(l *backend.Listing) []any {
	return []any{
		backend.Name(l.System), l.Status, l.Excluded, moment(l.Time), moment(l.Received),
		int64(l.Signature[0]), int64(l.Signature[1]), int64(l.StackID),
	}
}

func queueUpdate(batch *pgx.Batch, row *backend.Row) {
	batch.Queue(updateRun, append([]any{row.ID[:], row.Revision, codec.Seal(row.ID[:], row.Doc)}, listing(&row.Listing)...)...)
}

func unsealRun(id []byte, revision int64, doc []byte) (run *backend.Stored, err error) {
	run = &backend.Stored{Revision: revision}
	copy(run.ID[:], id)
	run.Doc, err = unseal(id, doc, func() string { return fmt.Sprintf("run %x", id) })
	return run, err
}

func unsealRaw(id, raw []byte) ([]byte, error) {
	return unseal(id, raw, func() string { return fmt.Sprintf("the raw text of run %x", id) })
}

// scanRun reads id, revision and doc.
func scanRun(row pgx.CollectableRow) (*backend.Stored, error) {
	var id, doc []byte
	var revision int64
	if err := row.Scan(&id, &revision, &doc); err != nil {
		return nil, err
	}
	return unsealRun(id, revision, doc)
}

// errVanished means that a run was deleted between our two looks at it.
var errVanished = errors.New("a run was deleted while it was being uploaded again")

// Apply implements backend.Backend.
func (db *DB) Apply(ctx context.Context, changes []*backend.Change) error {
	changes = slices.SortedFunc(slices.Values(changes), func(a, b *backend.Change) int { return slices.Compare(a.ID[:], b.ID[:]) })
	for {
		err := db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
			err := apply(ctx, conn, changes)
			if err != nil && !conn.IsClosed() {
				_, _ = conn.Exec(ctx, "ROLLBACK") // If this fails too, the pool drops the connection.
			}
			return err
		})
		if !errors.Is(err, errVanished) {
			return err
		}
	}
}

// apply takes two round trips, however many changes there are, or three if some are repeats.
func apply(ctx context.Context, conn *pgx.Conn, changes []*backend.Change) error {
	old, inserted, err := begin(ctx, conn, changes)
	if err != nil {
		return err
	}
	batch, delta := new(pgx.Batch), backend.NewDelta()
	for _, change := range changes {
		change.Old = old[change.ID]
		if change.Applied = change.Applies(); !change.Applied {
			continue
		}
		switch {
		case change.Action == backend.Delete:
			batch.Queue(`DELETE FROM runs WHERE id = $1`, change.ID[:])
		case change.Action == backend.Replace:
			queueUpdate(batch, change.Row)
		case !inserted[change.ID]:
			return errVanished
		}
		if err := delta.Include(change); err != nil {
			return err
		}
	}
	queueEntries(batch, delta)
	queueSummaries(batch, delta)
	queueTasks(batch, delta.Tasks())
	batch.Queue("COMMIT")
	return conn.SendBatch(ctx, batch).Close()
}

// begin opens the transaction, inserts the runs that are new, and reads the others.
func begin(ctx context.Context, conn *pgx.Conn, changes []*backend.Change) (old map[backend.RunID]*backend.Stored, inserted map[backend.RunID]bool, err error) {
	old, inserted = map[backend.RunID]*backend.Stored{}, map[backend.RunID]bool{}
	keepOld := func(rows pgx.Rows) error {
		runs, err := pgx.CollectRows(rows, scanRun)
		for _, run := range runs {
			old[run.ID] = run
		}
		return err
	}
	var added columns
	var addedIDs, changedIDs [][]byte
	for _, c := range changes {
		if id := c.ID[:]; c.Action == backend.Replace || c.Action == backend.Delete {
			changedIDs = append(changedIDs, id)
		} else {
			addedIDs = append(addedIDs, id)
			added.add(append([]any{id, c.Revision, codec.Seal(id, c.Doc), codec.Seal(id, c.Raw)}, listing(&c.Listing)...)...)
		}
	}
	const selectRuns = `SELECT id, revision, doc FROM runs WHERE id = ANY($1) ORDER BY id`
	batch := new(pgx.Batch)
	batch.Queue("BEGIN")
	if added != nil {
		batch.Queue(insertRuns, added.args()...).Query(func(rows pgx.Rows) error {
			var id []byte
			_, err := pgx.ForEachRow(rows, []any{&id}, func() error { inserted[backend.RunID(id)] = true; return nil })
			return err
		})
	}
	if changedIDs != nil {
		batch.Queue(selectRuns+" FOR UPDATE", changedIDs).Query(keepOld)
	}
	if err := conn.SendBatch(ctx, batch).Close(); err != nil {
		return nil, nil, err
	}
	if repeats := slices.DeleteFunc(addedIDs, func(id []byte) bool { return inserted[backend.RunID(id)] }); len(repeats) > 0 {
		rows, _ := conn.Query(ctx, selectRuns, repeats) // The rows carry any error.
		err = keepOld(rows)
	}
	return old, inserted, err
}

// Run implements backend.Backend.
func (db *DB) Run(ctx context.Context, id backend.RunID) (*backend.Stored, error) {
	return one(ctx, db, scanRun, `SELECT id, revision, doc FROM runs WHERE id = $1`, id[:])
}

// Raw implements backend.Backend.
func (db *DB) Raw(ctx context.Context, id backend.RunID) ([]byte, error) {
	raw, err := one(ctx, db, pgx.RowTo[[]byte], `SELECT raw FROM runs WHERE id = $1`, id[:])
	if raw == nil {
		return nil, err
	}
	return unsealRaw(id[:], raw)
}

// runsQuery walks an index for at most ScanRows rows, and tests on the way
// what no index covers. If it gets that far, the last row comes back whether
// it matches or not, as the place to go on from. Rows past ScanBytes come
// without their docs, since a result cannot be broken off.
func runsQuery(query backend.RunQuery) (string, []any) {
	var c conditions
	c.add("(time, id) < (?, ?) AND time >= ?", moment(query.Before.Time), query.Before.Run[:], moment(query.Since))
	c.equal("system", backend.Name(query.System))
	first, second := int64(query.Signature[0]), int64(query.Signature[1])
	matches := c.bind("signature0 & ? = ? AND signature1 & ? = ?", first, first, second, second)
	if query.Status == string(model.Complete) {
		matches += " AND status = 'complete'"
	} else {
		c.equal("status <> 'complete' AND status", query.Status)
	}
	if query.Excluded != nil && *query.Excluded {
		c.add("excluded")
	} else if query.Excluded != nil {
		matches += " AND NOT excluded"
	}
	return fmt.Sprintf(`SELECT time, id, revision, CASE WHEN matches AND bytes - octet_length(doc) <= %[5]d THEN doc END, n = %[1]d FROM (
			SELECT time, id, revision, doc, %[2]s AS matches, row_number() OVER so_far AS n,
				sum(octet_length(doc)) FILTER (WHERE %[2]s) OVER so_far AS bytes
			FROM runs %[3]s WINDOW so_far AS (ORDER BY time DESC, id DESC ROWS UNBOUNDED PRECEDING)
			ORDER BY time DESC, id DESC LIMIT %[1]d
		) AS scanned WHERE matches OR n = %[1]d ORDER BY time DESC, id DESC LIMIT %[4]s`,
		backend.ScanRows, matches, c.where(), c.bind("?", query.Limit), backend.ScanBytes), c.args
}

// Runs implements backend.Backend.
func (db *DB) Runs(ctx context.Context, query backend.RunQuery) (runs []*backend.Stored, next *backend.Position, err error) {
	sql, args := runsQuery(query)
	size := 0
	err = db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		return each(ctx, conn, func(row pgx.CollectableRow) error {
			var position backend.Position
			var id, doc []byte
			var revision int64
			var last bool
			if next != nil {
				return nil
			}
			if err := row.Scan((*moment)(&position.Time), &id, &revision, &doc, &last); err != nil {
				return err
			}
			if copy(position.Run[:], id); doc != nil {
				run, err := unsealRun(id, revision, doc)
				if err != nil {
					return err
				}
				runs, size = append(runs, run), size+len(doc)
			}
			if last || len(runs) == query.Limit || size > backend.ScanBytes {
				next = &position
			}
			return nil
		}, sql, args...)
	})
	return runs, next, err
}
