package postgres

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

const taskColumns = `queue, key, payload, due, attempts, claim`

func scanTask(row pgx.CollectableRow) (t backend.Task, err error) {
	if err := row.Scan(&t.Queue, &t.Key, &t.Payload, (*moment)(&t.Due), &t.Attempts, &t.Claim); err != nil {
		return t, err
	}
	t.Payload, err = unseal(groupKey(t.Queue, t.Key), t.Payload, func() string { return fmt.Sprintf("task %.80q of the queue %s", t.Key, t.Queue) })
	if len(t.Payload) == 0 {
		t.Payload = nil
	}
	return t, err
}

func compareTasks(a, b backend.Task) int {
	return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(backend.Name(a.Key), backend.Name(b.Key)))
}

// queueTasks locks a task that is waiting even where it changes nothing, so no
// worker can claim it until what it stands for is committed.
func queueTasks(batch *pgx.Batch, tasks []backend.Task) {
	tasks = slices.SortedStableFunc(slices.Values(tasks), compareTasks)
	var rows columns
	for i, t := range tasks {
		if i+1 < len(tasks) && compareTasks(t, tasks[i+1]) == 0 { // One statement cannot change a row twice.
			tasks[i+1].Due = min(tasks[i+1].Due, t.Due)
			continue
		}
		rows.add(t.Queue, backend.Name(t.Key), t.Key, codec.Seal(groupKey(t.Queue, t.Key), t.Payload), moment(t.Due), int64(t.Attempts))
	}
	rows.queue(batch, `INSERT INTO tasks AS t (queue, name, key, payload, due, attempts)
		SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[], $5::timestamptz[], $6::integer[])
		ON CONFLICT (queue, name) DO UPDATE SET payload = excluded.payload, attempts = excluded.attempts, again = t.claim <> 0,
			due = CASE WHEN t.claim <> 0 AND NOT t.again THEN excluded.due ELSE least(t.due, excluded.due) END
		WHERE t.claim <> 0 AND NOT t.again OR t.due > excluded.due OR t.attempts <> excluded.attempts OR t.payload <> excluded.payload`)
}

// send runs a batch as one transaction.
func (db *DB) send(ctx context.Context, batch *pgx.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	return db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error { return conn.SendBatch(ctx, batch).Close() })
}

// Enqueue implements backend.Backend.
func (db *DB) Enqueue(ctx context.Context, tasks []backend.Task) error {
	batch := new(pgx.Batch)
	queueTasks(batch, tasks)
	return db.send(ctx, batch)
}

// Claim implements backend.Backend. Leases go by the database's clock, so that servers' clocks may differ.
// The last four bytes of a stored payload are its checksum.
func (db *DB) Claim(ctx context.Context, queue string, limit int, lease time.Duration) ([]backend.Task, error) {
	return list(ctx, db, scanTask, `WITH turns AS MATERIALIZED (
			SELECT name, row_number() OVER (PARTITION BY substr(payload, 1, length(payload) - 4) ORDER BY due, name) AS turn
			FROM tasks WHERE queue = $1 AND due <= $2 AND lease_end <= now()
		), ready AS MATERIALIZED (
			SELECT name, turn FROM tasks JOIN turns USING (name) WHERE queue = $1 AND due <= $2 AND lease_end <= now()
			ORDER BY turn, due, name LIMIT $3 FOR UPDATE OF tasks SKIP LOCKED
		), claimed AS (
			UPDATE tasks SET claim = $4, lease_end = now() + $5::interval, again = false, attempts = attempts + 1
			WHERE queue = $1 AND name = ANY(ARRAY(SELECT name FROM ready)) RETURNING *
		) SELECT `+taskColumns+` FROM claimed JOIN ready USING (name) ORDER BY turn, due, name`, queue, time.Now(), limit, rand.Int64()|1, lease)
}

const (
	releaseTask = `UPDATE tasks SET claim = 0, lease_end = '-infinity', again = false`
	isStillHeld = ` WHERE queue = $1 AND name = $2 AND claim = $3`
)

// Finish implements backend.Backend.
func (db *DB) Finish(ctx context.Context, tasks []backend.Task) error {
	batch := new(pgx.Batch)
	for _, t := range slices.SortedFunc(slices.Values(tasks), compareTasks) {
		batch.Queue(`DELETE FROM tasks`+isStillHeld+` AND NOT again`, t.Queue, backend.Name(t.Key), t.Claim)
		batch.Queue(releaseTask+isStillHeld, t.Queue, backend.Name(t.Key), t.Claim)
	}
	return db.send(ctx, batch)
}

// Retry implements backend.Backend.
func (db *DB) Retry(ctx context.Context, t backend.Task) error {
	_, err := db.exec(ctx, releaseTask+`, due = CASE WHEN again THEN least(due, $4) ELSE $4 END`+isStillHeld,
		t.Queue, backend.Name(t.Key), t.Claim, moment(t.Due))
	return err
}

// Pending implements backend.Backend.
func (db *DB) Pending(ctx context.Context, queue string) (int, error) {
	return one(ctx, db, pgx.RowTo[int], `SELECT count(*) FROM tasks WHERE queue = $1`, queue)
}
