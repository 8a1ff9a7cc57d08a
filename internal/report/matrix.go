package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// WriteMatrix renders a matrix in any format.
func WriteMatrix(w io.Writer, m *model.Matrix, options Options) error {
	term := func(key, value string) string { return words.Term(model.Term{Key: key, Value: value}) }
	table := section{Title: words.Key(m.RowKey) + " by " + words.Key(m.ColumnKey), Tone: neutral, Columns: []string{words.Key(m.RowKey)}, brief: 50, headed: true}
	for _, column := range m.Columns {
		table.Columns = append(table.Columns, term(m.ColumnKey, column))
	}
	slower := section{Title: "Slower", Tone: bad, Columns: []string{"Cell", "Change"}, brief: 15}
	verdicts := map[model.Verdict]int{}
	var parts []part
	for i, cell := range m.Cells {
		if i%len(m.Columns) == 0 {
			table.add(term(m.RowKey, cell.Row))
		}
		last := &table.Rows[len(table.Rows)-1]
		last.cells = append(last.cells, cellText(cell))
		if cell.Verdict != "" {
			parts = append(parts, part{term(m.RowKey, cell.Row) + ", " + term(m.ColumnKey, cell.Column), cell.Verdict, cellReason(cell)})
		}
		if verdicts[cell.Verdict]++; cell.Verdict == model.Regression && cell.Worst != nil {
			slower.add(term(m.RowKey, cell.Row)+", "+term(m.ColumnKey, cell.Column), words.Affected(*cell.Worst))
		}
	}
	d := &digest{Comparison: &model.Comparison{Verdict: m.Verdict}, title: verdictTitle(m.Verdict), parts: parts, result: m}
	d.headline = fmt.Sprintf("of %s held to the base, %d regressed and %d are in doubt.",
		words.Count(len(m.Cells)-verdicts[""], "cell", "cells"), verdicts[model.Regression], verdicts[model.Inconclusive])
	if m.Verdict == model.Regression && verdicts[model.Regression] == 0 && len(m.Attributions) > 0 {
		d.headline = "no cell is shown to be slower than the base, but one is slower than another: see the notes."
	} else if m.Verdict == model.Pass {
		d.headline = words.Sentence(words.Join("; ", "no slowdown found in "+words.Count(len(m.Cells)-verdicts[""], "cell", "cells"), blindSpot(m.DetectablePct)))
	}
	d.sections = withRows(table, slower)
	for _, attribution := range m.Attributions {
		d.notes = append(d.notes, attribution.Summary)
	}
	d.notes = append(d.notes, m.Notes...)
	d.facts = []fact{{"Base", m.Base}, {"Test", fmt.Sprintf("threshold %g%%, alpha %g", m.ThresholdPct, m.Alpha)}}
	d.records = func() [][]string { return matrixRecords(m, d.notes) }
	return d.write(w, options)
}

// matrixRecords gives a row to each cell. The notes stand in the first.
func matrixRecords(m *model.Matrix, notes []string) [][]string {
	rows := [][]string{{"row_key", "row", "column_key", "column", "verdict", "reason", "base_name", "matrix_verdict", "notes", "launches", "change_pct", "detectable_pct", "threshold_pct", "alpha"}}
	for _, cell := range m.Cells {
		texts := textCells(m.RowKey, cell.Row, m.ColumnKey, cell.Column, string(cell.Verdict), cellReason(cell), cell.Base, string(m.Verdict), strings.Join(notes, " "))
		var change *float64
		if cell.Worst != nil {
			change = &cell.Worst.Bands[0].ChangePct
		}
		rows, notes = append(rows, append(texts, strconv.Itoa(cell.Launches), digits(change), digits(cell.DetectablePct), digits(&m.ThresholdPct), digits(&m.Alpha))), nil
	}
	return rows
}

// cellReason is cellText for a cell that is read alone.
func cellReason(cell model.MatrixCell) string {
	switch {
	case cell.Verdict == model.Pass:
		return words.Join("; ", "no slowdown found", blindSpot(cell.DetectablePct))
	case slices.Contains(cell.Reasons, model.ReasonSlower) && cell.Worst != nil:
		return words.Affected(*cell.Worst)
	}
	return cmp.Or(strings.ReplaceAll(strings.Join(cell.Reasons, ", "), "_", " "), cellText(cell))
}

func cellText(cell model.MatrixCell) string {
	switch {
	case cell.IsBase:
		return "base"
	case cell.Verdict == "":
		return "no result"
	case slices.Contains(cell.Reasons, model.ReasonFailed):
		return "fails"
	case slices.Contains(cell.Reasons, model.ReasonSlower) && cell.Worst != nil:
		return words.Change(&cell.Worst.Series, cell.Worst.Bands[0])
	}
	return string(cell.Verdict)
}
