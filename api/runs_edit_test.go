package api_test

import (
	"fmt"
	"strings"
	"testing"

	"benchline/internal/test/testenv"
)

func TestARunKeepsTheNameOfItsFileAndItsID(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		raw := string(testenv.OSULatency(1, 1))
		id := s.field("id", 201, "POST /runs", raw, "Content-Disposition", `attachment; filename="logs/a b.txt"`)
		if again := s.field("id", 200, "POST /runs?file=renamed.txt", raw); again != id {
			t.Errorf("a renamed file is run %s, and was %s", again, id)
		}
		s.want(201, "POST /runs?file=other.txt&job=2", raw)
		s.want(200, "PATCH /runs/"+id+"?stack.ucx=1.16.0", "")
		if runs := s.list("/runs?search=LOGS/a"); len(runs) != 1 || runs[0]["file"] != "logs/a b.txt" {
			t.Errorf("the search finds %v", runs)
		}
	})
}

func TestManyRunsAreEditedWithinATokensReach(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		hidden, own := s.uploadRegression("classified"), s.uploadRegression("open")
		limited := s.as(`"scopes": ["triage"], "systems": ["open"]`)
		s.want(200, "POST /runs/"+own+"/exclude?reason=first", "")

		for cursor := ""; ; {
			reply := limited.want(200, "POST /runs/edit?excluded=false&limit=7&cursor="+cursor, `{"action": "exclude", "reason": "busy"}`)
			if cursor = testenv.JSON[struct{ Next string }](t, reply).Next; cursor == "" {
				break
			}
		}
		if left := s.list("/runs?excluded=false"); len(left) != 20 || len(s.list("/runs?excluded=true&system=open")) != 20 {
			t.Errorf("%d runs still count", len(left))
		}
		limited.want(200, "POST /runs/edit?system=open", `{"action": "exclude", "reason": "again"}`)
		reply := limited.want(200, "POST /runs/edit", fmt.Sprintf(`{"action": "include", "ids": [%q, %q]}`, hidden, own))
		if runs := testenv.JSON[struct{ Runs []struct{ Error string } }](t, reply).Runs; !strings.Contains(runs[0].Error, "there is no run") || runs[1].Error != "" {
			t.Errorf("the runs gave %v", runs)
		}
		if run := string(s.want(200, "GET /runs/"+own, "").Body); !strings.Contains(run, `"by":"admin","reason":"first"`) || strings.Contains(run, `"excluded"`) {
			t.Errorf("the restored run is %.300s", run)
		}
		limited.want(200, "POST /runs/edit?system=open", `{"action": "correct", "set": {"system": "classified"}}`)
		if kept := len(s.list("/runs?system=open")); kept != 20 {
			t.Errorf("%d runs stayed within the token's systems", kept)
		}

		s.wantRefusal(400, "name the runs", "POST /runs/edit?search=+", `{"action": "exclude"}`)
		s.wantRefusal(400, "name the runs", "POST /runs/edit?system=open", `{"action": "exclude", "ids": ["x"]}`)
		s.wantRefusal(400, "colour", "POST /runs/edit?system=open", `{"action": "correct", "set": {"colour": "red"}}`)
	})
}
