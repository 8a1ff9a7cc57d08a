package client

import (
	"compress/gzip"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"benchline/internal/model"
)

const token = "secret-token-0123456789"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answer(status int, kind, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func problem(status int, body string) http.HandlerFunc {
	return answer(status, "application/problem+json", body)
}

var stored = answer(http.StatusCreated, "application/json", `{"id": "r1", "status": "complete", "notes": ["a new series"]}`)

func connect(t *testing.T, options Options) *Client {
	t.Helper()
	c, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func secure(t *testing.T) *httptest.Server {
	server := httptest.NewUnstartedServer(stored)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestEachUsualMistakeIsNamedWithItsCureAndNeverTheToken(t *testing.T) {
	down := httptest.NewServer(stored)
	encrypted := secure(t).URL
	cases := map[string]struct{ url, token, want string }{
		"wrong token":   {serve(t, problem(401, `{"detail": "`+token+` is unknown"}`)), token, "refused the token in BENCHLINE_TOKEN"},
		"no token":      {serve(t, problem(401, `{"detail": "sign in"}`)), "", "set BENCHLINE_TOKEN"},
		"server down":   {down.URL, token, "benchline serve"},
		"a web site":    {serve(t, answer(200, "text/html", "<html>")), token, "does not look like a Benchline server"},
		"another API":   {serve(t, answer(200, "application/json", `{"ok": true}`)), token, "does not look like a Benchline server"},
		"wrong path":    {serve(t, http.NotFound), token, "and its path"},
		"proxy alone":   {serve(t, answer(502, "text/html", "")), token, "running behind it"},
		"proxy's limit": {serve(t, answer(413, "text/html", "")), token, "raise its limit"},
		"sign-in page":  {serve(t, http.RedirectHandler("/login?next="+token, http.StatusFound).ServeHTTP), token, "redirects to"},
		"private CA":    {encrypted, token, "--ca-file"},
		"needs https":   {strings.Replace(encrypted, "https", "http", 1), token, "https://"},
		"needs http":    {strings.Replace(serve(t, stored), "http", "https", 1), token, "http://"},
		"no scheme":     {"localhost:8080", token, "starts with http://"},
		"token as URL":  {token, token, "starts with http://"},
		"token in URL":  {"http://me:" + token + "@127.0.0.1", "", "BENCHLINE_TOKEN"},
		"two lines":     {down.URL, token + "\nmore", "line break"},
	}
	down.Close()
	for name, c := range cases {
		client, err := New(Options{URL: c.url, Token: c.token, RetryFor: -1})
		errs := []error{err}
		if err == nil {
			_, err = client.Upload(t.Context(), []byte("x"), Metadata{})
			_, compareErr := client.Compare(t.Context(), nil)
			errs = []error{err, compareErr}
		}
		for _, err := range errs {
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), token) {
				t.Errorf("%s: got %v, want %q", name, err, c.want)
			}
		}
	}
}

func TestAPrivateAuthorityCanBeTrusted(t *testing.T) {
	server, file := secure(t), filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := connect(t, Options{URL: server.URL, CAFile: file}).Upload(t.Context(), []byte("x"), Metadata{}); err != nil {
		t.Error(err)
	}
}

func TestARetriedUploadSendsTheSameRunAfterTheTimeAskedFor(t *testing.T) {
	t.Parallel()
	raw := strings.Repeat("8 0.42\n", 10_000)
	var attempts atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		unpacked, err := gzip.NewReader(r.Body)
		if err != nil {
			t.Error(err)
			return
		}
		body, _ := io.ReadAll(unpacked)
		if string(body) != raw || r.URL.String() != "/bench/api/v1/runs?stack.ucx=1.8.1" || r.Header.Get("Authorization") != "Bearer "+token {
			t.Errorf("got %d bytes at %s", len(body), r.URL)
		}
		switch attempts.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.Header().Set("Retry-After", "1")
			problem(429, `{"detail": "busy"}`)(w, r)
		default:
			stored(w, r)
		}
	})
	var waits []time.Duration
	client := connect(t, Options{URL: url + "/bench/api/v1/", Token: token + "\r\n", RetryFor: time.Minute, OnRetry: func(_ error, wait time.Duration) { waits = append(waits, wait) }})
	receipt, err := client.Upload(t.Context(), []byte(raw), Metadata{Stack: map[string]string{"ucx": "1.8.1"}})
	if err != nil || receipt.ID != "r1" || !receipt.Created || len(receipt.Notes) != 1 || len(waits) != 2 || waits[1] < time.Second {
		t.Errorf("got %+v, %v, after %v", receipt, err, waits)
	}
}

func TestPausesGrowAndEndWithinTheBudget(t *testing.T) {
	pauses, down := newBackoff(10*time.Second), &networkError{errors.New("refused"), true}
	var waits []time.Duration
	var total time.Duration
	for wait, again := pauses.after(down, false); again; wait, again = pauses.after(down, false) {
		waits, total, pauses.start = append(waits, wait), total+wait, pauses.start.Add(-wait)
	}
	if len(waits) < 4 || waits[3] < 4*waits[0] || total > 10*time.Second {
		t.Errorf("waited %v", waits)
	}
	if wait := retryAfter(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)); wait < 59*time.Minute || wait > time.Hour {
		t.Errorf("a date an hour away gives %v", wait)
	}
}

func TestWhatMayHaveHappenedIsNotDoneTwice(t *testing.T) {
	var attempts atomic.Int32
	url := serve(t, func(http.ResponseWriter, *http.Request) {
		attempts.Add(1)
		panic(http.ErrAbortHandler)
	})
	err := connect(t, Options{URL: url}).Call(t.Context(), Request{Method: "POST", Path: "/tokens"}, nil)
	if !errors.Is(err, model.ErrUnavailable) || attempts.Load() != 1 {
		t.Errorf("%d attempts, %v", attempts.Load(), err)
	}
}

func TestACancelledCallStopsWaiting(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client := connect(t, Options{URL: serve(t, answer(503, "", "")), RetryFor: time.Hour, OnRetry: func(error, time.Duration) { cancel() }})
	if _, err := client.Compare(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestUnparsedOutputIsStoredAndSoIsNoError(t *testing.T) {
	receipt, err := connect(t, Options{URL: serve(t, problem(422, `{"detail": "no parser", "id": "r2"}`))}).Upload(t.Context(), []byte("x"), Metadata{})
	if err != nil || receipt.ID != "r2" || receipt.Status != model.Unparsed || receipt.Warnings[0].Text != "no parser" {
		t.Errorf("got %+v, %v", receipt, err)
	}
}

func TestACutOffDownloadIsAnError(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "half")
	})
	var got strings.Builder
	if err := connect(t, Options{URL: url}).Call(t.Context(), Request{Path: "/backup"}, &got); err == nil || got.String() != "half" {
		t.Errorf("got %q, %v", got.String(), err)
	}
}
