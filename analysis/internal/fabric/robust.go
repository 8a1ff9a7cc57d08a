package fabric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"benchline/analysis/internal/grid"
	"benchline/internal/model"
)

// lowQuantile sorts the values, and returns one that three in five of them reach.
// Of two or three it is the least, so one slow pair says nothing about a node.
func lowQuantile(values []float64) float64 {
	slices.Sort(values)
	return values[2*(len(values)-1)/5]
}

// mad estimates a standard deviation from the median absolute deviation of sorted values.
func mad(sorted []float64) float64 {
	const normalMAD = 0.6745
	if len(sorted) < 2 {
		return 0
	}
	center, deviations := model.Quantile(sorted, 0.5), make([]float64, len(sorted))
	for i, value := range sorted {
		deviations[i] = math.Abs(value - center)
	}
	return grid.Median(deviations) / normalMAD
}

// shorth estimates a standard deviation from the shortest interval that holds half of the sorted values.
// Unlike the MAD, it stands when half of them are faults.
func shorth(sorted []float64) float64 {
	const normalWidth = 1.349
	if len(sorted) < 2 {
		return 0
	}
	half, width := max(2, (len(sorted)+1)/2), math.Inf(1)
	for i := half - 1; i < len(sorted); i++ {
		width = min(width, sorted[i]-sorted[i-half+1])
	}
	return width / normalWidth
}

// criticalZ is the one-sided Bonferroni limit for so many tests.
// It is widened, because real noise has longer tails than the normal.
func criticalZ(alpha float64, tests int) float64 {
	const widening = 1.3
	return -widening * distuv.UnitNormal.Quantile(alpha/float64(max(tests, 1)))
}

// isCoincidence reports whether some node would probably have so many bad pairs
// if they fell at random, at the rate that the other nodes show.
func isCoincidence(bad, pairs int, rate float64, nodes int) bool {
	const mostExpected = 0.1
	if rate <= 0 || rate >= 1 {
		return rate >= 1
	}
	return float64(nodes)*distuv.Binomial{N: float64(pairs), P: rate}.Survival(float64(bad-1)) > mostExpected
}

// Split returns where Otsu's method parts sorted values: the count of the lower class, or 0 if all are equal.
func Split(sorted []float64) (at int) {
	var total, lower, best float64
	for _, value := range sorted {
		total += value
	}
	for i := 1; i < len(sorted); i++ {
		lower += sorted[i-1]
		below, above := float64(i), float64(len(sorted)-i)
		gap := (total-lower)/above - lower/below
		if between := below * above * gap * gap; between > best && sorted[i] > sorted[i-1] {
			best, at = between, i
		}
	}
	return at
}
