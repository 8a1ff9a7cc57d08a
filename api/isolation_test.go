package api_test

import (
	"regexp"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

// answer gives the body of a reply, whatever its status.
func (s *site) answer(line, body string) string {
	s.t.Helper()
	reply, err := s.Try(api(line), []byte(body))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(reply.Body)
}

func TestAnotherSystemChangesNoAnswerToARestrictedToken(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		s.uploadRegression("open")
		s.want(200, "PUT /rules", "floors:\n  - {benchmark: osu_bw, at_least: 1}\n")
		tokens := []*site{s.as(`"scopes": ["triage"], "systems": ["open"]`), s.as(`"scopes": ["triage"], "systems": ["open", "other"]`)}
		ofSystems := regexp.MustCompile(`(?m)^benchline_(runs|findings|last_upload).*`)
		answers := func() map[string]string {
			if err := s.server.Site().Monitor.Drain(t.Context()); err != nil {
				t.Fatal(err)
			}
			all := map[string]string{}
			for _, limited := range tokens {
				all[limited.Token+" metrics"] = strings.Join(ofSystems.FindAllString(limited.answer("GET /metrics", ""), -1), "\n")
				for _, path := range []string{
					"/points", "/points?format=jsonl", "/points?where=system=classified", "/points?label.nic=secret", "/runs?search=secret", "/rules",
					"/nodes", "/nodes?job=7", "/nodes?benchmark=nothing", "/scaling", "/scaling?benchmark=nothing", "/scaling?by=system",
					"/ranking?by=ucx", "/ranking?by=label.nic", "/ranking?by=system&benchmark=nothing", "/ranking?by=ucx&where=system=classified",
					"/compare?head=ucx=1.10.0&ignore=system", "/compare?head=system=classified&base=system=open", "/matrix?rows=ucx&columns=system",
				} {
					all[limited.Token+" "+path] = limited.answer("GET "+path, "")
				}
				all[limited.Token+" edit"] = limited.answer("POST /runs/edit?where=ucx=1.10.0", `{"action": "exclude", "dry_run": true}`)
			}
			return all
		}
		before := answers()
		s.uploadRegression("classified")
		s.want(201, "POST /runs?system=classified&stack.ucx=1.10.0", "UCX_LOG_BUFFER=1K\nUCX_RNDV_THRESH=77\n")
		s.want(201, "POST /runs?system=classified&stack.ucx=1.10.0&benchmark=osu_latency&exit_code=139", "Segmentation fault\n")
		for i, pair := range []string{"a,b&param.ranks=2", "a,c&param.ranks=4", "b,c&param.ranks=8"} {
			s.want(201, "POST /runs?system=classified&label.nic=secret&job=7&info.hosts="+pair, string(testenv.OSULatency(uint64(i), 1)))
		}
		for question, after := range answers() {
			if after != before[question] {
				t.Errorf("%s was\n%.400s\nand has become\n%.400s", question, before[question], after)
			}
		}
	})
}

func TestWhatIsOutOfReachCannotBeToldFromWhatDoesNotExist(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		run := s.uploadRegression("classified")
		if err := s.server.Site().Monitor.Drain(t.Context()); err != nil {
			t.Fatal(err)
		}
		limited := s.as(`"scopes": ["triage"], "systems": ["open"]`)
		for id, requests := range map[string][][2]string{
			run:                                    {{"GET /runs/ID"}, {"GET /runs/ID/internals"}, {"POST /runs/edit", `{"action": "include", "ids": ["ID"]}`}},
			s.list("/series?")[0]["id"].(string):   {{"GET /series/ID/trend"}, {"GET /ranking?by=ucx&series=ID"}},
			s.list("/findings?")[0]["id"].(string): {{"GET /findings/ID/diagnosis"}, {"PUT /findings/ID/diagnosis", "text"}},
		} {
			for _, request := range requests {
				ask := func(id string) string {
					answer := limited.answer(strings.ReplaceAll(request[0], "ID", id), strings.ReplaceAll(request[1], "ID", id))
					return strings.ReplaceAll(answer, id, "ID")
				}
				if hidden, absent := ask(id), ask(strings.Repeat("f", len(id))); hidden != absent {
					t.Errorf("%s answers\n%sif it is hidden, and\n%sif it is absent", request[0], hidden, absent)
				}
			}
		}
	})
}

func TestUploadingAgainShowsNothingOfWhereARunWasMoved(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		limited, raw := s.as(`"scopes": ["upload"], "systems": ["open"]`), string(testenv.OSULatency(1, 1))
		id := limited.field("id", 201, "POST /runs?system=open", raw)
		s.want(200, "PATCH /runs/"+id+"?system=classified&label.nic=secret", "")
		again := limited.want(200, "POST /runs?system=open", raw)
		if run := testenv.JSON[model.Run](t, again); run.ID != id || regexp.MustCompile("classified|secret").Match(again.Body) {
			t.Errorf("the receipt is %.300s", again.Body)
		}
	})
}
