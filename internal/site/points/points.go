// Package points writes runs as a flat table, with a row for each measured value.
package points

import (
	"io"
	"iter"
	"slices"
	"strconv"
	"time"

	"benchline/internal/model"
)

// Format is a way to write the table.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// ParseFormat reads a format's name. The default is CSV.
func ParseFormat(name string) (Format, error) {
	switch format := Format(name); format {
	case "", CSV:
		return CSV, nil
	case JSONLines:
		return format, nil
	}
	return "", model.Errorf(model.ErrInvalid, "the format is %q; points are written as csv or jsonl", name)
}

// ContentType is the format's media type.
func (f Format) ContentType() string {
	if f == JSONLines {
		return "application/x-ndjson"
	}
	return "text/csv; charset=utf-8"
}

// Request says which of the runs' values to write, and how.
type Request struct {
	Format            Format
	Benchmark, Metric string
	Selector          model.Selector
}

const (
	// arrivalSlack allows for uploads under way, and for the clocks of other servers.
	arrivalSlack = 5 * time.Minute
	// timeLayout has a fixed width, since pandas takes the first row's for all.
	timeLayout = "2006-01-02T15:04:05.000000Z"
)

// Write goes through the runs twice, first for the columns, and holds one run at a time.
func Write(out io.Writer, runs iter.Seq2[*model.Run, error], request Request) error {
	start := time.Now()
	survey, err := request.survey(runs)
	if err != nil {
		return err
	}
	table, written := newTable(out, request.Format, survey.sortedKeys()), map[curveID]model.Size{}
	for _, row := range survey.front {
		written[idOf(row.run, row.curve)] = row.curve.Sizes[0]
		if err := table.add(row.run, []model.SeriesCurve{row.curve}); err != nil {
			return err
		}
	}
	for run, err := range runs {
		if err != nil {
			return err
		}
		curves := request.curves(run)
		for i, curve := range curves {
			size, moved := written[idOf(run, curve)]
			if at := slices.Index(curve.Sizes, size); moved && at >= 0 {
				delete(written, idOf(run, curve))
				curves[i].Sizes, curves[i].Values = slices.Delete(slices.Clone(curve.Sizes), at, at+1), slices.Delete(curve.Values, at, at+1)
			}
		}
		switch {
		case table.hasColumns(curves):
			err = table.add(run, curves)
		case run.Received.Before(start.Add(-arrivalSlack)) || len(run.Corrections) > 0:
			err = errChanged
		default: // It arrived after the export began.
		}
		if err != nil {
			return err
		}
	}
	if len(written) > 0 {
		return errChanged
	}
	return table.out.Flush()
}

var errChanged = model.Errorf(model.ErrConflict, "a run was changed or deleted during the export; export again")

// curves leaves out the tables that do not match, since one that does lets a whole run into a list.
func (r Request) curves(run *model.Run) []model.SeriesCurve {
	included := *run
	included.Excluded = nil
	return slices.DeleteFunc(included.Curves(), func(c model.SeriesCurve) bool {
		origin := c.Origin
		origin.Time = run.Time
		return r.Benchmark != "" && c.Series.Benchmark != r.Benchmark || r.Metric != "" && c.Series.Metric != r.Metric ||
			!r.Selector.Matches(c.Series.Subject(origin))
	})
}

// entries yields the metadata that has a column for each key.
func entries(curve model.SeriesCurve) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for prefix, entries := range map[string]map[string]string{
			"stack.": curve.Stack, "param.": curve.Series.Params, "label.": curve.Series.Labels, "info.": curve.Info,
		} {
			for name, value := range entries {
				if !yield(prefix+name, value) {
					return
				}
			}
		}
	}
}

// A cell is text, or else a JSON literal. An empty one is missing.
type cell struct {
	value   string
	literal bool
}

func text[T ~string](value T) cell { return cell{value: string(value)} }

func flag(value bool) cell { return cell{strconv.FormatBool(value), true} }

// The columns that every table has, before and after size and value.
var (
	leadingColumns  = []string{"run", "time", "system", "benchmark", "metric", "unit"}
	trailingColumns = []string{"axis", "better", "headline", "series", "table", "launch", "job", "branch", "commit", "status", "excluded"}
	fixedColumns    = slices.Concat(leadingColumns, trailingColumns)
)

func leadingCells(run *model.Run, c model.SeriesCurve) []cell {
	var when string
	if !run.Time.IsZero() {
		when = run.Time.UTC().Format(timeLayout)
	}
	return []cell{text(run.ID), text(when), text(c.Series.System), text(c.Series.Benchmark), text(c.Series.Metric), text(c.Series.Unit)}
}

func trailingCells(run *model.Run, c model.SeriesCurve) []cell {
	return []cell{
		text(c.Series.Axis.Title()), text(c.Series.Better), flag(c.Series.Headline), text(c.Series.ID), {strconv.Itoa(c.Table), true},
		text(c.Launch), text(c.Job), text(c.Branch), text(c.Commit), text(run.Status), flag(run.Excluded != nil),
	}
}
