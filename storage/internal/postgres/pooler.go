package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"benchline/internal/model"
)

// refusePooler fails if conn has no session to itself, as behind PgBouncer in
// transaction mode. Locks, settings and prepared statements would then stay with
// whoever gets the session next, so this runs before any is made.
func (db *DB) refusePooler(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, 2*connectTime)
	defer cancel()
	own, err := backendPID(ctx, conn)
	// A pooler makes up the process id of its greeting, in any mode.
	if err != nil || own == conn.PgConn().PID() {
		return err
	}
	other, err := pgx.ConnectConfig(ctx, conn.Config())
	if err != nil {
		return err
	}
	defer other.Close(ctx)
	// Whether it hands out the last session or the next in turn, one of these shows it.
	for _, asker := range []*pgx.Conn{conn, other, other, conn, other, conn} {
		pid, err := backendPID(ctx, asker)
		if err != nil {
			return err
		}
		if (pid == own) != (asker == conn) {
			return model.Errorf(model.ErrInvalid, "%s is behind a pooler that shares sessions, such as PgBouncer in transaction mode, "+
				"and Benchline's locks need their own; connect to PostgreSQL directly, or set pool_mode=session for this database", db.where)
		}
	}
	return nil
}

func backendPID(ctx context.Context, conn *pgx.Conn) (pid uint32, err error) {
	// The unnamed statement of this mode lasts for one exchange.
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return pid, err
}
