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
func Windows(sizes int) []Window {
	all := make([]Window, 0, 6*sizes)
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

// Fences say how far outliers may lie beyond the bulk of the launches, in widths of the bulk.
const (
	// looseFence leaves all but wild values alone: in normal noise, those 3 deviations out.
	looseFence = 1.5
	// tightFence is for the slow side of a curve whose noise is lopsided, as it is
	// where interference holds launches up. Cutting that tail makes it more normal.
	tightFence = 0.15
	lopsided   = 1.3
)

// bulk is the range of all but a fifth of the launches, and at most spare of them, at each end.
type bulk struct {
	low, high []float64
	// below and above sum, over the sizes, how far the extremes lie outside.
	below, above float64
}

func bulkOf(rows [][]float64, spare int) bulk {
	b := bulk{low: make([]float64, len(rows[0])), high: make([]float64, len(rows[0]))}
	skip, last := min(spare, len(rows)/5), len(rows)-1
	column := make([]float64, 0, len(rows))
	for at := range rows[0] {
		column = grid.Column(column, rows, at)
		b.low[at], b.high[at] = column[skip], column[last-skip]
		b.below, b.above = b.below+column[skip]-column[0], b.above+column[last]-column[last-skip]
	}
	return b
}

func (b bulk) clip(rows [][]float64, below, above float64) [][]float64 {
	clipped := vectors(len(rows), len(b.low))
	for i, row := range rows {
		for at, value := range row {
			width := b.high[at] - b.low[at]
			clipped[i][at] = min(max(value, b.low[at]-below*width), b.high[at]+above*width)
		}
	}
	return clipped
}

// winsorizeTogether pulls in outliers for testing. It never looks at which side a
// launch is on, so it cannot make the sides differ, and the bulk always reaches
// into the smaller side, so it cannot clip a change away.
func winsorizeTogether(base, head [][]float64) [][]float64 {
	rows := slices.Concat(base, head)
	b := bulkOf(rows, (min(len(base), len(head))-1)/2)
	// The shape of the noise does not show in a handful of values.
	if len(rows) >= 8 && len(rows[0]) >= 4 && b.above > lopsided*b.below {
		return b.clip(rows, looseFence, tightFence)
	}
	return b.clip(rows, looseFence, looseFence)
}

// winsorizeAlone pulls in the wild values of one side, for estimating.
func winsorizeAlone(rows [][]float64) [][]float64 {
	return bulkOf(rows, len(rows)).clip(rows, looseFence, looseFence)
}

// grow finds the edges of the band around a seed. Each size's score is how much
// better "changed like the seed" explains it than "unchanged" does, and the band
// is the run of free sizes with the best total. So it bridges a noisy size, and
// holds together where a change is uneven.
func grow(seed Window, change, se, least []float64, free []bool) Window {
	// Each size must earn a little, none can earn much, and one that is plainly unchanged ends a band.
	const toll, best, barrier = 0.25, 8, -32
	level := seed.Mean(change)
	sign := math.Copysign(1, level)
	scores := make([]float64, len(change))
	for at := range scores {
		seen := sign * change[at]
		scores[at] = (sign*level*seen - level*level/2) / (se[at] * se[at])
		if z := seen / se[at]; seen > least[at] {
			// A size that has changed beyond doubt belongs, however far it falls short of the seed.
			scores[at] = max(scores[at], (z*z-9)/2)
		} else {
			scores[at] = min(scores[at], (seen-least[at])/se[at])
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
