package analysis

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"benchline/analysis/internal/grid"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// These bound one benchmark's part of a result.
const mostLines, mostScalingSizes = 24, 256

// ScalingRequest asks for benchmarks against the number of ranks or nodes.
// Each system and stack has a line, and so has each value of the keys in By.
type ScalingRequest struct {
	RankRequest
	// Over is "ranks" or "nodes". Empty means nodes where they vary, and otherwise ranks.
	Over string
	// Sizes are the only ones wanted, if there are any.
	Sizes []model.Size
}

// Scale lays out the benchmarks that ran at several counts. That none did is no error: a note says so.
func Scale(ctx context.Context, source Source, request ScalingRequest) (*model.Scaling, error) {
	c, err := rankerOfStore(ctx, source, request.RankRequest)
	if err != nil {
		return nil, err
	}
	return c.scale(ctx, source, request)
}

// ScaleRuns is Scale for runs that are in memory, on any branch. Unless the request has keys, each candidate has its own lines.
func ScaleRuns(ctx context.Context, candidates []Candidate, request ScalingRequest) (*model.Scaling, error) {
	c, source := rankerOfRuns(candidates, request.RankRequest)
	return c.scale(ctx, source, request)
}

func (c *ranker) scale(ctx context.Context, source Source, request ScalingRequest) (*model.Scaling, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", model.OverRanks, model.OverNodes}, request.Over) {
		return nil, model.Errorf(model.ErrInvalid, "over is %q; give ranks or nodes", request.Over)
	}
	for _, key := range append(lineage.CountKeys(), "system") {
		c.ignored[key] = true
	}
	source = narrow(source, c.Request)
	families := c.families(source)
	all := len(families)
	families = slices.DeleteFunc(families, func(family []*model.Series) bool { return axisOf(family, request.Over) == "" })
	laidOut := make([]*model.SeriesScaling, len(families))
	err := inParallel(ctx, len(families), func(f int) error {
		found, err := c.enter(families[f], source.Curves)
		if err == nil {
			laidOut[f] = c.layOut(found, request)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	result := &model.Scaling{By: append([]string{}, c.By...), Series: []model.SeriesScaling{}, Notes: append([]string{}, c.notes...)}
	for _, s := range laidOut {
		if s != nil {
			result.Series = append(result.Series, *s)
		}
	}
	slices.SortStableFunc(result.Series, func(a, b model.SeriesScaling) int {
		return cmp.Or(cmp.Compare(a.Benchmark, b.Benchmark), cmp.Compare(a.System, b.System), cmp.Compare(a.Title(), b.Title()))
	})
	counts := "numbers of " + cmp.Or(request.Over, "ranks or nodes")
	if len(result.Series) == 0 && len(c.notes) == 0 {
		result.Notes = append(result.Notes, words.Join(" ", "No benchmark ran at two "+counts+" with all else alike.", c.whyNoLadder(source.Series)))
	} else if rest := all - len(result.Series); rest > 0 && len(result.Series) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s did not run at two %s.", words.Count(rest, "other series", "other series"), counts))
	}
	return result, nil
}

// whyNoLadder names a key that moves with the count or, if no count moves, says how to state one.
func (c *ranker) whyNoLadder(all []*model.Series) string {
	var first model.Scale
	var own, others []*model.Series
	for _, series := range all {
		scale := lineage.ScaleOf(series)
		switch first = cmp.Or(first, scale); scale {
		case model.Scale{}:
		case first:
			own = append(own, series)
		default:
			others = append(others, series)
		}
	}
	return cmp.Or(c.ignored.obstacle(own, others), "Runs state their counts as param.ranks and label.nodes.")
}

// axisOf returns the count that varies among some series, or "" if the one wanted does not.
func axisOf(all []*model.Series, wanted string) string {
	scales := make([]model.Scale, len(all))
	for i, series := range all {
		scales[i] = lineage.ScaleOf(series)
	}
	for _, over := range []string{model.OverNodes, model.OverRanks} {
		rungs := slices.Concat(lineage.Ladders(scales, over)...)
		if cmp.Or(wanted, over) == over && slices.ContainsFunc(rungs, func(r lineage.Rung) bool { return r.Count(over) != rungs[0].Count(over) }) {
			return over
		}
	}
	return ""
}

// scalingLine is the entrants of one candidate, setting and stack, in order of count.
type scalingLine struct {
	entrants []*entrant
	rungs    []lineage.Rung
	// sweep says what this line holds fixed, where its setting has several.
	sweep string
	last  time.Time
}

// layOut is nil if the entrants have no two counts.
func (c *ranker) layOut(found *entries, request ScalingRequest) *model.SeriesScaling {
	var series []*model.Series
	for _, e := range found.entrants {
		series = append(series, e.series)
	}
	s := &model.SeriesScaling{Over: axisOf(series, request.Over), Notes: []string{}}
	if s.Over == "" {
		return nil
	}
	lines, uncounted := linesOf(found.entrants, s.Over)
	if uncounted > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%s left out for stating no number of %s.", words.Count(uncounted, "launch was", "launches were"), s.Over))
	}
	if found.unstated > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%s left out for stating no %s.", words.Count(found.unstated, "launch was", "launches were"), c.describeKeys()))
	}
	if len(lines) > mostLines {
		s.Notes = append(s.Notes, fmt.Sprintf("These are the %d that ran last, of %d lines. Narrow the runs to see the others.", mostLines, len(lines)))
		slices.SortStableFunc(lines, func(a, b *scalingLine) int { return b.last.Compare(a.last) })
		lines = lines[:mostLines]
	}
	var all lineup
	var launches []model.Curve
	for _, l := range lines {
		for i, e := range l.entrants {
			all.entrants, launches, s.Counts = append(all.entrants, e), append(launches, e.Launches...), append(s.Counts, l.rungs[i].Count(s.Over))
		}
	}
	var differing []string
	s.Series, s.Stack, differing = all.shared()
	s.Counts, s.Sizes = slices.Compact(slices.Sorted(slices.Values(s.Counts))), model.AllSizes(launches)
	if len(request.Sizes) > 0 && slices.ContainsFunc(s.Sizes, func(size model.Size) bool { return size != model.NoSize }) {
		for _, size := range request.Sizes {
			if !slices.Contains(s.Sizes, size) {
				s.Notes = append(s.Notes, "No launch has a value "+words.Sizes(s.Axis, size, size)+".")
			}
		}
		s.Sizes = slices.DeleteFunc(s.Sizes, func(size model.Size) bool { return !slices.Contains(request.Sizes, size) })
	}
	s.Sizes = model.Spread(s.Sizes, mostScalingSizes)
	c.sortLines(lines, all.entrants)
	for _, l := range lines {
		line := l.summarize(s, lineName(l, lines))
		line.Selector = l.entrants[0].selector(slices.Concat(differing, c.By)).String()
		s.Lines = append(s.Lines, line)
	}
	return s
}

// linesOf never pools stacks or settings. It also counts the launches that have no place on the axis.
func linesOf(entrants []*entrant, over string) (lines []*scalingLine, uncounted int) {
	keyOf := func(e *entrant) [3]string {
		return [3]string{e.name, lineage.WithoutCounts(e.series).ID, lineage.Selector(e.Stack).String()}
	}
	for _, group := range model.GroupBy(entrants, keyOf) {
		var scales []model.Scale
		for _, e := range group {
			scales, uncounted = append(scales, lineage.ScaleOf(e.series)), uncounted+len(e.Launches)
		}
		ladders := lineage.Ladders(scales, over)
		for _, ladder := range ladders {
			l := &scalingLine{rungs: ladder}
			for _, step := range ladder {
				e := group[step.Index]
				l.entrants, l.last, uncounted = append(l.entrants, e), model.Later(l.last, e.Last()), uncounted-len(e.Launches)
			}
			if len(ladders) > 1 {
				l.sweep = words.Sweep(ladder[0].Scale, ladder[len(ladder)-1].Scale)
			}
			lines = append(lines, l)
		}
	}
	return lines, uncounted
}

// selector picks an entrant's stack, and its values of some keys, at any count.
func (e *entrant) selector(keys []string) model.Selector {
	selector := lineage.Selector(e.Stack)
	for _, key := range keys {
		if !isVersion(key) && key != model.ByLabels && !slices.Contains(lineage.CountKeys(), key) {
			selector = selector.With(key, e.series.Subject(e.Launches[0].Origin).Value(key))
		}
	}
	return selector
}

// sortLines goes by candidate, system and version.
func (c *ranker) sortLines(lines []*scalingLine, entrants []*entrant) {
	own := *c
	own.listCandidates([]*entries{{entrants: entrants}}, nil)
	firsts := lineage.FirstRuns{}
	for _, e := range entrants {
		firsts.Add(e.Stack, e.First())
	}
	order := firsts.Order()
	slices.SortStableFunc(lines, func(x, y *scalingLine) int {
		a, b := x.entrants[0], y.entrants[0]
		result := cmp.Or(cmp.Compare(own.order[a.name], own.order[b.name]), cmp.Compare(a.series.System, b.series.System), cmp.Compare(model.MPIOf(a.Stack), model.MPIOf(b.Stack)))
		for _, name := range lineage.Differences(a.Stack, b.Stack) {
			result = cmp.Or(result, cmp.Compare(order[name][model.TrimTag(a.Stack[name])], order[name][model.TrimTag(b.Stack[name])]))
		}
		return cmp.Or(result, cmp.Compare(x.rungs[0].Ranks, y.rungs[0].Ranks), cmp.Compare(a.series.Title(), b.series.Title()))
	})
}

// lineName is the line's candidate, with whatever tells it from that candidate's other lines.
func lineName(l *scalingLine, lines []*scalingLine) string {
	own, alone := l.entrants[0], true
	series, differing := lineage.WithoutCounts(own.series), keySet{}
	stack := lineage.Stack{}
	for _, line := range lines {
		other := line.entrants[0]
		if other.name != own.name {
			alone = false
			continue
		}
		common := lineage.WithoutCounts(other.series)
		for _, difference := range seriesDifferences(&series, &common) {
			differing[difference.Key] = true
		}
		for _, name := range lineage.Differences(own.Stack, other.Stack) {
			if version := own.Stack[name]; version != "" {
				stack[name] = version
			}
		}
	}
	var parts []string
	if !alone || len(lines) == 1 {
		parts = append(parts, own.name)
	}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(differing))) {
		term := model.Term{Key: key, Value: series.Subject(model.Origin{}).Value(key)}
		if key == "system" {
			parts = append(parts, term.Value)
		} else {
			parts = append(parts, words.Term(term))
		}
	}
	return cmp.Or(words.Join(", ", append(parts, words.Stack(stack), l.sweep)...), words.Stack(own.Stack), own.series.System)
}

func (l *scalingLine) summarize(s *model.SeriesScaling, name string) model.ScalingLine {
	line, g := model.ScalingLine{Name: name, Stack: l.entrants[0].Stack}, &grid.Grid{Sizes: s.Sizes}
	var column []float64
	for i, e := range l.entrants {
		figures := func() []*float64 { return make([]*float64, len(s.Sizes)) }
		point := model.ScalingPoint{
			Count: l.rungs[i].Count(s.Over), Scale: l.rungs[i].Scale, Series: e.series.ID, Launches: len(e.Launches),
			Median: figures(), Low: figures(), High: figures(),
		}
		rows := g.Values(e.Launches)
		for at := range s.Sizes {
			if column = grid.Column(column, rows, at); len(column) > 0 {
				point.Median[at], point.Low[at], point.High[at] = new(model.Quantile(column, 0.5)), new(model.Quantile(column, 0.25)), new(model.Quantile(column, 0.75))
			}
		}
		line.Points = append(line.Points, point)
	}
	return line
}
