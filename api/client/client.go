// Package client calls a Benchline server's REST API. It retries what is safe
// to retry, and its errors name the cause and the cure, but never the token.
//
// The module's path is not an address, so go.mod needs a replace that leads to a copy of the source:
//
//	require benchline v0.0.0
//	replace benchline => ../benchline
//
// The types drop the fields that a later server adds. To keep those, or to
// reach a route that has no method, use [Client.Call] or [List].
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"benchline/internal/model"
)

const (
	apiRoot     = "/api/v1"
	dialTimeout = 10 * time.Second
	// replyTimeout allows for the slowest requests, which re-parse stored runs.
	replyTimeout = 10 * time.Minute
)

// Options says where the server is and how to reach it.
type Options struct {
	// URL is the server's address, with its path prefix if it has one.
	URL string
	// Token may be empty for a server that anyone may read.
	Token string
	// CAFile names PEM certificates to trust beside the system's.
	CAFile string
	// RetryFor bounds the time spent waiting to retry one request. Zero means 3 s
	// and a negative value no retries. A server that is up, and asks for patience
	// with Retry-After, gets at least two minutes.
	RetryFor time.Duration
	// OnRetry, if set, is told of each failure that will be retried.
	OnRetry func(cause error, wait time.Duration)
}

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	base    string
	options Options
	http    *http.Client
}

// Request is one call to the API.
type Request struct {
	// Method is GET if empty.
	Method string
	// Path is under /api/v1, with its segments already escaped.
	Path        string
	Query       url.Values
	Body        []byte
	ContentType string

	gzipped bool
	// file travels in a header, which servers that keep no file names ignore.
	file string
}

// New checks the options. It does not contact the server.
func New(options Options) (*Client, error) {
	base, err := baseURL(options.URL)
	if err != nil {
		return nil, err
	}
	options.Token = strings.TrimSpace(options.Token)
	if strings.ContainsFunc(options.Token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, model.Errorf(model.ErrInvalid, "the token holds a line break or a character that is not ASCII; set BENCHLINE_TOKEN to the token alone")
	}
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout:   dialTimeout,
		ResponseHeaderTimeout: replyTimeout,
		IdleConnTimeout:       30 * time.Second,
		MaxIdleConnsPerHost:   16,
		ForceAttemptHTTP2:     true,
	}
	if options.CAFile != "" {
		roots, err := trustAlso(options.CAFile)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	// Following a redirect would turn an upload into a GET that seems to succeed.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base, options, &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// baseURL never quotes a bad address, which may be a token set in the wrong variable.
func baseURL(text string) (string, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return "", model.Errorf(model.ErrInvalid, "the server's address is not a URL that starts with http:// or https://; write it like http://127.0.0.1:8080")
	case address.User != nil || address.RawQuery != "":
		return "", model.Errorf(model.ErrInvalid, "the server's address holds a user name or a query; give it as %s://%s, and the token in BENCHLINE_TOKEN", address.Scheme, address.Host)
	}
	path := strings.TrimSuffix(strings.TrimRight(address.EscapedPath(), "/"), apiRoot)
	return address.Scheme + "://" + address.Host + path, nil
}

func trustAlso(file string) (*x509.CertPool, error) {
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("read the CA file: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, model.Errorf(model.ErrInvalid, "%s holds no PEM certificate; give a file with a BEGIN CERTIFICATE block", file)
	}
	return roots, nil
}

// URL is the server's address, with no slash at the end.
func (c *Client) URL() string { return c.base }

// Call makes a request. The reply is decoded as JSON into reply, streamed if
// that is an io.Writer, or dropped if it is nil. A refusal is an *Error.
func (c *Client) Call(ctx context.Context, request Request, reply any) error {
	_, err := c.call(ctx, request, reply)
	return err
}

func (c *Client) call(ctx context.Context, request Request, reply any) (status int, err error) {
	request.Method = cmp.Or(request.Method, http.MethodGet)
	pauses := newBackoff(c.options.RetryFor)
	for {
		status, err = c.attempt(ctx, request, reply)
		if err == nil {
			return status, nil
		}
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		wait, again := pauses.after(err, request.repeatable())
		if !again {
			return status, err
		}
		if c.options.OnRetry != nil {
			c.options.OnRetry(err, wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// repeatable reports whether doing the request twice is the same as doing it once.
func (r Request) repeatable() bool {
	return r.Method == http.MethodGet || r.Method == http.MethodPut ||
		r.Method == http.MethodPost && (r.Path == "/runs" || r.Path == "/compare")
}

func (c *Client) attempt(ctx context.Context, request Request, reply any) (int, error) {
	address := c.base + apiRoot + request.Path
	if len(request.Query) > 0 {
		address += "?" + request.Query.Encode()
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, address, bytes.NewReader(request.Body))
	if err != nil {
		return 0, err
	}
	outgoing.Header.Set("User-Agent", "benchline")
	if c.options.Token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+c.options.Token)
	}
	if len(request.Body) > 0 {
		outgoing.Header.Set("Content-Type", cmp.Or(request.ContentType, "application/octet-stream"))
	}
	if request.file != "" {
		outgoing.Header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": request.file}))
	}
	if request.gzipped {
		outgoing.Header.Set("Content-Encoding", "gzip")
	}
	response, err := c.http.Do(outgoing)
	if err != nil {
		return 0, c.unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices || mediaType(response) == "text/html" {
		return response.StatusCode, c.refusal(response)
	}
	return response.StatusCode, c.receive(response, reply)
}

func (c *Client) receive(response *http.Response, reply any) error {
	if stream, ok := reply.(io.Writer); ok {
		// Part of the reply may have been written, so this is never retried.
		if _, err := io.Copy(stream, response.Body); err != nil {
			return fmt.Errorf("the reply from %s is incomplete: %w", c.base, err)
		}
		return nil
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return c.unreachable(err)
	}
	if reply == nil || response.StatusCode == http.StatusNoContent {
		return nil
	}
	if err := json.Unmarshal(body, reply); err != nil {
		if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
			return c.stranger("its reply is not JSON")
		}
		return c.stranger("its reply has another shape: " + err.Error())
	}
	return nil
}
