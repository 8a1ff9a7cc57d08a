package shift

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestBandsOnlyFindsTheSameBands(t *testing.T) {
	const sizes, trials = 9, 600
	var found, skipped int
	for seed := range uint64(trials) {
		random := rand.New(rand.NewPCG(seed, 3))
		// The step lies about the threshold, where the short cut could go wrong.
		noise, step, from, jobs := 0.03*random.Float64(), 0.16*random.Float64()-0.08, random.IntN(sizes), 1+random.IntN(4)
		side := func(name string, step float64) (l Launches) {
			for i := range Enough + random.IntN(8) {
				row, state := make([]float64, sizes), random.NormFloat64()
				for at := range row {
					if row[at] = noise * (state + random.NormFloat64()); at >= from {
						row[at] += step
					}
				}
				l.Costs, l.Jobs = append(l.Costs, row), append(l.Jobs, fmt.Sprint(name, i%jobs))
			}
			return l
		}
		in := Input{
			Base: side("a", 0), Head: side([]string{"a", "b"}[seed%2], step), Alpha: 0.01, Interest: 0.05,
			Threshold: slices.Repeat([]float64{0.05}, sizes), Rounding: make([]float64, sizes),
		}
		whole := Compare(in)
		in.BandsOnly = true
		brief := Compare(in)
		if !reflect.DeepEqual(brief.Bands, whole.Bands) {
			t.Errorf("seed %d: the bands are %v, want %v", seed, brief.Bands, whole.Bands)
		}
		found, skipped = found+min(1, len(whole.Bands)), skipped+1-min(1, brief.Tested)
	}
	if min(found, skipped) < trials/10 {
		t.Errorf("only %d trials had a band, and %d took the short cut", found, skipped)
	}
}
