package postgres

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// moment is a time in Unix microseconds as a timestamptz. The least and the greatest are infinite.
type moment int64

func (m moment) TimestamptzValue() (pgtype.Timestamptz, error) {
	const earliest, latest = -200_000_000_000_000_000, 9_000_000_000_000_000_000 // within PostgreSQL's range
	switch {
	case m < earliest:
		return pgtype.Timestamptz{InfinityModifier: pgtype.NegativeInfinity, Valid: true}, nil
	case m > latest:
		return pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}, nil
	}
	return pgtype.Timestamptz{Time: backend.Time(int64(m)), Valid: true}, nil
}

func (m *moment) ScanTimestamptz(t pgtype.Timestamptz) error {
	switch t.InfinityModifier {
	case pgtype.NegativeInfinity:
		*m = math.MinInt64
	case pgtype.Infinity:
		*m = math.MaxInt64
	default:
		*m = moment(t.Time.UnixMicro())
	}
	return nil
}

// columns gathers rows as one array for each column, for unnest.
type columns [][]any

func (c *columns) add(row ...any) {
	if *c == nil {
		*c = make(columns, len(row))
	}
	for i, value := range row {
		(*c)[i] = append((*c)[i], value)
	}
}

func (c columns) args() []any {
	args := make([]any, len(c))
	for i, column := range c {
		switch column[0].(type) {
		case []byte:
			args[i] = typed[[]byte](column)
		case string:
			args[i] = typed[string](column)
		case bool:
			args[i] = typed[bool](column)
		case moment:
			args[i] = typed[moment](column)
		default:
			args[i] = typed[int64](column)
		}
	}
	return args
}

// typed lets pgx plan an array's encoding once, and not for each element.
func typed[T any](column []any) pgtype.FlatArray[T] {
	array := make(pgtype.FlatArray[T], len(column))
	for i, value := range column {
		array[i] = value.(T)
	}
	return array
}

// queue adds a statement over the rows, if there are any.
func (c columns) queue(batch *pgx.Batch, sql string) {
	if c != nil {
		batch.Queue(sql, c.args()...)
	}
}

// conditions builds a WHERE clause from only the filters that are set, so that
// each combination gets a plan of its own.
type conditions struct {
	terms []string
	args  []any
}

// bind returns the text with each ? replaced by the next value's placeholder.
func (c *conditions) bind(text string, values ...any) string {
	for _, value := range values {
		c.args = append(c.args, value)
		text = strings.Replace(text, "?", "$"+strconv.Itoa(len(c.args)), 1)
	}
	return text
}

func (c *conditions) add(term string, values ...any) {
	c.terms = append(c.terms, c.bind(term, values...))
}

// equal adds a condition unless the value is empty.
func (c *conditions) equal(expression, value string) {
	if value != "" {
		c.add(expression+" = ?", value)
	}
}

func (c *conditions) where() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}

// exec runs a statement, and reports whether it touched a row.
func (db *DB) exec(ctx context.Context, sql string, args ...any) (touched bool, err error) {
	err = db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		tag, err := conn.Exec(ctx, sql, args...)
		touched = tag.RowsAffected() > 0
		return err
	})
	return touched, err
}

func each(ctx context.Context, conn *pgx.Conn, visit func(pgx.CollectableRow) error, sql string, args ...any) error {
	rows, err := conn.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func list[T any](ctx context.Context, db *DB, scan pgx.RowToFunc[T], sql string, args ...any) (items []T, err error) {
	err = db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, sql, args...) // The rows carry any error.
		items, err = pgx.CollectRows(rows, scan)
		return err
	})
	return items, err
}

// one returns the zero value if there is no row.
func one[T any](ctx context.Context, db *DB, scan pgx.RowToFunc[T], sql string, args ...any) (item T, err error) {
	items, err := list(ctx, db, scan, sql, args...)
	if err != nil || len(items) == 0 {
		return item, err
	}
	return items[0], nil
}

// badChecksum is damage to one row, after which a scan can go on.
type badChecksum struct {
	error
	what string
}

func (e badChecksum) Unwrap() error { return e.error }

// unseal checks a value, which what names if it is bad.
func unseal(key, sealed []byte, what func() string) ([]byte, error) {
	value, ok := codec.Unseal(key, sealed)
	if !ok {
		return nil, badChecksum{backend.Damaged("%s fails its checksum", what()), what()}
	}
	return value, nil
}
