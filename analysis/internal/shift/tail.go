package shift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// tail gives the chance that a new launch scores above a value, from the scores
// of known ones: by rank among them, and beyond them as the exact prediction for
// an exponential tail whose scale is estimated from the highest.
type tail struct {
	// sorted are the scores, and the last count of them exceed start by excess in all.
	sorted               []float64
	count, start, excess float64
}

func newTail(scores []float64) *tail {
	t := &tail{sorted: slices.Sorted(slices.Values(scores))}
	count := min(len(scores)/2, int(2*math.Sqrt(float64(len(scores)))))
	highest := t.sorted[len(scores)-count:]
	t.count, t.start = float64(count), t.sorted[len(scores)-count-1]
	// Scores are in standard deviations, and no tail is trusted to be lighter than a normal one.
	t.excess = max(floats.Sum(highest)-t.count*t.start, t.count/3)
	return t
}

func (t *tail) share() float64 { return (t.count + 1) / float64(len(t.sorted)+1) }

func (t *tail) p(score float64) float64 {
	below, _ := slices.BinarySearch(t.sorted, score)
	if below < len(t.sorted) {
		return float64(len(t.sorted)-below+1) / float64(len(t.sorted)+1)
	}
	return min(t.share()*math.Pow(1+(score-t.start)/t.excess, -t.count), 1/float64(len(t.sorted)+1))
}

func (t *tail) scoreFor(p float64) float64 {
	if above := int(p * float64(len(t.sorted)+1)); above > 0 {
		return t.sorted[max(0, len(t.sorted)-above)]
	}
	return max(t.sorted[len(t.sorted)-1], t.start+t.excess*(math.Pow(t.share()/p, 1/t.count)-1))
}
