package model

import (
	"cmp"
	"math"
	"slices"
)

// BandKind says which way a band changed.
type BandKind string

// The kinds of band.
const (
	Worse    BandKind = "regression"
	Improved BandKind = "improvement"
)

// Band is a stretch of neighbouring sizes that changed together. Percentages
// are head against base in the metric's own unit, so lost bandwidth is negative.
type Band struct {
	Kind      BandKind `json:"kind"`
	From      Size     `json:"from"`
	To        Size     `json:"to"`
	ChangePct float64  `json:"change_pct"`
	// LowPct, HighPct and P are null where there are too few launches for a test.
	LowPct      *float64 `json:"low_pct"`
	HighPct     *float64 `json:"high_pct"`
	P           *float64 `json:"p"`
	Provisional bool     `json:"provisional"`
	// Explanations are what the sides chose differently at these sizes.
	Explanations []Explanation `json:"explanations,omitempty"`
}

// Holds reports whether a size lies in the band.
func (b Band) Holds(size Size) bool { return b.From <= size && size <= b.To }

// largestFactor keeps a fall to zero finite.
const largestFactor = 1e6

// Slowdown is head's cost over base's: above 1 is worse, whichever way the metric points.
func (b Band) Slowdown(better Better) float64 {
	ratio := min(max(1+b.ChangePct/100, 1/largestFactor), largestFactor)
	if better == Higher {
		return 1 / ratio
	}
	return ratio
}

// Weight is the log of a band's factor, times the root of its width in octaves.
// A wide band then outweighs a slightly steeper spike.
func (b Band) Weight(better Better) float64 {
	octaves := 1 + math.Log2(float64(max(b.To, 1)/max(b.From, 1)))
	return math.Abs(math.Log(b.Slowdown(better))) * math.Sqrt(octaves)
}

// compareBands puts slowdowns before speed-ups, firm bands before provisional ones, and then the heavier first.
func compareBands(a Band, aBetter Better, b Band, bBetter Better) int {
	class := func(band Band) (class int) {
		if band.Kind != Worse {
			class += 2
		}
		if band.Provisional {
			class++
		}
		return class
	}
	return cmp.Or(cmp.Compare(class(a), class(b)), cmp.Compare(b.Weight(bBetter), a.Weight(aBetter)))
}

// RankBands returns a copy of a series' bands with the leading one first.
func RankBands(better Better, bands []Band) []Band {
	ranked := append([]Band{}, bands...)
	slices.SortStableFunc(ranked, func(a, b Band) int { return compareBands(a, better, b, better) })
	return ranked
}

// CompareLeads orders two series' results by their leading bands. One without bands is last.
func CompareLeads(aBetter Better, a []Band, bBetter Better, b []Band) int {
	if len(a) == 0 || len(b) == 0 {
		return cmp.Compare(len(b), len(a))
	}
	return compareBands(RankBands(aBetter, a)[0], aBetter, RankBands(bBetter, b)[0], bBetter)
}

// FirmBands returns the significant bands of a kind.
func FirmBands(kind BandKind, bands []Band) []Band {
	return slices.DeleteFunc(slices.Clone(bands), func(b Band) bool { return b.Kind != kind || b.Provisional })
}

// BandsOverlap reports whether two lists of bands share a size.
func BandsOverlap(a, b []Band) bool {
	return slices.ContainsFunc(a, func(x Band) bool {
		return slices.ContainsFunc(b, func(y Band) bool { return x.From <= y.To && y.From <= x.To })
	})
}

// BandsHold reports whether a size lies in any of the bands.
func BandsHold(bands []Band, size Size) bool {
	return slices.ContainsFunc(bands, func(b Band) bool { return b.Holds(size) })
}
