package api

import (
	"net/http"

	"benchline/internal/model"
)

func putDiagnosis(c *call) error {
	body, release, err := c.readUpload()
	if err != nil {
		return err
	}
	defer release()
	return c.answer(c.view.Diagnose(c.ctx, c.Param("id"), model.DecodeText(body)))
}

func showDiagnosis(c *call) error {
	markdown, err := c.view.DiagnosisReport(c.ctx, c.Param("id"))
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, "text/plain; charset=utf-8", []byte(markdown))
}
