package ui_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"benchline/internal/server"
	"benchline/storage"
)

// behindProxy serves a site under /bench through a proxy that takes the prefix
// off and names the site's own host, and has nothing at any other path.
func behindProxy(t *testing.T) *fixture {
	routes := http.NewServeMux()
	proxy := httptest.NewServer(routes)
	f := newFixture(t, server.Options{PublicURL: proxy.URL + "/bench"})
	t.Cleanup(proxy.Close)
	upstream, err := url.Parse(f.url)
	check(t, err)
	routes.Handle("/bench/", http.StripPrefix("/bench", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream) }}))
	f.url = proxy.URL + "/bench"
	return f
}

func TestJourneysInABrowser(t *testing.T) {
	browser := startBrowser(t)
	for place, deploy := range map[string]func(*testing.T) *fixture{"behind a proxy": behindProxy, "on PostgreSQL behind nginx": behindNginx} {
		for name, journey := range map[string]func(*fixture, *tab){
			"from a finding to a run": followAFinding, "from dropped files to a report": uploadAndCompare,
			"from a folder to its verdict": uploadFolders, "making a token and a note": sendFormsTwice,
		} {
			t.Run(name+", "+place, func(t *testing.T) {
				f := deploy(t)
				journey(f, openTab(browser, t, f.url))
			})
		}
	}
	t.Run("odd data on a narrow dark screen", func(t *testing.T) {
		f := newFixture(t, server.Options{PublicRead: true})
		fitANarrowScreen(f, openTab(browser, t, f.url))
	})
}

func followAFinding(f *fixture, b *tab) {
	f.launch(10, 1, "system=vm&stack.openmpi=4.1.6&stack.ucx=1.14.0")
	f.tell("vm", "")
	b.open("/")
	b.signIn()
	b.load(click(".finding h3 a"))
	if charts := b.waitForCharts(); charts != 2 {
		b.t.Errorf("the finding has %d charts", charts)
	}
	b.load(click("[value=acknowledged]"), keys("[name=note]", "Reported upstream."), click("#triage .primary"))
	b.shows(".history", "Reported upstream.")

	b.load(click(".heading a[href*='/series/']"))
	b.load(click("[name=sizes][value='8']"))
	b.shows(".legend", "8 B")
	b.waitForCharts()
	b.load(b.box(".u-over").drag(0.4, 0.95))
	if address := b.address(); !strings.Contains(address, "from=1.15.0&to=1.16.0") || !strings.Contains(address, "sizes=8") {
		b.t.Errorf("the zoom led to %s", address)
	}

	b.waitForCharts()
	b.do(chromedp.Focus(chromedp.CSS(".chart")), chromedp.KeyEvent(kb.End))
	b.shows(".tip", "1.16.0")
	b.do(chromedp.KeyEvent(kb.ArrowDown))
	b.shows(".tip", "4 KiB")
	trend, ring := b.address(), b.box(".ring")
	b.load(chromedp.KeyEvent(kb.Enter))
	b.shows(".facts", "1.16.0")
	byKeyboard := b.address()

	b.load(chromedp.Navigate(trend))
	b.waitForCharts()
	b.load(chromedp.MouseClickXY(ring.X+ring.Width/2, ring.Y+ring.Height/2))
	if byMouse := b.address(); byMouse != byKeyboard {
		b.t.Errorf("a click on the launch opened %s, and Enter opened %s", byMouse, byKeyboard)
	}
	b.load(keys("[name=reason]", "An outlier"), click("#exclude button"))
	b.shows("main", "admin excluded this run")
}

func uploadAndCompare(f *fixture, b *tab) {
	f.tell("vm", "")
	b.open("/upload")
	b.signIn()
	b.do(chromedp.Evaluate[chromedp.Void](`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([` + strconv.Quote(barrier(2.5)) + `], "barrier.txt"));
		document.querySelector(".drop").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
	}`))
	b.shows("#preview", "osu_barrier")
	b.do(keys("[name=text]", "hello"), click("[data-previews]"))
	b.shows("#preview", "unparsed")
	b.do(keys("[name=system]", "lab"), click("#upload .primary"))
	b.shows("#receipts", "barrier.txt")
	if runs := f.runs(); len(runs) != 22 || runs[0].System != "lab" {
		b.t.Errorf("%d runs are stored, the last on %s", len(runs), runs[0].System)
	}

	b.open("/matrix")
	b.load(click("a.cell"))
	b.shows(".verdict", "Regression")
	b.open("/compare")
	b.load(keys("[name='base.stack.ucx']", "1.15"), keys("[name='head.stack.ucx']", "1.16"), click("#picker .primary"))
	if address := b.address(); address != f.url+comparison {
		b.t.Errorf("the picker led to %s", address)
	}
	b.do(chromedp.Evaluate[chromedp.Void](`void (navigator.clipboard.writeText = async (text) => { window.copied = text })`), click("[data-copy]"))
	b.shows("[data-copy]", "Copied")
	if copied := evaluate(b, chromedp.Evaluate[string]("window.copied")); !strings.Contains(copied, "from 256 B to 4 KiB") || !strings.Contains(copied, f.url+"/compare?") {
		b.t.Errorf("the Markdown is %s", copied)
	}
	b.load(click(".account button"))
	b.shows("main", "You are signed out")
}

func fitANarrowScreen(f *fixture, b *tab) {
	story := f.fillWithOddities()
	b.do(chromedp.EmulateViewport(360, 2000))
	b.preferDark()
	b.open("/signin")
	b.signIn()
	paths := []string{
		"/", "/findings", "/series", "/matrix", "/rank", "/scaling", "/nodes", "/runs", "/upload", "/admin/plugins", "/admin/tokens", "/admin/webhooks",
		comparison, "/findings/" + story.finding, "/runs/" + story.run, "/series/" + story.series + "?by=time",
	}
	series, _, err := f.Store.ListSeries(b.t.Context(), storage.SeriesFilter{}, storage.Page{})
	check(b.t, err)
	for _, one := range series {
		paths = append(paths, "/series/"+one.ID)
	}
	for _, path := range paths {
		b.open(path)
		b.do(chromedp.Evaluate[chromedp.Void](`document.querySelectorAll("details").forEach((folded) => folded.open = true)`))
		if charts := b.waitForCharts(); charts == 0 && strings.HasPrefix(path, "/series/") {
			b.t.Errorf("%s has no chart", path)
		}
		if extra := evaluate(b, chromedp.Evaluate[int](`document.documentElement.scrollWidth - innerWidth`)); extra > 0 {
			b.t.Errorf("%s is %d pixels too wide", path, extra)
		}
		unnamed := evaluate(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("input:not([type=hidden], [hidden]), select, textarea")]
			.filter((control) => !control.labels.length && !control.ariaLabel).map((control) => control.name)`))
		if len(unnamed) > 0 {
			b.t.Errorf("%s has controls with no label: %v", path, slices.Compact(unnamed))
		}
	}
}
