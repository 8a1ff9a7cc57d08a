package api_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"benchline/internal/server"
	"benchline/internal/test/testenv"
)

// neededScope states the policy apart from the table of routes.
func neededScope(method, path string) string {
	path = strings.TrimPrefix(path, "/api/v1")
	switch under := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	}; {
	case path == "/healthz":
		return "none"
	case under("/tokens", "/webhooks", "/backup"):
		return "admin"
	case method == "GET" || path == "/compare" || path == "/ranking" || path == "/nodes":
		return "read"
	case path == "/runs" || path == "/attachments":
		return "upload"
	case under("/findings", "/notes") || under("/runs/") && method != "DELETE":
		return "triage"
	}
	return "admin"
}

func TestEveryRouteAdmitsExactlyItsScopes(t *testing.T) {
	for _, public := range []bool{false, true} {
		onEachStore(t, func(o *server.Options) { o.PublicRead = public }, func(t *testing.T, s *site) {
			visitor := "none"
			if public {
				visitor = "none read"
			}
			for _, caller := range []struct {
				token, may string
				refusal    int
			}{
				{"", visitor, 401},
				{"wrong", "none", 401},
				{s.as(`"scopes": ["read"]`).Token, "none read", 403},
				{s.as(`"scopes": ["upload"]`).Token, "none upload", 403},
				{s.as(`"scopes": ["triage"]`).Token, "none read triage", 403},
				{s.as(`"scopes": ["admin"]`).Token, "none read upload triage admin", 0},
			} {
				for path, item := range s.document.Paths.Map() {
					for method := range item.Operations() {
						line := method + " " + regexp.MustCompile(`\{.*?\}`).ReplaceAllString(path, "x")
						reply, err := testenv.Endpoint{URL: s.URL, Token: caller.token}.Try(line, nil)
						allowed, refused := strings.Contains(caller.may, neededScope(method, path)), reply.Status == 401 || reply.Status == 403
						if err != nil || reply.Status >= 500 || allowed && refused || !allowed && reply.Status != caller.refusal {
							t.Errorf("%s, for one who may %q: %d %s (%v)", line, caller.may, reply.Status, reply.Body, err)
						}
					}
				}
			}
		})
	}
}

func TestATokenForSomeSystemsLearnsNothingOfTheOthers(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		hidden, own := s.uploadRegression("classified"), s.uploadRegression("open")
		if err := s.server.Site().Monitor.Drain(t.Context()); err != nil {
			t.Fatal(err)
		}
		series := s.list("/series?system=classified")[0]["id"].(string)
		finding := s.list("/findings?system=classified")[0]["id"].(string)
		raw := string(testenv.OSULatency(99, 1))
		for _, systems := range []string{`["open"]`, `["open", "other"]`} {
			limited := s.as(`"scopes": ["triage", "upload"], "systems": ` + systems)
			for _, path := range []string{"/runs", "/series", "/systems", "/findings", "/compare?head=ucx=1.10.0", "/matrix?rows=ucx&columns=openmpi", "/ranking?by=ucx", "/ranking?by=system"} {
				if reply := string(limited.want(200, "GET "+path, "").Body); strings.Contains(reply, "classified") || !strings.Contains(reply, `"open"`) && !strings.Contains(path, "matrix") {
					t.Errorf("%s shows the other system, or not its own: %.300s", path, reply)
				}
			}
			for _, path := range []string{"/compare?head=ucx=1.10.0&benchmark=nothing", "/compare?head=ucx=9", "/compare?head=run=" + hidden} {
				if reply := string(limited.want(200, "GET "+path, "").Body); strings.Contains(reply, "classified") {
					t.Errorf("%s shows the other system: %.300s", path, reply)
				}
			}
			if runs := limited.list("/runs?"); len(runs) != 20 {
				t.Errorf("paging lists %d of its 20 runs", len(runs))
			}
			for _, line := range []string{
				"GET /runs/" + hidden, "GET /runs/" + hidden + "/raw", "PATCH /runs/" + hidden + "?system=open", "POST /runs/" + hidden + "/exclude",
				"GET /series/" + series, "GET /series/" + series + "/trend", "GET /series/" + series + "/changes", "GET /findings/" + finding,
				"GET /compare?head=ucx=1.10.0&series=" + series,
			} {
				limited.want(404, line, "")
			}
			limited.want(404, "PATCH /findings/"+finding, `{"state": "false"}`)
			for _, line := range []string{"POST /runs", "POST /runs?system=classified", "PATCH /runs/" + own + "?system=classified", "GET /runs?system=classified", "PUT /notes?component=ucx&version=1"} {
				limited.want(403, line, raw)
			}
		}
	})
}

func TestATokenForBranchesCannotTouchTheMainLine(t *testing.T) {
	onEachStore(t, func(o *server.Options) { o.MainLine = []string{"trunk"} }, func(_ *testing.T, s *site) {
		limited, raw := s.as(`"scopes": ["triage", "upload"], "branches_only": true`), string(testenv.OSULatency(1, 1))
		mainLine, own := s.field("id", 201, "POST /runs", raw), limited.field("id", 201, "POST /runs?branch=fix", raw)
		inForm, formType := form("file", raw, "branch", "trunk")
		limited.want(403, "POST /runs", inForm, "Content-Type", formType)
		for _, line := range []string{"POST /runs", "POST /runs?branch=trunk", "POST /runs?branch=+trunk", "PATCH /runs/" + own + "?branch=", "POST /runs/" + mainLine + "/exclude"} {
			limited.wantRefusal(403, "main line", line, raw)
		}
	})
}

func TestATokenForSomeSystemsReadsOnlyTheirRulesAndNotes(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		s.uploadRegression("public")
		s.want(200, "PUT /rules", "# for secret\nfloors:\n  - {system: secret, benchmark: osu_latency, at_most: 98000}\n  - {benchmark: osu_latency, at_most: 77000}\n")
		s.want(200, "PUT /notes?component=ucx&version=1.10.0", "known to all")
		s.want(200, "PUT /notes?component=ucx&version=9.0.0", "for the secret NIC")
		limited := s.as(`"scopes": ["read"], "systems": ["public"]`)
		for line, kept := range map[string]string{"GET /rules": "77000", "GET /notes": "known to all", "GET /compare?head=ucx=1.10.0": "regression"} {
			if all := string(s.want(200, line, "").Body); !strings.Contains(all, "secret") {
				t.Errorf("%s: the admin does not see it all: %s", line, all)
			}
			if seen := string(limited.want(200, line, "").Body); strings.Contains(seen, "secret") || !strings.Contains(seen, kept) {
				t.Errorf("%s: the token sees %s", line, seen)
			}
		}
	})
}
