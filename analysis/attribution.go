package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"benchline/internal/model"
)

// symptom is one series' regression in one comparison: slower bands, or a failure.
type symptom struct {
	model.AffectedSeries
	// name is the same for the series at every cell of the matrix.
	name string
}

func (l *layout) nameOf(series model.Series) string {
	series.Metric, series.Unit, series.Axis = "", "", nil
	return keySet{l.Rows: true, l.Columns: true}.family(&series)
}

func (l *layout) symptoms(answer *model.Comparison) (found []symptom) {
	for _, s := range answer.Series {
		if worstSlowdown(s.Better, s.Bands) > 1 {
			series := affected(s)
			series.Bands = slices.DeleteFunc(series.Bands, func(b model.Band) bool { return b.Provisional || b.Kind != model.Worse })
			found = append(found, symptom{series, l.nameOf(s.Series)})
		}
	}
	for _, cell := range answer.Failed {
		series := model.Series{System: cell.System, Benchmark: cell.Benchmark, Params: cell.Params, Labels: cell.Labels, Headline: true}
		found = append(found, symptom{model.AffectedSeries{Series: series, Bands: []model.Band{}, Run: cell.Run, Reason: cell.Reason}, l.nameOf(series)})
	}
	return found
}

func overlap(a, b []model.Band) bool {
	return slices.ContainsFunc(a, func(x model.Band) bool {
		return slices.ContainsFunc(b, func(y model.Band) bool { return x.From <= y.To && y.From <= x.To })
	})
}

func (s symptom) resembles(other symptom) bool {
	return s.name == other.name && (len(s.Bands)+len(other.Bands) == 0 || overlap(s.Bands, other.Bands))
}

// standing says whether a comparison shows a symptom, clears it, or cannot tell.
func (l *layout) standing(answer *model.Comparison, s symptom) model.Verdict {
	if answer == nil {
		return model.Inconclusive
	}
	if slices.ContainsFunc(l.symptoms(answer), s.resembles) {
		return model.Regression
	}
	for _, result := range answer.Series {
		failure := len(s.Bands) == 0
		if failure && (s.Benchmark == "" || s.Benchmark == result.Benchmark) && len(answer.Failed) == 0 {
			return model.Pass
		}
		if failure || l.nameOf(result.Series) != s.name || result.DetectablePct == nil {
			continue
		}
		suspects := slices.DeleteFunc(slices.Clone(result.Bands), func(b model.Band) bool { return b.Kind != model.Worse })
		// A test that could not have seen a change of this size does not show that it is gone.
		if !overlap(suspects, s.Bands) && 1+*result.DetectablePct/100 <= worstSlowdown(s.Better, s.Bands) {
			return model.Pass
		}
	}
	return model.Inconclusive
}

// episode is a regression along one line of the matrix.
type episode struct {
	move
	axis     int
	creep    bool
	symptoms []symptom
	// later are the line's cells after the first bad one.
	later []place
}

// episodes finds each step that is a regression, and each sum of steps that is one though none of them is.
func (l *layout) episodes() (all []episode) {
	for axis := range 2 {
		for other := range l.values[1-axis] {
			line := l.line(axis, other)
			var known []symptom
			for i := 1; i < len(line); i++ {
				step := move{line[i-1], line[i]}
				if found := l.symptoms(l.answers[step]); len(found) > 0 {
					all, known = append(all, episode{step, axis, false, found, line[i+1:]}), append(known, found...)
				}
				sum := move{line[0], line[i]}
				found := slices.DeleteFunc(l.symptoms(l.answers[sum]), func(s symptom) bool { return slices.ContainsFunc(known, s.resembles) })
				if len(found) > 0 {
					all, known = append(all, episode{sum, axis, len(found[0].Bands) > 0, found, line[i+1:]}), append(known, found...)
				}
			}
		}
	}
	return all
}

// recoveries lists the further comparisons that tell whether, and where, each episode holds and ends.
func (l *layout) recoveries() (moves []move) {
	add := func(m move) {
		if l.ran[m.from] && l.ran[m.to] && l.answers[m] == nil && !slices.Contains(moves, m) {
			moves = append(moves, m)
		}
	}
	for _, e := range l.episodes() {
		for _, at := range e.later {
			add(move{e.from, at})
		}
		for other := range l.values[1-e.axis] {
			add(e.under(other))
		}
	}
	return moves
}

// under is the episode's move at another value of the other axis.
func (e episode) under(other int) move {
	m := e.move
	m.from[1-e.axis], m.to[1-e.axis] = other, other
	return m
}

// fixedIn is the index of the first value that clears all the symptoms, or -1.
func (l *layout) fixedIn(e episode) int {
	previous := e.to
	for _, at := range e.later {
		stays := slices.ContainsFunc(e.symptoms, func(s symptom) bool {
			standing := l.standing(l.answers[move{e.from, at}], s)
			return standing == model.Regression || standing == model.Inconclusive && !l.recovers(l.answers[move{previous, at}], s)
		})
		if !stays {
			return at[e.axis]
		}
		previous = at
	}
	return -1
}

func (l *layout) recovers(step *model.Comparison, s symptom) bool {
	return slices.ContainsFunc(step.Series, func(result model.SeriesComparison) bool {
		gains := slices.DeleteFunc(slices.Clone(result.Bands), func(b model.Band) bool { return b.Provisional || b.Kind != model.Improved })
		return l.nameOf(result.Series) == s.name && overlap(gains, s.Bands)
	})
}

func (l *layout) attribute(cells map[place]*model.Comparison) []model.Attribution {
	type cause struct{ axis, firstBad int }
	var causes []cause
	episodes := l.episodes()
	byCause := map[cause][]episode{}
	for _, e := range episodes {
		c := cause{e.axis, e.to[e.axis]}
		if byCause[c] == nil {
			causes = append(causes, c)
		}
		byCause[c] = append(byCause[c], e)
	}
	all := []model.Attribution{}
	for _, c := range causes {
		all = append(all, l.blame(byCause[c]))
	}
	var explained []symptom
	for _, e := range episodes {
		explained = append(explained, e.symptoms...)
	}
	for _, at := range l.places() {
		if cells[at] == nil {
			continue
		}
		open := slices.DeleteFunc(l.symptoms(cells[at]), func(s symptom) bool { return slices.ContainsFunc(explained, s.resembles) })
		if len(open) > 0 {
			all, explained = append(all, l.cannotTell(at, open)), append(explained, open...)
		}
	}
	slices.SortStableFunc(all, func(a, b model.Attribution) int { return worseFirst(a.Series[0], b.Series[0]) })
	return all
}

func worseFirst(a, b model.AffectedSeries) int {
	return cmp.Or(cmp.Compare(min(1, len(a.Bands)), min(1, len(b.Bands))), cmp.Compare(worstSlowdown(b.Better, b.Bands), worstSlowdown(a.Better, a.Bands)))
}

func (l *layout) newAttribution(m move, symptoms []symptom) model.Attribution {
	a := model.Attribution{
		Base: l.selector(m.from).String(), Head: l.selector(m.to).String(),
		Under: []string{}, NotUnder: []string{}, Untested: []string{}, Needs: []model.MatrixPlace{},
	}
	for _, s := range symptoms {
		a.Series = append(a.Series, s.AffectedSeries)
	}
	slices.SortStableFunc(a.Series, worseFirst)
	return a
}

// blame joins the episodes that begin at one value of one key.
func (l *layout) blame(episodes []episode) model.Attribution {
	// The episode with the shortest step knows the last good value best.
	e := slices.MaxFunc(episodes, func(a, b episode) int { return cmp.Compare(a.from[a.axis], b.from[b.axis]) })
	var symptoms []symptom
	fixed := 0
	for _, each := range episodes {
		symptoms = append(symptoms, each.symptoms...)
		if at := l.fixedIn(each); at < 0 && len(each.later) > 0 || fixed < 0 {
			fixed = -1
		} else {
			fixed = max(fixed, at)
		}
	}
	a := l.newAttribution(e.move, symptoms)
	values := l.values[e.axis]
	a.Follows, a.LastGood, a.FirstBad, a.Creep = l.key(e.axis), values[e.from[e.axis]], values[e.to[e.axis]], e.creep
	if fixed > 0 {
		a.FixedIn = values[fixed]
	}
	for other, value := range l.values[1-e.axis] {
		m := e.under(other)
		shows := func(verdict model.Verdict) func(symptom) bool {
			return func(s symptom) bool { return l.standing(l.answers[m], s) == verdict }
		}
		switch {
		case slices.ContainsFunc(episodes, func(each episode) bool { return each.to == m.to }), slices.ContainsFunc(symptoms, shows(model.Regression)):
			a.Under = append(a.Under, value)
		case slices.ContainsFunc(symptoms, shows(model.Pass)):
			a.NotUnder = append(a.NotUnder, value)
		default:
			a.Untested, a.Needs = append(a.Untested, value), append(a.Needs, l.neverRan(m.from, m.to)...)
		}
	}
	a.Summary = l.summarise(a, e.axis)
	return a
}

func (l *layout) neverRan(places ...place) []model.MatrixPlace {
	needs := []model.MatrixPlace{}
	for _, at := range places {
		if !l.ran[at] {
			needs = append(needs, l.named(at))
		}
	}
	return needs
}

// cannotTell reports a cell that is worse than the base, though no move along one axis is.
func (l *layout) cannotTell(at place, symptoms []symptom) model.Attribution {
	a := l.newAttribution(move{l.base, at}, symptoms)
	a.Needs = l.neverRan(place{l.base[0], at[1]}, place{at[0], l.base[1]})
	a.Summary = fmt.Sprintf("%s with %s against %s. ", describeSymptom(a.Series), l.describePlace(l.named(at)), l.describePlace(l.named(l.base)))
	switch {
	case at[0] == l.base[0] || at[1] == l.base[1]:
		a.Summary += "Allowing for all the comparisons in the matrix, the data cannot tell where it began. More launches would."
	case len(a.Needs) > 0:
		a.Summary += fmt.Sprintf("Both changed, so the data cannot tell which it follows. Running %s would.", l.describePlaces(a.Needs, " or "))
	default:
		a.Summary += "Neither change alone is significant, so the data cannot tell which it follows. More launches would."
	}
	return a
}

func (l *layout) summarise(a model.Attribution, axis int) string {
	own := func(value string) string { return l.describe(axis, value) }
	others := func(values []string) string {
		var names []string
		for _, value := range values {
			names = append(names, l.describe(1-axis, value))
		}
		return strings.Join(names, " and ")
	}
	text := fmt.Sprintf("%s, from %s to %s, under %s.", describeSymptom(a.Series), own(a.LastGood), own(a.FirstBad), others(a.Under))
	if a.Creep {
		text += " No single step shows it: it builds up over several."
	}
	if len(a.NotUnder) > 0 {
		text += fmt.Sprintf(" It does not appear under %s.", others(a.NotUnder))
	}
	if a.FixedIn != "" {
		text += fmt.Sprintf(" It is fixed in %s.", own(a.FixedIn))
	}
	if len(a.Needs) > 0 {
		text += fmt.Sprintf(" Under %s the data cannot tell; running %s would.", others(a.Untested), l.describePlaces(a.Needs, " and "))
	} else if len(a.Untested) > 0 {
		text += fmt.Sprintf(" Under %s the data cannot tell; more launches would.", others(a.Untested))
	}
	return text
}

func describeSymptom(series []model.AffectedSeries) string {
	worst := series[0]
	if len(worst.Bands) == 0 {
		return cmp.Or(worst.Title(), "A launch") + " fails"
	}
	return worst.Title() + " is " + model.DescribeBand(&worst.Series, worst.Bands[0])
}

func (l *layout) describe(axis int, value string) string {
	kind, name, dotted := strings.Cut(l.key(axis), ".")
	switch {
	case !dotted:
		return value
	case kind == "stack":
		return model.ComponentTitle(name) + " " + value
	case value == "":
		return "no " + name
	}
	return name + "=" + value
}

func (l *layout) describePlace(at model.MatrixPlace) string {
	return l.describe(0, at.Row) + " on " + l.describe(1, at.Column)
}

func (l *layout) describePlaces(places []model.MatrixPlace, joint string) string {
	var names []string
	for _, at := range places {
		names = append(names, l.describePlace(at))
	}
	return strings.Join(names, joint)
}
