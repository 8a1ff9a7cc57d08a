package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
)

func twoServers(t *testing.T) (a, b *testenv.Server) {
	database := storetest.PostgresURL(t)
	var starts sync.WaitGroup
	starts.Go(func() { a = testenv.Serve(t, "--data", t.TempDir(), "--db", database) })
	starts.Go(func() { b = testenv.Serve(t, "--data", t.TempDir(), "--db", database) })
	if starts.Wait(); t.Failed() {
		t.FailNow()
	}
	return a, b
}

func TestTwoServersAreOneSite(t *testing.T) {
	a, b := twoServers(t)
	var created atomic.Int32
	var uploads sync.WaitGroup
	for i := range 80 {
		uploads.Go(func() {
			reply, err := []*testenv.Server{a, b}[i%2].Try("POST /api/v1/runs", testenv.OSULatency(uint64(i/8), 1))
			if reply.Status == http.StatusCreated {
				created.Add(1)
			} else if reply.Status != http.StatusOK {
				t.Errorf("an upload got %d %s (%v)", reply.Status, reply.Body, err)
			}
		})
	}
	uploads.Wait()
	if onA, onB := len(allRuns(t, a.Endpoint)), len(allRuns(t, b.Endpoint)); created.Load() != 10 || onA != 10 || onB != 10 {
		t.Errorf("ten outputs made %d runs; the servers list %d and %d", created.Load(), onA, onB)
	}

	a.Want(t, 201, "POST /api/v1/plugins", testenv.Plugin("mine", "1", "in-house", "table\tmine\nmetric\tt\tus\tlower\npoint\tt\t8\t1\n"))
	b.Want(t, 201, "POST /api/v1/runs", []byte("in-house 1\n"))
	a.Want(t, 204, "DELETE /api/v1/plugins/mine", nil)
	b.Want(t, 422, "POST /api/v1/runs", []byte("in-house 2\n"))

	token := testenv.JSON[struct{ ID, Token string }](t, a.Want(t, 201, "POST /api/v1/tokens", []byte(`{"name": "ci", "scopes": ["read"]}`)))
	holder, cookie := testenv.Endpoint{URL: b.URL, Token: token.Token}, testenv.SignIn(t, testenv.Endpoint{URL: a.URL, Token: token.Token})
	// A cookie's name holds the port, which a load balancer would make the same for both.
	port := func(s *testenv.Server) string { return "_" + s.URL[strings.LastIndex(s.URL, ":")+1:] + "=" }
	cookie = strings.ReplaceAll(cookie, port(a), port(b))
	seesRuns := func() bool {
		reply, _ := testenv.Endpoint{URL: b.URL}.Try("GET /runs", nil, "Cookie", cookie)
		return bytes.Contains(reply.Body, []byte("osu_latency"))
	}
	if holder.Want(t, 200, "GET /api/v1/runs", nil); !seesRuns() {
		t.Error("a sign-in on one server does not hold on the other")
	}
	a.Want(t, 204, "DELETE /api/v1/tokens/"+token.ID, nil)
	if holder.Want(t, 401, "GET /api/v1/runs", nil); seesRuns() {
		t.Error("a sign-in outlived its token on the other server")
	}
}

func TestAFindingIsRaisedAndSentOnceEvenIfAServerDies(t *testing.T) {
	a, b := twoServers(t)
	var sent atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { sent.Add(1) }))
	defer receiver.Close()
	a.Want(t, 201, "POST /api/v1/webhooks", fmt.Appendf(nil, `{"name": "chat", "url": %q}`, receiver.URL))
	settle := func(want int) {
		testenv.Eventually(t, "the finding is sent and nothing is pending", func() bool {
			return int(sent.Load()) >= want && isIdle(t, b)
		})
		if findings := allFindings(t, b.Endpoint); len(findings) != want || int(sent.Load()) != want {
			t.Fatalf("%d findings were raised and %d sent, want %d", len(findings), sent.Load(), want)
		}
	}
	uploadSlowdown(t, "both", a.Endpoint, b.Endpoint)
	settle(1)
	uploadSlowdown(t, "orphan", a.Endpoint)
	a.Kill()
	settle(2)
}

// relay passes connections on to the database, unless it is down.
type relay struct {
	mutex sync.Mutex
	down  bool
	open  []net.Conn
}

func (r *relay) serve(listener net.Listener, target string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", target)
		r.mutex.Lock()
		if r.open = append(r.open, near); err == nil {
			r.open = append(r.open, far)
			go func() { _, _ = io.Copy(far, near); far.Close() }()
			go func() { _, _ = io.Copy(near, far); near.Close() }()
		}
		down := r.down
		r.mutex.Unlock()
		if down {
			r.set(true)
		}
	}
}

func (r *relay) set(down bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.down = down; down {
		for _, connection := range r.open {
			connection.Close()
		}
		r.open = nil
	}
}

func TestUploadsOutlastADatabaseThatIsDown(t *testing.T) {
	database, _ := url.Parse(storetest.PostgresURL(t))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var link relay
	go link.serve(listener, database.Host)
	password, stated := database.User.Password()
	if !stated {
		password = "unasked-password"
	}
	database.Host, database.User = listener.Addr().String(), url.UserPassword(database.User.Username(), password)
	server := testenv.Serve(t, "--data", t.TempDir(), "--db", database.String())
	server.Want(t, 201, "POST /api/v1/runs", testenv.OSULatency(0, 1))

	link.set(true)
	server.Want(t, 503, "GET /healthz", nil)
	if reply := server.Want(t, 503, "POST /api/v1/runs", testenv.OSULatency(1, 1)); reply.Header.Get("Retry-After") == "" {
		t.Error("the refusal has no Retry-After")
	}
	collector := newJob(t, server)
	collector.launches("logs", 1, 1)
	refusals := func() int { return strings.Count(server.Log(), "status=503") }
	before, upload := refusals(), collector.command(testenv.Binary(t), "upload", "logs")
	if err := upload.Start(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the upload is refused", func() bool { return refusals() > before })
	link.set(false)
	if err := upload.Wait(); err != nil || len(allRuns(t, server.Endpoint)) != 7 {
		t.Errorf("the upload ended with %v, and there are %d runs of 7", err, len(allRuns(t, server.Endpoint)))
	}
	if strings.Contains(server.Log(), password) {
		t.Errorf("the password is in the log:\n%s", server.Log())
	}
}
