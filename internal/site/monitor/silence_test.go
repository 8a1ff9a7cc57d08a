package monitor

import (
	"math/rand/v2"
	"testing"
	"time"

	"benchline/internal/model"
)

// schedule gives the launches of so many days, at the hours that each day has.
func schedule(days int, hours func(time.Time) []float64) (launches []model.Curve) {
	random := rand.New(rand.NewPCG(3, 4))
	for d := range days {
		date := epoch.AddDate(0, 0, d)
		queueing := time.Duration(random.IntN(40)) * time.Minute
		for _, hour := range hours(date) {
			launches = append(launches, model.Curve{Origin: model.Origin{Time: date.Add(queueing + time.Duration(hour*float64(time.Hour)))}})
		}
	}
	return launches
}

func every(step, until float64) (hours []float64) {
	for hour := 0.0; hour < until; hour += step {
		hours = append(hours, hour)
	}
	return hours
}

func on(chosen func(time.Time) bool, hours []float64) func(time.Time) []float64 {
	return func(date time.Time) []float64 {
		if chosen(date) {
			return hours
		}
		return nil
	}
}

func TestEachCadenceIsNeverLateWhileItLastsAndSoonLateWhenItStops(t *testing.T) {
	daily := func(time.Time) bool { return true }
	weekdays := func(date time.Time) bool { return date.Weekday() != time.Saturday && date.Weekday() != time.Sunday }
	for name, test := range map[string]struct {
		hours  func(time.Time) []float64
		within time.Duration
	}{
		"every ten minutes":        {on(daily, every(1.0/6, 23.3)), 7 * time.Hour},
		"nightly":                  {on(daily, []float64{0}), 3*day + 3*time.Hour},
		"nightly bursts":           {on(daily, every(0.1, 3)), 3 * day},
		"weekday nights":           {on(weekdays, []float64{0}), 5*day + 3*time.Hour},
		"weekday bursts":           {on(weekdays, every(0.1, 3)), 5 * day},
		"office hours":             {on(weekdays, every(1, 9)), 5 * day},
		"weekdays and one holiday": {on(func(d time.Time) bool { return weekdays(d) && d.YearDay() != 40 }, []float64{0}), 5*day + 3*time.Hour},
		"weekly":                   {on(func(d time.Time) bool { return d.Weekday() == time.Monday }, []float64{0}), 22 * day},
		"weekly bursts":            {on(func(d time.Time) bool { return d.Weekday() == time.Monday }, every(0.5, 6)), 22 * day},
	} {
		launches := schedule(63, test.hours)
		for i := 1; i < len(launches); i++ {
			if gap := launches[i].Time.Sub(launches[i-1].Time); gap > time.Hour {
				if beat, regular := cadenceOf(launches[:i]); regular && gap > beat.tolerance {
					t.Errorf("%s: late on %s, after %s", name, launches[i].Time, beat.tolerance)
				}
			}
		}
		if beat, regular := cadenceOf(launches); !regular || beat.tolerance > test.within {
			t.Errorf("%s: regular is %t and tolerance %s, want at most %s", name, regular, beat.tolerance, test.within)
		}
	}
}

func TestOccasionalWorkHasNoCadence(t *testing.T) {
	days := func(chosen ...int) func(time.Time) bool {
		return func(date time.Time) bool {
			for _, d := range chosen {
				if date.Equal(epoch.AddDate(0, 0, d)) {
					return true
				}
			}
			return false
		}
	}
	for name, launches := range map[string][]model.Curve{
		"one afternoon":        schedule(1, on(days(0), every(0.05, 8))),
		"two afternoons":       schedule(60, on(days(0, 30), every(0.05, 8))),
		"three nights":         schedule(3, on(days(0, 1, 2), []float64{0})),
		"whenever it was felt": schedule(90, on(days(0, 1, 5, 14, 16, 29, 36, 37, 58, 63, 80), []float64{0})),
	} {
		if beat, regular := cadenceOf(launches); regular {
			t.Errorf("%s: taken for a cadence, %s", name, beat)
		}
	}
}

func TestASilentRunnerIsOneFindingUntilItReportsAgain(t *testing.T) {
	l := newLab(t)
	l.hook()
	night := func(runners ...string) {
		next := l.clock.Add(day)
		for _, runner := range runners {
			l.launch(1, 1, "label.runner="+runner)
			l.launch(1, 1, "benchmark=osu_bcast label.runner="+runner)
		}
		l.wait(next.Sub(l.clock))
	}
	for range 10 {
		night("a", "b")
	}
	night("a")
	l.expect()
	night("a")
	night("a")
	l.launch(1, 1, "label.runner=b branch=try-it")
	l.expect("open silence: The runner of 2 series (runner=b) has sent nothing since 14 Jan 2026; it used to report daily")
	night("a", "b")
	l.expect("resolved silence: *")
	l.expectMessages(1)
}

func TestABenchmarkThatFailsIsNotSilent(t *testing.T) {
	l := newLab(t)
	l.pace = day
	l.launch(10, 1, "")
	for range 6 {
		l.fail("Segmentation fault", "")
	}
	l.wait(time.Hour)
	l.expect("open failure: *")
}

func TestOldRunsAreNotSilentWhileTheyAreBeingUploaded(t *testing.T) {
	l := newLab(t)
	l.clock = epoch.Add(30 * day)
	for night := range 30 {
		l.launch(1, 1, "time="+epoch.AddDate(0, 0, night).Format(time.RFC3339))
		l.clock = l.clock.Add(silenceGrace / 2)
		_, err := l.work(t.Context(), "analysis", silenceGrace)
		l.check(err)
	}
	l.expect()
}

func TestABacklogThatArrivesInPartsIsOneSilence(t *testing.T) {
	l := newLab(t)
	l.hook()
	l.clock = epoch.Add(40 * day)
	for night := range 40 {
		l.launch(1, 1, "time="+epoch.AddDate(0, 0, night).Format(time.RFC3339))
		if night%10 == 9 && night < 39 {
			l.expect("open silence: *")
		}
	}
	l.expect("resolved silence: *")
	l.expectMessages(1)
}
