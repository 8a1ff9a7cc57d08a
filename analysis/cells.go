package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// reportCells lists what only one side measured.
func (q *question) reportCells(result *model.Comparison, all *outcome) {
	failed, notes := q.judgeFailures(all)
	result.Notes = append(result.Notes, notes...)
	missing, notes := q.excuse(all, failed)
	result.Notes = append(result.Notes, notes...)
	result.New = tidyCells(all.fresh)
	result.Notes = append(result.Notes, newLabelNotes(result.New, all.presences)...)
	var failedCells []model.Cell
	listed := map[failureSetting]bool{}
	for _, failure := range slices.Backward(failed) {
		setting := settingOf(failure)
		if listed[setting] {
			continue
		}
		listed[setting] = true
		failedCells = append(failedCells, model.Cell{
			System: failure.System, Benchmark: failure.Benchmark, Params: model.OrEmpty(failure.Params), Labels: model.OrEmpty(failure.Labels),
			Reason: failure.Reason, Run: q.runID(failure.Run),
		})
	}
	result.Failed = tidyCells(failedCells)
	result.Missing = append(tidyCells(missing), q.unmetExpectations(all.headValues, slices.Concat(missing, result.Failed))...)
}

func (q *question) runID(id string) string {
	if q.comparesFiles() {
		return q.realIDs[id]
	}
	return id
}

// tidyCells sorts cells, and joins those that name the same one.
func tidyCells(cells []model.Cell) []model.Cell {
	byName := map[string]model.Cell{}
	for _, cell := range cells {
		name := strings.Join([]string{cell.System, model.DescribeSettings(cell.Labels), cell.Benchmark, model.DescribeSettings(cell.Params)}, "\x00")
		if known, twice := byName[name]; twice {
			known.Sizes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(known.Sizes, cell.Sizes))))
			cell = known
		}
		byName[name] = cell
	}
	tidy := make([]model.Cell, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		tidy = append(tidy, byName[name])
	}
	return tidy
}

// mostLabelNotes bounds the notes, and the search for each, where every job has a label of its own.
const mostLabelNotes = 20

// newLabelNotes explains new cells that base has under other labels, the usual
// reason for a gate that suddenly has nothing to compare with.
func newLabelNotes(fresh []model.Cell, presences []presence) []string {
	type benchmark struct {
		system, name string
		params       uint64
	}
	inBase := map[benchmark][]map[string]string{}
	for _, p := range presences {
		if key := (benchmark{p.series.System, p.series.Benchmark, lineage.Digest(p.series.Params)}); p.inBase {
			inBase[key] = append(inBase[key], p.series.Labels)
		}
	}
	affected, inTheWay, noted := map[string][]string{}, map[string]string{}, map[uint64]bool{}
	for _, cell := range fresh {
		known := inBase[benchmark{cell.System, cell.Benchmark, lineage.Digest(cell.Params)}]
		labels := lineage.Digest(cell.Labels)
		if len(known) == 0 || len(noted) == mostLabelNotes && !noted[labels] {
			continue
		}
		nearest := slices.MinFunc(known, func(a, b map[string]string) int {
			return cmp.Compare(len(lineage.DifferingKeys(a, cell.Labels)), len(lineage.DifferingKeys(b, cell.Labels)))
		})
		var changes, keys []string
		for _, key := range lineage.DifferingKeys(nearest, cell.Labels) {
			keys = append(keys, "label."+key)
			changes = append(changes, fmt.Sprintf("label.%s=%s (base: %s)", key, cell.Labels[key], cmp.Or(nearest[key], "not set")))
		}
		if text := strings.Join(changes, ", "); text != "" && !slices.Contains(affected[text], cell.Benchmark) {
			affected[text], inTheWay[text] = append(affected[text], cell.Benchmark), strings.Join(keys, ",")
			noted[labels] = true
		}
	}
	var notes []string
	for _, text := range slices.Sorted(maps.Keys(affected)) {
		notes = append(notes, fmt.Sprintf("In head, %s starts a new series of %s, which has no base. To compare across a label, leave it out of pairing with --ignore %s, or on a page with ignore=%[3]s.",
			text, listLast(affected[text]), inTheWay[text]))
	}
	return notes
}

const mostExpected = 10_000

func validateExpect(expect map[string][]string) error {
	combinations := 1
	for key, values := range expect {
		if full, err := model.SelectorKey(key); key != "benchmark" && (err != nil || full != key) {
			return model.Errorf(model.ErrInvalid, "cannot expect %q; use label.KEY, param.KEY, stack.NAME, info.KEY, system or benchmark", key)
		}
		if len(values) == 0 {
			return model.Errorf(model.ErrInvalid, "no value is expected of %s; list some, as in label.llvm=11,12,13", key)
		}
		if combinations *= len(values); combinations > mostExpected {
			return model.Errorf(model.ErrInvalid, "over %d combinations are expected; expect fewer keys or values", mostExpected)
		}
	}
	return nil
}

// isBenchmarkKey allows for selectors, which read a bare "benchmark" as a component.
func isBenchmarkKey(key string) bool { return key == "benchmark" || key == "stack.benchmark" }

// expectedValues lists the combinations of expected keys that a series' head has.
func (q *question) expectedValues(s *split) (combinations [][]string) {
	keys := slices.Sorted(maps.Keys(q.Expect))
	if len(keys) == 0 {
		return nil
	}
	for _, curve := range s.head {
		values := make([]string, len(keys))
		for i, key := range keys {
			if values[i] = s.series.Subject(curve.Origin).Value(key); isBenchmarkKey(key) {
				values[i] = s.series.Benchmark
			}
		}
		combinations = append(combinations, values)
	}
	return slices.CompactFunc(combinations, slices.Equal)
}

// unmetExpectations lists the expected combinations that head lacks, unless they are named already.
func (q *question) unmetExpectations(present [][]string, named []model.Cell) (unmet []model.Cell) {
	keys := slices.Sorted(maps.Keys(q.Expect))
	var walk func(chosen []model.Term, present [][]string)
	walk = func(chosen []model.Term, present [][]string) {
		if depth := len(chosen); depth < len(keys) {
			for _, value := range slices.Compact(slices.Sorted(slices.Values(q.Expect[keys[depth]]))) {
				term := model.Term{Key: keys[depth], Value: value}
				walk(append(slices.Clip(chosen), term), slices.DeleteFunc(slices.Clone(present), func(values []string) bool { return !term.Accepts(values[depth]) }))
			}
		} else if len(present) == 0 && !slices.ContainsFunc(named, func(cell model.Cell) bool { return cellMeets(cell, chosen) }) {
			unmet = append(unmet, q.expectedCell(chosen))
		}
	}
	if len(keys) > 0 {
		walk(nil, present)
	}
	return unmet
}

func cellMeets(cell model.Cell, terms []model.Term) bool {
	subject := model.Subject{System: cell.System, Labels: cell.Labels, Params: cell.Params}
	return !slices.ContainsFunc(terms, func(term model.Term) bool {
		if isBenchmarkKey(term.Key) {
			return term.Value != cell.Benchmark
		}
		return !term.Accepts(subject.Value(term.Key))
	})
}

func (q *question) expectedCell(terms []model.Term) model.Cell {
	cell := model.Cell{System: q.System, Benchmark: q.Benchmark, Params: map[string]string{}, Labels: map[string]string{}}
	var others model.Selector
	for _, term := range terms {
		switch kind, name, _ := strings.Cut(term.Key, "."); {
		case isBenchmarkKey(term.Key):
			cell.Benchmark = term.Value
		case kind == "system":
			cell.System = term.Value
		case kind == "label":
			cell.Labels[name] = term.Value
		case kind == "param":
			cell.Params[name] = term.Value
		default:
			others = others.With(term.Key, term.Value)
		}
	}
	if cell.Reason = "expected, and head does not have it"; !others.IsZero() {
		cell.Reason = fmt.Sprintf("expected with %s, and head does not have it", others)
	}
	return cell
}
