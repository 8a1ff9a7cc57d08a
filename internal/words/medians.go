package words

import "benchline/internal/model"

// MedianGap explains a band whose figure is not what the medians of its sizes come to. It is empty where they agree.
func MedianGap(s *model.SeriesComparison, band model.Band) string {
	pct := s.MediansPct(band)
	if pct == nil {
		return ""
	}
	medians := band
	medians.ChangePct = *pct
	return "The medians alone are " + Band(&s.Series, medians) + ", not " + Change(&s.Series, band) +
		". The launches scatter widely, so the band gives the test's estimate, which weighs them all."
}
