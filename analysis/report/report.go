// Package report writes a comparison for terminals, pull requests, CI test tabs,
// spreadsheets, browsers and programs. Users' text stays text in each of them.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"benchline/internal/model"
)

// Options says how to write a report.
type Options struct {
	// Format is text, json, markdown, junit, csv or html. Empty means text.
	Format string
	// Link is the address of the comparison's charts on a server, if there is one.
	Link string
	// All lifts the limits that keep text, Markdown and HTML short.
	All bool
	// Color lets text use a terminal's colours.
	Color bool
}

var formats = []string{"text", "json", "markdown", "junit", "csv", "html"}

// Validate refuses an unknown format, so that a command can do so before its work.
func (o Options) Validate() error {
	if o.Format != "" && !slices.Contains(formats, o.Format) {
		return model.Errorf(model.ErrInvalid, "unknown format %q; use one of %s", o.Format, strings.Join(formats, ", "))
	}
	return nil
}

// Summary is how every report begins.
type Summary struct {
	// Headline says in one sentence why the verdict is what it is.
	Headline string
	// Series are the comparison's, worst first.
	Series []*model.SeriesComparison
}

// Summarize is for those who lay out a comparison themselves.
func Summarize(c *model.Comparison) Summary {
	d := digestOf(c)
	return Summary{d.headline, d.ranked}
}

// Write renders the comparison. It writes nothing if rendering fails.
func Write(w io.Writer, c *model.Comparison, options Options) error {
	err := options.Validate()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	switch cmp.Or(options.Format, "text") {
	case "text":
		writeText(&out, digestOf(c), options)
	case "markdown":
		writeMarkdown(&out, digestOf(c), options)
	case "html":
		err = writeHTML(&out, digestOf(c), options)
	case "junit":
		err = writeJUnit(&out, digestOf(c), options)
	case "csv":
		err = writeCSV(&out, c)
	case "json":
		err = json.NewEncoder(&out).Encode(struct {
			*model.Comparison
			Link string `json:"link,omitempty"`
		}{c, options.Link})
	}
	if err == nil {
		_, err = out.WriteTo(w)
	}
	return err
}
