package ui_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"benchline/internal/test/testenv"
)

// protocols is UCX's table of protocols, with a rendezvous threshold.
func protocols(threshold int) string {
	const rule = "+---+---+\n"
	lines := rule + "| 0x55bf29f0cad0 intra-node cfg#1 | tagged message by ucp_tag_send* from host memory |\n" + rule +
		fmt.Sprintf("| 0..%d | eager copy-in copy-out | sysv/memory |\n| %d..inf | rendezvous fragmented copy-in copy-out | sysv/memory |\n", threshold-1, threshold) + rule
	var table strings.Builder
	for line := range strings.Lines(lines) {
		table.WriteString("[1798214614.900220] [vm:19579:0]   " + line)
	}
	return table.String()
}

func readAnExplanation(f *fixture, b *tab) {
	const want = "from 256 B to 4 KiB, eager copy-in copy-out became rendezvous fragmented copy-in copy-out"
	var series string
	for i, threshold := range []int{8192, 256} {
		for range 10 {
			f.seed++
			series = f.upload(protocols(threshold)+string(testenv.OSULatency(f.seed, float64(1+i))), fmt.Sprintf("system=vm&stack.ucx=1.%d.0", 15+i)).Curves()[0].Series.ID
		}
	}
	check(b.t, f.Monitor.Drain(b.t.Context()))
	admin := f.visitor(adminToken)
	admin.waitForChanges("/series/" + series)
	b.open("/signin")
	b.signIn()
	for _, width := range []int64{360, 1280} {
		b.do(chromedp.EmulateViewport(width, 2000))
		for _, path := range []string{"/series/" + series, "/findings/" + f.onlyFinding().ID, comparison} {
			b.open(path)
			if drawn := strings.Join(b.drawnTexts(), " "); !strings.Contains(drawn, want) {
				b.t.Errorf("at %d pixels, the chart of %s says %q", width, path, drawn)
			}
		}
	}
	b.do(chromedp.Focus(chromedp.CSS(".chart")), chromedp.KeyEvent(kb.Home))
	for range 20 {
		tip := evaluate(b, chromedp.Evaluate[string](`document.querySelector(".tip").innerText`))
		size, _, _ := strings.Cut(tip, "\n")
		if inside := slices.Contains([]string{"256 B", "512 B", "1 KiB", "2 KiB", "4 KiB"}, size); inside != strings.Contains(tip, want) {
			b.t.Errorf("pointing at %s gives %q", size, tip)
		}
		b.do(chromedp.KeyEvent(kb.ArrowRight))
	}
	var drawn []string
	for _, line := range admin.get(comparison+"&format=html").find("class", "note") {
		drawn = append(drawn, textOf(line))
	}
	if !strings.Contains(strings.Join(drawn, " "), want) {
		b.t.Errorf("the report's chart says %q", drawn)
	}
}

func openAHugeHeatMap(f *fixture, b *tab) {
	text := "# OSU MPI Latency Test v7.4\n# Size Avg Latency(us)\n"
	for size := range 200 {
		text += fmt.Sprintf("%d 1.50\n", size+1)
	}
	var series string
	for version := range 16 {
		series = f.upload(text, fmt.Sprint("stack.ucx=1.", version)).Curves()[0].Series.ID
	}
	b.open("/series/" + series + "?by=ucx")
	b.signIn()
	b.reads(`[document.querySelectorAll(".heat td").length, document.querySelectorAll(".heat td a").length]`, "3200,0")
	b.load(click(".heat tbody tr:nth-child(9) td:nth-child(4)"))
	b.shows("h1", "UCX 1.2 against UCX 1.0")
}

func rankOnAPhone(f *fixture, b *tab) {
	for i := range 20 {
		f.launch(3, 1+float64(i)/2, fmt.Sprint("label.coll_tuned_allreduce_algorithm=segmented-ring-with-a-chunk-of-", 1024<<i))
	}
	b.do(chromedp.EmulateViewport(360, 2000))
	b.open("/rank")
	b.signIn()
	if charts := b.waitForCharts(); charts != 2 {
		b.t.Errorf("the ranking has %d charts", charts)
	}
	const names = `[...document.querySelectorAll(".heat tbody th")]`
	b.reads(`new Set(`+names+`.map((name) => name.innerText)).size`, "20")
	b.reads(names+`.filter((name) => name.scrollWidth > name.clientWidth).length`, "0")
	b.load(click(".heat tbody tr:last-child a"))
	b.shows(".legend", fmt.Sprint(1024<<19))
}
