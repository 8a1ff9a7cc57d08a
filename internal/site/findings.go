package site

import (
	"cmp"
	"context"

	"benchline/internal/model"
	"benchline/internal/site/auth"
	"benchline/internal/site/monitor"
	"benchline/storage"
)

func findingSystem(finding *model.Finding) string { return finding.System }

// Findings lists findings, worst first.
func (v *View) Findings(ctx context.Context, filter storage.FindingFilter, page storage.Page) (findings []*model.Finding, next string, err error) {
	if filter.System, err = v.narrow(filter.System); err != nil {
		return nil, "", err
	}
	return visiblePage(v, page, findingSystem, func(page storage.Page) ([]*model.Finding, string, error) {
		return v.site.Store.Findings(ctx, filter, page)
	})
}

// Finding returns one finding.
func (v *View) Finding(ctx context.Context, id string) (*model.Finding, error) {
	return get(ctx, v, "finding", id, findingSystem, v.site.Store.Finding)
}

// mayTriage fails unless the view may change the finding.
func (v *View) mayTriage(ctx context.Context, id string) error {
	_, err := v.Finding(ctx, id)
	// Findings are about the main line.
	return cmp.Or(v.Require(auth.Triage), err, v.RequireBranch("", v.MainLine()))
}

// Triage changes a finding's state, note or link, in the view's name.
func (v *View) Triage(ctx context.Context, id string, triage monitor.Triage) (*model.Finding, error) {
	if err := v.mayTriage(ctx, id); err != nil {
		return nil, err
	}
	triage.By = v.Name
	return v.site.Monitor.Triage(ctx, id, triage)
}

// Diagnose attaches a report of explain to a finding, in the view's name.
func (v *View) Diagnose(ctx context.Context, id, markdown string) (*model.Finding, error) {
	if err := v.mayTriage(ctx, id); err != nil {
		return nil, err
	}
	return v.site.Monitor.Diagnose(ctx, id, v.Name, markdown)
}

// DiagnosisReport returns the Markdown that was attached to a finding.
func (v *View) DiagnosisReport(ctx context.Context, id string) (string, error) {
	if _, err := v.Finding(ctx, id); err != nil {
		return "", err
	}
	return v.site.Monitor.DiagnosisReport(ctx, id)
}

// OpenFindings counts the findings that nobody has triaged, by system and kind.
func (v *View) OpenFindings(ctx context.Context) (map[string]map[model.FindingKind]int, error) {
	counts, filter := map[string]map[model.FindingKind]int{}, storage.FindingFilter{States: []model.FindingState{model.Open}}
	for finding, err := range everyItem(0, func(page storage.Page) ([]*model.Finding, string, error) { return v.Findings(ctx, filter, page) }) {
		if err != nil {
			return nil, err
		}
		if counts[finding.System] == nil {
			counts[finding.System] = map[model.FindingKind]int{}
		}
		counts[finding.System][finding.Kind]++
	}
	return counts, nil
}
