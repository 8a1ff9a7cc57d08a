package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"benchline/internal/model"
)

// failures are those of each side, oldest first.
type failures struct{ base, head []model.RunFailure }

func (q *question) sortFailures(all []model.RunFailure) {
	for _, failure := range all {
		if failure.Context == nil {
			failure.Context = &model.Context{}
		}
		subject, place := subjectOfFailure(failure), settingOf(failure.System, failure.Labels)
		if bases := q.basesFor(failure.System); q.head.picks(subject, place) {
			q.failures.head = append(q.failures.head, failure)
		} else if len(bases) > 0 && bases[0].picks(subject, place) {
			q.failures.base = append(q.failures.base, failure)
		}
	}
}

// presence says which sides measured a series.
type presence struct {
	series         *model.Series
	inBase, inHead bool
	lastBase       time.Time
	// baseWorks and headWorks are the runs in which it did not fail. They are kept only if head has failures.
	baseWorks, headWorks []model.Origin
}

func (q *question) presence(s *split) presence {
	p := presence{series: s.series, inBase: len(s.base) > 0, inHead: len(s.head) > 0}
	if p.inBase {
		p.lastBase = s.base[len(s.base)-1].Time
	}
	if len(q.failures.head) > 0 {
		p.baseWorks, p.headWorks = working(s.series, s.base, q.failures.base), working(s.series, s.head, q.failures.head)
	}
	return p
}

// working keeps the latest curve of each job and stack in which a series did not fail.
func working(series *model.Series, curves []model.Curve, failed []model.RunFailure) (origins []model.Origin) {
	failedRuns, failedJobs := map[string]bool{}, map[string]bool{}
	for _, failure := range failed {
		if concerns(failure, series, nil) {
			failedRuns[failure.Run], failedJobs[failure.Job] = true, failure.Job != ""
		}
	}
	type place struct {
		job   string
		stack uint64
	}
	known := map[place]bool{}
	for _, launch := range slices.Backward(Launches(curves)) {
		if at := (place{launch.Job, digest(launch.Stack)}); !known[at] && !failedRuns[launch.Run] {
			if known[at] = true; failedJobs[launch.Job] {
				// Launches that work beside one that fails show that it can work, but clear nothing.
				launch.Time = time.Time{}
			}
			origins = append(origins, launch.Origin)
		}
	}
	return origins
}

// concerns reports whether a failure, which may not know its benchmark or all its params, could be a series' own.
func concerns(failure model.RunFailure, series *model.Series, ignored keySet) bool {
	if failure.Benchmark != "" && failure.Benchmark != series.Benchmark || failure.System != series.System && !ignored["system"] {
		return false
	}
	for key, value := range failure.Params {
		if known, has := series.Params[key]; has && known != value && !ignored["param."+key] {
			return false
		}
	}
	return maps.Equal(ignored.strip("label.", failure.Labels), ignored.strip("label.", series.Labels))
}

// judgeFailures returns head's failures of what works in base, and notes on its others.
func (q *question) judgeFailures(presences []presence, missing []absence) (fresh []model.RunFailure, notes []string) {
	for _, failure := range q.failures.head {
		if failure.Benchmark == "" && q.Benchmark != "" && slices.ContainsFunc(presences, func(p presence) bool { return p.inHead && concerns(failure, p.series, nil) }) {
			// The benchmark asked for did run, so this is likely another's failure.
			continue
		}
		name := cmp.Or(failure.Benchmark, "A launch")
		if settings := model.DescribeSettings(failure.Params, failure.Labels); settings != "" {
			name += " (" + settings + ")"
		}
		name += " on " + failure.System
		var base, head []model.Origin
		var inBase []model.RunFailure
		for _, p := range presences {
			if concerns(failure, p.series, nil) {
				head = append(head, p.headWorks...)
			}
			if !concerns(failure, p.series, q.ignored) {
				continue
			}
			base = append(base, p.baseWorks...)
			for _, other := range q.failures.base {
				if (other.Benchmark == "") == (failure.Benchmark == "") && concerns(other, p.series, nil) && q.alike(failure.Stack, other.Stack) && !cleared(other, p.baseWorks) {
					inBase = append(inBase, other)
				}
			}
		}
		brokenInBase := slices.ContainsFunc(inBase, func(other model.RunFailure) bool { return outlasts(other, base) })
		worksInHead := slices.ContainsFunc(head, func(o model.Origin) bool { return agree(o.Stack, failure.Stack) })
		switch {
		case cleared(failure, head):
			notes = append(notes, name+" failed in head, and worked in a later job.")
		case brokenInBase || !q.worksUnder(failure.Stack, base, head):
			notes = append(notes, fmt.Sprintf("%s fails in head (%s), and base does not show it working, so that does not count against head.", name, failure.Reason))
		case len(inBase) > 0 && worksInHead:
			notes = append(notes, fmt.Sprintf("%s fails now and then in base and in head alike (%s).", name, failure.Reason))
		default:
			fresh = append(fresh, q.named(failure, missing))
		}
	}
	slices.Sort(notes)
	return fresh, slices.Compact(notes)
}

func cleared(failure model.RunFailure, works []model.Origin) bool {
	return slices.ContainsFunc(works, func(o model.Origin) bool { return o.Time.After(failure.Time) && agree(o.Stack, failure.Stack) })
}

// outlasts reports whether a failure comes in a later job or commit than all
// that works. Then base is broken by now, and not merely flaky.
func outlasts(failure model.RunFailure, works []model.Origin) bool {
	return !slices.ContainsFunc(works, func(o model.Origin) bool {
		return !o.Time.Before(failure.Time) || o.Job == failure.Job && o.Commit == failure.Commit
	})
}

// alike reports whether two stacks agree in all that the selectors do not name.
func (q *question) alike(a, b map[string]string) bool {
	return agree(q.ignored.strip("stack.", a), q.ignored.strip("stack.", b))
}

// worksUnder pairs a failure's stack as it would pair curves: base must work
// under one like it, unless the sides share no stack at all.
func (q *question) worksUnder(stack map[string]string, base, head []model.Origin) bool {
	inBase := func(stack map[string]string) bool {
		return slices.ContainsFunc(base, func(o model.Origin) bool { return q.alike(o.Stack, stack) })
	}
	pairable := slices.ContainsFunc(base, func(o model.Origin) bool { return q.crossesMPIs() || !otherMPI(o.Stack, stack) })
	return inBase(stack) || pairable && !slices.ContainsFunc(head, func(o model.Origin) bool { return inBase(o.Stack) })
}

// named gives a failure with no benchmark the name of the only one that head lacks in its setting.
func (q *question) named(failure model.RunFailure, missing []absence) model.RunFailure {
	var names []string
	for _, gap := range missing {
		if concerns(failure, gap.series, q.ignored) && !slices.Contains(names, gap.Benchmark) {
			names = append(names, gap.Benchmark)
		}
	}
	if len(names) == 1 {
		failure.Benchmark = names[0]
	}
	return failure
}
