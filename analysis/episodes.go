package analysis

import (
	"context"
	"slices"
	"strings"
	"sync"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// bothAxes is the axis of an episode in which the two changed at once.
const bothAxes = -1

// episode is one series' regression along an axis of a matrix.
type episode struct {
	// move is a comparison that shows it.
	move
	symptom
	axis int
	// good and bad are the values on each side of it.
	good, bad int
	// under are the other axis' values at which it is known to show.
	under []int
	creep bool
	fix   *model.Fix
}

// episodes finds the regressions along each axis that is crossed, within alpha for all.
func (l *layout) episodes(ctx context.Context, source Source, alpha float64) ([]episode, error) {
	var moves []move
	for axis := range 2 {
		if l.crossed[axis] && !l.isOrdered(axis) {
			moves = append(moves, l.movesFromBase(axis)...)
		}
	}
	if len(moves) > 0 && (l.isOrdered(0) || l.isOrdered(1)) {
		alpha /= 2
	}
	all, err := l.traceVersions(ctx, source, alpha)
	if err != nil {
		return nil, err
	}
	request := l.Request
	request.Alpha = alpha / float64(max(len(moves), 1))
	answers, err := l.ask(ctx, source, request, moves, false)
	for _, m := range moves {
		axis := 0
		if m.from[0] == m.to[0] {
			axis = 1
		}
		for _, s := range l.symptoms(answers[m]) {
			all = append(all, episode{move: m, symptom: s, axis: axis, good: m.from[axis], bad: m.to[axis], under: []int{m.to[1-axis]}})
		}
	}
	return all, err
}

// movesFromBase holds each value of an axis that has no order to the base's.
func (l *layout) movesFromBase(axis int) (moves []move) {
	for _, at := range l.places() {
		from := at
		from[axis] = l.base[axis]
		if at != from && l.ran[at] && l.ran[from] {
			moves = append(moves, move{from, at})
		}
	}
	return moves
}

// traceVersions lays the causes of each series, and its failures, on the axes. It also counts the cells' launches.
func (l *layout) traceVersions(ctx context.Context, source Source, alpha float64) ([]episode, error) {
	var mutex sync.Mutex
	across := l.ignoring()
	delete(across, l.Rows)
	delete(across, l.Columns)
	families := across.families(slices.DeleteFunc(slices.Clone(source.Series), func(s *model.Series) bool { return !l.judges(s) }))
	byFamily := make([][]episode, len(families))
	err := inParallel(ctx, len(families), func(i int) error {
		lines, err := l.linesOf(source, families[i], across)
		for _, line := range lines {
			histories, launches := l.histories(line.series, line.curves)
			mutex.Lock()
			for at, n := range launches {
				l.launches[at] = max(l.launches[at], n)
			}
			mutex.Unlock()
			for _, history := range histories {
				t := newTracer(ctx, line.series, history, l.Options, alpha/float64(len(source.Series)*len(histories)))
				causes, err := t.trace()
				if err != nil {
					return err
				}
				for _, c := range causes {
					byFamily[i] = append(byFamily[i], l.episodesOf(t, c)...)
				}
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	all := slices.Concat(byFamily...)
	failing, err := failureStreaks(ctx, source, l.eligible)
	for _, e := range failing {
		all = append(all, l.along(e, func(axis int) (from, to []lineage.Stack) {
			changes := e.Versions
			if e.Together {
				changes = l.onAxis(axis, changes)
			}
			return []lineage.Stack{lineage.Undo(e.Series.Stack, changes)}, []lineage.Stack{e.Series.Stack}
		})...)
	}
	return all, err
}

// tracedLine is a series with its eligible curves.
type tracedLine struct {
	series *model.Series
	curves []model.Curve
}

// linesOf joins a family into one history if the ignored keys change only with the stack.
// Otherwise one stack's launches would be a mixture, so each series is traced alone.
func (l *layout) linesOf(source Source, family []*model.Series, across keySet) (lines []tracedLine, err error) {
	for _, series := range family {
		curves, err := source.Curves(series)
		if err != nil {
			return nil, err
		}
		lines = append(lines, tracedLine{series, l.eligible.Curves(series, curves, nil)})
	}
	if len(lines) == 1 {
		return lines, nil
	}
	joined, stacks := tracedLine{series: new(across.common(family[0]))}, map[string]bool{}
	for _, line := range lines {
		for _, cohort := range lineage.Cohorts(Launches(line.curves)) {
			stack := lineage.Selector(cohort.Stack).String()
			if stacks[stack] {
				return lines, nil
			}
			stacks[stack] = true
		}
		joined.curves = append(joined.curves, line.curves...)
	}
	slices.SortStableFunc(joined.curves, func(a, b model.Curve) int { return a.Time.Compare(b.Time) })
	return []tracedLine{joined}, nil
}

// histories parts a series' launches by the value of an axis that has no order, and counts them by cell.
// There are none if neither axis is a version.
func (l *layout) histories(series *model.Series, curves []model.Curve) (all [][]model.Curve, launches map[place]int) {
	launches = map[place]int{}
	byValue := make([][]model.Curve, max(len(l.values[0]), len(l.values[1])))
	for _, launch := range Launches(curves) {
		at, placed := l.placeOf(series.Subject(launch.Origin))
		if !placed {
			continue
		}
		launches[at]++
		switch {
		case l.isOrdered(0) && l.isOrdered(1):
			byValue[0] = append(byValue[0], launch)
		case l.isOrdered(0):
			byValue[at[1]] = append(byValue[at[1]], launch)
		case l.isOrdered(1):
			byValue[at[0]] = append(byValue[at[0]], launch)
		}
	}
	return slices.DeleteFunc(byValue, func(history []model.Curve) bool { return history == nil }), launches
}

func (l *layout) onAxis(axis int, changes []model.VersionChange) []model.VersionChange {
	return slices.DeleteFunc(slices.Clone(changes), func(c model.VersionChange) bool { return "stack."+c.Component != l.key(axis) })
}

func (l *layout) episodesOf(t *tracer, c *cause) []episode {
	if c.kind() != model.Worse {
		return nil
	}
	e := t.evidenceOf(c)
	lead := c.lead()
	if lead.symptom == model.Creep {
		lead.to = t.crossing(lead)
		e.Versions = lineage.Changes(lead.from.Stack, lead.to.Stack)
	}
	episodes := l.along(e, func(axis int) (from, to []lineage.Stack) {
		for _, own := range c.changes {
			if !c.together || len(l.onAxis(axis, own.versions)) > 0 {
				from, to = append(from, own.from.Stack), append(to, own.to.Stack)
			}
		}
		return from, to
	})
	// An axis of info is in no stack, so the launches tell its value.
	at, _ := l.placeOf(t.series.Subject(lead.first.Origin))
	for i := range episodes {
		if other := 1 - episodes[i].axis; other < 2 && strings.HasPrefix(l.key(other), "info.") {
			episodes[i].from[other], episodes[i].to[other], episodes[i].under = at[other], at[other], []int{at[other]}
		}
	}
	return episodes
}

// along makes an episode for each axis that some evidence blames. Steps gives the stacks on each side of it.
func (l *layout) along(e *model.Evidence, steps func(axis int) (from, to []lineage.Stack)) (episodes []episode) {
	placeOf := func(stack lineage.Stack) place {
		at, _ := l.placeOf(e.Series.Subject(model.Origin{Context: &model.Context{Stack: stack}}))
		return at
	}
	for axis := range 2 {
		blamed := l.onAxis(axis, e.Versions)
		if len(blamed) == 0 {
			continue
		}
		from, to := steps(axis)
		found := episode{
			move: move{placeOf(from[0]), placeOf(to[0])}, symptom: symptom{e.Series, l.nameOf(e.Series.Series)},
			axis: axis, good: l.index[axis][blamed[0].From], bad: l.index[axis][blamed[0].To],
			creep: e.Symptom == model.Creep, fix: e.Fix,
		}
		for _, stack := range to {
			found.under = append(found.under, placeOf(stack)[1-axis])
		}
		episodes = append(episodes, found)
	}
	if len(episodes) == 2 && !e.Together {
		episodes[0].axis = bothAxes
		return episodes[:1]
	}
	return episodes
}

// crossing is the first stack at which creep has become significant.
func (t *tracer) crossing(creep *change) *lineage.Cohort {
	for _, c := range t.Cohorts {
		isOnTheWay := c != creep.from && t.Succeeds(creep.from.Stack, c.Stack) && t.Succeeds(c.Stack, creep.to.Stack)
		if isOnTheWay && t.differs(fullSide(creep.from.Launches, 0, nil), fullSide(c.Launches, 0, nil), model.Worse, creep.bands) {
			return c
		}
	}
	return creep.to
}
