package pages

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
	"benchline/internal/words"
	"benchline/ui/internal/chart"
)

// mostCharts bounds the sizes that one series is drawn at.
const mostCharts = 6

type scalingPage struct {
	candidateForm
	Counts []choice
	*model.Scaling
	Results []scaledResult
	Pager   pager
}

type scaledResult struct {
	*model.SeriesScaling
	Anchor, Summary string
	Open            bool
	Legend          legend
	Charts          []sizedChart
	// Shown and Against choose the heat map's lines, and Kept holds the rest of the address.
	Shown, Against []choice
	Kept           url.Values
	Heat           *chart.Heat
	// Comparison tests the heat map's two lines.
	Comparison string
}

type sizedChart struct {
	Caption string
	*chart.Plot
}

func (v *visit) scaling() error {
	form, c, err := v.candidateForm()
	if err != nil {
		return err
	}
	if v.query.Has("was") {
		return v.followSystem(c.lacks(v.query)...)
	}
	page := scalingPage{candidateForm: form, Counts: choices("whichever varies", []string{model.OverNodes, model.OverRanks}, v.query.Get("over"))}
	settings := slices.DeleteFunc(c.rankable(), func(key string) bool {
		return !strings.HasPrefix(key, "label.") && !strings.HasPrefix(key, "param.") && key != model.ByLabels || slices.Contains(lineage.CountKeys(), key)
	})
	page.Keys = append([]choice{{Label: "version and system"}}, keyChoices(settings, strings.Join(v.query["by"], ","))...)
	request, err := query.ParseScaling(withPrintedTimes(v.query))
	chosen := request.Sizes
	if !v.wantsReport() {
		request.Sizes = nil // The heat map has them all.
	}
	if err == nil {
		page.Scaling, err = v.view.Scale(v.ctx, request)
	}
	switch {
	case err != nil && v.wantsReport():
		return err
	case err != nil:
		v.refuse(err)
		return v.render("scaling", "Scaling", page)
	case v.wantsReport():
		var series []model.Series
		for _, s := range page.Series {
			series = append(series, s.Series)
		}
		name := report.FileNameOf(series, v.query.Get("format"), "scaling", v.query.Get("by"))
		return sendReport(v, name, report.WriteScaling, page.Scaling, v.reportOptions())
	}
	var shown []model.SeriesScaling
	shown, page.Pager = numberedPage(v, "page", page.Series, resultsPerPage)
	for i := range shown {
		page.Results = append(page.Results, v.scaledResult(&shown[i], i, chosen))
	}
	return v.render("scaling", "Scaling", page)
}

func (v *visit) scaledResult(s *model.SeriesScaling, place int, chosen []model.Size) scaledResult {
	r := scaledResult{
		SeriesScaling: s, Anchor: "result-" + strconv.Itoa(place), Open: v.isOpen(place), Summary: words.ScalingSummary(s),
		Kept: edited(v.query, "line", "", "against", "", "open", strconv.Itoa(place)),
	}
	named := func(name string) int {
		return slices.IndexFunc(s.Lines, func(l model.ScalingLine) bool { return l.Name == name })
	}
	featured := v.featuring(words.FeaturedLines(s), func(name string) bool { return named(name) >= 0 })
	r.Legend = legendOf(featured, len(s.Lines))

	var drawn []model.Size
	for _, size := range chosen {
		if !slices.Contains(s.Sizes, size) && !slices.Equal(s.Sizes, []model.Size{model.NoSize}) {
			s.Notes = append(s.Notes, "No launch has a value "+words.Sizes(s.Axis, size, size)+".")
		}
	}
	if drawn = slices.DeleteFunc(slices.Clone(s.Sizes), func(size model.Size) bool { return !slices.Contains(chosen, size) }); len(drawn) == 0 {
		for _, at := range words.ChosenSizes(s) {
			drawn = append(drawn, s.Sizes[at])
		}
	}
	drawn = model.Spread(drawn, mostCharts)
	v.chooseHeat(&r, named)
	for at, size := range s.Sizes {
		// A row's link adds its size to the charts, or takes it away.
		var others []string
		for _, other := range s.Sizes {
			if slices.Contains(drawn, other) != (other == size) {
				others = append(others, other.Number())
			}
		}
		row := &r.Heat.Rows[at]
		row.Link, row.Chosen = v.with("sizes", strings.Join(others, ","), "open", strconv.Itoa(place))+"#"+r.Anchor, slices.Contains(drawn, size)
		if !row.Chosen {
			continue
		}
		if plot := chart.OverCounts(s, at, featured); plot != nil {
			r.Charts = append(r.Charts, sizedChart{words.Sizes(s.Axis, size, size), plot})
		}
	}
	return r
}

// chooseHeat sets the last line against the one before it, unless the address says otherwise.
func (v *visit) chooseHeat(r *scaledResult, named func(string) int) {
	s := r.SeriesScaling
	line := named(v.query.Get("line"))
	if line < 0 {
		line = len(s.Lines) - 1
	}
	against := named(v.query.Get("against"))
	if against < 0 && v.query.Get("against") != ownSmallest {
		against = line - 1
	}
	r.Against = []choice{{ownSmallest, "its own smallest count", against < 0 || against == line}}
	for i, l := range s.Lines {
		if r.Shown = append(r.Shown, choice{l.Name, l.Name, i == line}); i != line {
			r.Against = append(r.Against, choice{l.Name, l.Name, i == against})
		}
	}
	if against < 0 || against == line {
		r.Heat = chart.CountHeat(s, &s.Lines[line], nil)
		return
	}
	r.Heat = chart.CountHeat(s, &s.Lines[line], &s.Lines[against])
	if base, head := s.Lines[against].Selector, s.Lines[line].Selector; base != head && base != "" && head != "" {
		narrowing := only(v.query, "ignore")
		for name, value := range s.Labels {
			narrowing.Set("label."+name, value)
		}
		r.Comparison = v.link("/compare") + queryString(edited(narrowing, "base", base, "head", head, "system", s.System, "benchmark", s.Benchmark, "metric", s.Metric))
	}
}

// ownSmallest is the heat map's reference that is no line.
const ownSmallest = "-"

// growthRow is one benchmark's trend over counts, on a comparison's page.
type growthRow struct {
	*model.ComparedScaling
	Class, Growth, Ladder, Where, Link string
}

func (v *visit) growthRows(comparison *model.Comparison, pasted bool) (rows []growthRow) {
	shown, _ := firstOf(comparison.Scaling, maxCells)
	for i := range shown {
		s := &shown[i]
		row := growthRow{
			ComparedScaling: s, Growth: words.Growth(s), Ladder: words.Ladder(&s.Series, s.Scales, s.ChangePct), Where: words.GrowthSizes(s),
			Link: v.link("/scaling", "benchmark", s.Benchmark, "system", s.System, "metric", v.query.Get("metric"), "ignore", strings.Join(v.query["ignore"], ",")),
		}
		if pasted {
			row.Link = ""
		}
		if s.Trend == model.Grows {
			row.Class = string(model.Worse)
		}
		rows = append(rows, row)
	}
	return rows
}

// growthOf follows a finding's worst series over every count that both sides ran, also those with no slowdown of their own.
func (v *visit) growthOf(finding *model.Finding) ([]growthRow, error) {
	worst := finding.Series[0].Series
	if lineage.ScaleOf(&worst) == (model.Scale{}) {
		return nil, nil
	}
	family, asked := lineage.WithoutCounts(&worst), url.Values{}
	for name, value := range family.Labels {
		asked.Set("label."+name, value)
	}
	request, err := query.ParseRequest(edited(asked, "base", finding.Base, "head", finding.Head, "system", finding.System, "benchmark", worst.Benchmark, "metric", worst.Metric))
	if err != nil {
		return nil, err
	}
	comparison, err := v.view.Compare(v.ctx, request)
	if err != nil {
		return nil, err
	}
	comparison.Scaling = slices.DeleteFunc(comparison.Scaling, func(s model.ComparedScaling) bool {
		return !maps.Equal(s.Params, family.Params) || !maps.Equal(s.Labels, family.Labels)
	})
	return v.growthRows(comparison, false), nil
}
