package report

import (
	"cmp"
	"math"
	"slices"

	"benchline/internal/model"
	"benchline/internal/words"
)

// tone is how a line should feel. Its values are the HTML report's classes.
type tone string

const (
	bad      tone = "bad"
	doubtful tone = "doubtful"
	good     tone = "good"
	neutral  tone = "neutral"
)

func verdictTone(v model.Verdict) tone {
	switch v {
	case model.Pass:
		return good
	case model.Regression:
		return bad
	case model.Inconclusive:
		return doubtful
	}
	return neutral
}

func bandTone(b model.Band) tone {
	switch {
	case b.Kind == model.Improved:
		return good
	case b.Provisional:
		return doubtful
	}
	return bad
}

type part struct {
	name    string
	verdict model.Verdict
	reason  string
}

// digest is what a report says and in which order, whatever its format and the kind of result.
type digest struct {
	// Comparison has only a verdict for other kinds, and none for a ranking or scaling.
	*model.Comparison
	names namer
	// title is the verdict, or the kind of a result that has none.
	title    string
	headline string
	// panels come first, and maps are drawn in HTML alone.
	panels   []panel
	maps     func(all bool) ([]pairMap, int)
	sections []section
	facts    []fact
	// parts have verdicts of their own and are no series, as a matrix's cells.
	parts []part
	notes []string
	// ranked holds every series, worst first.
	ranked []*model.SeriesComparison
	// records are the rows of CSV, and result is what JSON encodes.
	records func() [][]string
	result  any
}

// section is a table of one kind of result, worst first.
type section struct {
	Title   string
	Tone    tone
	Columns []string
	Rows    []row
	// brief is how many rows a short report shows.
	brief int
	// headed says that text too must name the columns.
	headed bool
	// Wraps lets HTML break the cells, which hold sentences.
	Wraps bool
}

// row starts with a name. Its cells hold users' text, unescaped.
type row struct {
	cells  []string
	series *model.SeriesComparison
	weight float64
}

type fact struct{ Name, Value string }

func withValues(facts ...fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

func withRows(sections ...section) []section {
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.Rows) == 0 })
}

func (s *section) add(cells ...string) { s.Rows = append(s.Rows, row{cells: cells}) }

func digestOf(c *model.Comparison) *digest {
	d := &digest{Comparison: c, names: newNamer(c), title: verdictTitle(c.Verdict)}
	d.records = func() [][]string { return comparisonRecords(d.Comparison) }
	for i := range c.Series {
		d.ranked = append(d.ranked, &c.Series[i])
	}
	slices.SortStableFunc(d.ranked, func(a, b *model.SeriesComparison) int {
		return cmp.Or(cmp.Compare(urgency(b), urgency(a)), model.CompareLeads(a.Better, a.Bands, b.Better, b.Bands))
	})
	d.sections = withRows(
		d.bands("Slower", bad, 15, model.Worse, false),
		d.scaling(),
		d.floors(),
		d.cells("Failing in head", bad, 15, c.Failed),
		d.cells("Missing from head", doubtful, 30, c.Missing),
		d.bands("Looks slower, not confirmed", doubtful, 10, model.Worse, true),
		d.bands("Faster", good, 5, model.Improved, false),
		d.bands("Looks faster, not confirmed", neutral, 5, model.Improved, true),
		d.explanations(),
		d.settings(),
		d.cells("New in head, not compared", neutral, 5, c.New),
	)
	d.headline, d.facts, d.notes = d.summarize(), d.context(), d.gatherNotes()
	if len(c.SlowHosts) > 0 {
		d.headline = words.SlowHosts(c) + "; without them, " + d.headline
	} else if len(c.FailingHosts) > 0 {
		d.headline = "launches fail on " + words.Clip(words.Some(c.FailingHosts, 3), 120) + "; without them, " + d.headline
	}
	return d
}

func urgency(s *model.SeriesComparison) int {
	switch {
	case s.Verdict == model.Regression:
		return 3
	case s.Verdict == model.Inconclusive:
		return 2
	case len(s.Bands) > 0:
		return 1
	}
	return 0
}

func (d *digest) bands(title string, tone tone, brief int, kind model.BandKind, provisional bool) section {
	s := section{Title: title, Tone: tone, brief: brief, Columns: []string{"Series", "Change", "Sizes", "Medians, where furthest apart", "Interval"}}
	for _, series := range d.ranked {
		for _, band := range series.Bands {
			if band.Kind != kind || band.Provisional != provisional {
				continue
			}
			cells := []string{
				d.names.series(series), words.Change(&series.Series, band),
				words.Sizes(series.Axis, band.From, band.To), peak(series, band), words.Evidence(band),
			}
			s.Rows = append(s.Rows, row{cells, series, band.Weight(series.Better)})
		}
	}
	return s.sorted()
}

func (d *digest) floors() section {
	s := section{Title: "Floors missed", Tone: bad, brief: 15, Columns: []string{"Series", "Measured"}}
	for _, series := range d.ranked {
		for _, floor := range series.MissedFloors {
			gap := math.Abs(floor.Value-floor.Limit) / (math.Abs(floor.Value) + math.Abs(floor.Limit))
			s.Rows = append(s.Rows, row{[]string{d.names.series(series), words.Floor(&series.Series, floor)}, series, gap})
		}
	}
	return s.sorted()
}

// cells gives one row to the benchmarks that share a setting and a reason, as
// those of one offline runner do.
func (d *digest) cells(title string, tone tone, brief int, cells []model.Cell) section {
	type group struct{ setting, reason string }
	keyOf := func(cell model.Cell) group { return group{d.names.cell(cell), d.cellReason(cell)} }
	s := section{Title: title, Tone: tone, brief: brief, Columns: []string{"What", "Why"}}
	for _, alike := range model.GroupBy(cells, keyOf) {
		var named []string
		for _, cell := range alike {
			if cell.Benchmark != "" && !slices.Contains(named, cell.Benchmark) {
				named = append(named, cell.Benchmark)
			}
		}
		g := keyOf(alike[0])
		s.add(cmp.Or(qualified(words.Some(named, 2), g.setting), "a launch"), g.reason)
	}
	return s
}

func (d *digest) cellReason(cell model.Cell) string {
	if len(cell.Sizes) == 0 {
		return cell.Reason
	}
	var axis *model.Axis
	if i := slices.IndexFunc(d.Series, func(s model.SeriesComparison) bool { return s.Benchmark == cell.Benchmark }); i >= 0 {
		axis = d.Series[i].Axis
	}
	sizes := span(axis.Format(cell.Sizes[0]), axis.Format(cell.Sizes[len(cell.Sizes)-1]))
	if len(cell.Sizes) > 1 {
		sizes = qualified(sizes, words.Number(len(cell.Sizes))+" in all")
	}
	return words.Join(": ", cell.Reason, sizes)
}

// sorted also drops the columns that no row fills.
func (s section) sorted() section {
	slices.SortStableFunc(s.Rows, func(a, b row) int { return cmp.Compare(b.weight, a.weight) })
	for column := len(s.Columns) - 1; column > 0; column-- {
		if !slices.ContainsFunc(s.Rows, func(r row) bool { return r.cells[column] != "" }) {
			s.Columns = slices.Delete(s.Columns, column, column+1)
			for i := range s.Rows {
				s.Rows[i].cells = slices.Delete(s.Rows[i].cells, column, column+1)
			}
		}
	}
	return s
}

// first splits items into those to show and a count of the rest.
func first[T any](items []T, most int, all bool) ([]T, int) {
	if all || len(items) <= most+1 {
		return items, 0
	}
	return items[:most], len(items) - most
}
