package ui_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"benchline/internal/server"
	"benchline/ui/internal/chart"
)

func colouredLines(plot chart.Plot) (names []string) {
	for _, line := range plot.Lines {
		if !line.Faint {
			names = append(names, line.Name)
		}
	}
	return names
}

func TestTheRankingPageDrawsTwentyCandidatesAndColoursAFew(t *testing.T) {
	f := newFixture(t, server.Options{})
	v := f.visitor(adminToken)
	v.get("/rank").says("Nothing to rank yet")
	v.get("/scaling").says("Scaling needs launches").omits("No run matches", "Apply")
	for i := range 20 {
		f.launch(5, 1+float64(i)/2, fmt.Sprint("label.algorithm=<b>", i))
	}
	f.launch(1, 1, "label.algorithm=lone&system=other")
	page := v.get("/rank").says("Ranking by algorithm", "<b>0 is among the best at every size", "Tuning table", "algorithm=<b>0", "No launches of lone", "Not ranked")
	for _, plot := range page.plots() {
		if len(plot.Lines) != 20 || len(colouredLines(plot)) != 6 {
			t.Errorf("%s has %d lines, with %q in colour", plot.Title, len(plot.Lines), colouredLines(plot))
		}
	}
	if names := colouredLines(v.get("/rank?line=<b>19").plots()[0]); !slices.Contains(names, "<b>19") || len(names) != 6 {
		t.Errorf("after picking the last candidate, %q are in colour", names)
	}
	for _, cell := range page.find("class", "better") {
		if cell.Data == "td" && strings.HasSuffix(textOf(cell), "×") {
			t.Errorf("a candidate that is %s looks as good as the best", attribute(cell, "title"))
		}
	}
	v.get("/rank?ignore=ucx").wantStatus(400).says("label.ucx").first("name", "by")
	v.get("/rank?format=csv").wantStatus(200)
}

func TestScalingShowsOnItsPageInAComparisonAndInAFinding(t *testing.T) {
	f := newFixture(t, server.Options{})
	v := f.visitor(adminToken)
	for i, slowdown := range []float64{1, 1.4, 1.8, 2.6} {
		nodes := 2 << i
		f.launch(8, 1, fmt.Sprintf("stack.ucx=1.15.0&label.nodes=%d&param.ranks=%d", nodes, 8*nodes))
		f.launch(8, slowdown, fmt.Sprintf("stack.ucx=1.16.0&label.nodes=%d&param.ranks=%d", nodes, 8*nodes))
	}
	check(t, f.Monitor.Drain(t.Context()))
	v.get("/findings").says("by count, ", "% at 4 nodes, ", "% at 16")
	v.get("/findings/"+f.onlyFinding().ID).says("The loss grows with the count", " at 2 nodes, ")

	page := v.get("/scaling?sizes=1KiB").says("at 1 KiB", "16 nodes")
	if plots := page.plots(); len(plots) != 1 || len(plots[0].Steps) != 4 || !slices.Equal(colouredLines(plots[0]), []string{"UCX 1.15.0", "UCX 1.16.0"}) {
		t.Errorf("the plots are %+v", plots)
	}
	for _, link := range page.find("class", "button") {
		if textOf(link) == "Test whether the gap grows" {
			v.get(attribute(link, "href")).says("The loss grows with the count", " at 2 nodes")
			return
		}
	}
	t.Error("the page does not link to the comparison")
}
