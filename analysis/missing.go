package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

const (
	// droppedAfter is how long the main line can go on without a cell before a branch need not run it.
	droppedAfter = 30 * 24 * time.Hour
	// An experiment is over within experimentSpan.
	experimentSpan = 24 * time.Hour
)

// excuse returns the cells that head should have had, and notes on those that it need not.
func (q *question) excuse(all *outcome, failed []model.RunFailure) (missing []model.Cell, notes []string) {
	var newest time.Time
	var ran []*model.Series
	settings := map[lineage.Setting]bool{}
	for _, p := range all.presences {
		newest = model.Later(newest, p.lastBase)
		if setting := q.settingOf(p.series); p.inHead && !settings[setting] {
			settings[setting], ran = true, append(ran, p.series)
		}
	}
	failedIn := map[lineage.Setting][]model.RunFailure{}
	for _, failure := range failed {
		setting := q.settingOf(&model.Series{System: failure.System, Labels: failure.Labels})
		failedIn[setting] = append(failedIn[setting], failure)
	}
	var partial, dropped int
	var experiments []string
	for _, gap := range all.missing {
		whole := len(gap.ran) > 0
		switch {
		case slices.ContainsFunc(failedIn[q.settingOf(gap.series)], func(failure model.RunFailure) bool {
			return failure.Benchmark != "" && gap.Sizes == nil && q.ignored.concerns(failure, gap.series)
		}):
		case whole && q.comparesSettings() && !settings[q.settingOf(gap.series)]:
		case q.Partial && !gap.required:
			partial++
		case whole && (q.kind == latestMainLine || q.Base.Names("branch")) && newest.Sub(lastDated(gap.ran)) > droppedAfter:
			dropped++
		case whole && !settings[q.settingOf(gap.series)] && q.isExperiment(gap, ran):
			experiments = append(experiments, model.DescribeSettings(gap.Labels))
		default:
			missing = append(missing, gap.Cell)
		}
	}
	if partial > 0 {
		notes = append(notes, fmt.Sprintf("Head is a partial run, so what it lacks of base (in %d series) does not count against it.", partial))
	}
	if dropped > 0 {
		notes = append(notes, fmt.Sprintf("Head lacks %d series that base has not run for 30 days; they do not count against it.", dropped))
	}
	if slices.Sort(experiments); len(experiments) > 0 {
		notes = append(notes, fmt.Sprintf("Head was not run with %s, which base tried only once; that does not count against it.", listLast(slices.Compact(experiments))))
	}
	return missing, notes
}

// settingOf is a series' setting, but for the keys that tell the sides apart.
func (q *question) settingOf(series *model.Series) lineage.Setting {
	if q.ignored["system"] {
		return lineage.SettingOf("", q.ignored.strip("label.", series.Labels))
	}
	return lineage.SettingOf(series.System, q.ignored.strip("label.", series.Labels))
}

// comparesSettings reports whether the sides differ in a setting.
// Such a head is an experiment, and is asked only where it ran.
func (q *question) comparesSettings() bool {
	if q.kind != givenBase || q.comparesFiles() {
		return false
	}
	for key := range q.ignored {
		base, _ := q.Base.Value(key)
		head, _ := q.Head.Value(key)
		if base != head && (isSetting(key) || strings.HasPrefix(key, "info.")) {
			return true
		}
	}
	return false
}

// isExperiment reports whether a series only adds labels to a setting that head ran, and was tried once.
func (q *question) isExperiment(gap absence, ran []*model.Series) bool {
	if q.comparesFiles() || !gap.isBrief {
		return false
	}
	return slices.ContainsFunc(ran, func(usual *model.Series) bool {
		added := len(gap.Labels) - len(usual.Labels)
		return usual.System == gap.System && added > 0 && len(lineage.DifferingKeys(usual.Labels, gap.Labels)) == added
	})
}

// isBrief reports whether a series' whole main line is one version and commit, within a day.
func (q *question) isBrief(curves []model.Curve) bool {
	launches := lineage.OnMainLine(curves, q.MainLine)
	return len(launches) > 0 && !slices.ContainsFunc(launches, func(launch model.Curve) bool {
		first := launches[0]
		return launch.Time.Sub(first.Time) > experimentSpan || launch.Commit != first.Commit ||
			!maps.Equal(launch.Stack, first.Stack) && !maps.Equal(q.namedPart(model.Subject{Origin: launch.Origin}), q.namedPart(model.Subject{Origin: first.Origin}))
	})
}

// lastDated is when curves last ran, as far as sound clocks tell.
func lastDated(curves []model.Curve) time.Time {
	dated := lineage.Dated(curves)
	return dated[len(dated)-1].Time
}
