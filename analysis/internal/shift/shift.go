// Package shift finds the bands of sizes in which two sets of launches differ.
// It works in log costs and knows nothing of series, versions or units.
package shift

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"benchline/analysis/internal/grid"
)

// Launches holds a row of log costs for each launch, with NaN at sizes that it lacks.
type Launches struct {
	Costs [][]float64
	// Jobs is nil, or names each launch's job, with "" for none.
	Jobs []string
}

// Input is one comparison of one series.
type Input struct {
	Base, Head Launches
	// History returns other launches, in sets that each ran one stack. It may be nil.
	History func() []Launches
	// Threshold is the least change that matters at each size, and Rounding the last printed digit.
	Threshold, Rounding []float64
	// Alpha sets the width of intervals.
	Alpha float64
	// Interest is the p above which a band is of no use to the caller.
	Interest float64
}

// Estimate is head minus base, with its interval.
type Estimate struct{ Change, Low, High float64 }

// Band is a change at the sizes From to To, inclusive.
type Band struct {
	From, To int
	Estimate
	// Tested is false where there was no basis for P or for an interval.
	Tested bool
	// P is corrected for all the sizes of the series, in the band's direction.
	P float64
}

// Result is what Compare found.
type Result struct {
	Bands []Band
	// Sizes holds each size's own estimate, with NaN for what is unknown.
	Sizes []Estimate
	// Tested and Untested count the sizes that both sides have.
	Tested, Untested int
	// Borrowed counts the launches of history that the noise was learnt from.
	Borrowed int
	// JobsDiffer says that job-to-job variation was found, and counted.
	JobsDiffer bool
	Power      Power
}

// Power says what a test could have seen.
type Power struct{ se, df, tests, sd float64 }

// Detectable is the change that a test at the given level finds four times in five.
func (p Power) Detectable(level float64) float64 {
	t := distuv.StudentsT{Sigma: 1, Nu: p.df}
	return p.se * (t.Quantile(0.8) - t.Quantile(level/p.tests))
}

// LaunchesNeeded is how many launches a side would probably show the change.
func (p Power) LaunchesNeeded(change, level float64) int {
	for n := 5; n < 1000; n += 1 + n/5 {
		if (Power{p.sd * math.Sqrt(2/float64(n)), float64(2*n - 2), max(1, p.tests), 0}).Detectable(level) <= change {
			return n
		}
	}
	return 1000
}

// Compare finds the bands.
func Compare(in Input) Result {
	m := len(in.Threshold)
	result := Result{Sizes: make([]Estimate, m)}
	var windows []Band
	var errors []float64
	for from := range m {
		for _, width := range []int{1, 2, 3, 5, 8, 12, m} {
			if from+width > m || width == m && from > 0 {
				continue
			}
			base, head := means(in.Base.Costs, from, width), means(in.Head.Costs, from, width)
			n1, n2 := float64(len(base)), float64(len(head))
			band := Band{From: from, To: from + width - 1, Tested: min(n1, n2) >= 3, P: 1}
			band.Estimate = Estimate{grid.Median(head) - grid.Median(base), math.NaN(), math.NaN()}
			if band.Tested {
				se := math.Sqrt(stat.Variance(base, nil)/n1 + stat.Variance(head, nil)/n2 + 1e-10)
				t := distuv.StudentsT{Sigma: 1, Nu: n1 + n2 - 2}
				band.P = min(1, 3*float64(m)*t.CDF(-math.Abs(stat.Mean(head, nil)-stat.Mean(base, nil))/se))
				band.Low, band.High = band.Change-3*se, band.Change+3*se
				errors = append(errors, se)
				result.Power = Power{0, t.Nu, 3 * float64(m), 0}
			}
			if width == 1 {
				if result.Sizes[from] = band.Estimate; band.Tested {
					result.Tested++
				} else if n1*n2 > 0 {
					result.Untested++
				}
			}
			if math.Abs(band.Change) > max(in.Threshold[from], 1.5*in.Rounding[from]) && (!band.Tested || band.P <= in.Interest) {
				windows = append(windows, band)
			}
		}
	}
	if len(errors) > 0 {
		result.Power.se = grid.Median(errors)
		result.Power.sd = result.Power.se * math.Sqrt(result.Power.df+2) / 2
	}
	slices.SortStableFunc(windows, func(a, b Band) int { return cmp.Compare(a.P, b.P) })
	for _, band := range windows {
		joins := func(at int) bool {
			return at >= 0 && at < m && result.Sizes[at].Change/band.Change > 0.3 && math.Abs(result.Sizes[at].Change) > in.Threshold[at]
		}
		for joins(band.From - 1) {
			band.From--
		}
		for joins(band.To + 1) {
			band.To++
		}
		if !slices.ContainsFunc(result.Bands, func(b Band) bool { return b.From <= band.To && band.From <= b.To }) {
			result.Bands = append(result.Bands, band)
		}
	}
	slices.SortFunc(result.Bands, func(a, b Band) int { return a.From - b.From })
	return result
}

func means(rows [][]float64, from, width int) []float64 {
	var all []float64
	for _, row := range rows {
		if mean := stat.Mean(row[from:from+width], nil); !math.IsNaN(mean) {
			all = append(all, mean)
		}
	}
	return all
}
