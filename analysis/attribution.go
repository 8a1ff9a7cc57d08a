package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// symptom is one series' regression in one comparison: slower bands, or a failure.
type symptom struct {
	model.AffectedSeries
	// name is the same for the series at every cell of the matrix.
	name string
}

func (l *layout) nameOf(series model.Series) string {
	series.Metric, series.Unit, series.Axis = "", "", nil
	keys := l.ignoring()
	keys[l.Rows], keys[l.Columns] = true, true
	return keys.family(&series)
}

func (l *layout) symptoms(answer *model.Comparison) (found []symptom) {
	if answer == nil {
		return nil
	}
	for _, s := range answer.Series {
		series := affected(s)
		if series.Bands = model.FirmBands(model.Worse, series.Bands); len(series.Bands) > 0 {
			found = append(found, symptom{series, l.nameOf(s.Series)})
		}
	}
	for _, cell := range answer.Failed {
		series := model.Series{System: cell.System, Benchmark: cell.Benchmark, Params: cell.Params, Labels: cell.Labels, Headline: true}
		found = append(found, symptom{model.AffectedSeries{Series: series, Bands: []model.Band{}, Run: cell.Run, Reason: cell.Reason}, l.nameOf(series)})
	}
	return found
}

func (s symptom) resembles(other symptom) bool {
	if len(s.Bands)+len(other.Bands) == 0 {
		// A failure may not know its params, or even its benchmark.
		sameBenchmark := s.Benchmark == other.Benchmark || s.Benchmark == "" || other.Benchmark == ""
		return s.name == other.name || sameBenchmark && s.System == other.System
	}
	return s.name == other.name && model.BandsOverlap(s.Bands, other.Bands)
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
		// A test that lacks these sizes, or could not have seen so small a change, does not show that it is gone.
		hasSizes := slices.ContainsFunc(result.Points, func(p model.ComparedPoint) bool { return p.ChangePct != nil && s.Bands[0].Holds(p.Size) })
		if hasSizes && !model.BandsOverlap(suspects, s.Bands) && 1+*result.DetectablePct/100 <= s.Bands[0].Slowdown(s.Better) {
			return model.Pass
		}
	}
	return model.Inconclusive
}

// at is the episode's step at one value of the other axis.
func (e episode) at(other int) (m move) {
	m.from[e.axis], m.to[e.axis] = e.good, e.bad
	m.from[1-e.axis], m.to[1-e.axis] = other, other
	return m
}

// systemOf is the system whose attribution a symptom belongs to. Systems share one only as an axis.
func (l *layout) systemOf(s symptom) string {
	if l.Rows == "system" || l.Columns == "system" {
		return ""
	}
	return s.System
}

// attribute says what each regression follows.
func (l *layout) attribute(ctx context.Context, source Source, cells map[move]*model.Comparison) ([]model.Attribution, error) {
	episodes, err := l.episodes(ctx, source, l.alpha()/2)
	if err != nil {
		return nil, err
	}
	var explained []symptom
	for _, e := range episodes {
		explained = append(explained, e.symptom)
	}
	for _, at := range l.places() {
		m := move{l.baseOf(at), at}
		open := slices.DeleteFunc(l.symptoms(cells[m]), func(s symptom) bool { return slices.ContainsFunc(explained, s.resembles) })
		for _, s := range open {
			episodes, explained = append(episodes, episode{move: m, symptom: s, axis: bothAxes}), append(explained, s)
		}
	}
	all := []model.Attribution{}
	for _, group := range l.byCause(episodes) {
		a := l.newAttribution(group)
		if group[0].axis == bothAxes {
			l.cannotTell(&a, group[0].move)
		} else if err := l.blame(ctx, source, &a, group); err != nil {
			return nil, err
		}
		all = append(all, a)
	}
	slices.SortStableFunc(all, func(a, b model.Attribution) int { return worseFirst(a.Series[0], b.Series[0]) })
	return all, nil
}

// byCause groups the episodes of a system whose steps share a value, the narrowest first.
func (l *layout) byCause(episodes []episode) (groups [][]episode) {
	slices.SortStableFunc(episodes, func(a, b episode) int {
		return cmp.Or(cmp.Compare(a.bad-a.good, b.bad-b.good), worseFirst(a.AffectedSeries, b.AffectedSeries))
	})
	for _, e := range episodes {
		i := slices.IndexFunc(groups, func(group []episode) bool {
			lead := group[0]
			switch {
			case lead.axis != e.axis || l.systemOf(lead.symptom) != l.systemOf(e.symptom):
				return false
			case e.axis == bothAxes:
				return lead.move == e.move
			}
			return lead.bad == e.bad || l.isOrdered(e.axis) && e.good < lead.bad && lead.bad < e.bad
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], e)
	}
	return groups
}

// worseFirst puts failures before slowdowns.
func worseFirst(a, b model.AffectedSeries) int {
	return cmp.Or(cmp.Compare(min(1, len(a.Bands)), min(1, len(b.Bands))), model.CompareLeads(a.Better, a.Bands, b.Better, b.Bands))
}

func (l *layout) newAttribution(episodes []episode) model.Attribution {
	lead := episodes[0]
	a := model.Attribution{
		System: l.systemOf(lead.symptom), Base: l.selector(lead.from).String(), Head: l.selector(lead.to).String(),
		Under: []string{}, NotUnder: []string{}, Untested: []string{}, Needs: []model.MatrixPlace{},
	}
	for _, e := range episodes {
		a.Series = append(a.Series, e.AffectedSeries)
	}
	slices.SortStableFunc(a.Series, worseFirst)
	return a
}

// blame names the value at which some episodes begin, and sorts the other axis' values by whether they show there.
func (l *layout) blame(ctx context.Context, source Source, a *model.Attribution, episodes []episode) error {
	lead := episodes[0]
	a.Follows, a.Creep = l.key(lead.axis), lead.creep
	fix := l.lastFix(episodes)
	if l.isOrdered(lead.axis) {
		a.LastGood, a.FirstBad = l.values[lead.axis][lead.good], l.values[lead.axis][lead.bad]
		for _, version := range l.onAxis(lead.axis, fix) {
			a.FixedIn = version.To
		}
	}
	isUnder := func(other int) bool {
		return slices.ContainsFunc(episodes, func(e episode) bool { return slices.Contains(e.under, other) })
	}
	var moves []move
	for other := range l.values[1-lead.axis] {
		if m := lead.at(other); !isUnder(other) && l.ran[m.from] && l.ran[m.to] {
			moves = append(moves, m)
		}
	}
	request := l.Request
	request.System = cmp.Or(a.System, l.System)
	answers, err := l.ask(ctx, narrow(source, request), request, moves, true)
	for other, value := range l.values[1-lead.axis] {
		m := lead.at(other)
		shows := func(verdict model.Verdict) bool {
			return slices.ContainsFunc(episodes, func(e episode) bool { return l.standing(answers[m], e.symptom) == verdict })
		}
		switch {
		case isUnder(other) || shows(model.Regression):
			a.Under = append(a.Under, value)
		case shows(model.Pass):
			a.NotUnder = append(a.NotUnder, value)
		default:
			a.Untested, a.Needs = append(a.Untested, value), append(a.Needs, l.neverRan(a.System, m.from, m.to)...)
		}
	}
	a.Summary = l.summarise(a, lead, fix)
	return err
}

// lastFix returns the versions that ended the last of some episodes, if all have ended.
func (l *layout) lastFix(episodes []episode) (versions []model.VersionChange) {
	latest := -1
	for _, e := range episodes {
		if e.fix == nil {
			return nil
		}
		rank := 0
		for _, version := range l.onAxis(e.axis, e.fix.Versions) {
			rank = l.index[e.axis][version.To]
		}
		if rank > latest {
			latest, versions = rank, e.fix.Versions
		}
	}
	return versions
}

// neverRan names those of some cells that a system, or if it is empty any, has not run.
func (l *layout) neverRan(system string, places ...place) []model.MatrixPlace {
	needs := []model.MatrixPlace{}
	for _, at := range places {
		ran := slices.ContainsFunc(l.sightings.within(l.scopeOf(at)), func(one lineage.Sighting) bool {
			own, placed := l.placeOf(one.Subject)
			return placed && own == at && (system == "" || one.System == system) && l.eligible.Picks(one)
		})
		if !ran {
			needs = append(needs, l.named(at))
		}
	}
	return needs
}

// cannotTell describes a cell that is worse than another, though no move along one axis is.
func (l *layout) cannotTell(a *model.Attribution, m move) {
	a.Needs = l.neverRan(a.System, place{m.from[0], m.to[1]}, place{m.to[0], m.from[1]})
	a.Summary = fmt.Sprintf("%s with %s against %s. ", l.describeSeries(a), l.describePlace(l.named(m.to)), l.describePlace(l.named(m.from)))
	switch {
	case m.to[0] == m.from[0] || m.to[1] == m.from[1]:
		a.Summary += "The data cannot tell where it began, or whether it follows something else. More launches, close in time, would."
	case len(a.Needs) > 0:
		a.Summary += fmt.Sprintf("Both changed, so the data cannot tell which it follows. Running %s would.", l.describePlaces(a.Needs, " or "))
	default:
		a.Summary += "Neither change alone is significant, so the data cannot tell which it follows. More launches would."
	}
}

// describeSeries words the worst series, with its system if the matrix has others.
func (l *layout) describeSeries(a *model.Attribution) string {
	if a.System != "" && slices.ContainsFunc(l.seen, func(one lineage.Sighting) bool { return one.System != a.System }) {
		return "On " + a.System + ", " + describeSymptom(a.Series)
	}
	return describeSymptom(a.Series)
}

func (l *layout) summarise(a *model.Attribution, e episode, fix []model.VersionChange) string {
	others := func(values []string) string {
		var names []string
		for _, value := range values {
			names = append(names, l.describe(1-e.axis, value))
		}
		return listSome(names, " and ")
	}
	good, bad := l.describe(e.axis, l.values[e.axis][e.good]), l.describe(e.axis, l.values[e.axis][e.bad])
	step := "with " + bad + " against " + good
	if l.isOrdered(e.axis) {
		step = "from " + good + " to " + bad
	}
	text := fmt.Sprintf("%s, %s, under %s.", l.describeSeries(a), step, others(a.Under))
	if a.Creep {
		text += " No single step shows it: it builds up over several."
	}
	if len(a.NotUnder) > 0 {
		text += fmt.Sprintf(" It does not appear under %s.", others(a.NotUnder))
	}
	if len(fix) > 0 {
		text += fmt.Sprintf(" It is fixed in %s.", words.NewVersions(fix))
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
	return worst.Title() + " is " + words.Band(&worst.Series, worst.Bands[0])
}

func (l *layout) describePlace(at model.MatrixPlace) string {
	return l.describe(0, at.Row) + " on " + l.describe(1, at.Column)
}

func (l *layout) describePlaces(places []model.MatrixPlace, joint string) string {
	var names []string
	for _, at := range places {
		names = append(names, l.describePlace(at))
	}
	return listSome(names, joint)
}

// listSome keeps a summary short however many values an axis has. The attribution's lists have them all.
func listSome(names []string, joint string) string {
	const most = 4
	if len(names) > most {
		names = append(names[:most-1:most-1], words.Number(len(names)-most+1)+" others")
	}
	return strings.Join(names, joint)
}

func (l *layout) describe(axis int, value string) string {
	return words.Term(model.Term{Key: l.key(axis), Value: value})
}
