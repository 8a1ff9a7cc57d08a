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
	"benchline/internal/site/auth"
	"benchline/internal/site/monitor"
	"benchline/storage"
)

const (
	searchedFindings = 100
	// quotedFindings and quotedNotes bound what a comparison repeats of its findings.
	quotedFindings, quotedNotes = 3, 3
)

func findingSystem(finding *model.Finding) string { return finding.System }

// Findings lists findings, worst first.
func (v *View) Findings(ctx context.Context, filter storage.FindingFilter, page storage.Page) (findings []*model.Finding, next string, err error) {
	if filter.System, err = v.narrow(filter.System); err != nil {
		return nil, "", err
	}
	findings, next, err = visiblePage(v, page, findingSystem, func(page storage.Page) ([]*model.Finding, string, error) {
		return v.site.Store.Findings(ctx, filter, page)
	})
	for _, finding := range findings {
		retitle(finding)
	}
	return findings, next, err
}

// Finding returns one finding.
func (v *View) Finding(ctx context.Context, id string) (*model.Finding, error) {
	finding, err := get(ctx, v, "finding", id, findingSystem, v.site.Store.Finding)
	return retitle(finding), err
}

// Triage changes a finding's state, note or link, in the view's name.
func (v *View) Triage(ctx context.Context, id string, triage monitor.Triage) (*model.Finding, error) {
	if err := v.Require(auth.Triage); err != nil {
		return nil, err
	}
	if _, err := v.Finding(ctx, id); err != nil {
		return nil, err
	}
	// Findings are about the main line.
	if err := v.RequireBranch("", v.site.Query.MainLine()); err != nil {
		return nil, err
	}
	triage.By = v.Name
	finding, err := v.site.Monitor.Triage(ctx, id, triage)
	return retitle(finding), err
}

// retitle keeps a withdrawn finding from claiming what the runs no longer show.
func retitle(finding *model.Finding) *model.Finding {
	if finding != nil {
		finding.Title = monitor.CurrentTitle(finding)
	}
	return finding
}

// RelatedFindings picks, from a system's worst findings, those that bear on something and are not withdrawn.
// Those that last are sought apart and come first, so that no heap of old ones hides them.
func (v *View) RelatedFindings(ctx context.Context, system string, bears func(*model.Finding) bool) (related []*model.Finding, err error) {
	for _, states := range [][]model.FindingState{{model.Open, model.Acknowledged, model.Expected}, {model.FalseAlarm, model.Resolved}} {
		findings, _, err := v.Findings(ctx, storage.FindingFilter{System: system, States: states}, storage.Page{Limit: searchedFindings})
		if err != nil {
			return nil, err
		}
		related = append(related, slices.DeleteFunc(findings, func(f *model.Finding) bool { return monitor.IsWithdrawn(f) || !bears(f) })...)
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

// quote words the diagnosis, and the first and the newest remarks, of the worst findings that have any.
func quote(findings []*model.Finding) (notes []string) {
	findings = slices.DeleteFunc(findings, func(f *model.Finding) bool { return len(Remarks(f)) == 0 && f.Diagnosis == nil })
	for _, finding := range findings[:min(len(findings), quotedFindings)] {
		if d := finding.Diagnosis; d != nil {
			notes = append(notes, fmt.Sprintf("benchline explain found for finding %s: %s", finding.ID, d.Summary))
		}
		remarks := Remarks(finding)
		if len(remarks) > quotedNotes {
			remarks = slices.Delete(remarks, 1, 1+len(remarks)-quotedNotes)
		}
		for _, remark := range remarks {
			notes = append(notes, fmt.Sprintf("%s wrote on finding %s (%s): %s", remark.By, finding.ID, finding.Title, strings.Join(strings.Fields(remark.Note), " ")))
		}
	}
	return notes
}

// Remarks are the notes that people left on a finding, oldest first.
func Remarks(finding *model.Finding) []model.FindingEvent {
	return slices.DeleteFunc(slices.Clone(finding.History), func(e model.FindingEvent) bool { return e.By == "" || e.Note == "" })
}
