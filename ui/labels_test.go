package ui_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/server"
	"benchline/internal/site/auth"
	"benchline/internal/site/monitor"
	"benchline/internal/test/testenv"
)

// waitForChanges loads a trend until the search for its change points has ended.
func (v *visitor) waitForChanges(path string) (reply *page) {
	v.t.Helper()
	testenv.Eventually(v.t, "change points are known", func() bool {
		reply = v.get(path)
		return !strings.Contains(reply.body, "still running")
	})
	return reply
}

// link returns the address of the first link with a text.
func (p *page) link(text string) string {
	p.t.Helper()
	for node := range p.root.Descendants() {
		if node.Data == "a" && textOf(node) == text {
			return attribute(node, "href")
		}
	}
	p.t.Fatalf("%s has no link %q", p.request, text)
	return ""
}

func (v *visitor) follow(p *page) *page {
	v.t.Helper()
	return v.get(p.wantStatus(http.StatusSeeOther).header.Get("Location"))
}

func TestMarksAndOutlinesBelongToTheLaunchesOnView(t *testing.T) {
	f := newFixture(t, server.Options{})
	story := f.tell("vm", "")
	for _, ucx := range []string{"1.15.0", "1.16.0"} {
		f.launch(10, 1, "system=vm&stack.openmpi=5.0.3&stack.ucx="+ucx)
	}
	check(t, f.Monitor.Drain(t.Context()))
	v, trend := f.visitor(adminToken), "/series/"+story.series
	elsewhere := v.waitForChanges(trend + "?by=ucx&stack.openmpi=5.0.3").link("show it")
	for path, marked := range map[string]bool{
		trend + "?by=ucx&stack.openmpi=4.1.6": true, trend + "?by=time&stack.openmpi=4.1.6": true, elsewhere: true,
		v.get("/findings/" + story.finding).link("Trend"): true,
		v.get(comparison).link("Trend of this series"):    true,
		trend + "?by=ucx&stack.openmpi=5.0.3":             false,
		trend + "?by=time&stack.openmpi=5.0.3":            false,
		trend + "?by=time&stack.ucx=1.15.0":               false,
		trend + "?by=time&stack.ucx=1.16.0":               false,
		trend + "?by=ucx&where=openmpi=5.0.3":             false,
	} {
		reply := v.get(path)
		hasMark := strings.Contains(fmt.Sprint(reply.plots()[0].Marks), "slower from 256 B to 4 KiB")
		if outlined := strings.Contains(reply.body, "; a change point"); hasMark != marked || outlined != marked {
			t.Errorf("%s has a mark (%t) and outlines (%t), want %t", path, hasMark, outlined, marked)
		}
	}
	v.get(trend+"?by=time").says("Several versions of Open MPI and UCX are pooled", "seen in Open MPI 4.1.6, UCX 1.16.0")
	v.get(trend + "?by=time&stack.ucx=1.15.0&stack.openmpi=4.1.6").omits("are pooled")
}

func TestVersionsThatTookTurnsMakeNoStepInTime(t *testing.T) {
	f := newFixture(t, server.Options{})
	var series string
	for range 10 {
		f.launch(1, 1, "stack.ucx=1.15.0")
		series = f.launch(1, 2, "stack.ucx=1.16.0").Curves()[0].Series.ID
	}
	v := f.visitor(adminToken)
	byTime := v.waitForChanges("/series/"+series+"?by=time").omits("; a change point", "4 KiB · UCX")
	if marks := v.get(byTime.link("show it")).plots()[0].Marks; len(marks) != 1 {
		t.Errorf("by version, the marks are %v", marks)
	}
}

func TestAHeatMapSaysWhenItsMediansMoveByLuck(t *testing.T) {
	f := newFixture(t, server.Options{})
	var series string
	// Launches are either quick or twice as slow. Most of base's are quick, and most of head's are not.
	for version, slow := range map[string]int{"1.15.0": 36, "1.16.0": 44} {
		for i := range 80 {
			value := map[string]float64{"1.15.0": 10, "1.16.0": 30}[version] * (1 + float64(i)/800)
			if i*7%80 < slow {
				value *= 2
			}
			series = f.upload(barrier(value), "stack.openmpi=4&stack.ucx="+version).Curves()[0].Series.ID
		}
	}
	v := f.visitor(adminToken)
	v.get("/series/" + series + "?by=ucx").says("The launches of 1.15.0, 1.16.0 scatter widely")
	v.get("/series/" + f.tell("vm", "").series).omits("scatter widely")
	v.get(comparison + "&system=vm").omits("The medians alone")
	v.get("/matrix?system=vm").says("Regression").omits("edians alone")
	v.get("/matrix?system=default").says("medians alone: ", "The first figure weighs every launch")
}

func TestEveryExportStandsAlone(t *testing.T) {
	f := newFixture(t, server.Options{})
	_, err := f.Monitor.Triage(t.Context(), f.tell("vm", "").finding, monitor.Triage{By: "admin", Note: "Only while\nwarming up."})
	check(t, err)
	v := f.visitor(adminToken)
	for _, prefix := range []string{"", "/api/v1"} {
		for format, extension := range map[string]string{"csv": "csv", "markdown": "md", "html": "html"} {
			reply := v.send(http.MethodGet, prefix+comparison+"&format="+format, nil, "Authorization", "Bearer "+adminToken)
			reply.says("ucx=1.15.0", "ucx=1.16.0", "Only while warming up.")
			if name := reply.header.Get("Content-Disposition"); !strings.HasSuffix(name, "=vm_osu_latency_ucx-1.16.0_vs_ucx-1.15.0."+extension) {
				t.Errorf("%s is named %s", reply.request, name)
			}
		}
	}
	for _, format := range []string{"csv", "markdown", "html"} {
		v.get("/rank?by=ucx&format="+format).says("1.16.0", "Only while warming up.")
	}
	rows, err := csv.NewReader(strings.NewReader(v.get(comparison + "&format=csv").body)).ReadAll()
	check(t, err)
	var regressed []string
	for _, row := range rows[1:] {
		cell := func(column string) string { return row[slices.Index(rows[0], column)] }
		if cell("verdict") != "pass" {
			regressed = append(regressed, cell("size")+" "+cell("verdict"))
		}
		if cell("base_name") != "ucx=1.15.0" || cell("head_stack") != "openmpi=4.1.6, ucx=1.16.0" || cell("series_verdict") != "regression" {
			t.Errorf("a row is %q", row)
		}
	}
	if got := strings.Join(regressed, ", "); got != "256 regression, 512 regression, 1024 regression, 2048 regression, 4096 regression" {
		t.Errorf("the rows that do not pass are %s", got)
	}
}

func TestTheExportsOfManyNameTheirSeriesAndKeepItsNotes(t *testing.T) {
	f := newFixture(t, server.Options{})
	for _, nodes := range []string{"2", "4"} {
		f.launch(5, 1, "system=vm&label.algorithm=ring&stack.ucx=1.15.0&label.nodes="+nodes)
		f.launch(5, 2, "system=vm&label.algorithm=tree&stack.ucx=1.16.0&label.nodes="+nodes)
	}
	f.launch(5, 2, "system=vm&label.algorithm=tree&stack.ucx=1.14.0&label.nodes=2")
	v := f.visitor(adminToken)
	for _, format := range []string{"csv", "markdown", "html"} {
		v.get("/rank?by=label.algorithm&format="+format).says("The candidates also differ in stack.ucx", "the launches of tree (UCX 1.1")
	}
	for path, want := range map[string]string{"/rank?format=csv": "vm_osu_latency_ranking_ucx.csv", "/scaling?format=csv": "vm_osu_latency_scaling.csv"} {
		if name := v.get(path).header.Get("Content-Disposition"); !strings.HasSuffix(name, "="+want) {
			t.Errorf("%s is named %s", path, name)
		}
	}
	f.upload(barrier(2), "system=vm")
	v.get("/scaling?format=csv").says("1 other series did not run at two")
}

func TestAFindingSaysWhyItsChartHasAnotherFigure(t *testing.T) {
	f := newFixture(t, server.Options{})
	path, v := "/findings/"+f.tell("vm", "").finding, f.visitor(adminToken)
	v.get(path).omits("so the two differ")
	f.launch(10, 1, "system=vm&stack.openmpi=4.1.6&stack.ucx=1.17.0")
	check(t, f.Monitor.Drain(t.Context()))
	f.launch(20, 3, "system=vm&stack.openmpi=4.1.6&stack.ucx=1.16.0")
	v.get(path).says("was 99% slower", "2.9× slower", "so the two differ")
}

func TestVersionsThatBeganTogetherShareAMark(t *testing.T) {
	f := newFixture(t, server.Options{})
	var series string
	for range 3 {
		for _, version := range []string{"1.14.0", "1.15.0", "1.16.0", "1.17.0"} {
			series = f.launch(1, 1, "stack.ucx="+version).Curves()[0].Series.ID
		}
		f.clock = f.clock.Add(10 * time.Minute)
	}
	f.launch(2, 1, "stack.ucx=1.18.0")
	var labels []string
	for _, mark := range f.visitor(adminToken).get("/series/" + series + "?by=time").plots()[0].Marks {
		labels = append(labels, mark.Label)
	}
	if want := []string{"3 new versions", "UCX 1.18.0"}; !slices.Equal(labels, want) {
		t.Errorf("the marks are %q, want %q", labels, want)
	}
}

func TestAComparisonLinksToItsOwnRuns(t *testing.T) {
	f := newFixture(t, server.Options{})
	f.tell("vm", "")
	const old = "system=vm&stack.openmpi=4.1.6&stack.ucx=1.15.0"
	f.launch(3, 1, old+"&branch=fix")
	f.launch(4, 1, old+"&label.UCX_TLS=tcp")
	v := f.visitor(adminToken)
	for path, want := range map[string][2]int{
		comparison: {10, 10},
		"/compare?base=ucx=1.15.0&head=branch=fix":                       {10, 3},
		"/compare?base=ucx=1.15.0,label.UCX_TLS=&head=label.UCX_TLS=tcp": {10, 4},
	} {
		for i, side := range []string{"base", "head"} {
			if got := strings.Count(v.get(v.get(path).link("Runs of "+side)).body, `href="/runs/`); got != want[i] {
				t.Errorf("%s leads to %d runs of %s, want %d", path, got, side, want[i])
			}
		}
	}
}

func TestAFindingThatIsOverSaysHow(t *testing.T) {
	f := newFixture(t, server.Options{})
	fixed, withdrawn := f.tell("vm", ""), f.tell("lab", "")
	v := f.visitor(adminToken)
	v.post("/findings/"+fixed.finding, "state", "acknowledged")
	v.get(v.get("/findings").link("Acknowledged")).says("vm ·").omits("lab ·")

	f.launch(10, 1, "system=vm&stack.openmpi=4.1.6&stack.ucx=1.17.0")
	const runs = "/runs?system=lab&where=ucx=1.16.0"
	asked := v.post(runs, "which", "all", "action", "exclude", "reason", "A busy node").says("Exclude 10 runs?")
	v.follow(v.post(runs, "id", asked.field("id"), "action", "exclude", "reason", asked.field("reason"))).says("The runs are excluded")
	check(t, f.Monitor.Drain(t.Context()))
	v.get("/series/" + fixed.series).says("fixed in UCX 1.17.0")
	for _, path := range []string{"/findings/" + withdrawn.finding, "/findings?state=resolved"} {
		v.get(path).says("osu_latency seemed 2", "withdrawn").omits("osu_latency is ")
	}
}

func TestTimesAreTakenAsPrintedAndAMistakeKeepsItsForm(t *testing.T) {
	f := newFixture(t, server.Options{})
	var series string
	for _, when := range []string{"2026-03-01T10:00:30Z", "2026-03-01T10:01:30Z", "2026-03-02T10:00:30Z"} {
		at, err := model.ParseTime(when)
		check(t, err)
		f.clock = at
		series = f.launch(1, 1, "").Curves()[0].Series.ID
	}
	v, trend := f.visitor(adminToken), "/series/"+series+"?by=time&"
	for zoom, want := range map[string]int{"from=2026-03-01 10:01": 2, "to=2026-03-01 10:01 UTC": 2, "from=2 Mar 2026": 1, "to=1 Mar": 2, "from=1 Mar 10:01&to=2026-03-01": 1} {
		if got := len(v.get(trend + strings.ReplaceAll(zoom, " ", "+")).wantStatus(http.StatusOK).plots()[0].Runs); got != want {
			t.Errorf("%s draws %d launches, want %d", zoom, got, want)
		}
	}
	if got := strings.Count(v.get("/runs?where=since=2026-03-01+10:01+UTC").body, `href="/runs/`); got != 2 {
		t.Errorf("%d runs are listed, want 2", got)
	}
	v.get("/compare?base=until=2026-03-01+10:01&head=since=2026-03-01+10:01").wantStatus(http.StatusOK)
	for path, field := range map[string]string{trend + "to=soon": "to", "/runs?where=soon": "where", "/compare?head=soon": "head", "/compare?head=ucx=1&threshold=soon": "threshold"} {
		reply := v.get(path).wantStatus(http.StatusBadRequest)
		if named := attribute(reply.first("id", "problem"), "data-field"); named != field || reply.field(field) != "soon" {
			t.Errorf("%s names %q, and keeps %q", path, named, reply.field(field))
		}
	}
}

func TestAnotherSystemGetsAxesAndABaseThatItHas(t *testing.T) {
	f := newFixture(t, server.Options{})
	f.tell("vm", "")
	f.launch(1, 1, "system=lab&stack.mpich=4&stack.libfabric=1")
	asked := url.Values{"was": {"ucx openmpi"}, "rows": {"ucx"}, "columns": {"openmpi"}, "base": {"openmpi=4.1.6,ucx=1.16.0"}, "system": {"lab"}}
	if got := f.visitor(adminToken).get("/matrix?" + asked.Encode()).header.Get("Location"); got != "/matrix?columns=mpich&rows=libfabric&system=lab" {
		t.Errorf("the matrix goes on to %s", got)
	}
}

func TestTheLogoLeadsToAPageThatTheVisitorMayOpen(t *testing.T) {
	f := newFixture(t, server.Options{})
	v := f.visitor(f.token(auth.Grant{Scopes: []auth.Scope{auth.Upload}}))
	v.get(v.get("/upload").link("Benchline")).wantStatus(http.StatusOK)
}
