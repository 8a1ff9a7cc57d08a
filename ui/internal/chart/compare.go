package chart

import (
	"slices"

	"benchline/internal/model"
	"benchline/internal/words"
)

// leastRatio gives a fall to zero a place on a log scale.
const leastRatio = 1e-4

// maxLaunchPoints keeps the page of a run with an enormous table small.
const maxLaunchPoints = 2000

// Curves plots base and head against size, or returns nil if there are no points.
func Curves(result *model.SeriesComparison) *Plot {
	plot := bySize(result, "Base and head of "+result.Title())
	if plot == nil {
		return nil
	}
	base, head := Line{Name: "base", Tone: "base"}, Line{Name: "head", Tone: "head"}
	for _, point := range result.Points {
		base.addSpread(point.Base, point.BaseSpread)
		head.addSpread(point.Head, point.HeadSpread)
	}
	if len(plot.Steps) == 1 {
		// With one size there are no curves, and the sides are easier to tell apart next to each other.
		plot.Steps, plot.Shades = []Step{{At: 0, Label: "base"}, {At: 1, Label: "head"}}, nil
		plot.X = stepAxis(words.Sizes(result.Axis, result.Points[0].Size, result.Points[0].Size), plot.Steps)
		for i := range plot.Notes {
			plot.Notes[i].From, plot.Notes[i].To = edge(plot.Steps, 1), plot.X.Max
		}
		base.add(nil, nil, nil)
		head = Line{Name: head.Name, Tone: head.Tone}
		head.add(nil, nil, nil)
		head.addSpread(result.Points[0].Head, result.Points[0].HeadSpread)
	}
	plot.Lines = []Line{base, head}
	plot.Y = valueAxis(&result.Series, plot.Lines, isLogarithmic(result.Axis))
	return plot
}

// Change plots head's change against size, or returns nil if no size has both sides.
func Change(result *model.SeriesComparison, thresholdPct float64) *Plot {
	if !slices.ContainsFunc(result.Points, func(p model.ComparedPoint) bool { return p.ChangePct != nil }) {
		return nil
	}
	plot := bySize(result, "Change of "+result.Title())
	change := Line{Name: "change", Tone: "ink"}
	for _, point := range result.Points {
		change.add(ratio(point.ChangePct), ratio(point.LowPct), ratio(point.HighPct))
	}
	plot.Lines, plot.Rules = []Line{change}, []float64{1, 1 + thresholdPct/100}
	if thresholdPct < 100 {
		plot.Rules = append(plot.Rules, 1-thresholdPct/100)
	}
	plot.Y = YAxis{Title: "change (" + string(result.Better) + " is better)", Scale: "ratio"}
	return plot
}

// Launch plots a table's headline against size, or returns nil if it has no curve.
func Launch(table model.Table) *Plot {
	headline := slices.IndexFunc(table.Metrics, func(m model.Metric) bool { return m.Headline })
	if headline < 0 || len(table.Metrics[headline].Points) < 2 || len(table.Metrics[headline].Points) > maxLaunchPoints {
		return nil
	}
	metric := table.Metrics[headline]
	line, sizes := Line{Name: metric.Name, Tone: "head"}, []model.Size{}
	for _, point := range metric.Points {
		line.Values, sizes = append(line.Values, &point.Value), append(sizes, point.Size)
	}
	plot := &Plot{Title: metric.Name + " of " + table.Benchmark, Steps: sizeSteps(table.Axis, sizes), Lines: []Line{line}}
	plot.X = stepAxis(table.Axis.Title(), plot.Steps)
	plot.Y = valueAxis(&model.Series{Metric: metric.Name, Unit: metric.Unit}, plot.Lines, isLogarithmic(table.Axis))
	return plot
}

func bySize(result *model.SeriesComparison, title string) *Plot {
	if len(result.Points) == 0 {
		return nil
	}
	sizes := make([]model.Size, len(result.Points))
	for i, point := range result.Points {
		sizes[i] = point.Size
	}
	plot := &Plot{Title: title, Steps: sizeSteps(result.Axis, sizes)}
	plot.X = stepAxis(result.Axis.Title(), plot.Steps)
	if len(sizes) == 1 {
		plot.X.Min, plot.X.Max = plot.X.Min-2, plot.X.Max+2
	}
	if sizes[len(sizes)-1] == model.NoSize {
		plot.X.Title, plot.Steps[0].Label = "", result.Benchmark
	}
	stretch := func(from, to model.Size) (left, right float64) {
		first, _ := slices.BinarySearch(sizes, from)
		end, exact := slices.BinarySearch(sizes, to)
		if exact {
			end++
		}
		return edge(plot.Steps, first), edge(plot.Steps, end)
	}
	for _, band := range result.Bands {
		if left, right := stretch(band.From, band.To); left < right {
			plot.Shades = append(plot.Shades, Shade{left, right, band.Kind, band.Provisional})
		}
	}
	for _, band := range model.RankBands(result.Better, result.Bands) {
		for _, e := range band.Explanations {
			left, right := stretch(e.From, e.To)
			plot.Notes = append(plot.Notes, Note{left, right, words.Explanation(result.Axis, e)})
		}
	}
	return plot
}

func (l *Line) addSpread(value *float64, spread *[2]float64) {
	if spread == nil {
		l.add(value, nil, nil)
		return
	}
	l.add(value, &spread[0], &spread[1])
}

func ratio(pct *float64) *float64 {
	if pct == nil {
		return nil
	}
	return new(max(1+*pct/100, leastRatio))
}
