package monitor

import (
	"fmt"
	"testing"
)

func TestThreeLaunchesAreEnoughOnlyBeyondAnyMode(t *testing.T) {
	l := newLab(t)
	l.launch(3, 1, "ucx=1.15.0")
	l.launch(3, 2, "ucx=1.16.0")
	l.expect()
	l.launch(3, 1, "ucx=1.15.0 benchmark=osu_bcast")
	l.launch(3, 10, "ucx=1.16.0 benchmark=osu_bcast")
	if finding := l.expect("open regression: osu_bcast *")[0]; finding.SeriesCount != 2 {
		t.Errorf("%d series show it, want 2", finding.SeriesCount)
	}
}

func TestFewLaunchesRaiseAFindingOnceSomethingBearsThemOut(t *testing.T) {
	for name, more := range map[string]func(*lab){
		"more launches":  func(l *lab) { l.launch(2, 1, "ucx=1.15.0"); l.launch(2, 2, "ucx=1.16.0") },
		"a calm history": func(l *lab) { l.launch(30, 1, "ucx=1.14.0") },
		"other series": func(l *lab) {
			for i := range 2 {
				l.launch(3, 1, fmt.Sprint("ucx=1.15.0 label.nodes=", i))
				l.launch(3, 2, fmt.Sprint("ucx=1.16.0 label.nodes=", i))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.launch(3, 1, "ucx=1.15.0")
			l.launch(3, 2, "ucx=1.16.0")
			l.expect()
			more(l)
			l.expect("open regression: *since UCX 1.16.0")
		})
	}
}

func TestASlowAllocationIsNoRegressionWhereJobsAreKnownToDiffer(t *testing.T) {
	l := newLab(t)
	for job, factor := range []float64{1, 1.2, 0.85, 1.1, 0.9, 1.15} {
		l.launch(5, factor, fmt.Sprint("ucx=1.14.0 job=", job))
	}
	l.launch(8, 1, "ucx=1.15.0 job=a")
	l.launch(8, 1.15, "ucx=1.16.0 job=b")
	l.expect()
}
