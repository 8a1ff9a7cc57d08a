// Package steps finds lasting changes in a sequence of launches. A quick scan
// proposes places, and each must then pass the test of package shift between
// its neighbours, corrected for all the places that it could have been.
package steps

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
)

// Input is a history of one series, oldest first. Jobs must not be nil.
type Input struct {
	shift.Launches
	// Boundary marks the launches that begin a new version.
	Boundary            []bool
	Threshold, Rounding []float64
	// Alpha is the accepted chance of a false step in each direction.
	Alpha float64
}

// Step is a change that begins with launch At.
type Step struct {
	At    int
	Bands []shift.Band
}

// mostTested is how many launches on each side of a step are tested. More add little but time.
const mostTested = 150

// span is the launches from up to, but without, to.
type span struct{ from, to int }

type finder struct {
	Input
	*scanner
	// places are the proposed steps, in order.
	places   []int
	located  map[span]int
	verdicts map[trial]verdict
}

type trial struct {
	span
	at    int
	alone bool
}

type verdict struct {
	bands []shift.Band
	p     float64
}

// Find returns the steps, oldest first.
func Find(ctx context.Context, in Input) ([]Step, error) {
	if len(in.Costs) < 2*shift.Enough || len(in.Threshold) == 0 {
		return nil, ctx.Err()
	}
	f := &finder{Input: in, scanner: newScanner(in), located: map[span]int{}, verdicts: map[trial]verdict{}}
	if len(f.moving) == 0 {
		return nil, ctx.Err()
	}
	f.places = f.sharpSteps()
	f.prune(ctx)
	// A step too gentle to show nearby may still show over a whole quiet stretch.
	for i := 0; i <= len(f.places) && ctx.Err() == nil; i++ {
		quiet := span{f.edge(i - 1), f.edge(i)}
		if at := f.locate(quiet); at > 0 && f.test(trial{quiet, at, len(f.places) == 0}).p <= f.Alpha {
			f.places = slices.Insert(f.places, i, at)
			i--
		}
	}
	f.prune(ctx)
	steps := make([]Step, len(f.places))
	for i, at := range f.places {
		steps[i] = Step{at, f.test(f.trial(i)).bands}
	}
	return steps, ctx.Err()
}

// edge is a place, or an end of the history.
func (f *finder) edge(i int) int {
	switch {
	case i < 0:
		return 0
	case i >= len(f.places):
		return len(f.Costs)
	}
	return f.places[i]
}

func (f *finder) trial(i int) trial {
	return trial{span{f.edge(i - 1), f.edge(i + 1)}, f.places[i], len(f.places) == 1}
}

func (f *finder) locate(s span) int {
	if _, known := f.located[s]; !known {
		f.located[s] = f.bestSplit(s)
	}
	return f.located[s]
}

// prune drops the weakest place until all that are left are significant.
func (f *finder) prune(ctx context.Context) {
	for i := range f.places {
		f.relocate(i)
	}
	for len(f.places) > 0 {
		weakest, weakestP := -1, f.Alpha
		for i := range f.places {
			if ctx.Err() != nil {
				f.places = nil
				return
			}
			if p := f.test(f.trial(i)).p; p > weakestP {
				weakest, weakestP = i, p
			}
		}
		if weakest < 0 {
			return
		}
		f.places = slices.Delete(f.places, weakest, weakest+1)
		for i := max(0, weakest-1); i < min(weakest+1, len(f.places)); i++ {
			f.relocate(i)
		}
	}
}

func (f *finder) relocate(i int) {
	if at := f.locate(f.trial(i).near()); at > 0 {
		f.places[i] = at
	}
}

func (t trial) near() span { return span{max(t.from, t.at-mostTested), min(t.to, t.at+mostTested)} }

func (f *finder) test(t trial) verdict {
	if known, done := f.verdicts[t]; done {
		return known
	}
	side := func(from, to int) shift.Launches {
		return shift.Launches{Costs: f.Costs[from:to], Jobs: f.Jobs[from:to]}
	}
	near, tests := t.near(), f.effectiveTests(t)
	base, head := side(near.from, t.at), side(t.at, near.to)
	// The p of a place that fails only decides which goes first, so it need not be known far beyond alpha.
	found := shift.Compare(shift.Input{
		Base: base, Head: head, Threshold: f.Threshold, Rounding: f.Rounding, InTime: true, BandsOnly: true,
		History: func() []shift.Launches { return f.elsewhere(near) },
		Alpha:   f.Alpha, Interest: min(0.5, 10*f.Alpha/tests),
	})
	result := verdict{p: 1}
	for _, band := range found.Bands {
		if band.P = tests * max(band.P, runP(base, head, band)); band.Tested {
			if result.p = min(result.p, band.P); band.P <= f.Alpha {
				result.bands = append(result.bands, band)
			}
		}
	}
	f.verdicts[t] = result
	return result
}

// elsewhere returns the launches around a span, a version at a time, to show how jobs vary.
func (f *finder) elsewhere(s span) (sets []shift.Launches) {
	const reach = 100
	for _, around := range []span{{max(0, s.from-reach), s.from}, {s.to, min(len(f.Costs), s.to+reach)}} {
		for from, to := around.from, around.from+1; to <= around.to; to++ {
			if to == around.to || f.Boundary[to] {
				sets, from = append(sets, shift.Launches{Costs: f.Costs[from:to], Jobs: f.Jobs[from:to]}), to
			}
		}
	}
	return sets
}

// effectiveTests is how many independent tests the search for a step amounts to. The tests
// at neighbouring splits have a known correlation, so each split adds only the
// chance that it passes a typical critical value when the one before does not
// (Hunter's bound). Where other steps end the span, they were searched for too.
func (f *finder) effectiveTests(t trial) float64 {
	critical := -distuv.UnitNormal.Quantile(f.Alpha / float64(len(f.windows)))
	tests, previous := 1.0, 0.0
	for at := t.from + shift.Enough; at <= t.to-shift.Enough; at++ {
		if !f.allowed[at] {
			continue
		}
		odds := float64(at-t.from) / float64(t.to-at)
		if previous > 0 {
			angle := math.Acos(math.Sqrt(previous / odds))
			tests += math.Erf(critical * math.Tan(angle/2) / math.Sqrt2)
		}
		previous = odds
	}
	if !t.alone {
		tests *= max(1, float64(len(f.Costs))/float64(2*min(t.at-t.from, t.to-t.at)))
	}
	return tests
}

// runP is the chance of the shorter side as a mere run in one mode: a machine's
// rare slow mode will come a few times in a row, if the history is long enough.
func runP(base, head shift.Launches, band shift.Band) float64 {
	short, long, sign := head.Costs, base.Costs, math.Copysign(1, band.Change)
	if len(long) < len(short) {
		short, long, sign = long, short, -sign
	}
	values := func(rows [][]float64) (all []float64) {
		for _, row := range rows {
			if mean := (shift.Window{From: band.From, To: band.To + 1}).Mean(row); !math.IsNaN(mean) {
				all = append(all, sign*mean)
			}
		}
		return all
	}
	few, many := values(short), values(long)
	if len(few) == 0 || len(many) == 0 {
		return 0
	}
	level, beyond := grid.Median(few), 0.0
	for _, value := range many {
		if value >= level {
			beyond++
		}
	}
	return math.Pow(beyond/float64(len(many)), float64(len(few)))
}
