package pages

import (
	"cmp"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/storage"
)

const seriesPerPage = 50

type seriesPage struct {
	Systems, Benchmarks []choice
	Series              []*model.SeriesSummary
	Pager               pager
	Filtered            bool
}

func (v *visit) seriesList() error {
	all, err := v.allSeries(storage.SeriesFilter{System: v.query.Get("system"), HeadlineOnly: v.query.Get("metrics") != "all"})
	if err != nil {
		return err
	}
	benchmark, words := v.query.Get("benchmark"), strings.Fields(strings.ToLower(v.query.Get("q")))
	page := seriesPage{Benchmarks: benchmarkChoices(all, benchmark), Filtered: len(all) > 0 || v.query.Get("system") != ""}
	if page.Systems, err = v.systemChoices(); err != nil {
		return err
	}
	titles := map[*model.SeriesSummary]string{}
	all = slices.DeleteFunc(all, func(series *model.SeriesSummary) bool {
		titles[series] = model.DescribeSettings(series.Labels, series.Params)
		text := strings.ToLower(strings.Join([]string{series.System, series.Benchmark, series.Metric, titles[series]}, " "))
		return benchmark != "" && series.Benchmark != benchmark ||
			slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	slices.SortStableFunc(all, func(a, b *model.SeriesSummary) int {
		return cmp.Or(cmp.Compare(a.System, b.System), cmp.Compare(a.Benchmark, b.Benchmark),
			cmp.Compare(len(a.Labels), len(b.Labels)), cmp.Compare(titles[a], titles[b]), cmp.Compare(a.Metric, b.Metric))
	})
	page.Series, page.Pager = numberedPage(v, "page", all, seriesPerPage)
	return v.render("series", "Trends", page)
}

func (v *visit) allSeries(filter storage.SeriesFilter) ([]*model.SeriesSummary, error) {
	var all []*model.SeriesSummary
	for page := (storage.Page{Limit: 1000}); ; {
		series, next, err := v.view.ListSeries(v.ctx, filter, page)
		all = append(all, series...)
		if page.Cursor = next; err != nil || next == "" {
			return all, err
		}
	}
}

func benchmarkChoices(series []*model.SeriesSummary, chosen string) []choice {
	names := map[string]bool{}
	for _, one := range series {
		names[one.Benchmark] = true
	}
	return choices("All benchmarks", sortedKeys(names), chosen)
}
