package chart

import (
	"math"
	"slices"

	"benchline/internal/model"
	"benchline/internal/words"
)

// FaintTone is that of every line that has no colour of its own.
const FaintTone = "edge"

// LineFor gives a featured name its colour. The others are faint, so that any number can share a chart.
func LineFor(name string, featured []string) Line {
	if place := slices.Index(featured, name); place >= 0 {
		return Line{Name: name, Tone: Tone(place)}
	}
	return Line{Name: name, Tone: FaintTone, Faint: true}
}

// faintFirst keeps the faint lines behind the others.
func faintFirst(lines []Line) []Line {
	faint := slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return !l.Faint })
	return append(faint, slices.DeleteFunc(lines, func(l Line) bool { return l.Faint })...)
}

// Ranked plots every candidate's curve, and each against the best median. Both are nil unless there are several sizes.
func Ranked(s *model.SeriesRanking, featured []string, thresholdPct float64) (curves, behind *Plot) {
	if len(s.Points) < 2 {
		return nil, nil
	}
	frame := &model.SeriesComparison{Series: s.Series}
	for _, point := range s.Points {
		frame.Points = append(frame.Points, model.ComparedPoint{Size: point.Size})
	}
	curves, behind = bySize(frame, "Each candidate in "+s.Title()), bySize(frame, "Each candidate against the best, in "+s.Title())
	for _, standing := range s.Standings {
		name := standing.Candidate
		curve, gap := LineFor(name, featured), LineFor(name, featured)
		for _, point := range s.Points {
			curve.Values, gap.Values = append(curve.Values, entry(point.Medians, name)), append(gap.Values, ratio(entry(point.BehindPct, name)))
		}
		// More ribbons than this would hide the lines.
		const mostRibbons = 3
		if len(s.Standings) <= mostRibbons {
			curve.Values = nil
			for _, point := range s.Points {
				curve.addSpread(entry(point.Medians, name), entry(point.Spreads, name))
			}
		}
		curves.Lines, behind.Lines = append(curves.Lines, curve), append(behind.Lines, gap)
	}
	curves.Lines, behind.Lines = faintFirst(curves.Lines), faintFirst(behind.Lines)
	curves.Y = valueAxis(&s.Series, curves.Lines, isLogarithmic(s.Axis))
	behind.Y, behind.Rules = YAxis{Title: "against the best", Scale: "ratio"}, []float64{1, 1 + thresholdPct/100}
	if s.Better == model.Higher {
		behind.Rules[1] = max(1-thresholdPct/100, leastRatio)
	}
	return curves, behind
}

func entry[T any](entries map[string]T, name string) *T {
	if value, has := entries[name]; has {
		return &value
	}
	return nil
}

// RankedHeat shows each of the standings against the best.
func RankedHeat(s *model.SeriesRanking, standings []model.Standing, featured []string) *Heat {
	const mostSizes, nameLength = 32, 36
	heat, points := &Heat{Kind: "ranks", Corner: "Candidate"}, model.Spread(s.Points, mostSizes)
	for _, point := range points {
		heat.Columns = append(heat.Columns, HeatColumn{Heading: Heading{Label: sizeName(&s.Series, point.Size)}})
	}
	var names []string
	for _, standing := range standings {
		names = append(names, standing.Candidate)
	}
	for i, label := range words.Distinguish(names, nameLength) {
		row := HeatRow{Heading: Heading{Label: label, Title: names[i], Key: LineFor(names[i], featured).Tone}}
		for _, point := range points {
			class, text, title := words.RankedCell(s, standings[i], point)
			row.Cells = append(row.Cells, HeatCell{Class: class, Text: text, Title: title})
		}
		heat.Rows = append(heat.Rows, row)
	}
	return heat
}

// OverCounts plots each line against ranks or nodes, at the size with the given index. It is nil if no line has that size.
func OverCounts(s *model.SeriesScaling, size int, featured []string) *Plot {
	plot := &Plot{Title: words.Join(" ", s.Title(), words.Sizes(s.Axis, s.Sizes[size], s.Sizes[size]), "against", s.Over)}
	for _, count := range s.Counts {
		plot.Steps = append(plot.Steps, Step{At: math.Log2(float64(count)), Label: words.Counted(count, s.Over), Tick: words.Number(count)})
	}
	least, most := math.Inf(1), math.Inf(-1)
	for i := range s.Lines {
		line := LineFor(s.Lines[i].Name, featured)
		for _, count := range s.Counts {
			point := s.Lines[i].At(count)
			switch {
			case point == nil || point.Median[size] == nil:
				line.add(nil, nil, nil)
				continue
			case line.Faint || point.Launches < 2:
				line.add(point.Median[size], nil, nil)
			default:
				line.add(point.Median[size], point.Low[size], point.High[size])
			}
			least, most = min(least, *point.Median[size]), max(most, *point.Median[size])
		}
		plot.Lines = append(plot.Lines, line)
	}
	if least > most {
		return nil
	}
	plot.Lines, plot.X = faintFirst(plot.Lines), stepAxis(s.Over, plot.Steps)
	plot.Y = valueAxis(&s.Series, plot.Lines, most > 10*least)
	return plot
}

// CountHeat sets a line against another at each size and count or, if there is no other, against its own smallest count.
func CountHeat(s *model.SeriesScaling, line, other *model.ScalingLine) *Heat {
	heat := &Heat{Corner: s.Axis.Title()}
	for _, point := range line.Points {
		heat.Columns = append(heat.Columns, HeatColumn{Heading: Heading{Label: words.Counted(point.Count, s.Over)}})
	}
	for at, size := range s.Sizes {
		row := sizeRow(&s.Series, size)
		for i := range line.Points {
			point, reference := &line.Points[i], &line.Points[0]
			if other != nil {
				reference = other.At(point.Count)
			}
			row.Cells = append(row.Cells, countCell(s, at, point, reference))
		}
		heat.Rows = append(heat.Rows, row)
	}
	return heat
}

func countCell(s *model.SeriesScaling, at int, point, reference *model.ScalingPoint) HeatCell {
	if point.Median[at] == nil {
		return unmeasured
	}
	var before quartiles
	if reference != nil && reference != point && reference.Median[at] != nil {
		before = quartiles{*reference.Low[at], *reference.Median[at], *reference.High[at]}
	}
	return cellAgainst(&s.Series, quartiles{*point.Low[at], *point.Median[at], *point.High[at]}, before, words.Value(before.median, s.Unit))
}
