package analysis_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/words"
)

// These tests hold mixed effects, unequal sides and missing sizes to the right verdict.

func (l *lab) evidence() []*model.Evidence {
	l.Helper()
	source := analysis.SourceOf(l.runs)
	curves, _ := source.Curves(source.Series[0])
	found, err := analysis.Trace(l.Context(), source.Series[0], curves, analysis.Options{}, analysis.Watch{})
	if err != nil {
		l.Fatal(err)
	}
	return found
}

func TestAPartialHeadMustShareASizeToPass(t *testing.T) {
	l := newLab(t)
	base, head := l.launch(5, "ucx=1.8"), l.launch(5, "ucx=1.9", everywhere(3))
	for _, run := range head {
		for i := range points(run) {
			points(run)[i].Size *= 3
		}
	}
	partial := func(r *analysis.Request) { r.Partial = true }
	l.wantVerdict(l.files(base, head, partial), model.Inconclusive, model.ReasonMissing)
	l.sizes = 1
	l.wantVerdict(l.files(base, l.launch(5, "ucx=1.9"), partial), model.Pass)
}

func TestFailingFarMoreOftenIsARegression(t *testing.T) {
	// A dot is a run that works, and an x one that crashes.
	sound, flaky := strings.Repeat(".", 30), strings.Repeat(".", 15)+"x"+strings.Repeat(".", 14)
	for _, test := range []struct {
		job, base, head string
		verdict         model.Verdict
	}{
		{"job=a", flaky, "xx.xxx.xx.xxx.xxxx.x", model.Regression},
		{"job=a", flaky, ".......x........x...", model.Pass},
		{"", sound, "xx.xxx.xx.xxx.xxxxx.", model.Regression},
		{"", sound, "xxxxxxxxxx.....", model.Pass},
		{"", sound, "....x....", model.Pass},
	} {
		l := newLab(t)
		for i, outcomes := range []string{test.base, test.head} {
			for _, outcome := range outcomes {
				if metadata := fmt.Sprintf("ucx=1.%d %s", i, test.job); outcome == 'x' {
					l.crash(metadata)
				} else {
					l.launch(1, metadata)
				}
			}
		}
		want(t, "stored "+test.head, l.compare("ucx=1.0", "ucx=1.1").Verdict, test.verdict)
		want(t, "files "+test.head, l.files(l.runs[:len(test.base)], l.runs[len(test.base):]).Verdict, test.verdict)
	}
}

func TestABranchWithABuildOfItsOwnIsHeldToTheMainLinesLatestFailures(t *testing.T) {
	// Each group is one commit's job, and the last is the branch's.
	for history, verdict := range map[string]model.Verdict{
		"...... ...... xxxxxx": model.Regression,
		"xxxxxx ...... xxxxxx": model.Regression,
		"..x... ...... ..x...": model.Regression,
		"...... ..x... ..x...": model.Pass,
		"...... xxxxxx ..x...": model.Pass,
	} {
		l := newLab(t)
		for i, outcomes := range strings.Fields(history) {
			metadata := fmt.Sprintf("ucx=1.9@%d job=%d branch=%s", i, i, []string{"main", "main", "fix"}[i])
			for _, outcome := range outcomes {
				if outcome == 'x' {
					l.crash(metadata)
				} else {
					l.launch(1, metadata)
				}
			}
		}
		want(t, history, l.compare("", "branch=fix").Verdict, verdict)
	}
}

func TestSizesThatNeverRanDoNotClearAColumn(t *testing.T) {
	for sizes, notUnder := range map[int]int{8: 0, 16: 1} {
		l := newLab(t)
		l.launch(8, "ucx=1.8 openmpi=4")
		l.launch(8, "ucx=1.9 openmpi=4", slower(2, 4096, 1<<20))
		l.sizes = sizes
		l.launch(8, "ucx=1.8 openmpi=5")
		l.launch(8, "ucx=1.9 openmpi=5")
		a := l.matrix("").Attributions[0]
		want(t, a.Summary, len(a.NotUnder), notUnder)
	}
}

func TestAMatrixSaysThatAGainWasLost(t *testing.T) {
	l := newLab(t)
	l.fill(map[string][]float64{"4.1": {1, 0.5, 0.8}})
	var out strings.Builder
	if err := report.WriteMatrix(&out, l.matrix(""), report.Options{}); err != nil {
		t.Fatal(err)
	}
	l.wantNote([]string{out.String()}, "Regression: no cell is shown to be slower than the base, but one is slower than another")
}

func TestAGainAtOtherSizesIsNoFix(t *testing.T) {
	for left, isFixed := range map[float64]bool{1.4: false, 1: true} {
		l := newLab(t)
		l.launch(12, "ucx=1.8 openmpi=4")
		l.launch(12, "ucx=1.9 openmpi=4", everywhere(1.4))
		l.launch(12, "ucx=1.10 openmpi=5", slower(0.6, 1, 128), slower(left, 256, 1<<20))
		want(t, fmt.Sprint("fixed with ", left, " left"), l.evidence()[0].Fix != nil, isFixed)
	}
}

func TestADriftHidesNoStepAtOtherSizes(t *testing.T) {
	for factor, steps := range map[float64][]string{1.4: {"regression 1-32"}, 1: nil} {
		l, drift := newLab(t), slower(2, 1024, 1<<20)
		for range 15 {
			l.launch(1, "ucx=1.8 openmpi=4")
			l.launch(1, "ucx=1.8 mpich=4")
		}
		l.launch(4, "ucx=1.8 mpich=4")
		l.launch(4, "ucx=1.8 mpich=4", drift)
		for range 15 {
			l.launch(1, "ucx=1.9 openmpi=4", drift, slower(factor, 1, 32))
			l.launch(1, "ucx=1.8 mpich=4", drift)
		}
		var bands []model.Band
		for _, e := range l.evidence() {
			if len(e.Versions) > 0 {
				bands = append(bands, e.Series.Bands...)
			}
		}
		l.wantBands(bands, steps...)
	}
}

func TestOnlyASweepOfItsSlowSizesClearsANode(t *testing.T) {
	for sizes, isFixed := range map[int]bool{6: false, 16: true} {
		c := newCluster(t, "osu_bw", 8)
		c.slow[3] = slower(2, 1024, 1<<20)
		c.allPairs("job=1")
		c.sizes, c.slow[3], c.now = sizes, nil, c.now.AddDate(0, 0, 1)
		c.allPairs("job=2")
		source := analysis.SourceOf(c.runs)
		curves, _ := source.Curves(source.Series[0])
		found, _, err := analysis.TraceNodes(t.Context(), source.Series[0], curves, analysis.Options{}, nil)
		if err != nil || len(found) != 1 {
			t.Fatal(found, err)
		}
		want(t, fmt.Sprint("fixed with ", sizes, " sizes"), found[0].Fix != nil, isFixed)
	}
}

func TestASweepNamesTheNodeThatItCouldNotJudge(t *testing.T) {
	for name, test := range map[string]struct {
		spoil   func(*model.Run)
		verdict model.Verdict
	}{
		"unreadable": {func(run *model.Run) {
			run.Tables, run.Failures = nil, []model.Failure{{Benchmark: "osu_bw", Reason: "the output stops before the first row", Unreadable: true}}
		}, model.Inconclusive},
		"cut short":       {func(run *model.Run) { run.Tables[0].Metrics[0].Points = points(run)[:8] }, model.Inconclusive},
		"another version": {func(run *model.Run) { run.Stack = map[string]string{"ucx": "1.7"} }, model.Pass},
	} {
		c := newCluster(t, "osu_bw", 8).allPairs("ucx=1.8")
		for _, run := range c.runs {
			if strings.Contains(run.Info["hosts"], "n3") {
				test.spoil(run)
			}
		}
		sweep := c.sweep()
		want(t, name, sweep.Verdict, test.verdict)
		c.wantNote(sweep.Notes, " n3, which could be slow unseen")
	}
}

func TestACandidateIsNotBestForRunningAlone(t *testing.T) {
	for launches, headline := range map[int]string{
		1: "the launches are too few to tell the candidates apart, and their sizes differ.",
		8: "1.9 is best from 1 B to 2 KiB, and only 1.8 ran from 4 KiB to 32 KiB.",
	} {
		l := newLab(t)
		l.launch(launches, "ucx=1.8", everywhere(2))
		l.sizes = 12
		l.launch(launches, "ucx=1.9")
		want(t, "the headline", words.Ranking(l.rank("stack.ucx")), headline)
	}
}

func TestATrendIsWordedByItsLossIfItHasOne(t *testing.T) {
	for trend, factors := range map[string][]float64{
		"the gain shrinks with the count": {0.5, 0.7, 0.85, 1.01},
		"the loss grows with the count":   {0.5, 0.7, 1, 1.3},
		"the loss shrinks with the count": {1.3, 1, 0.7, 0.5},
		"the gain grows with the count":   {1.01, 0.85, 0.7, 0.5},
	} {
		l := newLab(t)
		for i, factor := range factors {
			l.launch(6, fmt.Sprint("ucx=1.8 param.ranks=", 2<<i))
			l.launch(6, fmt.Sprint("ucx=1.9 param.ranks=", 2<<i), everywhere(factor))
		}
		want(t, "the trend", words.Growth(&l.compare("ucx=1.8", "ucx=1.9").Scaling[0]), trend)
	}
}

func TestFilesAreToldOfTheirStacksOnlyWhereSeveralComponentsDiffer(t *testing.T) {
	l := newLab(t)
	base := l.launch(5, "ucx=1.8 openmpi=4.1")
	for stack, noted := range map[string]bool{"ucx=1.9 openmpi=4.1": false, "ucx=1.9 openmpi=5.0": true} {
		notes := l.files(base, l.launch(5, stack)).Series[0].Notes
		want(t, stack, strings.Contains(strings.Join(notes, " "), "share no stack"), noted)
	}
}

func TestTheLaunchesNeededFollowTheNoiseHoweverLargeItIs(t *testing.T) {
	l := newLab(t)
	l.noise = 0.5
	result := l.files(l.launch(30, "ucx=1.8"), l.launch(30, "ucx=1.9"), func(r *analysis.Request) { r.RequireSensitivityPct = 6 })
	// Sensitivity improves with the root of the launches.
	atLeast := 30 * math.Pow(math.Log1p(*result.DetectablePct/100)/math.Log(1.06), 2) * 0.8
	if needed := result.Series[0].LaunchesNeeded; float64(needed) < atLeast || atLeast < 1000 {
		t.Errorf("%d launches are needed, want at least %.0f", needed, atLeast)
	}
}

func TestABandThatOnlyTheNumberOfSeriesWeakensSaysSo(t *testing.T) {
	l := newLab(t)
	l.noise = 0.03
	l.launch(10, "ucx=1.8")
	l.launch(10, "ucx=1.9", func(model.Size) float64 { return 1.1 })
	alone := *l.compare("ucx=1.8", "ucx=1.9").Series[0].Bands[0].P
	for _, label := range []string{"label.a=1", "label.a=2"} {
		l.launch(10, "ucx=1.8 "+label)
		l.launch(10, "ucx=1.9 "+label)
	}
	result := l.compare("ucx=1.8", "ucx=1.9", func(r *analysis.Request) { r.Alpha = 2 * alone })
	l.wantVerdict(result, model.Inconclusive, model.ReasonTooFewLaunches)
	want(t, "the note", strings.Contains(result.Series[0].Notes[0], "alone, but not among 3"), true)
}
