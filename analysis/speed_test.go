package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

// BenchmarkCompare compares the last two of 40 versions, each with 10 launches of 24 sizes.
func BenchmarkCompare(b *testing.B) {
	random, w := rand.New(rand.NewPCG(1, 1)), world{sizes: 24, base: 390, head: 10, own: 0.02, launch: 0.02}
	history := func(slowdown float64) []model.Curve {
		curves := w.curves(random, slowdown, 5, 6, 7, 8)
		for version := range 38 {
			context := &model.Context{Stack: map[string]string{"ucx": fmt.Sprint("0.", version)}}
			for i := range 10 {
				curves[10*version+i].Context = context
			}
		}
		return curves
	}
	histories := [][]model.Curve{history(1.3)}
	for range 49 {
		histories = append(histories, history(1))
	}
	for _, count := range []int{1, 2500} {
		all := make([][]model.Curve, count)
		for i := range all {
			all[i] = histories[i%len(histories)]
		}
		source := sourceOf(all...)
		b.Run(fmt.Sprint(count, " series"), func(b *testing.B) {
			for b.Loop() {
				if result, err := analysis.Compare(b.Context(), source, versions); err != nil || result.Verdict != model.Regression {
					b.Fatal("the slowdown was not found", err)
				}
			}
		})
	}
}

// unremembered differs each time by a trifle, so that no test's result comes from memory.
func unremembered() analysis.Options {
	return analysis.Options{ThresholdPct: new(5 + rand.Float64()/1e6)}
}

// BenchmarkChanges finds a step in every 200 launches.
func BenchmarkChanges(b *testing.B) {
	for _, w := range []world{{base: 400}, {base: 1000}, {base: 10_000}, {base: 1000, perJob: 5, job: 0.05}, {base: 10_000, perJob: 5, job: 0.05}} {
		w.sizes, w.own, w.launch = 24, 0.02, 0.02
		count, curves := w.base, w.curves(rand.New(rand.NewPCG(1, 1)), 1)
		for i, curve := range curves {
			for at := 5; at < 9 && (i+100)/200%2 == 1; at++ {
				curve.Values[at] *= 1.5
			}
		}
		b.Run(fmt.Sprintf("%d launches, %d a job", count, max(1, w.perJob)), func(b *testing.B) {
			for b.Loop() {
				if found, err := analysis.Changes(b.Context(), &model.Series{}, curves, unremembered()); err != nil || len(found) != count/200 {
					b.Fatal("the steps were not found", len(found), err)
				}
			}
		})
	}
}
