package server

import (
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"benchline/internal/site/problem"
)

// DefaultClientTimeout is how long a client may stall unless Options say otherwise.
const DefaultClientTimeout = 20 * time.Second

const (
	maxRequests = 512
	// slowestRate, in bytes a second, is what a sender must keep up on average.
	slowestRate = 4 << 10
	writeChunk  = 256 << 10
)

// guard stands before every handler. It turns floods away, ends stalled
// clients, survives panics, and logs and counts each request.
type guard struct {
	next     http.Handler
	metrics  *serverMetrics
	logger   *slog.Logger
	timeout  time.Duration
	underWay chan struct{}
}

func newGuard(next http.Handler, metrics *serverMetrics, options Options) *guard {
	return &guard{next, metrics, options.Logger, options.ClientTimeout, make(chan struct{}, maxRequests)}
}

func (g *guard) ServeHTTP(w http.ResponseWriter, original *http.Request) {
	start := time.Now()
	growStack(0)
	// net/http looks at the original's body to decide how to end the exchange.
	r := new(*original)
	reply := &pacedWriter{ResponseWriter: w, control: http.NewResponseController(w), timeout: g.timeout}
	if r.ContentLength != 0 {
		_ = reply.control.SetReadDeadline(start.Add(g.timeout)) // also bounds the discarding of a body that nobody reads
		r.Body = &pacedReader{ReadCloser: r.Body, control: reply.control, allowance: g.timeout, timeout: g.timeout}
	}
	defer func() {
		failure := recover()
		if failure != nil && failure != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
			g.logger.Error("request panicked", "route", r.Pattern, "panic", failure, "stack", string(debug.Stack()))
			if reply.status == 0 {
				problem.Write(reply, http.StatusInternalServerError, problem.Detail(nil))
				failure = nil
			}
		}
		g.record(r, reply.status, time.Since(start))
		if failure != nil {
			panic(http.ErrAbortHandler)
		}
	}()
	select {
	case g.underWay <- struct{}{}:
		defer func() { <-g.underWay }()
		g.next.ServeHTTP(reply, r)
	default:
		r.Pattern = "refused"
		problem.Write(reply, http.StatusServiceUnavailable, "the server has too many requests under way; try again in a moment")
	}
}

// growStack makes a new connection's stack as deep as a request needs, in one step and while it holds few frames.
// The runtime would double it several times, and move every frame each time.
//
//go:noinline
func growStack(at int) byte {
	var frame [16 << 10]byte
	return frame[at]
}

// record leaves out the address and the headers, where a token could stand.
func (g *guard) record(r *http.Request, status int, took time.Duration) {
	if status == 0 {
		status = http.StatusOK
	}
	g.metrics.count(r.Method, r.Pattern, status, took)
	level := slog.LevelInfo
	if status < http.StatusBadRequest && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		level = slog.LevelDebug
	}
	g.logger.LogAttrs(r.Context(), level, "request", slog.String("method", knownMethod(r.Method)), slog.String("route", r.Pattern),
		slog.Int("status", status), slog.Duration("took", took), slog.String("client", r.RemoteAddr))
}

// pacedReader ends a body that stalls or trickles. Only time spent waiting for the client counts against it.
type pacedReader struct {
	io.ReadCloser
	control            *http.ResponseController
	allowance, timeout time.Duration
}

func (p *pacedReader) Read(buffer []byte) (int, error) {
	start := time.Now()
	_ = p.control.SetReadDeadline(start.Add(p.allowance)) // a test's recorder has no deadlines
	n, err := p.ReadCloser.Read(buffer)
	p.allowance = min(p.allowance-time.Since(start)+time.Duration(n)*time.Second/slowestRate, p.timeout)
	if err == io.EOF {
		// Left in place, the deadline would cancel a request that is merely taking long.
		_ = p.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

// pacedWriter ends a reply that the client stops taking.
type pacedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
	status  int
}

func (p *pacedWriter) WriteHeader(status int) {
	p.status = status
	p.extend()
	p.ResponseWriter.WriteHeader(status)
}

func (p *pacedWriter) Write(data []byte) (written int, err error) {
	if p.status == 0 {
		p.status = http.StatusOK
	}
	for written < len(data) && err == nil {
		p.extend()
		var n int
		n, err = p.ResponseWriter.Write(data[written:min(written+writeChunk, len(data))])
		written += n
	}
	return written, err
}

// extend allows twice the time-out, since net/http first waits out an unread body.
func (p *pacedWriter) extend() { _ = p.control.SetWriteDeadline(time.Now().Add(2 * p.timeout)) }

func (p *pacedWriter) Unwrap() http.ResponseWriter { return p.ResponseWriter }
