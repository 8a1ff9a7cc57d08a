package ui_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"benchline/internal/server"
	"benchline/internal/site/auth"
	"benchline/ui/internal/pages"
)

// needs is written apart from the routes, so that a slip in either shows.
var needs = map[auth.Scope][]string{
	pages.Anyone: {"GET /assets/:name", "GET /signin", "POST /signin", "GET /signin/oidc", "GET /signin/callback", "POST /signout"},
	auth.Read: {
		"GET /", "GET /findings", "GET /findings/:id", "GET /series", "GET /series/:id", "GET /compare", "POST /compare/paste", "GET /matrix", "GET /rank", "GET /scaling", "GET /nodes",
		"GET /runs", "GET /runs/:id", "GET /runs/:id/raw", "GET /points.csv",
	},
	auth.Upload: {"GET /upload", "POST /upload", "POST /upload/preview"},
	auth.Triage: {"POST /findings/:id", "POST /runs", "POST /runs/:id/exclude", "POST /runs/:id/include", "POST /runs/:id/correct", "POST /runs/:id/reparse"},
	auth.Admin: {
		"POST /runs/:id/delete", "GET /admin",
		"GET /admin/plugins", "POST /admin/plugins", "POST /admin/plugins/try", "POST /admin/plugins/remove", "POST /admin/plugins/restore",
		"GET /admin/tokens", "POST /admin/tokens", "POST /admin/tokens/revoke",
		"GET /admin/webhooks", "POST /admin/webhooks", "POST /admin/webhooks/test", "POST /admin/webhooks/remove",
	},
}

func (s story) path(route pages.Route) string {
	return strings.NewReplacer("/runs/:id", "/runs/"+s.run, "/series/:id", "/series/"+s.series, "/findings/:id", "/findings/"+s.finding, ":name", "main.css").Replace(route.Path)
}

func (v *visitor) try(route pages.Route, path string) *page {
	v.t.Helper()
	if route.Method == http.MethodPost {
		return v.post(path, "note", "seen", "added", "info.seen=yes")
	}
	return v.get(path)
}

func (p *page) refused() bool {
	return p.status == http.StatusUnauthorized || p.status == http.StatusForbidden || strings.HasPrefix(p.header.Get("Location"), "/signin")
}

func TestEveryPageAndFormOpensToItsScopeAlone(t *testing.T) {
	for _, publicRead := range []bool{false, true} {
		f := newFixture(t, server.Options{PublicRead: publicRead})
		story := f.tell("vm", "")
		type holder struct {
			token string
			may   []auth.Scope
		}
		holders := []holder{{"", nil}}
		if publicRead {
			holders[0].may = []auth.Scope{auth.Read}
		} else {
			for _, may := range [][]auth.Scope{{auth.Read}, {auth.Upload}, {auth.Triage, auth.Read}, {auth.Admin, auth.Read, auth.Upload, auth.Triage}} {
				holders = append(holders, holder{f.token(auth.Grant{Scopes: may[:1]}), may})
			}
		}
		for _, holder := range holders {
			v := f.visitor(holder.token)
			for _, route := range pages.Routes() {
				if !slices.Contains(needs[route.Scope], route.Method+" "+route.Path) {
					t.Fatalf("%s %s asks for %q, which this test does not expect", route.Method, route.Path, route.Scope)
				}
				if route.Scope == pages.Anyone && route.Method == http.MethodPost {
					continue
				}
				reply := v.try(route, story.path(route))
				if strings.HasPrefix(route.Path, "/signin/") {
					// The site has no provider.
					reply.wantStatus(http.StatusUnauthorized).says("Sign in")
					continue
				}
				allowed := route.Scope == pages.Anyone || slices.Contains(holder.may, route.Scope)
				if reply.refused() == allowed || reply.status >= 500 || allowed && route.Method == http.MethodGet && reply.status >= 400 {
					t.Errorf("with the scopes %v, %s gave %d", holder.may, reply.request, reply.status)
				}
				if !allowed && reply.status != http.StatusSeeOther {
					reply.says(string(route.Scope) + " scope")
				}
			}
		}
	}
}

func TestARestrictedTokenSeesAndChangesNothingOfOtherSystems(t *testing.T) {
	f := newFixture(t, server.Options{})
	own, hidden := f.tell("vm", ""), f.tell("classified", "label.classified=yes&stack.classified=9")
	f.launch(1, 1, "system=classified&branch=classified&stack.ucx=7.7.7")
	f.upload("Segmentation fault", "system=classified&exit_code=139&benchmark=classified&stack.ucx=1.16.0")
	f.visitor(adminToken).get("/").says("classified")

	for _, systems := range [][]string{{"vm"}, {"vm", "another"}} {
		v := f.visitor(f.token(auth.Grant{Scopes: []auth.Scope{auth.Triage, auth.Upload}, Systems: systems}))
		for _, route := range pages.Routes() {
			if route.Scope == pages.Anyone || route.Scope == auth.Admin {
				continue
			}
			v.try(route, own.path(route)).omits("classified", "7.7.7")
			if strings.Contains(route.Path, ":id") {
				v.try(route, hidden.path(route)).wantStatus(http.StatusNotFound).omits("classified")
			}
		}
		for _, path := range []string{
			"/compare?base=ucx=1.15.0&head=ucx=1.16.0", "/compare?base=ucx=1.15.0&head=ucx=1.16.0&format=csv", "/compare?head=ucx=0.1",
			"/compare?head=ucx=1.16.0&benchmark=none", "/compare?head=ucx=1.16.0&series=" + hidden.series,
			"/matrix?rows=ucx&columns=system", "/rank?by=system", "/scaling", "/findings?state=all", "/runs?q=osu", "/series?metrics=all",
		} {
			v.get(path).omits("classified", "7.7.7")
		}
		for _, path := range []string{"/findings", "/series", "/runs", "/compare", "/matrix", "/rank", "/scaling"} {
			v.get(path + "?system=classified").wantStatus(http.StatusForbidden)
		}
		v.postFiles("/upload", "system", "classified", "text", barrier(1)).wantStatus(http.StatusForbidden)
		v.post("/runs/"+own.run+"/correct", "now.system", "classified").wantStatus(http.StatusForbidden)
		v.get("/").says("osu_latency is")
	}
}

func TestNoFormWorksWithoutItsVisitorsCSRFToken(t *testing.T) {
	f := newFixture(t, server.Options{})
	story := f.tell("vm", "")
	v := f.visitor(adminToken)
	own := v.csrf
	for _, route := range pages.Routes() {
		if route.Method != http.MethodPost {
			continue
		}
		for _, v.csrf = range []string{"", f.visitor(adminToken).csrf} {
			v.post(story.path(route), "token", adminToken).wantStatus(http.StatusForbidden)
			v.postFiles(story.path(route), "file:a.txt", barrier(1)).wantStatus(http.StatusForbidden)
		}
		v.send(http.MethodPost, story.path(route), strings.NewReader("csrf="+own),
			"Content-Type", "application/x-www-form-urlencoded", "Sec-Fetch-Site", "cross-site").wantStatus(http.StatusForbidden)
	}
}

func TestSigningInSetsAGuardedCookieAndSigningOutEndsIt(t *testing.T) {
	f := newFixture(t, server.Options{})
	v := f.visitor("")
	v.post("/signin", "token", "not-the-token").wantStatus(http.StatusUnauthorized).says("does not know the token").omits("not-the-token")

	form := url.Values{"csrf": {v.csrf}, "token": {" " + adminToken + "\n"}}.Encode()
	reply := v.send(http.MethodPost, "/signin", strings.NewReader(form), "Content-Type", "application/x-www-form-urlencoded", "X-Forwarded-Proto", "https")
	cookie, err := http.ParseSetCookie(reply.header.Get("Set-Cookie"))
	check(t, err)
	if !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteLaxMode || strings.Contains(cookie.Value, adminToken) {
		t.Errorf("the cookie is %s", cookie)
	}

	header := []string{"Cookie", cookie.Name + "=" + cookie.Value, "Content-Type", "application/x-www-form-urlencoded"}
	copied := &visitor{t: t, url: f.url, client: &http.Client{CheckRedirect: v.client.CheckRedirect}}
	csrf := copied.send(http.MethodGet, "/runs", nil, header...).wantStatus(http.StatusOK).field("csrf")
	copied.send(http.MethodPost, "/signout", strings.NewReader("csrf="+csrf), header...).wantStatus(http.StatusSeeOther)
	if !copied.send(http.MethodGet, "/runs", nil, header...).refused() {
		t.Error("the cookie works after signing out")
	}
}

func TestASignInLinkWorksOnce(t *testing.T) {
	f := newFixture(t, server.Options{})
	code, err := f.Auth.NewSignInCode(t.Context())
	check(t, err)
	v := f.visitor("")
	v.get("/signin?code=" + code).wantStatus(http.StatusSeeOther)
	v.get("/admin/tokens").wantStatus(http.StatusOK)
	f.visitor("").get("/signin?code=" + code).wantStatus(http.StatusUnauthorized).says("has been used")
}

func TestSigningInLeadsBackToThePageAskedForAndNeverOffTheSite(t *testing.T) {
	f := newFixture(t, server.Options{})
	const wanted = "/compare?base=ucx=1.15.0&head=ucx=1.16.0"
	v := f.visitor("")
	asked := v.get(v.get(wanted).header.Get("Location")).field("next")
	for next, want := range map[string]string{asked: wanted, "//example.org": "/", `/\example.org`: "/", "/\t/example.org": "/", "https://example.org": "/", "": "/"} {
		if got := f.visitor("").post("/signin", "token", adminToken, "next", next).header.Get("Location"); got != want {
			t.Errorf("next=%q led to %q, want %q", next, got, want)
		}
	}
}
