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
	// baseIn and headIn hold the same by setting.
	baseIn, headIn map[lineage.Setting][]model.RunFailure
	// unreadable is head's output that only stops or cannot be read.
	unreadable []model.RunFailure
	onHosts    hostFailures
}

func (q *question) sortFailures(all []model.RunFailure) {
	f := &q.failures
	f.baseIn, f.headIn = map[lineage.Setting][]model.RunFailure{}, map[lineage.Setting][]model.RunFailure{}
	for _, failure := range all {
		if one := lineage.SightingOfFailure(failure); q.head.Picks(one) {
			f.head, f.headIn[one.Setting] = append(f.head, failure), append(f.headIn[one.Setting], failure)
		} else if q.baseOf(failure.System).Picks(one) {
			f.base, f.baseIn[one.Setting] = append(f.base, failure), append(f.baseIn[one.Setting], failure)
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
	// headLaunches also has those that share a log with a failure. It is kept only if head fails in this setting.
	headLaunches []model.Origin
}

func (q *question) presence(s *split) presence {
	p := presence{series: s.series, inBase: len(s.base) > 0, inHead: len(s.head) > 0}
	if p.inBase && !lineage.Dated(s.base)[0].IsUndated() {
		p.lastBase = lastDated(s.base)
	}
	if len(q.failures.head) > 0 {
		setting := lineage.SettingOf(s.series.System, s.series.Labels)
		p.baseWorks, p.headWorks = working(s.series, s.base, q.failures.baseIn[setting]), working(s.series, s.head, q.failures.headIn[setting])
	}
	if len(q.failures.headIn[lineage.SettingOf(s.series.System, s.series.Labels)]) > 0 {
		for _, launch := range Launches(s.head) {
			p.headLaunches = append(p.headLaunches, launch.Origin)
		}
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
	backgrounds := q.backgrounds(all)
	for _, failure := range q.failures.head {
		b := backgrounds[settingOf(failure)]
		if b.isAnothers {
			continue
		}
		switch under := q.under(b, failure.Stack); {
		case len(b.headWorks) > 0 && q.isCleared(failure, b.head) && (!under.failsMore || !under.mayRecur):
			notes = append(notes, b.name+" failed in head, and worked in a later job.")
		case under.brokenInBase:
			notes = append(notes, fmt.Sprintf("%s fails in head (%s), and base does not show it working, so that does not count against head.", b.name, failure.Reason))
		case under.failsInBase && under.worksInHead && !under.failsMore:
			notes = append(notes, fmt.Sprintf("%s fails now and then in base and in head alike (%s).", b.name, failure.Reason))
		case q.failures.onHosts.excuses(failure, b.hosts):
		default:
			failure.Benchmark = b.benchmark
			fresh = append(fresh, failure)
		}
	}
	slices.Sort(notes)
	return fresh, slices.Compact(notes)
}

// background is what all of head's failures in one setting are held against.
type background struct {
	name, benchmark string
	// isAnothers is set where the benchmark asked for did run, so that a failure with no name is likely another's.
	isAnothers             bool
	baseWorks, headWorks   []success
	headLaunches           []model.Origin
	baseFailed, headFailed []model.RunFailure
	// baseFaults are base's failures that no later job cleared.
	baseFaults []model.RunFailure
	// head and hosts are set only if something works in head.
	head    *record
	hosts   *slowHosts
	byStack map[uint64]stackState
}

// stackState says how the sides do under stacks like one that fails in head.
type stackState struct {
	brokenInBase, failsInBase, worksInHead bool
	// failsMore says that head fails significantly more often than base.
	failsMore bool
	// mayRecur says that head's successes since its last failure may be chance.
	mayRecur bool
}

func (q *question) backgrounds(all *outcome) map[failureSetting]*background {
	if len(q.failures.head) == 0 {
		return nil
	}
	// Only series with a failure's labels can be concerned, and there may be a label for each job.
	labelsOf := func(labels map[string]string) uint64 { return lineage.Digest(q.ignored.strip("label.", labels)) }
	presences, missing := map[uint64][]presence{}, map[uint64][]absence{}
	for _, p := range all.presences {
		key := labelsOf(p.series.Labels)
		presences[key] = append(presences[key], p)
	}
	for _, gap := range all.missing {
		key := labelsOf(gap.series.Labels)
		missing[key] = append(missing[key], gap)
	}
	backgrounds := map[failureSetting]*background{}
	for _, own := range model.GroupBy(q.failures.head, settingOf) {
		key := labelsOf(own[0].Labels)
		b := q.backgroundOf(own[0], presences[key], missing[key])
		backgrounds[settingOf(own[0])], b.headFailed = b, own
		if len(b.headWorks) > 0 {
			b.head = newRecord(b.headWorks, originsOf(q.failures.head))
		}
		if len(b.headLaunches) > 0 {
			b.hosts = blameHosts(own, b.baseWorks, b.headLaunches, all.trials)
		}
	}
	return backgrounds
}

func (q *question) backgroundOf(failure model.RunFailure, presences []presence, missing []absence) *background {
	b := &background{name: cmp.Or(failure.Benchmark, "A launch"), benchmark: q.named(failure, missing), byStack: map[uint64]stackState{}}
	if settings := model.DescribeSettings(failure.Params, failure.Labels); settings != "" {
		b.name += " (" + settings + ")"
	}
	b.name += " on " + failure.System
	for _, p := range presences {
		if failure.Concerns(p.series) {
			b.headWorks, b.headLaunches = append(b.headWorks, p.headWorks...), append(b.headLaunches, p.headLaunches...)
			b.isAnothers = b.isAnothers || p.inHead && failure.Benchmark == "" && q.Benchmark != ""
		}
		if !q.ignored.concerns(failure, p.series) {
			continue
		}
		b.baseWorks = append(b.baseWorks, p.baseWorks...)
		for _, other := range q.failures.baseIn[lineage.SettingOf(p.series.System, p.series.Labels)] {
			if (other.Benchmark == "") != (failure.Benchmark == "") || !other.Concerns(p.series) {
				continue
			}
			b.baseFailed = append(b.baseFailed, other)
			if rerun(other.Origin, p.baseWorks) == nil {
				b.baseFaults = append(b.baseFaults, other)
			}
		}
	}
	return b
}

func (q *question) under(b *background, stack map[string]string) stackState {
	key := lineage.Digest(stack)
	state, known := b.byStack[key]
	if known {
		return state
	}
	counterpart := q.counterpart(b, stack)
	for _, other := range b.baseFaults {
		if !state.brokenInBase && q.alike(counterpart, other.Stack) {
			state.failsInBase, state.brokenInBase = true, outlasts(other, b.baseWorks)
		}
	}
	state.brokenInBase = state.brokenInBase || !q.worksUnder(counterpart, b.baseWorks)
	state.worksInHead = slices.ContainsFunc(b.headWorks, func(o success) bool { return lineage.Agree(o.Stack, stack) })
	if state.worksInHead && !state.brokenInBase {
		state.failsMore, state.mayRecur = q.compareFailureRates(b, counterpart, stack)
	}
	b.byStack[key] = state
	return state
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

func (q *question) worksUnder(stack lineage.Stack, works []success) bool {
	return slices.ContainsFunc(works, func(o success) bool { return q.alike(o.Stack, stack) })
}

// counterpart pairs a failure's stack as curves are paired.
// It is held to one like it or, if the sides share no stack at all, to base's nearest and latest.
func (q *question) counterpart(b *background, stack lineage.Stack) lineage.Stack {
	if q.worksUnder(stack, b.baseWorks) || slices.ContainsFunc(b.headWorks, func(o success) bool { return q.worksUnder(o.Stack, b.baseWorks) }) {
		return stack
	}
	ran := originsOf(b.baseFaults)
	for _, work := range b.baseWorks {
		ran = append(ran, work.Origin)
	}
	ran = slices.DeleteFunc(ran, func(o model.Origin) bool { return !q.crossesMPIs() && !lineage.SameMPI(o.Stack, stack) })
	if len(ran) == 0 {
		return stack
	}
	return slices.MinFunc(ran, func(a, b model.Origin) int {
		return cmp.Or(cmp.Compare(len(lineage.Differences(a.Stack, stack)), len(lineage.Differences(b.Stack, stack))), b.Time.Compare(a.Time))
	}).Stack
}

// named returns a failure's benchmark or, if it has none, the only one that head lacks in its setting.
func (q *question) named(failure model.RunFailure, missing []absence) string {
	var names []string
	for _, gap := range missing {
		if q.ignored.concerns(failure, gap.series) && !slices.Contains(names, gap.Benchmark) {
			names = append(names, gap.Benchmark)
		}
	}
	if len(names) == 1 {
		return names[0]
	}
	return failure.Benchmark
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
