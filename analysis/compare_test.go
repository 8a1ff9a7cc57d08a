package analysis_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
)

func pairsOf(result *model.Comparison) string {
	var texts []string
	for _, s := range result.Series {
		texts = append(texts, fmt.Sprintf("%s > %s %v", model.DescribeSettings(s.BaseStack), model.DescribeSettings(s.HeadStack), s.AlsoChanged))
	}
	slices.Sort(texts)
	return fmt.Sprint(texts)
}

func TestLikeIsComparedWithLike(t *testing.T) {
	l := newLab(t)
	l.launch(5, "ucx=1.16 openmpi=4.1")
	l.launch(5, "ucx=1.16 openmpi=5.0", everywhere(2))
	l.launch(5, "ucx=v1.18 openmpi=4.1")
	l.launch(5, "ucx=1.18 openmpi=5.0", everywhere(2))
	l.launch(5, "ucx=1.18 openmpi=6.0", everywhere(3))
	result := l.compare("ucx=1.16", "ucx=1.18")
	l.wantVerdict(result, model.Pass)
	want(t, "pairs", pairsOf(result), "[openmpi=4.1, ucx=1.16 > openmpi=4.1, ucx=v1.18 [] openmpi=5.0, ucx=1.16 > openmpi=5.0, ucx=1.18 []]")
	want(t, "shared stack", fmt.Sprint(result.Series[0].Stack), "map[openmpi:4.1]")
	l.wantNote(result.Notes, "Head's launches under Open MPI 6.0")
	l.wantNote(l.compare("ucx=1.18", "ucx=1.16").Notes, "Base's launches under Open MPI 6.0")
}

func TestSidesWithNoSharedStackPairTheNearestThenTheLatest(t *testing.T) {
	l := newLab(t)
	l.launch(5, "ucx=1.16 openmpi=4.1 libfabric=2")
	l.launch(5, "ucx=1.16 openmpi=4.0 libfabric=2 info.hosts=a job=1")
	l.launch(5, "ucx=1.16 openmpi=4.1 libfabric=1")
	l.launch(5, "ucx=1.18 openmpi=5.0 libfabric=2 info.hosts=b job=2")
	result := l.compare("ucx=1.16", "ucx=1.18")
	want(t, "pairs", pairsOf(result), "[libfabric=2, openmpi=4.0, ucx=1.16 > libfabric=2, openmpi=5.0, ucx=1.18 [openmpi]]")
	want(t, "differences", fmt.Sprint(result.Series[0].Differences), "[{stack.openmpi [4.0] [5.0]} {stack.ucx [1.16] [1.18]} {info.hosts [a] [b]}]")
	l.wantNote(result.Series[0].Notes, "may be measuring the hosts")
}

func TestImplementationsOfMPIMeetOnlyWhenNamed(t *testing.T) {
	l := newLab(t)
	l.launch(10, "ucx=1.16 openmpi=5.0.3")
	l.launch(10, "ucx=1.18 mpich=4.3.2", everywhere(2))
	want(t, "unnamed", l.compare("ucx=1.16", "ucx=1.18").Verdict, model.Inconclusive)
	l.wantVerdict(l.compare("openmpi=5.0.3", "mpich=4.3.2"), model.Regression, "slower")
	want(t, "change points", len(l.changes()), 0)
}

func TestNamedLabelsAndSystemsAreComparedAcross(t *testing.T) {
	l := newLab(t)
	l.launch(5, "ucx=1.18")
	l.launch(5, "ucx=1.18 label.rndv=256", slower(2, 256, 1024))
	l.launch(5, "ucx=1.18 system=new")
	result := l.compare("label.rndv=", "label.rndv=256", func(r *analysis.Request) { r.System = "lab" })
	l.wantVerdict(result, model.Regression, "slower")
	want(t, "differences", fmt.Sprint(result.Series[0].Differences), "[{label.rndv [] [256]}]")
	l.wantVerdict(l.compare("system=lab,label.rndv=", "system=new"), model.Pass)
	l.wantVerdict(l.files(l.runs[:5], l.runs[5:10]), model.Regression, "slower")
}

func TestARunThatMatchesBothSidesIsHeads(t *testing.T) {
	l := newLab(t)
	l.launch(6, "ucx=1.18 job=1")
	l.launch(4, "ucx=1.18 job=2")
	s := l.compare("ucx=1.18", "job=2").Series[0]
	want(t, "launches", [2]int{s.BaseLaunches, s.HeadLaunches}, [2]int{6, 4})
}

func TestABareVersionMeansItsNewestBuild(t *testing.T) {
	l := newLab(t)
	l.launch(5, "ucx=1.8.0")
	l.launch(5, "ucx=1.8.1@z", everywhere(2))
	l.launch(5, "ucx=1.8.1@a")
	l.launch(1, "ucx=1.8.1@z", everywhere(2))
	want(t, "bare", pairsOf(l.compare("", "ucx=1.8.1")), "[ucx=1.8.0 > ucx=1.8.1@a []]")
	want(t, "a rebuild's base", pairsOf(l.compare("", "ucx=1.8.1@a")), "[ucx=1.8.1@z > ucx=1.8.1@a []]")
	l.wantVerdict(l.compare("ucx=1.8.0", "ucx=1.8.1@z"), model.Regression, "slower")
}

func TestTheDefaultBaseIsThePreviousVersionThatRanThere(t *testing.T) {
	l := newLab(t)
	for _, metadata := range []string{"ucx=1.10.0", "ucx=1.10.0rc1", "ucx=1.9", "ucx=1.9 benchmark=osu_bw", "ucx=1.10.0 benchmark=osu_bw",
		"ucx=1.10.0rc2 branch=topic", "ucx=1.8 system=old", "ucx=1.10.0 system=old", "ucx=1.11"} {
		l.launch(4, metadata)
	}
	result := l.compare("", "ucx=1.10.0")
	l.wantVerdict(result, model.Pass)
	want(t, "base", result.Base, "ucx=1.10.0rc1 or ucx=1.8 or ucx=1.9")
	first := l.compare("", "ucx=1.8")
	l.wantVerdict(first, model.Inconclusive, "nothing_matched")
	l.wantNote(first.Notes, "no default base")
}

func TestTheDefaultBaseOfSeveralComponentsIsEachPredecessor(t *testing.T) {
	l := newLab(t)
	for _, metadata := range []string{"ucx=1.17 openmpi=5.0", "ucx=1.15 openmpi=4.1", "ucx=1.18 openmpi=5.0", "ucx=1.16 openmpi=5.0"} {
		l.launch(4, metadata)
	}
	want(t, "base", l.compare("", "ucx=1.18,openmpi=5.0").Base, "openmpi=5.0,ucx=1.17")
	want(t, "never a newer one", l.compare("", "ucx=1.16,openmpi=5.0").Base, "openmpi=4.1,ucx=1.15")
	l.launch(4, "ucx=1.18 openmpi=4.1")
	want(t, "both", l.compare("", "ucx=1.18,openmpi=5.0").Base, "openmpi=4.1,ucx=1.18 or openmpi=5.0,ucx=1.17")
}

func TestABranchIsHeldToTheMainLineSinceItsLastChangePoint(t *testing.T) {
	l := newLab(t)
	l.launch(30, "ucx=1.18", everywhere(1.5))
	l.launch(5, "ucx=1.18 branch=main")
	l.launch(5, "ucx=1.18 branch=other", everywhere(9))
	l.launch(5, "ucx=1.18 branch=master")
	l.launch(5, "ucx=1.18 branch=fix", everywhere(1.2))
	result := l.compare("", "branch=fix")
	l.wantVerdict(result, model.Regression, "slower")
	want(t, "base launches", result.Series[0].BaseLaunches, 10)
}

func TestASecondPushIsJudgedAlone(t *testing.T) {
	l := newLab(t)
	for _, os := range []string{"el9", "deb"} {
		l.launch(5, "branch=main commit=0000000 label.os="+os)
		l.launch(5, "branch=fix commit=bbbbbbb label.os="+os, everywhere(2))
	}
	l.launch(5, "branch=fix commit=aaaaaaa label.os=el9")
	l.crash("branch=fix commit=bbbbbbb label.os=el9")
	for _, base := range []string{"", "branch=main"} {
		result := l.compare(base, "branch=fix")
		l.wantVerdict(result, model.Inconclusive, "missing")
		want(t, "head", result.Head, "branch=fix,commit=aaaaaaa")
		want(t, "missing", result.Missing[0].Labels["os"], "deb")
	}
	l.launch(5, "branch=fix commit=aaaaaaa label.os=deb")
	l.wantVerdict(l.compare("", "branch=fix"), model.Pass)
}

func TestSilenceIsNotAPass(t *testing.T) {
	l := newLab(t)
	l.launch(5, "label.llvm=10")
	l.now = l.now.Add(40 * 24 * time.Hour)
	l.launch(5, "label.llvm=11")
	l.launch(5, "label.llvm=12")
	silent := l.compare("", "branch=fix")
	l.wantVerdict(silent, model.Inconclusive, "nothing_matched", "missing")
	want(t, "cells that still run", len(silent.Missing), 2)

	l.launch(5, "branch=fix label.llvm=11")
	l.launch(5, "branch=fix label.llvm=11 benchmark=osu_bw")
	partial := func(r *analysis.Request) { r.Partial = true }
	expect := func(r *analysis.Request) { r.Expect = map[string][]string{"label.llvm": {"11", "12", "13"}} }
	labels := func(cells []model.Cell) (text string) {
		for _, cell := range cells {
			text += cell.Labels["llvm"] + " "
		}
		return text
	}
	want(t, "what base has", labels(l.compare("", "branch=fix").Missing), "12 ")
	want(t, "what is expected too", labels(l.compare("", "branch=fix", expect).Missing), "12 13 ")
	want(t, "what a partial run promised", labels(l.compare("", "branch=fix", expect, partial).Missing), "12 13 ")
	result := l.compare("", "branch=fix", partial)
	l.wantVerdict(result, model.Pass)
	want(t, "new", result.New[0].Benchmark, "osu_bw")
}

func TestANewLabelIsNamedAsTheReasonForANewSeries(t *testing.T) {
	l := newLab(t)
	l.launch(5, "label.os=el9")
	l.launch(5, "label.os=el9 label.UCX_TLS=tcp branch=fix")
	result := l.compare("", "branch=fix")
	want(t, "verdict", result.Verdict, model.Inconclusive)
	l.wantNote(result.Notes, "label.UCX_TLS=tcp (base: not set) starts a new series of osu_latency")
}

func TestFailuresCountOnlyWhereBaseWorks(t *testing.T) {
	for name, c := range map[string]struct {
		story []string
		want  model.Verdict
	}{
		"newly crashes":            {[]string{"ucx=1", "!ucx=2"}, model.Regression},
		"crashes once in a job":    {[]string{"ucx=1", "!ucx=2 job=7", "ucx=2 job=7"}, model.Regression},
		"a later job works":        {[]string{"ucx=1", "!ucx=2 job=7", "ucx=2 job=8"}, model.Pass},
		"a later job fails":        {[]string{"ucx=1", "ucx=2 job=7", "!ucx=2 job=8"}, model.Regression},
		"works under another MPI":  {[]string{"ucx=1 openmpi=4", "ucx=1 openmpi=5", "!ucx=2 openmpi=4 job=7", "ucx=2 openmpi=5 job=8"}, model.Regression},
		"base never had that MPI":  {[]string{"ucx=1 openmpi=4", "ucx=2 openmpi=4", "!ucx=2 openmpi=5"}, model.Pass},
		"a new benchmark crashes":  {[]string{"ucx=1", "ucx=2", "!ucx=2 benchmark=osu_bw"}, model.Pass},
		"crashed in base too":      {[]string{"ucx=1", "ucx=2", "!ucx=1 benchmark=osu_bw", "!ucx=2 benchmark=osu_bw"}, model.Pass},
		"newly works":              {[]string{"ucx=1", "ucx=2", "!ucx=1 benchmark=osu_bw", "ucx=2 benchmark=osu_bw"}, model.Pass},
		"flaky on both sides":      {[]string{"!ucx=1 job=1", "ucx=1 job=1", "!ucx=2 job=2", "ucx=2 job=2"}, model.Pass},
		"from flaky to dead":       {[]string{"ucx=1 job=1", "!ucx=1 job=1", "!ucx=2 job=2"}, model.Regression},
		"base has broken by now":   {[]string{"ucx=1 job=1", "!ucx=1 job=2", "!ucx=2 job=3"}, model.Inconclusive},
		"the newest build crashes": {[]string{"ucx=1", "ucx=2@a", "!ucx=2@b"}, model.Regression},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			for _, event := range c.story {
				if event[0] == '!' {
					l.crash(event[1:])
				} else {
					l.launch(4, event)
				}
			}
			if result := l.compare("ucx=1", "ucx=2"); c.want == model.Regression {
				l.wantVerdict(result, c.want, "failed")
			} else {
				want(t, sketch(result), result.Verdict, c.want)
			}
		})
	}
}

func TestAFailedFileIsNamedAfterWhatHeadLacks(t *testing.T) {
	l := newLab(t)
	base, crash := l.launch(4, ""), l.crash("")
	crash.Failures[0].Benchmark = ""
	result := l.files(base, []*model.Run{crash})
	l.wantVerdict(result, model.Regression, "failed")
	want(t, "cell", result.Failed[0].Benchmark+" "+result.Failed[0].Run, "osu_latency "+crash.ID)
}

func TestViewsOfALaunchCountOnceAndEqualFilesEach(t *testing.T) {
	l := newLab(t)
	for night := range 3 {
		l.launch(1, "ucx=1")
		views := l.launch(2, "ucx=2 launch=1")
		views[1].Time = views[0].Time.Add(time.Second)
		points(views[0])[0].Value, points(views[1])[0].Value = 10+float64(night), 12+float64(night)
	}
	s := l.compare("ucx=1", "ucx=2").Series[0]
	want(t, "launches", s.HeadLaunches, 3)
	want(t, "median of the means", *s.Points[0].Head, 12)

	file := l.launch(1, "")
	file[0].Tables[0].Launch = "1"
	want(t, "equal files", l.files(slices.Repeat(file, 4), slices.Repeat(file, 5)).Series[0].HeadLaunches, 5)
}

func TestFilesThatPrintNoVersionJoinThoseThatDo(t *testing.T) {
	l := newLab(t)
	result := l.files(append(l.launch(4, ""), l.launch(1, "ucx=1")...), append(l.launch(1, "ucx=2"), l.launch(4, "")...))
	want(t, "pairs", pairsOf(result), "[ucx=1 > ucx=2 [ucx]]")
	want(t, "launches", result.Series[0].BaseLaunches+result.Series[0].HeadLaunches, 10)
}

func TestAHeadThatMatchesNothingSaysWhatExists(t *testing.T) {
	l := newLab(t)
	l.launch(3, "ucx=1.10")
	l.launch(3, "ucx=1.9")
	result := l.compare("ucx=1.10", "ucx=1.23")
	want(t, "verdict", result.Verdict, model.Inconclusive)
	l.wantNote(result.Notes, "Known values of stack.ucx: 1.9, 1.10.")
}

func TestBadRequestsAreRefused(t *testing.T) {
	l := newLab(t)
	l.launch(3, "ucx=1")
	for name, request := range map[string]analysis.Request{
		"no head":         l.request("ucx=1", ""),
		"equal sides":     l.request("ucx=1", "openucx=1"),
		"no default base": l.request("", "label.mode=debug"),
		"alpha":           l.request("", "ucx=2", func(r *analysis.Request) { r.Alpha = 5 }),
		"threshold":       l.request("", "ucx=2", func(r *analysis.Request) { r.ThresholdPct = new(math.NaN()) }),
		"sensitivity":     l.request("", "ucx=2", func(r *analysis.Request) { r.RequireSensitivityPct = -1 }),
		"expectation":     l.request("", "ucx=2", func(r *analysis.Request) { r.Expect = map[string][]string{"lable.os": {"el9"}} }),
	} {
		_, err := analysis.Compare(t.Context(), analysis.SourceOf(l.runs), request)
		want(t, name, errors.Is(err, model.ErrInvalid), true)
	}
}

func TestTroubleWithTheSourceIsNeverAVerdict(t *testing.T) {
	l := newLab(t)
	l.launch(3, "ucx=1")
	source := analysis.SourceOf(l.runs)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := analysis.Compare(cancelled, source, l.request("", "ucx=1"))
	want(t, "cancelled", errors.Is(err, context.Canceled), true)
	source.Curves = func(*model.Series) ([]model.Curve, error) { return nil, model.ErrDamaged }
	_, err = analysis.Compare(t.Context(), source, l.request("", "ucx=1"))
	want(t, "damaged", errors.Is(err, model.ErrDamaged), true)
}

func TestAnExpectedCellThatCrashedIsNotAlsoMissing(t *testing.T) {
	l := newLab(t)
	l.launch(4, "label.llvm=11")
	l.crash("label.llvm=11 branch=fix")
	expect := func(r *analysis.Request) { r.Expect = map[string][]string{"label.llvm": {"11"}} }
	l.wantVerdict(l.compare("", "branch=fix", expect), model.Regression, "failed")
}

func TestFilesThatMatchNothingSayWhy(t *testing.T) {
	l := newLab(t)
	runs := l.launch(3, "")
	l.wantNote(l.files(runs, runs, func(r *analysis.Request) { r.Benchmark = "osu_latncy" }).Notes, "The files hold osu_latency (latency).")
	l.wantNote(l.files([]*model.Run{l.crash("")}, runs).Notes, "segmentation fault")
}

func TestExperimentsAndOtherSystemsAreNotAskedOfASetting(t *testing.T) {
	l := newLab(t)
	for _, metadata := range []string{"", "label.UCX_RNDV_THRESH=256k", "label.UCX_TLS=tcp", "system=elsewhere", "benchmark=osu_bw"} {
		l.launch(5, "ucx=1.8 "+metadata)
	}
	result := l.compare("label.UCX_RNDV_THRESH=", "label.UCX_RNDV_THRESH=256k")
	if len(result.Missing) != 1 || result.Missing[0].Benchmark != "osu_bw" {
		t.Errorf("only osu_bw is missing where head ran, and got %v", result.Missing)
	}
}

func TestAOneOffExperimentIsNotAskedOfTheNextVersionButARegularSettingIs(t *testing.T) {
	l := newLab(t)
	for _, metadata := range []string{"ucx=1.8", "ucx=1.8 label.UCX_TLS=tcp", "ucx=1.9"} {
		l.launch(5, metadata)
	}
	result := l.compare("", "ucx=1.9")
	l.wantVerdict(result, model.Pass)
	l.wantNote(result.Notes, "UCX_TLS=tcp, which base tried only once")
	l.launch(5, "ucx=1.7 label.UCX_TLS=tcp")
	l.wantVerdict(l.compare("", "ucx=1.9"), model.Inconclusive, "missing")
}

func TestADriftBeforeAVersionIsNotBlamedOnIt(t *testing.T) {
	l := newLab(t)
	l.launch(40, "ucx=1.8")
	l.launch(10, "ucx=1.8", everywhere(1.5))
	l.launch(10, "ucx=1.9", everywhere(1.5))
	l.wantVerdict(l.compare("", "ucx=1.9"), model.Pass)
}

func TestAWrongClockHidesNeitherACommitNorAMissingBenchmark(t *testing.T) {
	l := newLab(t)
	stamp := func(ahead time.Duration, runs []*model.Run) {
		for _, run := range runs {
			run.Received, run.Time = run.Time, run.Time.Add(ahead)
		}
	}
	stamp(365*24*time.Hour, l.launch(1, ""))
	stamp(0, l.launch(8, ""))
	stamp(0, l.launch(8, "benchmark=osu_bw"))
	stamp(20*time.Hour, l.launch(5, "branch=fix commit=aaaaaaa"))
	l.wantVerdict(l.compare("", "branch=fix"), model.Inconclusive, "missing")
	stamp(0, l.launch(5, "branch=fix commit=bbbbbbb", everywhere(2)))
	l.wantVerdict(l.compare("", "branch=fix"), model.Regression, "slower", "missing")
}
