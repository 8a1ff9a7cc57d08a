package api

import (
	"benchline/internal/site/points"
	"benchline/internal/site/query"
)

func exportPoints(c *call) error {
	filter, err := query.ParseRunFilter(c.query)
	if err != nil {
		return err
	}
	format, err := points.ParseFormat(c.query.Get("format"))
	if err != nil {
		return err
	}
	c.Response().Header().Set("Content-Type", format.ContentType())
	return c.view.Export(c.ctx, c.Response(), filter, c.query.Get("metric"), format)
}
