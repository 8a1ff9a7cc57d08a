package analysis_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

// rankField ranks candidates of which the first is faster by a factor at the smaller half of the sizes, and says if a truly best one is dropped.
func (w world) rankField(t *testing.T, random *rand.Rand, candidates int, factor float64) (dropsABest bool, alone float64) {
	launches := w.base
	w.base *= candidates
	curves := w.curves(random, 1)
	for i := range curves {
		curves[i].Context = &model.Context{Stack: map[string]string{"ucx": fmt.Sprint(i / launches)}, Job: curves[i].Job}
		for at := 0; i < launches && at < w.sizes/2; at++ {
			curves[i].Values[at] /= factor
		}
	}
	request := analysis.RankRequest{By: []string{"stack.ucx"}}
	request.Alpha = *testAlpha
	result, err := analysis.Rank(t.Context(), sourceOf(curves), request)
	if err != nil {
		t.Fatal(err)
	}
	for at, point := range result.Series[0].Points {
		if factor == 1 || at >= w.sizes/2 {
			dropsABest = dropsABest || len(point.Best) < candidates
			continue
		}
		if dropsABest = dropsABest || !slices.Contains(point.Best, "0"); len(point.Best) == 1 {
			alone += 1 / float64(w.sizes/2)
		}
	}
	return dropsABest, alone
}

func TestCalibrationOfARanking(t *testing.T) {
	for _, w := range []world{
		{name: "normal", sizes: 8, base: 5, own: 0.2, launch: 0.1},
		{name: "heavy tails", sizes: 8, base: 8, own: 0.15, launch: 0.1, heavy: true},
		{name: "two modes", sizes: 8, base: 5, own: 0.1, modes: 0.3},
	} {
		// Where one leads at some sizes, the others are best at the rest, and a band that overshoots drops them.
		for _, factor := range []float64{1, 3} {
			t.Run(fmt.Sprint(w.name, ", a lead of ", factor), func(t *testing.T) {
				wantRare(t, *testAlpha, 100, func(random *rand.Rand) bool {
					drops, _ := w.rankField(t, random, 6, factor)
					return drops
				})
			})
		}
	}
}

func TestARankingUsuallyNamesAClearLeaderAlone(t *testing.T) {
	var alone float64
	_, trials := rate(20, func(random *rand.Rand) bool {
		_, share := world{sizes: 8, base: 8, own: 0.1, launch: 0.05}.rankField(t, random, 6, 1.5)
		alone += share
		return false
	})
	if t.Logf("named alone at %.0f%% of its sizes", 100*alone/trials); alone/trials < 0.85 {
		t.Error("that is too seldom")
	}
}

// trendOver compares at 4 to 32 nodes, where head is slowed at every size.
func (w world) trendOver(t *testing.T, random *rand.Rand, slowdown func(nodes float64) float64) model.ScalingTrend {
	var all [][]model.Curve
	sizes := make([]int, w.sizes)
	for i := range sizes {
		sizes[i] = i
	}
	for nodes := 4.0; nodes <= 32; nodes *= 2 {
		all = append(all, w.curves(random, slowdown(nodes), sizes...))
	}
	source := sourceOf(all...)
	for i, series := range source.Series {
		series.Benchmark, series.Labels = "osu_allreduce", map[string]string{"nodes": fmt.Sprint(4 << i)}
	}
	request := versions
	request.Alpha = *testAlpha
	result, err := analysis.Compare(t.Context(), source, request)
	if err != nil {
		t.Fatal(err)
	}
	return result.Scaling[0].Trend
}

func TestCalibrationOfAScalingTrend(t *testing.T) {
	for _, w := range []world{
		{name: "normal", sizes: 8, base: 5, head: 5, own: 0.2, launch: 0.2},
		{name: "heavy tails and outliers", sizes: 8, base: 8, head: 8, own: 0.15, launch: 0.15, heavy: true, outliers: 0.02},
		{name: "jobs", sizes: 8, base: 12, head: 12, perJob: 3, own: 0.05, launch: 0.05, job: 0.15},
	} {
		for _, factor := range []float64{1, 1.5} {
			t.Run(fmt.Sprint(w.name, ", evenly slowed by ", factor), func(t *testing.T) {
				wantRare(t, *testAlpha, 100, func(random *rand.Rand) bool {
					return w.trendOver(t, random, func(float64) float64 { return factor }) != model.Flat
				})
			})
		}
	}
}

func TestAGrowingLossIsUsuallyDetected(t *testing.T) {
	count, of := rate(30, func(random *rand.Rand) bool {
		w := world{sizes: 8, base: 10, head: 10, own: 0.1, launch: 0.05}
		return w.trendOver(t, random, func(nodes float64) float64 { return math.Pow(nodes/4, 0.12) }) == model.Grows
	})
	if t.Logf("found in %.0f of %.0f trials", count, of); count < 0.85*of {
		t.Error("that is too seldom")
	}
}
