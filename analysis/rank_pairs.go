package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
	"benchline/internal/model"
)

// alphaShare counts, over a whole ranking, what shares alpha.
type alphaShare struct {
	// pairs are each tested in two directions. rivals are the candidates beside the best.
	pairs, rivals int
}

func (s *alphaShare) add(candidates int) {
	s.pairs, s.rivals = s.pairs+candidates*(candidates-1)/2, s.rivals+candidates-1
}

// rankedLineup is one lineup's ranking, with the pairwise tests that it rests on.
type rankedLineup struct {
	model.SeriesRanking
	grid *grid.Grid
	// costs holds each entrant's median at each size, in log cost, with NaN where it has none.
	costs     [][]float64
	threshold []float64
	pairTests []pairTest
	// tested marks the sizes at which some pair could be tested.
	tested []bool
}

// pairTest is the test of one entrant, as head, against another.
type pairTest struct {
	base, head int
	found      shift.Result
	// places maps the pair's sizes to the lineup's.
	places []int
	// worse says, at each of the pair's sizes alone, which of the two is clearly worse: head if 1, and base if -1.
	worse []int8
}

func (c *ranker) testPairs(ctx context.Context, l lineup, share alphaShare) *rankedLineup {
	var launches []model.Curve
	for _, e := range l.entrants {
		launches = append(launches, e.Launches...)
	}
	series := l.entrants[0].series
	t := &rankedLineup{grid: grid.New(series.Better, launches)}
	t.tested = make([]bool, len(t.grid.Sizes))
	t.threshold, _ = c.limits(t.grid, series)
	c.describe(t, l)
	// A band's edges are estimates, so each size must also stand alone, at the level of a comparison with the best.
	// A band can overshoot by a few sizes, and each is another chance to err.
	const overshoot = 4
	options := c.Options
	options.Alpha = c.alpha() / float64(overshoot*share.rivals)
	leads := t.contenders(l)
	for base, a := range l.entrants {
		for head := base + 1; head < len(l.entrants) && ctx.Err() == nil; head++ {
			if leads[base] || leads[head] {
				t.add(base, head, options.twoSample(series, a.Launches, l.entrants[head].Launches, func() []model.Curve { return nil }))
			}
		}
	}
	return t
}

// contenders marks the entrants that others are held to: those among the first few at some size.
// That keeps the work linear in the candidates. Alpha is still shared among all pairs.
func (t *rankedLineup) contenders(l lineup) []bool {
	const few = 5
	leads := make([]bool, len(l.entrants))
	for at := range t.grid.Sizes {
		testable := 0
		for place, i := range t.ordered(at, at) {
			enough := len(l.entrants[i].Launches) >= shift.Enough
			if leads[i] = leads[i] || place < few || enough && testable < few; enough {
				testable++
			}
		}
	}
	return leads
}

func (t *rankedLineup) add(base, head int, s sample) {
	d := pairTest{base: base, head: head, found: s.Result, places: make([]int, len(s.grid.Sizes)), worse: make([]int8, len(s.grid.Sizes))}
	for i, size := range s.grid.Sizes {
		at, _ := slices.BinarySearch(t.grid.Sizes, size)
		d.places[i] = at
		own, gap := s.Sizes[i], t.costs[head][at]-t.costs[base][at]
		switch {
		case own.Low > 0 && gap > t.threshold[at]:
			d.worse[i] = 1
		case own.High < 0 && -gap > t.threshold[at]:
			d.worse[i] = -1
		}
		if !math.IsNaN(own.Low) {
			t.tested[at], t.Standings[base].Untested, t.Standings[head].Untested = true, false, false
		}
	}
	if s.JobsDiffer {
		t.note(jobsDifferNote)
	}
	d.found.Sizes = nil
	t.pairTests = append(t.pairTests, d)
}

// settle corrects each test for all of them, and drops the candidates that are shown to be worse than another.
func (c *ranker) settle(all []*rankedLineup, share alphaShare) []model.SeriesRanking {
	var trials []*trial
	for _, t := range all {
		for _, d := range t.pairTests {
			trials = append(trials, &trial{found: d.found})
		}
	}
	// Either of a pair may be the worse.
	level := c.alpha() / 2
	correct := newCorrection(trials, c.alpha()/float64(max(1, share.rivals)))
	correct.tests = float64(max(1, share.pairs))
	ranked := make([]model.SeriesRanking, len(all))
	for i, t := range all {
		dropped := map[[2]int]bool{}
		for _, d := range t.pairTests {
			for _, band := range d.found.Bands {
				if !band.Tested || correct.p(band) > level {
					continue
				}
				loser, sign := d.head, int8(1)
				if band.Change < 0 {
					loser, sign = d.base, -1
				}
				for at := band.From; at <= band.To; at++ {
					if d.worse[at] == sign {
						dropped[[2]int{loser, d.places[at]}] = true
					}
				}
			}
		}
		t.conclude(dropped)
		ranked[i] = t.SeriesRanking
	}
	slices.SortStableFunc(ranked, func(a, b model.SeriesRanking) int {
		return cmp.Or(cmp.Compare(a.System, b.System), cmp.Compare(a.Benchmark, b.Benchmark), compareNames(a.Title(), b.Title()))
	})
	return ranked
}
