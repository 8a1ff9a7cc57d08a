package model

import "math"

// Quantile interpolates in sorted numbers, so that the median of 1, 2, 3 and 4
// is 2.5; gonum's gives 2. It is NaN for no numbers.
func Quantile(sorted []float64, share float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	whole, part := math.Modf(share * float64(len(sorted)-1))
	if part == 0 || sorted[int(whole)] == sorted[int(whole)+1] {
		return sorted[int(whole)]
	}
	return (1-part)*sorted[int(whole)] + part*sorted[int(whole)+1]
}
