package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"benchline/storage/internal/backend"
)

const wholeRunColumns = `id, revision, doc, raw, ` + listingColumns

// bits is a bigint that holds a hash.
type bits uint64

func (b *bits) ScanInt64(value pgtype.Int8) error {
	*b = bits(value.Int64)
	return nil
}

func listingFields(l *backend.Listing) []any {
	return []any{
		&l.System, &l.Status, &l.Excluded, (*moment)(&l.Time), (*moment)(&l.Received),
		(*bits)(&l.Signature[0]), (*bits)(&l.Signature[1]), (*bits)(&l.StackID),
	}
}

func isListedAs(row *backend.Row, listed backend.Listing) bool {
	right := row.Listing
	right.System = backend.Name(right.System)
	return right == listed
}

// Verify checks every checksum, and the derived data against the runs. Servers may go on writing.
func Verify(ctx context.Context, address string) (*backend.Audit, error) {
	config, db, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSetup)
		return err
	}
	if db, err = db.start(ctx, config); err != nil {
		return nil, err
	}
	defer db.Close()
	audit := backend.NewAudit()
	return audit, db.snapshot(ctx, func(conn *pgx.Conn) error {
		s, err := db.readWholeSite(ctx, conn)
		if err != nil {
			return err
		}
		v := &verifier{ctx: ctx, conn: conn, Audit: audit}
		// Another release's derived data is rebuilt when a server starts.
		if v.primary(s.indexFormat == backend.IndexFormat); s.indexFormat == backend.IndexFormat {
			v.derived()
			v.Finish()
		}
		return v.err
	})
}

type verifier struct {
	*backend.Audit
	ctx  context.Context
	conn *pgx.Conn
	err  error
}

// scan visits a query's rows, and notes those that fail their checksums.
func (v *verifier) scan(problems *backend.Problems, sql string, visit func(pgx.CollectableRow) error) {
	if v.err != nil {
		return
	}
	v.err = each(v.ctx, v.conn, func(row pgx.CollectableRow) error {
		err := visit(row)
		if bad, ok := errors.AsType[badChecksum](err); ok {
			problems.Add("%s fails its checksum", bad.what)
			return nil
		}
		return err
	}, sql)
}

func (v *verifier) primary(listings bool) {
	for _, table := range smallTables {
		v.scan(&v.Lost, table.sql, func(row pgx.CollectableRow) error {
			item, err := table.scan(row)
			if err == nil && v.Item(item) && item.Finding != nil {
				if _, same, _ := relisted(item.Finding); !same {
					v.Stale.Add("the columns of finding %s differ from its data", item.Finding.ID)
				}
			}
			return err
		})
	}
	v.scan(&v.Lost, `SELECT `+wholeRunColumns+` FROM runs`, func(row pgx.CollectableRow) error {
		var listed backend.Listing
		stored, err := scanWholeRun(row, listingFields(&listed)...)
		if err != nil {
			return err
		}
		derived := v.Run(stored)
		if derived == nil || !listings {
			return nil
		}
		if !isListedAs(derived, listed) {
			v.Stale.Add("the columns of run %s differ from its data", derived.ID)
		}
		v.Sum(derived)
		for _, curve := range derived.Curves {
			v.Expect("curves", entryKey(curve.SeriesID[:], curve.Entry), curve.Value)
		}
		for _, entry := range derived.Failures {
			v.Expect("failures", entryKey([]byte(backend.Name(derived.System)), entry), entry.Value)
		}
		return nil
	})
}

func (v *verifier) derived() {
	for _, table := range [][2]string{{"curves", "series"}, {"failures", "system"}} {
		v.scan(&v.Stale, `SELECT `+table[1]+`, `+entryColumns+` FROM `+table[0], func(row pgx.CollectableRow) error {
			entry, key, err := scanEntry(row)
			v.Found(table[0], key, entry.Value)
			return err
		})
	}
	v.scan(&v.Stale, `SELECT id, doc FROM contexts`, func(row pgx.CollectableRow) error {
		stored, err := pgx.RowToStructByPos[storedContext](row)
		v.Context(stored.ID, stored.Doc)
		return err
	})
	for id, step := range v.Sums.Series {
		v.Expect("series", fmt.Appendf(nil, "%s/%s/%s", backend.Name(step.Series.System), backend.Name(step.Series.Benchmark), id), step.Whole().Encode())
	}
	for key, step := range v.Sums.Stacks {
		v.Expect("stacks", fmt.Appendf(nil, "%s/%d", backend.Name(key.System), int64(key.ID)), step.Whole().Encode())
	}
	for system, step := range v.Sums.Systems {
		v.Expect("systems", []byte(backend.Name(system)), step.Whole().Encode())
	}
	v.summaries("series", `concat_ws('/', system, benchmark, encode(id, 'hex')), `+seriesSummary)
	v.summaries("stacks", `concat_ws('/', system, id), `+stackSummary)
	v.summaries("systems", `system, `+systemSummary)
}

func (v *verifier) summaries(table, columns string) {
	v.scan(&v.Stale, `SELECT `+columns+` FROM `+table, func(row pgx.CollectableRow) error {
		var key []byte
		var summary backend.Summary
		err := row.Scan(append([]any{&key}, summaryFields(&summary)...)...)
		v.Found(table, key, summary.Encode())
		return err
	})
}
