package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
	"benchline/internal/words"
)

// The drawing area of a sparkline, within the view box that its template declares.
const (
	sparkWidth  = 240
	sparkTop    = 4
	sparkBottom = 58
)

// Spark is a small chart that needs no script.
type Spark struct {
	Title               string
	Lines               []SparkLine
	Shades              []SparkShade
	Left, Middle, Right string
}

// SparkLine is a polyline, with a dot at its last point.
type SparkLine struct {
	Tone, Points string
	X, Y         float64
}

// SparkShade is a shaded stretch.
type SparkShade struct {
	Kind     string
	X, Width float64
}

// ChangeSpark shrinks the chart of change by size. It returns nil for a single size, which has no curve.
func ChangeSpark(result *model.SeriesComparison) *Spark {
	plot := Change(result, 0)
	if plot == nil || len(plot.Steps) < 2 {
		return nil
	}
	plot.Lines[0].Tone = "head"
	level := Line{Tone: "base", Values: slices.Repeat([]*float64{new(1.0)}, len(plot.Steps))}
	plot.Lines = []Line{level, plot.Lines[0]}
	spark := shrink(plot)
	spark.Left, spark.Middle, spark.Right = plot.Steps[0].Label, "change in "+result.Metric, plot.Steps[len(plot.Steps)-1].Label
	return spark
}

// Spark draws the history by time of one size, shaded from since onwards. The
// axis goes on to until, if that is later than the last launch.
func (h History) Spark(size model.Size, since, until time.Time, kind model.FindingKind) *Spark {
	if len(h.Steps) == 0 {
		return nil
	}
	first, last := h.Steps[0].First, h.Steps[len(h.Steps)-1].Last
	if until.After(last) {
		last = until
	}
	plot := &Plot{Title: "Trend of " + h.Series.Title(), Steps: h.steps(), Lines: []Line{h.line(size, "head")}}
	plot.X = XAxis{Min: seconds(first), Max: max(seconds(last), seconds(first)+1)}
	plot.Y = valueAxis(&h.Series, plot.Lines, true)
	plot.Shades = []Shade{{From: min(max(seconds(since), plot.X.Min), plot.X.Max), To: plot.X.Max, Kind: model.BandKind(kind)}}
	spark := shrink(plot)
	spark.Left, spark.Right = first.UTC().Format("2 Jan"), last.UTC().Format("2 Jan")
	spark.Middle = words.Sizes(h.Series.Axis, size, size)
	return spark
}

// leastSparkRange keeps the noise of a steady series from filling the height.
const leastSparkRange = 1.15

func shrink(plot *Plot) *Spark {
	scale := func(value float64) float64 { return value }
	if plot.Y.Scale != "linear" {
		scale = math.Log
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, line := range plot.Lines {
		for _, value := range line.Values {
			if value != nil {
				low, high = min(low, scale(*value)), max(high, scale(*value))
			}
		}
	}
	span := max(high-low, math.Log(leastSparkRange))
	tenth := func(value float64) float64 { return math.Round(value*10) / 10 }
	x := func(at float64) float64 { return tenth((at - plot.X.Min) / (plot.X.Max - plot.X.Min) * sparkWidth) }

	spark := &Spark{Title: plot.Title}
	for _, line := range plot.Lines {
		drawn, points := SparkLine{Tone: line.Tone}, []string{}
		for i, value := range line.Values {
			if value != nil {
				height := 0.5 + (scale(*value)-(low+high)/2)/span
				drawn.X, drawn.Y = x(plot.Steps[i].At), tenth(sparkBottom-height*(sparkBottom-sparkTop))
				points = append(points, fmt.Sprintf("%g,%g", drawn.X, drawn.Y))
			}
		}
		if drawn.Points = strings.Join(points, " "); drawn.Points != "" {
			spark.Lines = append(spark.Lines, drawn)
		}
	}
	for _, shade := range plot.Shades {
		if !shade.Provisional {
			spark.Shades = append(spark.Shades, SparkShade{string(shade.Kind), x(shade.From), tenth(x(shade.To) - x(shade.From))})
		}
	}
	return spark
}
