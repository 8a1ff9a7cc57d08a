package ui_test

import (
	"net/http"
	"net/url"
	"sync"
	"testing"

	"benchline/internal/server"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

func TestAFormThatReachesTwoServersMakesOneThing(t *testing.T) {
	options := server.Options{Storage: storage.Options{URL: storetest.PostgresURL(t)}}
	f, other := newFixture(t, options), newFixture(t, options)
	first := f.visitor(adminToken)
	// As behind a load balancer, both servers have one address.
	second := *first
	second.client = &http.Client{Jar: first.client.Jar, CheckRedirect: first.client.CheckRedirect, Transport: &http.Transport{
		DisableKeepAlives: true, Proxy: func(*http.Request) (*url.URL, error) { return url.Parse(other.url) },
	}}
	toBoth := func(path string, fields ...string) (answers [2]*page) {
		fields = append(fields, "once", first.get(path).field("once"))
		var sending sync.WaitGroup
		for i, v := range []*visitor{first, &second} {
			sending.Go(func() { answers[i] = v.post(path, fields...) })
		}
		sending.Wait()
		return answers
	}
	for path, fields := range map[string][]string{"/admin/tokens": {"name", "ci", "scope", "read"}, "/admin/webhooks": {"url", f.url + "/healthz"}} {
		answers := toBoth(path, fields...)
		if a, b := textOf(answers[0].first("id", "secret")), textOf(answers[1].first("id", "secret")); a == "" || a != b {
			t.Errorf("%s shows the secrets %q and %q", path, a, b)
		}
	}
	tokens, err := f.Auth.Tokens(t.Context())
	check(t, err)
	hooks, err := f.Notifier.List(t.Context())
	if err != nil || len(tokens) != 1 || len(hooks) != 1 {
		t.Errorf("there are %d tokens and %d webhooks (%v)", len(tokens), len(hooks), err)
	}
	finding := "/findings/" + f.tell("vm", "").finding
	for _, answer := range toBoth(finding, "note", "Once.") {
		answer.wantStatus(http.StatusSeeOther)
	}
	if notes := first.get(finding).find("class", "remark"); len(notes) != 1 {
		t.Errorf("the finding has %d notes", len(notes))
	}
}
