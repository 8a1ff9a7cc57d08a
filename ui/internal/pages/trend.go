package pages

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
	"benchline/storage"
	"benchline/ui/internal/chart"
)

const (
	usualLines     = 4
	changesPerPage = 20
	// trendLaunches is about how many launches are drawn. A longer history keeps its extremes.
	trendLaunches = 1500
	// trendVersions is how many versions are drawn at once.
	trendVersions = 400
	// linkedCells is the largest heat map in which every cell repeats its column's link. In a larger one the script follows it.
	linkedCells = 3000
)

type trendPage struct {
	*model.SeriesSummary
	trendControls
	Trend *query.Trend
	// Launches counts those of the steps that are shown.
	Launches int
	Thinned  bool
	// Omitted counts the older versions of the zoom that there is no room for, and Older leads to them.
	Omitted int
	Older   string
	Metrics []choice
	Plot    *chart.Plot
	Heat    *chart.Heat
	Changes []changeRow
	// NoChanges says why change points are not known.
	NoChanges string
	Findings  []findingCard
	Pager     pager
}

type changeRow struct {
	model.ChangePoint
	Comparison string
	// Elsewhere leads to a view that shows the change, if this one does not.
	Elsewhere string
}

func (v *visit) trend() error {
	series, err := v.view.Series(v.ctx, v.id())
	if err != nil {
		return err
	}
	page := trendPage{SeriesSummary: series}
	changes, err := v.view.RecentChanges(v.ctx, series.ID)
	if err != nil {
		page.NoChanges = v.explain(err)
	}
	related, err := v.view.RelatedFindings(v.ctx, series.System, func(finding *model.Finding) bool {
		return slices.ContainsFunc(finding.Series, func(s model.AffectedSeries) bool { return s.ID == series.ID })
	})
	if err != nil {
		return err
	}
	page.Findings = relatedCards(related)
	if page.Metrics, err = v.metricTabs(series); err != nil {
		return err
	}

	request, mistake := v.focusRequest(series)
	request.Changes = changes
	focus, err := v.view.Focus(v.ctx, series.ID, request)
	if err != nil {
		return err
	}
	page.trendControls = v.trendControls(focus)
	if mistake == nil {
		mistake = v.drawTrend(&page, focus)
	}
	if errors.Is(mistake, model.ErrInvalid) {
		v.refuse(mistake)
	} else if mistake != nil {
		return mistake
	}
	page.Changes, page.Pager = numberedPage(v, "page", v.changeRows(series, changes, focus), changesPerPage)
	return v.render("trend", series.Title(), page)
}

func (v *visit) drawTrend(page *trendPage, focus *query.Focus) error {
	request := focus.TrendRequest
	slices.Sort(request.Sizes)
	request.Sizes = slices.Compact(request.Sizes)
	if page.TooManySizes = len(request.Sizes) > chart.MaxLines; page.TooManySizes {
		request.Sizes = request.Sizes[:chart.MaxLines]
	}
	if len(request.Sizes) == 0 {
		request.Sizes = sizesOfMainChange(&page.Series, focus)
	}
	request.Pick, request.MaxLaunches = usualLines, cmp.Or(request.MaxLaunches, trendLaunches)
	if err := v.loadTrend(page, request); err != nil {
		return err
	}
	if page.Thinned && page.Launches < page.Trend.TotalLaunches {
		// The versions that a zoom keeps get the room of those that it drops.
		request.MaxLaunches = request.MaxLaunches * page.Trend.TotalLaunches / page.Launches
		if err := v.loadTrend(page, request); err != nil {
			return err
		}
	}

	history := chart.History{Trend: page.Trend, Changes: focus.Changes, Palette: chart.NewPalette(v.query.Get("colours"), page.Trend.LaunchSizes)}
	page.Plot = history.Plot(v.query.Get("scale") != "linear", v.runLink)
	page.Sizes, page.Colours = sizeChoices(history), history.Palette.String()
	if focus.Branch != "" {
		request.Where = request.Where.With("branch", focus.Branch)
	}
	page.Heat = v.heatMap(history, request.Where)
	return nil
}

func (v *visit) loadTrend(page *trendPage, request query.TrendRequest) (err error) {
	if page.Trend, err = v.view.Trend(v.ctx, page.ID, request); err != nil {
		return inField("by", "By", err)
	}
	if page.Trend.By != query.ByTime {
		if err := v.zoomToVersions(page); err != nil {
			return err
		}
	}
	page.Launches = 0
	for _, step := range page.Trend.Steps {
		page.Launches += step.Launches
	}
	page.Thinned = len(page.Trend.Launches) < page.Launches
	return nil
}

// sizesOfMainChange picks the ends and the middle of the main change, and the
// smallest size to hold them against. With no change it picks none.
func sizesOfMainChange(series *model.Series, focus *query.Focus) []model.Size {
	var bands []model.Band
	for _, change := range focus.Changes {
		if focus.By == query.ByTime || slices.ContainsFunc(change.Versions, func(v model.VersionChange) bool { return v.Component == focus.By }) {
			bands = append(bands, change.Bands...)
		}
	}
	if len(bands) == 0 {
		return nil
	}
	band := model.RankBands(series.Better, bands)[0]
	inside := slices.DeleteFunc(slices.Clone(focus.Measured), func(size model.Size) bool { return size < band.From || size > band.To })
	if len(inside) == 0 {
		return nil
	}
	return slices.Compact([]model.Size{focus.Measured[0], inside[0], inside[len(inside)/2], inside[len(inside)-1]})
}

// zoomToVersions keeps the steps from one version to another, or the newest of them that there is room for.
func (v *visit) zoomToVersions(page *trendPage) error {
	trend := page.Trend
	versions := make([]string, len(trend.Steps))
	for i, step := range trend.Steps {
		versions[i] = step.Version
	}
	from, to := v.query.Get("from"), v.query.Get("to")
	first, last := slices.Index(versions, from), slices.Index(versions, to)
	if len(versions) <= maxOffered {
		// Another pin may lack the versions of the zoom. The lists then show that it has gone.
		page.From, page.To = zoomChoices("Oldest", versions, first), zoomChoices("Newest", versions, last)
	} else if from != "" && first < 0 {
		return inField("from", "From", unknownVersion(trend.By, from, versions[0]))
	} else if to != "" && last < 0 {
		return inField("to", "To", unknownVersion(trend.By, to, versions[len(versions)-1]))
	}
	if first = max(first, 0); last < 0 {
		last = len(versions) - 1
	} else if last < first {
		first, last = last, first
	}
	if page.Omitted = max(last+1-first-trendVersions, 0); page.Omitted > 0 {
		first += page.Omitted
		page.Older = v.with("to", versions[first])
	}
	trend.Steps = trend.Steps[first : last+1]
	trend.Launches = slices.DeleteFunc(trend.Launches, func(l query.Launch) bool { return l.Step < first || l.Step > last })
	for i := range trend.Launches {
		trend.Launches[i].Step -= first
	}
	return nil
}

func unknownVersion(component, version, example string) error {
	return model.Errorf(model.ErrInvalid, "%s %.80q is not in this trend; write a version in full, such as %s", words.Component(component), version, example)
}

func (v *visit) heatMap(history chart.History, where model.Selector) *chart.Heat {
	heat := history.Heat(v.query.Get("against") == "previous")
	if heat == nil {
		return nil
	}
	side := func(step *query.Step) string {
		if history.By == query.ByTime {
			where.Since, where.Until = step.First, step.Last.Add(time.Microsecond)
			return where.String()
		}
		return where.With("stack."+history.By, step.Version).String()
	}
	for i, column := range heat.Columns {
		if column.Reference != nil {
			heat.Columns[i].Link = v.link("/compare", "base", side(column.Reference), "head", side(column.Step), "series", history.Series.ID)
		}
	}
	for i := range heat.Rows {
		row := &heat.Rows[i]
		row.Link, row.Chosen = v.with("sizes", row.Size.Number(), "colours", history.Palette.String()), slices.Contains(history.LaunchSizes, row.Size)
		if len(heat.Rows)*len(heat.Columns) <= linkedCells {
			for j, column := range heat.Columns {
				row.Cells[j].Link = column.Link
			}
		}
	}
	return heat
}

// changeRows lists change points, newest first. A drift is compared between its neighbours.
func (v *visit) changeRows(series *model.SeriesSummary, changes []model.ChangePoint, focus *query.Focus) []changeRow {
	var rows []changeRow
	for i, change := range slices.Backward(changes) {
		var base, head model.Selector
		for _, version := range change.Versions {
			base, head = base.With("stack."+version.Component, version.From), head.With("stack."+version.Component, version.To)
		}
		if len(change.Versions) == 0 {
			base.Until, head.Since = change.Time, change.Time
			if i > 0 {
				base.Since = changes[i-1].Time
			}
			if i+1 < len(changes) {
				head.Until = changes[i+1].Time
			}
		}
		row := changeRow{ChangePoint: change, Comparison: v.link("/compare", "base", base.String(), "head", head.String(), "series", series.ID)}
		if len(change.Stacks) > 0 && !slices.ContainsFunc(focus.Changes, func(shown query.ShownChange) bool { return shown.Index == i }) {
			row.Elsewhere = v.trendLink(series.ID, focusOnChange(change.Versions, change.Stacks[0], len(change.Versions) > 0))
		}
		rows = append(rows, row)
	}
	return rows
}

// metricTabs links the other columns of the same tables.
func (v *visit) metricTabs(series *model.SeriesSummary) ([]choice, error) {
	siblings, _, err := v.view.ListSeries(v.ctx, storage.SeriesFilter{System: series.System, Benchmark: series.Benchmark, Labels: series.Labels}, storage.Page{})
	var tabs []choice
	for _, sibling := range siblings {
		if maps.Equal(sibling.Params, series.Params) && maps.Equal(sibling.Labels, series.Labels) {
			tabs = append(tabs, choice{v.PathPrefix + "/series/" + sibling.ID + queryString(v.query), sibling.Metric, sibling.ID == series.ID})
		}
	}
	slices.SortFunc(tabs, func(a, b choice) int { return cmp.Compare(a.Label, b.Label) })
	return tabs, err
}
