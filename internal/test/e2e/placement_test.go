package e2e

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

// pgbouncer starts one before the database, and returns the address that leads through it.
func pgbouncer(t *testing.T, database, settings string) string {
	config, err := pgx.ParseConfig(database)
	if err != nil {
		t.Fatal(err)
	}
	free := httptest.NewServer(nil)
	address := free.Listener.Addr().String()
	free.Close()
	_, port, _ := net.SplitHostPort(address)
	file := writeFile(t, "pgbouncer.ini", fmt.Appendf(nil,
		"[databases]\nsite = host=%s port=%d dbname=%s user=%s password=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\n%s\n",
		config.Host, config.Port, config.Database, config.User, cmp.Or(config.Password, "none"), port, settings))
	command := exec.Command(testenv.Program(t, "pgbouncer"), file)
	if os.Geteuid() == 0 { // It refuses to stay root.
		command.Args = append(command.Args, "--user", "nobody")
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	testenv.Eventually(t, "PgBouncer listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "postgres://any@" + address + "/site?sslmode=disable"
}

func TestPgBouncerWorksInSessionModeAndIsRefusedInTheOthers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, where storage.Options) {
		if where.URL == "" {
			return
		}
		j := newJob(t, nil)
		for _, settings := range []string{"pool_mode = transaction", "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 2", "pool_mode = statement"} {
			address := pgbouncer(t, where.URL, settings)
			for _, line := range []string{"serve --listen 127.0.0.1:0", "serve --listen 127.0.0.1:0", "compact"} {
				j.exits(2, line, "--db", address).says("PgBouncer in transaction mode", "pool_mode=session")
			}
		}
		address := pgbouncer(t, where.URL, "pool_mode = session")
		first, second := testenv.Serve(t, "--data", t.TempDir(), "--db", address), testenv.Serve(t, "--data", t.TempDir(), "--db", address)
		first.Want(t, 201, "POST /api/v1/runs", testenv.OSULatency(1, 1))
		if runs := allRuns(t, second.Endpoint); len(runs) != 1 {
			t.Errorf("the second server has %d runs", len(runs))
		}
	})
}

func TestABackupRemovesWhatAKilledOneLeftButNotALiveOnesDraft(t *testing.T) {
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	asked := make(chan struct{})
	stalled := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(asked)
		<-r.Context().Done()
	}))
	defer stalled.Close()
	slow := j.with("BENCHLINE_URL="+stalled.URL).command(testenv.Binary(t), "backup", "monday.tar.gz")
	if err := slow.Start(); err != nil {
		t.Fatal(err)
	}
	kill := func() { _, _ = slow.Process.Kill(), slow.Wait() }
	defer kill()
	<-asked
	hiddenAfterBackup := func() []string {
		j.exits(0, "backup tuesday.tar.gz")
		names, _ := filepath.Glob(filepath.Join(j.dir, ".*"))
		return names
	}
	if names := hiddenAfterBackup(); len(names) != 1 {
		t.Errorf("beside a live backup, the hidden files are %q", names)
	}
	kill()
	if names := hiddenAfterBackup(); len(names) != 0 {
		t.Errorf("after a killed backup, the hidden files are %q", names)
	}
}

func TestCommandsWithNoServerAdviseNoFlagOfServe(t *testing.T) {
	j := newJob(t, nil)
	j.write("big.wasm", make([]byte, 33<<20))
	j.write("other", testenv.OSULatency(2, 1))
	j.write("log", testenv.OSULatency(1, 1))
	for _, line := range []string{"parse --plugin big.wasm log", "compare --plugin big.wasm log other"} {
		output := j.exits(2, line)
		if output.says("the limit is 32 MiB; strip"); strings.Contains(output.text, "--max-") {
			t.Errorf("%s says %s", line, output.text)
		}
	}
}
