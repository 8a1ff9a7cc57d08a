package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// MatrixRequest asks for a matrix. Head, if given, narrows the runs. Base may name
// the base cell's row, its column or both; the oldest are the default.
type MatrixRequest struct {
	Request
	// Rows and Columns are full keys, such as "stack.ucx" or "label.mode".
	Rows, Columns string
}

const mostCells = 2500

// Matrix judges each combination of two keys' values against a base cell, and
// says which of the two keys each regression follows.
// Alpha holds for the whole: the cells share one half, and the attributions the other.
func Matrix(ctx context.Context, source Source, request MatrixRequest) (*model.Matrix, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	source = narrow(source, request.Request)
	l := &layout{MatrixRequest: request, filter: request.Head.Without(request.Rows).Without(request.Columns), launches: map[place]int{}}
	for _, term := range request.Base.Without(request.Rows).Without(request.Columns).Terms {
		l.filter = l.filter.With(term.Key, term.Value)
	}
	var err error
	if l.seen, err = survey(ctx, source, l.filter.With(request.Rows, "").With(request.Columns, "")); err != nil {
		return nil, err
	}
	if err := l.arrange(); err != nil {
		return nil, err
	}
	result := &model.Matrix{
		Verdict: model.Inconclusive, RowKey: request.Rows, ColumnKey: request.Columns, Rows: l.values[0], Columns: l.values[1],
		ThresholdPct: request.threshold(), Alpha: request.alpha(),
		Cells: []model.MatrixCell{}, Attributions: []model.Attribution{}, Notes: []string{},
	}
	if len(l.ran) == 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("No main-line run states both %s and %s. %s", request.Rows, request.Columns, whatExists(l.seen, l.filter.With(request.Rows, "?").With(request.Columns, "?"))))
		return result, nil
	}
	cells, err := l.compareCells(ctx, source)
	if err != nil {
		return nil, err
	}
	if result.Attributions, err = l.attribute(ctx, source, cells); err != nil {
		return nil, err
	}
	l.fill(result, cells)
	return result, nil
}

func (r MatrixRequest) validate() error {
	for _, key := range []string{r.Rows, r.Columns} {
		if full, err := model.SelectorKey(key); err != nil || full != key || key != "system" && !strings.Contains(key, ".") {
			return model.Errorf(model.ErrInvalid, "a matrix cannot have %q as an axis; give rows and columns, each a component, label.KEY, param.KEY, info.KEY or system", key)
		}
	}
	if r.Rows == r.Columns {
		return model.Errorf(model.ErrInvalid, "rows and columns are both %s; name two different keys", r.Rows)
	}
	return r.Request.validate()
}

// place is a cell's row and column, so that code can run along either axis.
type place [2]int

// move is a comparison of one cell with another.
type move struct{ from, to place }

type layout struct {
	MatrixRequest
	filter    model.Selector
	eligible  *lineage.Selection
	seen      []lineage.Sighting
	sightings index[lineage.Sighting]
	values    [2][]string
	index     [2]map[string]int
	ran       map[place]bool
	launches  map[place]int
	base      place
	// crossed says whether an axis' values are held to one another.
	// Rank counts or systems are not, unless the base names one or there is a default.
	crossed [2]bool
	// cellAlpha is each cell's share of alpha.
	cellAlpha float64
}

// isOrdered reports whether an axis is a history. Only versions are.
func (l *layout) isOrdered(axis int) bool { return strings.HasPrefix(l.key(axis), "stack.") }

// placeOf returns a subject's cell. A label may be unset by design, but a version that is not stated has no place.
func (l *layout) placeOf(subject model.Subject) (at place, placed bool) {
	for axis := range 2 {
		if at[axis], placed = l.index[axis][lineage.Spelling(l.key(axis), subject.Value(l.key(axis)))]; !placed {
			break
		}
	}
	return at, placed
}

func (l *layout) key(axis int) string { return [2]string{l.Rows, l.Columns}[axis] }

func (l *layout) selector(at place) model.Selector {
	return l.filter.With(l.Rows, l.values[0][at[0]]).With(l.Columns, l.values[1][at[1]])
}

// arrange finds the rows, the columns, the cells that ran and the base.
func (l *layout) arrange() error {
	l.sightings = index[lineage.Sighting]{items: l.seen, subject: func(one lineage.Sighting) model.Subject { return one.Subject }}
	l.eligible = lineage.NewSelection(l.filter, l.MainLine).Settle(l.seen, nil)
	counts := func(one lineage.Sighting) bool {
		isUnstated := func(axis int) bool { return l.isOrdered(axis) && one.Value(l.key(axis)) == "" }
		return !isUnstated(0) && !isUnstated(1) && l.eligible.Picks(one)
	}
	for axis := range 2 {
		key := l.key(axis)
		l.values[axis] = append([]string{}, lineage.Values(l.seen, key, counts)...)
		hasDefault := slices.ContainsFunc(l.seen, func(one lineage.Sighting) bool { return one.Value(key) == "" && counts(one) })
		if hasDefault {
			l.values[axis] = slices.Insert(l.values[axis], 0, "")
		}
		_, isNamed := l.Base.Value(key)
		l.crossed[axis], l.index[axis] = l.isOrdered(axis) || isNamed || hasDefault, map[string]int{}
		for i, value := range l.values[axis] {
			l.index[axis][value] = i
		}
	}
	if !l.crossed[0] && !l.crossed[1] {
		l.crossed = [2]bool{true, true}
	}
	if cells := len(l.values[0]) * len(l.values[1]); cells > mostCells {
		return model.Errorf(model.ErrInvalid, "the matrix would have %d cells, and the limit is %d; narrow it by system, or with since= in head", cells, mostCells)
	}
	l.ran = map[place]bool{}
	for _, one := range l.seen {
		if at, placed := l.placeOf(one.Subject); placed && counts(one) {
			l.ran[at] = true
		}
	}
	for _, at := range l.places() {
		if l.ran[at] && l.canBeBase(at) {
			l.base = at
			return nil
		}
	}
	if len(l.ran) > 0 {
		return model.Errorf(model.ErrInvalid, "no cell that ran matches the base %q. %s", l.Base, whatExists(l.seen, l.Base))
	}
	return nil
}

func (l *layout) canBeBase(at place) bool {
	for axis := range 2 {
		if value, named := l.Base.Value(l.key(axis)); named && !(model.Term{Key: l.key(axis), Value: value}).Accepts(l.values[axis][at[axis]]) {
			return false
		}
	}
	return true
}

func (l *layout) places() (all []place) {
	for row := range l.values[0] {
		for column := range l.values[1] {
			all = append(all, place{row, column})
		}
	}
	return all
}

// line lists the cells that ran along an axis, where the other axis has one value.
func (l *layout) line(axis, other int) (cells []place) {
	for i := range l.values[axis] {
		var at place
		if at[axis], at[1-axis] = i, other; l.ran[at] {
			cells = append(cells, at)
		}
	}
	return cells
}

// baseOf returns the cell that another is held to: the base or, beside an axis that is not crossed, the first of its own line.
func (l *layout) baseOf(at place) place {
	for axis := range 2 {
		if l.crossed[axis] {
			continue
		}
		line := l.line(1-axis, at[axis])
		if i := slices.IndexFunc(line, l.canBeBase); i >= 0 {
			return line[i]
		}
		return at
	}
	return l.base
}

// compareCells compares each cell with its base, at Bonferroni's share of half of alpha.
func (l *layout) compareCells(ctx context.Context, source Source) (map[move]*model.Comparison, error) {
	var moves []move
	for _, at := range l.places() {
		if base := l.baseOf(at); l.ran[at] && at != base {
			moves = append(moves, move{base, at})
		}
	}
	request := l.Request
	request.Alpha = l.alpha() / 2 / float64(max(len(moves), 1))
	l.cellAlpha = request.Alpha
	return l.ask(ctx, source, request, moves, false)
}

// ask compares the cells of some moves.
func (l *layout) ask(ctx context.Context, source Source, request Request, moves []move, allPoints bool) (map[move]*model.Comparison, error) {
	if len(moves) == 0 {
		return nil, nil
	}
	var questions []*question
	for _, m := range moves {
		request.Base, request.Head, request.Expect = l.selector(m.from), l.selector(m.to), nil
		s := l.scopeOf(m.from, m.to)
		q, err := newQuestion(request, l.sightings.within(s))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		q.brief, q.allPoints, q.scope, questions = true, allPoints, s, append(questions, q)
	}
	answers, err := answerAll(ctx, source, questions)
	byMove := map[move]*model.Comparison{}
	for i, answer := range answers {
		byMove[moves[i]] = answer
	}
	return byMove, err
}

func (l *layout) scopeOf(places ...place) *scope {
	s := &scope{keys: [2]string{l.Rows, l.Columns}}
	for _, at := range places {
		s.cells = append(s.cells, keyOf(s.keys, [2]string{l.values[0][at[0]], l.values[1][at[1]]}))
	}
	return s
}

func (l *layout) named(at place) model.MatrixPlace {
	return model.MatrixPlace{Row: l.values[0][at[0]], Column: l.values[1][at[1]]}
}

func (l *layout) fill(result *model.Matrix, answers map[move]*model.Comparison) {
	base := l.selector(l.base)
	for axis := range 2 {
		if !l.crossed[axis] && len(l.values[axis]) > 1 {
			base = base.Without(l.key(axis))
			note := "The values of %s have no order, so each has a base of its own. To compare across them, name one in the base."
			result.Notes = append(result.Notes, fmt.Sprintf(note, l.key(axis)))
		}
	}
	result.Base = base.String()
	switch {
	case len(result.Attributions) > 0:
		result.Verdict = model.Regression
	case len(answers) > 0:
		result.Verdict = model.Pass
	default:
		result.Notes = append(result.Notes, "No cell has another to be compared with.")
	}
	for _, at := range l.places() {
		from := l.baseOf(at)
		cell := model.MatrixCell{MatrixPlace: l.named(at), Launches: l.launches[at], IsBase: l.ran[at] && at == from, Reasons: []string{}}
		if answer := answers[move{from, at}]; answer != nil {
			cell.Verdict, cell.Reasons = answer.Verdict, answer.Reasons
			cell.Worst, cell.MediansPct = mostChanged(answer)
			cell.Base, cell.Head, cell.Alpha = l.selector(from).String(), l.selector(at).String(), l.cellAlpha
			cell.DetectablePct, result.DetectablePct = answer.DetectablePct, larger(result.DetectablePct, answer.DetectablePct)
			if severity(cell.Verdict) > severity(result.Verdict) {
				result.Verdict = cell.Verdict
			}
		}
		result.Cells = append(result.Cells, cell)
	}
}

// mostChanged picks the series whose band says most: a firm slowdown, else a provisional one, else a speed-up.
func mostChanged(answer *model.Comparison) (worst *model.AffectedSeries, mediansPct *float64) {
	for _, s := range answer.Series {
		candidate := affected(s)
		if len(s.Bands) > 0 && (worst == nil || model.CompareLeads(s.Better, s.Bands, worst.Better, worst.Bands) < 0) {
			worst, mediansPct = &candidate, s.MediansPct(candidate.Bands[0])
		}
	}
	return worst, mediansPct
}

func affected(s model.SeriesComparison) model.AffectedSeries {
	return model.AffectedSeries{Series: s.Series, Stack: s.Stack, Bands: model.RankBands(s.Better, s.Bands)}
}
