package analysis_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"benchline/internal/model"
)

func (l *lab) wantChanges(wanted ...string) {
	l.Helper()
	var got []string
	for _, point := range l.changes() {
		at := slices.IndexFunc(l.runs, func(run *model.Run) bool { return run.ID == point.Run && run.Time.Equal(point.Time) })
		got = append(got, fmt.Sprint(at, " ", point.Cause, point.Versions, spans(point.Bands)))
	}
	if !slices.Equal(got, wanted) {
		l.Errorf("got %q, want %q", got, wanted)
	}
}

func TestStepsAreMarkedAsVersionsOrDrift(t *testing.T) {
	l := newLab(t)
	l.launch(30, "ucx=1.8")
	l.launch(4, "ucx=1.9", slower(2, 64, 512))
	l.launch(30, "ucx=1.8")
	l.launch(20, "ucx=1.10")
	l.launch(3, "ucx=1.10", everywhere(1.2))
	l.wantChanges("30 version[{ucx 1.8 1.9}] [regression 64-512]", "64 version[{ucx 1.9 1.10}] [improvement 64-512]", "84 drift[] [regression 1-32768]")
}

func TestOutliersAndBranchesAreNoSteps(t *testing.T) {
	l := newLab(t)
	l.launch(1, "", everywhere(40))
	l.launch(15, "")
	l.launch(1, "", everywhere(40))
	l.launch(15, "")
	l.launch(10, "branch=experiment", everywhere(2))
	l.launch(5, "")
	l.launch(1, "", everywhere(40))
	l.wantChanges()
	l.launch(4, "")
	l.launch(10, "", slower(1.2, 8, 8))
	l.wantChanges("52 drift[] [regression 8-8]")
}

func TestVersionsThatTakeTurnsHaveTheirOwnHistories(t *testing.T) {
	l := newLab(t)
	for night := range 45 {
		ucx, loss, newer := "ucx=1.8", everywhere(1), "5.0"
		if night >= 15 {
			ucx, loss = "ucx=1.9", slower(1.5, 1, 8)
		}
		l.launch(1, ucx+" openmpi=4.1", loss)
		cost := everywhere(2)
		if night >= 30 {
			newer, cost = "5.1", everywhere(3)
		}
		l.launch(1, ucx+" openmpi="+newer, loss, cost)
	}
	l.wantChanges("1 version[{openmpi 4.1 5.0}] [regression 1-32768]", "30 version[{ucx 1.8 1.9}] [regression 1-8]", "61 version[{openmpi 5.0 5.1}] [regression 1-32768]")
}

func TestASlowDriftIsFound(t *testing.T) {
	l := newLab(t)
	for day := range 120 {
		l.launch(1, "", everywhere(math.Pow(1.002, float64(day))))
	}
	found := l.changes()
	want(t, "found", len(found) > 0, true)
	for _, point := range found {
		want(t, "kind", point.Cause+" "+string(point.Bands[0].Kind), "drift regression")
	}
}

func TestASlowJobIsNoStep(t *testing.T) {
	l := newLab(t)
	for job := range 40 {
		l.launch(5, fmt.Sprint("job=", job), everywhere(math.Exp(0.05*l.random.NormFloat64())), slower(float64(1+job/30), 1, 64))
	}
	l.wantChanges("150 drift[] [regression 1-64]")
}

func TestManyStepsAreAllFound(t *testing.T) {
	l := newLab(t)
	var wanted []string
	for i := range 20 {
		if l.launch(25, "", slower(1+0.3*float64(i%2), 16, 256)); i > 0 {
			wanted = append(wanted, fmt.Sprintf("%d drift[] [%s 16-256]", 25*i, []string{"improvement", "regression"}[i%2]))
		}
	}
	l.wantChanges(wanted...)
}
