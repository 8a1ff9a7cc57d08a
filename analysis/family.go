package analysis

import (
	"context"
	"fmt"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// history is all the curves of one series.
type history struct {
	series *model.Series
	curves []model.Curve
	index  index[model.Curve]
}

// split is a series' curves, sorted into the sides of a question.
type split struct {
	*history
	base, head []model.Curve
	// heads and pairs are set where the base is the previous version.
	heads []*lineage.Cohort
	pairs []pair
}

// outcome is what one family of series adds to a comparison.
type outcome struct {
	trials     []*trial
	presences  []presence
	missing    []absence
	fresh      []model.Cell
	notes      []string
	usedBases  []string
	headValues [][]string
}

// absence is a cell that head lacks.
type absence struct {
	model.Cell
	series *model.Series
	// ran are base's curves, where head has none.
	ran     []model.Curve
	isBrief bool
	// required is set where nothing could be judged, which a partial head does not excuse.
	required bool
}

func cellOf(series *model.Series, reason string) model.Cell {
	return model.Cell{
		System: series.System, Benchmark: series.Benchmark, Reason: reason,
		Params: model.OrEmpty(series.Params), Labels: model.OrEmpty(series.Labels),
	}
}

// judgeFamily compares series that differ only in the keys that the selectors name.
func (q *question) judgeFamily(ctx context.Context, histories []history) (*outcome, error) {
	out := &outcome{}
	var withBase, withHead []*split
	for i := range histories {
		s := q.split(&histories[i])
		if len(s.base) > 0 {
			withBase = append(withBase, s)
		}
		if len(s.head) > 0 {
			withHead = append(withHead, s)
		}
		if len(s.base)+len(s.head) > 0 && q.judges(s.series) {
			out.presences = append(out.presences, q.presence(s))
			out.headValues = append(out.headValues, q.expectedValues(s)...)
		}
	}
	paired := map[*split]bool{}
	for _, head := range withHead {
		bases := []*split{head}
		if len(head.base) == 0 && (q.kind != previousVersion || len(q.Ignore) > 0) {
			bases = q.nearestBases(withBase, head)
		}
		for _, base := range bases {
			paired[base] = true
		}
		q.judgeSeries(ctx, out, bases, head)
	}
	for _, base := range withBase {
		switch {
		case !q.judges(base.series):
		case len(withHead) == 0:
			out.lacks(base, nil, "base has it and head does not")
			out.missing[len(out.missing)-1].isBrief = q.isBrief(base.curves)
		case !paired[base] && len(q.Ignore) > 0:
			out.notes = append(out.notes, fmt.Sprintf("Base's %s was skipped, since others are nearer to what head ran.", base.series.Title()))
		}
	}
	return out, ctx.Err()
}

func (out *outcome) lacks(s *split, sizes []model.Size, reason string) {
	cell := cellOf(s.series, reason)
	cell.Sizes = sizes
	missing := absence{Cell: cell, series: s.series}
	if len(s.head) == 0 {
		missing.ran = s.base
	}
	out.missing = append(out.missing, missing)
}

func (q *question) split(h *history) *split {
	curves := h.index.within(q.scope)
	s := &split{history: h, head: q.head.Curves(h.series, curves, nil)}
	s.base = q.baseOf(h.series.System).Curves(h.series, curves, q.head)
	if q.kind != previousVersion || len(s.head) == 0 {
		return s
	}
	s.heads = q.cohorts(s.head)
	s.pairs = q.pairWithPredecessors(s, s.heads)
	if len(s.base) == 0 && len(s.pairs) > 0 {
		// The series skipped its system's previous version.
		s.base = s.pairs[0].base.Launches
	}
	return s
}

func (q *question) cohorts(curves []model.Curve) []*lineage.Cohort {
	if q.comparesFiles() {
		return lineage.AbsorbUnstated(lineage.Cohorts(Launches(curves)))
	}
	return lineage.Cohorts(Launches(curves))
}

func (q *question) judgeSeries(ctx context.Context, out *outcome, bases []*split, head *split) {
	if head.heads == nil {
		head.heads = q.cohorts(head.head)
	}
	judged := map[*lineage.Cohort]bool{}
	if !q.judges(head.series) {
		bases = nil
	}
	for _, base := range bases {
		pairs := head.pairs
		if q.kind != previousVersion {
			candidates := q.cohorts(base.base)
			pairs = q.pairUp(candidates, head.heads)
			out.notes = append(out.notes, q.skippedBases(candidates, pairs)...)
		} else if base != head {
			pairs = q.pairWithPredecessors(base, head.heads)
		}
		for _, p := range pairs {
			if ctx.Err() != nil {
				return
			}
			t, sound := q.tryOnSoundHosts(base, head, q.sinceChange(ctx, base.series, p))
			out.trials, out.usedBases = append(out.trials, t), append(out.usedBases, q.nameOf(p.base))
			if !q.brief {
				out.notes = append(out.notes, p.assumedNotes()...)
			}
			if len(t.lacking) > 0 {
				out.lacks(head, t.lacking, "head lacks these sizes")
				out.missing[len(out.missing)-1].required = t.sharesNoSize()
			}
			if t.SlowHosts == nil {
				sound = p
			}
			q.checkFloors(out, t, head, sound.head)
			judged[p.head] = true
		}
	}
	if len(judged) == 0 && q.judges(head.series) {
		out.fresh = append(out.fresh, cellOf(head.series, "head has it and base does not"))
		if len(head.base) > 0 {
			out.lacks(head, nil, "base ran it only under another MPI implementation, or a newer stack")
		}
	}
	var skipped []string
	for _, c := range head.heads {
		if judged[c] {
			continue
		}
		skipped = append(skipped, describeStack(c.Stack))
		if len(q.rules().FloorsFor(head.series)) > 0 {
			t := q.describeAlone(head, c)
			out.trials = append(out.trials, t)
			q.checkFloors(out, t, head, c)
		}
	}
	if len(judged) > 0 && len(skipped) > 0 {
		out.notes = append(out.notes, fmt.Sprintf("Head's launches under %s were skipped where base has none like them.", listLast(skipped)))
	}
}

func (q *question) nameOf(base *lineage.Cohort) string {
	if q.kind == previousVersion {
		return q.baseSelector(base.Stack).String()
	}
	return q.base.Shown.String()
}

// sinceChange drops the launches of a default base that a drift has outdated.
// Where head ran first, as when an old version is filled in, it drops head's.
func (q *question) sinceChange(ctx context.Context, series *model.Series, p pair) pair {
	if q.kind == givenBase {
		return p
	}
	moment := endOfTime
	if q.kind == previousVersion {
		moment = model.Later(p.base.First(), p.head.First())
	}
	search := newTester(ctx, series, nil, q.Options, defaultStepAlpha)
	trim := func(c *lineage.Cohort) *lineage.Cohort {
		if !c.First().Before(moment) {
			return c
		}
		recent := c.Launches[max(lineage.Search(c.Launches, moment)-searchWindow, 0):]
		launches := c.Launches
		for _, found := range search.changePoints(recent) {
			if !recent[found.at].Time.After(moment) {
				launches = recent[found.at:]
			}
		}
		return &lineage.Cohort{Stack: c.Stack, Launches: launches}
	}
	if p.base = trim(p.base); q.kind == previousVersion {
		p.head = trim(p.head)
	}
	return p
}

// skippedBases names the stacks that only base ran. The main line has many old
// ones, so there it names only another MPI.
func (q *question) skippedBases(bases []*lineage.Cohort, pairs []pair) (notes []string) {
	if len(pairs) == 0 {
		return nil
	}
	paired := map[*lineage.Cohort]bool{}
	for _, p := range pairs {
		paired[p.base] = true
	}
	onlyMPI := q.kind == latestMainLine || len(pairs[0].alsoChanged) > 0
	var names []string
	for _, base := range bases {
		if paired[base] || onlyMPI && slices.ContainsFunc(pairs, func(p pair) bool { return lineage.SameMPI(p.base.Stack, base.Stack) }) {
			continue
		}
		name := describeStack(base.Stack)
		if q.kind == latestMainLine {
			name = words.Component(model.MPIOf(base.Stack))
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Base's launches under %s were skipped where head has none like them.", listLast(slices.Compact(names)))}
}

// crossesMPIs reports whether the user asked to compare implementations.
func (q *question) crossesMPIs() bool {
	isMPI := func(term model.Term) bool { return model.IsMPI(term.Key[len("stack."):]) }
	return q.comparesFiles() || slices.ContainsFunc(q.Base.Versions(), isMPI) || slices.ContainsFunc(q.Head.Versions(), isMPI)
}

func describeStack(stack map[string]string) string {
	if len(stack) == 0 {
		return "no stated versions"
	}
	return words.Stack(stack)
}
