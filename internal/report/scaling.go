package report

import (
	"io"
	"slices"
	"strconv"

	"benchline/internal/model"
	"benchline/internal/words"
)

// WriteScaling renders benchmarks against ranks or nodes. It writes nothing if rendering fails.
func WriteScaling(w io.Writer, result *model.Scaling, options Options) error {
	d := &digest{Comparison: &model.Comparison{}, title: "Scaling", headline: "no benchmark ran at two counts.", notes: result.Notes}
	d.records = func() [][]string { return scalingRecords(result) }
	d.result = struct {
		*model.Scaling
		link
	}{result, link{options.Link}}
	var settings []setting
	for _, s := range result.Series {
		settings = append(settings, setting{s.System, s.Params, s.Labels, s.Stack})
	}
	common := commonSetting(settings)
	for i := range result.Series {
		s := &result.Series[i]
		one := panel{
			benchmark: s.Benchmark, name: titled(&model.SeriesComparison{Series: s.Series}, settings[i].without(common)), notes: s.Notes,
			summary: words.ScalingSummary(s),
			draw:    func() ([]figure, []heatMap) { return scalingFigures(s), scalingHeatMaps(s) },
		}
		for _, at := range words.ChosenSizes(s) {
			one.sections = append(one.sections, countSection(s, at))
		}
		d.panels = append(d.panels, one)
	}
	if len(d.panels) == 1 {
		d.headline = words.Clip(d.panels[0].name, 60) + ", " + d.panels[0].summary + "."
	} else if len(d.panels) > 1 {
		d.headline = words.Number(len(d.panels)) + " series ran at several counts."
	}
	d.facts = withValues(fact{"All", common.String()})
	return d.write(w, options)
}

// countSection gives each line's medians at one size.
func countSection(s *model.SeriesScaling, at int) section {
	title := words.Join(" ", "Median", s.Metric, qualified(words.Sizes(s.Axis, s.Sizes[at], s.Sizes[at]), words.Unit(s.Unit)))
	table := section{Title: title, Tone: neutral, brief: 30, headed: true, Columns: []string{s.Over}}
	for _, count := range s.Counts {
		table.Columns = append(table.Columns, words.Number(count))
	}
	for i := range s.Lines {
		cells := []string{s.Lines[i].Name}
		for _, count := range s.Counts {
			if median := s.Lines[i].Median(count, at); median != nil {
				cells = append(cells, words.Value(*median, ""))
			} else {
				cells = append(cells, "–")
			}
		}
		table.add(cells...)
	}
	return table
}

func scalingFigures(s *model.SeriesScaling) (figures []figure) {
	overCounts := s.Series
	overCounts.Axis = &model.Axis{Name: s.Over, Scale: "log"}
	for _, at := range words.ChosenSizes(s) {
		points := make([]model.RankedPoint, len(s.Counts))
		var names []string
		for i, count := range s.Counts {
			points[i] = model.RankedPoint{Size: model.Size(count), Medians: map[string]float64{}, Spreads: map[string][2]float64{}}
		}
		for _, line := range s.Lines {
			names = append(names, line.Name)
			for _, point := range line.Points {
				if own := points[slices.Index(s.Counts, point.Count)]; point.Median[at] != nil {
					own.Medians[line.Name], own.Spreads[line.Name] = *point.Median[at], [2]float64{*point.Low[at], *point.High[at]}
				}
			}
		}
		drawn := overlayOf(overCounts, points, names, words.FeaturedLines(s))
		drawn.Title = words.Sizes(s.Axis, s.Sizes[at], s.Sizes[at])
		figures = append(figures, drawn)
	}
	return figures
}

// scalingHeatMaps sets the first line against its smallest count, and the last few against the first line.
func scalingHeatMaps(s *model.SeriesScaling) (maps []heatMap) {
	places := make([]int, len(s.Sizes))
	for i := range places {
		places[i] = i
	}
	places = model.Spread(places, briefPoints)
	for i := range s.Lines {
		line, first := &s.Lines[i], &s.Lines[0]
		if i > 0 && i <= len(s.Lines)-words.MostFeatured {
			continue
		}
		heat := heatMap{Caption: line.Name + " against " + first.Name + ". These are medians, and no test."}
		if i == 0 {
			heat.Caption = line.Name + " against itself at " + words.Counted(line.Points[0].Count, s.Over) + "."
		}
		for _, at := range places {
			heat.Columns = append(heat.Columns, s.Axis.Format(s.Sizes[at]))
		}
		for _, point := range line.Points {
			row := heatRow{Name: words.Counted(point.Count, s.Over)}
			for _, at := range places {
				reference := first.Median(point.Count, at)
				if i == 0 {
					reference = line.Points[0].Median[at]
				}
				cell := heatCell{Text: "–", Title: "nothing to compare"}
				if text, slowdown := words.Against(&s.Series, point.Median[at], reference); text != "" {
					cell = heatCell{text, words.HeatClass(slowdown), words.Value(*point.Median[at], s.Unit)}
				}
				row.Cells = append(row.Cells, cell)
			}
			heat.Rows = append(heat.Rows, row)
		}
		maps = append(maps, heat)
	}
	return maps
}

// scalingRecords gives a row to each size at each count of each line.
func scalingRecords(result *model.Scaling) [][]string {
	rows := [][]string{{"system", "benchmark", "params", "labels", "stack", "metric", "unit", "axis", "line", "ranks", "nodes", "size", "median", "low_quartile", "high_quartile", "launches", "notes"}}
	notes := pendingNotes(result.Notes)
	known := func(count int) string {
		if count == 0 {
			return ""
		}
		return strconv.Itoa(count)
	}
	for _, s := range result.Series {
		notes = slices.Concat(notes, s.Notes)
		for _, line := range s.Lines {
			texts := append(seriesCells(&s.Series, line.Stack), words.SpreadsheetText(line.Name))
			for _, point := range line.Points {
				for at, size := range s.Sizes {
					if point.Median[at] != nil {
						rows = append(rows, slices.Concat(texts, []string{
							known(point.Ranks), known(point.Nodes), size.Number(), digits(point.Median[at]), digits(point.Low[at]), digits(point.High[at]),
							strconv.Itoa(point.Launches), notes.take(),
						}))
					}
				}
			}
		}
	}
	return rows
}
