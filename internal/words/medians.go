package words

import (
	"math"

	"benchline/internal/model"
)

// MedianGap explains a band whose figure is not what the medians of its sizes come to. It is empty where they agree, or the band is only provisional.
func MedianGap(s *model.SeriesComparison, band model.Band) string {
	var sum, count float64
	for _, point := range s.Points {
		if band.From <= point.Size && point.Size <= band.To && point.ChangePct != nil && *point.ChangePct > -100 {
			sum, count = sum+math.Log1p(*point.ChangePct/100), count+1
		}
	}
	medians := band
	medians.ChangePct = 100 * math.Expm1(sum/count)
	// The gap must be a visible share of the change, and no matter of rounding.
	own := math.Log1p(band.ChangePct / 100)
	if count == 0 || band.Provisional || !(math.Abs(sum/count-own) > max(0.1*math.Abs(own), 0.02)) {
		return ""
	}
	return "The medians alone are " + Band(&s.Series, medians) + ", not " + Change(&s.Series, band) +
		". The launches scatter widely, so the band gives the test's estimate, which weighs them all."
}
