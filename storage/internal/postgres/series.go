package postgres

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"benchline/storage/internal/backend"
)

// The columns of each kind of summary, as scanSummary reads them.
const (
	seriesSummary = `curves, headline_curves, higher_curves, linear_curves, first_run, last_run, '-infinity'::timestamptz, doc`
	stackSummary  = `runs, 0, 0, 0, first_run, last_run, '-infinity'::timestamptz, doc`
	systemSummary = `runs, partial_runs, failed_runs, unparsed_runs, 'infinity'::timestamptz, last_run, last_received, full_name`
)

func summaryFields(s *backend.Summary) []any {
	return []any{&s.Count, &s.Marks[0], &s.Marks[1], &s.Marks[2], (*moment)(&s.First), (*moment)(&s.Last), (*moment)(&s.Received), &s.Doc}
}

func scanSummary(row pgx.CollectableRow) (*backend.Summary, error) {
	s := new(backend.Summary)
	return s, row.Scan(summaryFields(s)...)
}

// OneSeries implements backend.Backend.
func (db *DB) OneSeries(ctx context.Context, id backend.SeriesID) (*backend.Summary, error) {
	return one(ctx, db, scanSummary, `SELECT `+seriesSummary+` FROM series WHERE id = $1`, id[:])
}

// Series implements backend.Backend.
func (db *DB) Series(ctx context.Context, query backend.SeriesQuery) ([]*backend.Summary, error) {
	var c conditions
	c.equal("system", backend.Name(query.System))
	c.equal("benchmark", backend.Name(query.Benchmark))
	c.equal("doc::json ->> 'metric'", query.Metric)
	if query.HeadlineOnly {
		c.add("headline_curves > 0")
	}
	var labels columns
	for key, value := range query.Labels {
		labels.add(key, value)
	}
	if labels != nil {
		c.add(`NOT EXISTS (SELECT FROM unnest(?::text[], ?::text[]) AS wanted (key, value)
			WHERE coalesce(doc::json -> 'labels' ->> key, '') <> value)`, labels.args()...)
	}
	if after := strings.Split(query.After, "\x00"); len(after) == 3 && backend.IsText(after...) {
		id, _ := hex.DecodeString(after[2])
		c.add("(system, benchmark, id) > (?, ?, ?)", after[0], after[1], id)
	}
	sql := `SELECT ` + seriesSummary + ` FROM series` + c.where() + c.bind(` ORDER BY system, benchmark, id LIMIT ?`, query.Limit)
	return list(ctx, db, scanSummary, sql, c.args...)
}

// Systems implements backend.Backend.
func (db *DB) Systems(ctx context.Context) ([]*backend.Summary, error) {
	return list(ctx, db, scanSummary, `SELECT `+systemSummary+` FROM systems`)
}

// Stacks implements backend.Backend.
func (db *DB) Stacks(ctx context.Context, system string) ([]*backend.Summary, error) {
	var c conditions
	c.equal("system", backend.Name(system))
	return list(ctx, db, scanSummary, `SELECT `+stackSummary+` FROM stacks`+c.where(), c.args...)
}

const entryColumns = `time, run, ordinal, value`

// scanEntry reads a series or system, then entryColumns, and returns the checksum's key too.
func scanEntry(row pgx.CollectableRow) (entry backend.Entry, key []byte, err error) {
	var owner, run, sealed []byte
	if err := row.Scan(&owner, (*moment)(&entry.Time), &run, &entry.Ordinal, &sealed); err != nil {
		return entry, nil, err
	}
	copy(entry.Run[:], run)
	key = entryKey(owner, entry)
	entry.Value, err = unseal(key, sealed, func() string { return fmt.Sprintf("a curve or failure of run %x", run) })
	return entry, key, err
}

// Curves implements backend.Backend.
func (db *DB) Curves(ctx context.Context, id backend.SeriesID, since, until int64, curves backend.CurveSink) error {
	return db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		return each(ctx, conn, func(row pgx.CollectableRow) error {
			entry, _, err := scanEntry(row)
			if err != nil {
				return err
			}
			return curves.Add(entry)
		}, `SELECT series, `+entryColumns+` FROM curves WHERE series = $1 AND time >= $2 AND time < $3 ORDER BY time, run, ordinal`,
			id[:], moment(since), moment(until))
	})
}

// Failures implements backend.Backend.
func (db *DB) Failures(ctx context.Context, system string, since int64) ([]backend.Entry, error) {
	var c conditions
	c.equal("system", backend.Name(system))
	c.add("time >= ?", moment(since))
	return list(ctx, db, func(row pgx.CollectableRow) (backend.Entry, error) {
		entry, _, err := scanEntry(row)
		return entry, err
	}, `SELECT system, `+entryColumns+` FROM failures`+c.where(), c.args...)
}

type storedContext struct{ ID, Doc []byte }

// Contexts implements backend.Backend.
func (db *DB) Contexts(ctx context.Context, ids []backend.ContextID) (map[backend.ContextID][]byte, error) {
	keys := make([][]byte, len(ids))
	for i := range ids {
		keys[i] = ids[i][:]
	}
	rows, err := list(ctx, db, pgx.RowToStructByPos[storedContext], `SELECT id, doc FROM contexts WHERE id = ANY($1)`, keys)
	contexts := make(map[backend.ContextID][]byte, len(rows))
	for _, row := range rows {
		contexts[backend.ContextID(row.ID)] = row.Doc
	}
	return contexts, err
}
