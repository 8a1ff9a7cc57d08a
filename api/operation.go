package api

import (
	"context"
	"time"

	"benchline/internal/model"
	"benchline/internal/site/archive"
)

const healthTimeout = 3 * time.Second

type healthReply struct {
	Status string `json:"status"`
}

func health(c *call) error {
	ctx, cancel := context.WithTimeout(c.ctx, healthTimeout)
	defer cancel()
	if err := c.Site.Store.Ping(ctx); err != nil {
		// Anyone may ask, so the store's own words stay in the log.
		c.Site.Logger.Error("the store does not answer", "error", err)
		return model.Errorf(model.ErrBusy, "the server cannot reach its store; its log has the cause")
	}
	return c.answer(healthReply{"ok"}, nil)
}

func metrics(c *call) error {
	c.Metrics.ServeHTTP(c.Response(), c.Request().WithContext(c.view.NewContext(c.ctx)))
	return nil
}

func showDocument(c *call) error { return c.answer(c.document(), nil) }

func backup(c *call) error {
	if err := c.backups.Enter(c.ctx, 1); err != nil {
		return err
	}
	defer c.backups.Leave(1)
	c.Response().Header().Set("Content-Type", archive.ContentType)
	c.Response().Header().Set("Content-Disposition", `attachment; filename="benchline-backup`+archive.Extension+`"`)
	return archive.Write(c.ctx, c.Site.Store, c.Response())
}
