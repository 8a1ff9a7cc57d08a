package ui_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/chromedp/chromedp"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

// folder holds launches of osu_latency in a subfolder, beside files that are no results.
func (f *fixture) folder(name string, launches int, slowdown float64) string {
	dir := filepath.Join(f.t.TempDir(), name)
	files := map[string][]byte{"README.md": []byte("Notes"), ".git/HEAD": []byte("ref")}
	for i := range launches {
		f.seed++
		files[fmt.Sprintf("logs/läuf %d.txt", i+1)] = testenv.OSULatency(f.seed, slowdown)
	}
	for path, content := range files {
		check(f.t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		check(f.t, os.WriteFile(filepath.Join(dir, path), content, 0o600))
	}
	return dir
}

func uploadFolders(f *fixture, b *tab) {
	const chosen = `document.querySelector("[name=file]").files.length`
	retype := func(name, text string) action {
		return chromedp.Steps(script(`%s = ""`, valueOf(name)), keys("main [name="+name+"]", text))
	}
	b.open("/upload")
	b.signIn()
	b.drop("h1", f.folder("old", 30, 1))
	b.shows("#preview", "old/logs/läuf 1.txt")
	b.do(script(`window.told = []; const status = document.querySelector("output");
		new MutationObserver(() => told.push(status.textContent)).observe(status, {childList: true})`))
	b.do(keys("[name=system]", "lab"), keys("[name=stack]", "UCX 1.15.0 Open MPI 4.1.6"), click("#upload .primary"))
	b.shows("#receipts", "30 new runs stored")
	b.shows("#receipts", "Open MPI 4.1.6, UCX 1.15.0 on lab: 30 runs")
	b.shows("#receipts", "old/README.md")
	b.reads(`told.includes("Sent 25 of 31 files…")`, "true")
	b.reads("["+valueOf("stack")+","+valueOf("system")+","+chosen+"]", ",lab,0")
	if runs := f.runs(); len(runs) != 30 || runs[0].File != "old/logs/läuf 30.txt" {
		b.t.Fatalf("%d runs are stored, the last from %q", len(runs), runs[0].File)
	}

	// The second folder goes under the wrong version, and is put right from its receipt.
	second := f.folder("new", 8, 2)
	b.drop(".drop", second)
	b.waitFor(chosen + " == 9")
	b.do(keys("[name=stack]", "ucx=1.15.0 openmpi=4.1.6"), click("#upload .primary"))
	b.shows("#receipts", "8 new runs stored")
	b.load(click("#receipts a[href*=mend]"))
	b.load(keys("#edit [name=stack]", "UCX 1.16.0"), click("[value=correct]"))
	b.shows("h1", "Correct 8 runs?")
	b.load(click("#confirm .primary"))
	b.shows("main", "The runs are corrected")

	b.open("/runs?q=new/+3.txt")
	b.load(click("[data-tick-all]"), click("#mend summary"), keys("#edit [name=reason]", "Warm-up"), click("[value=exclude]"))
	excluded := slices.DeleteFunc(f.runs(), func(run *model.Run) bool { return run.Excluded == nil })
	if len(excluded) != 1 || excluded[0].File != "new/logs/läuf 3.txt" {
		b.t.Errorf("%d runs are excluded", len(excluded))
	}
	b.load(click("[data-tick-all]"), click("#mend summary"), click("[value=include]"))

	b.open("/upload")
	b.drop(".drop", second)
	b.waitFor(chosen + " == 9")
	b.do(retype("system", "lab"), retype("stack", "ucx=1.15.0 openmpi=4.1.6"), click("#upload .primary"))
	b.shows("#receipts", "0 new runs stored, 8 already there")
	b.shows("#receipts", "It was corrected by admin, and stays under lab, Open MPI 4.1.6, UCX 1.16.0")
	b.load(click("#receipts .primary"))
	b.shows(".verdict", "Regression")
	b.load(click(".links a:nth-child(2)"))
	b.reads(`document.querySelectorAll("td.tick").length`, "8")
}

func keepFilesPastAMistake(f *fixture, b *tab) {
	b.expect("400")
	b.open("/upload")
	b.signIn()
	b.drop(".drop", f.folder("logs", 2, 1))
	b.shows("#preview", "osu_latency")
	b.do(keys("[name=stack]", "1.15.0"), click("#upload .primary"))
	b.shows("#problem", "Versions:")
	b.reads(`[document.activeElement.name, document.activeElement.ariaInvalid, document.querySelector("[name=file]").files.length]`, "stack,true,3")
	b.do(script(`%s = "UCX 1.15.0"`, valueOf("stack")), click("#upload .primary"))
	b.shows("#receipts", "UCX 1.15.0 on default: 2 runs")
}
