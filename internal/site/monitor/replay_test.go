package monitor

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/server/demo/measured"
)

// setUp is the real launches of one benchmark under unchanged software.
type setUp struct {
	series   model.Series
	launches []model.Curve
}

var measuredSetUps = sync.OnceValue(func() (setUps []*setUp) {
	uploads, err := measured.Uploads()
	if err != nil {
		panic(err)
	}
	byName := map[string]*setUp{}
	for _, upload := range uploads {
		text := strings.TrimSpace(string(upload.Raw))
		heading, _, _ := strings.Cut(text, "\n")
		name := fmt.Sprint(heading, upload.Stated.Stack, upload.Stated.Labels)
		if byName[name] == nil {
			byName[name] = &setUp{series: model.Series{ID: name, Benchmark: heading, Better: model.Lower, Headline: true}}
			if strings.Contains(heading, "Bandwidth") {
				byName[name].series.Better = model.Higher
			}
		}
		var curve model.Curve
		for line := range strings.Lines(text) {
			var size, value float64
			if _, err := fmt.Sscan(line, &size, &value); err == nil {
				curve.Sizes, curve.Values = append(curve.Sizes, model.Size(size)), append(curve.Values, value)
			}
		}
		byName[name].launches = append(byName[name].launches, curve)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		setUps = append(setUps, byName[name])
	}
	return setUps
})

// clusterSetUp simulates quiet hardware: a few percent of noise, part of it common to a launch, and rare outliers.
func clusterSetUp(random *rand.Rand, launches int) *setUp {
	s := &setUp{series: model.Series{ID: "cluster", Benchmark: "simulated", Better: model.Lower, Headline: true}}
	noise := 0.02 + 0.06*random.Float64()
	for range launches {
		var curve model.Curve
		common := random.NormFloat64() * noise * 0.7
		for power := range 16 {
			value := 10 * math.Exp(common+random.NormFloat64()*noise*0.7)
			if random.IntN(200) == 0 {
				value *= 1 + 2*random.Float64()
			}
			curve.Sizes, curve.Values = append(curve.Sizes, model.Size(int(4)<<power)), append(curve.Values, value)
		}
		s.launches = append(s.launches, curve)
	}
	return s
}

// scenario is one version step, seen by several series.
type scenario struct {
	name             string
	real             bool
	series, launches int
	// takingTurns uploads the versions alternately, and not one after the other.
	takingTurns bool
	// factor slows the new version in five neighbouring sizes of the first series.
	factor float64
}

// raises replays the step with a look after every upload, and reports whether any look raised a finding.
func (s scenario) raises(tb testing.TB, random *rand.Rand) bool {
	// all holds all the evidence that there ever was, which can only raise a finding sooner.
	var all []*model.Evidence
	for number := range s.series {
		series, launches := s.draw(random, number)
		watch := analysis.Watch{Peers: func() (int, error) { return s.series, nil }}
		for uploaded := range launches {
			var err error
			if watch.Known, err = analysis.Trace(tb.Context(), &series, launches[:uploaded+1], analysis.Options{}, watch); err != nil {
				tb.Fatal(err)
			}
			if all = append(all, watch.Known...); analysis.Confirms(all) {
				return true
			}
		}
	}
	return false
}

// draw deals one set-up's launches to the two versions at random.
func (s scenario) draw(random *rand.Rand, number int) (model.Series, []model.Curve) {
	source := clusterSetUp(random, 2*s.launches)
	if s.real {
		enough := slices.DeleteFunc(slices.Clone(measuredSetUps()), func(u *setUp) bool { return len(u.launches) < 2*s.launches })
		source = enough[random.IntN(len(enough))]
	}
	series, factor := source.series, s.factor
	series.ID = strconv.Itoa(number)
	if series.Better == model.Higher {
		factor = 1 / factor
	}
	band := random.IntN(len(source.launches[0].Sizes) - 4)
	var launches []model.Curve
	for i, pick := range random.Perm(len(source.launches))[:2*s.launches] {
		launch, version := source.launches[pick], "1.15.0"
		if s.takingTurns && i%2 == 1 || !s.takingTurns && i >= s.launches {
			version, launch.Values = "1.16.0", slices.Clone(launch.Values)
			for at := band; at < band+5 && number == 0; at++ {
				launch.Values[at] *= factor
			}
		}
		launch.Origin = model.Origin{Run: strconv.Itoa(i), Time: epoch.Add(time.Duration(i) * day), Context: &model.Context{Stack: map[string]string{"ucx": version}}}
		launches = append(launches, launch)
	}
	return series, launches
}

func (s scenario) percent(tb testing.TB, steps int) float64 {
	raised := 0
	for i := range steps {
		if s.raises(tb, rand.New(rand.NewPCG(uint64(i), uint64(1000+s.launches)))) {
			raised++
		}
	}
	return 100 * float64(raised) / float64(steps)
}

var unchanged = []scenario{
	{name: "vm, 10 launches", real: true, series: 1, launches: 10, factor: 1},
	{name: "vm, 20 launches taking turns", real: true, series: 1, launches: 20, takingTurns: true, factor: 1},
	{name: "vm, 5 launches, 10 series", real: true, series: 10, launches: 5, takingTurns: true, factor: 1},
	{name: "cluster, 10 launches taking turns", series: 1, launches: 10, takingTurns: true, factor: 1},
	{name: "cluster, 40 launches", series: 1, launches: 40, factor: 1},
}

var slowed = []scenario{
	{name: "vm, 5 launches, 2x", real: true, series: 1, launches: 5, factor: 2},
	{name: "vm, 10 launches, 2x", real: true, series: 1, launches: 10, factor: 2},
	{name: "vm, 10 launches, 10 series, 2x", real: true, series: 10, launches: 10, factor: 2},
	{name: "cluster, 10 launches, 20%", series: 1, launches: 10, factor: 1.2},
}

func TestAtMostTwoPercentOfUnchangedStepsEverRaiseAFinding(t *testing.T) {
	for s, steps := range map[scenario]int{unchanged[0]: 200, unchanged[2]: 50, unchanged[3]: 100} {
		if rate := s.percent(t, steps); rate > 2 {
			t.Errorf("%s: %.1f%% of %d unchanged steps raised a finding", s.name, rate, steps)
		}
	}
}

func TestRealSlowdownsAreStillFound(t *testing.T) {
	for _, s := range []scenario{slowed[1], slowed[3]} {
		if rate := s.percent(t, 60); rate < 80 {
			t.Errorf("%s: %.0f%% were found, want at least 80%%", s.name, rate)
		}
	}
}

// BenchmarkReplay measures the rates in docs/findings.md. Each iteration is one version step.
func BenchmarkReplay(b *testing.B) {
	for _, s := range slices.Concat(unchanged, slowed) {
		b.Run(s.name, func(b *testing.B) { b.ReportMetric(s.percent(b, b.N), "%raised") })
	}
}
