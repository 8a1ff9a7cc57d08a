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
	// Axes are those of the rows and the columns, as the address names them.
	Axes string
	// Kept are the parameters that the form has no control for.
	Kept url.Values
	*model.Matrix
	Bases        []choice
	ColumnLabels []string
	Grid         []matrixRow
	Causes       []cause
	Findings     []findingCard
	// Lacking is set where there are not two keys to lay out.
	Lacking bool
}

type matrixRow struct {
	Label, Value string
	Cells        []matrixCell
}

type matrixCell struct{ Class, Word, Detail, Where, Medians, Link string }

// HasMedians reports whether a cell gives a second figure, which then needs its reason.
func (p matrixPage) HasMedians() bool {
	return slices.ContainsFunc(p.Grid, func(row matrixRow) bool {
		return slices.ContainsFunc(row.Cells, func(cell matrixCell) bool { return cell.Medians != "" })
	})
}

type cause struct{ Summary, Link string }

func (v *visit) matrix() error {
	c, err := v.catalogue()
	if err != nil {
		return err
	}
	c.addSettings("param.", func(s *model.SeriesSummary) map[string]string { return s.Params })
	keys := slices.DeleteFunc(slices.Clone(c.keys), func(key string) bool { return key == "branch" })
	if v.query.Has("was") {
		return v.redirect(v.link("/matrix") + queryString(c.reconcile(keys, v.query)))
	}
	rows, columns := c.usualAxes(keys, v.query.Get("rows"), v.query.Get("columns"))
	page := matrixPage{
		RowKeys: keyChoices(keys, rows), ColumnKeys: keyChoices(keys, columns),
		Benchmarks: benchmarkChoices(c.all, v.query.Get("benchmark")), Lacking: rows == "" || columns == "",
		Axes: rows + " " + columns, Kept: edited(v.query, "rows", "", "columns", "", "system", "", "benchmark", "", "base", "", "ignore", ""),
	}
	if page.Systems, err = v.systemChoices(); err != nil {
		return err
	}
	if page.Lacking {
		return v.render("matrix", "Matrix", page)
	}

	asked := edited(withPrintedTimes(v.query), "rows", rows, "columns", columns)
	request, err := query.ParseMatrix(asked)
	if err == nil {
		page.Matrix, err = v.view.Matrix(v.ctx, request)
	}
	if err != nil {
		v.refuse(err)
		if base := v.query.Get("base"); base != "" {
			page.Bases = choices("Automatic", nil, base)
		}
		return v.render("matrix", "Matrix", page)
	}
	v.layOutMatrix(&page)
	related, err := v.view.RelatedFindings(v.ctx, request.System, func(finding *model.Finding) bool {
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

// reconcile makes the form's fields agree after one of them has changed.
// Choosing one axis's key for the other swaps them, and what the chosen system or benchmark lacks is left open.
func (c *catalogue) reconcile(keys []string, asked url.Values) url.Values {
	rows, columns := asked.Get("rows"), asked.Get("columns")
	if wasRows, wasColumns, _ := strings.Cut(asked.Get("was"), " "); rows == columns {
		rows, columns = wasColumns, wasRows
	}
	offered := func(axis string) string {
		if slices.ContainsFunc(keys, func(key string) bool { return sameKey(key, axis) }) {
			return axis
		}
		return ""
	}
	rows, columns = c.usualAxes(keys, offered(rows), offered(columns))
	base, _ := model.ParseSelector(asked.Get("base"))
	for _, term := range base.Terms {
		if !sameKey(term.Key, rows) && !sameKey(term.Key, columns) || !slices.ContainsFunc(c.values[term.Key], term.Accepts) {
			base = base.Without(term.Key)
		}
	}
	if len(c.series) == 0 {
		asked = edited(asked, "benchmark", "")
	}
	return edited(asked, "was", "", "rows", rows, "columns", columns, "base", base.String())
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

func (v *visit) layOutMatrix(page *matrixPage) {
	narrowing := edited(v.query, "rows", "", "columns", "")
	comparison := func(base, head string, more ...string) string {
		return v.link("/compare") + queryString(edited(narrowing, append([]string{"base", base, "head", head}, more...)...))
	}
	asked, _ := model.ParseSelector(withPrintedTimes(v.query).Get("base"))
	rows := words.Distinguish(page.Rows, optionLength)
	page.ColumnLabels = words.Distinguish(page.Columns, optionLength)
	for i, cell := range page.Cells {
		if i%len(page.Columns) == 0 {
			page.Grid = append(page.Grid, matrixRow{Label: valueTitle(rows[len(page.Grid)]), Value: cell.Row})
		}
		shown, row := cellOf(cell), &page.Grid[len(page.Grid)-1]
		if cell.Head != "" {
			shown.Link = comparison(cell.Base, cell.Head, "alpha", strconv.FormatFloat(cell.Alpha, 'g', -1, 64))
		}
		row.Cells = append(row.Cells, shown)
		if cell.Launches > 0 {
			place := model.Selector{}.With(page.RowKey, cell.Row).With(page.ColumnKey, cell.Column).String()
			page.Bases = append(page.Bases, choice{place, selectorTitle(place), place == asked.String()})
		}
	}
	page.Bases = page.Bases[max(len(page.Bases)-maxOffered, 0):]
	switch {
	case asked.IsZero():
		page.Bases = slices.Insert(page.Bases, 0, choice{"", "Automatic: " + baseTitle(page.Matrix), true})
	case !slices.ContainsFunc(page.Bases, func(c choice) bool { return c.Chosen }):
		page.Bases = slices.Insert(page.Bases, 0, choice{"", "Automatic", false}, choice{asked.String(), baseTitle(page.Matrix), true})
	default:
		page.Bases = slices.Insert(page.Bases, 0, choice{"", "Automatic", false})
	}
	for _, attribution := range page.Attributions {
		page.Causes = append(page.Causes, cause{attribution.Summary, comparison(attribution.Base, attribution.Head, "system", cmp.Or(attribution.System, v.query.Get("system")))})
	}
}

// baseTitle words a matrix's base, which has a cell for each value of an axis that it leaves out.
func baseTitle(matrix *model.Matrix) string {
	base, _ := model.ParseSelector(matrix.Base)
	title := selectorTitle(matrix.Base)
	for _, key := range []string{matrix.RowKey, matrix.ColumnKey} {
		if _, named := base.Value(key); !named {
			title = words.Join(", ", title, "for each "+words.Key(key))
		}
	}
	return title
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
	if cell.Verdict == model.Pass && cell.DetectablePct != nil {
		shown.Detail = words.Detectable(*cell.DetectablePct)
	}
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
		if cell.MediansPct != nil {
			shown.Medians = words.Change(&worst.Series, model.Band{ChangePct: *cell.MediansPct})
		}
	}
	return shown
}
