package shift

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// scan tests all the windows of a stretch in which both sides have enough launches.
type scan struct {
	*stretch
	*space
	// rows are the launches winsorized, base's first.
	rows [][]float64
	// tests are those of the sizes that no band has claimed, the plain ones first.
	tests []*windowTest
	// plain are all the plain tests, those of single sizes first.
	plain []*windowTest
	jobs  *jobModel
	// fairRows and their space are for estimates. Winsorizing both sides as one would shrink a change.
	fairRows func() [][]float64
	fair     func() *space
	// noisier is how many times the larger side's variance the smaller side has, over all sizes.
	noisier func() float64
	// jobsKnown is set where something shows how much jobs differ.
	jobsKnown bool
	// blocked is set where the sides are compared within jobs.
	blocked bool
	// historyIsNoisier is set once the history has weakened some test.
	historyIsNoisier bool
	spare            []float64
}

// newScan is nil where the caller wants only bands and there can be none.
func newScan(s *stretch) *scan {
	base, head := s.base.Costs, s.head.Costs
	blocks, blocked := s.blocks()
	rows, design := winsorizeTogether(base, head), newDesign(len(base), blocks)
	if s.bandsOnly && !s.anySizeMoves(design.changes(rows)) {
		return nil
	}
	s.findMedians()
	c := &scan{stretch: s, space: newSpace(rows, design), rows: rows, blocked: blocked}
	c.fairRows = sync.OnceValue(func() [][]float64 { return slices.Concat(winsorizeAlone(base), winsorizeAlone(head)) })
	c.fair = sync.OnceValue(func() *space { return newSpace(c.fairRows(), design) })
	c.noisier = sync.OnceValue(c.varianceRatio)
	for _, w := range Windows(len(s.least)) {
		c.plain = append(c.plain, c.newTest(c.space, w, Window{}))
	}
	if !blocked {
		c.jobs = c.newJobModel()
	}
	c.tests = slices.Concat(c.plain, c.adjustAll())
	setPriors(c.tests, len(s.least))
	return c
}

// anySizeMoves is false only where no test matters, since a window's change and threshold are the means of its sizes'.
func (s *stretch) anySizeMoves(changes []float64) bool {
	// The tests reach the same change by other arithmetic.
	const margin = 1e-5
	for at, change := range changes {
		if math.Abs(change) > s.least[at]-margin {
			return true
		}
	}
	return false
}

func (s *scan) adjustAll() (adjusted []*windowTest) {
	for _, plain := range s.plain {
		if p := s.adjust(s.space, plain); p != nil && plain.squares > 0 {
			adjusted = append(adjusted, p)
		}
	}
	return adjusted
}

// vector returns a new zero vector.
func (s *scan) vector() []float64 {
	length := len(s.side)
	if len(s.spare) < length {
		s.spare = make([]float64, 64*length)
	}
	vector := s.spare[:length:length]
	s.spare = s.spare[length:]
	return vector
}

func (s *scan) result() Result {
	result := Result{Tested: len(s.least), JobsDiffer: s.jobs != nil && s.jobs.differ, JobsKnown: s.jobsKnown, Power: s.power(), NullSplits: s.nullSplits()}
	free := allFree(len(s.least))
	result.Bands = s.bands(free, s.errorWithHistory, true)
	// What only a few jobs, or the history, put in doubt is no regression, but does not clear head either.
	if s.jobs != nil && s.jobs.few() {
		result.Bands = append(result.Bands, s.bands(free, s.launchError, false)...)
	} else if s.historyIsNoisier {
		result.Bands = append(result.Bands, s.bands(free, s.totalError, false)...)
	}
	quantile := -distuv.StudentsT{Sigma: 1, Nu: s.plain[0].df}.Quantile(s.alpha / 2)
	for at, change := range s.medians {
		margin := quantile * s.plain[at].se()
		if s.jobs != nil {
			margin = s.totalError(s.plain[at]).margin(s.alpha)
		}
		mean := s.plain[at].change
		result.Sizes = append(result.Sizes, Estimate{change, min(change, mean-margin), max(change, mean+margin)})
	}
	return result
}

// bands claims the free sizes, the strongest evidence first, by Westfall and Young's step-down.
// A claimed band leaves the family of tests. Its change would count as noise there, and hide a smaller one elsewhere.
func (s *scan) bands(free []bool, errorOf func(*windowTest) stdError, tested bool) (bands []Band) {
	candidates := s.candidates(errorOf)
	previous := 0.0
	for len(candidates) > 0 {
		c := strongest(candidates)
		p := s.anyReaches(c.score(c.t), s.interest*s.share) / s.share
		if p <= s.interest {
			p = max(p, previous, s.permutationFloor(c.score(c.t), math.Copysign(1, c.change))/s.share)
		}
		if p > s.interest {
			break
		}
		whole := s.widen(c.windowTest, free)
		bands = append(bands, Band{
			From: whole.From, To: whole.To - 1, Estimate: s.estimate(whole, errorOf(whole)),
			P: p, Uncorrected: capP(c.t/math.Sqrt(c.t*c.t+c.df), c.df), Tested: tested,
		})
		clear(free[whole.From:whole.To])
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return !isFree(free, c.Window) })
		s.keepTests(free)
		previous = p
	}
	return bands
}

// candidate is a test that may be significant, with its t under all known sources of error.
type candidate struct {
	*windowTest
	t float64
	// pending is set while t is only an upper bound, since the exact one is costly.
	pending *stdError
}

// strongest finds the highest score by branch and bound.
func strongest(candidates []*candidate) *candidate {
	for {
		c := slices.MaxFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.score(a.t), b.score(b.t)) })
		if c.pending == nil {
			return c
		}
		c.t, c.pending = c.pending.equivalentT(c.windowTest), nil
	}
}

func (s *scan) candidates(errorOf func(*windowTest) stdError) (candidates []*candidate) {
	var extremes [2]float64
	for _, p := range s.plain {
		extremes[0], extremes[1] = max(extremes[0], p.t()), max(extremes[1], -p.t())
	}
	// No test can be significant among all the windows if it would not be so alone.
	leastT := -distuv.UnitNormal.Quantile(s.interest)
	for _, p := range s.tests {
		if math.Abs(p.t()) > leastT && s.matters(p) && p.isBacked(extremes) {
			u := errorOf(p)
			candidates = append(candidates, &candidate{p, u.mostT(p), &u})
		}
	}
	return candidates
}

// keepTests narrows the family to the free sizes, and learns the typical variances from those.
func (s *scan) keepTests(free []bool) {
	s.tests = slices.DeleteFunc(s.tests, func(p *windowTest) bool { return !isFree(free, p.Window) })
	sizes := 0
	for _, isFree := range free {
		if isFree {
			sizes++
		}
	}
	setPriors(s.tests, sizes)
}

// estimate prefers the mean of the medians' changes, which a reader can check
// against the points. On a two-mode machine the sides' medians may lie in different
// modes, so where that is far from the test's own figure, the test's stands.
func (s *scan) estimate(p *windowTest, u stdError) Estimate {
	// What is far must not follow alpha, or a comparison, a matrix and a finding would give different figures for the same launches.
	const farLevel = 0.01
	margin := u.margin(s.alpha)
	own := Estimate{p.change, p.change - margin, p.change + margin}
	shown, sign := p.Mean(s.medians), math.Copysign(1, p.change)
	if sign*shown <= p.least || math.Abs(shown-p.change) > 2*u.margin(farLevel)+p.least {
		return own
	}
	// The interval holds the test's, and leaves room round the figure shown without reaching 0 for that.
	near, far := sign*max(sign*shown-margin, sign*shown/2), shown+sign*margin
	return Estimate{shown, min(own.Low, near, far), max(own.High, near, far)}
}

// matters reports whether a test's change is beyond the threshold, in the
// medians too, so that no pair of outliers makes it so.
func (s *scan) matters(p *windowTest) bool {
	sign := math.Copysign(1, p.change)
	return sign*p.change > p.least && sign*p.Mean(s.medians) > p.least/2 && (p.plain == nil || sign*p.plain.change > p.least)
}

// To back an adjusted test, the plain one must reach so many standard errors, and so many times any opposite change.
const leastBacking, rivalMargin = 1.5, 1.5

// isBacked guards an adjusted test, which by itself would take a speed-up
// elsewhere for a slowdown here. The plain test must point the same way, and clearly
// more strongly than any window points the other.
func (p *windowTest) isBacked(strongest [2]float64) bool {
	if p.plain == nil {
		return true
	}
	backing, rival := p.plain.t(), strongest[1]
	if p.change < 0 {
		backing, rival = -backing, strongest[0]
	}
	return backs(backing, rival)
}

func backs(t, rival float64) bool { return t > max(leastBacking, rivalMargin*rival) }

// widen returns the test of the whole band around a significant one.
func (s *scan) widen(seed *windowTest, free []bool) *windowTest {
	var apart Window
	if seed.plain != nil {
		apart = seed.Window
	}
	change, se := make([]float64, len(s.least)), make([]float64, len(s.least))
	for at := range change {
		p := s.newTest(s.fair(), Window{at, at + 1}, apart)
		change[at], se[at] = p.change, p.se()
	}
	for _, w := range []Window{grow(seed.Window, change, se, s.least, free), seed.Window} {
		whole := s.newTest(s.fair(), w, Window{})
		if adjusted := s.adjust(s.fair(), whole); seed.plain != nil && adjusted != nil && adjusted.se() < whole.se() {
			whole = adjusted
		}
		if whole.change*seed.change > 0 && s.matters(whole) {
			return whole
		}
	}
	return seed
}

// power describes the test of a change at one size of middling noise.
func (s *scan) power() Power {
	singles := slices.Clone(s.plain[:len(s.least)])
	slices.SortStableFunc(singles, func(a, b *windowTest) int { return cmp.Compare(a.se(), b.se()) })
	middle := singles[len(singles)/2]
	total := s.totalError(middle)
	// The single sizes have about a quarter of alpha between them.
	tests := float64(4*len(s.least)-3) / s.share
	power := Power{stdError: total, deviation: total.se / s.scale, tests: tests}
	if s.jobs != nil && s.jobs.few() {
		power.ofLarge = &Power{stdError: s.errorWithJobs(middle), tests: tests}
	}
	return power
}
