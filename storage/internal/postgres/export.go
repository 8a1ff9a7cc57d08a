package postgres

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/jackc/pgx/v5"

	"benchline/storage/internal/backend"
)

// primaryTable says how to read one table of primary data.
type primaryTable struct {
	sql  string
	scan pgx.RowToFunc[backend.Item]
}

var smallTables = []primaryTable{
	{selectModules + ` ORDER BY sha256`, func(row pgx.CollectableRow) (item backend.Item, err error) {
		item.Module, err = scanModule(row)
		return item, err
	}},
	{selectRecords + ` ORDER BY kind, name`, func(row pgx.CollectableRow) (item backend.Item, err error) {
		item.Record, err = scanRecord(row)
		return item, err
	}},
	{selectFindings + ` ORDER BY id`, func(row pgx.CollectableRow) (item backend.Item, err error) {
		item.Finding, err = scanFinding(row)
		return item, err
	}},
	{`SELECT ` + taskColumns + ` FROM tasks ORDER BY queue, name`, func(row pgx.CollectableRow) (backend.Item, error) {
		task, err := scanTask(row)
		task.Claim = 0
		return backend.Item{Task: &task}, err
	}},
}

// Runs leave in time order, in which a restore fills its pages best.
var runsTable = primaryTable{`SELECT id, revision, doc, raw FROM runs ORDER BY time, id`, func(row pgx.CollectableRow) (item backend.Item, err error) {
	item.Run, err = scanWholeRun(row)
	return item, err
}}

// scanWholeRun reads id, revision, doc and raw, and any further columns into more.
func scanWholeRun(row pgx.CollectableRow, more ...any) (*backend.Stored, error) {
	var id, doc, raw []byte
	var revision int64
	if err := row.Scan(append([]any{&id, &revision, &doc, &raw}, more...)...); err != nil {
		return nil, err
	}
	run, err := unsealRun(id, revision, doc)
	if err == nil {
		run.Raw, err = unsealRaw(id, raw)
	}
	return run, err
}

// snapshot lets read see the database as it was at one moment. It blocks no writer.
func (db *DB) snapshot(ctx context.Context, read func(*pgx.Conn) error) error {
	return db.longCall(ctx, func(conn *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(pgx.Tx) error {
			if _, err := conn.Exec(ctx, `SET LOCAL statement_timeout = 0; SET LOCAL enable_seqscan = on`); err != nil {
				return err
			}
			return read(conn)
		})
	})
}

// Export implements backend.Backend. Other servers write too, so only a
// transaction can fix a moment. The rows go to a temporary file as fast as they
// come, so that a slow reader holds up neither a connection nor vacuuming.
func (db *DB) Export(ctx context.Context, visit func(backend.Item) error) error {
	file, err := os.CreateTemp("", "benchline-backup-")
	if err != nil {
		return errSpool(err)
	}
	defer file.Close()
	_ = os.Remove(file.Name()) // Without a name, it goes even if the process is killed.
	if err := db.spool(ctx, file); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return errSpool(err)
	}
	for decoder := gob.NewDecoder(file); ctx.Err() == nil; {
		var item backend.Item
		if err := decoder.Decode(&item); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errSpool(err)
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (db *DB) spool(ctx context.Context, file *os.File) error {
	buffer := bufio.NewWriterSize(file, 256<<10)
	encoder := gob.NewEncoder(buffer)
	err := db.snapshot(ctx, func(conn *pgx.Conn) error {
		for _, table := range append(slices.Clip(smallTables), runsTable) {
			err := each(ctx, conn, func(row pgx.CollectableRow) error {
				item, err := table.scan(row)
				if err != nil {
					return err
				}
				return errSpool(encoder.Encode(item))
			}, table.sql)
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errSpool(buffer.Flush())
}

func errSpool(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a backup of PostgreSQL passes through a temporary file, which failed (%w); set $TMPDIR to a folder with room for the runs table", err)
}
