package analysis_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"benchline/analysis"
	"benchline/internal/model"
)

var (
	effort    = flag.Int("effort", 1, "multiplies the trials of the calibration tests")
	testAlpha = flag.Float64("alpha", 0.05, "alpha for the calibration tests; a lax one lets few trials show a fault")
)

// world simulates launches. Its deviations are in log cost, and far above the
// threshold of 5%, so that the threshold hides no false alarm.
type world struct {
	name             string
	sizes            int
	base, head       int
	perJob           int
	own, launch, job float64
	// heavy makes the noise Student's t with 3 degrees of freedom.
	heavy bool
	// modes, outliers and headNoise are the chance of a launch twice as slow, that of a value 40 times so, and a factor on head's noise.
	modes, outliers, headNoise float64
	// memory is the correlation of each launch's common part with the last one's.
	memory float64
}

var (
	baseStack = map[string]string{"ucx": "1"}
	headStack = map[string]string{"ucx": "2"}
	versions  = analysis.Request{
		Base: model.Selector{}.With("stack.ucx", "1"), Head: model.Selector{}.With("stack.ucx", "2"),
	}
)

// curves simulates one series, in which head is slowed at the given sizes.
func (w world) curves(random *rand.Rand, slowdown float64, slowed ...int) []model.Curve {
	draw := random.NormFloat64
	if w.heavy {
		draw = distuv.StudentsT{Sigma: 1, Nu: 3, Src: random}.Rand
	}
	sizes := make([]model.Size, w.sizes)
	for i := range sizes {
		sizes[i] = model.Size(i + 1)
	}
	curves := make([]model.Curve, w.base+w.head)
	var context *model.Context
	var ofJob float64
	common := draw()
	for i := range curves {
		stack, scale := baseStack, 1.0
		if i >= w.base {
			stack, scale = headStack, max(1, w.headNoise)
		}
		if i == 0 || i == w.base || w.perJob > 0 && i%w.perJob == 0 {
			if context, ofJob = (&model.Context{Stack: stack}), w.job*draw(); w.perJob > 0 {
				context.Job = fmt.Sprint(i)
			}
		}
		common = w.memory*common + math.Sqrt(1-w.memory*w.memory)*draw()
		level, smooth, values := ofJob+scale*w.launch*common, draw(), make([]float64, w.sizes)
		if random.Float64() < w.modes {
			level += math.Ln2
		}
		for at := range values {
			smooth = 0.6*smooth + 0.8*draw()
			if values[at] = 20 * math.Exp(level+scale*w.own*smooth); random.Float64() < w.outliers {
				values[at] *= 40
			}
		}
		for _, at := range slowed {
			if i >= w.base {
				values[at] *= slowdown
			}
		}
		for at, value := range values {
			values[at] = math.Round(100*value) / 100
		}
		curves[i] = model.Curve{Origin: model.Origin{Run: fmt.Sprint(i), Time: epoch.Add(time.Duration(i) * time.Hour), Context: context}, Sizes: sizes, Values: values}
	}
	return curves
}

func sourceOf(all ...[]model.Curve) analysis.Source {
	var source analysis.Source
	curves := map[*model.Series][]model.Curve{}
	for i, own := range all {
		series := &model.Series{ID: fmt.Sprint(i), Benchmark: fmt.Sprint("b", i), Better: model.Lower, Headline: true}
		source.Series, curves[series] = append(source.Series, series), own
	}
	source.Curves = func(series *model.Series) ([]model.Curve, error) { return curves[series], nil }
	source.Outline = source.Curves
	return source
}

func judge(t testing.TB, all ...[]model.Curve) *model.Comparison {
	request := versions
	request.Alpha = *testAlpha
	result, err := analysis.Compare(t.Context(), sourceOf(all...), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// rate counts the seeded trials in which something happens.
func rate(trials int, happens func(*rand.Rand) bool) (count, of float64) {
	random := rand.New(rand.NewPCG(3, 4))
	for range trials * *effort {
		if happens(random) {
			count++
		}
	}
	return count, float64(trials * *effort)
}

// wantRare fails if there are more false alarms than a rate of alpha gives 99 times in 100.
func wantRare(t *testing.T, alpha float64, trials int, alarms func(*rand.Rand) bool) {
	count, of := rate(trials, alarms)
	t.Logf("%.2f%% false alarms in %.0f trials", 100*count/of, of)
	if count > 0 && (distuv.Binomial{N: of, P: alpha}).Survival(count-1) < 0.01 {
		t.Errorf("%.0f false alarms in %.0f trials are too many for an alpha of %g", count, of, alpha)
	}
}

func TestCalibrationForOneSeries(t *testing.T) {
	for _, w := range []world{
		{name: "independent sizes", sizes: 16, base: 5, head: 5, own: 0.3},
		{name: "sizes move together", sizes: 16, base: 10, head: 10, own: 0.1, launch: 0.3},
		{name: "three a side", sizes: 16, base: 3, head: 3, own: 0.2, launch: 0.2},
		{name: "one size", sizes: 1, base: 5, head: 5, own: 0.3},
		{name: "four sizes", sizes: 4, base: 8, head: 8, own: 0.2, launch: 0.2},
		{name: "heavy tails", sizes: 16, base: 5, head: 5, own: 0.1, launch: 0.1, heavy: true},
		{name: "outliers", sizes: 16, base: 10, head: 10, own: 0.1, launch: 0.1, outliers: 0.02},
		{name: "two modes", sizes: 16, base: 5, head: 5, own: 0.05, modes: 0.4},
		{name: "a small head", sizes: 16, base: 30, head: 3, own: 0.1, launch: 0.1, heavy: true, outliers: 0.01},
		{name: "a small noisy head", sizes: 16, base: 20, head: 5, own: 0.05, launch: 0.05, headNoise: 3},
		{name: "one launch", sizes: 16, base: 20, head: 1, own: 0.1, launch: 0.1, outliers: 0.01},
		{name: "one launch of one size", sizes: 1, base: 20, head: 1, own: 0.1, heavy: true},
		{name: "four jobs a side", sizes: 16, base: 16, head: 16, perJob: 4, own: 0.05, launch: 0.05, job: 0.15},
		{name: "two jobs a side", sizes: 16, base: 10, head: 10, perJob: 5, own: 0.05, launch: 0.05, job: 0.15},
		{name: "one job against two", sizes: 16, base: 10, head: 5, perJob: 5, own: 0.03, launch: 0.03, job: 0.1},
		{name: "one job against six", sizes: 16, base: 24, head: 4, perJob: 4, own: 0.05, launch: 0.05, job: 0.15},
	} {
		t.Run(w.name, func(t *testing.T) {
			wantRare(t, *testAlpha, 300, func(random *rand.Rand) bool { return judge(t, w.curves(random, 1)).Verdict == model.Regression })
		})
	}
}

func TestCalibrationFor200Series(t *testing.T) {
	for _, w := range []world{
		{name: "normal", sizes: 6, base: 5, head: 5, own: 0.2, launch: 0.2},
		{name: "heavy tails", sizes: 6, base: 10, head: 10, own: 0.1, launch: 0.1, heavy: true},
		{name: "two modes", sizes: 6, base: 5, head: 5, own: 0.02, modes: 0.5},
	} {
		t.Run(w.name, func(t *testing.T) {
			if testing.Short() {
				t.Skip("it is long")
			}
			t.Parallel()
			// At this count, 12% of false alarms would fail about 9 times in 10.
			wantRare(t, *testAlpha, 200, func(random *rand.Rand) bool {
				all := make([][]model.Curve, 200)
				for i := range all {
					all[i] = w.curves(random, 1)
				}
				return judge(t, all...).Verdict == model.Regression
			})
		})
	}
}

func TestCalibrationOfChangePoints(t *testing.T) {
	for _, w := range []world{
		{name: "normal", sizes: 12, base: 30, own: 0.2, launch: 0.2},
		{name: "long, with a rare mode", sizes: 6, base: 300, own: 0.05, modes: 0.1, outliers: 0.01},
		{name: "one size, heavy tails", sizes: 1, base: 100, own: 0.1, heavy: true},
		{name: "jobs", sizes: 6, base: 80, perJob: 4, own: 0.05, launch: 0.05, job: 0.15},
		{name: "serial correlation", sizes: 6, base: 100, own: 0.02, launch: 0.06, memory: 0.5},
	} {
		t.Run(w.name, func(t *testing.T) {
			// Alpha is for each direction.
			wantRare(t, 2**testAlpha, 300, func(random *rand.Rand) bool {
				found, err := analysis.Changes(t.Context(), &model.Series{}, w.curves(random, 1), analysis.Options{Alpha: *testAlpha})
				if err != nil {
					t.Fatal(err)
				}
				return len(found) > 0
			})
		})
	}
}

func TestOneSlowSeriesAmong200IsFound(t *testing.T) {
	random, w := rand.New(rand.NewPCG(5, 6)), world{sizes: 12, base: 5, head: 5, own: 0.01, launch: 0.01}
	all := [][]model.Curve{w.curves(random, 1.2, 3, 4, 5)}
	for range 199 {
		all = append(all, w.curves(random, 1))
	}
	series := judge(t, all...).Series
	want(t, "worst first", fmt.Sprint(series[0].Benchmark, spans(series[0].Bands), series[1].Verdict), "b0[regression 4-6]pass")
	near(t, "p, against the series alone", *series[0].Bands[0].P / *judge(t, all[0]).Series[0].Bands[0].P, 200, 1e-6)
}

func TestTheDetectableSlowdownIsUsuallyDetected(t *testing.T) {
	w := world{sizes: 16, base: 8, head: 8, own: 0.05, launch: 0.02}
	found, of := rate(200, func(random *rand.Rand) bool {
		detectable := *judge(t, w.curves(random, 1)).Series[0].DetectablePct
		return judge(t, w.curves(random, 1+detectable/100, random.IntN(w.sizes))).Verdict == model.Regression
	})
	t.Logf("%.0f%% found", 100*found/of)
	near(t, "share found", found/of, 0.8, 0.12)
}

func TestCalibrationOfAMatrix(t *testing.T) {
	w := world{sizes: 8, base: 5, own: 0.2, launch: 0.1}
	request := analysis.MatrixRequest{Rows: "stack.ucx", Columns: "stack.openmpi"}
	request.Alpha = *testAlpha
	const trials = 200
	passes := 0
	wantRare(t, *testAlpha, trials, func(random *rand.Rand) bool {
		var curves []model.Curve
		for cell := range 16 {
			context := &model.Context{Stack: map[string]string{"ucx": fmt.Sprint("1.", cell/4), "openmpi": fmt.Sprint("4.", cell%4)}}
			for _, curve := range w.curves(random, 1) {
				curve.Origin = model.Origin{Run: fmt.Sprint(len(curves)), Time: epoch.Add(time.Duration(len(curves)) * time.Hour), Context: context}
				curves = append(curves, curve)
			}
		}
		matrix, err := analysis.Matrix(t.Context(), sourceOf(curves), request)
		if err != nil {
			t.Fatal(err)
		}
		if matrix.Verdict == model.Pass {
			passes++
		}
		return matrix.Verdict == model.Regression
	})
	share := float64(passes) / float64(trials**effort)
	t.Logf("%.1f%% pass", 100*share)
	want(t, "most pass", share >= 0.8, true)
}

func TestWithTwoJobsASideALargeSlowdownIsARegressionAndASmallOneNoPass(t *testing.T) {
	w := world{sizes: 4, base: 10, head: 10, perJob: 5, own: 0.02, launch: 0.02, job: 0.02}
	for slowdown, wrong := range map[float64]model.Verdict{1.6: model.Inconclusive, 1.2: model.Pass} {
		count, of := rate(100, func(random *rand.Rand) bool {
			verdict := judge(t, w.curves(random, slowdown, 0, 1, 2, 3)).Verdict
			return verdict == wrong || verdict == model.Pass
		})
		if count/of > 0.1 {
			t.Errorf("a slowdown of %g was missed %.0f times in %.0f", slowdown, count, of)
		}
	}
}
