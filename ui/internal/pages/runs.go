package pages

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
	"benchline/storage"
	"benchline/ui/internal/chart"
)

const (
	runsPerPage = 50
	// namedBenchmarks is how many of a run's benchmarks a list names.
	namedBenchmarks = 2
)

type runsPage struct {
	Systems, Statuses []choice
	Runs              []runRow
	Pager             pager
	Download          string
	Filtered          bool
}

// runRow holds a listed run's cells as text, since calls from a template are slow.
type runRow struct {
	*model.Run
	Title, Link, ShortSystem, Versions, Instant, Minute string
	Ticked                                              bool
}

func (v *visit) runRow(run *model.Run) runRow {
	return runRow{
		Run: run, Title: runTitle(run), Link: v.runLink(run.ID), ShortSystem: clip(60, run.System), Versions: clip(120, words.Stack(run.Stack)),
		Instant: instant(run.Time), Minute: chart.Minute(run.Time), Ticked: slices.Contains(v.form["id"], run.ID),
	}
}

func (v *visit) runLink(id string) string { return v.link("/runs/" + id) }

func (v *visit) runs() error {
	page := runsPage{Statuses: choices("Any status", []string{"complete", "partial", "failed", "unparsed", "excluded"}, v.query.Get("status"))}
	var err error
	if page.Systems, err = v.systemChoices(); err != nil {
		return err
	}
	for key := range v.query {
		page.Filtered = page.Filtered || v.query.Get(key) != ""
	}
	filter, err := v.runFilter()
	if err != nil {
		v.refuse(err)
		return v.render("runs", "Runs", page)
	}
	runs, next, err := v.view.Runs(v.ctx, filter, v.cursorPage(runsPerPage))
	if err != nil {
		return err
	}
	for _, run := range runs {
		page.Runs = append(page.Runs, v.runRow(run))
	}
	page.Pager, page.Download = v.cursorPager(next), v.link("/points.csv")+queryString(edited(v.query, "cursor", ""))
	return v.render("runs", "Runs", page)
}

// runFilter is the API's, with the status "excluded", one series, and the main line.
func (v *visit) runFilter() (storage.RunFilter, error) {
	asked := edited(only(withPrintedTimes(v.query), "system", "benchmark", "status", "where"), "search", strings.TrimSpace(v.query.Get("q")))
	if asked.Get("status") == "excluded" {
		asked = edited(asked, "status", "", "excluded", "true")
	}
	filter, err := query.ParseRunFilter(asked)
	if filter.Series = v.query.Get("series"); v.query.Get("line") == "main" {
		filter.MainLine = new(v.view.MainLine())
	}
	return filter, err
}

// runTitle names a run by the benchmarks in it.
func runTitle(run *model.Run) string {
	named := map[string]bool{"": true}
	var names []string
	add := func(name string) {
		if !named[name] {
			named[name], names = true, append(names, clip(80, name))
		}
	}
	for _, table := range run.Tables {
		add(table.Benchmark)
	}
	for _, failure := range run.Failures {
		add(failure.Benchmark)
	}
	first, more := firstOf(names, namedBenchmarks)
	switch {
	case more > 0:
		return strings.Join(first, ", ") + " and " + words.Number(more) + " more"
	case len(first) > 0:
		return strings.Join(first, ", ")
	case run.Status == model.Unparsed:
		return cmp.Or(run.Benchmark, "Unknown output")
	}
	return cmp.Or(run.Benchmark, "Failed launch")
}

// tableView is a run's table with its metrics side by side.
type tableView struct {
	model.Table
	Columns  []tableColumn
	Rows     [][]string
	MoreRows int
	Plot     *chart.Plot
}

type tableColumn struct {
	model.Metric
	// Series is empty where the table feeds no trend.
	Series string
}

func viewTable(table model.Table, seriesIDs []string) tableView {
	view := tableView{Table: table}
	var sizes []model.Size
	for i, metric := range table.Metrics {
		view.Columns = append(view.Columns, tableColumn{Metric: metric})
		if i < len(seriesIDs) {
			view.Columns[i].Series = seriesIDs[i]
		}
		for _, point := range metric.Points {
			sizes = append(sizes, point.Size)
		}
	}
	slices.Sort(sizes)
	sizes, view.MoreRows = firstOf(slices.Compact(sizes), maxPoints)
	for _, size := range sizes {
		row := []string{table.Axis.Format(size)}
		for _, metric := range table.Metrics {
			cell := "–"
			if i, found := slices.BinarySearchFunc(metric.Points, size, func(p model.Point, size model.Size) int { return cmp.Compare(p.Size, size) }); found {
				cell = aligned(metric.Points[i].Value)
			}
			row = append(row, cell)
		}
		view.Rows = append(view.Rows, row)
	}
	return view
}

// runsLink lists the runs behind one side of a series' comparison.
func (v *visit) runsLink(series *model.SeriesComparison, side model.Selector, stack map[string]string) string {
	for _, term := range lineage.Selector(stack).Terms {
		side = side.With(term.Key, term.Value)
	}
	// The series is head's, so base has another where the sides differ in their setting.
	own := series.Series
	own.Labels, own.Params = model.OrEmpty(maps.Clone(own.Labels)), model.OrEmpty(maps.Clone(own.Params))
	for _, term := range side.Terms {
		kind, name, _ := strings.Cut(term.Key, ".")
		switch entries := map[string]map[string]string{"label": own.Labels, "param": own.Params}[kind]; {
		case kind == "system":
			own.System = term.Value
		case entries != nil && term.Value == "":
			delete(entries, name)
		case entries != nil:
			entries[name] = term.Value
		}
	}
	line := ""
	if branch, _ := side.Value("branch"); v.view.MainLine().Has(branch) && !side.Names("commit", "job", "run", "info.pull_request") {
		side, line = side.Without("branch"), "main"
	}
	return v.link("/runs", "system", own.System, "benchmark", own.Benchmark, "series", own.Hash(), "where", side.String(), "line", line)
}
