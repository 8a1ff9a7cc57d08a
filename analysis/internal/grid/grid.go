// Package grid lines curves up on common sizes and turns their values into log
// costs: numbers in which more is worse and equal ratios are equal steps.
package grid

import (
	"math"
	"slices"

	"benchline/internal/model"
)

// Grid is the sizes and the precision of a set of curves.
type Grid struct {
	Sizes []model.Size
	// Signed marks the sizes with a negative value, where ratios mean nothing.
	Signed []bool

	better model.Better
	// lastDigit is the worth of the last printed digit, or 0 if none shows.
	lastDigit float64
	// zero stands in for a value of 0, which has no logarithm.
	zero float64
}

// New makes the grid that holds all the given curves.
func New(better model.Better, curves []model.Curve) *Grid {
	g := &Grid{better: better, Sizes: model.AllSizes(curves), lastDigit: lastDigit(curves), zero: math.MaxFloat64}
	g.Signed = make([]bool, len(g.Sizes))
	for _, curve := range curves {
		for i, value := range curve.Values {
			if value > 0 {
				g.zero = min(g.zero, value/2)
			} else if value < 0 {
				at, _ := slices.BinarySearch(g.Sizes, curve.Sizes[i])
				g.Signed[at] = true
			}
		}
	}
	if g.lastDigit > 0 {
		g.zero = g.lastDigit / 2
	}
	g.zero = max(g.zero, math.SmallestNonzeroFloat64)
	return g
}

// lastDigit finds the largest power of ten that divides every value. A few round
// values prove no coarse printing, so they are taken to have two decimals.
func lastDigit(curves []model.Curve) float64 {
	const finest, usual, convincing = -6, -2, 12
	exponent := 9
	distinct := make([]float64, 0, convincing)
	for _, curve := range curves {
		for _, value := range curve.Values {
			for ; exponent >= finest; exponent-- {
				digits := math.Abs(value) * math.Pow10(-exponent)
				if math.Abs(digits-math.Round(digits)) <= 1e-12*digits {
					break
				}
			}
			if len(distinct) < convincing && !slices.Contains(distinct, value) {
				distinct = append(distinct, value)
			}
		}
	}
	switch {
	case exponent < finest:
		return 0
	case len(distinct) < convincing:
		exponent = min(exponent, usual)
	}
	return math.Pow10(exponent)
}

// Values returns a row for each curve, with NaN at the sizes that it lacks.
func (g *Grid) Values(curves []model.Curve) [][]float64 {
	rows, cells := make([][]float64, len(curves)), make([]float64, len(curves)*len(g.Sizes))
	for i, curve := range curves {
		row, at := cells[i*len(g.Sizes):][:len(g.Sizes)], 0
		for j, size := range g.Sizes {
			for at < len(curve.Sizes) && curve.Sizes[at] < size {
				at++
			}
			if row[j] = math.NaN(); at < len(curve.Sizes) && curve.Sizes[at] == size && !math.IsInf(curve.Values[at], 0) {
				row[j] = curve.Values[at]
			}
		}
		rows[i] = row
	}
	return rows
}

// Costs is Values in log costs, with NaN also where ratios mean nothing.
func (g *Grid) Costs(curves []model.Curve) [][]float64 { return g.ToCosts(g.Values(curves)) }

// ToCosts turns rows of Values into Costs, in place.
func (g *Grid) ToCosts(rows [][]float64) [][]float64 {
	for _, row := range rows {
		for j, value := range row {
			if g.Signed[j] || value < 0 {
				row[j] = math.NaN()
			} else {
				row[j] = g.sign() * math.Log(max(value, g.zero))
			}
		}
	}
	return rows
}

// Rounding is the step in log cost that the last printed digit makes at a value.
func (g *Grid) Rounding(value float64) float64 {
	if g.lastDigit == 0 || math.IsNaN(value) {
		return 0
	}
	return math.Log1p(g.lastDigit / max(value, g.zero))
}

// Threshold is the step in log cost at which a value is worse by so many percent.
func (g *Grid) Threshold(percent float64) float64 {
	if g.better == model.Higher {
		return -math.Log1p(-min(percent/100, 1-1e-9))
	}
	return math.Log1p(percent / 100)
}

// Percent is the change, in the metric's own unit, that a step in log cost makes.
func (g *Grid) Percent(step float64) float64 { return SlowdownPercent(g.sign() * step) }

// SlowdownPercent is the rise in cost that a step in log cost makes. It is
// always finite, and free of the arithmetic's last digits.
func SlowdownPercent(step float64) float64 {
	const largestStep = 30
	return math.Round(1e8*math.Expm1(min(step, largestStep)))/1e6 + 0
}

func (g *Grid) sign() float64 {
	if g.better == model.Higher {
		return -1
	}
	return 1
}

// Column appends to buffer[:0] the numbers that the rows hold at one size, in order.
func Column(buffer []float64, rows [][]float64, at int) []float64 {
	buffer = buffer[:0]
	for _, row := range rows {
		if !math.IsNaN(row[at]) {
			buffer = append(buffer, row[at])
		}
	}
	slices.Sort(buffer)
	return buffer
}

// Medians gives the rows' median at each size, with NaN where they have none.
func Medians(rows [][]float64, sizes int) []float64 {
	medians, column := make([]float64, sizes), make([]float64, 0, len(rows))
	for at := range medians {
		medians[at] = model.Quantile(Column(column, rows, at), 0.5)
	}
	return medians
}

// Median sorts the numbers and returns their middle.
func Median(numbers []float64) float64 {
	slices.Sort(numbers)
	return model.Quantile(numbers, 0.5)
}
