package api_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"benchline/internal/server"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/plugins"
	"benchline/storage"
)

// site is a real server, every JSON reply of which is held to its OpenAPI document.
type site struct {
	testenv.Endpoint
	t        *testing.T
	server   *server.Server
	document *openapi3.T
	router   routers.Router
	// succeeded holds "METHOD /path" for each route that has answered without a refusal.
	succeeded sync.Map
}

func onEachStore(t *testing.T, change func(*server.Options), test func(*testing.T, *site)) {
	storetest.Each(t, func(t *testing.T, where storage.Options) {
		if where.Dir == "" {
			where.Dir = t.TempDir()
		}
		options := server.Options{
			Storage: where, AdminToken: testenv.AdminToken, Version: "test",
			Plugins: plugins.Options{CacheDir: plugins.DefaultCacheDir()}, Logger: slog.New(slog.DiscardHandler),
		}
		if change != nil {
			change(&options)
		}
		test(t, newSite(t, options))
	})
}

func newSite(t *testing.T, options server.Options) *site {
	running, err := server.New(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { running.Close() })
	s := &site{t: t, server: running}
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.Endpoint = testenv.Endpoint{URL: listener.URL, Token: testenv.AdminToken}

	if s.document, err = openapi3.NewLoader().LoadFromData(s.want(200, "GET /openapi.json", "").Body); err != nil {
		t.Fatal(err)
	}
	for _, schema := range s.document.Components.Schemas {
		schema.Value.WithoutAdditionalProperties()
	}
	if s.router, err = gorillamux.NewRouter(s.document); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := httptest.NewRecorder()
	s.server.Handler().ServeHTTP(reply, r)
	if s.router != nil {
		s.validate(r, reply)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}

func (s *site) validate(r *http.Request, reply *httptest.ResponseRecorder) {
	route, parameters, err := s.router.FindRoute(r)
	if err != nil {
		if reply.Code != http.StatusNotFound && reply.Code != http.StatusMethodNotAllowed {
			s.t.Errorf("%s %s is not in the document, but answers %d", r.Method, r.URL.Path, reply.Code)
		}
		return
	}
	if reply.Code < http.StatusBadRequest {
		s.succeeded.Store(r.Method+" "+route.Path, true)
		if !strings.HasPrefix(reply.Header().Get("Content-Type"), "application/json") && route.Operation.Responses.Status(reply.Code) != nil {
			return
		}
	}
	err = openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: route, PathParams: parameters},
		Status:                 reply.Code, Header: reply.Header(), Body: io.NopCloser(bytes.NewReader(reply.Body.Bytes())),
	})
	if err != nil {
		s.t.Errorf("%s %s answers against the document: %.600v", r.Method, r.URL, err)
	}
}

// api puts /api/v1 before the path of "METHOD /path", unless that is at the root.
func api(line string) string {
	method, path, _ := strings.Cut(line, " ")
	if path == "/healthz" || path == "/metrics" || path == "/openapi.json" || strings.HasPrefix(path, "/api/") {
		return line
	}
	return method + " /api/v1" + path
}

func (s *site) want(status int, line, body string, headers ...string) testenv.Reply {
	s.t.Helper()
	return s.Want(s.t, status, api(line), []byte(body), headers...)
}

// field returns one text field of an answer.
func (s *site) field(name string, status int, line, body string, headers ...string) string {
	s.t.Helper()
	return fmt.Sprint(testenv.JSON[map[string]any](s.t, s.want(status, line, body, headers...))[name])
}

func (s *site) wantRefusal(status int, cause, line, body string, headers ...string) {
	s.t.Helper()
	if detail := s.field("detail", status, line, body, headers...); !strings.Contains(detail, cause) {
		s.t.Errorf("%.80s: the detail is %q, want %q in it", line, detail, cause)
	}
}

// list follows the pages of "/NAME?QUERY", two items at a time.
func (s *site) list(path string) []map[string]any {
	s.t.Helper()
	route, _, _ := strings.Cut(path, "?")
	var all []map[string]any
	for cursor := ""; ; {
		page := testenv.JSON[map[string]any](s.t, s.want(200, "GET "+path+"&limit=2&cursor="+cursor, ""))
		for _, item := range page[route[strings.LastIndex(route, "/")+1:]].([]any) {
			all = append(all, item.(map[string]any))
		}
		if page["next"] == nil {
			return all
		}
		cursor = page["next"].(string)
	}
}

// as returns the site as seen with a new token.
func (s *site) as(grant string) *site {
	token := s.field("token", 201, "POST /tokens", `{"name": "tester", `+grant+`}`)
	return &site{Endpoint: testenv.Endpoint{URL: s.URL, Token: token}, t: s.t}
}

// uploadRegression stores ten launches each of two versions, the second one slower, and returns a run's id.
func (s *site) uploadRegression(system string) (id string) {
	s.t.Helper()
	for i := range 20 {
		query := fmt.Sprintf("system=%s&stack.openmpi=5.0.3&stack.ucx=1.%d.0&time=2026-01-%02dT00:00:00Z", system, 9+i/10, i+1)
		id = s.field("id", 201, "POST /runs?"+query, string(testenv.OSULatency(uint64(i), float64(1+i/10))))
	}
	return id
}
