package pages

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
	"benchline/ui/internal/chart"
)

// sparkKey changes with the finding and with its series' count of curves, and
// otherwise once an hour, for corrected runs and for a silence that goes on.
type sparkKey struct {
	finding  string
	revision int64
	curves   int
	hour     time.Time
}

// spark draws a finding's worst series. A finding that cannot be drawn is still worth showing.
// A slow node has none, since it hardly moves the median of all pairs.
func (v *visit) spark(finding *model.Finding) *chart.Spark {
	if len(finding.Series) == 0 || finding.Series[0].ID == "" || finding.Kind == model.NodeFinding {
		return nil
	}
	series, err := v.view.Series(v.ctx, finding.Series[0].ID)
	if err != nil {
		return nil
	}
	key := sparkKey{finding.ID, finding.Revision, series.Curves, time.Now().Truncate(time.Hour)}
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

// findingHistory is the trend by time of a finding's worst series, under its stack, at a size that shows it.
func (v *visit) findingHistory(finding *model.Finding, launches int) (chart.History, error) {
	worst := finding.Series[0]
	request := focusOnFinding(finding, worst)
	request.By, request.Pick, request.MaxLaunches = query.ByTime, 1, launches
	if len(worst.Bands) > 0 {
		request.Sizes = []model.Size{model.RankBands(worst.Series.Better, worst.Bands)[0].From}
	}
	focus, err := v.view.Focus(v.ctx, worst.ID, request)
	if err != nil {
		return chart.History{}, err
	}
	trend, err := v.view.Trend(v.ctx, worst.ID, focus.TrendRequest)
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

// EvidenceDiffers reports whether the comparison on a finding's page lacks the figure of its title.
func (p findingPage) EvidenceDiffers() bool {
	worst := p.Series[0]
	if len(worst.Bands) == 0 {
		return false
	}
	title := words.Band(&worst.Series, model.RankBands(worst.Better, worst.Bands)[0])
	return !slices.ContainsFunc(p.Evidence.Bands, func(band model.Band) bool { return words.Band(&worst.Series, band) == title })
}
