package ui_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"benchline/internal/server"
	"benchline/internal/site/auth"
)

func TestControlsAndChartsInABrowser(t *testing.T) {
	browser := startBrowser(t)
	for name, journey := range map[string]func(*fixture, *tab){
		"after Back, controls say what is shown":   goBack,
		"a change keeps the focus and the scroll":  keepThePlace,
		"another system leaves open what it lacks": changeSystem,
		"exports are saved under their names":      saveExports,
		"a mistake keeps the chosen files":         keepFilesPastAMistake,
		"medians, strays and heat":                 readAChart,
		"a chart names the protocol that changed":  readAnExplanation,
		"a cell of a huge heat map is a link":      openAHugeHeatMap,
		"twenty candidates on a phone":             rankOnAPhone,
		"archives are read as folders":             dropArchives,
		"marks and typed times":                    markWhatIsOnView,
		"a finding from triage to its fix":         followAFindingToItsEnd,
		"on a phone":                               useAPhone,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, server.Options{})
			journey(f, openTab(browser, t, f.url))
		})
	}
}

// twoStacks is a story in which Open MPI 5.0.3 also ran, on that system and another.
func (f *fixture) twoStacks() story {
	story := f.tell("vm", "")
	f.launch(3, 2, "system=vm&stack.openmpi=5.0.3&stack.ucx=1.16.0")
	f.upload(barrier(2), "system=lab&stack.openmpi=5.0.3&stack.ucx=1.16.0")
	return story
}

func goBack(f *fixture, b *tab) {
	trend := "/series/" + f.twoStacks().series + "?by=ucx"
	b.open("/signin")
	b.signIn()
	const state = `[...new FormData(document.querySelector("main form[data-live]"))].join(" ")`
	for path, changes := range map[string][]action{
		trend:              {pick("stack.openmpi", "5.0.3"), pick("scale", "linear"), pick("from", "1.16.0"), script(`document.querySelector("[name=sizes][value='8']").click()`)},
		"/matrix":          {pick("base", "openmpi=4.1.6,ucx=1.16.0"), pick("system", "vm")},
		"/rank":            {pick("by", "openmpi")},
		"/scaling":         {pick("over", "ranks")},
		"/nodes?system=vm": {pick("system", "lab")},
		"/series":          {pick("system", "lab")},
		"/findings":        {pick("kind", "drift")},
		"/runs":            {pick("status", "failed")},
	} {
		b.open(path)
		shown := evaluate(b, chromedp.Evaluate[string](state))
		for _, change := range changes {
			b.load(change)
			b.back()
			b.reads(state, shown)
		}
	}
	b.open(comparison)
	b.load(click(".fold summary"), pick("head.stack.ucx", "=1.15.0"), pick("base.stack.ucx", "=1.16.0"), click("#picker .primary"))
	b.back()
	b.reads(valueOf("head.stack.ucx"), "=1.16.0")
}

func keepThePlace(f *fixture, b *tab) {
	const tones = `[...document.querySelectorAll(".legend .key")].map((key) => key.textContent + " " + key.classList[1])`
	trend := "/series/" + f.twoStacks().series
	b.open(trend + "?by=ucx&sizes=8,256,4096")
	b.signIn()
	b.do(chromedp.EmulateViewport(1280, 600), script(`scrollTo(0, 150)`))
	b.load(pick("scale", "linear"))
	b.waitFor(`scrollY == 150 && document.activeElement.name == "scale"`)
	b.load(script(`document.querySelector("[name=sizes][value='8']").focus({preventScroll: true})`), chromedp.KeyEvent(" "))
	b.waitFor(`scrollY == 150 && document.activeElement.value == "8"`)
	b.reads(tones, "256 B s2,4 KiB s3")

	b.do(script(`document.querySelector("[name='stack.openmpi']").focus({preventScroll: true})`), chromedp.KeyEvent(kb.ArrowUp))
	b.waitFor(`document.querySelector("form.pending")`)
	b.load(chromedp.KeyEvent(kb.Enter))
	b.waitFor(`document.activeElement.value == "5.0.3" && !document.querySelector("form.pending")`)

	b.open("/matrix?rows=ucx&columns=openmpi&base=ucx=1.16.0,openmpi=4.1.6")
	b.load(pick("benchmark", "osu_latency"))
	b.load(pick("rows", "openmpi"))
	b.reads("["+valueOf("rows")+","+valueOf("columns")+","+valueOf("base")+"]", "openmpi,ucx,openmpi=4.1.6,ucx=1.16.0")
}

func changeSystem(f *fixture, b *tab) {
	f.tell("vm", "")
	for _, stack := range []string{"1&label.nodes=2", "1&label.nodes=4", "2&label.nodes=2", "2&label.nodes=4"} {
		f.upload(barrier(2), "system=lab&stack.libfabric="+stack)
	}
	b.open("/signin")
	b.signIn()
	for path, want := range map[string]string{
		"/rank?by=ucx&benchmark=osu_latency": "/rank?system=lab",
		"/scaling?benchmark=osu_latency":     "/scaling?system=lab",
		"/nodes?job=7":                       "/nodes?system=lab",
	} {
		b.open(path + "&system=vm")
		b.load(pick("system", "lab"))
		b.reads("location.pathname + location.search", want)
	}
	b.open("/matrix?system=vm&benchmark=osu_latency")
	b.load(pick("system", "lab"))
	b.reads(valueOf("benchmark"), "")

	b.open("/rank?system=vm&by=ucx,openmpi")
	b.load(pick("benchmark", "osu_latency"))
	b.reads(valueOf("by"), "ucx,openmpi")

	b.open("/scaling?system=lab")
	b.load(pick("line", "libfabric 1"))
	b.waitFor(`document.readyState == "complete" && document.activeElement.name == "line"`)
}

func sendFormsTwice(f *fixture, b *tab) {
	// The first answer of a double click is dropped, as here.
	twice := func(form string) action {
		return script(`const form = document.querySelector(%q);
			fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form))}).then(() => form.requestSubmit())`, form)
	}
	story := f.tell("vm", "")
	b.open("/admin/tokens")
	b.signIn()
	b.load(keys("[name=name]", "ci"), click("[value=read]"), twice("#create"))
	b.shows("main", "none on record")
	if _, err := f.Auth.Identify(b.t.Context(), evaluate(b, chromedp.Evaluate[string](`document.querySelector("#secret").textContent`))); err != nil {
		b.t.Errorf("the secret that is shown is refused: %v", err)
	}
	b.load(chromedp.Reload())
	b.reads(`[document.querySelectorAll("tbody tr").length, document.querySelectorAll("#secret").length]`, "1,0")
	b.waitFor(`document.querySelector("[data-label='last use:'] time")`)

	b.open("/admin/webhooks")
	b.load(keys("[name=url]", f.url+"/healthz"), twice("#create"))
	b.load(chromedp.Reload())
	b.reads(`document.querySelectorAll("tbody tr").length`, "1")

	b.open("/findings/" + story.finding)
	b.load(keys("[name=note]", "Once."), twice("#triage"))
	b.load(chromedp.Reload())
	b.reads(`document.querySelectorAll(".history .prose").length`, "1")
}

// leastContrast is WCAG's ratio for the worst of a heat map's figures.
const leastContrast = `Math.min(...[...document.querySelectorAll(".heat td:not(.unsure, .gap)")].map((cell) => {
	const luminance = (colour) => {
		const paint = new OffscreenCanvas(1, 1).getContext("2d");
		paint.fillStyle = colour;
		paint.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((c) => c / 255 <= 0.04045 ? c / 255 / 12.92 : ((c / 255 + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const [ink, ground] = [getComputedStyle(cell.firstElementChild ?? cell).color, getComputedStyle(cell).backgroundColor].map(luminance);
	return Math.max(ink / ground, ground / ink);
}))`

func readAChart(f *fixture, b *tab) {
	var series string
	for i, slowdown := range []float64{1, 3, 0.3, 1.3, 1.15, 1.07} {
		series = f.launch(6, slowdown, fmt.Sprint("stack.ucx=1.", i)).Curves()[0].Series.ID
	}
	f.launch(1, 400, "stack.ucx=1.3")
	b.open("/series/" + series + "?by=ucx&sizes=1024&scale=linear")
	b.signIn()
	if texts := b.drawnTexts(); !slices.Contains(texts, "↑") {
		b.t.Errorf("the chart has no arrow for its outlier: %q", texts)
	}
	b.shows("[data-strays]", "off the scale")

	// The launch nearest the middle of the first version lies under its median's marker.
	b.do(chromedp.Focus(chromedp.CSS(".chart")), chromedp.KeyEvent(kb.Home))
	median := evaluate(b, chromedp.Evaluate[string](`document.querySelector(".tip").innerText`))
	b.do(chromedp.KeyEvent(kb.ArrowUp), chromedp.KeyEvent(kb.ArrowUp), chromedp.KeyEvent(kb.ArrowUp))
	b.shows(".tip", "One launch")
	ring, over := b.box(".ring"), b.box(".u-over")
	b.do(script(`document.querySelector(".u-over").dispatchEvent(new PointerEvent("pointermove", {clientX: %f, clientY: %f}))`, over.X+over.Width/12+2, ring.Y+ring.Height/2))
	b.reads(`document.querySelector(".tip").innerText`, median)

	for _, scheme := range []string{"light", "dark"} {
		if scheme == "dark" {
			b.preferDark()
		}
		if least := evaluate(b, chromedp.Evaluate[float64](leastContrast)); least < 4.5 {
			b.t.Errorf("a %s heat cell has a contrast of %.2f", scheme, least)
		}
	}
	b.load(click(".heat td.worse.depth4 a"))
	b.shows("h1", "UCX 1.1 against UCX 1.0")
}

func useAPhone(f *fixture, b *tab) {
	var series string
	for day := range 8 {
		slowdown := 1 + float64(day/5)
		series = f.launch(5, slowdown, fmt.Sprintf("system=vm&stack.ucx=1.19.0-nightly.2026006%d%%2Bg4ecc6c", day)).Curves()[0].Series.ID
	}
	f.token(auth.Grant{Scopes: []auth.Scope{auth.Read, auth.Upload, auth.Triage}, Systems: []string{"a-cluster-with-a-long-name"}})
	b.do(chromedp.EmulateViewport(360, 1600, chromedp.EmulateMobile, chromedp.EmulateTouch))
	b.open("/signin")
	b.signIn()
	f.visitor(adminToken).waitForChanges("/series/" + series)
	b.open("/series/" + series)
	if texts := b.drawnTexts(); !slices.Contains(texts, "…20260065+g4ecc6c") {
		b.t.Errorf("the axis lacks the version at fault: %q", texts)
	}
	b.swipe(b.box(".u-over"), 0.5, 0.97)
	if address := b.addressWith("from="); !strings.Contains(address, "from=1.19.0-nightly.20260064") {
		b.t.Errorf("the swipe led to %s", address)
	}

	b.open("/runs")
	b.shows("tbody tr", "vm")
	b.shows("tbody tr", "UCX 1.19.0-nightly.20260067+g4ecc6c")
	b.open("/series")
	b.shows("tbody tr", "vm")
	b.open("/admin/tokens")
	if revoke, card := b.box(".actions button"), b.box(".card"); revoke.X+revoke.Width > card.X+card.Width {
		b.t.Errorf("Revoke is at %+v, outside %+v", revoke, card)
	}
}
