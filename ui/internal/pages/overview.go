package pages

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/query"
	"benchline/storage"
	"benchline/ui/internal/chart"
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
	page := overviewPage{Findings: v.cards(findings), MoreFindings: next != ""}
	for i := range page.Findings {
		page.Findings[i].Spark = v.spark(findings[i])
	}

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

// sparkKey changes with the finding, and otherwise once an hour, for the runs that came meanwhile.
type sparkKey struct {
	finding  string
	revision int64
	hour     time.Time
}

// spark draws a finding's worst series. A finding that cannot be drawn is still worth showing.
func (v *visit) spark(finding *model.Finding) *chart.Spark {
	key := sparkKey{finding.ID, finding.Revision, time.Now().Truncate(time.Hour)}
	if spark, known := v.sparks.Get(key); known {
		return spark
	}
	spark, err := v.drawSpark(finding)
	if err != nil {
		v.log.Debug("a finding has no chart", "finding", finding.ID, "error", err)
		return nil
	}
	v.sparks.Add(key, spark)
	return spark
}

func (v *visit) drawSpark(finding *model.Finding) (*chart.Spark, error) {
	if len(finding.Series) == 0 || finding.Series[0].ID == "" {
		return nil, nil
	}
	if finding.Kind == model.RegressionFinding {
		result, _, err := v.evidence(finding)
		if err != nil {
			return nil, err
		}
		if result != nil && len(result.Points) > 1 {
			return chart.ChangeSpark(result), nil
		}
	}
	history, err := v.findingHistory(finding, 1)
	if err != nil || len(history.LaunchSizes) == 0 {
		return nil, err
	}
	var until time.Time
	if finding.Kind == model.SilenceFinding || finding.Kind == model.FailureFinding {
		until = time.Now()
	}
	return history.Spark(history.LaunchSizes[0], finding.Since, until, finding.Kind), nil
}

// findingHistory is the trend by time of a finding's worst series, at a size that shows it.
func (v *visit) findingHistory(finding *model.Finding, launches int) (chart.History, error) {
	worst := finding.Series[0]
	request := query.TrendRequest{By: query.ByTime, Pick: 1, MaxLaunches: launches}
	if len(worst.Bands) > 0 {
		request.Sizes = []model.Size{chart.MainBand(&worst.Series, worst.Bands).From}
	}
	trend, err := v.view.Trend(v.ctx, worst.ID, request)
	return chart.History{Trend: trend}, err
}

// evidence compares a finding's base and head in its worst series. The result is nil if they no longer meet.
func (v *visit) evidence(finding *model.Finding) (*model.SeriesComparison, *model.Comparison, error) {
	base, baseErr := model.ParseSelector(finding.Base)
	head, headErr := model.ParseSelector(finding.Head)
	if err := cmp.Or(baseErr, headErr); err != nil || head.IsZero() {
		return nil, nil, err
	}
	worst := finding.Series[0]
	comparison, err := v.view.Compare(v.ctx, analysis.Request{Base: base, Head: head, SeriesID: worst.ID})
	if err != nil || len(comparison.Series) == 0 {
		return nil, nil, err
	}
	same := slices.IndexFunc(comparison.Series, func(result model.SeriesComparison) bool {
		return maps.Equal(result.Stack, worst.Stack) || maps.Equal(result.HeadStack, worst.Stack)
	})
	return &comparison.Series[max(same, 0)], comparison, nil
}
