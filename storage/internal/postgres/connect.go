// Package postgres keeps a site in a PostgreSQL database, which any number of
// servers may share.
//
// Every transaction takes its locks in one order, so servers cannot deadlock:
// runs or findings, contexts, series, stacks, systems, tasks, and within each by key.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

// DB is an open site. It implements backend.Backend.
type DB struct {
	pool *pgxpool.Pool
	// where names the database in messages, without its password.
	where  string
	closed atomic.Bool
}

const (
	connectTime = 5 * time.Second
	// callTime ends the wait for a database that has gone silent.
	callTime         = time.Minute
	usualConnections = 10
)

// sessionSetup holds whatever the server's own defaults are. Every query here is
// written for an index, and a plan made while a table was small would otherwise
// go on scanning it. A frozen server loses its locks after a minute.
const sessionSetup = `
	SET client_encoding = 'UTF8';
	SET default_transaction_isolation = 'read committed';
	SET enable_seqscan = off; SET enable_sort = off; SET jit = off;
	SET idle_in_transaction_session_timeout = '60s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// parseAddress never repeats any of the address in an error: in a malformed
// one, any part may be a piece of the password.
func parseAddress(address string) (*pgxpool.Config, *DB, error) {
	address = strings.TrimSpace(address)
	malformed := model.Errorf(model.ErrInvalid, "the database address is malformed; write postgres://user:password@host:5432/name, "+
		"with any of @ / ? # %% in the password percent-encoded, or leave the password to $PGPASSWORD or ~/.pgpass")
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "postgres" && parsed.Scheme != "postgresql" || parsed.Opaque != "" ||
		parsed.Fragment != "" || strings.Contains(parsed.EscapedPath(), "@") {
		return nil, nil, malformed
	}
	for part := range strings.SplitSeq(parsed.RawQuery, "&") {
		if key, _, _ := strings.Cut(part, "="); strings.Contains(part, "@") && key != "user" && key != "password" {
			return nil, nil, malformed
		}
	}
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, nil, model.Errorf(model.ErrInvalid, "the database address has a bad port or option, or names a file that cannot be read; check what follows the host, and the PG… variables")
	}
	if !parsed.Query().Has("pool_max_conns") {
		config.MaxConns = usualConnections
	}
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = connectTime
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "benchline"
	}
	return config, &DB{where: fmt.Sprintf("the database %q at %s", conn.Database, net.JoinHostPort(conn.Host, strconv.Itoa(int(conn.Port))))}, nil
}

// Close waits for the calls under way, and closes every connection.
func (db *DB) Close() error {
	db.closed.Store(true)
	db.pool.Close()
	return nil
}

// Ping implements backend.Backend.
func (db *DB) Ping(ctx context.Context) error {
	return db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error { return conn.Ping(ctx) })
}

// call runs do on one connection, for a bounded time.
func (db *DB) call(ctx context.Context, do func(context.Context, *pgx.Conn) error) error {
	bounded, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	return db.explain(ctx, db.pool.AcquireFunc(bounded, func(conn *pgxpool.Conn) error { return db.noteLoss(bounded, conn.Conn(), do(bounded, conn.Conn())) }))
}

// longCall is call for work that grows with the site.
func (db *DB) longCall(ctx context.Context, do func(*pgx.Conn) error) error {
	return db.explain(ctx, db.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return db.noteLoss(ctx, conn.Conn(), do(conn.Conn())) }))
}

var errConnectionLost = errors.New("the connection was lost")

// noteLoss drops every connection when one was cut, since the rest will have
// been too, and each would fail a request of its own.
func (db *DB) noteLoss(ctx context.Context, conn *pgx.Conn, err error) error {
	if err == nil || !conn.IsClosed() || ctx.Err() != nil {
		return err
	}
	db.pool.Reset()
	return fmt.Errorf("%w: %w", errConnectionLost, err)
}

// explain gives an error of pgx its kind and cure.
func (db *DB) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case db.closed.Load():
		return backend.ErrClosed
	}
	code, cause := "", strings.Join(strings.Fields(err.Error()), " ")
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		code, cause = failure.Code, failure.Message
	} else if failure, ok := errors.AsType[*net.OpError](err); ok {
		cause = failure.Err.Error()
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	switch class := code[:min(len(code), 2)]; {
	case code == "53100":
		return model.Errorf(model.ErrDiskFull, "%s has no room to write (%s); free some space there, then try again: nothing already stored is lost", db.where, cause)
	case code == "XX001", code == "XX002":
		return backend.Damaged("%s", cause)
	case class == "28":
		return model.Errorf(model.ErrUnavailable, "%s refused the user (%s); check the user and password in --db, and its pg_hba.conf", db.where, cause)
	case code == "3D000":
		return model.Errorf(model.ErrUnavailable, "%s does not exist; create it with createdb, or correct the name in --db", db.where)
	case code == "42501", code == "3F000":
		return fmt.Errorf("%s does not let this user do its work (%s); make the user the database's owner", db.where, cause)
	case code == "25006":
		db.reset()
		return model.Errorf(model.ErrUnavailable, "%s is read-only; if it is a standby, list every host in --db and add target_session_attrs=read-write", db.where)
	case connecting, class == "08", class == "40", class == "53", class == "57", errors.Is(err, errConnectionLost),
		errors.Is(err, context.DeadlineExceeded), errors.Is(err, io.ErrUnexpectedEOF):
		return model.Errorf(model.ErrUnavailable, "%s is not available (%s); check that PostgreSQL is running there and that --db is right, then try again", db.where, cause)
	case code != "":
		return fmt.Errorf("%s: %w", db.where, err)
	}
	return err
}

func (db *DB) reset() {
	if db.pool != nil {
		db.pool.Reset()
	}
}
