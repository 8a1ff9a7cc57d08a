package pages

import (
	"cmp"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
	"benchline/internal/words"
	"benchline/ui/internal/chart"
)

const (
	resultsPerPage = 20
	// openResults is how many results start unfolded, if they have something to say.
	openResults = 6
	// maxCells bounds each list of what only one side measured. The downloads have them all.
	maxCells = 50
	// maxPoints bounds the rows of a table, whose chart still draws every one.
	maxPoints = 300
)

type comparePage struct {
	Picker *picker
	*model.Comparison
	Headline             string
	BaseTitle, HeadTitle string
	// Narrowed says what the comparison is confined to.
	Narrowed     []string
	Growth       []growthRow
	Gaps         []gap
	Results      []*result
	Pager        pager
	ReleaseNotes []model.ReleaseNote
	Findings     []findingCard
	// Pasted is set for a pasted text, whose runs and series are not stored.
	Pasted      bool
	Warnings    []model.Warning
	MoreResults int
}

// gap lists benchmarks that could not be compared or ranked. Only a ranking's have a candidate.
type gap struct {
	Title, Class string
	Cells        []model.CandidateCell
	More         int
}

// listGaps drops the empty gaps, and shortens the long ones.
func listGaps(gaps ...gap) (listed []gap) {
	for _, g := range gaps {
		if g.Cells, g.More = firstOf(g.Cells, maxCells); len(g.Cells) > 0 {
			listed = append(listed, g)
		}
	}
	return listed
}

// result is one series' part of a comparison.
type result struct {
	*model.SeriesComparison
	Open           bool
	Summary        string
	Curves, Change *chart.Plot
	ThresholdPct   float64
	// Others are the differences that the selectors do not name.
	Others                    []model.Difference
	Rows                      []pointRow
	MoreRows                  int
	BaseRuns, HeadRuns, Trend string
	Pasted, HasBusBandwidth   bool
}

type pointRow struct {
	Size, Base, BaseSpread, Head, HeadSpread, Change, Interval, BusBandwidth string
	// Class and Band are set within a band.
	Class, Band string
}

func (v *visit) compare() error {
	if v.query.Has("pick") {
		return v.redirect(v.pickedComparison())
	}
	var page comparePage
	var err error
	if v.query.Get("head") != "" || v.query.Get("base") != "" {
		page.Comparison, err = v.comparison()
	}
	switch {
	case err != nil && v.wantsReport():
		return err
	case err != nil:
		v.refuse(err)
	case page.Comparison != nil && v.wantsReport():
		return sendReport(v, report.FileName(page.Comparison, v.query.Get("format")), report.Write, page.Comparison, v.reportOptions())
	}
	if page.Picker, err = v.picker(); err != nil {
		return err
	}
	if page.Comparison == nil {
		return v.render("compare", "Compare", page)
	}
	if err := v.describeComparison(&page); err != nil {
		return err
	}
	return v.render("compare", page.HeadTitle+" against "+page.BaseTitle, page)
}

func (v *visit) comparison() (*model.Comparison, error) {
	request, err := query.ParseRequest(withPrintedTimes(v.query))
	if err != nil {
		return nil, err
	}
	if v.wantsReport() {
		return v.view.CompareWithNotes(v.ctx, request)
	}
	return v.view.Compare(v.ctx, request)
}

// describeVerdict returns the series, worst first.
func describeVerdict(page *comparePage) []*model.SeriesComparison {
	cells := func(plain []model.Cell) (cells []model.CandidateCell) {
		for _, cell := range plain {
			if page.Pasted {
				cell.Run = "" // It is not stored.
			}
			cells = append(cells, model.CandidateCell{Cell: cell})
		}
		return cells
	}
	summary := report.Summarize(page.Comparison)
	page.Headline, page.Gaps = summary.Headline, listGaps(
		gap{Title: "Failing in head", Class: "failed", Cells: cells(page.Failed)},
		gap{Title: "Missing from head", Class: "inconclusive", Cells: cells(page.Missing)},
		gap{Title: "New in head, so not compared", Class: "expected", Cells: cells(page.New)},
	)
	return summary.Series
}

func (v *visit) addResults(page *comparePage, shown []*model.SeriesComparison) {
	page.Growth = v.growthRows(page.Comparison, page.Pasted)
	for i, series := range shown {
		one := v.result(series, page.Comparison)
		one.Open = i == 0 || i < openResults && (series.Verdict != model.Pass || len(series.Bands) > 0)
		page.Results = append(page.Results, one)
	}
}

func (v *visit) describeComparison(page *comparePage) (err error) {
	page.Narrowed = v.narrowing()
	page.BaseTitle, page.HeadTitle = cmp.Or(selectorTitle(page.Base), "what ran before"), selectorTitle(page.Head)
	var shown []*model.SeriesComparison
	shown, page.Pager = numberedPage(v, "page", describeVerdict(page), resultsPerPage)
	v.addResults(page, shown)
	changes := versionChanges(page.Series)
	if page.ReleaseNotes, err = v.view.NotesBetween(v.ctx, changes); err != nil {
		return err
	}
	related, err := v.view.FindingsOf(v.ctx, page.Comparison)
	page.Findings = relatedCards(related)
	return err
}

func firstOf[T any](items []T, most int) (first []T, more int) {
	return items[:min(len(items), most)], max(len(items)-most, 0)
}

func (v *visit) narrowing() []string {
	var parts []string
	for _, key := range sortedKeys(v.query) {
		switch value := v.query.Get(key); {
		case strings.HasPrefix(key, "label."):
			parts = append(parts, words.Key(key)+"="+valueTitle(value))
		case value == "":
		case key == "series":
			parts = append(parts, "one series")
		case key == "system" || key == "benchmark" || key == "metric":
			parts = append(parts, value)
		}
	}
	return parts
}

func versionChanges(results []model.SeriesComparison) []model.VersionChange {
	var changes []model.VersionChange
	for _, result := range results {
		for _, change := range lineage.Changes(result.BaseStack, result.HeadStack) {
			if !slices.Contains(changes, change) {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

func (v *visit) result(series *model.SeriesComparison, comparison *model.Comparison) *result {
	r := &result{
		SeriesComparison: series, Summary: summarise(series), ThresholdPct: comparison.ThresholdPct,
		Curves: chart.Curves(series), Change: chart.Change(series, comparison.ThresholdPct),
	}
	base, _ := model.ParseSelector(comparison.Base)
	head, _ := model.ParseSelector(comparison.Head)
	r.BaseRuns, r.HeadRuns = v.runsLink(series, base, series.BaseStack), v.runsLink(series, head, series.HeadStack)
	r.Trend = v.trendOf(series)
	for _, difference := range series.Differences {
		if _, named := head.Value(difference.Key); !named || len(difference.Base) > 1 || len(difference.Head) > 1 {
			r.Others = append(r.Others, difference)
		}
	}
	var points []model.ComparedPoint
	points, r.MoreRows = firstOf(series.Points, maxPoints)
	for _, point := range points {
		row := rowOf(series, point)
		r.Rows, r.HasBusBandwidth = append(r.Rows, row), r.HasBusBandwidth || row.BusBandwidth != ""
	}
	return r
}

// summarise is what a folded result says of itself.
func summarise(series *model.SeriesComparison) string {
	confirmed := slices.DeleteFunc(slices.Clone(series.Bands), func(b model.Band) bool { return b.Provisional })
	provisional := slices.DeleteFunc(slices.Clone(series.Bands), func(b model.Band) bool { return !b.Provisional })
	switch {
	case slices.ContainsFunc(confirmed, func(b model.Band) bool { return b.Kind == model.Worse }):
	case len(series.MissedFloors) > 0:
		return "misses a floor"
	case series.Verdict == model.Inconclusive && len(provisional) > 0:
		return "perhaps " + words.Band(&series.Series, model.RankBands(series.Better, provisional)[0])
	case series.Verdict == model.Inconclusive:
		return "these launches cannot clear head"
	case series.Verdict == model.Regression:
		return "fails in head"
	case slices.ContainsFunc(provisional, func(b model.Band) bool { return b.Kind == model.Worse }):
		return "no slowdown confirmed"
	case len(confirmed) == 0 && series.DetectablePct != nil:
		return "no slowdown found; " + words.Detectable(*series.DetectablePct)
	case len(confirmed) == 0:
		return "no slowdown found"
	}
	return words.Band(&series.Series, model.RankBands(series.Better, confirmed)[0])
}

func rowOf(series *model.SeriesComparison, point model.ComparedPoint) pointRow {
	value := func(value *float64) string {
		if value == nil {
			return "–"
		}
		return aligned(*value)
	}
	spread := func(quartiles *[2]float64) string {
		if quartiles == nil {
			return ""
		}
		return aligned(quartiles[0]) + " to " + aligned(quartiles[1])
	}
	row := pointRow{
		Size: series.Axis.Format(point.Size), BusBandwidth: words.BusBandwidth(point),
		Base: value(point.Base), BaseSpread: spread(point.BaseSpread), Head: value(point.Head), HeadSpread: spread(point.HeadSpread),
	}
	if point.ChangePct != nil {
		row.Change = words.Percent(*point.ChangePct)
	}
	if point.LowPct != nil && point.HighPct != nil {
		row.Interval = words.Percent(*point.LowPct) + " to " + words.Percent(*point.HighPct)
	}
	for _, band := range series.Bands {
		if band.From <= point.Size && point.Size <= band.To {
			row.Class, row.Band = string(band.Kind), chart.Direction(band.Kind)
			if band.Provisional {
				row.Class, row.Band = "inconclusive", "perhaps "+row.Band
			}
		}
	}
	return row
}
