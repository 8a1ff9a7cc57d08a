package ui_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"benchline/internal/server"
)

func TestTheNodesPageMapsASweepByGroupAndOpensItsRuns(t *testing.T) {
	f := newFixture(t, server.Options{})
	admin := f.visitor(adminToken)
	admin.get("/nodes").wantStatus(http.StatusOK).says("No sweep to show")

	hosts := []string{"a1", "b1", "a2", "b2", "a3", "b3", "a<i>4"}
	runs := map[string]string{}
	for i, a := range hosts {
		for k, b := range hosts[:i] {
			microseconds := 2 + float64(i+k)/500
			if a[0] != b[0] {
				microseconds++
			}
			if a == hosts[6] {
				microseconds += 2
			}
			runs[a+b] = f.upload(barrier(microseconds), fmt.Sprintf("system=lab&job=7&info.hosts=%s", url.QueryEscape(a+","+b))).ID
		}
	}
	shown := admin.get("/nodes").wantStatus(http.StatusOK).says("a<i>4 is slow; the nodes form 2 groups", "--exclude=a<i>4", "slow with 6 of 6 partners")
	var order []string
	for _, heading := range shown.find("scope", "row") {
		order = append(order, textOf(heading))
	}
	if got := strings.Join(order, " "); got != "a1 a2 a3 a<i>4 b1 b2 b3" {
		t.Errorf("the map's rows are %s", got)
	}
	if cells := shown.find("href", "/runs/"+runs["b2a1"]); len(cells) != 2 || !strings.HasPrefix(attribute(cells[0].Parent, "title"), "a1 ↔ b2") {
		t.Errorf("%d cells open the run of a1 and b2", len(cells))
	}
	finding := admin.get("/findings/"+f.onlyFinding().ID).wantStatus(http.StatusOK).says("Node a<i>4 is slow", "See the sweep")
	admin.get(attribute(finding.first("id", "sweep"), "href")).says("a<i>4 is slow")
	for _, format := range []string{"csv", "html", "markdown"} {
		if export := admin.get("/nodes?format=" + format).wantStatus(http.StatusOK); !strings.Contains(export.body, "lab") || !strings.Contains(export.header.Get("Content-Disposition"), "lab") {
			t.Errorf("the %s of the sweep is %.600s", format, export.body)
		}
	}
	admin.get("/nodes?threshold=x").wantStatus(http.StatusBadRequest).says("give a percentage", "Apply")

	// The link of a report still opens its own sweep after a later one.
	_, link, _ := strings.Cut(admin.get("/nodes?format=markdown").says("Ended").body, "/nodes")
	link, _, _ = strings.Cut(link, ")")
	for _, pair := range []string{"c1,c2", "c2,c3", "c1,c3"} {
		f.upload(barrier(2), "system=lab&job=8&info.hosts="+pair)
	}
	admin.get("/nodes").says("job 8")
	admin.get("/nodes"+link).says("job 7", "21 pairs")
}

func TestACellOpensItsOwnTableOfALongLog(t *testing.T) {
	f := newFixture(t, server.Options{})
	var log string
	for a := range 6 {
		for b := range a {
			log += fmt.Sprintf("+ mpirun -np 2 --host n%d,n%d osu_barrier\n%s", b, a, barrier(2+float64(a)/100))
		}
	}
	link := "/runs/" + f.upload(log, "system=lab").ID + "?table=14"
	admin := f.visitor(adminToken)
	if title := attribute(admin.get("/nodes").first("href", link).Parent, "title"); !strings.HasPrefix(title, "n4 ↔ n5") {
		t.Errorf("the last table's cell is %q", title)
	}
	admin.get(link).says("n4, n5", "table 15 of 15").omits("n0, n1")
}
