package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"benchline/analysis/internal/rules"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// Launches without a job are held to a floor by the sessionLaunches latest within sessionSpan.
const sessionSpan, sessionLaunches = 10 * time.Minute, 3

// holdTo holds the launches' medians to a floor, and reports whether they have any of its sizes.
func holdTo(floor rules.Floor, launches []model.Curve) (missed []model.MissedFloor, measured bool) {
	sizes := slices.DeleteFunc(model.AllSizes(launches), func(size model.Size) bool { return !floor.Holds(size) })
	for i, median := range medians(launches, sizes) {
		if limit, isMissed := floor.Missed(median); isMissed && !math.IsInf(median, 0) {
			missed = append(missed, model.MissedFloor{Size: sizes[i], Limit: limit, Value: median})
		}
	}
	return missed, len(sizes) > 0
}

func fits(floor rules.Floor, series *model.Series) bool {
	return floor.Unit == "" || floor.Unit == series.Unit
}

// checkFloors holds head's medians to the absolute limits of the rules.
func (q *question) checkFloors(out *outcome, t *trial, head *split, c *lineage.Cohort) {
	for _, floor := range q.rules().FloorsFor(head.series) {
		if !fits(floor, head.series) {
			out.lacks(head, nil, fmt.Sprintf("the floor on line %d of the rules is in %s, and %s is in %s", floor.Line, floor.Unit, head.series.Metric, head.series.Unit))
			out.missing[len(out.missing)-1].required = true
			continue
		}
		missed, measured := holdTo(floor, c.Launches)
		t.MissedFloors = append(t.MissedFloors, missed...)
		if !measured {
			out.lacks(head, []model.Size{max(floor.From, 0)}, fmt.Sprintf("head lacks the sizes of the floor on line %d of the rules", floor.Line))
		}
	}
	slices.SortStableFunc(t.MissedFloors, func(a, b model.MissedFloor) int { return cmp.Compare(a.Size, b.Size) })
}

// traceFloors treats each job that misses a floor as a failure, and each that meets it as a success.
func (t *tracer) traceFloors() []*model.Evidence {
	floors := slices.DeleteFunc(t.rules().FloorsFor(t.series), func(floor rules.Floor) bool { return !fits(floor, t.series) })
	if len(floors) == 0 {
		return nil
	}
	var faults []fault
	var met [][]model.Curve
	missedSizes := map[model.Size]bool{}
	for _, c := range t.Cohorts {
		for _, session := range sessions(c.Launches) {
			var missed []model.MissedFloor
			for _, floor := range floors {
				own, _ := holdTo(floor, session)
				missed = append(missed, own...)
			}
			if len(missed) == 0 {
				met = append(met, session)
				continue
			}
			worst := slices.MaxFunc(missed, func(a, b model.MissedFloor) int { return cmp.Compare(shortfall(a), shortfall(b)) })
			faults, missedSizes[worst.Size] = append(faults, fault{Origin: session[0].Origin, floor: &worst}), true
		}
	}
	var works []success
	for _, session := range met {
		// A job that stopped short of the sizes that were missed shows nothing.
		if slices.ContainsFunc(model.AllSizes(session), func(size model.Size) bool { return missedSizes[size] }) {
			last := session[len(session)-1]
			works = append(works, success{last.Origin, !last.IsUndated()})
		}
	}
	found := streaks(model.FloorMissed, *t.series, faults, works)
	for _, e := range found {
		e.Factor, e.Series.Reason = shortfall(*e.Floor), "misses "+words.FloorMissed(t.series, *e.Floor)
	}
	return found
}

func shortfall(missed model.MissedFloor) float64 {
	if low, high := min(missed.Limit, missed.Value), max(missed.Limit, missed.Value); low > 0 {
		return min(high/low, model.WorstFactor)
	}
	return model.WorstFactor
}

// sessions cuts launches into jobs, the latest first.
func sessions(launches []model.Curve) (all [][]model.Curve) {
	for end := len(launches); end > 0; {
		start, last := end-1, launches[end-1]
		for ; start > 0; start-- {
			launch, taken := launches[start-1], end-start
			isFull := taken == sideLaunches || last.Job == "" && (taken == sessionLaunches || last.Time.Sub(launch.Time) > sessionSpan)
			if isFull || launch.Job != last.Job {
				break
			}
		}
		all, end = append(all, launches[start:end]), start
	}
	return all
}
