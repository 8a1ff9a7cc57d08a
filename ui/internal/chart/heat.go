package chart

import (
	"html/template"
	"strconv"
	"strings"

	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
)

// Heat is any heat map of the pages, as the template "heat" draws it.
type Heat struct {
	// Kind is a class for the style sheet, and Corner names what the rows are.
	Kind, Corner string
	Columns      []HeatColumn
	Rows         []HeatRow
	// Crowded says that cells hold only the sign of their change.
	Crowded bool
	// Omitted counts the older steps of a history that there was no room for.
	Omitted int
	// Scattered names the steps whose launches differ so much that their medians move by chance.
	Scattered []string
}

// Heading heads a row or a column.
type Heading struct {
	Label, Title, Link, Class string
	// Key is the tone of the line that the heading stands for.
	Key string
	// Quiet keeps a link that a control repeats out of the Tab key's way.
	Chosen, Quiet bool
}

// HeatColumn of a history is a step, with the one that it is set against unless it is the first.
type HeatColumn struct {
	Heading
	Step, Reference *query.Step
}

// HeatRow has a size where the rows are sizes.
type HeatRow struct {
	Heading
	Size  model.Size
	Cells []HeatCell
}

// HeatCell has the classes that colour it, its text, a longer description, and what it opens.
type HeatCell struct{ Class, Text, Title, Link string }

// CellsHTML writes the row's cells. Through a template, the thousand of a trend took a third of its page.
// Their links are the site's own paths, so only HTML needs escaping.
func (r HeatRow) CellsHTML() template.HTML {
	escape := template.HTMLEscapeString
	var html strings.Builder
	for _, cell := range r.Cells {
		content := escape(cell.Text)
		if cell.Link != "" {
			content = `<a href="` + escape(cell.Link) + `" tabindex="-1">` + content + "</a>"
		}
		html.WriteString(`<td class="` + escape(cell.Class) + `" title="` + escape(cell.Title) + `">` + content + "</td>")
	}
	return template.HTML(html.String()) //nolint:gosec // every part is escaped above
}

var unmeasured = HeatCell{Class: "gap", Title: "not measured"}

func sizeRow(series *model.Series, size model.Size) HeatRow {
	return HeatRow{Heading: Heading{Label: sizeName(series, size), Quiet: true}, Size: size}
}

func sizeName(series *model.Series, size model.Size) string {
	if size == model.NoSize {
		return series.Metric
	}
	return series.Axis.Format(size)
}

// quartiles is a median with its quartiles.
type quartiles struct{ low, median, high float64 }

// cellAgainst sets one median against another. A change within the spread is only underlined.
func cellAgainst(series *model.Series, now, reference quartiles, referenceName string) HeatCell {
	text, slowdown := words.Against(series, &now.median, &reference.median)
	value := words.Value(now.median, series.Unit)
	if text == "" {
		return HeatCell{Text: value, Title: value}
	}
	cell := HeatCell{Class: words.HeatClass(slowdown), Text: text, Title: value + ", " + text + " against " + referenceName}
	if cell.Class != "" && now.low <= reference.high && now.high >= reference.low {
		cell.Class, cell.Title = cell.Class+" unsure", cell.Title+"; within the spread"
	}
	return cell
}

// PairHeat draws a sweep's pairs, whose cells open their runs.
func PairHeat(pairs words.PairMap, runLink func(id string) string) *Heat {
	heat := &Heat{Kind: "pairs", Corner: "Host", Crowded: pairs.Crowded}
	for _, host := range pairs.Rows {
		row := HeatRow{Heading: Heading{Label: host.Label}}
		if host.Suspect {
			row.Class = "suspect"
		}
		if host.StartsGroup {
			row.Class += " first"
		}
		for i, pair := range host.Cells {
			cell := HeatCell{Class: pair.Class, Text: pair.Text, Title: pair.Title}
			if pairs.Rows[i].StartsGroup {
				cell.Class += " first"
			}
			if pair.Run != "" {
				cell.Link = runLink(pair.Run)
			}
			if pair.Table > 0 {
				cell.Link += "?table=" + strconv.Itoa(pair.Table)
			}
			row.Cells = append(row.Cells, cell)
		}
		heat.Columns, heat.Rows = append(heat.Columns, HeatColumn{Heading: row.Heading}), append(heat.Rows, row)
	}
	return heat
}
