package monitor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// A title holds so much of a failure's reason, and so many labels. The finding's series have them whole.
const longestReason, mostLabels = 160, 3

// describe fills in what a finding says, from its evidence, the leading piece first.
func describe(finding *model.Finding, evidence []*model.Evidence, over bool) {
	lead := evidence[0]
	finding.System, finding.Kind, finding.Since = lead.Series.System, lead.Kind(), lead.Since
	finding.Versions, finding.Bands = append([]model.VersionChange{}, lead.Versions...), lead.Series.Bands
	finding.Base, finding.Head, finding.Host = lead.Base.Selector, lead.Head.Selector, lead.Host
	finding.Series, finding.SeriesCount, finding.Severity, finding.FixedIn = nil, 0, 1, ""
	listed := map[string]bool{}
	for _, e := range evidence {
		finding.Since = model.Earlier(finding.Since, e.Since)
		if over || e.Fix == nil {
			finding.Severity = max(finding.Severity, min(e.Factor, model.WorstFactor))
		}
		key := e.Series.Hash()
		if listed[key] {
			continue
		}
		listed[key] = true
		if finding.SeriesCount++; finding.SeriesCount <= listedSeries {
			e.Series.Recovered = e.Fix != nil
			finding.Series = append(finding.Series, e.Series)
		}
	}
	if lead.Symptom == model.Failing {
		finding.Severity = model.WorstFactor + 1
	}
	if over {
		finding.FixedIn = words.NewVersions(lead.Fix.Versions)
	}
	alike := slices.DeleteFunc(slices.Clone(evidence), func(e *model.Evidence) bool { return (e.Fix == nil) != (lead.Fix == nil) })
	finding.Title = words.Join("; by count, ", title(lead, alike, over), acrossCounts(lead, alike))
}

// title words the leading evidence as one sentence, in the past tense once it is over.
func title(lead *model.Evidence, alike []*model.Evidence, over bool) string {
	tense := func(present, past string) string {
		if over {
			return past
		}
		return present
	}
	name := seriesName(lead.Series.Series)
	since := tense("since ", "after ") + words.Date(lead.Since)
	if len(lead.Versions) > 0 {
		since = tense("since ", "in ") + words.NewVersions(lead.Versions)
	}
	if lead.Together {
		since += " together"
	}
	switch lead.Symptom {
	case model.Silent:
		return fmt.Sprintf("%s %s %s; it %s", silentName(alike), tense("has sent nothing", "sent nothing for a while"), since, lead.Series.Reason)
	case model.Failing:
		reason := strings.Join(strings.Fields(lead.Series.Reason), " ")
		if runes := []rune(reason); len(runes) > longestReason {
			reason = string(runes[:longestReason]) + "…"
		}
		return strings.TrimSuffix(fmt.Sprintf("%s %s %s: %s", name, tense("fails", "failed"), since, reason), ": ")
	case model.FloorMissed:
		floor := "a floor"
		if lead.Floor != nil {
			floor = words.FloorMissed(&lead.Series.Series, *lead.Floor)
		}
		return fmt.Sprintf("%s %s %s, %s", name, tense("misses", "missed"), floor, since)
	}
	change := words.Band(&lead.Series.Series, lead.Series.Bands[0])
	switch {
	case lead.Symptom == model.SlowNode:
		return fmt.Sprintf("Node %s %s slow %s: %s %s %s with it", words.Clip(lead.Host, 60), tense("is", "was"), since, name, tense("is", "was"), change)
	case lead.Symptom == model.Creep && len(lead.Versions) > 0:
		return fmt.Sprintf("%s %s %s, little by little, up to %s", name, tense("has become", "became"), change, words.NewVersions(lead.Versions))
	case lead.Symptom == model.Creep:
		return fmt.Sprintf("%s %s %s, little by little, since %s", name, tense("has become", "became"), change, words.Date(lead.Onset.From))
	case len(lead.Versions) == 0 && lead.Commit != "":
		since += fmt.Sprintf(", when commit %.12s first ran", lead.Commit)
	case len(lead.Versions) == 0:
		since += ", with no change of version"
	}
	return fmt.Sprintf("%s %s %s %s", name, tense("is", "was"), change, since)
}

// withdrawnTitle words what a finding seemed to show, from its own fields, since its evidence is gone.
func withdrawnTitle(finding *model.Finding) string {
	worst := finding.Series[0]
	name, since := seriesName(worst.Series), "after "+words.Date(finding.Since)
	if len(finding.Versions) > 0 {
		since = "in " + words.NewVersions(finding.Versions)
	}
	seemed := "to miss a floor"
	switch {
	case finding.Kind == model.NodeFinding:
		name, seemed = "Node "+words.Clip(finding.Host, 60), "slow"
	case finding.Kind == model.SilenceFinding:
		seemed = "to send nothing"
	case finding.Kind == model.FailureFinding:
		seemed = "to fail"
	case len(worst.Bands) > 0:
		seemed = words.Band(&worst.Series, worst.Bands[0])
	}
	return fmt.Sprintf("%s seemed %s %s", name, seemed, since)
}

// seriesName leaves out the datatype that OSU uses unless told otherwise, and counts labels that would bury the news.
func seriesName(series model.Series) string {
	if series.Benchmark == "" {
		series.Benchmark = "A benchmark"
	}
	if series.Params["datatype"] == "MPI_CHAR" {
		series.Params = maps.Clone(series.Params)
		delete(series.Params, "datatype")
	}
	if labels := len(series.Labels); labels > mostLabels {
		series.Labels = nil
		return fmt.Sprintf("%s with %d labels", series.Title(), labels)
	}
	return series.Title()
}

// silentName names several silent series by the labels that they share.
func silentName(evidence []*model.Evidence) string {
	if len(evidence) == 1 {
		return seriesName(evidence[0].Series.Series)
	}
	shared := maps.Clone(evidence[0].Series.Labels)
	for _, e := range evidence {
		maps.DeleteFunc(shared, func(key, value string) bool { return e.Series.Labels[key] != value })
	}
	party := fmt.Sprintf("The runner of %d series", len(evidence))
	if len(shared) > 0 {
		party += " (" + model.DescribeSettings(shared) + ")"
	}
	return party
}

func recoveryNote(lead *model.Evidence) string {
	what := "Recovered"
	switch lead.Symptom {
	case model.Silent:
		what = "Reporting again"
	case model.Failing:
		what = "Working again"
	}
	if len(lead.Fix.Versions) > 0 {
		return what + " in " + words.NewVersions(lead.Fix.Versions) + "."
	}
	return what + " since " + words.Date(lead.Fix.Time) + "."
}
