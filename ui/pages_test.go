package ui_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"benchline/internal/model"
	"benchline/internal/server"
	"benchline/internal/site/monitor"
	"benchline/internal/test/testenv"
	"benchline/ui/internal/chart"
)

const comparison = "/compare?base=ucx=1.15.0&head=ucx=1.16.0"

func TestTheCurlLineOfAnEmptySiteUploadsARun(t *testing.T) {
	f := newFixture(t, server.Options{})
	v := f.visitor(adminToken)
	line := textOf(v.get("/").first("id", "curl"))
	address := regexp.MustCompile(`--data-binary @\S+ \\ '(.*)'`).FindStringSubmatch(line)
	if address == nil {
		t.Fatalf("the line is %q", line)
	}
	v.send(http.MethodPost, strings.TrimPrefix(address[1], f.url), strings.NewReader(barrier(2)), "Authorization", "Bearer "+adminToken).wantStatus(http.StatusCreated)
	v.get("/").says("my-cluster", "1 run", "No open findings")
}

func TestANoteOnAFindingIsShownWhereverItsChangeIs(t *testing.T) {
	f := newFixture(t, server.Options{})
	story := f.tell("vm", "")
	_, err := f.Monitor.Triage(t.Context(), story.finding, monitor.Triage{By: "admin", Note: "Only while warming up."})
	check(t, err)
	v := f.visitor(adminToken)
	for _, path := range []string{"/", "/findings", "/findings/" + story.finding, "/series/" + story.series, comparison, "/matrix", "/rank", "/rank?by=ucx&format=markdown"} {
		v.get(path).says("slower from 256 B to 4 KiB since UCX 1.16.0", "Only while warming up.")
	}
	v.get("/").first("class", "spark")
}

func TestTheOverviewCountsWhatWentWrongOnEachSystem(t *testing.T) {
	f := newFixture(t, server.Options{})
	f.launch(1, 1, "system=fine")
	f.launch(1, 1, "system=ill&exit_code=139")
	f.upload("gibberish", "system=ill")
	f.upload("", "system=ill&exit_code=1")
	f.visitor(adminToken).get("/").says("1 run no failures or silences", "3 runs 1 failed 1 partial 1 unparsed")
}

func labels(plot chart.Plot) (labels []string) {
	for _, step := range plot.Steps {
		labels = append(labels, step.Label)
	}
	return labels
}

func TestATrendsAddressHoldsItsWholeState(t *testing.T) {
	f := newFixture(t, server.Options{})
	f.launch(3, 1, "system=vm&stack.openmpi=4.1.6&stack.ucx=1.9.0")
	story := f.tell("vm", "")
	v, path := f.visitor(adminToken), "/series/"+story.series

	usual := v.get(path).plots()[0]
	if got := labels(usual); !slices.Equal(got, []string{"1.9.0", "1.15.0", "1.16.0"}) || usual.Y.Scale != "log" {
		t.Errorf("the usual trend has the steps %v on a %s scale", got, usual.Y.Scale)
	}
	if len(usual.Marks) != 1 || usual.Marks[0].At != 1.5 || usual.Lines[1].Name != "256 B" {
		t.Errorf("the usual trend has the marks %v and the second line %q", usual.Marks, usual.Lines[1].Name)
	}
	chosen := v.get(path + "?sizes=1KiB&sizes=8&scale=linear&from=1.15.0").plots()[0]
	if len(chosen.Steps) != 2 || chosen.Y.Scale != "linear" || len(chosen.Lines) != 2 || len(chosen.Lines[1].Launches) != 20 {
		t.Fatalf("the chosen trend is %+v", chosen)
	}
	last, values := chosen.Lines[1].Launches[19], chosen.Lines[1].Values
	if ratio := *values[1] / *values[0]; ratio < 1.9 || ratio > 2.1 || chosen.Runs[int(last[2])].Link != "/runs/"+story.run {
		t.Errorf("1 KiB changes by %.2f, and its last launch opens %v", ratio, chosen.Runs[int(last[2])])
	}
	byTime := v.get(path + "?by=time&from=" + f.clock.UTC().Format("2006-01-02T15:04:05Z")).plots()[0]
	if !byTime.X.Time || len(byTime.Runs) != 1 {
		t.Errorf("the zoom to the last launch has %d", len(byTime.Runs))
	}
	v.get(path + "?by=time&to=2001-01-01").wantStatus(http.StatusOK).says("No launch fits")
	v.get(path + "?by=time&from=yesterday").wantStatus(http.StatusBadRequest).says("is not a time")
}

func TestRememberedChangePointsFollowTheRuns(t *testing.T) {
	f := newFixture(t, server.Options{})
	v, path := f.visitor(adminToken), "/series/"+f.launch(20, 1, "").Curves()[0].Series.ID
	shows := func(text string) {
		testenv.Eventually(t, text, func() bool { return strings.Contains(v.get(path).body, text) })
	}
	shows("No lasting step")
	f.launch(20, 2, "")
	shows("slower from 256 B to 4 KiB")
}

func TestATrendSetsLikeAgainstLikeOrSaysThatItPools(t *testing.T) {
	f := newFixture(t, server.Options{})
	f.launch(1, 9, "stack.ucx=1.16.0&stack.mpich=4.3")
	f.launch(2, 5, "stack.ucx=1.16.0&stack.openmpi=5.0.3")
	f.launch(4, 1, "stack.ucx=1.15.0&stack.openmpi=4.1.6")
	f.launch(16, 1, "stack.ucx=1.16.0&stack.openmpi=4.1.6&branch=fix")
	run := f.launch(8, 1, "stack.ucx=1.16.0&stack.openmpi=4.1.6")
	v, path := f.visitor(adminToken), "/series/"+run.Curves()[0].Series.ID
	for query, launches := range map[string]int{
		"by=ucx": 12, "by=ucx&stack.openmpi=*": 14, "by=ucx&stack.openmpi=5.0.3": 2, "by=time": 14, "by=openmpi": 10, "by=ucx&branch=fix": 16,
		"by=ucx&mpi=mpich": 1, "by=ucx&mpi=mpich&stack.openmpi=4.1.6": 1, "by=mpich": 1,
	} {
		reply := v.get(path + "?" + query)
		if plots := reply.plots(); len(plots) != 1 || len(plots[0].Runs) != launches {
			t.Errorf("%s does not draw %d launches: %.900s", query, launches, textOf(reply.root))
		}
		if pools := strings.Contains(reply.body, "are pooled"); pools != (query == "by=ucx&stack.openmpi=*" || query == "by=time") {
			t.Errorf("%s says that it pools: %t", query, pools)
		}
	}
}

func TestThePickerComposesTheAPIsParameters(t *testing.T) {
	f := newFixture(t, server.Options{})
	f.tell("vm", "")
	f.launch(10, 3, "system=vm&stack.openmpi=4.1.6&stack.ucx=1.15.0&label.UCX_TLS=self,tcp")
	v := f.visitor(adminToken)
	v.get("/compare").says("UCX 1.16.0 against 1.15.0", "self,tcp", "not set")
	picked := url.Values{"pick": {"1"}, "base.label.UCX_TLS": {"="}, "head.label.UCX_TLS": {"=self,tcp"}, "head.stack.ucx": {""}, "base": {"ucx=1.15.0"}, "system": {""}}
	address := v.get("/compare?" + picked.Encode()).header.Get("Location")
	if want := `/compare?base=ucx=1.15.0,label.UCX_TLS=&head=label.UCX_TLS=self%5C,tcp`; address != want {
		t.Fatalf("the picker led to %s, want %s", address, want)
	}
	v.get(address).says("UCX_TLS=self,tcp against UCX 1.15.0, no UCX_TLS", "Regression", "× slower from 256 B to 4 KiB")
	if broken := v.get("/compare?head=1.16.0").wantStatus(http.StatusBadRequest).says(`has no "="`); broken.field("head") != "1.16.0" {
		t.Error("what was typed is lost")
	}
}

func TestAComparisonShowsItsBandsNotesAndDownloads(t *testing.T) {
	f := newFixture(t, server.Options{PublicURL: "https://ci.example.org"})
	f.tell("=1+1", "")
	f.launch(1, 2, "system==1%2B1&stack.openmpi=4.1.6&stack.ucx=1.16.0&info.hosts=node7")
	check(t, f.Notes.Put(t.Context(), model.ReleaseNote{Component: "ucx", Version: "1.16.0", Text: "New protocols."}))
	v := f.visitor(adminToken)
	plots := v.get(comparison).says("Regression", "New protocols.", "What else differs hosts", "node7", "base (µs)").plots()
	for _, plot := range plots {
		if diff := cmp.Diff([]chart.Shade{{From: 7.5, To: 12.5, Kind: model.Worse}}, plot.Shades); diff != "" || len(plots) != 2 {
			t.Errorf("%s, of %d plots: %s", plot.Title, len(plots), diff)
		}
	}
	v.get(comparison+"&format=markdown").says("https://ci.example.org/compare?", "256 B")
	rows, err := csv.NewReader(strings.NewReader(v.get(comparison + "&format=csv").body)).ReadAll()
	if err != nil || len(rows) < 24 || slices.Contains(rows[1], "=1+1") || !strings.Contains(strings.Join(rows[1], " "), "=1+1") {
		t.Errorf("the CSV has %d rows (%v): %v", len(rows), err, rows[:min(len(rows), 2)])
	}
}

func TestWhatCannotBeJudgedNeverLooksLikeAPass(t *testing.T) {
	f := newFixture(t, server.Options{})
	f.launch(10, 1, "stack.ucx=1.15.0&stack.openmpi=4")
	f.launch(10, 1, "stack.ucx=1.16.0&stack.openmpi=4")
	f.launch(10, 2, "stack.ucx=1.17.0&stack.openmpi=4")
	f.upload(barrier(2), "stack.ucx=1.17.0&stack.openmpi=5")
	v := f.visitor(adminToken)
	matrix := v.get("/matrix")
	var cells []string
	for _, cell := range matrix.find("class", "cell") {
		cells = append(cells, strings.TrimPrefix(attribute(cell, "class"), "cell "))
		if address := attribute(cell, "href"); address != "" {
			v.get(address).first("class", "verdict "+cells[len(cells)-1])
		}
	}
	if want := []string{"origin", "vacant", "pass", "vacant", "regression", "inconclusive"}; !slices.Equal(cells, want) {
		t.Errorf("the cells are %v, want %v", cells, want)
	}
	v.get("/compare?base=ucx=1.15.0&head=ucx=9").says("Inconclusive").omits("badge pass")
}

func TestARunShowsEachWarningAtItsLine(t *testing.T) {
	f := newFixture(t, server.Options{})
	const noise = 700
	table := strings.TrimRight(string(testenv.OSULatency(1, 1)), "\n")
	text := strings.Repeat("\x1b[1mnoise\r\n", noise) + table[:len(table)-1]
	run := f.upload(text, "")
	v := f.visitor(adminToken)
	first := v.get("/runs/"+run.ID).says("^[[1mnoise", "lines 1 to 500")
	warning := run.Warnings[slices.IndexFunc(run.Warnings, func(w model.Warning) bool { return w.Line > noise })]
	address, line, _ := strings.Cut(first.link(fmt.Sprintf("Line %d:", warning.Line)), "#")
	if row := v.get(address).first("id", line); attribute(row, "class") != "warning" || !strings.Contains(textOf(row), "8388608") {
		t.Errorf("the warning leads to %q", textOf(row))
	}
	if raw := v.get("/runs/" + run.ID + "/raw"); raw.body != text || !strings.HasPrefix(raw.header.Get("Content-Disposition"), "attachment") {
		t.Errorf("the download differs, or is not one: %v", raw.header)
	}
}

func TestAHugeUploadGivesASmallPage(t *testing.T) {
	f := newFixture(t, server.Options{})
	run := f.upload(strings.Repeat("x", 2<<20)+strings.Repeat("\nline", 200_000), "")
	reply := f.visitor(adminToken).get("/runs/"+run.ID).says("of 200,001", "2,096,152 more bytes")
	if len(reply.body) > 100<<10 {
		t.Errorf("the page has %d bytes", len(reply.body))
	}
}

func TestRunsAreFilteredAndPaged(t *testing.T) {
	f := newFixture(t, server.Options{})
	f.launch(55, 1, "system=vm&stack.ucx=1.15.0")
	f.upload(barrier(2), "system=vm&stack.ucx=1.16.0")
	f.upload("gibberish", "system=lab")
	v := f.visitor(adminToken)
	second := attribute(v.get("/runs?system=vm").first("rel", "next"), "href")
	for path, want := range map[string]int{"/runs": 50, second: 6, "/runs?status=unparsed": 1, "/runs?q=barrier": 1, "/runs?where=ucx=1.16.0": 1, "/runs?status=excluded": 0} {
		if got := strings.Count(v.get(path).wantStatus(http.StatusOK).body, `href="/runs/`); got != want {
			t.Errorf("%s lists %d runs, want %d", path, got, want)
		}
	}
}

// markup is text that would add an element or an attribute, or end a script, wherever it was not escaped.
const markup = `"'></script></title></textarea><marquee onstart=x>&amp;`

// fillWithOddities stores every kind of run, with markup wherever users' text can go.
func (f *fixture) fillWithOddities() story {
	odd := url.QueryEscape(markup)
	name := url.QueryEscape(strings.ReplaceAll(markup, "=", ""))
	story := f.tell(markup+strings.Repeat("long", 60), "label."+name+"="+odd+"&info.link=javascript:alert(1)&job="+odd)
	_, err := f.Monitor.Triage(f.t.Context(), story.finding, monitor.Triage{By: markup, Note: markup})
	check(f.t, err)
	check(f.t, f.Notes.Put(f.t.Context(), model.ReleaseNote{Component: "ucx", Version: "1.16.0", Text: markup}))
	_, err = f.Ingest.InstallPlugin(f.t.Context(), streamPlugin(), markup)
	check(f.t, err)
	for i, version := range []string{"1.15.0", "1.15.0", "1.16.0", odd} {
		f.upload(barrier(float64(i)), "system=lab&stack.openmpi=5&stack.ucx="+version)
		f.upload("STREAM", "system=lab&stack."+name+"=1&stack.ucx="+version)
	}
	f.upload(barrier(1), "system=lab&label.only=here&branch="+odd)
	f.upload(markup, "system=lab")
	f.upload("", "system=lab&exit_code=1&stack.openmpi=5&stack.ucx=1.16.0&benchmark="+odd)
	check(f.t, f.Monitor.Drain(f.t.Context()))
	return story
}

func TestEveryLinkUnderAPrefixLeadsToAPageWhereTextStaysText(t *testing.T) {
	f := newFixture(t, server.Options{PublicURL: "https://ci.example.org/bench", Banner: markup})
	f.fillWithOddities()
	f.url += "/bench"
	v := f.visitor(adminToken)
	queue, seen, kinds := []string{"/", "/runs?q=" + url.QueryEscape(markup), "/compare?head=job=" + url.QueryEscape(markup)}, map[string]bool{}, map[string]int{}
	for ; len(queue) > 0; queue = queue[1:] {
		reply := v.get(queue[0])
		if reply.status >= 400 {
			t.Errorf("%s gave %d: %.400s", queue[0], reply.status, textOf(reply.root))
		}
		if !strings.HasPrefix(reply.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'; style-src 'self';") {
			t.Errorf("%s has no strict policy", queue[0])
		}
		addresses := []string{reply.header.Get("Location")}
		if strings.HasPrefix(reply.header.Get("Content-Type"), "text/html") && reply.header.Get("Content-Disposition") == "" {
			addresses = append(addresses, reply.vetMarkup()...)
		}
		for _, address := range addresses {
			address, _, _ = strings.Cut(address, "#")
			path, prefixed := strings.CutPrefix(address, "/bench")
			if address != "" && !prefixed {
				t.Errorf("%s links to %q", queue[0], address)
			}
			// A few addresses of each shape stand for the rest.
			kind := regexp.MustCompile(`=[^&]*`).ReplaceAllString(path, "")
			if prefixed && !seen[path] && kinds[kind] < 4 && strings.Count(path, "&") < 3 {
				seen[path], queue = true, append(queue, path)
				kinds[kind]++
			}
		}
	}
	if len(seen) < 80 {
		t.Errorf("only %d addresses were found", len(seen))
	}
}

// vetMarkup fails on anything that the policy forbids or that markup made, and returns the page's links.
func (p *page) vetMarkup() (addresses []string) {
	for node := range p.root.Descendants() {
		if node.Type != html.ElementNode {
			continue
		}
		if node.Data == "marquee" || node.Data == "style" || node.Data == "script" && attribute(node, "src") == "" && attribute(node, "type") != "application/json" {
			p.t.Errorf("%s has a %s element", p.request, node.Data)
		}
		for _, a := range node.Attr {
			switch {
			case a.Key == "style" || strings.HasPrefix(a.Key, "on") || strings.Contains(a.Val, "ZgotmplZ"):
				p.t.Errorf("%s has the attribute %s=%q", p.request, a.Key, a.Val)
			case a.Key == "href" || a.Key == "src":
				addresses = append(addresses, a.Val)
			case (a.Key == "action" || a.Key == "formaction") && !strings.HasPrefix(a.Val, "/bench/"):
				p.t.Errorf("%s has a form for %q", p.request, a.Val)
			}
		}
	}
	for _, plot := range p.plots() {
		if len(plot.Runs) > 0 {
			addresses = append(addresses, plot.Runs[0].Link)
		}
	}
	return addresses
}
