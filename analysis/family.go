package analysis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"benchline/internal/model"
)

// history is all the curves of one series.
type history struct {
	series  *model.Series
	setting setting
	curves  []model.Curve
}

// split is a series' curves, sorted into the sides of a question.
type split struct {
	*history
	base, head []model.Curve
	// baseSide picked the base curves. fellBack says that it was not the first choice.
	baseSide *side
	fellBack bool
}

// outcome is what one family of series adds to a comparison.
type outcome struct {
	trials     []*trial
	presences  []presence
	missing    []absence
	fresh      []model.Cell
	notes      []string
	usedBases  []*side
	headValues [][]string
}

// absence is a cell that head lacks, and when base last measured it.
type absence struct {
	model.Cell
	series *model.Series
	last   time.Time
	// ofRules is set where a floor cannot be applied, which a partial head does not excuse.
	ofRules bool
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
	for _, head := range withHead {
		bases := withBase
		if len(head.base) > 0 {
			bases = []*split{head}
		}
		q.judgeSeries(ctx, out, bases, head)
	}
	for _, base := range withBase {
		if len(withHead) == 0 && !base.fellBack && q.judges(base.series) {
			out.lacks(base, nil, "base has it and head does not")
		}
	}
	return out, ctx.Err()
}

func (out *outcome) lacks(s *split, sizes []model.Size, reason string) {
	cell := cellOf(s.series, reason)
	cell.Sizes = sizes
	missing := absence{Cell: cell, series: s.series}
	if len(s.head) == 0 {
		missing.last = s.base[len(s.base)-1].Time
	}
	out.missing = append(out.missing, missing)
}

func (q *question) split(h *history) *split {
	s := &split{history: h}
	inHead := h.picked(q.head)
	for _, i := range inHead {
		s.head = append(s.head, h.curves[i])
	}
	for choice, base := range q.basesFor(h.series.System) {
		for _, i := range h.picked(base) {
			if _, isHead := slices.BinarySearch(inHead, i); !isHead {
				s.base = append(s.base, h.curves[i])
			}
		}
		if s.baseSide, s.fellBack = base, choice > 0; len(s.base) > 0 || len(s.head) == 0 {
			break
		}
	}
	return s
}

// picked returns the indexes of the curves that a side picks.
func (h *history) picked(s *side) (indexes []int) {
	byContext := s.files == nil && s.selector.Since.IsZero() && s.selector.Until.IsZero() && !namedKeys(s.selector)["run"]
	picks := false
	for i := range h.curves {
		if i == 0 || !byContext || h.curves[i].Context != h.curves[i-1].Context {
			picks = s.picks(subjectOf(h.series, h.curves[i].Origin), h.setting)
		}
		if picks {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (q *question) cohorts(curves []model.Curve) []*cohort {
	if q.comparesFiles() {
		return absorbUnstated(cohorts(Launches(curves)))
	}
	return cohorts(Launches(curves))
}

func (q *question) judgeSeries(ctx context.Context, out *outcome, bases []*split, head *split) {
	heads := q.cohorts(head.head)
	judged := map[*cohort]bool{}
	for _, base := range bases {
		if !q.judges(head.series) {
			break
		}
		candidates := q.cohorts(base.base)
		pairs := pairUp(candidates, heads, q.ignored, q.crossesMPIs())
		out.notes = append(out.notes, q.skippedBases(candidates, pairs)...)
		for _, p := range pairs {
			if q.sinceLastChange {
				p.base = q.sinceChange(ctx, base, p.base)
			}
			t := q.try(base, head, p)
			out.trials, out.usedBases, judged[p.head] = append(out.trials, t), append(out.usedBases, base.baseSide), true
			if len(t.lacking) > 0 {
				out.lacks(head, t.lacking, "head lacks these sizes")
			}
			q.checkFloors(out, t, head, p.head)
		}
	}
	if len(judged) == 0 && q.judges(head.series) {
		out.fresh = append(out.fresh, cellOf(head.series, "head has it and base does not"))
		if len(head.base) > 0 {
			out.lacks(head, nil, "base and head ran it under different MPI implementations")
		}
	}
	for _, c := range heads {
		if judged[c] {
			continue
		}
		if len(judged) > 0 {
			out.notes = append(out.notes, fmt.Sprintf("Head's launches under %s were skipped where base has none like them.", describeStack(c.stack)))
		}
		if len(q.rules().FloorsFor(head.series)) > 0 {
			t := q.describeAlone(head, c)
			out.trials = append(out.trials, t)
			q.checkFloors(out, t, head, c)
		}
	}
}

// skippedBases names the stacks that only base ran. The main line has many old
// ones, so there it names only another MPI.
func (q *question) skippedBases(bases []*cohort, pairs []pair) (notes []string) {
	for _, base := range bases {
		covered := slices.ContainsFunc(pairs, func(p pair) bool {
			return p.base == base || (q.sinceLastChange || len(p.alsoChanged) > 0) && !otherMPI(p.base.stack, base.stack)
		})
		if covered || len(pairs) == 0 {
			continue
		}
		name := describeStack(base.stack)
		if mpi := model.MPIOf(base.stack); q.sinceLastChange {
			name = model.ComponentTitle(mpi)
		}
		notes = append(notes, fmt.Sprintf("Base's launches under %s were skipped where head has none like them.", name))
	}
	return slices.Compact(notes)
}

// crossesMPIs reports whether the user asked to compare implementations.
func (q *question) crossesMPIs() bool {
	isMPI := func(term model.Term) bool { return model.IsMPI(term.Key[len("stack."):]) }
	return q.comparesFiles() || slices.ContainsFunc(components(q.Base), isMPI) || slices.ContainsFunc(components(q.Head), isMPI)
}

// sinceChange drops the launches that precede the last change point among them.
// A cohort has one stack, so a step that came with a version is already behind it.
func (q *question) sinceChange(ctx context.Context, base *split, c *cohort) *cohort {
	found, err := findSteps(ctx, base.series, c.launches, q.Options)
	if err != nil || len(found) == 0 {
		return c
	}
	return &cohort{c.stack, c.launches[found[len(found)-1].at:]}
}

func describeStack(stack map[string]string) string {
	if len(stack) == 0 {
		return "no stated versions"
	}
	return model.DescribeStack(stack)
}
