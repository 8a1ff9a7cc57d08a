package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
)

const (
	// maxHeatColumns holds every trend by time, and the newest versions of a longer history.
	maxHeatColumns = 80
	// roomyColumns is how many columns have room for a figure in each cell.
	roomyColumns = 16
)

// depthLimits are the factors of change at which a cell's colour deepens.
var depthLimits = []float64{1.05, 1.10, 1.25, 2}

// Heat is the change of the median at every size and step.
type Heat struct {
	Columns []HeatColumn
	Rows    []HeatRow
	// Crowded says that cells hold only the sign of their change.
	Crowded bool
	// Omitted counts the older steps that there was no room for.
	Omitted int
	// Scattered names the columns whose launches differ so much that their medians move by luck.
	Scattered []string
}

// HeatColumn is a step, with the one that it is set against unless it is the first.
type HeatColumn struct {
	Label, Tick     string
	Step, Reference *query.Step
}

// HeatRow is a size.
type HeatRow struct {
	Size  model.Size
	Label string
	Cells []HeatCell
}

// HeatCell has the classes that colour it, its text, and a longer description.
type HeatCell struct{ Class, Text, Title string }

// Heat sets each step against the first, or against the one before it. It
// returns nil if there are fewer than two steps.
func (h History) Heat(againstPrevious bool) *Heat {
	if len(h.Steps) < 2 {
		return nil
	}
	heat := &Heat{Omitted: max(len(h.Steps)-maxHeatColumns, 0), Crowded: len(h.Steps) > roomyColumns}
	bands := make([][]model.Band, len(h.Steps))
	for _, change := range h.Changes {
		if step := h.stepOf(change.ChangePoint); step > 0 {
			bands[step] = append(bands[step], change.Bands...)
		}
	}
	ticks := h.ticks()
	for i := heat.Omitted; i < len(h.Steps); i++ {
		column := HeatColumn{Label: h.columnLabel(h.Steps[i]), Step: &h.Steps[i]}
		if column.Tick = cmp.Or(ticks[i], column.Label); isScattered(h.Steps[i]) {
			heat.Scattered = append(heat.Scattered, column.Tick)
		}
		if i > 0 && againstPrevious {
			column.Reference = &h.Steps[i-1]
		} else if i > 0 {
			column.Reference = &h.Steps[0]
		}
		heat.Columns = append(heat.Columns, column)
	}
	for s, size := range h.Sizes {
		row := HeatRow{Size: size, Label: h.Series.Axis.Format(size)}
		if size == model.NoSize {
			row.Label = h.Series.Metric
		}
		reference := -1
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
	now := h.Steps[step]
	if now.Median[size] == nil {
		return HeatCell{Class: "gap", Title: "not measured"}
	}
	value := words.Value(*now.Median[size], h.Series.Unit)
	cell := HeatCell{Text: value, Title: value}
	if reference >= 0 && *h.Steps[reference].Median[size] > 0 {
		before := h.Steps[reference]
		band := model.Band{ChangePct: (*now.Median[size] / *before.Median[size] - 1) * 100}
		cell.Text = words.Percent(band.ChangePct)
		cell.Title = fmt.Sprintf("%s, %s against %s", value, cell.Text, h.columnLabel(before))
		cell.Class = heatClass(band.Slowdown(h.Series.Better))
		if cell.Class != "" && *now.Low[size] <= *before.High[size] && *now.High[size] >= *before.Low[size] {
			cell.Class, cell.Title = cell.Class+" unsure", cell.Title+"; within the spread"
		}
	}
	switch {
	case crowded && cell.Class != "":
		cell.Text = string([]rune(cell.Text)[0])
	case crowded:
		cell.Text = ""
	}
	return cell
}

func heatClass(slowdown float64) string {
	depth, _ := slices.BinarySearch(depthLimits, math.Max(slowdown, 1/slowdown))
	switch {
	case depth == 0:
		return ""
	case slowdown > 1:
		return fmt.Sprintf("worse depth%d", depth)
	}
	return fmt.Sprintf("better depth%d", depth)
}
