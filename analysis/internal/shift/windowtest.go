package shift

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"benchline/analysis/internal/grid"
)

// windowTest is one t-test of a window's mean. A plain test takes it as it is. An
// adjusted one allows for the launch's placement (analysis of covariance).
// Its covariate is the mean of the sizes outside the window.
type windowTest struct {
	Window
	// vector is the window's mean, less what the covariate explains of it.
	vector []float64
	// covariate is a unit vector, and nil in a plain test.
	covariate []float64
	// slope is how the window moves with the sum of the other sizes, within a side.
	slope float64
	// plain is the plain test of an adjusted test's window.
	plain *windowTest
	// squares is the vector's squared length, and prior what priorDF typical launches would add to it.
	squares, prior, priorDF float64
	roundingVar, least      float64
	// df is the degrees of freedom of the residual.
	df float64

	// cosine is that of the angle between the vector and the side, outside the covariate.
	cosine float64
	// change is head minus base, and reach what it would be at a cosine of 1.
	change, reach float64
	// leverage turns the deviation of a launch into the standard error of the change.
	leverage float64
}

// mostPriorDF bounds the weight, in launches, of a curve's typical variance in ranking its windows.
const mostPriorDF = 5

// newTest adjusts for the sizes outside apart, unless that is empty.
func (s *scan) newTest(in *space, w, apart Window) *windowTest {
	p := &windowTest{Window: w, vector: in.mean(s.vector(), w), least: w.Mean(s.least), df: float64(in.freedom - 1)}
	// Neighbouring sizes often hold one value and round alike, so a mean is no finer than its sizes.
	p.roundingVar = w.Mean(s.roundingVar)
	var alongCovariate, shared, length float64
	if apart.Width() > 0 {
		covariate := floats.SubTo(s.vector(), in.sums[len(s.least)], in.sums[apart.To])
		floats.Add(covariate, in.sums[apart.From])
		if length = norm(covariate); length > 1e-9 {
			floats.Scale(1/length, covariate)
			p.covariate, p.df, shared, alongCovariate = covariate, p.df-1, floats.Dot(p.vector, covariate), floats.Dot(covariate, in.side)
			floats.AddScaled(p.vector, -shared, covariate)
		}
	}
	outside := max(1-alongCovariate*alongCovariate, 1e-9)
	if p.squares = floats.Dot(p.vector, p.vector); p.squares > 1e-24 {
		p.cosine = min(max(floats.Dot(p.vector, in.side)/math.Sqrt(p.squares*outside), -1), 1)
	}
	p.leverage = in.scale / math.Sqrt(outside)
	p.reach = p.leverage * math.Sqrt(p.squares)
	if p.change = p.cosine * p.reach; p.covariate != nil {
		p.slope = (shared - p.change/in.scale*alongCovariate) / length
	}
	return p
}

// adjust returns nil where too few launches, or too few other sizes, are left to give a covariate.
func (s *scan) adjust(in *space, plain *windowTest) *windowTest {
	if !HasFlanks(plain.Window, len(s.least)) || in.freedom < 7 {
		return nil
	}
	p := s.newTest(in, plain.Window, plain.Window)
	p.plain = plain
	return p
}

func (p *windowTest) alongCovariate(point []float64) float64 {
	if p.covariate == nil {
		return 0
	}
	return floats.Dot(p.covariate, point)
}

// values gives the test's value in each of some launches.
func (p *windowTest) values(rows [][]float64) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		if values[i] = p.Mean(row); p.slope != 0 {
			values[i] -= p.slope * (floats.Sum(row[:p.From]) + floats.Sum(row[p.To:]))
		}
	}
	return values
}

// se is the standard error of the change. It is never below what rounding alone gives.
func (p *windowTest) se() float64 {
	return p.leverage * math.Sqrt(max(p.squares*(1-p.cosine*p.cosine)/p.df, p.roundingVar))
}

func (p *windowTest) t() float64 { return p.change / p.se() }

// score ranks the tests: it is the log odds of a change, given a t. The variance
// is shrunk towards that of the other windows of its width. The score
// only shares out alpha; the p does not rest on these guesses being right.
func (p *windowTest) score(t float64) float64 {
	explained := t * t / (t*t + p.df)
	moderated := -(p.df + p.priorDF) / 2 * math.Log1p(-explained/(1+p.prior/p.squares))
	return p.logOdds() + max(moderated, p.df/2*math.Log1p(t*t/p.df)-atypical)
}

// atypical is the log odds against a window's variance being unlike the others'.
// Without that chance, a moderated score has a ceiling, which is low where most of the curve has changed.
const atypical = 5

// logOdds are a window's prior ones. They grow nearly as its width, which gives each scale of band a like weight in all.
func (p *windowTest) logOdds() float64 { return 0.75 * math.Log(float64(p.Width())) }

// cosineFor is the least cosine at which the test has the score.
func (p *windowTest) cosineFor(score float64) float64 {
	moderated := -math.Expm1(2*(p.logOdds()-score)/(p.df+p.priorDF)) * (1 + p.prior/p.squares)
	alone := -math.Expm1(2 * (p.logOdds() - atypical - score) / p.df)
	return math.Sqrt(max(0, min(moderated, alone)))
}

// setPriors gives their priors to the tests of so many sizes, which are ordered by kind and width.
func setPriors(tests []*windowTest, sizes int) {
	var variances []float64
	for from, to := 0, 1; to <= len(tests); to++ {
		if to < len(tests) && tests[to].Width() == tests[from].Width() && (tests[to].plain == nil) == (tests[from].plain == nil) {
			continue
		}
		variances = variances[:0]
		for _, p := range tests[from:to] {
			variances = append(variances, p.squares/(p.df+1))
		}
		typical := grid.Median(variances)
		for _, p := range tests[from:to] {
			// The windows that fit beside it each lend one degree of freedom.
			p.priorDF = min(mostPriorDF, float64(sizes)/float64(p.Width())-1)
			p.prior = p.priorDF * typical
		}
		from = to
	}
}
