package analysis

import (
	"math/rand/v2"
	"testing"

	"benchline/internal/model"
)

func TestAResultIsRememberedByTheLaunchesThatItRead(t *testing.T) {
	tester := newTester(t.Context(), &model.Series{}, nil, Options{}, defaultStepAlpha)
	for _, reads := range []bool{false, true} {
		key, runs := rand.Uint64(), 0
		for _, other := range []int{1, 2, 1, 2} {
			others := func() []model.Curve {
				return []model.Curve{{Origin: model.Origin{Context: &model.Context{}}, Sizes: []model.Size{8}, Values: []float64{float64(other)}}}
			}
			got := tester.remembered(key, others, func(others func() []model.Curve) []changePoint {
				if runs++; reads {
					return []changePoint{{at: int(others()[0].Values[0])}}
				}
				return []changePoint{{at: other}}
			})
			// Each distinct result takes one run.
			want := 1
			if reads {
				want = other
			}
			if got[0].at != want || runs > 2 || !reads && runs > 1 {
				t.Fatalf("reading others is %v: result %d after %d runs, want %d", reads, got[0].at, runs, want)
			}
		}
	}
}
