package chart

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
	"benchline/internal/site/query"
)

const (
	// maxHeatColumns holds every trend by time, and the newest versions of a longer history.
	maxHeatColumns = 80
	// roomyColumns is how many columns have room for a figure in each cell.
	roomyColumns = 16
)

// Heat sets each step against the first, or against the one before it. It
// returns nil if there are fewer than two steps.
func (h History) Heat(againstPrevious bool) *Heat {
	if len(h.Steps) < 2 {
		return nil
	}
	heat := &Heat{Kind: "steps", Corner: h.Series.Axis.Title(), Omitted: max(len(h.Steps)-maxHeatColumns, 0), Crowded: len(h.Steps) > roomyColumns}
	bands := make([][]model.Band, len(h.Steps))
	for _, change := range h.Changes {
		if step := h.stepOf(change.ChangePoint); step > 0 {
			bands[step] = append(bands[step], change.Bands...)
		}
	}
	ticks := h.ticks()
	for i := heat.Omitted; i < len(h.Steps); i++ {
		name := h.columnLabel(h.Steps[i])
		column := HeatColumn{Heading: Heading{Label: cmp.Or(ticks[i], name), Title: name}, Step: &h.Steps[i]}
		if isScattered(h.Steps[i]) {
			heat.Scattered = append(heat.Scattered, column.Label)
		}
		if i > 0 && againstPrevious {
			column.Reference = &h.Steps[i-1]
		} else if i > 0 {
			column.Reference = &h.Steps[0]
		}
		heat.Columns = append(heat.Columns, column)
	}
	for s, size := range h.Sizes {
		row, reference := sizeRow(&h.Series, size), -1
		for i, step := range h.Steps {
			if i >= heat.Omitted {
				cell := h.cell(s, i, reference, heat.Crowded)
				if slices.ContainsFunc(bands[i], func(b model.Band) bool { return !b.Provisional && b.From <= size && size <= b.To }) {
					cell.Class, cell.Title = strings.TrimSuffix(cell.Class, " unsure")+" sure", cell.Title+"; a change point"
				}
				row.Cells = append(row.Cells, cell)
			}
			// A size that older steps lack is set against the first step that has it.
			if step.Median[s] != nil && (againstPrevious || reference < 0) {
				reference = i
			}
		}
		heat.Rows = append(heat.Rows, row)
	}
	return heat
}

// isScattered reports whether, at a quarter of the sizes or more, the middle half of a step's launches spans half as much again.
func isScattered(step query.Step) bool {
	wide := 0
	for i, low := range step.Low {
		if low != nil && *step.High[i] > 1.5**low {
			wide++
		}
	}
	return wide > 0 && 4*wide >= len(step.Low)
}

func (h History) columnLabel(step query.Step) string {
	switch span := h.Steps[len(h.Steps)-1].Last.Sub(h.Steps[0].First); {
	case !h.byTime():
		return step.Version
	case span < 2*time.Hour:
		return step.First.UTC().Format("2 Jan 15:04:05")
	case span < 72*time.Hour:
		return step.First.UTC().Format("2 Jan 15:04")
	case span < 300*24*time.Hour:
		return step.First.UTC().Format("2 Jan")
	}
	return step.First.UTC().Format(time.DateOnly)
}

func (h History) cell(size, step, reference int, crowded bool) HeatCell {
	if h.Steps[step].Median[size] == nil {
		return unmeasured
	}
	at := func(step query.Step) quartiles {
		return quartiles{*step.Low[size], *step.Median[size], *step.High[size]}
	}
	now, before, name := at(h.Steps[step]), quartiles{}, ""
	if reference >= 0 {
		before, name = at(h.Steps[reference]), h.columnLabel(h.Steps[reference])
	}
	cell := cellAgainst(&h.Series, now, before, name)
	switch {
	case !crowded:
	case cell.Class == "":
		cell.Text = ""
	case now.median > before.median:
		cell.Text = "+"
	default:
		cell.Text = "-"
	}
	return cell
}
