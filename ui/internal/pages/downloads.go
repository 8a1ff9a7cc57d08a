package pages

import (
	"bytes"
	"io"
	"mime"
	"net/http"

	"benchline/internal/report"
	"benchline/internal/site/points"
	"benchline/internal/words"
)

func (v *visit) nameReply(disposition, name string) {
	v.c.Response().Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
}

func (v *visit) download(name, contentType string, content []byte) error {
	v.nameReply("attachment", name)
	return v.c.Blob(http.StatusOK, contentType, content)
}

// wantsReport reports whether the address asks for the page's result as a report.
func (v *visit) wantsReport() bool { return v.query.Get("format") != "" }

// reportOptions link a report back to its page.
func (v *visit) reportOptions() report.Options {
	return report.Options{Format: v.query.Get("format"), Link: v.absolute(v.with("format", "", "page", ""))}
}

// sendReport sends CSV and HTML as downloads, and any other format as plain text.
func sendReport[T any](v *visit, name string, write func(io.Writer, T, report.Options) error, result T, options report.Options) error {
	var text bytes.Buffer
	if err := write(&text, result, options); err != nil {
		return err
	}
	if options.Format == "csv" || options.Format == "html" {
		return v.download(name, "text/"+options.Format+"; charset=utf-8", text.Bytes())
	}
	v.nameReply("inline", name)
	return v.c.Blob(http.StatusOK, "text/plain; charset=utf-8", text.Bytes())
}

// downloadPoints sends the values of the runs that the list of runs shows for the same parameters.
func (v *visit) downloadPoints() error {
	filter, err := v.runFilter()
	if err != nil {
		return err
	}
	header := v.c.Response().Header()
	header.Set("Content-Type", points.CSV.ContentType())
	v.nameReply("attachment", words.FileName("csv", filter.System, filter.Benchmark, filter.Selector.String(), filter.Search, v.query.Get("status"), "points"))
	if err = v.view.Export(v.ctx, v.c.Response(), filter, "", points.CSV); err != nil {
		header.Del("Content-Type")
		header.Del("Content-Disposition")
	}
	return err
}
