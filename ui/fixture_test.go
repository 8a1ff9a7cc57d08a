package ui_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"benchline/internal/model"
	"benchline/internal/server"
	"benchline/internal/site"
	"benchline/internal/site/auth"
	"benchline/internal/test/testenv"
	"benchline/plugins"
	"benchline/storage"
	"benchline/ui/internal/chart"
)

const adminToken = "an-admin-token-for-these-tests"

// fixture is a real server with a real store.
type fixture struct {
	*site.Site
	t       testing.TB
	handler http.Handler
	// url includes the path prefix.
	url   string
	clock time.Time
	seed  uint64
	// launchesOfABuild is for grow.
	launchesOfABuild int
}

func newFixture(t testing.TB, options server.Options) *fixture {
	options.Storage.Dir, options.Plugins.CacheDir, options.AdminToken = t.TempDir(), plugins.DefaultCacheDir(), adminToken
	options.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	s, err := server.New(t.Context(), options)
	check(t, err)
	listening := httptest.NewServer(s.Handler())
	t.Cleanup(func() {
		listening.Close()
		check(t, s.Close())
	})
	return &fixture{Site: s.Site(), t: t, handler: s.Handler(), url: listening.URL, clock: time.Now().Add(-time.Hour).Truncate(time.Second)}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// upload stores text with metadata written as a query string, a second after the last.
func (f *fixture) upload(text, metadata string) *model.Run {
	f.t.Helper()
	values, err := url.ParseQuery(metadata)
	check(f.t, err)
	stated, err := model.ParseMetadata(values)
	check(f.t, err)
	f.clock = f.clock.Add(time.Second)
	stated.Time = f.clock
	receipt, err := f.Ingest.Upload(f.t.Context(), []byte(text), stated)
	check(f.t, err)
	return receipt.Run
}

// launch stores launches of osu_latency whose sizes from 256 B to 4 KiB are slowed, and returns the last.
func (f *fixture) launch(count int, slowdown float64, metadata string) (last *model.Run) {
	f.t.Helper()
	for range count {
		f.seed++
		last = f.upload(string(testenv.OSULatency(f.seed, slowdown)), metadata)
	}
	return last
}

// story is a system on which UCX 1.16.0 doubled the latency.
type story struct{ run, series, finding string }

func (f *fixture) tell(system, more string) story {
	f.t.Helper()
	metadata := "system=" + url.QueryEscape(system) + "&stack.openmpi=4.1.6&" + more + "&stack.ucx="
	f.launch(10, 1, metadata+"1.15.0")
	run := f.launch(10, 2, metadata+"1.16.0")
	check(f.t, f.Monitor.Drain(f.t.Context()))
	findings, _, err := f.Store.Findings(f.t.Context(), storage.FindingFilter{System: system}, storage.Page{})
	if err != nil || len(findings) != 1 {
		f.t.Fatalf("got %d findings (%v), want one", len(findings), err)
	}
	return story{run.ID, run.Curves()[0].Series.ID, findings[0].ID}
}

func (f *fixture) token(grant auth.Grant) string {
	f.t.Helper()
	_, secret, err := f.Auth.CreateToken(f.t.Context(), auth.TokenRequest{Name: "tester", Grant: grant}, "admin")
	check(f.t, err)
	return secret
}

// visitor keeps cookies as a browser does, and follows no redirect.
type visitor struct {
	t      testing.TB
	url    string
	client *http.Client
	csrf   string
}

func (f *fixture) visitor(token string) *visitor {
	f.t.Helper()
	jar, err := cookiejar.New(nil)
	check(f.t, err)
	v := &visitor{t: f.t, url: f.url, client: &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	v.csrf = v.get("/signin").field("csrf")
	if token != "" {
		v.post("/signin", "token", token).wantStatus(http.StatusSeeOther)
		v.csrf = v.get("/signin").field("csrf")
	}
	return v
}

func (v *visitor) send(method, path string, body io.Reader, headers ...string) *page {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.url+path, body)
	check(v.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, err := v.client.Do(request)
	check(v.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	check(v.t, err)
	markup := text
	if reply.Header.Get("Content-Disposition") != "" && !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html") {
		markup = []byte(html.EscapeString(string(text)))
	}
	root, err := html.Parse(bytes.NewReader(markup))
	check(v.t, err)
	return &page{v.t, method + " " + path, reply.StatusCode, reply.Header, string(text), root}
}

func (v *visitor) get(path string) *page {
	v.t.Helper()
	return v.send(http.MethodGet, path, nil)
}

func (v *visitor) post(path string, fields ...string) *page {
	v.t.Helper()
	form := url.Values{"csrf": {v.csrf}}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return v.send(http.MethodPost, path, strings.NewReader(form.Encode()), "Content-Type", "application/x-www-form-urlencoded")
}

// postFiles sends a multipart form, in which a field named "FIELD:NAME" is a file.
func (v *visitor) postFiles(path string, fields ...string) *page {
	v.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	check(v.t, form.WriteField("csrf", v.csrf))
	for i := 0; i < len(fields); i += 2 {
		field, name, _ := strings.Cut(fields[i], ":")
		part, err := form.CreateFormFile(field, name)
		check(v.t, err)
		_, err = io.WriteString(part, fields[i+1])
		check(v.t, err)
	}
	check(v.t, form.Close())
	return v.send(http.MethodPost, path, &body, "Content-Type", form.FormDataContentType())
}

type page struct {
	t       testing.TB
	request string
	status  int
	header  http.Header
	body    string
	root    *html.Node
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func textOf(node *html.Node) string {
	var text strings.Builder
	for n := range node.Descendants() {
		if n.Type == html.TextNode && n.Parent.Data != "script" {
			text.WriteString(n.Data + " ")
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// find returns the elements whose attribute has the value among its words.
func (p *page) find(name, value string) (found []*html.Node) {
	for node := range p.root.Descendants() {
		if strings.Contains(" "+attribute(node, name)+" ", " "+value+" ") {
			found = append(found, node)
		}
	}
	return found
}

func (p *page) first(name, value string) *html.Node {
	p.t.Helper()
	found := p.find(name, value)
	if len(found) == 0 {
		p.t.Fatalf("%s has no element with %s=%q: %s", p.request, name, value, textOf(p.root))
	}
	return found[0]
}

func (p *page) field(name string) string { return attribute(p.first("name", name), "value") }

func (p *page) plots() (plots []chart.Plot) {
	for _, script := range p.find("type", "application/json") {
		var plot chart.Plot
		check(p.t, json.Unmarshal([]byte(script.FirstChild.Data), &plot))
		plots = append(plots, plot)
	}
	return plots
}

func (p *page) wantStatus(status int) *page {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s gave %d, want %d: %.600s", p.request, p.status, status, textOf(p.root))
	}
	return p
}

func (p *page) says(texts ...string) *page {
	p.t.Helper()
	for _, text := range texts {
		if all := textOf(p.root); !strings.Contains(all, text) {
			p.t.Errorf("%s does not say %q: %.1500s", p.request, text, all)
		}
	}
	return p
}

func (p *page) omits(texts ...string) *page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.body, text) {
			p.t.Errorf("%s holds %q", p.request, text)
		}
	}
	return p
}

func barrier(microseconds float64) string {
	return fmt.Sprintf("# OSU MPI Barrier Latency Test v7.4\n# Avg Latency(us)\n   %.2f\n", microseconds)
}

// streamPlugin reads a benchmark whose axis is threads.
func streamPlugin() []byte {
	return testenv.Plugin("stream", "1", "STREAM", "table\tstream\naxis\tthreads\t-\tlinear\nmetric\ttriad\tMB/s\thigher\n"+
		"point\ttriad\t1\t12000\npoint\ttriad\t2\t23000\npoint\ttriad\t16\t61000\n")
}
