package api_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/test/testenv"
)

func TestEveryRouteWorksAsItsDocumentSays(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		if err := s.document.Validate(t.Context()); err != nil {
			t.Fatal(err)
		}
		run := s.uploadRegression("vm")
		checkResults(t, s)
		checkFindings(t, s)
		checkAttachments(t, s, run)
		checkRunEdits(t, s, run)
		checkAdministration(t, s)
		checkNodes(t, s)
		for path, item := range s.document.Paths.Map() {
			for method, operation := range item.Operations() {
				if _, ok := s.succeeded.Load(method + " " + path); !ok {
					t.Errorf("%s %s was not tried", method, path)
				}
				for _, parameter := range operation.Parameters {
					if parameter.Value.In == "query" && parameter.Value.Description == "" {
						t.Errorf("%s of %s is not explained", parameter.Value.Name, path)
					}
				}
			}
		}
	})
}

func checkResults(t *testing.T, s *site) {
	result := testenv.JSON[model.Comparison](t, s.want(200, "GET /compare?head=ucx=1.10.0", ""))
	if len(result.Series) != 1 || len(result.Series[0].Bands) != 1 || result.Verdict != model.Regression {
		t.Fatalf("the comparison is %+v", result)
	}
	if band := result.Series[0].Bands[0]; band.From != 256 || band.To != 4096 || band.ChangePct < 90 || band.ChangePct > 110 {
		t.Errorf("the band is %+v, want 256 B to 4 KiB twice as slow", band)
	}
	for line, want := range map[string]string{
		"GET /compare?base=ucx=1.10.0&head=ucx=1.9.0":                "pass",
		"GET /compare?head=ucx=1.10.0&threshold=150":                 "pass",
		"GET /compare?head=ucx=1.11.0":                               "inconclusive",
		"GET /compare?head=ucx=1.10.0&system=elsewhere":              "inconclusive",
		"GET /compare?head=ucx=1.10.0&series=" + result.Series[0].ID: "regression",
	} {
		if got := s.field("verdict", 200, line, ""); got != want {
			t.Errorf("%s is %s, want %s", line, got, want)
		}
	}
	const lenient = "threshold: 150\n"
	s.want(200, "PUT /rules", lenient)
	underSite, text := s.field("verdict", 200, "GET /compare?head=ucx=1.10.0", ""), s.field("text", 200, "GET /rules", "")
	s.want(200, "PUT /rules", "")
	if underOwn := s.field("verdict", 200, "POST /compare?head=ucx=1.10.0", lenient); underSite != "pass" || underOwn != "pass" || text != lenient {
		t.Errorf("under the rules %q the verdicts are %s and %s", text, underSite, underOwn)
	}
	if reply := s.want(200, "GET /compare?head=ucx=1.10.0&format=markdown", ""); reply.Header.Get("Benchline-Verdict") != "regression" || !strings.Contains(string(reply.Body), "256 B") {
		t.Errorf("the Markdown is %s", reply.Body)
	}
	if matrix := s.want(200, "GET /matrix?rows=ucx&columns=openmpi&base=ucx=1.9.0", "").Body; !strings.Contains(string(matrix), `"regression"`) {
		t.Errorf("the matrix is %s", matrix)
	}
	if scaling := s.want(200, "GET /scaling?over=nodes", "").Body; !strings.Contains(string(scaling), "No benchmark ran at two numbers of nodes") {
		t.Errorf("the scaling is %s", scaling)
	}
	const dropped = `"best":["1.9.0"]`
	if strict, lax := s.want(200, "GET /ranking?by=ucx", "").Body, s.want(200, "POST /ranking?by=ucx", lenient).Body; !strings.Contains(string(strict), dropped) || strings.Contains(string(lax), dropped) {
		t.Errorf("the ranking is %s, and under lenient rules %s", strict, lax)
	}

	if len(s.rows("system=vm")) == 0 {
		t.Error("the export is empty")
	}
	series := "/series/" + s.list("/series?system=vm&headline=true")[0]["id"].(string)
	trend := testenv.JSON[query.Trend](t, s.want(200, "GET "+series+"/trend?sizes=1KiB", ""))
	if trend.By != "ucx" || len(trend.Steps) != 2 || trend.Steps[1].Version != "1.10.0" || len(trend.Launches) != 20 {
		t.Errorf("the trend is %+v", trend)
	}
	if changes := s.list(series + "/changes?"); len(changes) != 1 || changes[0]["time"] != "2026-01-11T00:00:00Z" {
		t.Errorf("the change points are %v", changes)
	}
	if curves, systems := s.field("curves", 200, "GET "+series, ""), s.list("/systems?"); curves != "20" || len(systems) != 1 {
		t.Errorf("there are %s curves, and the systems are %v", curves, systems)
	}
}

func checkFindings(t *testing.T, s *site) {
	if err := s.server.Site().Monitor.Drain(t.Context()); err != nil {
		t.Fatal(err)
	}
	findings := s.list("/findings?kind=regression&state=open")
	if len(findings) != 1 {
		t.Fatalf("the findings are %v", findings)
	}
	finding := "/findings/" + findings[0]["id"].(string)
	checkDiagnosis(t, s, finding)
	s.want(200, "PATCH "+finding, `{"state": "expected", "note": "new protocol"}`)
	s.want(200, "PUT /notes?component=openucx&version=1.10.0", "Faster start-up")
	if reply := string(s.want(200, "GET "+finding, "").Body); !strings.Contains(reply, "Faster start-up") || !strings.Contains(reply, `"by":"admin","state":"expected"`) {
		t.Errorf("the finding is %s", reply)
	}
	s.want(204, "DELETE /notes?component=ucx&version=1.10.0", "")
	s.want(200, "POST /notes/import?component=ucx", strings.Repeat("-", 67)+"\nMon Mar  2 10:00:00 UTC 2026 - packages@example.org\n\n- Update to v1.9.0\n  * Fixes\n")
	if notes := s.list("/notes?component=ucx"); len(notes) != 1 || notes[0]["version"] != "1.9.0" {
		t.Errorf("the notes are %v", notes)
	}
}

func checkRunEdits(t *testing.T, s *site, id string) {
	run := "/runs/" + id
	count := func(filter string, want int) {
		t.Helper()
		if got := len(s.list("/runs?" + filter)); got != want {
			t.Errorf("%d runs have %s, want %d", got, filter, want)
		}
	}
	s.want(200, "PATCH "+run+"?stack.ucx=1.11.0", "")
	count("stack.openucx=1.10.0", 9)
	count("where=ucx=1.11.0", 1)
	count("since=2026-01-05&until=2026-01-08", 3)
	s.want(200, "POST "+run+"/exclude?reason=draining", "")
	count("excluded=true", 1)
	s.want(200, "POST "+run+"/include", "")
	s.want(200, "POST /runs/edit?status=complete", `{"action": "exclude", "dry_run": true}`)
	count("excluded=true", 0)
	s.want(200, "POST "+run+"/reparse", "")
	if reply := string(s.want(200, "POST /reparse?dry_run", "").Body); strings.Count(reply, `"run"`) != 20 || strings.Contains(reply, "change") {
		t.Errorf("re-parsing with the same parsers gave %s", reply)
	}
	s.want(200, "GET "+run, "")
	s.want(200, "GET "+run+"/raw", "")
	s.want(204, "DELETE "+run, "")
	count("system=vm", 19)
}

func checkAdministration(t *testing.T, s *site) {
	module := s.field("module", 201, "POST /plugins", string(testenv.Plugin("mine", "1", "mine", "")))
	s.want(204, "DELETE /plugins/mine", "")
	s.want(200, "POST /modules/"+module+"/restore", "")
	if newest := s.list("/plugins?")[0]; newest["name"] != "mine" || newest["active"] != true {
		t.Errorf("the newest plugin is %v", newest)
	}

	reader := s.as(`"scopes": ["read"]`)
	if list := string(s.want(200, "GET /tokens", "").Body); strings.Contains(list, reader.Token) || strings.Contains(list, "hash") {
		t.Errorf("the list of tokens holds a secret: %s", list)
	}
	s.want(204, "DELETE /tokens/"+s.list("/tokens?")[0]["id"].(string), "")
	reader.wantRefusal(401, "revoked", "GET /runs", "")

	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	webhook := "/webhooks/" + s.field("id", 201, "POST /webhooks", `{"name": "chat", "url": "`+receiver.URL+`/secret-path"}`)
	s.want(204, "POST "+webhook+"/test", "")
	if list := string(s.want(200, "GET /webhooks", "").Body); strings.Contains(list, "secret-path") {
		t.Errorf("the list of webhooks holds a secret: %s", list)
	}
	s.want(204, "DELETE "+webhook, "")

	if metrics := string(s.want(200, "GET /metrics", "").Body); !strings.Contains(metrics, `benchline_http_requests_total{method="POST",route="/api/v1/runs",status="201"} 20`) || !strings.Contains(metrics, "benchline_runs 19") {
		t.Errorf("the metrics are %s", metrics)
	}
	for _, line := range []string{"GET /backup", "GET /healthz", "GET /openapi.json", "GET /api/v1/openapi.json"} {
		s.want(200, line, "")
	}
}
