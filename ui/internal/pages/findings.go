package pages

import (
	"errors"
	"slices"
	"time"

	"benchline/internal/model"
	"benchline/internal/monitor"
	"benchline/storage"
	"benchline/ui/internal/chart"
)

const (
	findingsPerPage  = 25
	affectedPerPage  = 25
	findingLaunches  = 600
	searchedFindings = 50
	relatedFindings  = 3
)

// findingCard is a finding in a list.
type findingCard struct {
	*model.Finding
	// Remark is the newest note that a person left.
	Remark *model.FindingEvent
	Spark  *chart.Spark
}

func (v *visit) cards(findings []*model.Finding) []findingCard {
	cards := make([]findingCard, len(findings))
	for i, finding := range findings {
		cards[i].Finding = finding
		for _, event := range finding.History {
			if event.By != "" && event.Note != "" {
				cards[i].Remark = &event
			}
		}
	}
	return cards
}

// related picks, from a system's worst findings, those that bear on a page. It brings
// along what people noted of a change wherever that change is shown.
func (v *visit) related(system string, bears func(*model.Finding) bool) ([]findingCard, error) {
	findings, _, err := v.view.Findings(v.ctx, storage.FindingFilter{System: system}, storage.Page{Limit: searchedFindings})
	findings, _ = firstOf(slices.DeleteFunc(findings, func(f *model.Finding) bool { return !bears(f) }), relatedFindings)
	return v.cards(findings), err
}

type findingsPage struct {
	States, Systems, Kinds []choice
	Findings               []findingCard
	Pager                  pager
}

func (v *visit) findings() error {
	filter := storage.FindingFilter{System: v.query.Get("system"), Kind: model.FindingKind(v.query.Get("kind"))}
	state := v.query.Get("state")
	switch state {
	case "":
		filter.States = unsettled
	case "all":
	default:
		filter.States = []model.FindingState{model.FindingState(state)}
	}
	findings, next, err := v.view.Findings(v.ctx, filter, v.cursorPage(findingsPerPage))
	if err != nil {
		return err
	}
	page := findingsPage{
		Findings: v.cards(findings), Pager: v.cursorPager(next),
		Kinds: choices("All kinds", []string{"regression", "drift", "failure", "silence"}, string(filter.Kind)),
	}
	for i := range page.Findings {
		page.Findings[i].Spark = v.spark(findings[i])
	}
	for _, tab := range [][2]string{{"", "Open"}, {"expected", "Expected"}, {"false", "False alarms"}, {"resolved", "Resolved"}, {"all", "All"}} {
		page.States = append(page.States, choice{v.with("state", tab[0], "cursor", ""), tab[1], state == tab[0]})
	}
	if page.Systems, err = v.systemChoices(); err != nil {
		return err
	}
	return v.render("findings", "Findings", page)
}

func (v *visit) systemChoices() ([]choice, error) {
	systems, err := v.view.ListSystems(v.ctx)
	names := make([]string, len(systems))
	for i, system := range systems {
		names[i] = system.Name
	}
	return choices("All systems", names, v.query.Get("system")), err
}

type findingPage struct {
	findingCard
	Comparison, Trend string
	Evidence          *result
	Timeline          *chart.Plot
	// NoChart says why there is neither.
	NoChart      string
	Affected     []affectedRow
	Pager        pager
	ReleaseNotes []model.ReleaseNote
	States       []choice
}

type affectedRow struct {
	model.AffectedSeries
	Trend string
}

func (v *visit) finding() error {
	finding, err := v.view.Finding(v.ctx, v.id())
	if err != nil {
		return err
	}
	page := findingPage{findingCard: v.cards([]*model.Finding{finding})[0], States: v.stateChoices(finding)}
	if page.ReleaseNotes, err = v.Site.Notes.Between(v.ctx, finding.Versions); err != nil {
		return err
	}
	if finding.Head != "" {
		page.Comparison = v.link("/compare", "base", finding.Base, "head", finding.Head, "system", finding.System)
	}
	var affected []model.AffectedSeries
	affected, page.Pager = numberedPage(v, "page", finding.Series, affectedPerPage)
	for _, series := range affected {
		page.Affected = append(page.Affected, affectedRow{series, v.trendLink(finding, series)})
	}
	if len(finding.Series) > 0 && finding.Series[0].ID != "" {
		page.Trend = v.trendLink(finding, finding.Series[0])
		switch err := v.illustrate(&page); {
		case errors.Is(err, model.ErrNotFound):
			page.NoChart = "its runs have since been corrected, excluded or deleted"
		case err != nil:
			page.NoChart = v.explain(err)
		}
	}
	return v.render("finding", finding.Title, page)
}

// illustrate shows a regression by its curves, and anything else by its history.
func (v *visit) illustrate(page *findingPage) error {
	if page.Kind == model.RegressionFinding {
		evidence, comparison, err := v.evidence(page.Finding)
		if err != nil {
			return err
		}
		if evidence != nil {
			if page.Evidence = v.result(evidence, comparison); len(evidence.Points) > 1 {
				return nil
			}
		}
	}
	history, err := v.findingHistory(page.Finding, findingLaunches)
	if err != nil {
		return err
	}
	if bands := page.Series[0].Bands; len(bands) > 0 {
		history.Changes = []model.ChangePoint{{Time: page.Since, Versions: page.Versions, Bands: bands}}
	}
	if page.Timeline = history.Plot(false, v.runLink); page.Timeline != nil {
		page.Timeline.Zoom, page.Evidence = nil, nil
		if page.Kind == model.SilenceFinding && page.State != model.Resolved {
			page.Timeline.ShowSilence(page.Since, time.Now())
		}
	}
	return nil
}

func (v *visit) trendLink(finding *model.Finding, series model.AffectedSeries) string {
	switch {
	case series.ID == "":
		return ""
	case len(finding.Versions) == 1:
		return v.link("/series/"+series.ID, "by", finding.Versions[0].Component)
	}
	return v.link("/series/"+series.ID, "by", "time")
}

// stateChoices leaves "resolved" to the server, unless the finding is so already.
func (v *visit) stateChoices(finding *model.Finding) []choice {
	states := []model.FindingState{model.Open, model.Acknowledged, model.Expected, model.FalseAlarm}
	if finding.State == model.Resolved {
		states = []model.FindingState{model.Resolved, model.FalseAlarm}
	}
	chosen := finding.State
	if v.form.Has("state") {
		chosen = model.FindingState(v.form.Get("state"))
	}
	var offered []choice
	for _, state := range states {
		offered = append(offered, choice{string(state), stateTitle(state), state == chosen})
	}
	return offered
}

// triage sends only what the visitor changed, so it cannot undo what happened while the page was open.
func (v *visit) triage() error {
	triage := monitor.Triage{Note: v.typed("note")}
	if state := v.form.Get("state"); state != v.form.Get("was.state") {
		triage.State = model.FindingState(state)
	}
	if link := v.typed("link"); link != v.form.Get("was.link") {
		triage.Link = &link
	}
	_, err := v.view.Triage(v.ctx, v.id(), triage)
	return v.conclude(err, v.finding, v.link("/findings/"+v.id(), "done", "triage"))
}
