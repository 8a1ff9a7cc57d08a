// Package report writes every kind of result for terminals, pull requests, CI test tabs,
// spreadsheets, browsers and programs. Users' text stays text in each of them.
// Each result becomes a digest, and each format has one writer of digests.
// The public part is analysis/report.
package report

import (
	"bytes"
	"cmp"
	"encoding/csv"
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
	d := digestOf(c)
	d.result = struct {
		*model.Comparison
		link
	}{c, link{options.Link}}
	return d.write(w, options)
}

// link joins a result in JSON.
type link struct {
	Link string `json:"link,omitempty"`
}

func (d *digest) write(w io.Writer, options Options) error {
	err := options.Validate()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	switch cmp.Or(options.Format, "text") {
	case "text":
		writeText(&out, d, options)
	case "markdown":
		writeMarkdown(&out, d, options)
	case "html":
		err = writeHTML(&out, d, options)
	case "junit":
		err = writeJUnit(&out, d, options)
	case "csv":
		err = csv.NewWriter(&out).WriteAll(d.records())
	case "json":
		err = json.NewEncoder(&out).Encode(d.result)
	}
	if err == nil {
		_, err = out.WriteTo(w)
	}
	return err
}
