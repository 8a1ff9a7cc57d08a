package monitor

import (
	"fmt"
	"math"
	"testing"
	"time"

	"benchline/internal/model"
)

func TestADriftIsOneFindingAcrossSeriesAndClosesWhenItGoes(t *testing.T) {
	l := newLab(t)
	l.hook()
	l.pace = 12 * time.Hour
	nights := func(n int, factor float64) {
		for range n {
			l.launch(1, factor, "ucx=1.15.0")
			l.watchLaunch(1, math.Sqrt(factor), "ucx=1.15.0 benchmark=osu_bcast")
		}
	}
	nights(20, 1)
	nights(12, 1.5)
	finding := l.expect("open drift: osu_latency is *% slower from 64 B to 256 B since 25 Jan 2026, with no change of version")[0]
	if finding.SeriesCount != 2 {
		t.Errorf("%d series show it, want 2", finding.SeriesCount)
	}
	l.expectShown(finding)
	nights(12, 1)
	l.expect("resolved drift: *")
	l.expectMessages(1)

	nights(12, 1.5)
	if open := l.open(); len(open) != 1 || open[0].ID == finding.ID {
		t.Errorf("a second drift gave the open findings %v, want one of its own", open)
	}
	l.expectMessages(2)
}

func TestADriftIsNotBlamedOnTheNextVersion(t *testing.T) {
	l := newLab(t)
	l.pace = day
	l.watchLaunch(25, 1, "ucx=1.15.0")
	l.watchLaunch(8, 1.5, "ucx=1.15.0")
	l.watchLaunch(25, 1.5, "ucx=1.16.0")
	l.expect("open drift: *with no change of version")
}

func TestADriftUnderVersionsThatTakeTurnsIsOneFinding(t *testing.T) {
	l := newLab(t)
	l.pace = 12 * time.Hour
	for night := range 28 {
		factor := 1 + 0.5*float64(night/16)
		l.watchLaunch(1, factor, "ucx=1.15.0")
		l.watchLaunch(1, factor, "ucx=1.16.0")
	}
	l.expect("open drift: *")
}

func TestASteadyDeclineIsOneFindingThatTellsTheWholeOfIt(t *testing.T) {
	l := newLab(t)
	l.hook()
	l.pace = day
	for night := range 90 {
		l.watchLaunch(1, math.Pow(1.005, float64(night)), "ucx=1.15.0")
	}
	if change := l.expect("open drift: *")[0].Bands[0].ChangePct; change < 25 {
		t.Errorf("the finding says %.0f%% of a decline of 56%%", change)
	}
	l.expectMessages(1)
}

func TestVersionsThatEachCostLittleAddUpToAFinding(t *testing.T) {
	l := newLab(t)
	l.hook()
	for minor := range 9 {
		l.launch(12, math.Pow(1.015, float64(minor)), fmt.Sprintf("ucx=1.%d.0", 10+minor))
		l.findings()
	}
	finding := l.expect("open drift: osu_latency has become *, little by little, up to UCX 1.1*")[0]
	if finding.Versions[0].From != "1.10.0" {
		t.Errorf("the creep is over %v, want it from 1.10.0", finding.Versions)
	}
	l.expectShown(finding)
	l.expectMessages(1)
	l.launch(12, 1, "ucx=1.19.0")
	l.expect("resolved drift: *")
}

func TestADriftOutlivesTheSearchWindow(t *testing.T) {
	l := newLab(t)
	l.launch(20, 1, "")
	l.launch(20, 1.5, "")
	id := l.expect("open drift: *")[0].ID
	l.launch(500, 1.5, "")
	l.expect("open drift: *")
	l.launch(20, 1, "")
	if got := l.expect("resolved drift: *")[0].ID; got != id {
		t.Errorf("the finding's id went from %s to %s", id, got)
	}
}

func (l *lab) setRules(text string) {
	l.t.Helper()
	_, err := l.query.SetRules(l.t.Context(), []byte(text), "test")
	l.check(err)
}

const floorRules = "floors:\n  - {benchmark: osu_latency, size: 128, at_most: 2 us}\n"

func TestAMissedFloorIsFoundOnTheFirstRunAndClosesWhenItIsMet(t *testing.T) {
	l := newLab(t)
	l.pace = day
	l.setRules(floorRules)
	l.launch(1, 10, "ucx=1.15.0")
	l.expect("open regression: osu_latency misses its floor of 2 µs at 128 B, with 1* µs, since 6 Jan 2026")
	l.watchLaunch(1, 10, "ucx=1.16.0")
	l.expect("open regression: *since 6 Jan 2026")
	l.launch(1, 1, "ucx=1.16.0")
	l.expect("resolved regression: osu_latency missed its floor *")
}

func TestAJobThatLacksAFloorsSizeDoesNotMeetIt(t *testing.T) {
	for _, stack := range []string{"ucx=1.15.0", "ucx=1.16.0"} {
		l := newLab(t)
		l.pace = day
		l.setRules(floorRules)
		l.watchLaunch(1, 10, "ucx=1.15.0")
		l.edit(l.launch(1, 10, stack), func(run *model.Run) {
			run.Tables[0].Metrics[0].Points = run.Tables[0].Metrics[0].Points[:2]
		})
		l.expect("open regression: *misses its floor*")
		l.launch(1, 1, stack)
		l.expect("resolved regression: *missed its floor*")
	}
}

func TestAStackThatRunsBesideIsNotCreditedWithMeetingAFloor(t *testing.T) {
	l := newLab(t)
	l.pace = day
	l.setRules(floorRules)
	l.watchLaunch(1, 10, "openmpi=4.1.6")
	l.launch(1, 1, "openmpi=4.1.7")
	l.launch(1, 1, "mpich=4.3.2")
	if finding := l.expect("resolved regression: *")[0]; finding.FixedIn != "Open MPI 4.1.7" {
		t.Errorf("it was fixed in %q", finding.FixedIn)
	}
}

func TestAMissedFloorAndTheStepBehindItAreOneFinding(t *testing.T) {
	l := newLab(t)
	l.hook()
	l.pace = time.Hour
	l.setRules(floorRules)
	l.launch(8, 1, "ucx=1.15.0")
	l.launch(1, 10, "ucx=1.16.0")
	l.expect("open regression: *misses its floor*since UCX 1.16.0")
	l.watchLaunch(8, 10, "ucx=1.16.0")
	l.expect("open regression: *since UCX 1.16.0")
	l.watchLaunch(8, 1, "ucx=1.17.0")
	l.expect("resolved regression: *")
	l.expectMessages(1)
}

func TestNewRulesApplyToOldRuns(t *testing.T) {
	l := newLab(t)
	l.launch(2, 10, "ucx=1.15.0")
	l.launch(8, 1, "ucx=1.15.0 benchmark=osu_bcast")
	l.launch(8, 1.2, "ucx=1.16.0 benchmark=osu_bcast")
	l.expect("open regression: osu_bcast *")
	l.setRules("threshold: 40\n" + floorRules)
	l.expect("open regression: *misses its floor*", "resolved regression: osu_bcast *")
	l.setRules("")
	l.expect("resolved regression: *floor*", "open regression: osu_bcast *")
}

func TestADriftNamesTheCommitThatCameWithIt(t *testing.T) {
	l := newLab(t)
	for i := range 30 {
		l.launch(1, 1+float64(i/20), fmt.Sprintf("ucx=1.19.0 branch=main commit=abcde%02d", i))
	}
	l.expect("open drift: *, when commit abcde20 first ran")
}

func TestTwoDriftsWithAPlateauBetweenAreTwoFindings(t *testing.T) {
	l := newLab(t)
	l.pace = day
	for _, factor := range []float64{1, 1.3, 2.6} {
		l.watchLaunch(22, factor, "ucx=1.15.0")
	}
	l.expect("open drift: *since 19 Feb 2026*", "open drift: *since 28 Jan 2026*")
}
