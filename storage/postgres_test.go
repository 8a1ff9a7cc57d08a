package storage_test

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

func TestServersStartAndWriteTogether(t *testing.T) {
	options := storage.Options{URL: storetest.PostgresURL(t)}
	const runs = 120
	var created, claimed atomic.Int32
	var servers sync.WaitGroup
	for server := range 3 {
		servers.Go(func() {
			store, err := storage.Open(ctx, options)
			if err != nil {
				t.Error(err)
				return
			}
			defer store.Close()
			var clients sync.WaitGroup
			// Each server takes the same runs in its own order, and changes them at the same time.
			order := rand.New(rand.NewPCG(uint64(server), 0)).Perm(runs)
			for client := range 8 {
				clients.Go(func() {
					for _, n := range order[client*runs/8 : (client+1)*runs/8] {
						if err := churn(store, n, &created, &claimed); err != nil {
							t.Error(err)
						}
					}
				})
			}
			clients.Wait()
		})
	}
	servers.Wait()
	equal(t, "runs created and never deleted", created.Load(), runs*3/4)
	equal(t, "runs", verifies(t, options).Runs, runs*3/4)
	if claimed.Load() == 0 {
		t.Error("no task was claimed")
	}
}

func churn(store *storage.Store, n int, created, claimed *atomic.Int32) error {
	run, raw := storetest.SampleRun("system-"+string(rune('a'+n%7)), n)
	run, isNew, err := store.AddRun(ctx, run, raw)
	switch {
	case err != nil:
		return err
	case n%4 == 0:
		err = store.DeleteRun(ctx, run.ID)
	case n%4 == 1:
		run.System = "system-a"
		err = store.ReplaceRun(ctx, run)
	case n%4 == 2:
		var tasks []storage.Task
		if tasks, err = store.Claim(ctx, storage.AnalysisQueue, 5, time.Minute); err == nil {
			claimed.Add(int32(len(tasks)))
			err = store.Finish(ctx, tasks...)
		}
	}
	if isNew && n%4 != 0 {
		created.Add(1)
	}
	if errors.Is(err, model.ErrConflict) || errors.Is(err, model.ErrNotFound) {
		return nil // Another server was first.
	}
	return err
}

// link is a connection to the test's database that can be cut.
type link struct {
	net.Listener
	mu    sync.Mutex
	down  bool
	conns []net.Conn
	// carried counts the bytes that passed, either way.
	carried atomic.Int64
}

func (l *link) Write(passing []byte) (int, error) {
	l.carried.Add(int64(len(passing)))
	return len(passing), nil
}

func newLink(t *testing.T, address string) (*link, string) {
	parsed, err := url.Parse(address)
	ok(t, err)
	if parsed.Port() == "" {
		parsed.Host += ":5432"
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ok(t, err)
	l, target := &link{Listener: listener}, parsed.Host
	t.Cleanup(func() { l.Close(); l.setDown(true) })
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			l.carry(client, target)
		}
	}()
	parsed.Host = l.Addr().String()
	return l, parsed.String()
}

func (l *link) carry(client net.Conn, target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.down {
		if server, err := net.Dial("tcp", target); err == nil {
			l.conns = append(l.conns, client, server)
			for _, ends := range [][2]net.Conn{{client, server}, {server, client}} {
				go func() { _, _ = io.Copy(ends[0], io.TeeReader(ends[1], l)); ends[0].Close() }()
			}
			return
		}
	}
	client.Close()
}

func (l *link) setDown(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = down
	for _, conn := range l.conns {
		conn.Close()
	}
}

func TestAnOutageIsUnavailableAndEndsByItself(t *testing.T) {
	direct := storetest.PostgresURL(t)
	link, address := newLink(t, direct)
	store := storetest.OpenAt(t, storage.Options{URL: address})
	addSample(t, store, "vm", 0)
	link.setDown(true)
	run, raw := storetest.SampleRun("vm", 1)
	for range 2 {
		_, _, err := store.AddRun(ctx, run, raw)
		fails(t, err, model.ErrUnavailable, "try again")
		fails(t, errorOf(store.Systems(ctx)), model.ErrUnavailable)
		fails(t, store.Ping(ctx), model.ErrUnavailable)
	}
	fails(t, errorOf(storage.Open(ctx, storage.Options{URL: address})), model.ErrUnavailable, link.Addr().String(), "--db")
	link.setDown(false)
	add(t, store, run, raw)

	// A server that was cut off must not write to what a later release has migrated meanwhile.
	link.setDown(true)
	fails(t, store.Ping(ctx), model.ErrUnavailable)
	storetest.Exec(t, direct, `UPDATE benchline_site SET format = 2`)
	link.setDown(false)
	fails(t, store.DeleteRun(ctx, run.ID), model.ErrUnavailable, "another release")
	fails(t, errorOf(storage.Open(ctx, storage.Options{URL: direct})), model.ErrInvalid, "format 2", "newer release")
}

func TestLargeRunsAreNotFetchedOnlyToBeDropped(t *testing.T) {
	const runs, runBytes = 12, 4 << 20
	direct := storage.Options{URL: storetest.PostgresURL(t)}
	store := storetest.OpenAt(t, direct)
	points := make([]model.Point, runBytes/8)
	for i := range points {
		points[i] = model.Point{Size: 0, Value: math.Pi}
	}
	for n := range runs {
		run, raw := storetest.SampleRun("vm", n)
		run.Tables[0].Metrics[0].Points, run.Excluded = points, &model.Exclusion{}
		add(t, store, run, raw)
	}
	ok(t, store.Close())

	link, address := newLink(t, direct.URL)
	storetest.Exec(t, direct.URL, `UPDATE benchline_site SET index_format = 0`)
	store = storetest.OpenAt(t, storage.Options{URL: address})
	if carried := link.carried.Swap(0); carried > runs*runBytes*3/2 {
		t.Errorf("a rebuild moved %d MiB for %d MiB of runs", carried>>20, runs*runBytes>>20)
	}
	_, _, err := store.Runs(ctx, storage.RunFilter{}, storage.Page{})
	if ok(t, err); link.carried.Load() > 5*runBytes {
		t.Errorf("a page that ends after two runs moved %d MiB", link.carried.Load()>>20)
	}
	equal(t, "runs listed", len(listRuns(t, store, storage.RunFilter{}, 100)), runs)
}

func TestNoErrorHoldsThePassword(t *testing.T) {
	refused := func(address string, kind error, words string) {
		t.Helper()
		options := storage.Options{URL: address}
		for _, err := range []error{errorOf(storage.Open(ctx, options)), errorOf(storage.Verify(ctx, options)), storage.Import(ctx, options, nil)} {
			if fails(t, err, kind, words); strings.Contains(err.Error(), "hunter") {
				t.Errorf("the password is in %q", err)
			}
		}
	}
	// Whatever is taken for the host, only this listener could be reached.
	closed, address := newLink(t, "postgres://127.0.0.1/")
	closed.setDown(true)
	host := closed.Addr().String()
	for _, malformed := range []string{
		"postgres://u:hunter%zz@HOST/db", "postgres://HOST/hunter@HOST/db", "postgres://HOST?hunter@HOST/db", "postgres://HOST#hunter@HOST/db",
		"postgres://u:hunter@HOST/db?sslmode=hunter", "postgres://u:hunter@HOSTx/db", "mysql://u:hunter@HOST/db", "hunter",
	} {
		refused(strings.ReplaceAll(malformed, "HOST", host), model.ErrInvalid, "the database address")
	}
	refused(address+"?password=hunter@", model.ErrUnavailable, host)

	parsed, err := url.Parse(storetest.PostgresURL(t))
	ok(t, err)
	absent := *parsed
	absent.Path += "_absent"
	refused(absent.String(), model.ErrUnavailable, "createdb")
	parsed.User = url.UserPassword("benchline_nobody", "hunter")
	refused(parsed.String(), model.ErrUnavailable, "check the user and password")
}

func TestADatabaseOfOtherTablesIsLeftAlone(t *testing.T) {
	options := storage.Options{URL: storetest.PostgresURL(t), MustExist: true}
	fails(t, errorOf(storage.Open(ctx, options)), model.ErrNotFound, "no Benchline data")
	fails(t, errorOf(storage.Verify(ctx, options)), model.ErrNotFound)
	storetest.Exec(t, options.URL, `CREATE TABLE tasks (theirs text)`)
	options.MustExist = false
	fails(t, errorOf(storage.Open(ctx, options)), model.ErrConflict, "tasks", "empty database")
	fails(t, storage.Import(ctx, options, nil), model.ErrConflict)
	storetest.Exec(t, options.URL, `SELECT theirs FROM tasks; CREATE TABLE runs ()`)
}

func TestVerifyNoticesAndCompactRepairsEachTable(t *testing.T) {
	options := storage.Options{URL: storetest.PostgresURL(t)}
	store := storetest.OpenAt(t, options)
	storetest.Fill(t, store, 20)
	site := storetest.MustRead(t, store)
	verifies(t, options)
	fails(t, errorOf(storage.Compact(ctx, storage.CompactOptions{Options: options})), model.ErrBusy, "stop every server")
	ok(t, store.Close())

	stale := 0
	for _, sql := range []string{
		`DELETE FROM curves WHERE time = (SELECT min(time) FROM curves)`, `DELETE FROM failures`, `DELETE FROM contexts`, `UPDATE series SET benchmark = 'x'`,
		`UPDATE stacks SET runs = 9`, `UPDATE systems SET last_run = now()`, `UPDATE findings SET state = 'open'`, `UPDATE runs SET excluded = false`,
	} {
		storetest.Exec(t, options.URL, sql)
		report, err := storage.Verify(ctx, options)
		if err != nil || report.Lost > 0 || report.Stale <= stale {
			t.Fatalf("after %s: got %+v, %v", sql, report, err)
		}
		stale = report.Stale
	}
	ok(t, errorOf(storage.Compact(ctx, storage.CompactOptions{Options: options})))
	verifies(t, options)
	storetest.Exec(t, options.URL, `DELETE FROM series; UPDATE benchline_site SET index_format = 99`)
	isSite(t, options, site)

	storetest.Exec(t, options.URL, `UPDATE runs SET raw = set_bit(raw, 99, 1 - get_bit(raw, 99)) WHERE id = '\x`+site.Runs[0]+`'; UPDATE records SET key = 'moved'`)
	if report, err := storage.Verify(ctx, options); err != nil || report.Lost != 2 || !strings.Contains(report.Problems[1], site.Runs[0]) {
		t.Fatalf("got %+v, %v", report, err)
	}
	fails(t, errorOf(storetest.OpenAt(t, options).Raw(ctx, site.Runs[0])), model.ErrDamaged, "benchline verify")
}
