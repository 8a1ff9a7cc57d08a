package monitor

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/site/query"
)

func TestOneCauseIsOneFindingAcrossSeriesUploadsAndMPIVersions(t *testing.T) {
	l := newLab(t)
	l.hook()
	for range 6 {
		for _, mpi := range []string{"4.1.6", "5.0.3"} {
			l.watchLaunch(1, 1, "ucx=1.15.0 openmpi="+mpi)
			l.watchLaunch(1, 1.3, "ucx=1.16.0 openmpi="+mpi)
			l.watchLaunch(1, 1.3, "ucx=1.17.0 openmpi="+mpi)
			l.watchLaunch(1, 1, "benchmark=osu_allreduce ucx=1.15.0 openmpi="+mpi)
			l.watchLaunch(1, 3, "benchmark=osu_allreduce ucx=1.16.0 openmpi="+mpi)
		}
	}
	finding := l.expect("open regression: osu_allreduce is *× slower from 64 B to 256 B since UCX 1.16.0")[0]
	if want := []model.VersionChange{{Component: "ucx", From: "1.15.0", To: "1.16.0"}}; !slices.Equal(finding.Versions, want) || finding.SeriesCount != 2 {
		t.Errorf("versions %v in %d series, want %v in 2", finding.Versions, finding.SeriesCount, want)
	}
	l.expectMessages(1)
	l.expectShown(finding)
}

// expectShown checks that the comparison to which a finding links shows its slowdown.
func (l *lab) expectShown(finding *model.Finding) {
	l.t.Helper()
	request, err := query.ParseRequest(map[string][]string{"base": {finding.Base}, "head": {finding.Head}, "series": {finding.Series[0].ID}})
	l.check(err)
	comparison, err := l.query.Compare(l.t.Context(), request)
	l.check(err)
	if comparison.Verdict != model.Regression {
		l.t.Errorf("%q against %q is %s, want a regression", finding.Head, finding.Base, comparison.Verdict)
	}
}

func TestTwoStepsAreTwoFindingsEvenOnOneDay(t *testing.T) {
	l := newLab(t)
	for range 8 {
		l.launch(1, 1, "ucx=1.15.0")
		l.launch(1, 1.3, "ucx=1.16.0")
		l.launch(1, 4, "ucx=1.17.0")
	}
	l.expect("open regression: *since UCX 1.17.0", "open regression: *since UCX 1.16.0")
}

func TestWhatIsNoRegressionRaisesNothing(t *testing.T) {
	for name, head := range map[string]struct {
		factor   float64
		metadata string
	}{
		"a faster version":      {0.5, "ucx=1.16.0 openmpi=5.0.3"},
		"under the threshold":   {1.02, "ucx=1.16.0 openmpi=5.0.3"},
		"a branch":              {2, "ucx=1.16.0 openmpi=5.0.3 branch=fix-it"},
		"another MPI":           {2, "ucx=1.16.0 mpich=4.3.2"},
		"another setting":       {2, "ucx=1.16.0 openmpi=5.0.3 label.UCX_TLS=tcp"},
		"another system":        {2, "ucx=1.16.0 openmpi=5.0.3 system=other"},
		"a slower, old version": {2, "ucx=1.14.0 openmpi=5.0.3"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.launch(10, 1, "ucx=1.15.0 openmpi=5.0.3")
			l.launch(10, head.factor, head.metadata)
			l.expect()
		})
	}
}

func TestComponentsThatMoveTogetherShareTheBlame(t *testing.T) {
	l := newLab(t)
	l.launch(8, 1, "ucx=1.15.0 openmpi=4.1.6")
	l.launch(8, 2.5, "ucx=1.16.0 openmpi=5.0.3")
	id := l.expect("open regression: *since Open MPI 5.0.3, UCX 1.16.0")[0].ID
	l.launch(8, 1, "ucx=1.15.0 openmpi=5.0.3")
	if got := l.expect("open regression: *since UCX 1.16.0")[0].ID; got != id {
		t.Errorf("the finding's id went from %s to %s", id, got)
	}
}

func TestAVersionThatArrivesLateNarrowsTheFinding(t *testing.T) {
	for factor, culprit := range map[float64]string{1: "1.17.0", 2: "1.16.0"} {
		l := newLab(t)
		l.hook()
		l.launch(8, 2, "ucx=1.17.0")
		l.launch(8, 1, "ucx=1.15.0")
		l.expect("open regression: *since UCX 1.17.0")
		l.watchLaunch(8, factor, "ucx=1.16.0")
		l.expect("open regression: *since UCX " + culprit)
		l.expectMessages(1)
	}
}

func TestTheOrderOfUploadsDoesNotMatter(t *testing.T) {
	l := newLab(t)
	l.pace = day
	var runs []*model.Run
	for i := range 30 {
		run := l.newRun(fmt.Sprintf("ucx=1.%d.0", 15+i/10))
		run.Tables = []model.Table{l.table(run.Benchmark, []float64{1, 2, 2}[i/10])}
		runs = append(runs, run)
	}
	l.clock = epoch
	l.random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
	for _, run := range runs {
		l.add(run)
		l.findings()
	}
	if finding := l.expect("open regression: *since UCX 1.16.0")[0]; !finding.Since.Equal(epoch.Add(11 * day)) {
		t.Errorf("since %s, want the first run of 1.16.0", finding.Since)
	}
}

func TestAFindingClosesWhenALaterVersionRecoversInEverySeries(t *testing.T) {
	l := newLab(t)
	for _, benchmark := range []string{"osu_latency", "osu_bcast"} {
		l.launch(8, 1, "ucx=1.15.0 benchmark="+benchmark)
		l.launch(8, 3, "ucx=1.16.0 benchmark="+benchmark)
		l.launch(8, 1.4, "ucx=1.16.1 benchmark="+benchmark)
	}
	l.expect("open regression: *")
	l.launch(8, 1, "ucx=1.16.2")
	if series := l.expect("open regression: osu_bcast is *")[0].Series; series[0].Recovered || !series[1].Recovered {
		t.Errorf("the series are %+v, want only the second recovered", series)
	}
	fixed := l.launch(8, 1, "ucx=1.16.2 benchmark=osu_bcast")
	if finding := l.expect("resolved regression: * was *× slower * in UCX 1.16.0")[0]; finding.FixedIn != "UCX 1.16.2" {
		t.Errorf("fixed in %q", finding.FixedIn)
	}
	l.exclude(fixed...)
	l.expect("open regression: osu_bcast is *")
}

func TestARetiredSeriesDoesNotHoldAFindingOpen(t *testing.T) {
	l := newLab(t)
	for _, benchmark := range []string{"osu_latency", "osu_bcast"} {
		l.launch(8, 1, "ucx=1.15.0 benchmark="+benchmark)
		l.launch(8, 3, "ucx=1.16.0 benchmark="+benchmark)
	}
	l.expect("open regression: *")
	l.wait(3 * week)
	l.launch(8, 1, "ucx=1.17.0")
	l.expect("resolved regression: osu_latency was *")
}

func TestAnUnaffectedColumnOfAMatrixIsNoRecovery(t *testing.T) {
	l := newLab(t)
	l.launch(8, 1, "openmpi=4.1.6 ucx=1.15.0")
	l.launch(8, 2, "openmpi=4.1.6 ucx=1.16.0")
	l.launch(8, 1, "openmpi=5.0.3 ucx=1.15.0")
	l.launch(8, 1, "openmpi=5.0.3 ucx=1.16.0")
	l.expect("open regression: *since UCX 1.16.0")
}

func TestWhatWasOverBeforeItWasSeenIsRecordedButNotSent(t *testing.T) {
	l := newLab(t)
	l.hook()
	l.launch(8, 1, "ucx=1.15.0")
	l.launch(8, 2, "ucx=1.16.0")
	fixed := l.launch(8, 1, "ucx=1.17.0")
	l.expect("resolved regression: *")
	l.expectMessages(0)
	l.exclude(fixed...)
	l.expect("open regression: *")
	l.expectMessages(1)
}

func TestAFindingClosesWhenItsRunsGo(t *testing.T) {
	for name, remove := range map[string]func(*lab, *model.Run){
		"excluded": func(l *lab, run *model.Run) { l.exclude(run) },
		"deleted":  func(l *lab, run *model.Run) { l.check(l.store.DeleteRun(l.t.Context(), run.ID)) },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.launch(8, 1, "ucx=1.15.0")
			slow := l.launch(8, 2, "ucx=1.16.0")
			l.expect("open regression: *")
			for _, run := range slow {
				remove(l, run)
			}
			history := l.expect("resolved regression: *")[0].History
			if note := history[len(history)-1].Note; !strings.Contains(note, "excluded, deleted") {
				t.Errorf("the closing note is %q", note)
			}
		})
	}
}

func TestNightlyBuildsOfOneLaunchEachNameTheBuild(t *testing.T) {
	l := newLab(t)
	l.pace = day
	nightly := func(from, to int, factor float64) {
		for night := from; night < to; night++ {
			l.watchLaunch(1, factor, fmt.Sprintf("ucx=%07x", 0xf000000-night*0x1111))
		}
	}
	nightly(0, 20, 1)
	nightly(20, 32, 1.5)
	l.expect(fmt.Sprintf("open regression: *since UCX %07x", 0xf000000-20*0x1111))
	nightly(32, 44, 1)
	if got, want := l.expect("resolved regression: *")[0].FixedIn, fmt.Sprintf("UCX %07x", 0xf000000-32*0x1111); got != want {
		t.Errorf("fixed in %q, want %q", got, want)
	}
}

func TestANewSlowdownDoesNotHideInAnOldFindingThatItSpans(t *testing.T) {
	l := newLab(t)
	l.hook()
	l.launch(8, 1, "ucx=1.15.0 benchmark=osu_bcast")
	l.regress()
	l.launch(8, 1, "ucx=1.17.0")
	l.expect("resolved regression: *")
	l.launch(8, 3, "ucx=1.20.0 benchmark=osu_bcast")
	l.expect("open regression: osu_bcast *since UCX 1.20.0", "resolved regression: osu_latency *")
	l.expectMessages(2)
}

func TestABranchCannotTurnASeriesOver(t *testing.T) {
	l := newLab(t)
	l.regress()
	l.edit(l.launch(40, 1, "ucx=1.16.0 branch=pr"), func(run *model.Run) { run.Tables[0].Metrics[0].Better = model.Higher })
	l.expect("open regression: *slower*since UCX 1.16.0")
}

func TestAVersionOfFewLaunchesCanBeTheFirstBadOne(t *testing.T) {
	for factor, culprit := range map[float64]string{1: "1.16.0", 1.5: "1.15.1"} {
		l := newLab(t)
		l.launch(10, 1, "ucx=1.15.0")
		l.launch(2, factor, "ucx=1.15.1")
		l.launch(10, 1.5, "ucx=1.16.0")
		l.expect("open regression: *since UCX " + culprit)
	}
}

func TestAnotherComponentNeverGetsTheCreditForAFix(t *testing.T) {
	l := newLab(t)
	l.launch(8, 1, "openmpi=4.1.6 ucx=1.15.0")
	l.launch(8, 2, "openmpi=4.1.6 ucx=1.16.0")
	l.launch(8, 1, "openmpi=5.0.3 ucx=1.16.0")
	l.expect("open regression: *since UCX 1.16.0")
	l.wait(3 * week)
	l.launch(8, 1, "openmpi=5.0.3 ucx=1.16.0")
	if finding := l.expect("resolved regression: *")[0]; finding.FixedIn != "" {
		t.Errorf("fixed in %q, which was only given up", finding.FixedIn)
	}
}

func TestAWithdrawnTitleAssertsNothingAndKeepsTheUsersWords(t *testing.T) {
	l := newLab(t)
	runs := slices.Concat(l.launch(8, 1, "ucx=1.15.0"), l.launch(8, 2, "ucx=1.16.0"))
	l.edit(runs, func(run *model.Run) { run.Labels = map[string]string{"note": "turbo is off: see wiki"} })
	l.expect("open regression: osu_latency *turbo is off: see wiki* is * slower * since UCX 1.16.0")
	l.exclude(runs...)
	l.expect("resolved regression: osu_latency *turbo is off: see wiki* seemed * slower * in UCX 1.16.0")
}

func TestATitleCountsManyLabels(t *testing.T) {
	l := newLab(t)
	const labels = " param.ranks=2 label.a=1 label.b=2 label.c=3 label.d=4"
	l.launch(8, 1, "ucx=1.15.0"+labels)
	l.launch(8, 2, "ucx=1.16.0"+labels)
	finding := l.expect("open regression: osu_latency* with 4 labels is * since UCX 1.16.0")[0]
	l.same("the labels of its series", len(finding.Series[0].Labels), 4)
}
