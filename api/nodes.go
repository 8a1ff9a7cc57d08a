package api

import (
	"io"

	"benchline/internal/report"
	"benchline/internal/site/query"
)

func nodes(c *call) (err error) {
	format := c.query.Get("format")
	if format != report.SlurmFormat {
		if format, err = c.reportFormat(); err != nil {
			return err
		}
	}
	request, err := query.ParseNodes(c.query)
	if err != nil {
		return err
	}
	if request.Rules, err = c.postedRules(); err != nil {
		return err
	}
	sweep, err := c.view.Nodes(c.ctx, request)
	if err != nil || format == "" || format == "json" {
		return c.answer(sweep, err)
	}
	c.Response().Header().Set("Benchline-Verdict", string(sweep.Verdict))
	servedAs := format
	if format == report.SlurmFormat {
		servedAs = "text"
	}
	return c.report(servedAs, func(w io.Writer, _ report.Options) error {
		return report.WriteSweep(w, sweep, report.Options{Format: format})
	})
}
