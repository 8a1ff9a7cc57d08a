package pages

import (
	"cmp"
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
)

type trendPage struct {
	*model.SeriesSummary
	Trend *query.Trend
	// Launches counts those of the steps that are shown.
	Launches         int
	Thinned          bool
	Metrics, Layouts []choice
	Pins             []pin
	MPIs             []choice
	Pooled           []string
	Branches         []choice
	Sizes            []sizeChoice
	TooManySizes     bool
	From, To         []choice
	Plot             *chart.Plot
	Heat             *heatMap
	Changes          []changeRow
	// NoChanges says why change points are not known.
	NoChanges string
	Findings  []findingCard
	Pager     pager
}

type sizeChoice struct {
	choice
	Tone string
}

// heatMap adds links to a chart.Heat: each column's comparison, and each row's line.
type heatMap struct {
	*chart.Heat
	ColumnLinks []string
	RowLinks    []choice
}

type changeRow struct {
	model.ChangePoint
	Comparison string
}

func (v *visit) trend() error {
	series, err := v.view.Series(v.ctx, v.id())
	if err != nil {
		return err
	}
	curves, err := v.view.Curves(v.ctx, series.ID)
	if err != nil {
		return err
	}
	changes, lacking := v.changePoints(series.ID, curves)
	page := trendPage{SeriesSummary: series, NoChanges: lacking}
	related, err := v.related(series.System, func(finding *model.Finding) bool {
		return slices.ContainsFunc(finding.Series, func(s model.AffectedSeries) bool { return s.ID == series.ID })
	})
	if err != nil {
		return err
	}
	page.Findings = relatedCards(related)
	request, err := v.trendRequest(&page, curves, changes)
	if err != nil {
		return err
	}
	if err := v.loadTrend(&page, request); err != nil {
		return err
	}
	if page.Thinned && page.Launches < page.Trend.TotalLaunches {
		// The versions that a zoom keeps get the room of those that it drops.
		request.MaxLaunches = request.MaxLaunches * page.Trend.TotalLaunches / page.Launches
		if err := v.loadTrend(&page, request); err != nil {
			return err
		}
	}

	history := chart.History{Trend: page.Trend}
	if request.Branch == "" && !request.Where.Names("branch") {
		history.Changes = ofKeptMPI(changes, request.Where)
	} else if request.Branch != "" {
		request.Where = request.Where.With("branch", request.Branch)
	}
	page.Plot = history.Plot(v.query.Get("scale") != "linear", v.runLink)
	page.Heat = v.heatMap(history, request.Where)
	page.Sizes = sizeChoices(page.Trend)
	page.Changes, page.Pager = numberedPage(v, "page", v.changeRows(series, changes), changesPerPage)
	if page.Metrics, err = v.metricTabs(series); err != nil {
		return err
	}
	return v.render("trend", series.Title(), page)
}

func (v *visit) loadTrend(page *trendPage, request query.TrendRequest) (err error) {
	if page.Trend, err = v.view.Trend(v.ctx, page.ID, request); err != nil {
		return err
	}
	if page.Trend.By != query.ByTime {
		v.zoomToVersions(page)
	}
	page.Launches = 0
	for _, step := range page.Trend.Steps {
		page.Launches += step.Launches
	}
	page.Thinned = len(page.Trend.Launches) < page.Launches
	return nil
}

// trendRequest reads the address, and fills in the page's controls with what was chosen or assumed.
func (v *visit) trendRequest(page *trendPage, curves []model.Curve, changes []model.ChangePoint) (query.TrendRequest, error) {
	request, err := query.ParseTrend(v.query)
	if err != nil {
		return request, err
	}
	ran := v.stacksRun(page, curves, &request)
	if request.By == "" {
		request.By = ran.usualLayout(changes)
	}
	for _, by := range append(sortedKeys(ran.versions), query.ByTime) {
		link := v.PathPrefix + "/series/" + page.ID + queryString(edited(only(v.query, "sizes", "scale", "against", "branch", "mpi"), []string{"by", by}))
		page.Layouts = append(page.Layouts, choice{link, words.Component(by), by == request.By})
	}
	page.MPIs = ran.keepOneMPI(v.query.Get("mpi"), request.By, &request.Where)
	page.Pins, page.Pooled = ran.pins(v.query, request.By, &request.Where)

	if request.By == query.ByTime {
		if request.Where.Since, request.Where.Until, err = period(v.query.Get("from"), v.query.Get("to")); err != nil {
			return request, err
		}
	}
	slices.Sort(request.Sizes)
	request.Sizes = slices.Compact(request.Sizes)
	if page.TooManySizes = len(request.Sizes) > chart.MaxLines; page.TooManySizes {
		request.Sizes = request.Sizes[:chart.MaxLines]
	}
	if len(request.Sizes) == 0 && len(curves) > 0 {
		request.Sizes = tellingSizes(&page.Series, curves[len(curves)-1].Sizes, changes, request.By)
	}
	request.Pick, request.MaxLaunches = usualLines, cmp.Or(request.MaxLaunches, trendLaunches)
	return request, nil
}

// period reads a zoom by time. A last day that is given as a date is included.
func period(from, to string) (since, until time.Time, err error) {
	if from != "" {
		since, err = model.ParseTime(from)
	}
	if to != "" && err == nil {
		if until, err = model.ParseTime(to); len(to) == len(time.DateOnly) {
			until = until.AddDate(0, 0, 1)
		}
	}
	return since, until, err
}

// tellingSizes picks the ends and the middle of the main change, and the
// smallest size to hold them against. With no change it picks none.
func tellingSizes(series *model.Series, sizes []model.Size, changes []model.ChangePoint, by string) []model.Size {
	var bands []model.Band
	for _, change := range changes {
		if by == query.ByTime || slices.ContainsFunc(change.Versions, func(v model.VersionChange) bool { return v.Component == by }) {
			bands = append(bands, change.Bands...)
		}
	}
	if len(bands) == 0 {
		return nil
	}
	band := model.RankBands(series.Better, bands)[0]
	inside := slices.DeleteFunc(slices.Clone(sizes), func(size model.Size) bool { return size < band.From || size > band.To })
	if len(inside) == 0 {
		return nil
	}
	return slices.Compact([]model.Size{sizes[0], inside[0], inside[len(inside)/2], inside[len(inside)-1]})
}

func sizeChoices(trend *query.Trend) []sizeChoice {
	var offered []sizeChoice
	for _, size := range trend.Sizes {
		one := sizeChoice{choice: choice{Value: size.Number(), Label: trend.Series.Axis.Format(size)}}
		if line := slices.Index(trend.LaunchSizes, size); line >= 0 {
			one.Chosen, one.Tone = true, chart.Tone(line)
		}
		if size != model.NoSize {
			offered = append(offered, one)
		}
	}
	return offered
}

// zoomToVersions keeps the steps from one version to another.
func (v *visit) zoomToVersions(page *trendPage) {
	trend := page.Trend
	versions := make([]string, len(trend.Steps))
	for i, step := range trend.Steps {
		versions[i] = step.Version
	}
	page.From, page.To = choices("Oldest", versions, v.query.Get("from")), choices("Newest", versions, v.query.Get("to"))
	first, last := max(slices.Index(versions, v.query.Get("from")), 0), slices.Index(versions, v.query.Get("to"))
	if last < 0 {
		last = len(versions) - 1
	} else if last < first {
		first, last = last, first
	}
	trend.Steps = trend.Steps[first : last+1]
	trend.Launches = slices.DeleteFunc(trend.Launches, func(l query.Launch) bool { return l.Step < first || l.Step > last })
	for i := range trend.Launches {
		trend.Launches[i].Step -= first
	}
}

func (v *visit) heatMap(history chart.History, where model.Selector) *heatMap {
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
	linked := &heatMap{Heat: heat, ColumnLinks: make([]string, len(heat.Columns))}
	for i, column := range heat.Columns {
		if column.Reference != nil {
			linked.ColumnLinks[i] = v.link("/compare", "base", side(column.Reference), "head", side(column.Step), "series", history.Series.ID)
		}
	}
	for _, row := range heat.Rows {
		linked.RowLinks = append(linked.RowLinks, choice{v.with("sizes", row.Size.Number()), row.Label, slices.Contains(history.LaunchSizes, row.Size)})
	}
	return linked
}

// changeRows lists change points, newest first. A drift is compared between its neighbours.
func (v *visit) changeRows(series *model.SeriesSummary, changes []model.ChangePoint) []changeRow {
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
		rows = append(rows, changeRow{change, v.link("/compare", "base", base.String(), "head", head.String(), "series", series.ID)})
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
