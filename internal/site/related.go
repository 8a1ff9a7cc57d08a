package site

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/analysis"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/site/monitor"
	"benchline/storage"
)

const (
	searchedFindings = 100
	// ShownFindings bounds the related findings that a result shows or quotes.
	ShownFindings = 3
	newestRemarks = 2
)

// RelatedFindings picks, from a system's worst findings, those that match and are not withdrawn.
// Unresolved ones are listed first and on their own, so that many old ones cannot hide them.
func (v *View) RelatedFindings(ctx context.Context, system string, matches func(*model.Finding) bool) (related []*model.Finding, err error) {
	for _, states := range [][]model.FindingState{{model.Open, model.Acknowledged, model.Expected}, {model.FalseAlarm, model.Resolved}} {
		findings, _, err := v.Findings(ctx, storage.FindingFilter{System: system, States: states}, storage.Page{Limit: searchedFindings})
		if err != nil {
			return nil, err
		}
		related = append(related, slices.DeleteFunc(findings, func(f *model.Finding) bool { return monitor.IsWithdrawn(f) || !matches(f) })...)
	}
	return related, nil
}

// FindingsOf returns the findings about a step of version that one of a comparison's series takes.
func (v *View) FindingsOf(ctx context.Context, comparison *model.Comparison) ([]*model.Finding, error) {
	steps, systems := map[string][]model.VersionChange{}, map[string]bool{}
	for _, series := range comparison.Series {
		if changes := lineage.Changes(series.BaseStack, series.HeadStack); len(changes) > 0 {
			steps[series.ID], systems[series.System] = append(steps[series.ID], changes...), true
		}
	}
	if len(steps) == 0 {
		return nil, nil
	}
	system := ""
	if len(systems) == 1 {
		system = slices.Collect(maps.Keys(systems))[0]
	}
	return v.RelatedFindings(ctx, system, func(finding *model.Finding) bool {
		return slices.ContainsFunc(finding.Series, func(series model.AffectedSeries) bool {
			return len(lineage.Order{}.Intersect(finding.Versions, steps[series.ID])) > 0
		})
	})
}

// CompareWithNotes is Compare for a result that leaves the site.
// Its notes begin with what people wrote on its findings, which may say what to make of the numbers.
func (v *View) CompareWithNotes(ctx context.Context, request analysis.Request) (*model.Comparison, error) {
	comparison, err := v.Compare(ctx, request)
	if err != nil {
		return nil, err
	}
	findings, err := v.FindingsOf(ctx, comparison)
	comparison.Notes = slices.Insert(comparison.Notes, 0, quote(findings)...)
	return comparison, err
}

// FindingsOfRanking returns the findings about a component that one of a ranking's series is ranked by.
func (v *View) FindingsOfRanking(ctx context.Context, ranking *model.Ranking) ([]*model.Finding, error) {
	ranked := map[string]bool{}
	for _, series := range ranking.Series {
		ranked[series.ID] = true
	}
	return v.RelatedFindings(ctx, "", func(finding *model.Finding) bool {
		return slices.ContainsFunc(finding.Series, func(series model.AffectedSeries) bool { return ranked[series.ID] }) &&
			slices.ContainsFunc(finding.Versions, func(step model.VersionChange) bool {
				return slices.Contains(ranking.By, "stack."+step.Component) || slices.Contains(ranking.By, model.ByStack)
			})
	})
}

// RankWithNotes is to Rank what CompareWithNotes is to Compare.
func (v *View) RankWithNotes(ctx context.Context, request analysis.RankRequest) (*model.Ranking, error) {
	ranking, err := v.Rank(ctx, request)
	if err != nil {
		return nil, err
	}
	findings, err := v.FindingsOfRanking(ctx, ranking)
	ranking.Notes = slices.Insert(ranking.Notes, 0, quote(findings)...)
	return ranking, err
}

// quote words the diagnoses and the remarks of the worst findings that have any.
func quote(findings []*model.Finding) (notes []string) {
	quoted := 0
	for _, finding := range findings {
		remarks, _ := Remarks(finding)
		if len(remarks) == 0 && finding.Diagnosis == nil {
			continue
		}
		if d := finding.Diagnosis; d != nil {
			notes = append(notes, fmt.Sprintf("benchline explain found for finding %s: %s", finding.ID, d.Summary))
		}
		for _, remark := range remarks {
			notes = append(notes, fmt.Sprintf("%s wrote on finding %s (%s): %s", remark.By, finding.ID, finding.Title, strings.Join(strings.Fields(remark.Note), " ")))
		}
		if quoted++; quoted == ShownFindings {
			break
		}
	}
	return notes
}

// Remarks are people's notes on a finding: the first, which often says what to make of it, and the newest.
// hidden counts those between.
func Remarks(finding *model.Finding) (remarks []model.FindingEvent, hidden int) {
	remarks = slices.DeleteFunc(slices.Clone(finding.History), func(e model.FindingEvent) bool { return e.By == "" || e.Note == "" })
	if hidden = max(len(remarks)-1-newestRemarks, 0); hidden > 0 {
		remarks = slices.Delete(remarks, 1, 1+hidden)
	}
	return remarks, hidden
}
