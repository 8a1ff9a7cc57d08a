package api

import (
	"bytes"
	"io"
	"mime"
	"net/http"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
	"benchline/storage"
)

var reportTypes = map[string]string{
	"text":     "text/plain; charset=utf-8",
	"markdown": "text/markdown; charset=utf-8",
	"junit":    "application/xml",
	"csv":      "text/csv; charset=utf-8",
	"html":     "text/html; charset=utf-8",
}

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

func compare(c *call) error {
	format, err := c.reportFormat()
	if err != nil {
		return err
	}
	request, err := query.ParseRequest(c.query)
	if err != nil {
		return err
	}
	if request.Rules, err = c.postedRules(); err != nil {
		return err
	}
	comparison, err := c.view.CompareWithNotes(c.ctx, request)
	if err != nil || reportTypes[format] == "" {
		return c.answer(comparison, err)
	}
	c.Response().Header().Set("Benchline-Verdict", string(comparison.Verdict))
	c.Response().Header().Set("Content-Disposition", mime.FormatMediaType("inline", map[string]string{"filename": report.FileName(comparison, format)}))
	return c.report(format, func(w io.Writer, options report.Options) error { return report.Write(w, comparison, options) })
}

func (c *call) reportFormat() (string, error) {
	return oneOf("format", c.query.Get("format"), "json", "text", "markdown", "junit", "csv", "html")
}

// postedRules is nil unless the request is a POST, whose body is a rules file.
func (c *call) postedRules() (*analysis.Rules, error) {
	if c.Request().Method != http.MethodPost {
		return nil, nil
	}
	rules, err := c.readBody()
	if err != nil {
		return nil, err
	}
	return analysis.ParseRules(rules)
}

func (c *call) report(format string, write func(io.Writer, report.Options) error) error {
	var text bytes.Buffer
	if err := write(&text, report.Options{Format: format}); err != nil {
		return err
	}
	c.Response().Header().Set("Content-Security-Policy", "sandbox")
	return c.Blob(http.StatusOK, reportTypes[format], text.Bytes())
}

func matrix(c *call) error {
	request, err := query.ParseMatrix(c.query)
	if err != nil {
		return err
	}
	return c.answer(c.view.Matrix(c.ctx, request))
}
