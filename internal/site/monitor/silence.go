package monitor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/storage"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// Runs closer than burstGap are one report.
	burstGap = 45 * time.Minute
	// A cadence takes fewestReports, over more than a day's work, and is learnt from the last cadenceSpan.
	fewestReports = 6
	shortestSpan  = 36 * time.Hour
	cadenceSpan   = 5 * week
	longWeekend   = 3 * day
)

// cadence is how often a series reports.
type cadence struct {
	// usual is the pause between its bursts, and tolerance the longest that is no cause for alarm.
	usual, tolerance time.Duration
	last             time.Time
}

// cadenceOf learns a cadence from launches in time order, if they have one.
func cadenceOf(launches []model.Curve) (cadence, bool) {
	if len(launches) < fewestReports {
		return cadence{}, false
	}
	last := launches[len(launches)-1].Time
	var gaps []time.Duration
	reported := last
	for _, launch := range slices.Backward(launches) {
		if last.Sub(reported) > cadenceSpan && len(gaps) >= 2*fewestReports {
			break
		}
		if gap := reported.Sub(launch.Time); gap >= burstGap {
			gaps, reported = append(gaps, gap), launch.Time
		}
	}
	span := last.Sub(reported)
	if len(gaps) < fewestReports-1 {
		return cadence{}, false
	}
	slices.Sort(gaps)
	// One long pause is an outage. Only one that recurs, as weekends do, is cadence.
	if span > 2*week+longWeekend && len(gaps) >= fewestReports {
		span -= gaps[len(gaps)-1]
		gaps = gaps[:len(gaps)-1]
	}
	longest := gaps[len(gaps)-1]
	start, _ := slices.BinarySearch(gaps, longest/4)
	pauses := gaps[start:]
	if span < max(3*longest, shortestSpan) || len(pauses) < 2 && span < week {
		return cadence{}, false
	}
	r := cadence{usual: pauses[(len(pauses)-1)/2], last: last}
	steady := 0
	for _, pause := range pauses {
		if (pause - r.usual).Abs() <= r.usual/6 {
			steady++
		}
	}
	if span < week {
		longest = max(longest, longWeekend/2)
	}
	r.tolerance = longest + min(2*longest, max(2*day, 2*gaps[len(gaps)/2]))
	if 5*steady < 3*len(pauses) {
		// Runs that follow commits have no fixed period, and must be frequent to be missed.
		if len(gaps) < 4*fewestReports || span < 6*longest {
			return cadence{}, false
		}
		r.tolerance = max(5*longest, week)
	}
	r.tolerance = max(r.tolerance, 6*time.Hour)
	return r, true
}

func (r cadence) String() string {
	switch hours := r.usual.Hours(); {
	case hours < 1.5:
		return "every hour or more often"
	case hours < 15:
		return fmt.Sprintf("about every %.0f hours", hours)
	case hours < 36:
		return "daily"
	case math.Round(hours/24) == 7:
		return "weekly"
	default:
		return fmt.Sprintf("about every %.0f days", hours/24)
	}
}

// overdue notes that a series was seen to be late.
type overdue struct {
	Last    time.Time `json:"last"`
	Noticed time.Time `json:"noticed"`
}

// checkSilence returns a series' evidence of silence, and when to look again.
func (r *round) checkSilence(ctx context.Context, series *model.Series, launches []model.Curve, held []*model.Evidence, w *watch) (evidence []*model.Evidence, again time.Time, err error) {
	launches = lineage.Dated(launches)
	learnt, regular := cadenceOf(launches)
	due := learnt.last.Add(learnt.tolerance)
	isOverdue := regular && !r.now.Before(due)
	var silent *model.Evidence
	for _, old := range held {
		e := *old
		next := slices.IndexFunc(launches, func(launch model.Curve) bool { return launch.Time.After(e.Since) })
		switch {
		// Old runs that arrive late move the start of a silence, and do not end it.
		case next < 0 || isOverdue && e.Fix == nil:
			silent = &e
		case next > 0:
			e.Fix = &model.Fix{Time: launches[next].Time}
			evidence = append(evidence, &e)
		}
	}
	late := w.Overdue
	w.Overdue = nil
	if !regular {
		return evidence, time.Time{}, nil
	}
	if !isOverdue {
		return evidence, due, nil
	}
	if silent == nil {
		// A benchmark that fails is not silent, and has a finding of its own.
		failed, err := r.lastFailure(ctx, series, learnt.last)
		if due := failed.Add(learnt.tolerance); err != nil || r.now.Before(due) {
			return evidence, due, err
		}
		// Old runs that are being uploaded look like silence until the last has arrived.
		if late == nil || !late.Last.Equal(learnt.last) {
			late = &overdue{learnt.last, r.now}
		}
		if due := late.Noticed.Add(r.grace); r.now.Before(due) {
			w.Overdue = late
			return evidence, due, nil
		}
		silent = &model.Evidence{Symptom: model.Silent}
	}
	latest := launches[len(launches)-1]
	silent.Series = model.AffectedSeries{Series: *series, Stack: latest.Stack, Bands: []model.Band{}, Run: latest.Run, Reason: "used to report " + learnt.String()}
	silent.Since, silent.Onset, silent.Fix = learnt.last, model.Window{From: learnt.last, To: learnt.last.Add(learnt.usual)}, nil
	return append(evidence, silent), time.Time{}, nil
}

func (r *round) lastFailure(ctx context.Context, series *model.Series, since time.Time) (last time.Time, err error) {
	failures, err := r.store.Failures(ctx, storage.FailureFilter{System: series.System, Since: since})
	for _, f := range failures {
		if r.options.MainLine.Has(f.Branch) && f.Concerns(series) {
			last = model.Later(last, f.Time)
		}
	}
	return last, err
}
