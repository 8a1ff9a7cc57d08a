package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

// numberedOutput is the nth upload. Every 16th spans several chunks of the store.
func numberedOutput(n uint64) []byte {
	raw := testenv.OSULatency(n, 1)
	if n%16 == 0 {
		for line := range 8000 {
			raw = fmt.Appendf(raw, "log line %x\n", n*uint64(line)*0x9e3779b97f4a7c15)
		}
	}
	return raw
}

func TestEveryAcknowledgedRunSurvivesSIGKILLWhole(t *testing.T) {
	storetest.Each(t, func(t *testing.T, where storage.Options) {
		var sent, count atomic.Uint64
		var acknowledged sync.Map
		for round := range 8 {
			server := testenv.Serve(t, storeFlags(where)...)
			var clients sync.WaitGroup
			for range 8 {
				clients.Go(func() {
					for range 1000 {
						n := sent.Add(1)
						reply, err := server.Try(fmt.Sprintf("POST /api/v1/runs?info.n=%d", n), numberedOutput(n))
						if err != nil {
							return
						}
						if reply.Status != http.StatusCreated {
							t.Errorf("an upload got %d %s", reply.Status, reply.Body)
						}
						acknowledged.Store(n, true)
						count.Add(1)
					}
				})
			}
			enough := count.Load() + uint64(10+7*round)
			testenv.Eventually(t, "uploads are acknowledged", func() bool { return count.Load() >= enough })
			server.Kill()
			clients.Wait()
		}
		newJob(t, nil).exits(0, "verify", storeFlags(where)...)

		server := testenv.Serve(t, storeFlags(where)...)
		runs := allRuns(t, server.Endpoint)
		for _, run := range runs {
			n, _ := strconv.ParseUint(run.Info["n"], 10, 64)
			acknowledged.Delete(n)
			raw := server.Want(t, 200, "GET /api/v1/runs/"+run.ID+"/raw", nil).Body
			if !bytes.Equal(raw, numberedOutput(n)) || len(run.Tables[0].Metrics[0].Points) != testenv.OSUSizes {
				t.Errorf("upload %d is not whole", n)
			}
		}
		for n := range acknowledged.Range {
			t.Errorf("upload %d was acknowledged, and is lost", n)
		}
		series := testenv.JSON[struct{ Series []model.SeriesSummary }](t, server.Want(t, 200, "GET /api/v1/series", nil)).Series
		if len(series) != 1 || series[0].Curves != len(runs) {
			t.Errorf("there are %d runs, and the series are %+v", len(runs), series)
		}
	})
}

// beginUpload sends a request's header, and waits until the server reads its body.
func beginUpload(t *testing.T, at testenv.Endpoint, length int) (net.Conn, *bufio.Reader) {
	t.Helper()
	connection := dial(t, at)
	fmt.Fprintf(connection, "POST /api/v1/runs HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", at.Token, length)
	replies := bufio.NewReader(connection)
	if status := readStatus(t, replies); status != http.StatusContinue {
		t.Fatalf("the upload began with %d", status)
	}
	return connection, replies
}

func dial(t *testing.T, at testenv.Endpoint) net.Conn {
	t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(at.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { connection.Close() })
	_ = connection.SetDeadline(time.Now().Add(time.Minute))
	return connection
}

func readStatus(t *testing.T, replies *bufio.Reader) int {
	t.Helper()
	reply, err := http.ReadResponse(replies, nil)
	if err != nil {
		t.Fatal(err)
	}
	reply.Body.Close()
	return reply.StatusCode
}

func TestSIGTERMLetsAnUploadFinish(t *testing.T) {
	data, raw := t.TempDir(), testenv.OSULatency(1, 1)
	server := testenv.Serve(t, "--data", data)
	connection, replies := beginUpload(t, server.Endpoint, len(raw))
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the server drains", func() bool { return strings.Contains(server.Log(), "finishing") })
	_, _ = connection.Write(raw)
	if status, exit := readStatus(t, replies), server.Wait(); status != http.StatusCreated || exit != nil {
		t.Errorf("the upload got %d, and the server ended with %v", status, exit)
	}
	if runs := allRuns(t, testenv.Serve(t, "--data", data).Endpoint); len(runs) != 1 {
		t.Errorf("there are %d runs", len(runs))
	}
}

func TestASiteMovesBetweenTheStoresWithItsIdsAndVerdicts(t *testing.T) {
	server := testenv.Serve(t, "--data", t.TempDir())
	uploadSlowdown(t, "vm", server.Endpoint)
	testenv.Eventually(t, "there is a finding", func() bool { return len(allFindings(t, server.Endpoint)) == 1 })
	finding := allFindings(t, server.Endpoint)[0].ID
	server.Want(t, 200, "PATCH /api/v1/findings/"+finding, []byte(`{"state": "expected", "note": "kept"}`))
	server.Want(t, 201, "POST /api/v1/plugins", testenv.Plugin("mine", "1", "in-house", "table\tmine\nmetric\tt\tus\tlower\npoint\tt\t8\t1\n"))
	token := newToken(t, server, "ci").Token
	answers := func(url string) (all []byte) {
		for _, path := range []string{"/runs", "/series", "/plugins", "/compare?head=ucx=1.16.0"} {
			all = append(all, testenv.Endpoint{URL: url, Token: token}.Want(t, 200, "GET /api/v1"+path, nil).Body...)
		}
		return all
	}
	want := answers(server.URL)

	move := func(to storage.Options) {
		admin := newJob(t, server)
		admin.exits(0, "backup site.tar.gz")
		admin.exits(0, "restore site.tar.gz", storeFlags(to)...)
		server = testenv.Serve(t, storeFlags(to)...)
		if got := answers(server.URL); !bytes.Equal(got, want) {
			t.Errorf("the restored site answers\n%.2000s\nwant\n%.2000s", got, want)
		}
		if findings := allFindings(t, server.Endpoint); len(findings) != 1 || findings[0].ID != finding || findings[0].State != model.Expected {
			t.Errorf("the findings are %+v", findings)
		}
	}
	move(storage.Options{Dir: t.TempDir()})
	move(storage.Options{Dir: t.TempDir(), URL: storetest.PostgresURL(t)})
	move(storage.Options{Dir: t.TempDir()})
	server.Want(t, 201, "POST /api/v1/runs", []byte("in-house\n"))
}
