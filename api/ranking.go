package api

import (
	"io"

	"benchline/internal/report"
	"benchline/internal/site/query"
)

func ranking(c *call) error {
	format, err := c.reportFormat()
	if err != nil {
		return err
	}
	request, err := query.ParseRanking(c.query)
	if err != nil {
		return err
	}
	if request.Rules, err = c.postedRules(); err != nil {
		return err
	}
	result, err := c.view.RankWithNotes(c.ctx, request)
	if err != nil || reportTypes[format] == "" {
		return c.answer(result, err)
	}
	return c.report(format, func(w io.Writer, options report.Options) error { return report.WriteRanking(w, result, options) })
}

func scaling(c *call) error {
	format, err := c.reportFormat()
	if err != nil {
		return err
	}
	request, err := query.ParseScaling(c.query)
	if err != nil {
		return err
	}
	result, err := c.view.Scale(c.ctx, request)
	if err != nil || reportTypes[format] == "" {
		return c.answer(result, err)
	}
	return c.report(format, func(w io.Writer, options report.Options) error { return report.WriteScaling(w, result, options) })
}
