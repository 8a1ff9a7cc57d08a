package steps

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLeavingOutStillWindowsChangesNoProposal(t *testing.T) {
	const sizes, trials = 10, 400
	var proposed, spared int
	for seed := range uint64(trials) {
		random := rand.New(rand.NewPCG(seed, 4))
		count, noise, step := 6+random.IntN(40), 0.025*random.Float64(), 0.08*random.Float64()
		in := Input{Boundary: make([]bool, count), Threshold: slices.Repeat([]float64{0.05}, sizes), Rounding: make([]float64, sizes)}
		begins, from := random.IntN(count), random.IntN(sizes)
		for i := range count {
			row := make([]float64, sizes)
			for at := range row {
				if row[at] = noise * random.NormFloat64(); i >= begins && at >= from {
					row[at] += step
				}
			}
			in.Costs, in.Jobs = append(in.Costs, row), append(in.Jobs, "")
		}
		brief, whole := newScanner(in), newScanner(in)
		whole.moving = whole.windows
		all := span{0, count}
		if brief.bestSplit(all) != whole.bestSplit(all) || !slices.Equal(brief.sharpSteps(), whole.sharpSteps()) {
			t.Errorf("seed %d: the proposals differ", seed)
		}
		proposed, spared = proposed+min(1, whole.bestSplit(all)), spared+min(1, len(whole.moving)-len(brief.moving))
	}
	if min(proposed, spared) < trials/10 {
		t.Errorf("only %d trials had a proposal, and %d left out a window", proposed, spared)
	}
}
