package shift

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"
)

// mostSplits bounds the permutation test, at six launches a side.
const mostSplits = 1000

func (s *scan) isPermutable() bool {
	return combin.LogGeneralizedBinomial(float64(len(s.rows)), float64(len(s.head.Costs))) <= math.Log(mostSplits)
}

// permutationFloor is about the share of the other splits of the launches that reach a score in a direction.
// No p may be below it, whatever the shape of the noise. Half a split is forgiven, as the test is so coarse.
func (s *scan) permutationFloor(score, sign float64) float64 {
	n, inHead := len(s.rows), len(s.head.Costs)
	if s.blocked || s.inTime || !s.isPermutable() {
		return 0
	}
	var tests []*windowTest
	var cosines []float64
	for p, cosine := range s.caps(score) {
		tests, cosines = append(tests, p), append(cosines, cosine)
	}
	var rivals, splits float64
	side, head := s.vector(), make([]int, inHead)
	for all := combin.NewCombinationGenerator(n, inHead); all.Next(); splits++ {
		all.Combination(head)
		// The mirror image is the same split. It would only set a speed-up elsewhere against this change.
		if isObserved, isMirror := head[0] == n-inHead, n == 2*inHead && head[inHead-1] == inHead-1; isObserved || isMirror {
			continue
		}
		for k, axis := range s.basis {
			side[k] = 0
			for _, i := range head {
				side[k] += sign * s.scale * axis[i]
			}
		}
		for i, p := range tests {
			if p.holds(side, cosines[i]) && (p.plain == nil || s.backsAt(p.plain, side)) {
				rivals++
				break
			}
		}
	}
	return max(rivals-0.5, 0) / splits
}

// backsAt reports whether a plain test would back its adjusted one, were the sides otherwise.
func (s *scan) backsAt(plain *windowTest, side []float64) bool {
	t := func(p *windowTest) float64 {
		along := floats.Dot(p.vector, side)
		return along / math.Sqrt(max((p.squares-along*along)/p.df, p.roundingVar))
	}
	if floats.Dot(plain.vector, side)*plain.leverage <= plain.least {
		return false
	}
	rival := 0.0
	for _, p := range s.plain {
		rival = max(rival, -t(p))
	}
	return backs(t(plain), rival)
}
