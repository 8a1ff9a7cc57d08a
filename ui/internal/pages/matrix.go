package pages

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
)

const maxAxisCandidates = 16

type matrixPage struct {
	RowKeys, ColumnKeys []choice
	Systems, Benchmarks []choice
	// Kept are the parameters that choosing another base must not lose.
	Kept url.Values
	*model.Matrix
	Bases    []choice
	Grid     []matrixRow
	Causes   []cause
	Findings []findingCard
	// Lacking is set where there are not two keys to lay out.
	Lacking bool
}

type matrixRow struct {
	Label string
	Cells []matrixCell
}

type matrixCell struct{ Class, Word, Detail, Where, Link string }

type cause struct{ Summary, Link string }

func (v *visit) matrix() error {
	c, err := v.catalogue()
	if err != nil {
		return err
	}
	c.addSettings("param.", func(s *model.SeriesSummary) map[string]string { return s.Params })
	keys := slices.DeleteFunc(slices.Clone(c.keys), func(key string) bool { return key == "branch" })
	rows, columns := c.usualAxes(keys, v.query.Get("rows"), v.query.Get("columns"))
	page := matrixPage{
		RowKeys: keyChoices(keys, rows), ColumnKeys: keyChoices(keys, columns),
		Benchmarks: benchmarkChoices(c.all, v.query.Get("benchmark")), Lacking: rows == "" || columns == "",
	}
	if page.Systems, err = v.systemChoices(); err != nil {
		return err
	}
	if page.Lacking {
		return v.render("matrix", "Matrix", page)
	}

	asked := edited(v.query, []string{"rows", rows, "columns", columns})
	request, err := query.ParseMatrix(asked)
	if err == nil {
		page.Matrix, err = v.view.Matrix(v.ctx, request)
	}
	if err != nil {
		v.refuse(err)
		return v.render("matrix", "Matrix", page)
	}
	page.Kept = edited(asked, []string{"base", ""})
	v.layOutMatrix(&page)
	related, err := v.related(request.System, func(finding *model.Finding) bool {
		return slices.ContainsFunc(page.Attributions, func(a model.Attribution) bool {
			return len(a.Series) > 0 && a.Series[0].System == finding.System && slices.ContainsFunc(finding.Versions, func(step model.VersionChange) bool {
				return "stack."+step.Component == a.Follows && step.To == a.FirstBad
			})
		})
	})
	if err != nil {
		return err
	}
	page.Findings = relatedCards(related)
	return v.render("matrix", words.Key(page.RowKey)+" × "+words.Key(page.ColumnKey), page)
}

// usualAxes fills in what the address leaves open, with the keys that ran in the most combinations.
func (c *catalogue) usualAxes(keys []string, rows, columns string) (string, string) {
	keys, _ = firstOf(keys, maxAxisCandidates)
	bestRows, bestColumns, most := rows, columns, -1
	for _, row := range keys {
		for _, column := range keys {
			if row == column || rows != "" && !sameKey(row, rows) || columns != "" && !sameKey(column, columns) {
				continue
			}
			// Of a pair's two orders, the one with more rows fits a narrow screen.
			if score := c.combinations(row, column)*maxOffered + len(c.values[row]); score > most {
				bestRows, bestColumns, most = shortKey(row), shortKey(column), score
			}
		}
	}
	return bestRows, bestColumns
}

// combinations counts the pairs of values of two components that ran together.
// Settings are not recorded with stacks, so a pair with one counts as two.
func (c *catalogue) combinations(row, column string) int {
	rowComponent, rowIsStack := strings.CutPrefix(row, "stack.")
	columnComponent, columnIsStack := strings.CutPrefix(column, "stack.")
	if !rowIsStack || !columnIsStack {
		return 2
	}
	pairs := map[[2]string]bool{}
	for _, ran := range c.stacks {
		if pair := [2]string{ran.Stack[rowComponent], ran.Stack[columnComponent]}; pair[0] != "" && pair[1] != "" {
			pairs[pair] = true
		}
	}
	return len(pairs)
}

func sameKey(full, written string) bool {
	key, _ := model.SelectorKey(written)
	return key == full
}

func shortKey(key string) string {
	if short := strings.TrimPrefix(key, "stack."); sameKey(key, short) {
		return short
	}
	return key
}

func keyChoices(keys []string, chosen string) []choice {
	var offered []choice
	for _, key := range keys {
		offered = append(offered, choice{shortKey(key), words.Key(key), sameKey(key, chosen)})
	}
	if chosen != "" && !slices.ContainsFunc(offered, func(c choice) bool { return c.Chosen }) {
		offered = append(offered, choice{chosen, words.Key(chosen), true})
	}
	return offered
}

func (v *visit) layOutMatrix(page *matrixPage) {
	narrowing := edited(v.query, []string{"rows", "", "columns", ""})
	comparison := func(base, head string, more ...string) string {
		return v.link("/compare") + queryString(edited(narrowing, append([]string{"base", base, "head", head}, more...)))
	}
	for i, cell := range page.Cells {
		if i%len(page.Columns) == 0 {
			page.Grid = append(page.Grid, matrixRow{Label: valueTitle(cell.Row)})
		}
		shown, row := cellOf(cell), &page.Grid[len(page.Grid)-1]
		if cell.Head != "" {
			shown.Link = comparison(cell.Base, cell.Head, "alpha", strconv.FormatFloat(cell.Alpha, 'g', -1, 64))
		}
		row.Cells = append(row.Cells, shown)
		if cell.Launches > 0 {
			place := model.Selector{}.With(page.RowKey, cell.Row).With(page.ColumnKey, cell.Column).String()
			page.Bases = append(page.Bases, choice{place, selectorTitle(place), place == page.Base})
		}
	}
	if !slices.ContainsFunc(page.Bases, func(c choice) bool { return c.Chosen }) {
		page.Bases = slices.Insert(page.Bases, 0, choice{page.Base, selectorTitle(page.Base), true})
	}
	for _, attribution := range page.Attributions {
		page.Causes = append(page.Causes, cause{attribution.Summary, comparison(attribution.Base, attribution.Head, "system", cmp.Or(attribution.System, v.query.Get("system")))})
	}
}

// reasonTitles words the reasons whose names do not speak for themselves.
var reasonTitles = map[string]string{
	model.ReasonFloor:       "misses a floor",
	model.ReasonFailed:      "a benchmark fails",
	model.ReasonMissing:     "lacks results that base has",
	model.ReasonInsensitive: "too noisy to tell",
}

func cellOf(cell model.MatrixCell) matrixCell {
	launches := words.Count(cell.Launches, "launch", "launches")
	switch {
	case cell.IsBase:
		return matrixCell{Class: "origin", Word: "Base", Where: launches}
	case cell.Verdict == "":
		return matrixCell{Class: "vacant", Word: "Not run"}
	}
	shown := matrixCell{Class: string(cell.Verdict), Word: capital(string(cell.Verdict)), Where: launches}
	if cell.Verdict != model.Pass {
		var reasons []string
		for _, reason := range cell.Reasons {
			reasons = append(reasons, cmp.Or(reasonTitles[reason], strings.ReplaceAll(reason, "_", " ")))
		}
		shown.Detail = strings.Join(reasons, "; ")
	}
	if worst := cell.Worst; worst != nil && len(worst.Bands) > 0 && !worst.Bands[0].Provisional &&
		(cell.Verdict == model.Pass || worst.Bands[0].Kind == model.Worse) {
		shown.Detail = clip(40, worst.Benchmark) + " " + words.Change(&worst.Series, worst.Bands[0])
		shown.Where = cmp.Or(words.Sizes(worst.Axis, worst.Bands[0].From, worst.Bands[0].To), launches)
	}
	return shown
}
