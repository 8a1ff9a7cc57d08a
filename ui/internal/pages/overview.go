package pages

import (
	"slices"

	"benchline/internal/model"
	"benchline/storage"
)

const (
	overviewFindings = 8
	overviewSystems  = 12
)

// unsettled are the states of findings that still want attention.
var unsettled = []model.FindingState{model.Open, model.Acknowledged}

type overviewPage struct {
	Findings     []findingCard
	MoreFindings bool
	Systems      []systemHealth
	SystemPager  pager
	// UploadAddress is set on a site with no runs.
	UploadAddress string
}

type systemHealth struct {
	model.SystemSummary
	Silence *model.Finding
}

func (v *visit) overview() error {
	systems, err := v.view.ListSystems(v.ctx)
	if err != nil {
		return err
	}
	if len(systems) == 0 {
		system := "my-cluster"
		if len(v.view.Systems) > 0 {
			system = v.view.Systems[0]
		}
		return v.render("overview", "Overview", overviewPage{UploadAddress: v.absolute(v.link("/api/v1/runs", "system", system, "stack.ucx", "1.18.1"))})
	}
	findings, next, err := v.view.Findings(v.ctx, storage.FindingFilter{States: unsettled}, storage.Page{Limit: overviewFindings})
	if err != nil {
		return err
	}
	page := overviewPage{Findings: v.drawnCards(findings), MoreFindings: next != ""}

	silences, _, err := v.view.Findings(v.ctx, storage.FindingFilter{Kind: model.SilenceFinding, States: unsettled}, storage.Page{})
	if err != nil {
		return err
	}
	for _, system := range systems {
		health := systemHealth{SystemSummary: system}
		if i := slices.IndexFunc(silences, func(f *model.Finding) bool { return f.System == system.Name }); i >= 0 {
			health.Silence = silences[i]
		}
		page.Systems = append(page.Systems, health)
	}
	page.Systems, page.SystemPager = numberedPage(v, "page", page.Systems, overviewSystems)
	return v.render("overview", "Overview", page)
}
