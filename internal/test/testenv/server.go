package testenv

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// AdminToken is the admin token of every server that a test starts.
const AdminToken = "test-admin-token-0123456789abcdef"

const patience = 2 * time.Minute

// Server is a real benchline serve process.
type Server struct {
	Endpoint
	Process *os.Process
	log     *syncBuffer
	ended   chan struct{}
	exit    error
}

var listening = regexp.MustCompile(`listening address=(\S+)`)

// Serve starts benchline serve on a free loopback port, with the flags, and
// kills it when the test ends.
func Serve(t testing.TB, flags ...string) *Server {
	t.Helper()
	return Start(t, exec.Command(Binary(t), append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...))
}

// Start is Serve for a command that the test has put together. If that has an
// environment of its own, the admin token is up to the test.
func Start(t testing.TB, command *exec.Cmd) *Server {
	t.Helper()
	s := &Server{log: &syncBuffer{}, ended: make(chan struct{})}
	if command.Env == nil {
		command.Env = append(os.Environ(), "BENCHLINE_ADMIN_TOKEN="+AdminToken, "BENCHLINE_DB=")
	}
	command.Stderr = s.log
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	s.Process = command.Process
	go func() {
		s.exit = command.Wait()
		close(s.ended)
	}()
	t.Cleanup(s.Kill)
	Eventually(t, "the server listens", func() bool {
		select {
		case <-s.ended:
			t.Fatalf("the server ended: %v\n%s", s.exit, s.Log())
		default:
		}
		if match := listening.FindStringSubmatch(s.Log()); match != nil {
			s.Endpoint = Endpoint{match[1], AdminToken}
		}
		return s.URL != ""
	})
	return s
}

// Kill sends SIGKILL, and waits for the process to be gone.
func (s *Server) Kill() {
	_ = s.Process.Kill() // it may have ended
	<-s.ended
}

// Wait waits for the process to end, and returns how it did.
func (s *Server) Wait() error {
	<-s.ended
	return s.exit
}

// Log returns what the server has logged so far.
func (s *Server) Log() string { return s.log.String() }

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline, pause := time.Now().Add(patience), 5*time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// Endpoint is a server's address, with the token to show it.
type Endpoint struct{ URL, Token string }

// Reply is a server's whole answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: patience}

// Try sends a request such as "GET /api/v1/runs", with header names and values in turn.
func (e Endpoint) Try(line string, body []byte, headers ...string) (Reply, error) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, e.URL+path, bytes.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	if e.Token != "" {
		request.Header.Set("Authorization", "Bearer "+e.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, text}, err
}

// Want is Try, and fails the test unless the answer has the status.
func (e Endpoint) Want(t testing.TB, status int, line string, body []byte, headers ...string) Reply {
	t.Helper()
	reply, err := e.Try(line, body, headers...)
	if err != nil || reply.Status != status {
		t.Fatalf("%.200s: got %d %.500s (%v), want %d", line, reply.Status, reply.Body, err, status)
	}
	return reply
}

// JSON decodes a reply's body.
func JSON[T any](t testing.TB, reply Reply) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(reply.Body, &value); err != nil {
		t.Fatalf("%v in %.500s", err, reply.Body)
	}
	return value
}

type syncBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(data)
}

func (b *syncBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}
