package analysis

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

const (
	// A fault that returns within relapseGap continues its streak.
	relapseGap = 7 * 24 * time.Hour
	// Faults of several series that start within faultSlack may have one cause.
	faultSlack = 12 * time.Hour
)

// TraceFailures returns evidence for each streak of failures on a source's main line.
// What continues known evidence gets its finding.
func TraceFailures(ctx context.Context, source Source, options Options, known []*model.Evidence) ([]*model.Evidence, error) {
	found, err := failureStreaks(ctx, source, lineage.NewSelection(model.Selector{}, options.MainLine))
	carryFindings(nil, known, found)
	return found, err
}

func failureStreaks(ctx context.Context, source Source, selection *lineage.Selection) ([]*model.Evidence, error) {
	bySetting := map[failureSetting][]model.RunFailure{}
	for _, failure := range source.Failures {
		if failure.Context == nil {
			failure.Context = &model.Context{}
		}
		if !failure.Unreadable && selection.Picks(lineage.SightingOfFailure(failure)) {
			setting := settingOf(failure)
			bySetting[setting] = append(bySetting[setting], failure)
		}
	}
	series := map[lineage.Setting][]*model.Series{}
	for _, s := range source.Series {
		if setting := lineage.SettingOf(s.System, s.Labels); s.Headline {
			series[setting] = append(series[setting], s)
		}
	}
	byName := map[string][]model.RunFailure{}
	for _, failed := range bySetting {
		f := failed[0]
		byName[fmt.Sprintf("%q %q %q %q", f.System, f.Benchmark, f.Params, f.Labels)] = failed
	}
	var found []*model.Evidence
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		failed := byName[name]
		first := failed[0]
		own := slices.DeleteFunc(slices.Clone(series[lineage.SettingOf(first.System, first.Labels)]), func(s *model.Series) bool { return !first.Concerns(s) })
		var works []success
		for _, s := range own {
			curves, err := source.Outline(s)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			works = append(works, working(s, selection.Curves(s, curves, nil), failed)...)
		}
		// The evidence names a series only if one alone fits.
		described := model.Series{System: first.System, Benchmark: first.Benchmark, Params: model.OrEmpty(first.Params), Labels: model.OrEmpty(first.Labels)}
		if len(own) == 1 && first.Benchmark != "" {
			described = *own[0]
		}
		faults := make([]fault, len(failed))
		for i, failure := range failed {
			faults[i] = fault{Origin: failure.Origin, reason: failure.Reason}
		}
		found = append(found, streaks(model.Failing, described, faults, works)...)
	}
	return found, nil
}

// failureSetting is equal for the failures that concern the same series.
type failureSetting struct {
	lineage.Setting
	benchmark string
	params    uint64
}

func settingOf(f model.RunFailure) failureSetting {
	return failureSetting{lineage.SettingOf(f.System, f.Labels), f.Benchmark, lineage.Digest(f.Params)}
}

func originsOf(failures []model.RunFailure) []model.Origin {
	origins := make([]model.Origin, 0, len(failures))
	for _, failure := range failures {
		origins = append(origins, failure.Origin)
	}
	return origins
}

// success is a run in which a series did not fail.
type success struct {
	model.Origin
	// clears is false for one that only shows that the series can work: it is undated, or ran beside a failure.
	clears bool
}

// working lists the runs in which a series did not fail.
func working(series *model.Series, curves []model.Curve, failed []model.RunFailure) (works []success) {
	if len(curves) == 0 {
		return nil
	}
	failedRuns, failedJobs := map[string]bool{}, map[string]bool{}
	for _, failure := range failed {
		if failure.Concerns(series) {
			failedRuns[failure.Run], failedJobs[failure.Job] = true, failure.Job != ""
		}
	}
	for _, launch := range Launches(curves) {
		if !failedRuns[launch.Run] {
			works = append(works, success{launch.Origin, !failedJobs[launch.Job] && !launch.IsUndated()})
		}
	}
	return works
}

// rerun finds the first later job in which a fault's own stack works, or nil.
func rerun(fault model.Origin, works []success) *success {
	for i, work := range works {
		if work.clears && work.Follows(fault) && lineage.Agree(work.Stack, fault.Stack) {
			return &works[i]
		}
	}
	return nil
}

// record is where one setting has worked, in order of version and of time.
type record struct {
	*lineage.History
	works   []success
	byStack map[*lineage.Cohort][]success
	// working are the stacks that have worked, oldest first.
	working []*lineage.Cohort
	// blames remembers, for each stack that fails, the step to it from those that work.
	blames map[uint64]*blamedStep
}

type blamedStep struct {
	versions   []model.VersionChange
	base, head string
	together   bool
}

func newRecord(works []success, faults []model.Origin) *record {
	r := &record{works: slices.Clone(works), byStack: map[*lineage.Cohort][]success{}, blames: map[uint64]*blamedStep{}}
	slices.SortStableFunc(r.works, func(a, b success) int { return a.Time.Compare(b.Time) })
	all := make([]model.Curve, 0, len(faults)+len(works))
	for _, origin := range faults {
		all = append(all, model.Curve{Origin: origin})
	}
	for _, work := range works {
		all = append(all, model.Curve{Origin: work.Origin})
	}
	slices.SortStableFunc(all, lineage.ByTime)
	r.History = lineage.NewHistory(lineage.Cohorts(all))
	for _, work := range r.works {
		r.byStack[r.Find(work.Stack)] = append(r.byStack[r.Find(work.Stack)], work)
	}
	r.working = slices.SortedFunc(maps.Keys(r.byStack), r.Compare)
	return r
}

func (r *record) hasWorked(c *lineage.Cohort) bool { return len(r.byStack[c]) > 0 }

func (r *record) workedBefore(fault model.Origin) bool {
	return slices.ContainsFunc(r.works, func(work success) bool { return !work.Time.After(fault.Time) && lineage.Agree(work.Stack, fault.Stack) })
}

// clearing is the one rule for when a fault is over: its stack works in a later job, or a newer one does whose versions can have fixed it.
func (r *record) clearing(fault model.Origin, blamed []model.VersionChange) *model.Fix {
	if work := rerun(fault, r.works); work != nil {
		return &model.Fix{Time: work.Time}
	}
	var retired *model.Fix
	for _, c := range r.working {
		works := r.byStack[c]
		first := slices.IndexFunc(works, func(work success) bool { return work.clears })
		if first < 0 || !r.Succeeds(fault.Stack, c.Stack) {
			continue
		}
		moved := lineage.Changes(fault.Stack, c.Stack)
		if len(moved) == 0 {
			continue
		}
		if credits(blamed, moved, c.Launches[0].Follows(fault)) {
			return &model.Fix{Time: works[first].Time, Versions: moved}
		}
		if retired == nil && c.Last().Sub(fault.Time) > model.RetiredAfter {
			retired = &model.Fix{Time: fault.Time.Add(model.RetiredAfter)}
		}
	}
	return retired
}

// fault is a failure, or a job that misses a floor.
type fault struct {
	model.Origin
	reason string
	floor  *model.MissedFloor
}

// streak is the faults of one cause.
type streak struct {
	*model.Evidence
	// latest holds each stack's last fault, which is the one that must be cleared.
	latest map[*lineage.Cohort]model.Origin
	// fixes remembers what cleared each of those.
	fixes map[*lineage.Cohort]*model.Fix
}

func (r *record) clearingOf(s *streak, c *lineage.Cohort) *model.Fix {
	if _, known := s.fixes[c]; !known {
		s.fixes[c] = r.clearing(s.latest[c], s.Versions)
	}
	return s.fixes[c]
}

// streaks groups one setting's faults by their cause, and finds what ended each.
func streaks(symptom model.Symptom, series model.Series, faults []fault, works []success) (found []*model.Evidence) {
	slices.SortStableFunc(faults, func(a, b fault) int { return a.Time.Compare(b.Time) })
	origins := make([]model.Origin, len(faults))
	for i, f := range faults {
		origins[i] = f.Origin
	}
	r := newRecord(works, origins)
	var all []*streak
	for _, f := range faults {
		e := r.describe(symptom, series, f)
		s := r.streakOf(e, f, all)
		switch {
		case s == nil:
			s = &streak{e, map[*lineage.Cohort]model.Origin{}, map[*lineage.Cohort]*model.Fix{}}
			all, found = append(all, s), append(found, e)
		case len(s.Versions) > 0 && len(e.Versions) > 0 && r.Distance(e.Versions) < r.Distance(s.Versions):
			// An older version that ran later places the cause better.
			*s.Evidence = *e
			clear(s.fixes)
		}
		cohort := r.Find(f.Stack)
		s.latest[cohort], s.Floor = f.Origin, f.floor
		delete(s.fixes, cohort)
	}
	for _, s := range all {
		s.Fix = r.fixOf(s)
	}
	return found
}

// describe makes evidence of a fault. It blames the step from the stacks that work, unless its own has worked before.
func (r *record) describe(symptom model.Symptom, series model.Series, f fault) *model.Evidence {
	e := &model.Evidence{
		Symptom: symptom, Since: f.Time, Onset: model.Window{From: f.Time.Add(-faultSlack), To: f.Time},
		Series: model.AffectedSeries{Series: series, Stack: f.Stack, Bands: []model.Band{}, Run: f.Run, Reason: f.reason},
	}
	next, _ := slices.BinarySearchFunc(r.works, f.Time, func(work success, moment time.Time) int { return work.Time.Compare(moment) })
	if next > 0 {
		e.Onset.From = model.Later(e.Onset.From, r.works[next-1].Time.Add(time.Microsecond))
	}
	if r.workedBefore(f.Origin) {
		return e
	}
	step := r.stepTo(f.Stack)
	e.Versions, e.Base.Selector, e.Head.Selector, e.Together = slices.Clone(step.versions), step.base, step.head, step.together
	return e
}

func (r *record) stepTo(stack lineage.Stack) *blamedStep {
	key := lineage.Digest(stack)
	if r.blames[key] == nil {
		bases := r.Predecessors(r.Find(stack), r.hasWorked)
		step := &blamedStep{together: len(bases) > 1}
		for _, base := range bases {
			step.versions = append(step.versions, lineage.Changes(base.Stack, stack)...)
			step.base, step.head = lineage.Selector(base.Stack).String(), lineage.Selector(stack).String()
		}
		r.blames[key] = step
	}
	return r.blames[key]
}

// streakOf finds the streak that a fault continues, or that it is a relapse of.
func (r *record) streakOf(e *model.Evidence, f fault, all []*streak) *streak {
	for _, s := range slices.Backward(all) {
		if len(s.Versions) > 0 && len(e.Versions) > 0 {
			if len(r.Intersect(s.Versions, e.Versions)) > 0 {
				return s
			}
			continue
		}
		for c, last := range s.latest {
			if !r.Succeeds(last.Stack, f.Stack) {
				continue
			}
			fix := r.clearingOf(s, c)
			isRelapse := fix != nil && f.Time.Sub(fix.Time) < relapseGap && c == r.Find(f.Stack) && gist(s.Series.Reason) == gist(f.reason)
			if fix == nil || !f.Time.After(fix.Time) || isRelapse {
				return s
			}
		}
	}
	return nil
}

// fixOf returns what cleared the newest stack of a streak, if all are cleared or are behind that.
func (r *record) fixOf(s *streak) (fix *model.Fix) {
	var open []*lineage.Cohort
	for _, c := range slices.SortedFunc(maps.Keys(s.latest), r.Compare) {
		if own := r.clearingOf(s, c); own != nil {
			fix = own
		} else {
			open = append(open, c)
		}
	}
	if fix == nil || slices.ContainsFunc(open, func(c *lineage.Cohort) bool { return !precedes(r.Order, c.Stack, s.Versions, fix) }) {
		return nil
	}
	return fix
}

// gist drops the numbers, of ranks, processes and hosts, that differ between failures of one cause.
func gist(reason string) string {
	return strings.Join(strings.FieldsFunc(reason, unicode.IsDigit), "")
}
