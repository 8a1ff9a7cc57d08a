package analysis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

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
func Matrix(ctx context.Context, source Source, request MatrixRequest) (*model.Matrix, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	source = narrow(source, request.Request)
	l := &layout{MatrixRequest: request, filter: request.Head.Without(request.Rows).Without(request.Columns), answers: map[move]*model.Comparison{}}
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
	result.Base = l.selector(l.base).String()
	cells, err := l.compareAll(ctx, source)
	if err != nil {
		return nil, err
	}
	result.Attributions = l.attribute(cells)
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
	filter model.Selector
	seen   []sighting
	values [2][]string
	ran    map[place]bool
	base   place
	// answers are those of the moves along one axis, which share alpha.
	answers     map[move]*model.Comparison
	comparisons int
}

func (l *layout) key(axis int) string { return [2]string{l.Rows, l.Columns}[axis] }

func (l *layout) selector(at place) model.Selector {
	return l.filter.With(l.Rows, l.values[0][at[0]]).With(l.Columns, l.values[1][at[1]])
}

// arrange finds the rows, the columns, the cells that ran and the base.
func (l *layout) arrange() error {
	eligible := newSide(l.filter, l.MainLine).settle(l.seen, nil)
	counts := func(one *sighting) bool {
		for axis := range 2 {
			// A label may be unset by design, but a version that is not stated has no place in an order.
			if strings.HasPrefix(l.key(axis), "stack.") && one.Value(l.key(axis)) == "" {
				return false
			}
		}
		return eligible.picks(one.Subject, one.setting)
	}
	var index [2]map[string]int
	for axis := range 2 {
		first := firstSeen(l.seen, l.key(axis), counts)
		_, unset := first[""]
		delete(first, "")
		if l.values[axis] = model.OrderVersions(first); unset {
			l.values[axis] = slices.Insert(l.values[axis], 0, "")
		}
		index[axis] = map[string]int{}
		for i, value := range l.values[axis] {
			index[axis][model.TrimTag(value)] = i
		}
	}
	if cells := len(l.values[0]) * len(l.values[1]); cells > mostCells {
		return model.Errorf(model.ErrInvalid, "the matrix would have %d cells, and the limit is %d; narrow it by system, or with since= in head", cells, mostCells)
	}
	l.ran = map[place]bool{}
	for i := range l.seen {
		if one := &l.seen[i]; counts(one) {
			l.ran[place{index[0][model.TrimTag(one.Value(l.Rows))], index[1][model.TrimTag(one.Value(l.Columns))]}] = true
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

// compareAll compares each cell with the base cell, and along each line with
// its predecessor and with the line's first.
func (l *layout) compareAll(ctx context.Context, source Source) (map[place]*model.Comparison, error) {
	var toCells, alongLines []move
	for _, at := range l.places() {
		if l.ran[at] && at != l.base {
			toCells = append(toCells, move{l.base, at})
		}
	}
	for axis := range 2 {
		for other := range l.values[1-axis] {
			line := l.line(axis, other)
			for i := 1; i < len(line); i++ {
				if alongLines = append(alongLines, move{line[i-1], line[i]}); i > 1 {
					alongLines = append(alongLines, move{line[0], line[i]})
				}
			}
		}
	}
	l.comparisons = len(alongLines)
	answers, err := l.ask(ctx, source, toCells, alongLines)
	if err != nil {
		return nil, err
	}
	cells := map[place]*model.Comparison{}
	for i, m := range toCells {
		cells[m.to] = answers[i]
	}
	_, err = l.ask(ctx, source, nil, l.recoveries())
	return cells, err
}

// ask answers moves that have alpha to themselves, and records those that share it.
func (l *layout) ask(ctx context.Context, source Source, alone, sharing []move) ([]*model.Comparison, error) {
	var questions []*question
	for i, m := range slices.Concat(alone, sharing) {
		request := l.Request
		request.Base, request.Head, request.Expect = l.selector(m.from), l.selector(m.to), nil
		q, err := newQuestion(request, l.seen)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if q.brief = true; i >= len(alone) {
			q.comparisons = l.comparisons
		}
		questions = append(questions, q)
	}
	if len(questions) == 0 {
		return nil, nil
	}
	answers, err := answerAll(ctx, source, questions)
	if err != nil {
		return nil, err
	}
	for i, m := range sharing {
		l.answers[m] = answers[len(alone)+i]
	}
	return answers[:len(alone)], nil
}

func (l *layout) named(at place) model.MatrixPlace {
	return model.MatrixPlace{Row: l.values[0][at[0]], Column: l.values[1][at[1]]}
}

func (l *layout) fill(result *model.Matrix, answers map[place]*model.Comparison) {
	launches := map[place]int{}
	count := func(m move, answer *model.Comparison) {
		for _, s := range answer.Series {
			launches[m.from], launches[m.to] = max(launches[m.from], s.BaseLaunches), max(launches[m.to], s.HeadLaunches)
		}
	}
	for at, answer := range answers {
		count(move{l.base, at}, answer)
	}
	for m, answer := range l.answers {
		count(m, answer)
	}
	if len(answers) == 0 {
		result.Notes = append(result.Notes, "Only one cell has run, so there is nothing to compare it with.")
	} else if result.Verdict = model.Pass; len(result.Attributions) > 0 {
		result.Verdict = model.Regression
	}
	for _, at := range l.places() {
		cell := model.MatrixCell{MatrixPlace: l.named(at), Launches: launches[at], IsBase: at == l.base, Reasons: []string{}}
		if answer := answers[at]; answer != nil {
			cell.Verdict, cell.Reasons, cell.Worst = answer.Verdict, answer.Reasons, mostChanged(answer)
			cell.Base, cell.Head = result.Base, l.selector(at).String()
			if severity(cell.Verdict) > severity(result.Verdict) {
				result.Verdict = cell.Verdict
			}
		}
		result.Cells = append(result.Cells, cell)
	}
}

// mostChanged picks the series whose band says most: a firm slowdown, else a provisional one, else a speed-up.
func mostChanged(answer *model.Comparison) (worst *model.AffectedSeries) {
	for _, s := range answer.Series {
		candidate := affected(s)
		if len(s.Bands) > 0 && (worst == nil || tellingFirst(s.Better, candidate.Bands[0], worst.Better, worst.Bands[0]) < 0) {
			worst = &candidate
		}
	}
	return worst
}

func affected(s model.SeriesComparison) model.AffectedSeries {
	bands := append([]model.Band{}, s.Bands...)
	slices.SortStableFunc(bands, func(a, b model.Band) int { return tellingFirst(s.Better, a, s.Better, b) })
	return model.AffectedSeries{Series: s.Series, Stack: s.Stack, Bands: bands}
}

func tellingFirst(aBetter model.Better, a model.Band, bBetter model.Better, b model.Band) int {
	rank := func(band model.Band) (rank int) {
		if band.Kind != model.Worse {
			rank += 2
		}
		if band.Provisional {
			rank++
		}
		return rank
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(math.Abs(math.Log(b.Slowdown(bBetter))), math.Abs(math.Log(a.Slowdown(aBetter)))))
}
