package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"benchline/internal/test/testenv"
)

func TestSlowClientsAreCutOff(t *testing.T) {
	server := testenv.Serve(t, "--data", t.TempDir(), "--client-timeout", "500ms")

	inHeader := dial(t, server.Endpoint)
	fmt.Fprint(inHeader, "POST /api/v1/runs HTTP/1.1\r\n")
	withoutToken := dial(t, server.Endpoint)
	fmt.Fprint(withoutToken, "POST /api/v1/runs HTTP/1.1\r\nHost: test\r\nContent-Length: 1000\r\n\r\n")
	trickling, replies := beginUpload(t, server.Endpoint, 100_000)
	go func() {
		for range 1000 {
			if _, err := trickling.Write([]byte("x")); err != nil {
				return
			}
			time.Sleep(100 * time.Millisecond)
		}
	}()

	if status := readStatus(t, replies); status != http.StatusRequestTimeout {
		t.Errorf("a trickling body got %d", status)
	}
	if status := readStatus(t, bufio.NewReader(withoutToken)); status != http.StatusUnauthorized {
		t.Errorf("a stalled body with no token got %d", status)
	}
	if _, err := io.ReadAll(inHeader); err != nil {
		t.Errorf("a stalled header was not cut off: %v", err)
	}
	if runs := allRuns(t, server.Endpoint); len(runs) != 0 {
		t.Error("half a body was stored")
	}
}

func TestAFloodIsToldToComeBackLater(t *testing.T) {
	server := testenv.Serve(t, "--data", t.TempDir(), "--client-timeout", "2m")
	first, second := newToken(t, server, "first"), newToken(t, server, "second")
	var held []io.Closer
	flood := func(at testenv.Endpoint) {
		for range 256 {
			connection, _ := beginUpload(t, at, 1000)
			held = append(held, connection)
		}
	}
	wantRefusal := func(at testenv.Endpoint, status int) {
		if reply := at.Want(t, status, "GET /api/v1/runs", nil); reply.Header.Get("Retry-After") == "" {
			t.Errorf("%d has no Retry-After", status)
		}
	}
	flood(first)
	wantRefusal(first, http.StatusTooManyRequests)
	second.Want(t, 200, "GET /api/v1/runs", nil)
	flood(second)
	wantRefusal(server.Endpoint, http.StatusServiceUnavailable)

	for _, connection := range held {
		connection.Close()
	}
	testenv.Eventually(t, "the server answers again", func() bool {
		reply, _ := first.Try("GET /api/v1/runs", nil)
		return reply.Status == http.StatusOK
	})
}

func TestACostlyQueryMeetsItsTimeLimit(t *testing.T) {
	server := testenv.Serve(t, "--data", t.TempDir(), "--query-timeout", "1ns")
	uploadSlowdown(t, "vm", server.Endpoint)
	reply := server.Want(t, http.StatusServiceUnavailable, "GET /api/v1/compare?head=ucx=1.16.0", nil)
	if !strings.Contains(string(reply.Body), "--query-timeout") || reply.Header.Get("Retry-After") == "" {
		t.Errorf("the refusal is %v %s", reply.Header, reply.Body)
	}
}
