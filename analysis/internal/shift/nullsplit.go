package shift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"
)

// NullSplit is the most convincing change that the launches would show if they had
// fallen on the sides in another way.
//
// On a machine with two modes, five launches a side fall into one mode each about
// once in a thousand times, and no test of that series alone can tell that from a
// change. Among hundreds of series it will happen. The other series give it away:
// they hold such splits too, only not along the sides.
type NullSplit struct {
	// Uncorrected is the p that the null split's best window would have, and Chance that of so falling.
	Uncorrected, Chance float64
	// Worse says whether head would look worse or better.
	Worse bool
}

func (s *scan) nullSplits() (found []NullSplit) {
	const negligible = 1e-4
	n, inHead := len(s.rows), len(s.head.Costs)
	chance := math.Exp(-combin.LogGeneralizedBinomial(float64(n), float64(inHead)))
	if chance < negligible || s.blocked || s.inTime {
		return nil
	}
	for _, sign := range []float64{1, -1} {
		var best float64
		for _, p := range s.plain {
			if p.reach <= p.least {
				continue
			}
			values := p.values(s.rows)
			floats.Scale(sign, values)
			inHeadNow := floats.Sum(values[n-inHead:])
			slices.Sort(values)
			highest := floats.Sum(values[n-inHead:])
			change := highest/float64(inHead) - floats.Sum(values[:n-inHead])/float64(n-inHead)
			if highest > inHeadNow+1e-9 && change > p.least {
				residual := max(p.squares-change*change/(s.scale*s.scale), p.df*p.roundingVar)
				best = max(best, change/s.scale/math.Sqrt(residual/p.df))
			}
		}
		if df := s.plain[0].df; best > 0 {
			found = append(found, NullSplit{capP(best/math.Sqrt(best*best+df), df), chance, sign > 0})
		}
	}
	return found
}
