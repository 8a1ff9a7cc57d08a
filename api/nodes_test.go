package api_test

import (
	"fmt"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

// uploadSweep runs all pairs of five hosts, of which one is slow.
func (s *site) uploadSweep(system, job, slow string) {
	for a := 1; a <= 5; a++ {
		for b := a + 1; b <= 5; b++ {
			hosts, factor := fmt.Sprintf("n%d,n%d", a, b), 1.0
			if strings.Contains(hosts, slow) {
				factor = 2
			}
			s.want(201, "POST /runs?system="+system+"&job="+job+"&info.hosts="+hosts, string(testenv.OSULatency(uint64(10*a+b), factor)))
		}
	}
}

func checkNodes(t *testing.T, s *site) {
	s.uploadSweep("fabric", "1", "n2")
	s.uploadSweep("fabric", "2", "n4")
	for line, want := range map[string]string{"GET /nodes": "n4", "GET /nodes?system=fabric&job=1": "n2", "GET /nodes?job=1&threshold=500": ""} {
		if sweep := testenv.JSON[model.Sweep](t, s.want(200, line, "")); strings.Join(sweep.Suspects(), ",") != want || sweep.PairCount != 10 {
			t.Errorf("%s: got %+v", line, sweep)
		}
	}
	if list := string(s.want(200, "GET /nodes?format=slurm", "").Body); list != "n4\n" {
		t.Errorf("the host list is %q", list)
	}
	if verdict := s.field("verdict", 200, "POST /nodes", "thresholds:\n  - {benchmark: osu_latency, percent: 500}\n"); verdict != "pass" {
		t.Errorf("under lenient rules the verdict is %s", verdict)
	}
	if seen := string(s.as(`"scopes": ["read"], "systems": ["vm"]`).want(200, "GET /nodes", "").Body); strings.Contains(seen, "fabric") || strings.Contains(seen, "n4") {
		t.Errorf("a token for another system sees %s", seen)
	}
}
