package pages

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
	"benchline/internal/words"
	"benchline/ui/internal/chart"
)

const (
	// mostHeatRows bounds a ranking's heat map. The CSV has every value.
	mostHeatRows = 100
	// openListings is how many of a ranking's or a scaling's series start unfolded.
	openListings = 3
)

// candidateForm narrows the runs of the Ranking and Scaling pages.
type candidateForm struct {
	Keys, Systems, Benchmarks []choice
	// Kept are the parameters that the form has no control for.
	Kept url.Values
}

type rankPage struct {
	candidateForm
	*model.Ranking
	Headline string
	Findings []findingCard
	Results  []rankedResult
	Gaps     []gap
	Pager    pager
}

type rankedResult struct {
	*model.SeriesRanking
	Anchor, Summary string
	Open            bool
	Legend          legend
	Curves, Behind  *chart.Plot
	BandRows        []bandRow
	Choices         []choiceRow
	Heat            *chart.Heat
	Rows            []standingRow
	MoreRows        int
	Remarks         []string
}

// legend names the lines that have a colour, and counts the rest.
type legend struct {
	Keys   []chart.Line
	Others int
}

type bandRow struct {
	Sizes, Leader, Ties, Next string
	Untested                  bool
}

type choiceRow struct{ Sizes, Setting string }

type standingRow struct {
	model.Standing
	Best, Average, Furthest string
}

func (v *visit) candidateForm() (candidateForm, *catalogue, error) {
	c, err := v.catalogue()
	if err != nil {
		return candidateForm{}, nil, err
	}
	c.addSettings("param.", func(s *model.SeriesSummary) map[string]string { return s.Params })
	form := candidateForm{Benchmarks: benchmarkChoices(c.all, v.query.Get("benchmark"))}
	form.Kept = v.labelsAnd("series", "metric", "only", "alpha")
	form.Systems, err = v.systemChoices()
	return form, c, err
}

// rankable lists the keys that have several values, the component with the most versions first.
func (c *catalogue) rankable() []string {
	keys := slices.DeleteFunc(slices.Clone(c.keys), func(key string) bool { return len(c.values[key]) < 2 && key != "branch" })
	versions := func(key string) int {
		if strings.HasPrefix(key, "stack.") {
			return len(c.values[key])
		}
		return 0
	}
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(versions(b), versions(a)) })
	count := func(has func(string) bool) int {
		return len(slices.DeleteFunc(slices.Clone(c.keys), func(key string) bool { return !has(key) }))
	}
	if count(func(key string) bool { return model.IsMPI(strings.TrimPrefix(key, "stack.")) }) > 1 {
		keys = append(keys, model.ByMPI)
	}
	if count(func(key string) bool { return versions(key) > 1 }) > 1 {
		keys = append(keys, model.ByStack)
	}
	if count(func(key string) bool { return strings.HasPrefix(key, "label.") }) > 1 {
		keys = append(keys, model.ByLabels)
	}
	if slices.ContainsFunc(c.series, func(s *model.SeriesSummary) bool { return s.System != c.series[0].System }) {
		keys = append(keys, "system")
	}
	return keys
}

func (v *visit) rank() error {
	form, c, err := v.candidateForm()
	if err != nil {
		return err
	}
	if v.query.Has("was") {
		return v.followSystem(c.lacks(v.query)...)
	}
	keys, by := c.rankable(), strings.Join(v.query["by"], ",")
	if by == "" && len(keys) > 0 {
		by = shortKey(keys[0])
	}
	page := rankPage{candidateForm: form}
	if page.Keys = keyChoices(keys, by); by == "" {
		return v.render("rank", "Ranking", page)
	}
	request, err := query.ParseRanking(withPrintedTimes(edited(v.query, "by", by)))
	if err == nil && v.wantsReport() {
		page.Ranking, err = v.view.RankWithNotes(v.ctx, request)
	} else if err == nil {
		page.Ranking, err = v.view.Rank(v.ctx, request)
	}
	switch {
	case err != nil && v.wantsReport():
		return err
	case err != nil:
		v.refuse(err)
		return v.render("rank", "Ranking", page)
	case v.wantsReport():
		var series []model.Series
		for _, s := range page.Series {
			series = append(series, s.Series)
		}
		return sendReport(v, report.FileNameOf(series, v.query.Get("format"), "ranking", by), report.WriteRanking, page.Ranking, v.reportOptions())
	}
	related, err := v.view.FindingsOfRanking(v.ctx, page.Ranking)
	if err != nil {
		return err
	}
	page.Findings = relatedCards(related)
	// A candidate's name keeps its case.
	page.Headline = words.Ranking(page.Ranking)
	if !slices.ContainsFunc(page.Candidates, func(name string) bool { return strings.HasPrefix(page.Headline, words.Names([]string{name}, 1)) }) {
		page.Headline = capital(page.Headline)
	}
	var shown []model.SeriesRanking
	shown, page.Pager = numberedPage(v, "page", page.Series, resultsPerPage)
	for i := range shown {
		page.Results = append(page.Results, v.rankedResult(page.Ranking, &shown[i], i))
	}
	page.Gaps = listGaps(gap{Title: "Failing", Class: "failed", Cells: page.Failed}, gap{Title: "Not ranked", Class: "expected", Cells: page.Unranked})
	var titles []string
	for _, key := range page.By {
		titles = append(titles, keyTitle(key))
	}
	return v.render("rank", "Ranking by "+strings.Join(titles, " and "), page)
}

// isOpen unfolds the first few results, and the one that a link came from.
func (v *visit) isOpen(place int) bool {
	return place < openListings || v.query.Get("open") == strconv.Itoa(place)
}

// featuring puts the line that the address asks for among those with a colour.
func (v *visit) featuring(featured []string, exists func(string) bool) []string {
	if asked := v.query.Get("line"); exists(asked) && !slices.Contains(featured, asked) {
		return append(featured[:min(len(featured), words.MostFeatured-1)], asked)
	}
	return featured
}

func legendOf(featured []string, lines int) legend {
	l := legend{Others: lines - len(featured)}
	for _, name := range featured {
		l.Keys = append(l.Keys, chart.LineFor(name, featured))
	}
	return l
}

func (v *visit) rankedResult(ranking *model.Ranking, s *model.SeriesRanking, place int) rankedResult {
	r := rankedResult{
		SeriesRanking: s, Anchor: "result-" + strconv.Itoa(place), Open: v.isOpen(place),
		Summary: words.SeriesRanking(s), Remarks: slices.Concat(words.Gaps(s), s.Notes),
	}
	featured := v.featuring(words.Featured(s), func(name string) bool {
		return slices.ContainsFunc(s.Standings, func(standing model.Standing) bool { return standing.Candidate == name })
	})
	// In the ranking's order, a candidate has one colour in every series.
	slices.SortStableFunc(featured, func(a, b string) int {
		return cmp.Compare(slices.Index(ranking.Candidates, a), slices.Index(ranking.Candidates, b))
	})
	r.Legend = legendOf(featured, len(s.Standings))
	r.Curves, r.Behind = chart.Ranked(s, featured, ranking.ThresholdPct)
	sizes := func(from, to model.Size) string { return cmp.Or(words.Sizes(s.Axis, from, to), s.Metric) }
	bands, _ := firstOf(s.Bands, maxCells)
	for _, band := range bands {
		row := bandRow{sizes(band.From, band.To), band.Leader, words.Names(words.Ties(band), 5), words.RunnerUp(s, band), band.Untested}
		if len(band.Best) > 3 && len(band.Best) == len(s.Standings) {
			row.Ties = "all the others"
		}
		r.BandRows = append(r.BandRows, row)
	}
	for _, line := range words.Tuning(ranking, s) {
		r.Choices = append(r.Choices, choiceRow{sizes(line.From, line.To), line.Candidate})
	}
	var standings []model.Standing
	standings, r.MoreRows = firstOf(s.Standings, mostHeatRows)
	r.Heat = chart.RankedHeat(s, standings, featured)
	for i, standing := range standings {
		if name := &r.Heat.Rows[i]; name.Key == chart.FaintTone && r.Curves != nil {
			name.Link = v.with("line", standing.Candidate, "open", strconv.Itoa(place)) + "#" + r.Anchor
		}
		row := standingRow{Standing: standing, Best: words.BestAt(s, standing), Furthest: words.Furthest(s, standing.Candidate)}
		if standing.BehindPct != 0 {
			row.Average = words.Behind(&s.Series, standing.BehindPct)
		}
		r.Rows = append(r.Rows, row)
	}
	return r
}
