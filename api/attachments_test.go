package api_test

import (
	"fmt"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

func checkAttachments(t *testing.T, s *site, run string) {
	s.wantRefusal(400, "holds no configuration", "POST /attachments", "hello\n")
	s.want(200, "POST /attachments", "UCX_LOG_BUFFER=1K\n")
	if reply := strings.TrimSpace(string(s.want(200, "GET /runs/"+run+"/internals", "").Body)); reply != "{}" {
		t.Errorf("a run that names no attachment has the internals %s", reply)
	}
}

func TestChoicesAndAttachedSettingsReachComparisonsAndFindings(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		var run string
		var configurations []string
		for side, threshold := range []int{8192, 256} {
			configuration := fmt.Sprintf("UCX_LOG_BUFFER=1K\nUCX_RNDV_THRESH=%d\n", threshold)
			configurations = append(configurations, configuration)
			table := fmt.Sprintf("# | c intra-node cfg#1 | tagged message by ucp_tag_send* from host memory |\n# | 0..%d | eager short | sysv/memory |\n# | %d..inf | rendezvous | cma/memory |\n", threshold-1, threshold)
			for i := 10 * side; i < 10*side+10; i++ {
				query := fmt.Sprintf("stack.ucx=1.%d.0&time=2026-01-%02dT00:00:00Z&job=%d&info.configuration=%s", 9+side, i+1, i/5, model.AttachmentID([]byte(configuration)))
				run = s.field("id", 201, "POST /runs?"+query, table+string(testenv.OSULatency(uint64(i), float64(1+side))))
			}
		}
		compare := func() model.Comparison {
			return testenv.JSON[model.Comparison](t, s.want(200, "GET /compare?head=ucx=1.10.0", ""))
		}
		if early := compare(); len(early.Settings) > 0 {
			t.Errorf("before the attachments, the settings are %v", early.Settings)
		}
		for _, text := range configurations {
			s.want(200, "POST /attachments", text)
		}
		if got := compare().Settings; len(got) != 1 || got[0].Setting != "UCX_RNDV_THRESH" || *got[0].Head != "256" {
			t.Errorf("the settings are %v", got)
		}
		if err := s.server.Site().Monitor.Drain(t.Context()); err != nil {
			t.Fatal(err)
		}
		const explanation = `"from":256,"to":4096,"base":"eager short","head":"rendezvous"`
		for line, want := range map[string]string{
			"GET /compare?head=ucx=1.10.0": explanation, "GET /findings?kind=regression": explanation, "GET /runs/" + run + "/internals": `"UCX_RNDV_THRESH":"256"`,
			"GET /compare?head=ucx=1.10.0&format=markdown": "from 256 B to 4 KiB, eager short became rendezvous",
		} {
			if reply := string(s.want(200, line, "").Body); !strings.Contains(reply, want) {
				t.Errorf("%s lacks %s: %.600s", line, want, reply)
			}
		}
	})
}

func TestAConfigurationUploadedByItselfSpeaksForItsStack(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		for i := range 10 {
			s.want(201, fmt.Sprintf("POST /runs?system=a&stack.ucx=1.%d.0&stack.openmpi=4.1.6&job=%d", 9+i/5, i/5), string(testenv.OSULatency(uint64(i), float64(1+i/5))))
		}
		describe := func(query, depth string) string {
			return s.field("id", 201, "POST /runs?"+query, "UCX_LOG_BUFFER=1K\nUCX_DEPTH="+depth+"\n")
		}
		want := func(when, change string) {
			got := ""
			for _, c := range testenv.JSON[model.Comparison](t, s.want(200, "GET /compare?head=ucx=1.10.0", "")).Settings {
				got += *c.Base + ">" + *c.Head
			}
			if got != change {
				t.Errorf("%s, the change is %q", when, got)
			}
		}
		describe("system=a&stack.ucx=1.9.0", "64")
		describe("system=b&stack.ucx=1.10.0", "1")
		describe("system=a&stack.ucx=1.10.0&label.UCX_DEPTH=2", "2")
		describe("system=a&stack.ucx=1.10.0&commit=abc", "3")
		describe("system=a", "4")
		want("with none that fits head", "")
		describe("system=a&stack.ucx=1.10.0&time=2020-01-02T00:00:00Z", "256")
		describe("system=a&stack.ucx=1.10.0&time=2020-01-01T00:00:00Z", "5")
		want("by the stack", "64>256")
		own := describe("system=a&job=1", "512")
		want("by the job", "64>512")
		s.want(204, "DELETE /runs/"+own, "")
		want("after a deletion", "64>256")
		if got := testenv.JSON[model.Comparison](t, s.want(200, "GET /compare?head=ucx=1.10.0", "")); len(got.Failed)+len(got.Missing)+len(got.Notes) > 0 {
			t.Errorf("a description shows as %v, %v, %q", got.Failed, got.Missing, got.Notes)
		}
	})
}

func checkDiagnosis(t *testing.T, s *site, finding string) {
	result := model.Comparison{Diagnosis: &model.Diagnosis{Outcome: model.Explained, Summary: "The cause is X."}, Causes: []model.Cause{{Setting: "X", Confirmed: true}}}
	markdown := "### Regression\n\n" + result.DiagnosisComment() + "\n"
	s.want(404, "GET "+finding+"/diagnosis", "")
	s.wantRefusal(400, "not a whole report", "PUT "+finding+"/diagnosis", markdown[:len(markdown)-20])
	s.want(200, "PUT "+finding+"/diagnosis", markdown)
	got := testenv.JSON[model.Finding](t, s.want(200, "GET "+finding, "")).Diagnosis
	if got == nil || got.Summary != "The cause is X." || got.By != "admin" || !got.Causes[0].Confirmed || string(s.want(200, "GET "+finding+"/diagnosis", "").Body) != markdown {
		t.Errorf("the diagnosis is %+v", got)
	}
}
