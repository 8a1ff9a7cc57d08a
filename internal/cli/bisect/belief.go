package bisect

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// belief is the posterior of probabilistic bisection (Horstein, 1963): for each place on a line, the chance that it is the first slow one.
// No place is ever ruled out, so a wrong turn only costs launches.
// It guides the search and decides nothing.
type belief struct {
	places int
	// step is the ends' difference in log cost.
	step float64
	// squares and freedom pool the variance of one round's difference.
	squares, freedom float64
	seen             []difference
	refuted          []span
}

// span is two places. A slowdown lies in it if it begins after from, and no later than to.
type span struct{ from, to int }

// difference is what one round measured between two places.
type difference struct {
	span
	change float64
}

// mostOdds bounds what one round can prove, since it may be a hiccup.
const mostOdds = 100

func newBelief(places int, ends []float64) *belief {
	b := &belief{places: places, step: max(stat.Mean(ends, nil), 1e-3)}
	b.learnNoise(ends)
	return b
}

func (b *belief) learnNoise(changes []float64) {
	if freedom := float64(len(changes) - 1); freedom > 0 {
		b.squares, b.freedom = b.squares+freedom*stat.Variance(changes, nil), b.freedom+freedom
	}
}

func (b *belief) observe(between span, changes ...float64) {
	for _, change := range changes {
		b.seen = append(b.seen, difference{between, change})
	}
}

func (b *belief) deviation() float64 { return max(math.Sqrt(b.squares/max(b.freedom, 1)), b.step/20) }

// patience is how many rounds are ample for finding a step in this noise, with at most so many for each halving.
func (b *belief) patience(most int) int {
	noise := b.deviation() / b.step
	return bits.Len(uint(b.places)) * int(min(float64(most), 3+100*noise*noise))
}

// logOdds is how much likelier a change is if the first slowdown lies between its two places.
// That may be the whole step or, if there are several, a part of it.
// Once a step is refuted, parts may be creep, so the search looks for most of the step and leaves the rest for later.
func (b *belief) logOdds(change float64) float64 {
	noise, whole := distuv.StudentsT{Sigma: b.deviation(), Nu: 4}, 0.8
	if len(b.refuted) > 0 {
		whole = 1
	}
	slow := whole * noise.Prob(min(change-b.step, 0))
	parts := []float64{0.2, 0.35, 0.5, 0.65, 0.8}
	for _, part := range parts {
		slow += (1 - whole) / float64(len(parts)) * noise.Prob(change-part*b.step)
	}
	return math.Log(min(max(slow/noise.Prob(max(change, 0)), 1.0/mostOdds), mostOdds))
}

// slowBy gives each place's chance of being slow: the posterior's running total.
func (b *belief) slowBy() []float64 {
	logs := make([]float64, b.places)
	for _, d := range b.seen {
		floats.AddConst(b.logOdds(d.change), logs[d.from+1:d.to+1])
	}
	for _, s := range b.refuted {
		floats.AddConst(-math.Log(mostOdds), logs[s.from+1:s.to+1])
	}
	total, chances := floats.LogSumExp(logs[1:]), make([]float64, b.places)
	for at := 1; at < b.places; at++ {
		chances[at] = chances[at-1] + math.Exp(logs[at]-total)
	}
	return chances
}

// credible is the span that holds the slowdown 99 times in 100.
func credible(slowBy []float64) span {
	const tail = 0.005
	s := span{0, len(slowBy) - 1}
	for slowBy[s.from+1] < tail {
		s.from++
	}
	for slowBy[s.to-1] > 1-tail {
		s.to--
	}
	return s
}
