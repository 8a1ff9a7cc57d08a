package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"benchline/internal/model"
	"benchline/internal/words"
)

var csvColumns = []string{
	"system", "benchmark", "params", "labels", "stack", "metric", "unit", "verdict", "band", "reason",
	"size", "base", "head", "change_pct", "low_pct", "high_pct", "base_launches", "head_launches", "axis",
}

// writeCSV gives a row to each size of each series, and to each missing, failed or new result.
func writeCSV(out io.Writer, c *model.Comparison) error {
	rows := [][]string{csvColumns}
	add := func(texts, numbers []string) {
		for i, text := range texts {
			texts[i] = words.SpreadsheetText(text)
		}
		row := slices.Concat(texts, numbers)
		rows = append(rows, append(row, make([]string, len(csvColumns)-len(row))...))
	}
	for i := range c.Series {
		s := &c.Series[i]
		params, labels, stack := model.DescribeSettings(s.Params), model.DescribeSettings(s.Labels), model.DescribeSettings(s.Stack)
		for _, point := range s.Points {
			var kind, reason string
			if band, ok := bandAt(s, point.Size); ok && band.Provisional {
				kind = "provisional " + string(band.Kind)
			} else if ok {
				kind = string(band.Kind)
			}
			if band, ok := bandAt(s, point.Size); ok {
				reason = explanationAt(band, point.Size)
			}
			for _, floor := range s.MissedFloors {
				if floor.Size == point.Size {
					reason = words.Floor(&s.Series, floor)
				}
			}
			add([]string{s.System, s.Benchmark, params, labels, stack, s.Metric, s.Unit, string(s.Verdict), kind, reason},
				[]string{
					point.Size.Number(), digits(point.Base), digits(point.Head), digits(pointChange(point)), digits(point.LowPct), digits(point.HighPct),
					strconv.Itoa(s.BaseLaunches), strconv.Itoa(s.HeadLaunches), words.SpreadsheetText(s.Axis.Title()),
				})
		}
	}
	for _, group := range []struct {
		verdict string
		cells   []model.Cell
	}{{"failed", c.Failed}, {"missing", c.Missing}, {"new", c.New}} {
		for _, cell := range group.cells {
			sizes := cell.Sizes
			if len(sizes) == 0 {
				sizes = []model.Size{model.NoSize}
			}
			for _, size := range sizes {
				add([]string{cell.System, cell.Benchmark, model.DescribeSettings(cell.Params), model.DescribeSettings(cell.Labels), "", "", "", group.verdict, "", cell.Reason},
					[]string{size.Number()})
			}
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

func digits(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'g', 10, 64)
}
