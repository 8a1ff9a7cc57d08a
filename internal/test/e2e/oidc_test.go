package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

// signOnSite is servers on one store, which take requests in turns behind a proxy with TLS and a prefix.
type signOnSite struct {
	t        *testing.T
	provider *mockoidc.MockOIDC
	proxy    *httptest.Server
	servers  atomic.Pointer[[]*testenv.Server]
	where    storage.Options
}

func newSignOnSite(t *testing.T, where storage.Options) *signOnSite {
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Shutdown() })
	t.Setenv("BENCHLINE_OIDC_CLIENT_SECRET", provider.ClientSecret)
	s := &signOnSite{t: t, provider: provider, where: where}
	s.servers.Store(new([]*testenv.Server))
	var turn atomic.Int32
	s.proxy = httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		servers := *s.servers.Load()
		target, _ := url.Parse(servers[int(turn.Add(1))%len(servers)].URL)
		r.SetURL(target)
		r.Out.Host = r.In.Host
	}})
	t.Cleanup(s.proxy.Close)
	return s
}

// restart returns the first of the servers. PostgreSQL gets two.
func (s *signOnSite) restart(rules string) *testenv.Server {
	for _, server := range *s.servers.Load() {
		server.Kill()
	}
	config := fmt.Sprintf("issuer: %s\nclient_id: %s\nname: Campus\nrequest_scopes: [groups]\nallow: [%s]\n", s.provider.Issuer(), s.provider.ClientID, rules)
	flags := append(storeFlags(s.where), "--oidc", writeFile(s.t, "oidc.yaml", []byte(config)), "--public-url", s.proxy.URL+"/bench")
	servers := []*testenv.Server{testenv.Serve(s.t, flags...)}
	if s.where.URL != "" {
		servers = append(servers, testenv.Serve(s.t, flags...))
	}
	s.servers.Store(&servers)
	return servers[0]
}

type browser struct {
	*http.Client
	site *signOnSite
	// at is the address of the last page, after redirects, and set has the cookies that came with it.
	at  *url.URL
	set []*http.Cookie
}

func (s *signOnSite) browser() *browser {
	jar, _ := cookiejar.New(nil)
	return &browser{Client: &http.Client{Transport: s.proxy.Client().Transport, Jar: jar}, site: s}
}

// open posts the form, if there is one.
func (b *browser) open(status int, address string, form url.Values) printed {
	b.site.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = b.site.proxy.URL + "/bench" + address
	}
	send := b.Get
	if form != nil {
		send = func(address string) (*http.Response, error) { return b.PostForm(address, form) }
	}
	reply, err := send(address)
	if err != nil {
		b.site.t.Fatal(err)
	}
	defer reply.Body.Close()
	page, _ := io.ReadAll(reply.Body)
	if b.at, b.set = reply.Request.URL, reply.Cookies(); reply.StatusCode != status {
		b.site.t.Fatalf("%s: got %d, want %d\n%s", address, reply.StatusCode, status, page)
	}
	return printed{b.site.t, string(page)}
}

// step opens an address, and returns where that redirects to.
func (b *browser) step(status int, address string) (next *url.URL) {
	b.site.t.Helper()
	b.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		next = r.URL
		return http.ErrUseLastResponse
	}
	b.open(status, address, nil)
	b.CheckRedirect = nil
	return next
}

func withParameter(address *url.URL, name, value string) string {
	changed, query := *address, address.Query()
	query.Set(name, value)
	changed.RawQuery = query.Encode()
	return changed.String()
}

func TestAPersonSignsInThroughAProviderAndSignsTheirTriage(t *testing.T) {
	storetest.Each(t, func(t *testing.T, where storage.Options) {
		site := newSignOnSite(t, where)
		server := site.restart("{group: engineering, scopes: [triage], systems: [lab]}, {domain: example.org, scopes: [read]}")
		uploadSlowdown(t, "lab", server.Endpoint)
		testenv.Eventually(t, "there is a finding", func() bool { return len(allFindings(t, server.Endpoint)) > 0 })
		finding := "/findings/" + allFindings(t, server.Endpoint)[0].ID

		person := site.browser()
		person.open(200, finding, nil).says("Sign in with Campus", `href="/bench/signin/oidc?next=%2Ffindings%2F`)
		page := person.open(200, "/signin/oidc?next="+finding, nil)
		csrf := regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(page.text)[1]
		if person.at.Path != "/bench"+finding {
			t.Errorf("signing in led to %s", person.at)
		}
		person.open(200, finding, url.Values{"csrf": {csrf}, "note": {"seen"}})
		if history := allFindings(t, server.Endpoint)[0].History; history[len(history)-1].By != "jane.doe <jane.doe@example.com>" {
			t.Errorf("the history is %+v", history)
		}
		person.open(403, "/runs?system=other", nil)
		person.open(403, "/admin/tokens", nil).says("admin scope")

		for status, user := range map[int]*mockoidc.MockUser{
			403: {Subject: "2", Email: "someone@example.org", Groups: []string{"sales"}},
			200: {Subject: "3", Email: "someone@example.org", EmailVerified: true},
		} {
			site.provider.QueueUser(user)
			site.browser().open(status, "/signin/oidc", nil)
		}

		server = site.restart("")
		person.open(200, "/runs", nil).says("Sign in with Campus")
		person.open(403, "/signin/oidc", nil).says("no rule of this site")
		_ = site.provider.Shutdown()
		server = site.restart("")
		person.open(401, "/signin/oidc", nil).says("use a token")
		server.Want(t, 200, "GET /api/v1/runs", nil)
	})
}

func TestASignInWithAnotherStateNonceOrChallengeIsRefused(t *testing.T) {
	site := newSignOnSite(t, storage.Options{Dir: t.TempDir()})
	server := site.restart("{group: engineering, scopes: [read]}")
	person := site.browser()
	for name, logged := range map[string]string{"nonce": "nonce is not", "code_challenge": "redeeming the code"} {
		person.open(401, withParameter(person.step(303, "/signin/oidc"), name, "other"), nil)
		testenv.Eventually(t, "the log has the cause", func() bool { return strings.Contains(server.Log(), logged) })
	}
	back := person.step(302, person.step(303, "/signin/oidc?next=//other.example").String())
	person.open(401, withParameter(back, "state", "other"), nil).says("start it again")
	site.browser().open(401, back.String(), nil).says("another browser")
	person.step(303, "/signin/oidc") // in a second tab
	if next := person.step(303, back.String()); next.String() != site.proxy.URL+"/bench/" {
		t.Errorf("signing in leads to %s", next)
	}
	if session := person.set[len(person.set)-1]; !session.Secure || !session.HttpOnly || session.Path != "/bench/" {
		t.Errorf("the cookie is %s", session)
	}
	person.open(401, back.String(), nil)

	t.Setenv("BENCHLINE_OIDC_CLIENT_SECRET", "a-mistyped-secret")
	server = site.restart("{group: engineering, scopes: [read]}")
	site.browser().open(401, "/signin/oidc", nil)
	testenv.Eventually(t, "the log has the cause", func() bool { return strings.Contains(server.Log(), "check client_id") })
	if strings.Contains(server.Log(), "a-mistyped-secret") {
		t.Errorf("the log holds the secret: %s", server.Log())
	}
}
