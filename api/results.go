package api

import (
	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/storage"
)

func listSystems(c *call) error {
	systems, err := c.view.ListSystems(c.ctx)
	return answerAll(c, "systems", systems, err)
}

func listSeries(c *call) error {
	headline, err := query.Flag(c.query, "headline")
	if err != nil {
		return err
	}
	filter := storage.SeriesFilter{
		System: c.query.Get("system"), Benchmark: c.query.Get("benchmark"), Metric: c.query.Get("metric"),
		Labels: query.Labels(c.query), HeadlineOnly: headline,
	}
	return answerPage(c, "series", func(page storage.Page) ([]*model.SeriesSummary, string, error) {
		return c.view.ListSeries(c.ctx, filter, page)
	})
}

func showSeries(c *call) error { return c.answer(c.view.Series(c.ctx, c.Param("id"))) }

func showTrend(c *call) error {
	request, err := query.ParseTrend(c.query)
	if err != nil {
		return err
	}
	return c.answer(c.view.Trend(c.ctx, c.Param("id"), request))
}

func listChanges(c *call) error {
	changes, err := c.view.Changes(c.ctx, c.Param("id"))
	return answerAll(c, "changes", changes, err)
}
