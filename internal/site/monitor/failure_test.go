package monitor

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"benchline/internal/model"
)

func TestAVersionThatBreaksBenchmarksIsOneFindingUntilALaterOneWorks(t *testing.T) {
	l := newLab(t)
	l.hook()
	l.pace = time.Hour
	for range 3 {
		for _, benchmark := range []string{"osu_latency", "osu_bcast"} {
			l.launch(1, 1, "ucx=1.15.0 benchmark="+benchmark)
			l.fail("Segmentation fault", "ucx=1.16.0 benchmark="+benchmark)
			l.findings()
		}
	}
	l.launch(1, 1, "ucx=1.15.0")
	l.launch(1, 1, "ucx=1.15.0 benchmark=osu_bcast")
	if finding := l.expect("open failure: osu_latency fails since UCX 1.16.0: Segmentation fault")[0]; finding.SeriesCount != 2 {
		t.Errorf("%d series show it, want 2", finding.SeriesCount)
	}
	l.launch(1, 1, "ucx=1.16.1")
	l.expect("open failure: osu_bcast fails *")
	fixed := l.launch(1, 1, "ucx=1.16.1 benchmark=osu_bcast")
	if finding := l.expect("resolved failure: *")[0]; finding.FixedIn != "UCX 1.16.1" {
		t.Errorf("fixed in %q", finding.FixedIn)
	}
	l.exclude(fixed...)
	l.expect("open failure: osu_bcast fails *")
	l.expectMessages(1)
}

func TestOnlyALaterJobOfTheSameSettingClearsAFailure(t *testing.T) {
	l := newLab(t)
	l.fail("time-out", "job=1")
	l.launch(3, 1, "job=1")
	l.launch(1, 1, "job=2 label.nodes=2")
	l.launch(1, 1, "job=2 benchmark=osu_bcast")
	l.launch(1, 1, "job=2 branch=fix-it")
	l.launch(1, 1, "job=0 time=2026-01-01")
	l.expect("open failure: osu_latency fails since 5 Jan 2026: time-out")
	l.launch(1, 1, "job=3")
	l.expect("resolved failure: osu_latency failed *")
}

func TestAPartialRunDoesNotClearAFailure(t *testing.T) {
	l := newLab(t)
	for range 2 {
		run := l.newRun("")
		run.Status, run.Tables = model.Partial, []model.Table{l.table("osu_latency", 1)}
		run.Failures = []model.Failure{{Benchmark: "osu_latency", Reason: "killed"}}
		l.add(run)
		l.expect("open failure: *killed")
	}
}

func TestAFailureOfNoKnownBenchmarkIsClearedByAny(t *testing.T) {
	l := newLab(t)
	l.fail("not enough slots", "benchmark=")
	l.expect("open failure: A benchmark fails since 5 Jan 2026: not enough slots")
	l.launch(1, 1, "")
	l.expect("resolved failure: *")
}

func TestAFlakyBenchmarkIsSentOnceButANewFaultIsSentAgain(t *testing.T) {
	l := newLab(t)
	l.hook()
	l.pace = day
	for _, reason := range []string{"rank 3 died", "rank 17 died", "rank 0 died"} {
		l.fail(reason, "ucx=1.15.0")
		l.expect("open failure: *")
		l.launch(1, 1, "ucx=1.15.0")
		l.expect("resolved failure: *")
	}
	l.expectMessages(1)
	l.fail("validation failed", "ucx=1.15.0")
	if open := l.open(); len(open) != 1 || open[0].Series[0].Reason != "validation failed" {
		t.Fatalf("the open findings are %v", open)
	}
	l.expectMessages(2)
}

func TestFailuresOnBranchesOrOfExcludedRunsAreNoFindings(t *testing.T) {
	l := newLab(t)
	l.fail("Segmentation fault", "branch=try-it")
	l.expect()
	first, second := l.fail("Segmentation fault", ""), l.fail("Segmentation fault", "")
	l.expect("open failure: *")
	l.exclude(first)
	l.expect("open failure: *")
	l.exclude(second)
	l.expect("resolved failure: *")
}

func TestAReasonOfAnyBytesAndLengthMakesAOneLineTitle(t *testing.T) {
	l := newLab(t)
	l.fail("caught \xff\nsignal "+strings.Repeat("é", 1000), "")
	if title := l.expect("open failure: *: caught \uFFFD signal é*…")[0].Title; utf8.RuneCountInString(title) > 250 {
		t.Errorf("the title is %q", title)
	}
}

func TestAFailureIsNotFixedByAStackThatNeverHadIt(t *testing.T) {
	l := newLab(t)
	l.launch(1, 1, "ucx=1.15.0 openmpi=4.1.6")
	l.launch(1, 1, "ucx=1.17.0 openmpi=5.0.3")
	l.fail("Segmentation fault", "ucx=1.16.0 openmpi=4.1.6")
	l.launch(1, 1, "ucx=1.16.0 openmpi=5.0.3")
	l.expect("open failure: *since UCX 1.16.0*")
	l.launch(1, 1, "ucx=1.17.0 openmpi=4.1.6")
	if finding := l.expect("resolved failure: *")[0]; finding.FixedIn != "UCX 1.17.0" {
		t.Errorf("fixed in %q", finding.FixedIn)
	}
}

func TestARunDatedNextYearClearsNoFailure(t *testing.T) {
	l := newLab(t)
	l.launch(1, 1, "job=odd time=2027-01-05")
	l.fail("Segmentation fault", "job=1")
	l.expect("open failure: *")
}

func TestAFailureKeepsItsFindingWhenABetterReadingGivesItLabels(t *testing.T) {
	l := newLab(t)
	crash := l.fail("Segmentation fault", "")
	id := l.expect("open failure: osu_latency fails *")[0].ID
	_, err := l.Triage(t.Context(), id, Triage{By: "ops", State: model.Acknowledged})
	l.check(err)
	// Another finding of the same hour, which time alone would also fit.
	_, err = l.causes.Update(t.Context(), crash.System, func(causes *[]cause) error {
		*causes = append(*causes, cause{Finding: "other", Symptom: model.Failing, Onset: (*causes)[0].Onset})
		return nil
	})
	l.check(err)
	l.edit([]*model.Run{crash}, func(run *model.Run) { run.Failures[0].Labels = map[string]string{"UCX_TLS": "rc"} })
	if finding := l.expect("acknowledged failure: osu_latency (UCX_TLS=rc) fails *")[0]; finding.ID != id {
		t.Errorf("the finding is %s, and was %s", finding.ID, id)
	}
}
