package api

import (
	"cmp"

	"benchline/internal/model"
)

func attach(c *call) error {
	text, release, err := c.readUpload()
	if err != nil {
		return err
	}
	defer release()
	return c.answer(c.view.AddAttachment(c.ctx, text))
}

func showInternals(c *call) error {
	internals, err := c.view.Internals(c.ctx, c.Param("id"))
	return c.answer(cmp.Or(internals, &model.Internals{}), err)
}
