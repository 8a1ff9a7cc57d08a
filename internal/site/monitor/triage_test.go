package monitor

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"benchline/internal/model"
)

func (l *lab) regress() (*model.Finding, []*model.Run) {
	l.t.Helper()
	runs := append(l.launch(8, 1, "ucx=1.15.0"), l.launch(8, 2, "ucx=1.16.0")...)
	return l.expect("open regression: *")[0], runs
}

func (l *lab) triage(id string, triage Triage) *model.Finding {
	l.t.Helper()
	finding, err := l.Triage(l.t.Context(), id, triage)
	l.check(err)
	return finding
}

func TestTriageSurvivesAReparseThatRenamesTheSeries(t *testing.T) {
	for name, head := range map[string]string{"regression": "ucx=1.16.0", "drift": "ucx=1.15.0"} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.hook()
			runs := append(l.launch(10, 1, "ucx=1.15.0"), l.launch(10, 2, head)...)
			id := l.expect("open " + name + ": *")[0].ID
			before := l.triage(id, Triage{By: "ada", State: model.Expected, Note: "Known", Link: new("https://bugs.example.org/1")})
			for _, run := range runs {
				l.edit([]*model.Run{run}, func(run *model.Run) { run.Tables[0].Params = map[string]string{"ranks": "2"} })
				l.findings()
			}
			after := l.expect("expected " + name + ": osu_latency (ranks=2) *")[0]
			if after.ID != id || after.Link != before.Link || len(after.Series) != 1 || after.Series[0].ID == before.Series[0].ID {
				t.Errorf("before: %+v\nafter: %+v", before, after)
			}
			if diff := cmp.Diff(before.History, after.History); diff != "" {
				t.Errorf("the history changed:\n%s", diff)
			}
			l.expectMessages(1)
		})
	}
}

func TestABorderlineFindingSurvivesAReparse(t *testing.T) {
	l := newLab(t)
	runs := append(l.launch(4, 1, "ucx=1.15.0"), l.launch(4, 1.15, "ucx=1.16.0")...)
	finding := l.expect("open regression: *")[0]
	// So many series would make the same evidence too weak to raise a finding now.
	l.peers["lab"] = peerCount{size: int(0.01 / *finding.Bands[0].P) + 1000, counted: time.Now()}
	l.edit(runs, func(run *model.Run) { run.Tables[0].Benchmark = "renamed" })
	l.expect("open regression: renamed *")
}

func TestAnExpectedFindingResolvesButAFalseAlarmStaysFalse(t *testing.T) {
	for state, want := range map[model.FindingState]string{model.Expected: "resolved", model.Acknowledged: "resolved", model.FalseAlarm: "false"} {
		l := newLab(t)
		finding, _ := l.regress()
		l.triage(finding.ID, Triage{By: "ada", State: state})
		l.watchLaunch(2, 2, "ucx=1.16.0")
		l.expect(string(state) + " regression: *")
		l.launch(8, 1, "ucx=1.17.0")
		l.expect(want + " regression: *")
		if state == model.FalseAlarm {
			l.triage(finding.ID, Triage{By: "ada", State: model.Open})
			l.expect("resolved regression: *")
		}
	}
}

func TestBadTriageIsRefusedAndChangesNothing(t *testing.T) {
	l := newLab(t)
	finding, runs := l.regress()
	for want, triage := range map[string]Triage{
		"unknown state":     {State: "closed"},
		"only the runs":     {State: model.Resolved, Note: "done"},
		"nothing to change": {Note: " \n"},
		"not a web address": {Link: new("javascript:alert(1)")},
		"shorten it":        {Note: strings.Repeat("x", longestNote+1)},
		"not text":          {Note: "\xff"},
	} {
		if _, err := l.Triage(t.Context(), finding.ID, triage); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if diff := cmp.Diff(finding, l.findings()[0]); diff != "" {
		t.Errorf("the finding changed:\n%s", diff)
	}
	if _, err := l.Triage(t.Context(), "none", Triage{Note: "x"}); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("an unknown id gave %v", err)
	}
	l.exclude(runs...)
	l.expect("resolved regression: *")
	if _, err := l.Triage(t.Context(), finding.ID, Triage{State: model.Open}); !errors.Is(err, model.ErrConflict) {
		t.Errorf("reopening a resolved finding gave %v", err)
	}
}

func TestNotesWrittenAtOnceAreAllKept(t *testing.T) {
	l := newLab(t)
	finding, _ := l.regress()
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if _, err := l.Triage(t.Context(), finding.ID, Triage{By: "ada", Note: fmt.Sprint(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if history := l.findings()[0].History; len(history) != 9 {
		t.Errorf("the history has %d entries, want 9", len(history))
	}
}
