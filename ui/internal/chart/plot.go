// Package chart lays out results for drawing: plots for the page's script, and
// heat maps and sparklines for templates. It judges nothing.
package chart

import (
	"math"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// Plot is a chart as ui/src/plot.ts reads it.
type Plot struct {
	Title  string    `json:"title"`
	X      XAxis     `json:"x"`
	Y      YAxis     `json:"y"`
	Steps  []Step    `json:"steps"`
	Lines  []Line    `json:"lines"`
	Runs   []Run     `json:"runs,omitempty"`
	Marks  []Mark    `json:"marks,omitempty"`
	Shades []Shade   `json:"shades,omitempty"`
	Notes  []Note    `json:"notes,omitempty"`
	Rules  []float64 `json:"rules,omitempty"`
	// Zoom lets a drag set the parameters from and to of the page.
	Zoom bool `json:"zoom,omitempty"`
}

// XAxis is always linear: sizes and versions are given places on it.
type XAxis struct {
	Title string  `json:"title"`
	Time  bool    `json:"time"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
}

// YAxis has the scale "log", "linear", or "ratio" for head over base.
type YAxis struct {
	Title string `json:"title"`
	Unit  string `json:"unit"`
	Scale string `json:"scale"`
}

// Step is a place on the x axis where the lines have values.
type Step struct {
	At    float64 `json:"at"`
	Label string  `json:"label"`
	Key   string  `json:"key,omitempty"`
	// Tick stands for a long label on the axis.
	Tick string `json:"tick,omitempty"`
}

// Line has a value and a spread at each step, or nil.
type Line struct {
	Name   string     `json:"name"`
	Tone   string     `json:"tone"`
	Values []*float64 `json:"values"`
	Low    []*float64 `json:"low,omitempty"`
	High   []*float64 `json:"high,omitempty"`
	// Faint lines are thin and unmarked, so that many can stand behind a few.
	Faint bool `json:"faint,omitempty"`
	// Launches are each a place, a value and an index into the plot's Runs.
	Launches [][3]float64 `json:"launches,omitempty"`
}

// Run is what a launch opens.
type Run struct {
	Link    string `json:"link"`
	Caption string `json:"caption"`
}

// Mark is an upright rule. Its kind is "version" or a model.BandKind.
type Mark struct {
	At    float64 `json:"at"`
	Label string  `json:"label"`
	Kind  string  `json:"kind"`
}

// Shade is a band's stretch of the x axis.
type Shade struct {
	From        float64        `json:"from"`
	To          float64        `json:"to"`
	Kind        model.BandKind `json:"kind"`
	Provisional bool           `json:"provisional"`
}

// Note says what the libraries chose differently over a stretch of the x axis.
type Note struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
	Text string  `json:"text"`
}

func (l *Line) add(value, low, high *float64) {
	l.Values, l.Low, l.High = append(l.Values, value), append(l.Low, low), append(l.High, high)
}

// positive reports whether the line can be drawn on a log scale.
func (l *Line) positive() bool {
	return !slices.ContainsFunc(slices.Concat(l.Values, l.Low), func(v *float64) bool { return v != nil && *v <= 0 }) &&
		!slices.ContainsFunc(l.Launches, func(launch [3]float64) bool { return launch[1] <= 0 })
}

// valueAxis is logarithmic if that is wanted and would hide no value.
func valueAxis(series *model.Series, lines []Line, log bool) YAxis {
	axis := YAxis{Title: strings.ReplaceAll(series.Metric, "_", " "), Scale: "linear"}
	if series.Unit != "" && series.Unit != "-" {
		axis.Unit = words.Unit(series.Unit)
		axis.Title += " (" + axis.Unit + ")"
	}
	if log && !slices.ContainsFunc(lines, func(l Line) bool { return !l.positive() }) {
		axis.Scale = "log"
	}
	return axis
}

func isLogarithmic(axis *model.Axis) bool { return axis == nil || axis.Scale != "linear" }

// sizeSteps places ascending sizes. What a log axis has no place for, such as
// 0 B, stands one doubling before the next size.
func sizeSteps(axis *model.Axis, sizes []model.Size) []Step {
	steps := make([]Step, len(sizes))
	for i, size := range slices.Backward(sizes) {
		steps[i].Label = axis.Format(size)
		switch {
		case !isLogarithmic(axis) && size >= 0:
			steps[i].At = float64(size)
		case size > 0:
			steps[i].At = math.Log2(float64(size))
		case i+1 < len(steps):
			steps[i].At = steps[i+1].At - 1
		}
	}
	return steps
}

// edge returns the place halfway between step i-1 and step i. Past either end
// it goes as far as between that end's steps.
func edge(steps []Step, i int) float64 {
	switch last := len(steps) - 1; {
	case last == 0:
		return steps[0].At - 0.5 + float64(i)
	case i == 0:
		return steps[0].At - (steps[1].At-steps[0].At)/2
	case i > last:
		return steps[last].At + (steps[last].At-steps[last-1].At)/2
	}
	return (steps[i-1].At + steps[i].At) / 2
}

func stepAxis(title string, steps []Step) XAxis {
	return XAxis{Title: title, Min: edge(steps, 0), Max: edge(steps, len(steps))}
}
