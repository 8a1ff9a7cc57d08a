// Package report writes a comparison for terminals, pull requests, CI test tabs,
// spreadsheets, browsers and programs. Users' text stays text in each of them.
package report

import (
	"io"

	"benchline/internal/model"
	"benchline/internal/report"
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

// Validate refuses an unknown format, so that a command can do so before its work.
func (o Options) Validate() error { return report.Options(o).Validate() }

// Summary is how every report begins.
type Summary struct {
	// Headline says in one sentence why the verdict is what it is.
	Headline string
	// Series are the comparison's, worst first.
	Series []*model.SeriesComparison
}

// Summarize is for those who lay out a comparison themselves.
func Summarize(c *model.Comparison) Summary { return Summary(report.Summarize(c)) }

// Write renders the comparison. It writes nothing if rendering fails.
func Write(w io.Writer, c *model.Comparison, options Options) error {
	return report.Write(w, c, report.Options(options))
}
