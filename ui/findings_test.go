package ui_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"benchline/internal/model"
	"benchline/internal/server"
	"benchline/internal/site/monitor"
	"benchline/storage"
)

func (f *fixture) note(finding, text string) {
	f.t.Helper()
	_, err := f.Monitor.Triage(f.t.Context(), finding, monitor.Triage{By: "admin", Note: text})
	check(f.t, err)
}

func (f *fixture) exclude(runs ...*model.Run) {
	f.t.Helper()
	for _, run := range runs {
		_, err := f.Ingest.Exclude(f.t.Context(), run.ID, "admin", "a busy node")
		check(f.t, err)
	}
	check(f.t, f.Monitor.Drain(f.t.Context()))
}

func (f *fixture) onlyFinding() *model.Finding {
	f.t.Helper()
	check(f.t, f.Monitor.Drain(f.t.Context()))
	findings, _, err := f.Store.Findings(f.t.Context(), storage.FindingFilter{}, storage.Page{})
	if err != nil || len(findings) != 1 {
		f.t.Fatalf("got %d findings (%v), want one", len(findings), err)
	}
	return findings[0]
}

func TestLaterNotesDoNotDisplaceTheFirst(t *testing.T) {
	f := newFixture(t, server.Options{})
	story := f.tell("vm", "")
	for i := range 5 {
		f.note(story.finding, fmt.Sprint("Remark ", i+1))
	}
	v := f.visitor(adminToken)
	for _, path := range []string{"/", "/series/" + story.series, comparison} {
		v.get(path).says("Remark 1", "2 more notes", "Remark 4", "Remark 5").omits("Remark 2", "Remark 3")
	}
}

func TestOldFailuresDoNotCrowdAFindingOffItsTrend(t *testing.T) {
	f := newFixture(t, server.Options{})
	story := f.tell("vm", "")
	for i := range 120 {
		old := &model.Finding{ID: fmt.Sprint("old", i), Kind: model.FailureFinding, State: model.Resolved, System: "vm", Severity: 1000}
		check(t, f.Store.SaveFinding(t.Context(), old))
	}
	f.visitor(adminToken).get("/series/" + story.series).says("since UCX 1.16.0")
}

func TestAWithdrawnFindingLeavesNoChangePoint(t *testing.T) {
	f := newFixture(t, server.Options{})
	var slow []*model.Run
	for range 10 {
		f.launch(1, 1, "stack.ucx=1.15.0")
		slow = append(slow, f.launch(1, 2, "stack.ucx=1.16.0"))
	}
	v, path := f.visitor(adminToken), "/series/"+f.onlyFinding().Series[0].ID
	v.get(path).says("UCX 1.15.0 → 1.16.0")
	f.exclude(slow...)
	f.launch(10, 1, "stack.ucx=1.16.0")
	check(t, f.Monitor.Drain(t.Context()))
	v.get(path).omits("slower from", "; a change point")
}

func TestAFindingsSmallChartForgetsAnExcludedRun(t *testing.T) {
	f := newFixture(t, server.Options{})
	f.launch(12, 1, "")
	outlier := f.launch(1, 9, "")
	f.launch(2, 1, "")
	f.upload("", "exit_code=1&benchmark=osu_latency")
	f.onlyFinding()
	v := f.visitor(adminToken)
	drawn := func() string {
		var svg strings.Builder
		check(t, html.Render(&svg, v.get("/").first("class", "spark")))
		return svg.String()
	}
	before := drawn()
	if f.exclude(outlier); drawn() == before {
		t.Error("the chart still shows the excluded run")
	}
}

func TestAFindingsChartsKeepToItsMPI(t *testing.T) {
	f := newFixture(t, server.Options{})
	for _, slowdown := range []float64{1, 2} {
		f.launch(15, slowdown, "stack.openmpi=4.1.6")
		f.launch(10, 5, "stack.mpich=4.3")
	}
	finding, v := f.onlyFinding(), f.visitor(adminToken)
	page := v.get("/findings/" + finding.ID)
	if drawn := len(page.plots()[0].Runs); drawn != 30 {
		t.Errorf("the finding's chart has %d launches, want Open MPI's 30", drawn)
	}
	for _, button := range page.find("class", "button") {
		if textOf(button) != "Trend" {
			continue
		}
		if trend := v.get(attribute(button, "href")).plots()[0]; len(trend.Runs) != 30 || len(trend.Marks) != 1 {
			t.Errorf("the finding's trend has %d launches and the marks %v", len(trend.Runs), trend.Marks)
		}
	}
	if marks := v.get("/series/" + finding.Series[0].ID + "?by=time&mpi=mpich").plots()[0].Marks; len(marks) > 0 {
		t.Errorf("MPICH's trend has Open MPI's marks %v", marks)
	}
}

func TestARefusedTriageDoesNotOfferToUndoAnothersWork(t *testing.T) {
	f := newFixture(t, server.Options{})
	story := f.tell("vm", "")
	_, err := f.Monitor.Triage(t.Context(), story.finding, monitor.Triage{State: model.Expected, Link: new("https://bugs.example.org/1")})
	check(t, err)
	again := f.visitor(adminToken).post("/findings/"+story.finding, "state", "open", "was.state", "open", "link", "", "was.link", "", "note", strings.Repeat("long ", 2000))
	if again.wantStatus(http.StatusRequestEntityTooLarge); !strings.Contains(again.body, `value="expected" checked`) || again.field("link") != "https://bugs.example.org/1" {
		t.Errorf("sending the form again would reopen the finding, or remove its link %q", again.field("link"))
	}
}
