package analysis_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"benchline/analysis"
	"benchline/internal/model"
)

func near(t *testing.T, what string, got, wanted, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-wanted) <= tolerance) {
		t.Errorf("%s: got %v, want %v ± %v", what, got, wanted, tolerance)
	}
}

func TestBandsHaveTheRightEdges(t *testing.T) {
	for name, c := range map[string]struct {
		effects []effect
		want    []string
	}{
		"a cliff":              {[]effect{slower(1.2, 256, 256)}, []string{"regression 256-256"}},
		"a uniform shift":      {[]effect{everywhere(1.1)}, []string{"regression 1-32768"}},
		"an uneven band":       {[]effect{slower(1.8, 128, 4096), slower(3, 128, 128), slower(2.3, 4096, 4096)}, []string{"regression 128-4096"}},
		"two bands":            {[]effect{slower(1.5, 1, 8), slower(1.3, 32, 128)}, []string{"regression 1-8", "regression 32-128"}},
		"both ways":            {[]effect{slower(1.5, 1, 8), slower(0.5, 16, 128)}, []string{"regression 1-8", "improvement 16-128"}},
		"a speed-up alone":     {[]effect{slower(0.3, 1, 1024)}, []string{"improvement 1-1024"}},
		"under the threshold":  {[]effect{everywhere(1.03)}, nil},
		"above a smaller loss": {[]effect{everywhere(1.02), slower(1.2, 64, 256)}, []string{"regression 64-256"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.wantBands(l.files(l.launch(8, ""), l.launch(8, "", c.effects...)).Series[0].Bands, c.want...)
		})
	}
}

func TestABandsChangeIsOverAllItsSizesInTheMetricsUnit(t *testing.T) {
	l := newLab(t)
	effects := []effect{slower(2, 64, 128), slower(4, 128, 128)}
	for benchmark, change := range map[string]float64{"osu_latency": 300, "osu_bw": -75} {
		band := l.files(l.launch(8, "benchmark="+benchmark), l.launch(8, "benchmark="+benchmark, effects...)).Series[0].Bands[0]
		near(t, benchmark, band.ChangePct, change, math.Abs(change)/50)
		want(t, "interval holds the truth", band.Kind == model.Worse && *band.LowPct < change && change < *band.HighPct, true)
	}
}

// sample makes launches of a test without sizes.
func (l *lab) sample(values ...float64) []*model.Run {
	runs := l.launch(len(values), "")
	for i, run := range runs {
		run.Tables[0].Metrics[0].Points = []model.Point{{Size: model.NoSize, Value: values[i]}}
	}
	return runs
}

func TestOneSizeIsStudentsTestOnLogarithms(t *testing.T) {
	l := newLab(t)
	// The logs are -0.01, 0, 0.01 against 0.09, 0.1, 0.11, so t is sqrt(150). With 4 degrees of freedom the
	// tail is 1/2 - x(3-x²)/4 for x = t/sqrt(4+t²), and the tables give 4.604 for an interval of 99%.
	s := l.files(l.sample(math.Exp(-0.01), 1, math.Exp(0.01)), l.sample(math.Exp(0.09), math.Exp(0.1), math.Exp(0.11))).Series[0]
	x, margin := math.Sqrt(150.0/154), 4.604*0.01*math.Sqrt(2.0/3)
	near(t, "p", *s.Bands[0].P, 0.5-x*(3-x*x)/4, 1e-9)
	near(t, "change", s.Bands[0].ChangePct, 10.517092, 1e-6)
	near(t, "low", *s.Bands[0].LowPct, 100*math.Expm1(0.1-margin), 1e-3)
	near(t, "high", *s.Bands[0].HighPct, 100*math.Expm1(0.1+margin), 1e-3)
}

func TestOddValuesGiveSoundAnswers(t *testing.T) {
	same := func(value float64) []float64 { return slices.Repeat([]float64{value}, 6) }
	for name, c := range map[string]struct {
		base, head []float64
		want       model.Verdict
	}{
		"identical":                  {same(1), same(1), model.Pass},
		"constant and doubled":       {same(1), same(2), model.Regression},
		"exactly the threshold":      {same(100), same(105), model.Pass},
		"a step of the last digit":   {same(0.11), same(0.12), model.Pass},
		"several steps of it":        {same(0.11), same(0.15), model.Regression},
		"zeros":                      {same(0), same(0), model.Pass},
		"from zero":                  {same(0), same(3), model.Regression},
		"to zero":                    {same(3), same(0), model.Pass},
		"negative":                   {same(-1), same(-2), model.Inconclusive},
		"the ends of the numbers":    {same(5e-324), same(math.MaxFloat64), model.Regression},
		"an outlier in head":         {[]float64{10, 10.1, 9.9, 10.05, 9.95}, []float64{10, 10.1, 400, 10.05, 9.95}, model.Pass},
		"an outlier in a small head": {slices.Repeat([]float64{10, 10.1, 9.9}, 30), []float64{10, 400, 9.95}, model.Pass},
		"a loss behind an outlier":   {[]float64{10, 10.1, 9.9, 10.05, 9.95}, []float64{12, 12.1, 480, 12.05, 11.95}, model.Regression},
		"two a side":                 {[]float64{10, 10.1}, []float64{10, 10.1}, model.Inconclusive},
	} {
		l := newLab(t)
		want(t, name, l.files(l.sample(c.base...), l.sample(c.head...)).Verdict, c.want)
	}
}

func TestHolesAreBridgedAndLostSizesNamed(t *testing.T) {
	l := newLab(t)
	base, head := l.launch(9, ""), l.launch(6, "", slower(1.5, 16, 1024))
	cut := func(run *model.Run, from, to int) {
		run.Tables[0].Metrics[0].Points = slices.Delete(points(run), from, to)
	}
	cut(base[0], 6, 7)
	cut(head[0], 9, 16)
	l.wantBands(l.files(base, head).Series[0].Bands, "regression 16-1024")
	head = l.launch(6, "")
	for _, run := range head {
		cut(run, 14, 16)
	}
	result := l.files(base, head)
	l.wantVerdict(result, model.Inconclusive, "missing")
	want(t, "sizes", fmt.Sprint(result.Missing[0].Sizes), "[16 KiB 32 KiB]")
	l.wantVerdict(l.files(head, base), model.Pass)
}

func TestOneLaunchASideListsProvisionalBands(t *testing.T) {
	l := newLab(t)
	result := l.files(l.launch(1, ""), l.launch(1, "", slower(1.3, 1, 64), slower(0.8, 512, 4096)))
	l.wantVerdict(result, model.Inconclusive, "too_few_launches")
	s := result.Series[0]
	l.wantBands(s.Bands, "regression 1-64?", "improvement 512-4096?")
	want(t, "no p or sensitivity", s.Bands[0].P == nil && s.DetectablePct == nil, true)
	want(t, "launches needed", s.LaunchesNeeded, 5)
}

func TestASingleLaunchIsJudgedByTheHistorysNoise(t *testing.T) {
	for name, history := range map[string]func(*lab){
		"one old version": func(l *lab) { l.launch(20, "ucx=1.0", everywhere(3)) },
		"a version each day": func(l *lab) {
			for day := range 20 {
				l.launch(1, fmt.Sprint("ucx=1.", day))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			history(l)
			l.launch(1, "ucx=2")
			l.launch(1, "ucx=3")
			l.launch(1, "ucx=4", slower(1.3, 64, 1024))
			l.launch(1, "ucx=5", slower(40, 64, 64))
			l.wantVerdict(l.compare("ucx=2", "ucx=3"), model.Pass)
			s := l.compare("ucx=3", "ucx=4").Series[0]
			l.wantBands(s.Bands, "regression 64-1024")
			l.wantNote(s.Notes, "borrowed")
			l.wantVerdict(l.compare("ucx=3", "ucx=5"), model.Inconclusive, "too_few_launches")
		})
	}
}

func TestAKnownSecondModeIsNotARegression(t *testing.T) {
	l := newLab(t)
	l.launch(3, "ucx=2")
	l.launch(3, "ucx=3", everywhere(1.8))
	l.wantVerdict(l.compare("ucx=2", "ucx=3"), model.Regression, "slower")
	for range 30 {
		l.launch(1, "ucx=1", everywhere(float64(1+l.random.IntN(2))))
	}
	l.wantVerdict(l.compare("ucx=2", "ucx=3"), model.Inconclusive, "too_few_launches")
}

func TestJobsThatDifferAreCounted(t *testing.T) {
	l := newLab(t)
	for job, common := range []float64{1, 1.12, 0.92, 1.05, 0.9, 1.1, 0.97, 1} {
		l.launch(5, fmt.Sprint("ucx=1 job=", job), everywhere(common))
		l.launch(3, fmt.Sprint("ucx=1 system=paired job=", job), everywhere(common))
		l.launch(3, fmt.Sprint("ucx=2 system=paired job=", job), everywhere(common*1.06))
	}
	l.launch(10, "ucx=2 job=a", everywhere(1.12))
	l.launch(10, "ucx=3 job=b", everywhere(0.95))
	l.launch(10, "ucx=4 job=c", everywhere(2))
	on := func(system string) func(*analysis.Request) { return func(r *analysis.Request) { r.System = system } }
	result := l.compare("ucx=1", "ucx=2", on("lab"))
	l.wantVerdict(result, model.Pass)
	l.wantNote(result.Series[0].Notes, "Jobs differ")
	l.wantVerdict(l.compare("ucx=3", "ucx=2", on("lab")), model.Pass)
	l.wantVerdict(l.compare("ucx=3", "ucx=4", on("lab")), model.Regression, "slower")
	l.wantVerdict(l.compare("ucx=1", "ucx=2", on("paired")), model.Regression, "slower")
}

func TestABlindPassCanBeRefused(t *testing.T) {
	l := newLab(t)
	l.noise = 0.06
	require := func(r *analysis.Request) { r.RequireSensitivityPct = 10 }
	base, head := l.launch(8, ""), l.launch(8, "")
	l.wantVerdict(l.files(base, head), model.Pass)
	result := l.files(base, head, require)
	l.wantVerdict(result, model.Inconclusive, "insensitive")
	needed := result.Series[0].LaunchesNeeded
	near(t, "sensitivity with the launches asked for", *l.files(l.launch(needed, ""), l.launch(needed, "")).Series[0].DetectablePct, 9, 2.5)
}

// scene is a random comparison with bands in both directions.
func scene(t *testing.T, seed int) (l *lab, base, head []*model.Run) {
	l = newLab(t)
	for range seed {
		l.random.Uint64()
	}
	l.noise = 0.01 + 0.05*l.random.Float64()
	size := func() model.Size { return model.Size(int(1) << l.random.IntN(l.sizes)) }
	return l, l.launch(3+l.random.IntN(8), "ucx=1"), l.launch(3+l.random.IntN(8), "ucx=2", slower(1.3, size(), size()), slower(0.8, size(), size()))
}

var roughly = cmpopts.EquateApprox(1e-4, 1e-9)

func TestSwappingSidesMirrorsTheResult(t *testing.T) {
	invert := func(percent float64) float64 { return 100 * (1/(1+percent/100) - 1) }
	for seed := range 60 {
		l, base, head := scene(t, seed)
		mirrored := l.files(head, base).Series[0].Bands
		for i, band := range mirrored {
			mirrored[i].Kind = map[model.BandKind]model.BandKind{model.Worse: model.Improved, model.Improved: model.Worse}[band.Kind]
			mirrored[i].ChangePct, mirrored[i].LowPct, mirrored[i].HighPct = invert(band.ChangePct), new(invert(*band.HighPct)), new(invert(*band.LowPct))
		}
		if diff := cmp.Diff(l.files(base, head).Series[0].Bands, mirrored, roughly); diff != "" {
			t.Errorf("seed %d: %s", seed, diff)
		}
	}
}

func TestUnitsAndOrderChangeNothing(t *testing.T) {
	for seed := range 60 {
		l, _, _ := scene(t, seed)
		before := l.compare("ucx=1", "ucx=2")
		l.random.Shuffle(len(l.runs), func(i, j int) { l.runs[i], l.runs[j] = l.runs[j], l.runs[i] })
		if diff := cmp.Diff(before, l.compare("ucx=1", "ucx=2")); diff != "" {
			t.Errorf("seed %d, in another upload order: %s", seed, diff)
		}
		for _, run := range l.runs {
			run.Time = l.add("").Time
			for i := range points(run) {
				points(run)[i].Value *= 1000
			}
		}
		if diff := cmp.Diff(before, l.compare("ucx=1", "ucx=2"), roughly, cmpopts.IgnoreFields(model.SeriesComparison{}, "Points")); diff != "" {
			t.Errorf("seed %d, in nanoseconds and at other times: %s", seed, diff)
		}
	}
}

func TestANearlyBlindTestDoesNotClearAGlaringSlowdown(t *testing.T) {
	l := newLab(t)
	for i := range 10 {
		l.launch(1, "ucx=1", everywhere(float64(1+3*(i%2))))
	}
	l.launch(2, "ucx=2")
	l.launch(2, "ucx=3", slower(2.5, 1, 4096))
	result := l.compare("ucx=2", "ucx=3")
	l.wantVerdict(result, model.Inconclusive, "too_few_launches")
	l.wantBands(result.Series[0].Bands, "regression 1-4096?")
}
