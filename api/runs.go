package api

import (
	"net/http"

	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/storage"
)

func listRuns(c *call) error {
	filter, err := query.ParseRunFilter(c.query)
	if err != nil {
		return err
	}
	return answerPage(c, "runs", func(page storage.Page) ([]*model.Run, string, error) { return c.view.Runs(c.ctx, filter, page) })
}

func showRun(c *call) error { return c.answer(c.view.Run(c.ctx, c.Param("id"))) }

func showRaw(c *call) error {
	_, raw, release, err := c.view.Raw(c.ctx, c.Param("id"))
	if err != nil {
		return err
	}
	defer release()
	c.Response().Header().Set("Content-Security-Policy", "sandbox")
	return c.Blob(http.StatusOK, "text/plain; charset=utf-8", raw)
}

func correctRun(c *call) error {
	if len(c.query) == 0 {
		return model.Errorf(model.ErrInvalid, "nothing to correct; give the changes in the query, as in ?stack.ucx=1.16.0")
	}
	return c.answer(c.view.Correct(c.ctx, c.Param("id"), c.query))
}

func excludeRun(c *call) error {
	return c.answer(c.view.Exclude(c.ctx, c.Param("id"), c.query.Get("reason")))
}

func includeRun(c *call) error { return c.answer(c.view.Include(c.ctx, c.Param("id"))) }

func reparseRun(c *call) error { return c.answer(c.view.Reparse(c.ctx, c.Param("id"))) }

func deleteRun(c *call) error { return c.done(c.view.DeleteRun(c.ctx, c.Param("id"))) }

func reparsePage(c *call) error {
	filter, err := query.ParseRunFilter(c.query)
	if err != nil {
		return err
	}
	dryRun, err := query.Flag(c.query, "dry_run")
	if err != nil {
		return err
	}
	return answerPage(c, "runs", func(page storage.Page) ([]ingest.Reparsed, string, error) {
		return c.Site.Ingest.ReparsePage(c.ctx, ingest.ReparseRequest{Filter: filter, Page: page, DryRun: dryRun})
	})
}
