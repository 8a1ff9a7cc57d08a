package ui_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"benchline/internal/site/auth"
	"benchline/internal/test/testenv"
)

func markWhatIsOnView(f *fixture, b *tab) {
	story := f.tell("vm", "")
	f.visitor(adminToken).waitForChanges("/series/" + story.series)
	isMarked := func() bool {
		return slices.ContainsFunc(b.drawnTexts(), func(text string) bool { return strings.Contains(text, "slower") })
	}
	b.open("/series/" + story.series + "?by=time")
	b.signIn()
	if b.shows("main", "are pooled"); !isMarked() {
		b.t.Error("the whole history has no mark")
	}
	if b.load(pick("stack.ucx", "1.15.0")); isMarked() {
		b.t.Error("the launches before the change have its mark")
	}

	b.expect("400")
	b.do(keys("main [name=to]", "soon"+kb.Enter))
	b.addressWith("to=soon")
	b.waitFor(`document.activeElement.name == "to" && document.activeElement.ariaInvalid && document.activeElement.value == "soon"`)
	b.load(script(`%s = %q`, valueOf("to"), f.clock.UTC().Format("2006-01-02 15:04")), chromedp.KeyEvent(kb.Enter))
	b.reads(`[document.querySelector("#problem"), `+valueOf("stack.ucx")+`]`, ",1.15.0")
}

func saveExports(f *fixture, b *tab) {
	f.tell("vm", "")
	b.open(comparison)
	b.signIn()
	folder := b.t.TempDir()
	b.saveIn(folder)
	for path, name := range map[string]string{comparison: "vm_osu_latency_ucx-1.16.0_vs_ucx-1.15.0", "/rank": "vm_osu_latency_ranking_ucx"} {
		b.open(path)
		for _, format := range []string{"csv", "html"} {
			b.do(click("a[download][href*='format=" + format + "']"))
			testenv.Eventually(b.t, name+"."+format, func() bool {
				saved, _ := os.ReadFile(filepath.Join(folder, name+"."+format))
				return bytes.Contains(saved, []byte("1.15.0")) && bytes.Contains(saved, []byte("1.16.0"))
			})
		}
	}
}

func followAFindingToItsEnd(f *fixture, b *tab) {
	story := f.tell("vm", "")
	b.open("/findings/" + story.finding)
	b.signIn()
	b.load(click("[value=acknowledged]"), click("#triage .primary"))
	b.open("/findings")
	b.load(click("a[href*=acknowledged]"))
	b.shows(".finding", "since UCX 1.16.0")

	b.open("/runs/" + story.run)
	b.load(keys("[name=reason]", "A busy node"), click("#exclude button"))
	b.load(click("form[action$=include] button"))
	b.shows("main", "(A busy node), and admin restored it")

	f.launch(10, 1, "system=vm&stack.openmpi=4.1.6&stack.ucx=1.17.0")
	check(b.t, f.Monitor.Drain(b.t.Context()))
	b.open("/series/" + story.series)
	b.shows(".related", "fixed in UCX 1.17.0")

	withdrawn := f.tell("lab", "")
	b.open("/runs?system=lab&where=ucx=1.16.0&mend=open")
	b.load(keys("[name=reason]", "A busy node"), click("[value=exclude]"))
	b.load(click("#confirm .primary"))
	check(b.t, f.Monitor.Drain(b.t.Context()))
	b.open("/findings/" + withdrawn.finding)
	b.shows("h1", "osu_latency seemed 2")

	b.load(click(".account button"))
	b.open("/upload")
	b.load(keys("[name=token]", f.token(auth.Grant{Scopes: []auth.Scope{auth.Upload}})), click("form .primary"))
	b.load(click("header a"))
	b.shows("h1", "Upload")
}
