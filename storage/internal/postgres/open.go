package postgres

import (
	"context"
	_ "embed"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

//go:embed schema1.sql
var schema1 string

// migrations[n] takes a database from format n to the next.
var migrations = [backend.Format]string{schema1}

// Two advisory locks order the users of a database. Whoever reads the schema's
// version in order to change it holds setupLock. Each connection of a server
// shares useLock, which a migration, a restore or a compaction needs to itself.
const (
	setupLock int64 = 0x62656e63686c6e00 + iota
	useLock
)

// Open opens the site in a database, and makes one if create is set and there is none.
func Open(ctx context.Context, address string, create bool) (*DB, error) {
	config, db, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, db.explain(ctx, err)
	}
	if err := errors.Join(db.prepare(ctx, conn, create), conn.Close(ctx)); err != nil {
		return nil, db.explain(ctx, err)
	}
	// The connection that always stays holds useLock.
	config.MinConns, config.AfterConnect = max(config.MinConns, 1), db.admit
	return db.start(ctx, config)
}

func (db *DB) start(ctx context.Context, config *pgxpool.Config) (_ *DB, err error) {
	if db.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, db.explain(ctx, err)
	}
	if err := db.Ping(ctx); err != nil {
		db.pool.Close()
		return nil, err
	}
	return db, nil
}

// site is the row of benchline_site. Its format is 0 in an empty database.
type site struct {
	format, indexFormat int64
	restoring           bool
}

func (db *DB) readSite(ctx context.Context, conn *pgx.Conn) (s site, err error) {
	var exists bool
	if err := conn.QueryRow(ctx, `SELECT to_regclass('benchline_site') IS NOT NULL`).Scan(&exists); err != nil || !exists {
		return s, err
	}
	// A later format may have other columns.
	if err = conn.QueryRow(ctx, `SELECT format FROM benchline_site`).Scan(&s.format); errors.Is(err, pgx.ErrNoRows) || err == nil && s.format < 1 {
		return s, model.Errorf(model.ErrDamaged, "%s has lost its format's version from the table benchline_site; restore a backup into an empty database", db.where)
	}
	if s.format > backend.Format {
		return s, backend.Newer(db.where, s.format)
	}
	if err != nil {
		return s, err
	}
	err = conn.QueryRow(ctx, `SELECT index_format, restoring FROM benchline_site`).Scan(&s.indexFormat, &s.restoring)
	return s, err
}

// readWholeSite is readSite for those who need a site to be there, with no restore under way.
func (db *DB) readWholeSite(ctx context.Context, conn *pgx.Conn) (site, error) {
	s, err := db.readSite(ctx, conn)
	switch {
	case err != nil:
	case s.format == 0:
		err = db.errNoSite()
	case s.restoring:
		err = db.errRestoring()
	}
	return s, err
}

func (db *DB) errRestoring() error {
	return model.Errorf(model.ErrUnavailable, "%s holds a restore that has not finished; wait for it, or if it was interrupted, run `benchline restore` again", db.where)
}

func (db *DB) errNoSite() error {
	return model.Errorf(model.ErrNotFound, "%s holds no Benchline data; give --db the database that the servers use", db.where)
}

// prepare brings the schema and the derived data up to date.
func (db *DB) prepare(ctx context.Context, conn *pgx.Conn, create bool) error {
	if err := db.refusePooler(ctx, conn); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, sessionSetup); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, setupLock); err != nil {
		return err
	}
	s, err := db.readSite(ctx, conn)
	switch {
	case err != nil:
		return err
	case s.restoring:
		return db.errRestoring()
	case s.format == 0 && !create:
		return db.errNoSite()
	case s.format == backend.Format && s.indexFormat == backend.IndexFormat:
		return nil
	}
	if err := db.takeAlone(ctx, conn); err != nil {
		return err
	}
	err = pgx.BeginFunc(ctx, conn, func(pgx.Tx) error {
		if err := db.migrate(ctx, conn, s); err != nil || s.format == 0 {
			return err
		}
		return rebuild(ctx, conn)
	})
	if err == nil { // The end of a session frees its locks only a moment later.
		_, err = conn.Exec(ctx, `SELECT pg_advisory_unlock($1)`, useLock)
	}
	return err
}

// migrate must run in a transaction, so that a schema is never half made.
func (db *DB) migrate(ctx context.Context, conn *pgx.Conn, from site) error {
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" && encoding != "SQL_ASCII" {
		return model.Errorf(model.ErrInvalid, "%s has the encoding %s; make one with `createdb --encoding=UTF8 --template=template0`", db.where, encoding)
	}
	for _, migration := range migrations[from.format:] {
		_, err := conn.Exec(ctx, migration)
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "42P07" {
			return model.Errorf(model.ErrConflict, "%s holds other tables (%s); give Benchline an empty database of its own", db.where, failure.Message)
		}
		if err != nil {
			return err
		}
	}
	_, err := conn.Exec(ctx, `INSERT INTO benchline_site (format, index_format) VALUES ($1, $2)
		ON CONFLICT (only_row) DO UPDATE SET format = excluded.format`, backend.Format, backend.IndexFormat)
	return err
}

// takeAlone takes useLock for the session. It allows a moment for the sessions
// of a server that has just stopped to end, and never makes a live one wait.
func (db *DB) takeAlone(ctx context.Context, conn *pgx.Conn) error {
	for range 20 {
		var taken bool
		if err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1)`, useLock).Scan(&taken); err != nil || taken {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return model.Errorf(model.ErrBusy, "%s is in use by another benchline process; stop every server that shares it first", db.where)
}

// admit checks each new connection, since the site may have been upgraded or
// restored while this server was cut off.
func (db *DB) admit(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	if _, err := conn.Exec(ctx, sessionSetup); err != nil {
		return errors.Join(errConnectionLost, err)
	}
	var shared bool
	if err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock_shared($1)`, useLock).Scan(&shared); err != nil {
		return errors.Join(errConnectionLost, err)
	}
	if !shared {
		return model.Errorf(model.ErrUnavailable, "%s is being upgraded, restored or compacted; try again when that has ended", db.where)
	}
	switch s, err := db.readSite(ctx, conn); {
	case s.format > backend.Format, err == nil && (s.format != backend.Format || s.indexFormat != backend.IndexFormat):
		return model.Errorf(model.ErrUnavailable, "%s was emptied, or changed by another release of benchline; restart this server with the release that the others run", db.where)
	case s.restoring:
		return db.errRestoring()
	default:
		return err
	}
}

// openAlone opens a database for this process alone, through one connection
// that is never replaced: with it go the lock and any unsynced commits.
func openAlone(ctx context.Context, address string) (*DB, error) {
	config, db, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	var connected atomic.Bool
	config.MinConns, config.MinIdleConns, config.MaxConns = 0, 0, 1
	config.MaxConnLifetime, config.MaxConnIdleTime = math.MaxInt64/4, math.MaxInt64/4
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		if connected.Swap(true) {
			return errConnectionLost
		}
		if err := db.refusePooler(ctx, conn); err != nil {
			return err
		}
		if _, err := conn.Exec(ctx, sessionSetup); err != nil {
			return err
		}
		return db.takeAlone(ctx, conn)
	}
	return db.start(ctx, config)
}

// closeAlone frees the lock at once, for a server that starts next.
func (db *DB) closeAlone(ctx context.Context) {
	_, _ = db.exec(ctx, `SELECT pg_advisory_unlock($1)`, useLock)
	_ = db.Close()
}
