package monitor

import (
	"fmt"
	"slices"
	"testing"

	"benchline/internal/model"
)

// sweep runs all pairs of six hosts in a job, a day after the last.
func (l *lab) sweep(metadata string, slow ...int) (runs []*model.Run) {
	l.clock = l.clock.Add(day)
	job := l.count
	for a := range 6 {
		for b := range a {
			factor := 1.0
			if slices.Contains(slow, a) || slices.Contains(slow, b) {
				factor = 1.7
			}
			runs = append(runs, l.launch(1, factor, fmt.Sprintf("%s job=%d info.hosts=n%d,n%d", metadata, job, b, a))...)
		}
	}
	return runs
}

func (l *lab) expectNodes(want ...string) {
	l.t.Helper()
	var got []string
	for _, f := range l.findings() {
		got = append(got, fmt.Sprint(f.State, " ", f.Kind, " ", f.Host, " ", f.SeriesCount))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		l.t.Fatalf("the findings are %q, want %q", got, want)
	}
}

func TestASlowNodeIsOneFindingUntilItRecovers(t *testing.T) {
	l := newLab(t)
	l.hook()
	for range 3 {
		l.sweep("ucx=1.15.0")
	}
	l.expectNodes()
	for range 4 {
		l.sweep("ucx=1.16.0", 2, 4)
		l.expectNodes("open node n2 1", "open node n4 1")
	}
	l.expectMessages(2)
	l.sweep("ucx=1.16.0", 4)
	l.expectNodes("open node n4 1", "resolved node n2 1")
	l.sweep("ucx=1.16.0", 2)
	l.expectNodes("open node n2 1", "resolved node n2 1", "resolved node n4 1")
}

func TestSeriesThatShowOneNodeShareItsFinding(t *testing.T) {
	l := newLab(t)
	l.sweep("", 1)
	l.sweep("benchmark=ib_send_lat", 1)
	l.expectNodes("open node n1 2")
	l.sweep("")
	l.expectNodes("open node n1 2")
	l.sweep("benchmark=ib_send_lat")
	l.expectNodes("resolved node n1 2")
}

func TestOnlyPairsThatShowANodeToBeWellResolveIt(t *testing.T) {
	l := newLab(t)
	l.sweep("", 1)
	retest := func(factor float64, pairs ...string) {
		l.clock = l.clock.Add(day)
		for _, pair := range pairs {
			l.launch(1, factor, "info.hosts="+pair)
		}
	}
	retest(1, "n2,n3", "n3,n4", "n2,n4")
	retest(1.7, "n1,n2", "n1,n3", "n1,n4")
	l.expectNodes("open node n1 1")
	retest(1, "n1,n2", "n1,n3")
	l.expectNodes("resolved node n1 1")
}

func TestExcludingASweepWithdrawsItsFinding(t *testing.T) {
	l := newLab(t)
	runs := l.sweep("", 3)
	l.expectNodes("open node n3 1")
	if l.exclude(runs...); !IsWithdrawn(l.findings()[0]) {
		t.Errorf("the finding is %+v", l.findings()[0])
	}
}

func TestASlowNodeDoesNotHideASlowVersion(t *testing.T) {
	l := newLab(t)
	l.sweep("ucx=1.15.0")
	l.sweep("ucx=1.15.0", 3)
	l.sweep("ucx=1.16.0", 0, 1, 2, 3, 4, 5)
	if found := l.open(); !slices.ContainsFunc(found, func(f *model.Finding) bool { return f.Kind == model.RegressionFinding }) {
		t.Errorf("the findings are %+v", found)
	}
}
