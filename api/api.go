// Package api serves Benchline's REST interface: it decodes a request, checks
// its scope, calls the site and encodes the answer.
package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/internal/site/admit"
	"benchline/internal/site/problem"
)

const (
	root = "/api/v1"
	// requestsPerCaller is half of what the server takes at once, so one token cannot shut out the rest.
	requestsPerCaller = 256
)

// Options configure the API.
type Options struct {
	Site *site.Site
	// Metrics answers /metrics.
	Metrics http.Handler
	// Version is the program's, for the OpenAPI document.
	Version string
}

type handler struct {
	Options
	document func() any
	callers  admit.Quota
	backups  *admit.Gate
}

// New returns the handler of /api/v1, /healthz, /metrics and /openapi.json.
func New(options Options) http.Handler {
	h := &handler{Options: options, backups: admit.NewGate("backups", 1, time.Second)}
	h.document = sync.OnceValue(func() any { return document(h.Version) })
	e := echo.New()
	e.HTTPErrorHandler = h.writeProblem
	for _, r := range routes() {
		e.Add(r.method, strings.NewReplacer("{", ":", "}", "").Replace(r.path), func(c echo.Context) error { return h.serve(c, r) })
	}
	return e
}

func (h *handler) serve(c echo.Context, r route) error {
	c.Request().Pattern = r.path
	c.Response().Header().Set("X-Content-Type-Options", "nosniff")
	c.Response().Header().Set("Cache-Control", "no-store")
	call := &call{Context: c, handler: h, ctx: c.Request().Context()}
	if r.scope != anyone {
		token, err := bearerToken(c.Request())
		if err != nil {
			return err
		}
		identity, err := h.Site.Auth.Identify(call.ctx, token)
		if err != nil {
			return err
		}
		if err := identity.Require(r.scope); err != nil {
			return err
		}
		if !h.callers.Take(identity.Name, requestsPerCaller) {
			return echo.NewHTTPError(http.StatusTooManyRequests, fmt.Sprintf("this token has %d requests under way, which is the limit; send fewer at once", requestsPerCaller))
		}
		defer h.callers.Return(identity.Name)
		call.view = h.Site.As(identity)
	}
	var err error
	if call.query, err = r.readQuery(c.Request().URL.RawQuery); err != nil {
		return err
	}
	return r.handle(call)
}

func bearerToken(request *http.Request) (string, error) {
	header := request.Header.Get("Authorization")
	scheme, token, _ := strings.Cut(header, " ")
	if header != "" && !strings.EqualFold(scheme, "Bearer") {
		return "", model.Errorf(model.ErrUnauthorized, `the Authorization header must read "Bearer TOKEN"`)
	}
	return strings.TrimSpace(token), nil
}

func (h *handler) writeProblem(err error, c echo.Context) {
	status, detail := problem.Status(err), problem.Detail(err)
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		status, detail = routing.Code, fmt.Sprint(routing.Message)
		if status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
			detail = fmt.Sprintf("there is no route %s %s; %s/openapi.json lists the routes", c.Request().Method, c.Request().URL.Path, root)
		}
	}
	if status >= http.StatusInternalServerError && c.Request().Context().Err() == nil && !errors.Is(err, model.ErrBusy) {
		h.Site.Logger.Error("request failed", "route", c.Request().Pattern, "error", err)
	}
	if c.Response().Committed {
		// Breaking the connection is the only way left to say that the body is not whole.
		panic(http.ErrAbortHandler)
	}
	c.Response().Header().Del("Content-Disposition")
	problem.Write(c.Response(), status, detail)
}
