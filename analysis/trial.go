package analysis

import (
	"fmt"
	"math"
	"slices"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
	"benchline/internal/lineage"
	"benchline/internal/model"
)

// trial is one pair's result before it is corrected for the number of pairs.
type trial struct {
	model.SeriesComparison
	grid  *grid.Grid
	found shift.Result
	// threshold is the least that a change must be at the median size, in log cost.
	threshold float64
	// lacking are the sizes that base has and head does not.
	lacking   []model.Size
	rung      *rung
	explainer explainer
	settings  []model.SettingChange
	// mayBeChance says that the slowdown vanished with some hosts left out, but that the evidence against them is weak.
	mayBeChance bool
}

func (q *question) newTrial(head *split, c *lineage.Cohort) *trial {
	t := &trial{SeriesComparison: model.SeriesComparison{
		Series: *head.series, Stack: c.Stack, BaseStack: map[string]string{}, HeadStack: c.Stack, HeadLaunches: len(c.Launches),
		AlsoChanged: []string{}, Differences: []model.Difference{}, Bands: []model.Band{}, Points: []model.ComparedPoint{}, Notes: []string{},
		Command: c.Launches[len(c.Launches)-1].Info["command"], Verdict: model.Pass,
	}}
	t.Params, t.Labels = model.OrEmpty(t.Params), model.OrEmpty(t.Labels)
	return t
}

// describeAlone shows a cohort that has floors to meet, but no base.
func (q *question) describeAlone(head *split, c *lineage.Cohort) *trial {
	t := q.newTrial(head, c)
	t.grid = grid.New(head.series.Better, c.Launches)
	t.Points = t.points(nil, t.grid.Values(c.Launches))
	t.Notes = append(t.Notes, "Only the floors were checked.")
	return t
}

func (q *question) try(base, head *split, p pair) *trial {
	t := q.newTrial(head, p.head)
	t.Stack, t.BaseStack, t.AlsoChanged, t.BaseLaunches = p.sharedStack(), p.base.Stack, p.alsoChanged, len(p.base.Launches)
	s := q.twoSample(head.series, p.base.Launches, p.head.Launches, func() []model.Curve {
		if q.comparesFiles() {
			return nil
		}
		return q.neighbours(base.curves, p.base.Launches, p.head.Launches)
	})
	t.grid, t.found, t.threshold, t.lacking = s.grid, s.Result, s.threshold, lacking(s.grid.Sizes, s.base, s.head)
	if !q.brief || q.allPoints || len(s.Bands) > 0 {
		t.Points = t.points(s.base, s.head)
	}
	if !q.brief {
		t.Differences = append(seriesDifferences(base.series, head.series), p.differences()...)
		// Files that differ in one component are a comparison of its versions.
		if len(p.alsoChanged) > 1 || len(p.alsoChanged) == 1 && !q.comparesFiles() {
			t.note(fmt.Sprintf("The sides share no stack, so a change may follow %s.", listLast(p.alsoChanged)))
		}
		t.addNotes(p)
		t.explainer = newExplainer(head.series, p.base.Launches, p.head.Launches)
		t.settings = settingChanges(base.series, head.series, p.base.Launches, p.head.Launches)
	}
	t.found.Sizes, t.rung = nil, q.rungOf(base.series, head.series, p)
	baseJob, headJob := onlyJob(p.base), onlyJob(p.head)
	t.SingleJobs = !s.JobsKnown && baseJob != "" && headJob != "" && baseJob != headJob
	return t
}

func (t *trial) sharesNoSize() bool { return t.found.Tested+t.found.Untested == 0 }

// lacking lists the sizes that base usually measures and head never does.
func lacking(sizes []model.Size, base, head [][]float64) (lacked []model.Size) {
	count := func(rows [][]float64, at int) (n int) {
		for _, row := range rows {
			if !math.IsNaN(row[at]) {
				n++
			}
		}
		return n
	}
	most := 0
	for at := range sizes {
		most = max(most, count(base, at))
	}
	for at, size := range sizes {
		if count(head, at) == 0 && count(base, at) >= max(1, min(3, (most+1)/2)) {
			lacked = append(lacked, size)
		}
	}
	return lacked
}

func (t *trial) points(base, head [][]float64) []model.ComparedPoint {
	var column []float64
	summary := func(rows [][]float64, at int) (median *float64, quartiles *[2]float64) {
		if column = grid.Column(column, rows, at); len(column) > 0 {
			median = new(model.Quantile(column, 0.5))
		}
		if len(column) > 1 {
			quartiles = &[2]float64{model.Quantile(column, 0.25), model.Quantile(column, 0.75)}
		}
		return median, quartiles
	}
	points := make([]model.ComparedPoint, len(t.grid.Sizes))
	for at, size := range t.grid.Sizes {
		point := &points[at]
		point.Size = size
		point.Base, point.BaseSpread = summary(base, at)
		point.Head, point.HeadSpread = summary(head, at)
		if point.Base != nil && point.Head != nil && *point.Base > 0 && *point.Head >= 0 && !t.grid.Signed[at] {
			point.ChangePct = new(grid.SlowdownPercent(math.Log(*point.Head) - math.Log(*point.Base)))
			if low, high := interval(t.grid, t.found.Sizes[at]); low != nil {
				point.LowPct, point.HighPct = new(min(*low, *point.ChangePct)), new(max(*high, *point.ChangePct))
			}
		}
	}
	return points
}

func seriesDifferences(base, head *model.Series) []model.Difference {
	found := []model.Difference{}
	if base == head {
		return found
	}
	keys := []string{"system"}
	for prefix, entries := range map[string][2]map[string]string{"label.": {base.Labels, head.Labels}, "param.": {base.Params, head.Params}} {
		for _, name := range lineage.DifferingKeys(entries[0], entries[1]) {
			keys = append(keys, prefix+name)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		if was, is := base.Subject(model.Origin{}).Value(key), head.Subject(model.Origin{}).Value(key); was != is {
			found = append(found, model.Difference{Key: key, Base: stated(was), Head: stated(is)})
		}
	}
	return found
}

func (t *trial) addNotes(p pair) {
	note := func(format string, args ...any) { t.Notes = append(t.Notes, fmt.Sprintf(format, args...)) }
	if t.found.Borrowed > 0 {
		note("The noise was borrowed from %d other launches of this series.", t.found.Borrowed)
	}
	if t.found.Tested > 0 && t.HeadLaunches == 1 && len(t.found.Bands) > 0 {
		note("One launch cannot be told from a hiccup of a kind not seen before; a second would confirm it.")
	}
	if t.found.JobsDiffer {
		note(jobsDifferNote)
	}
	if base, head := onlyHosts(p.base), onlyHosts(p.head); base != "" && head != "" && base != head {
		note("Each side is one job, and on other hosts (%s against %s), so this may be measuring the hosts. Run both in one job, or each in several.", base, head)
	}
	if slices.Contains(t.grid.Signed, true) {
		note(negativeNote)
	}
}

// onlyJob names the job of a cohort that has but one.
func onlyJob(c *lineage.Cohort) string {
	job := c.Launches[0].Job
	if slices.ContainsFunc(c.Launches, func(launch model.Curve) bool { return launch.Job != job }) {
		return ""
	}
	return job
}
