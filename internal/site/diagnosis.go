package site

import (
	"cmp"
	"context"

	"benchline/internal/model"
	"benchline/internal/site/auth"
)

// Diagnose attaches a report of explain to a finding, in the view's name.
func (v *View) Diagnose(ctx context.Context, id, markdown string) (*model.Finding, error) {
	if err := v.Require(auth.Triage); err != nil {
		return nil, err
	}
	_, err := v.Finding(ctx, id)
	// Findings are about the main line.
	if err = cmp.Or(err, v.RequireBranch("", v.site.Query.MainLine())); err != nil {
		return nil, err
	}
	finding, err := v.site.Monitor.Diagnose(ctx, id, v.Name, markdown)
	if err != nil {
		return nil, err
	}
	return retitle(finding), nil
}

// DiagnosisReport returns the Markdown that was attached to a finding.
func (v *View) DiagnosisReport(ctx context.Context, id string) (string, error) {
	if _, err := v.Finding(ctx, id); err != nil {
		return "", err
	}
	return v.site.Monitor.DiagnosisReport(ctx, id)
}
