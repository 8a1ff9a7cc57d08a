package monitor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
)

const longestReason = 160

// describe fills in what a finding says, from its claims, the leading one first.
func describe(finding *model.Finding, claims []claim, over bool) {
	lead := claims[0]
	finding.System, finding.Kind, finding.Since = lead.Series.System, lead.kind(), lead.Since
	finding.Versions, finding.Bands = append([]model.VersionChange{}, lead.Versions...), lead.Series.Bands
	finding.Base, finding.Head = lead.Base.Selector, lead.Head.Selector
	finding.Series, finding.SeriesCount, finding.Severity, finding.FixedIn = nil, 0, 1, ""
	listed := map[string]bool{}
	for _, c := range claims {
		finding.Since = earlier(finding.Since, c.Since)
		if over || c.Fix == nil {
			finding.Severity = max(finding.Severity, min(c.Factor, worstFactor))
		}
		key := c.Series.ID + settingKey(c.Series.Benchmark, c.Series.Params, c.Series.Labels)
		if listed[key] {
			continue
		}
		listed[key] = true
		if finding.SeriesCount++; finding.SeriesCount <= listedSeries {
			c.Series.Recovered = c.Fix != nil
			finding.Series = append(finding.Series, c.Series)
		}
	}
	if lead.Symptom == failure {
		finding.Severity = worstFactor + 1
	}
	if over {
		finding.FixedIn = lead.Fix.In
	}
	alike := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return (c.Fix == nil) != (lead.Fix == nil) })
	finding.Title = title(lead, alike, over)
}

// title words the leading claim as one sentence, in the past tense once it is over.
func title(lead claim, alike []claim, over bool) string {
	tense := func(present, past string) string {
		if over {
			return past
		}
		return present
	}
	name := seriesName(lead.Series.Series)
	since := tense("since ", "after ") + date(lead.Since)
	if len(lead.Versions) > 0 {
		since = tense("since ", "in ") + describeTargets(lead.Versions)
	}
	switch lead.Symptom {
	case silence:
		return fmt.Sprintf("%s %s %s; it %s", silentParty(alike), tense("has sent nothing", "sent nothing for a while"), since, lead.Series.Reason)
	case failure:
		reason := strings.Join(strings.Fields(lead.Series.Reason), " ")
		if runes := []rune(reason); len(runes) > longestReason {
			reason = string(runes[:longestReason]) + "…"
		}
		return strings.TrimSuffix(fmt.Sprintf("%s %s %s: %s", name, tense("fails", "failed"), since, reason), ": ")
	case floor:
		return fmt.Sprintf("%s %s, %s", name, strings.Replace(lead.Series.Reason, "misses", tense("misses", "missed"), 1), since)
	}
	change := model.DescribeBand(&lead.Series.Series, lead.Series.Bands[0])
	switch {
	case lead.Symptom == creep && len(lead.Versions) > 0:
		return fmt.Sprintf("%s %s %s, little by little, up to %s", name, tense("has become", "became"), change, describeTargets(lead.Versions))
	case lead.Symptom == creep:
		return fmt.Sprintf("%s %s %s, little by little, since %s", name, tense("has become", "became"), change, date(lead.Onset.From))
	case len(lead.Versions) == 0 && lead.Commit != "":
		since += fmt.Sprintf(", when commit %.12s first ran", lead.Commit)
	case len(lead.Versions) == 0:
		since += ", with no change of version"
	}
	return fmt.Sprintf("%s %s %s %s", name, tense("is", "was"), change, since)
}

// seriesName leaves out the datatype that OSU uses unless told otherwise.
func seriesName(series model.Series) string {
	if series.Benchmark == "" {
		series.Benchmark = "A benchmark"
	}
	if series.Params["datatype"] == "MPI_CHAR" {
		series.Params = maps.Clone(series.Params)
		delete(series.Params, "datatype")
	}
	return series.Title()
}

// silentParty names several silent series by the labels that they share.
func silentParty(claims []claim) string {
	if len(claims) == 1 {
		return seriesName(claims[0].Series.Series)
	}
	shared := maps.Clone(claims[0].Series.Labels)
	for _, c := range claims {
		maps.DeleteFunc(shared, func(key, value string) bool { return c.Series.Labels[key] != value })
	}
	party := fmt.Sprintf("The runner of %d series", len(claims))
	if len(shared) > 0 {
		party += " (" + model.DescribeSettings(shared) + ")"
	}
	return party
}

func recoveryNote(lead claim) string {
	what := "Recovered"
	switch lead.Symptom {
	case silence:
		what = "Reporting again"
	case failure:
		what = "Working again"
	}
	if lead.Fix.In != "" {
		return what + " in " + lead.Fix.In + "."
	}
	return what + " since " + date(lead.Fix.Time) + "."
}

func date(t time.Time) string { return t.UTC().Format("2 Jan 2006") }
