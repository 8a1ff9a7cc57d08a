package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"benchline/internal/model"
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
	}
	return doubtful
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

// digest is what a report says and in which order, whatever its format.
type digest struct {
	*model.Comparison
	names    namer
	headline string
	sections []section
	facts    []fact
	notes    []string
	// ranked holds every series, worst first.
	ranked []*model.SeriesComparison
}

// section is a table of one kind of result, worst first.
type section struct {
	Title   string
	Tone    tone
	Columns []string
	Rows    []row
	// brief is how many rows a short report shows.
	brief int
}

// row starts with a name. Its cells hold users' text, unescaped.
type row struct {
	cells  []string
	series *model.SeriesComparison
	weight float64
}

type fact struct{ Name, Value string }

func digestOf(c *model.Comparison) *digest {
	d := &digest{Comparison: c, names: newNamer(c)}
	for i := range c.Series {
		d.ranked = append(d.ranked, &c.Series[i])
	}
	slices.SortStableFunc(d.ranked, func(a, b *model.SeriesComparison) int {
		return cmp.Or(cmp.Compare(urgency(b), urgency(a)), cmp.Compare(largestChange(b), largestChange(a)))
	})
	sections := []section{
		d.bands("Slower", bad, 15, model.Worse, false),
		d.floors(),
		d.cells("Failing in head", bad, 15, c.Failed),
		d.cells("Missing from head", doubtful, 30, c.Missing),
		d.bands("Looks slower, not confirmed", doubtful, 10, model.Worse, true),
		d.bands("Faster", good, 5, model.Improved, false),
		d.bands("Looks faster, not confirmed", neutral, 5, model.Improved, true),
		d.cells("New in head, not compared", neutral, 5, c.New),
	}
	d.sections = slices.DeleteFunc(sections, func(s section) bool { return len(s.Rows) == 0 })
	d.headline, d.facts, d.notes = d.summarize(), d.context(), d.gatherNotes()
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

// largestChange ranks any slowdown above every speed-up.
func largestChange(s *model.SeriesComparison) (largest float64) {
	for _, band := range s.Bands {
		if slowdown := band.Slowdown(s.Better); slowdown > 1 {
			largest = max(largest, slowdown)
		} else {
			largest = max(largest, 1-slowdown)
		}
	}
	return largest
}

func (d *digest) bands(title string, tone tone, brief int, kind model.BandKind, provisional bool) section {
	s := section{Title: title, Tone: tone, brief: brief, Columns: []string{"Series", "Change", "Sizes", "Largest step", "Interval"}}
	for _, series := range d.ranked {
		for _, band := range series.Bands {
			if band.Kind != kind || band.Provisional != provisional {
				continue
			}
			cells := []string{
				d.names.series(series), model.DescribeChange(&series.Series, band),
				model.DescribeSizes(series.Axis, band.From, band.To), peak(series, band), model.DescribeEvidence(band),
			}
			s.Rows = append(s.Rows, row{cells, series, math.Abs(math.Log(band.Slowdown(series.Better)))})
		}
	}
	return s.sorted()
}

func (d *digest) floors() section {
	s := section{Title: "Floors missed", Tone: bad, brief: 15, Columns: []string{"Series", "Measured"}}
	for _, series := range d.ranked {
		for _, floor := range series.MissedFloors {
			gap := math.Abs(floor.Value-floor.Limit) / (math.Abs(floor.Value) + math.Abs(floor.Limit))
			s.Rows = append(s.Rows, row{[]string{d.names.series(series), model.DescribeFloor(&series.Series, floor)}, series, gap})
		}
	}
	return s.sorted()
}

// cells gives one row to the benchmarks that share a setting and a reason, as
// those of one offline runner do.
func (d *digest) cells(title string, tone tone, brief int, cells []model.Cell) section {
	type group struct{ setting, reason string }
	var order []group
	benchmarks := map[group][]string{}
	for _, cell := range cells {
		g := group{d.names.cell(cell), d.cellReason(cell)}
		if _, seen := benchmarks[g]; !seen {
			order = append(order, g)
		}
		if !slices.Contains(benchmarks[g], cell.Benchmark) {
			benchmarks[g] = append(benchmarks[g], cell.Benchmark)
		}
	}
	s := section{Title: title, Tone: tone, brief: brief, Columns: []string{"What", "Why"}}
	for _, g := range order {
		named := slices.DeleteFunc(benchmarks[g], func(name string) bool { return name == "" })
		s.Rows = append(s.Rows, row{cells: []string{cmp.Or(qualified(some(named, 2), g.setting), "a launch"), g.reason}})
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
		sizes = qualified(sizes, number(len(cell.Sizes))+" in all")
	}
	return join(": ", cell.Reason, sizes)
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

func (d *digest) seriesWhere(test func(*model.SeriesComparison) bool) (n int) {
	for _, s := range d.ranked {
		if test(s) {
			n++
		}
	}
	return n
}

// share counts series, or names the only one.
func (d *digest) share(n int) string {
	switch total := len(d.Series); {
	case total == 1:
		return clip(titled(&d.Series[0], setting{}), 60)
	case n == total && n == 2:
		return "both series"
	case n == total:
		return "all " + number(n) + " series"
	default:
		return number(n) + " of " + number(total) + " series"
	}
}

func hasBand(kind model.BandKind, provisional bool) func(*model.SeriesComparison) bool {
	return func(s *model.SeriesComparison) bool {
		return slices.ContainsFunc(s.Bands, func(b model.Band) bool { return b.Kind == kind && b.Provisional == provisional })
	}
}

// summarize says in one sentence why the verdict is what it is.
func (d *digest) summarize() string {
	var parts []string
	say := func(n int, format string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf(format, d.share(n)))
		}
	}
	if d.Verdict == model.Pass {
		parts = append(parts, "no slowdown found in "+strings.TrimPrefix(strings.Replace(d.share(len(d.Series)), "both", "2", 1), "all "))
		if faster := d.seriesWhere(hasBand(model.Improved, false)); faster > 0 && len(d.Series) > 1 {
			parts = append(parts, number(faster)+" got faster")
		} else if faster > 0 {
			parts = append(parts, "it got faster")
		}
		return sentence(join("; ", parts...))
	}
	say(d.seriesWhere(hasBand(model.Worse, false)), "%s got slower")
	if short := d.seriesWhere(func(s *model.SeriesComparison) bool { return len(s.MissedFloors) > 0 }); short > 0 && len(parts) > 0 && len(d.Series) > 1 {
		parts = append(parts, number(short)+" missed a floor")
	} else {
		say(short, "%s missed a floor")
	}
	if len(d.Failed) > 0 {
		parts = append(parts, count(len(d.Failed), "benchmark fails", "benchmarks fail")+" in head")
	}
	if absent := slices.DeleteFunc(slices.Clone(d.Missing), func(c model.Cell) bool { return len(c.Sizes) > 0 }); len(absent) > 0 {
		parts = append(parts, "head lacks "+count(len(absent), "result", "results"))
	} else if len(d.Missing) > 0 {
		parts = append(parts, "head lacks some sizes")
	}
	if d.Verdict == model.Inconclusive {
		suspects := d.seriesWhere(hasBand(model.Worse, true))
		say(suspects, "%s may be slower")
		if len(d.Series) == 0 {
			parts = append(parts, "nothing could be compared")
		} else if needed := d.launchesNeeded(); needed > 0 && len(d.Missing) == 0 {
			parts = append(parts, fmt.Sprintf("about %s launches a side would settle it", number(needed)))
		}
	}
	return sentence(cmp.Or(join("; ", parts...), "these launches cannot clear head"))
}

func (d *digest) launchesNeeded() (needed int) {
	for _, s := range d.ranked {
		if s.Verdict == model.Inconclusive {
			needed = max(needed, s.LaunchesNeeded)
		}
	}
	return needed
}

// context says what was compared, and how keenly.
func (d *digest) context() []fact {
	var base, head []int
	var detectable []float64
	var order []string
	differences := map[string][]string{}
	for _, s := range d.ranked {
		base, head = append(base, s.BaseLaunches), append(head, s.HeadLaunches)
		if s.DetectablePct != nil {
			detectable = append(detectable, *s.DetectablePct)
		}
		for _, difference := range s.Differences {
			key, from, to := describeDifference(difference)
			if differences[key] == nil {
				order = append(order, key)
			}
			if text := clip(from, 40) + " → " + clip(to, 40); len(differences[key]) < 2 && !slices.Contains(differences[key], text) {
				differences[key] = append(differences[key], text)
			}
		}
	}
	side := func(name string, launches []int) string {
		if len(launches) == 0 {
			return name
		}
		text := span(number(slices.Min(launches)), number(slices.Max(launches))) + " launch"
		if slices.Max(launches) != 1 {
			text += "es"
		}
		if len(launches) > 1 {
			text += " a series"
		}
		return qualified(name, text)
	}
	facts := []fact{{"Base", side(d.Base, base)}, {"Head", side(d.Head, head)}, {"Both", d.names.all.String()}}
	var changes []string
	for _, key := range order {
		if texts := differences[key]; len(texts) == 1 && len(texts[0]) < 50 {
			changes = append(changes, key+" "+texts[0])
		} else {
			changes = append(changes, key)
		}
	}
	facts = append(facts, fact{"Differs", strings.Join(changes, "; ")})
	if len(d.Series) > 0 {
		test := fmt.Sprintf("threshold %g%%, alpha %g", d.ThresholdPct, d.Alpha)
		if len(detectable) > 0 {
			test += "; these launches can detect a slowdown of " + span(percent(slices.Min(detectable)), percent(slices.Max(detectable)))
		}
		facts = append(facts, fact{"Test", test})
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

// gatherNotes says once what many series say.
func (d *digest) gatherNotes() []string {
	notes := slices.Clone(d.Notes)
	var order []string
	owners := map[string][]*model.SeriesComparison{}
	for _, s := range d.ranked {
		for _, note := range s.Notes {
			if owners[note] == nil {
				order = append(order, note)
			}
			owners[note] = append(owners[note], s)
		}
	}
	for _, note := range order {
		switch who := owners[note]; {
		case slices.Contains(d.Notes, note):
		case len(who) == len(d.Series):
			notes = append(notes, note)
		case len(who) == 1:
			notes = append(notes, d.names.series(who[0])+": "+note)
		default:
			notes = append(notes, number(len(who))+" series: "+note)
		}
	}
	return notes
}
