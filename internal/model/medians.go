package model

import "math"

// MediansPct is what the medians of a band's sizes come to, or nil if that is the band's own figure.
// They differ where launches scatter so widely that the band gives the test's estimate.
func (s *SeriesComparison) MediansPct(band Band) *float64 {
	var sum, count float64
	for _, point := range s.Points {
		if band.Holds(point.Size) && point.ChangePct != nil && *point.ChangePct > -100 {
			sum, count = sum+math.Log1p(*point.ChangePct/100), count+1
		}
	}
	// The gap must be a visible share of the change, and no matter of rounding.
	own := math.Log1p(band.ChangePct / 100)
	if count == 0 || !(math.Abs(sum/count-own) > max(0.1*math.Abs(own), 0.02)) {
		return nil
	}
	return new(100 * math.Expm1(sum/count))
}
