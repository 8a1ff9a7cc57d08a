package shift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"benchline/analysis/internal/grid"
)

// Window is the sizes from From up to, but without, To.
type Window struct{ From, To int }

// Width counts the window's sizes.
func (w Window) Width() int { return w.To - w.From }

// Mean averages a row over the window.
func (w Window) Mean(row []float64) float64 { return floats.Sum(row[w.From:w.To]) / float64(w.Width()) }

// Windows lists the windows to test among so many sizes, by width. Widths grow
// by half, and wide windows move in strides, so each band has a window that
// nearly fits it and the count stays in proportion to the sizes.
func Windows(sizes int) (all []Window) {
	for width := 1; width < sizes; width += (width + 1) / 2 {
		for from := 0; from < sizes-width; from += 1 + width/10 {
			all = append(all, Window{from, from + width})
		}
		all = append(all, Window{sizes - width, sizes})
	}
	return append(all, Window{0, sizes})
}

// HasFlanks reports whether enough sizes lie outside a window to show a launch's state.
func HasFlanks(w Window, sizes int) bool { return sizes-w.Width() >= max(3, sizes/4) }

// fences say how far outliers may lie beyond the bulk, in widths of the bulk.
type fences struct{ below, above float64 }

var (
	// tight fences are for testing. Interference only ever slows a launch, so the upper is the nearer.
	tight = fences{1, 0.25}
	// loose fences are for estimating, and leave all but wild values alone.
	loose = fences{1.5, 1.5}
)

// tame returns the rows with each size's outliers pulled in to the fences. The
// bulk is all but a fifth of the launches, and at most spare of them, at each end.
func (f fences) tame(rows [][]float64, spare int) [][]float64 {
	tamed := vectors(len(rows), len(rows[0]))
	skip := min(spare, len(rows)/5)
	var column []float64
	for at := range rows[0] {
		column = grid.Column(column, rows, at)
		low, high := column[skip], column[len(column)-1-skip]
		low, high = low-f.below*(high-low), high+f.above*(high-low)
		for i, row := range rows {
			tamed[i][at] = min(max(row[at], low), high)
		}
	}
	return tamed
}

// grow finds the edges of the band around a seed. Each size's score is how much
// better "changed like the seed" explains it than "unchanged" does, and the band
// is the run of free sizes with the best total. So it bridges a noisy size, and
// holds together where a change is uneven.
func grow(seed Window, change, spread, least []float64, free []bool) Window {
	// Each size must earn a little, none can earn much, and one that is plainly unchanged ends a band.
	const toll, best, barrier = 0.25, 8, -32
	level := seed.Mean(change)
	sign := math.Copysign(1, level)
	scores := make([]float64, len(change))
	for at := range scores {
		seen := sign * change[at]
		scores[at] = (sign*level*seen - level*level/2) / (spread[at] * spread[at])
		if z := seen / spread[at]; seen > least[at] {
			// A size that has changed beyond doubt belongs, however far it falls short of the seed.
			scores[at] = max(scores[at], (z*z-9)/2)
		} else {
			scores[at] = min(scores[at], (seen-least[at])/spread[at])
		}
		scores[at] = min(max(scores[at]-toll, barrier), best)
	}
	band, bestTotal := seed, 0.0
	for from := range seed.To {
		total := 0.0
		for to := from; to < len(scores) && free[to] && scores[to] > barrier; to++ {
			if total += scores[to]; to >= seed.From && total > bestTotal {
				band, bestTotal = Window{from, to + 1}, total
			}
		}
	}
	return band
}

func allFree(sizes int) []bool { return slices.Repeat([]bool{true}, sizes) }

func isFree(free []bool, w Window) bool { return !slices.Contains(free[w.From:w.To], false) }
