package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"benchline/internal/model"
)

// mixedChange cuts 16 sizes into three pieces, each with a factor of its own, of which at least one is a slowdown.
func mixedChange(random *rand.Rand) (factors []float64) {
	cuts := random.Perm(13)[:2]
	slices.Sort(cuts)
	levels := []float64{0.2, 0.5, 0.5, 1, 1.25, 3}
	pieces := []float64{1.25, levels[random.IntN(len(levels))], levels[random.IntN(len(levels))]}
	random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	for i, width := range []int{cuts[0] + 1, cuts[1] - cuts[0], 15 - cuts[1]} {
		factors = append(factors, slices.Repeat(pieces[i:i+1], width)...)
	}
	return factors
}

func TestALargeChangeHidesNoSlowdownAtOtherSizes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 60 {
		factors, launches := mixedChange(random), []int{4, 5, 10, 20}[trial%4]
		var effects []effect
		for i, factor := range factors {
			effects = append(effects, slower(factor, sizeAt(i), sizeAt(i)))
		}
		check := func(what string, bands []model.Band) {
			t.Helper()
			for i, factor := range factors {
				if named := model.BandsOverlap(model.FirmBands(model.Worse, bands), []model.Band{{From: sizeAt(i), To: sizeAt(i)}}); named != (factor > 1) {
					t.Errorf("%s of %v, with %d launches a side: %v", what, factors, launches, spans(bands))
					return
				}
			}
		}
		for _, head := range []string{"ucx=1.9", "ucx=1.8"} {
			l := newLab(t)
			l.random, l.noise = random, 0.01
			check("the comparison", l.files(l.launch(launches, "ucx=1.8"), l.launch(launches, head, effects...)).Series[0].Bands)
			var bands []model.Band
			for _, point := range l.changes() {
				bands = append(bands, point.Bands...)
			}
			check(fmt.Sprint("the change points to ", head), bands)
		}
	}
}

func sizeAt(i int) model.Size { return model.Size(int(1) << i) }
