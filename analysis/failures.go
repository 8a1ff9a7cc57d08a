package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// failures are those of each side, oldest first.
type failures struct {
	base, head []model.RunFailure
	// unreadable is head's output that only stops or cannot be read.
	unreadable []model.RunFailure
	onHosts    hostFailures
}

func (q *question) sortFailures(all []model.RunFailure) {
	for _, failure := range all {
		if failure.Context == nil {
			failure.Context = &model.Context{}
		}
		if one := lineage.SightingOfFailure(failure); q.head.Picks(one) {
			q.failures.head = append(q.failures.head, failure)
		} else if q.baseOf(failure.System).Picks(one) {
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
	baseWorks, headWorks []success
}

func (q *question) presence(s *split) presence {
	p := presence{series: s.series, inBase: len(s.base) > 0, inHead: len(s.head) > 0}
	if p.inBase && !lineage.Dated(s.base)[0].IsUndated() {
		p.lastBase = lastDated(s.base)
	}
	if len(q.failures.head) > 0 {
		p.baseWorks, p.headWorks = working(s.series, s.base, q.failures.base), working(s.series, s.head, q.failures.head)
	}
	return p
}

// concerns is RunFailure.Concerns, but for the keys in the set.
func (k keySet) concerns(failure model.RunFailure, series *model.Series) bool {
	other := *series
	failure.Labels, other.Labels = k.strip("label.", failure.Labels), k.strip("label.", series.Labels)
	failure.Params = k.strip("param.", failure.Params)
	if k["system"] {
		other.System = failure.System
	}
	return failure.Concerns(&other)
}

// judgeFailures returns head's failures of what works in base, and notes on its others.
func (q *question) judgeFailures(all *outcome) (fresh []model.RunFailure, notes []string) {
	presences, records, blamed := all.presences, map[string]*record{}, map[string]*slowHosts{}
	for _, failure := range q.failures.head {
		if failure.Benchmark == "" && q.Benchmark != "" && slices.ContainsFunc(presences, func(p presence) bool { return p.inHead && failure.Concerns(p.series) }) {
			// The benchmark asked for did run, so this is likely another's failure.
			continue
		}
		name := cmp.Or(failure.Benchmark, "A launch")
		if settings := model.DescribeSettings(failure.Params, failure.Labels); settings != "" {
			name += " (" + settings + ")"
		}
		name += " on " + failure.System
		var base, head []success
		var inBase []model.RunFailure
		for _, p := range presences {
			if failure.Concerns(p.series) {
				head = append(head, p.headWorks...)
			}
			if !q.ignored.concerns(failure, p.series) {
				continue
			}
			base = append(base, p.baseWorks...)
			for _, other := range q.failures.base {
				if (other.Benchmark == "") == (failure.Benchmark == "") && other.Concerns(p.series) && q.alike(failure.Stack, other.Stack) && rerun(other.Origin, p.baseWorks) == nil {
					inBase = append(inBase, other)
				}
			}
		}
		brokenInBase := slices.ContainsFunc(inBase, func(other model.RunFailure) bool { return outlasts(other, base) })
		worksInHead := slices.ContainsFunc(head, func(o success) bool { return lineage.Agree(o.Stack, failure.Stack) })
		if key := settingKey(failure); records[key] == nil {
			records[key] = newRecord(head, originsOf(q.failures.head))
			blamed[key] = blameHosts(slices.DeleteFunc(slices.Clone(q.failures.head), func(f model.RunFailure) bool { return settingKey(f) != key }), base, head, all.trials)
		}
		switch {
		case q.isCleared(failure, records[settingKey(failure)]):
			notes = append(notes, name+" failed in head, and worked in a later job.")
		case brokenInBase || !q.worksUnder(failure.Stack, base, head):
			notes = append(notes, fmt.Sprintf("%s fails in head (%s), and base does not show it working, so that does not count against head.", name, failure.Reason))
		case len(inBase) > 0 && worksInHead:
			notes = append(notes, fmt.Sprintf("%s fails now and then in base and in head alike (%s).", name, failure.Reason))
		case worksInHead && q.failures.onHosts.excuses(failure, blamed[settingKey(failure)]):
		default:
			fresh = append(fresh, q.named(failure, all.missing))
		}
	}
	slices.Sort(notes)
	return fresh, slices.Compact(notes)
}

// outlasts reports whether a failure comes in a later job or commit than all
// that works. Then base is broken by now, and not merely flaky.
func outlasts(failure model.RunFailure, works []success) bool {
	return !slices.ContainsFunc(works, func(o success) bool {
		return o.clears && !o.Time.Before(failure.Time) || o.Job == failure.Job && o.Commit == failure.Commit
	})
}

// alike reports whether two stacks agree in all that the selectors do not name.
func (q *question) alike(a, b map[string]string) bool {
	return lineage.Agree(q.ignored.strip("stack.", a), q.ignored.strip("stack.", b))
}

// worksUnder pairs a failure's stack as it would pair curves: base must work
// under one like it, unless the sides share no stack at all.
func (q *question) worksUnder(stack map[string]string, base, head []success) bool {
	inBase := func(stack map[string]string) bool {
		return slices.ContainsFunc(base, func(o success) bool { return q.alike(o.Stack, stack) })
	}
	pairable := slices.ContainsFunc(base, func(o success) bool { return q.crossesMPIs() || lineage.SameMPI(o.Stack, stack) })
	return inBase(stack) || pairable && !slices.ContainsFunc(head, func(o success) bool { return inBase(o.Stack) })
}

// named gives a failure with no benchmark the name of the only one that head lacks in its setting.
func (q *question) named(failure model.RunFailure, missing []absence) model.RunFailure {
	var names []string
	for _, gap := range missing {
		if q.ignored.concerns(failure, gap.series) && !slices.Contains(names, gap.Benchmark) {
			names = append(names, gap.Benchmark)
		}
	}
	if len(names) == 1 {
		failure.Benchmark = names[0]
	}
	return failure
}

// isCleared reports whether a failure is over within head.
// One that head's versions brought is not cleared by a change of anything else.
func (q *question) isCleared(failure model.RunFailure, head *record) bool {
	var blamed []model.VersionChange
	if !head.workedBefore(failure.Origin) {
		for component, version := range q.namedPart(model.Subject{Origin: failure.Origin}) {
			blamed = append(blamed, model.VersionChange{Component: component, To: version})
		}
	}
	return head.clearing(failure.Origin, blamed) != nil
}
