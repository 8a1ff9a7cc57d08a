package shift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"benchline/analysis/internal/grid"
	"benchline/internal/model"
)

// stdError is the standard error of a change, and how well that is known.
type stdError struct{ se, df float64 }

func (u stdError) distribution() distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: u.df} }

func (u stdError) margin(alpha float64) float64 {
	return -u.se * u.distribution().Quantile(alpha/2)
}

// equivalentT is the t, at the test's own degrees of freedom, that is as significant as its change is under u.
func (u stdError) equivalentT(p *windowTest) float64 {
	t := math.Abs(p.change) / u.se
	if u.df == p.df {
		return t
	}
	return min(math.Abs(p.t()), -distuv.StudentsT{Sigma: 1, Nu: p.df}.Quantile(max(u.distribution().CDF(-t), 1e-100)))
}

// mostT bounds equivalentT from above: fewer degrees of freedom make a t less significant.
func (u stdError) mostT(p *windowTest) float64 {
	if u.df <= p.df {
		return math.Abs(p.change) / u.se
	}
	return math.Abs(p.t())
}

// launchError takes the larger of the pooled and Welch's standard errors.
// They differ where the smaller side is the noisier, and there pooling would
// mistake its noise for a change.
func (s *scan) launchError(p *windowTest) stdError {
	pooled := s.pooledError(p)
	if len(s.base.Costs) == len(s.head.Costs) || s.blocked {
		return pooled
	}
	small, large := s.smallAndLarge(p)
	n1, n2 := float64(len(small)), float64(len(large))
	mean1, v1 := stat.MeanVariance(small, nil)
	mean2, v2 := stat.MeanVariance(large, nil)
	// A few launches can look quiet in one window by chance, but not in all.
	const clearly = 1.5
	if ratio := s.noisier(); ratio > clearly {
		v1 = max(v1, ratio*v2)
	}
	if v1 <= v2 || v1 <= p.roundingVar {
		return pooled
	}
	// The degrees of freedom move to Satterthwaite's as pooling becomes less credible.
	welch, trust := v1/n1+v2/n2, v2/v1
	own := welch * welch / (v1*v1/(n1*n1*(n1-1)) + v2*v2/(n2*n2*(n2-1)))
	shrunk := min(1, math.Abs(p.change)/max(math.Abs(mean1-mean2), 1e-12))
	return stdError{max(pooled.se, shrunk*math.Sqrt(welch)), min(pooled.df, 1/(trust/p.df+(1-trust)/own))}
}

// pooledError applies Box and Watson's correction where the launches are too many for a permutation test.
// Winsorized values have short tails, and a very small p from normal theory is then too small.
func (s *scan) pooledError(p *windowTest) stdError {
	pooled := stdError{p.se(), p.df}
	if s.blocked || s.inTime || s.isPermutable() {
		return pooled
	}
	n := float64(len(s.rows))
	product := stat.ExKurtosis(p.values(s.rows), nil) * stat.ExKurtosis(s.weights, nil)
	if !(product > 0) {
		return pooled
	}
	inflation := 1 + product*(n-3)/(2*n*(n-1))
	return stdError{pooled.se * math.Sqrt(inflation), pooled.df / inflation}
}

// smallAndLarge gives a test's values on each side. Winsorizing both sides as one would hide the noise of the smaller.
func (s *scan) smallAndLarge(p *windowTest) (small, large []float64) {
	values := p.values(s.fairRows())
	base, head := values[:len(s.base.Costs)], values[len(s.base.Costs):]
	if len(base) < len(head) {
		return base, head
	}
	return head, base
}

func (s *scan) varianceRatio() float64 {
	var ratios []float64
	for _, p := range s.plain[:len(s.least)] {
		small, large := s.smallAndLarge(p)
		ratios = append(ratios, max(stat.Variance(small, nil), p.roundingVar)/max(stat.Variance(large, nil), p.roundingVar))
	}
	return grid.Median(ratios)
}

// totalError also counts the variation between jobs.
func (s *scan) totalError(p *windowTest) stdError {
	switch {
	case s.jobs == nil && s.inTime:
		return s.serialError(p, s.launchError(p))
	case s.jobs == nil:
		return s.launchError(p)
	case s.jobs.few() && math.Abs(p.change) < beyondJobs:
		// The exact test of a nested design. A few jobs can agree by chance, so no F-test may set them aside.
		ofJobs := s.jobs.exposure * s.jobs.analyse(p.values).between / s.jobs.launchesPerJob
		return stdError{max(s.launchError(p).se, math.Sqrt(ofJobs)), s.jobs.betweenDF}
	}
	return s.errorWithJobs(p)
}

// beyondJobs is a change, in log cost, that allocations seldom make: 40%.
var beyondJobs = math.Log(1.4)

// errorWithJobs adds the jobs' variance component, if they were seen to differ.
func (s *scan) errorWithJobs(p *windowTest) stdError {
	among := s.launchError(p)
	if !s.jobs.differ {
		return among
	}
	a := s.jobs.analyse(p.values)
	ofJobs := s.jobs.exposure * (a.between - a.within) / s.jobs.launchesPerJob
	if ofJobs <= 0 {
		return among
	}
	ofLaunches := p.leverage * p.leverage * a.within
	total := ofJobs + ofLaunches
	// Satterthwaite's rule, on the two parts of the variance.
	df := total * total / (ofJobs*ofJobs/s.jobs.betweenDF + ofLaunches*ofLaunches/s.jobs.withinDF)
	return stdError{max(among.se, math.Sqrt(total)), min(among.df, df)}
}

// serialError allows for launches that resemble their predecessors, where they clearly do.
func (s *scan) serialError(p *windowTest, among stdError) stdError {
	values := p.values(s.rows)
	var products, squares float64
	for _, side := range [][]float64{values[:len(s.base.Costs)], values[len(s.base.Costs):]} {
		floats.AddConst(-stat.Mean(side, nil), side)
		products, squares = products+floats.Dot(side[1:], side[:len(side)-1]), squares+floats.Dot(side, side)
	}
	// Taking out the means biases the estimate down by about 4/n. A steady drift
	// has a correlation near 1, and without the cap it would explain itself away.
	const bias, highest = 4, 0.7
	n := float64(len(values))
	correlation := products / squares
	if !(correlation > 1.28/math.Sqrt(n)) {
		return among
	}
	correlation = min(correlation+bias/n, highest)
	return stdError{among.se * math.Sqrt((1+correlation)/(1-correlation)), among.df}
}

// errorWithHistory also holds a few launches to the noise that the series is
// known to have. They can look quiet by chance, as when each side stays in one of two modes.
func (s *scan) errorWithHistory(p *windowTest) stdError {
	own := s.totalError(p)
	const fewLaunches, enoughHistory = 14, 8
	if len(s.rows) > fewLaunches || s.blocked || s.inTime {
		return own
	}
	// Successive differences see the noise but hardly the steps in a history.
	var jumps []float64
	for _, set := range s.history() {
		values := p.values(set.Costs)
		for i := 1; i < len(values); i++ {
			jumps = append(jumps, math.Abs(values[i]-values[i-1]))
		}
	}
	if len(jumps) < enoughHistory {
		return own
	}
	slices.Sort(jumps)
	highest, squares := looseFence*model.Quantile(jumps, 0.85), 0.0
	for _, jump := range jumps {
		squares += min(jump, highest) * min(jump, highest)
	}
	deviation := math.Sqrt(squares / float64(2*len(jumps)))
	known := stdError{p.leverage * deviation, float64(len(jumps))}
	if known.se <= own.se || known.distribution().CDF(-math.Abs(p.change)/known.se) <= own.distribution().CDF(-math.Abs(p.change)/own.se) {
		return own
	}
	s.historyIsNoisier = true
	return known
}
