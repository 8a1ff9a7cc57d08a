package pages

import (
	"context"
	"errors"
	"maps"
	"time"

	"benchline/internal/model"
	"benchline/internal/site/monitor"
	"benchline/internal/site/query"
	"benchline/storage"
	"benchline/ui/internal/chart"
)

const (
	findingsPerPage = 25
	affectedPerPage = 25
	findingLaunches = 600
)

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
		Findings: v.drawnCards(findings), Pager: v.cursorPager(next),
		Kinds: choices("All kinds", []string{"regression", "drift", "failure", "silence", "node"}, string(filter.Kind)),
	}
	for _, tab := range [][2]string{{"", "Open"}, {"acknowledged", "Acknowledged"}, {"expected", "Expected"}, {"false", "False alarms"}, {"resolved", "Resolved"}, {"all", "All"}} {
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
	Comparison, Trend, Sweep string
	Evidence                 *result
	Timeline                 *chart.Plot
	Growth                   []growthRow
	// NoChart says why there is neither.
	NoChart      string
	Affected     []affectedRow
	Pager        pager
	ReleaseNotes []model.ReleaseNote
	States       []choice
	BugLink      string
}

type affectedRow struct {
	model.AffectedSeries
	Trend string
}

func (v *visit) finding() error {
	if v.query.Get("format") == "markdown" {
		markdown, err := v.view.DiagnosisReport(v.ctx, v.id())
		if err != nil {
			return err
		}
		return v.download("finding-"+v.id()+".md", "text/markdown; charset=utf-8", []byte(markdown))
	}
	finding, err := v.view.Finding(v.ctx, v.id())
	if err != nil {
		return err
	}
	page := findingPage{findingCard: cardOf(finding), States: v.stateChoices(finding), BugLink: v.changed("link", finding.Link)}
	if page.ReleaseNotes, err = v.view.NotesBetween(v.ctx, finding.Versions); err != nil {
		return err
	}
	if finding.Head != "" {
		page.Comparison = v.link("/compare", "base", finding.Base, "head", finding.Head, "system", finding.System)
	}
	var affected []model.AffectedSeries
	affected, page.Pager = numberedPage(v, "page", finding.Series, affectedPerPage)
	for _, series := range affected {
		page.Affected = append(page.Affected, affectedRow{series, v.trendLink(series.ID, focusOnFinding(finding, series))})
	}
	if len(finding.Series) > 0 && finding.Series[0].ID != "" {
		page.Trend = v.trendLink(finding.Series[0].ID, focusOnFinding(finding, finding.Series[0]))
		switch err := v.illustrate(&page); {
		case errors.Is(err, model.ErrNotFound):
			page.NoChart = "its runs have since been corrected, excluded or deleted"
		case err != nil:
			page.NoChart = v.explain(err)
		}
	}
	if finding.Kind == model.NodeFinding {
		page.Sweep = v.sweepLink(finding)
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
			if page.Growth, err = v.growthOf(page.Finding); err != nil {
				v.log.Debug("a finding has no table of counts", "finding", page.ID, "error", err)
			}
			if page.Evidence = v.result(evidence, comparison); len(evidence.Points) > 1 {
				return nil
			}
		}
	}
	history, err := v.findingHistory(page.Finding, findingLaunches)
	if err != nil {
		return err
	}
	if bands := page.Series[0].Bands; len(bands) > 0 && !monitor.IsWithdrawn(page.Finding) {
		history.Changes = []query.ShownChange{{ChangePoint: model.ChangePoint{Time: page.Since, Versions: page.Versions, Bands: bands}}}
	}
	if page.Kind == model.NodeFinding {
		// The line is the median of every pair, which one node hardly moves.
		history.Changes = nil
	}
	if page.Timeline = history.Plot(page.Kind == model.NodeFinding, v.runLink); page.Timeline != nil {
		if page.Kind == model.NodeFinding {
			page.Timeline.Mark(page.Since, "all pairs; "+page.Host+" stands out from here")
		}
		page.Timeline.Zoom, page.Evidence = false, nil
		if page.Kind == model.SilenceFinding && page.State != model.Resolved && !page.Series[0].Recovered {
			page.Timeline.ShowSilence(page.Since, time.Now())
		}
	}
	return nil
}

// focusOnFinding asks for the trend that shows one of a finding's series under the stack that is affected.
func focusOnFinding(finding *model.Finding, series model.AffectedSeries) query.FocusRequest {
	request := focusOnChange(finding.Versions, series.Stack, len(series.Bands) > 0)
	base, _ := model.ParseSelector(finding.Base)
	head, _ := model.ParseSelector(finding.Head)
	// A version that the two sides do not share would cut off what came before.
	maps.DeleteFunc(request.Pins, func(component, _ string) bool {
		before, named := base.Value("stack." + component)
		after, _ := head.Value("stack." + component)
		return !named || before != after
	})
	return request
}

// stateChoices leaves "resolved" to the server, unless the finding is so already.
func (v *visit) stateChoices(finding *model.Finding) []choice {
	states := []model.FindingState{model.Open, model.Acknowledged, model.Expected, model.FalseAlarm}
	if finding.State == model.Resolved {
		states = []model.FindingState{model.Resolved, model.FalseAlarm}
	}
	chosen := model.FindingState(v.changed("state", string(finding.State)))
	var offered []choice
	for _, state := range states {
		offered = append(offered, choice{string(state), stateTitle(state), state == chosen})
	}
	return offered
}

// changed is what the visitor made of a field of a refused form, or its current value if they left it alone.
func (v *visit) changed(field, current string) string {
	if typed := v.typed(field); typed != v.form.Get("was."+field) {
		return typed
	}
	return current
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
	_, err := v.once(func(ctx context.Context) (string, error) {
		_, err := v.view.Triage(ctx, v.id(), triage)
		return "", err
	})
	return v.conclude(err, v.finding, v.link("/findings/"+v.id(), "done", "triage"))
}
