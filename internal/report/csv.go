package report

import (
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

var csvColumns = []string{
	"system", "benchmark", "params", "labels", "stack", "metric", "unit", "verdict", "band", "reason",
	"size", "base", "head", "change_pct", "low_pct", "high_pct", "base_launches", "head_launches", "axis",
	"base_name", "head_name", "base_stack", "head_stack", "series_verdict", "comparison_verdict", "threshold_pct", "alpha", "detectable_pct", "notes",
	"base_bus_bandwidth", "head_bus_bandwidth",
}

// comparisonRecords gives a row to each size of each series, and to each missing, failed or new result.
// Each row says what was compared, so that it can be read alone.
func comparisonRecords(c *model.Comparison) [][]string {
	rows := [][]string{csvColumns}
	notes := pendingNotes(c.Notes)
	if c.Diagnosis != nil {
		notes = slices.Concat([]string{c.Diagnosis.Summary}, notes)
	}
	add := func(s *model.SeriesComparison, point model.ComparedPoint, texts, numbers []string) {
		context := []string{
			c.Base, c.Head, model.DescribeSettings(s.BaseStack), model.DescribeSettings(s.HeadStack),
			string(s.Verdict), string(c.Verdict), digits(&c.ThresholdPct), digits(&c.Alpha), digits(s.DetectablePct),
		}
		texts, context = textCells(texts...), append(textCells(context...), notes.take(), digits(point.BaseBusBandwidth), digits(point.HeadBusBandwidth))
		gap := make([]string, len(csvColumns)-len(texts)-len(numbers)-len(context))
		rows = append(rows, slices.Concat(texts, numbers, gap, context))
	}
	for i := range c.Series {
		s := &c.Series[i]
		notes = slices.Concat(notes, s.Notes)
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
			add(s, point, []string{s.System, s.Benchmark, params, labels, stack, s.Metric, s.Unit, string(verdictAt(s, point)), kind, reason},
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
				add(&model.SeriesComparison{}, model.ComparedPoint{}, []string{cell.System, cell.Benchmark, model.DescribeSettings(cell.Params), model.DescribeSettings(cell.Labels), "", "", "", group.verdict, "", cell.Reason},
					[]string{size.Number()})
			}
		}
	}
	return rows
}

// verdictAt is a regression only at the sizes that make the series one. It is empty where a side lacks the size.
func verdictAt(s *model.SeriesComparison, point model.ComparedPoint) model.Verdict {
	band, inBand := bandAt(s, point.Size)
	switch isWorse := inBand && band.Kind == model.Worse; {
	case isWorse && !band.Provisional || slices.ContainsFunc(s.MissedFloors, func(f model.MissedFloor) bool { return f.Size == point.Size }):
		return model.Regression
	case s.Verdict == model.Inconclusive || isWorse && s.Verdict != model.Pass:
		return model.Inconclusive
	case point.Head == nil || point.Base == nil && hasBase(s):
		return ""
	case s.Verdict == model.Regression && s.DetectablePct == nil && hasBase(s):
		return model.Inconclusive // There was no test.
	}
	return model.Pass
}

func digits(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'g', 10, 64)
}

// textCells keeps a spreadsheet from taking texts for formulas.
func textCells(texts ...string) []string {
	for i, text := range texts {
		texts[i] = words.SpreadsheetText(text)
	}
	return texts
}

// seriesCells begin a row.
func seriesCells(s *model.Series, stack map[string]string) []string {
	return textCells(s.System, s.Benchmark, model.DescribeSettings(s.Params), model.DescribeSettings(s.Labels), model.DescribeSettings(stack), s.Metric, s.Unit, s.Axis.Title())
}

// pendingNotes wait for the next row. They are long, so they stand once, in the first row that they concern.
type pendingNotes []string

func (p *pendingNotes) take() string {
	cell := words.SpreadsheetText(strings.Join(*p, " "))
	*p = nil
	return cell
}
