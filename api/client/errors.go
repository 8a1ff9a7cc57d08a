package client

import (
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
	"strings"
	"time"

	"benchline/internal/model"
)

// Error is a request that the server, or a proxy before it, refused.
type Error struct {
	// Status is the HTTP status.
	Status int
	// Detail names the cause and the cure.
	Detail string

	fromBenchline bool
	runID         string
	retryAfter    time.Duration
}

func (e *Error) Error() string { return e.Detail }

// Unwrap gives the kind of failure.
func (e *Error) Unwrap() error {
	switch e.Status {
	case http.StatusUnauthorized:
		return model.ErrUnauthorized
	case http.StatusRequestEntityTooLarge:
		return model.ErrTooLarge
	case http.StatusTooManyRequests:
		return model.ErrBusy
	}
	if !e.fromBenchline {
		return model.ErrUnavailable
	}
	switch e.Status {
	case http.StatusForbidden:
		return model.ErrForbidden
	case http.StatusNotFound:
		return model.ErrNotFound
	case http.StatusConflict:
		return model.ErrConflict
	case http.StatusInsufficientStorage:
		return model.ErrDiskFull
	}
	if e.Status >= http.StatusInternalServerError {
		return model.ErrUnavailable
	}
	return model.ErrInvalid
}

const checkAddress = "check --url or BENCHLINE_URL"

func mediaType(response *http.Response) string {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return kind
}

func (c *Client) refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	var problem struct{ Detail, ID string }
	status := response.StatusCode
	refused := &Error{Status: status, retryAfter: retryAfter(response.Header.Get("Retry-After"))}
	refused.fromBenchline = mediaType(response) == "application/problem+json" && json.Unmarshal(body, &problem) == nil && problem.Detail != ""
	answer := fmt.Sprint(status, " ", http.StatusText(status))
	location, _ := response.Location()
	switch {
	case refused.fromBenchline && status == http.StatusUnauthorized && c.options.Token == "":
		refused.Detail = c.base + " needs a token; set BENCHLINE_TOKEN to one from `benchline token create` (in CI, a pull request from a fork gets no secrets)"
	case refused.fromBenchline && status == http.StatusUnauthorized:
		refused.Detail = c.base + " refused the token in BENCHLINE_TOKEN: " + problem.Detail
	case refused.fromBenchline:
		refused.Detail, refused.runID = problem.Detail, problem.ID
	case location != nil && location.Host == response.Request.URL.Host && strings.HasSuffix(location.Path, "/signin"):
		refused.Detail = fmt.Sprintf("%s leads to a sign-in page, not the API; %s, which may be %s://%s%s", c.base, checkAddress, location.Scheme, location.Host, strings.TrimSuffix(location.EscapedPath(), "/signin"))
	case location != nil && status < http.StatusBadRequest:
		root, _, _ := strings.Cut(location.EscapedPath(), apiRoot)
		refused.Detail = fmt.Sprintf("%s redirects to %s://%s%s; if that is Benchline, use that address, and if it is a sign-in page, let %s past the proxy", c.base, location.Scheme, location.Host, root, apiRoot)
	case status == http.StatusBadRequest && strings.Contains(string(body), "HTTPS"):
		refused.Detail = c.base + " speaks HTTPS; start the address with https://"
	case status == http.StatusRequestEntityTooLarge:
		refused.Detail = fmt.Sprintf("a proxy at %s answered %s; raise its limit on request bodies", c.base, answer)
	case status >= http.StatusInternalServerError && status != http.StatusNotImplemented || status == http.StatusTooManyRequests:
		refused.Detail = fmt.Sprintf("%s answered %s; if that is a proxy, check that Benchline is running behind it", c.base, answer)
	case status < http.StatusMultipleChoices:
		refused.Detail = c.stranger("it answered with a web page").Error()
	default:
		refused.Detail = c.stranger("it answered " + answer).Error()
	}
	if len(c.options.Token) >= shortestSecret {
		refused.Detail = strings.ReplaceAll(refused.Detail, c.options.Token, "[token]")
	}
	return refused
}

// shortestSecret keeps a token such as "x" from blanking ordinary words.
const shortestSecret = 8

func (c *Client) stranger(evidence string) error {
	return model.Errorf(model.ErrUnavailable, "%s does not look like a Benchline server (%s); %s, and its path", c.base, evidence, checkAddress)
}

// networkError is a failure that may pass.
type networkError struct {
	error
	// unsent is true if the server cannot have seen the request.
	unsent bool
}

func (e *networkError) Unwrap() error { return e.error }

func (c *Client) unreachable(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL and its long query
	}
	fail := func(format string, args ...any) error { return model.Errorf(model.ErrUnavailable, format, args...) }
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fail("the certificate of %s is signed by an unknown authority; name that authority's PEM file with --ca-file or BENCHLINE_CA_FILE", c.base)
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fail("the certificate of %s is not valid (%v); use the name that it was issued for, or renew it", c.base, bad.Err)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return fail("%s does not speak HTTPS; start the address with http://", c.base)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return fail("no host is called %s; %s", lookup.Name, checkAddress)
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return &networkError{fail("cannot reach %s (%v); start it with `benchline serve`, or %s", c.base, dial.Err, checkAddress), true}
	}
	return &networkError{fail("the connection to %s broke (%v); check that the server is running, and %s", c.base, err, checkAddress), false}
}
