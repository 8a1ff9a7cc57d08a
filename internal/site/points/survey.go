package points

import (
	"iter"
	"maps"
	"math"
	"regexp"
	"slices"

	"benchline/internal/model"
)

const (
	maxKeys = 4096
	// sampledRows is how many rows any reader may be relied on to look at before it fixes the columns' types.
	sampledRows = 1000
)

// survey is what the first pass learns. Readers guess the types and the quoting from the
// first rows, and DuckDB fails on a later one that differs. So such rows are moved to the front.
type survey struct {
	keys  map[string]bool
	front []row

	rows int
	// last spares a look at a value that repeats.
	last  map[string]string
	kinds map[columnKind]bool
}

// row is one point of a curve. Its run has no tables.
type row struct {
	run   *model.Run
	curve model.SeriesCurve
}

// curveID tells a curve from all others, and from what a correction makes of it.
type curveID struct {
	run, series        string
	table, corrections int
}

func idOf(run *model.Run, curve model.SeriesCurve) curveID {
	return curveID{run.ID, curve.Series.ID, curve.Table, len(run.Corrections)}
}

type columnKind struct {
	column string
	kind   int
}

// valueKinds are the forms that readers tell apart. A value has the first that it matches, or none.
var valueKinds = []*regexp.Regexp{
	regexp.MustCompile(`"`), regexp.MustCompile(`,`),
	regexp.MustCompile(`^(0|[1-9]\d{0,17})$`), regexp.MustCompile(`^(0|[1-9]\d*)(\.\d*)?([eE][-+]?\d+)?$`),
	regexp.MustCompile(`^(?i:true|false|t|f|yes|no)$`),
	regexp.MustCompile(`^\d{4}-\d\d-\d\d$`), regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d`), regexp.MustCompile(`^\d+:\d\d`),
}

func (r Request) survey(runs iter.Seq2[*model.Run, error]) (*survey, error) {
	s := &survey{keys: map[string]bool{}, last: map[string]string{}, kinds: map[columnKind]bool{}}
	for run, err := range runs {
		if err != nil {
			return nil, err
		}
		for _, curve := range r.curves(run) {
			s.add(run, curve)
		}
		if len(s.keys) > maxKeys {
			return nil, model.Errorf(model.ErrTooLarge, "these runs have more than the limit of %d different keys, and each is a column; export one system or benchmark at a time", maxKeys)
		}
	}
	return s, nil
}

func (s *survey) add(run *model.Run, curve model.SeriesCurve) {
	if len(curve.Sizes) == 0 {
		return
	}
	point := max(0, slices.IndexFunc(curve.Sizes, func(size model.Size) bool { return float64(size) != math.Trunc(float64(size)) }))
	novel := s.isNovel("size", curve.Sizes[point].Number())
	for i, c := range slices.Concat(leadingCells(run, curve), trailingCells(run, curve)) {
		novel = s.isNovel(fixedColumns[i], c.value) || novel
	}
	for key, value := range entries(curve) {
		s.keys[key], novel = true, s.isNovel(key, value) || novel
	}
	if novel && s.rows+point >= sampledRows {
		bare := model.Run{ID: run.ID, Status: run.Status, Excluded: run.Excluded, Corrections: run.Corrections}
		bare.Time = run.Time
		curve.Sizes, curve.Values = []model.Size{curve.Sizes[point]}, []float64{curve.Values[point]}
		s.front = append(s.front, row{&bare, curve})
	} else {
		s.rows += len(curve.Sizes)
	}
}

func (s *survey) isNovel(column, value string) bool {
	if value == "" || s.last[column] == value {
		return false
	}
	kind := columnKind{column, slices.IndexFunc(valueKinds, func(form *regexp.Regexp) bool { return form.MatchString(value) })}
	known := s.kinds[kind]
	s.last[column], s.kinds[kind] = value, true
	return !known
}

func (s *survey) sortedKeys() []string { return slices.Sorted(maps.Keys(s.keys)) }
