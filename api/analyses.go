package api

import (
	"bytes"
	"cmp"
	"io"
	"mime"
	"net/http"

	"benchline/analysis"
	"benchline/internal/report"
	"benchline/internal/site/query"
)

var reportTypes = map[string]string{
	"text":             "text/plain; charset=utf-8",
	"markdown":         "text/markdown; charset=utf-8",
	"junit":            "application/xml",
	"csv":              "text/csv; charset=utf-8",
	"html":             "text/html; charset=utf-8",
	report.SlurmFormat: "text/plain; charset=utf-8",
}

func compare(c *call) error {
	request, err := query.ParseRequest(c.query)
	if err = cmp.Or(c.checkFormat(), err, c.readRules(&request.Rules)); err != nil {
		return err
	}
	comparison, err := c.view.CompareWithNotes(c.ctx, request)
	if err == nil && c.wantsReport() {
		c.Response().Header().Set("Benchline-Verdict", string(comparison.Verdict))
		name := report.FileName(comparison, c.query.Get("format"))
		c.Response().Header().Set("Content-Disposition", mime.FormatMediaType("inline", map[string]string{"filename": name}))
	}
	return answerReport(c, report.Write, comparison, err)
}

func matrix(c *call) error {
	request, err := query.ParseMatrix(c.query)
	if err != nil {
		return err
	}
	return c.answer(c.view.Matrix(c.ctx, request))
}

func ranking(c *call) error {
	request, err := query.ParseRanking(c.query)
	if err = cmp.Or(c.checkFormat(), err, c.readRules(&request.Rules)); err != nil {
		return err
	}
	result, err := c.view.RankWithNotes(c.ctx, request)
	return answerReport(c, report.WriteRanking, result, err)
}

func scaling(c *call) error {
	request, err := query.ParseScaling(c.query)
	if err = cmp.Or(c.checkFormat(), err); err != nil {
		return err
	}
	result, err := c.view.Scale(c.ctx, request)
	return answerReport(c, report.WriteScaling, result, err)
}

func nodes(c *call) error {
	request, err := query.ParseNodes(c.query)
	if err = cmp.Or(c.checkFormat(report.SlurmFormat), err, c.readRules(&request.Rules)); err != nil {
		return err
	}
	sweep, err := c.view.Nodes(c.ctx, request)
	if err == nil && c.wantsReport() {
		c.Response().Header().Set("Benchline-Verdict", string(sweep.Verdict))
	}
	return answerReport(c, report.WriteSweep, sweep, err)
}

func (c *call) checkFormat(more ...string) error {
	_, err := oneOf("format", c.query.Get("format"), append([]string{"json", "text", "markdown", "junit", "csv", "html"}, more...)...)
	return err
}

func (c *call) wantsReport() bool { return reportTypes[c.query.Get("format")] != "" }

// readRules reads the rules file that is the body of a POST.
func (c *call) readRules(rules **analysis.Rules) error {
	if c.Request().Method != http.MethodPost {
		return nil
	}
	text, err := c.readBody()
	if err == nil {
		*rules, err = analysis.ParseRules(text)
	}
	return err
}

// answerReport sends a result in the format asked for, or passes on the error that came in its place.
func answerReport[T any](c *call, write func(io.Writer, T, report.Options) error, result T, err error) error {
	if err != nil || !c.wantsReport() {
		return c.answer(result, err)
	}
	format := c.query.Get("format")
	var text bytes.Buffer
	if err := write(&text, result, report.Options{Format: format}); err != nil {
		return err
	}
	c.Response().Header().Set("Content-Security-Policy", "sandbox")
	return c.Blob(http.StatusOK, reportTypes[format], text.Bytes())
}
