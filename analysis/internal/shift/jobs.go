package shift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// uncertainty is the standard error of a change, and how well that is known.
type uncertainty struct{ spread, df float64 }

func (u uncertainty) distribution() distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: u.df} }

func (u uncertainty) margin(alpha float64) float64 {
	return -u.spread * u.distribution().Quantile(alpha/2)
}

// equivalentT is the t, at the probe's own degrees of freedom, that is as significant as its change is under u.
func (u uncertainty) equivalentT(p *probe) float64 {
	t := math.Abs(p.change) / u.spread
	if u.df >= p.df {
		return t
	}
	return min(t, -distuv.StudentsT{Sigma: 1, Nu: p.df}.Quantile(max(u.distribution().CDF(-t), 1e-100)))
}

// doubtAmongLaunches takes the larger of the pooled and Welch's standard errors.
// They differ where the smaller side is the noisier, and there pooling would
// mistake its noise for a change.
func (s *scan) doubtAmongLaunches(p *probe) uncertainty {
	pooled := uncertainty{p.spread(), p.df}
	inBase := len(s.base.Costs)
	if 2*inBase == len(s.rows) || s.blocked {
		return pooled
	}
	values := p.values(s.rows)
	n1, n2 := float64(inBase), float64(len(values)-inBase)
	v1, v2 := stat.Variance(values[:inBase], nil), stat.Variance(values[inBase:], nil)
	welch := v1/n1 + v2/n2
	if ratio := welch / (((n1-1)*v1 + (n2-1)*v2) / (n1 + n2 - 2) * (1/n1 + 1/n2)); ratio > 1 {
		// The degrees of freedom move to Satterthwaite's as pooling becomes less credible.
		own := welch * welch / (v1*v1/(n1*n1*(n1-1)) + v2*v2/(n2*n2*(n2-1)))
		trust := 1 / (ratio * ratio)
		return uncertainty{pooled.spread * math.Sqrt(ratio), min(p.df, 1/(trust/p.df+(1-trust)/own))}
	}
	return pooled
}

// doubt also counts the variation between jobs.
func (s *scan) doubt(p *probe) uncertainty {
	among := s.doubtAmongLaunches(p)
	if s.jobs == nil && s.inTime {
		return s.doubtInTime(p, among)
	}
	if s.jobs == nil {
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
	return uncertainty{max(among.spread, math.Sqrt(total)), min(among.df, df)}
}

// doubtInTime allows for launches that resemble their predecessors, where they clearly do.
func (s *scan) doubtInTime(p *probe, among uncertainty) uncertainty {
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
	return uncertainty{among.spread * math.Sqrt((1+correlation)/(1-correlation)), among.df}
}

// numberJobs numbers launches by job. One without a job is a job by itself.
func numberJobs(jobs []string) (numbers []int, count int) {
	known := map[string]int{}
	for _, job := range jobs {
		number, seen := known[job]
		if !seen || job == "" {
			number, known[job] = count, count
			count++
		}
		numbers = append(numbers, number)
	}
	return numbers, count
}

// blocks numbers the launches by job where every job ran both sides. Comparing
// within jobs then removes their differences altogether.
func (s *stretch) blocks() (blocks []int, blocked bool) {
	blocks, count := numberJobs(slices.Concat(s.base.Jobs, s.head.Jobs))
	inBase, inHead := make([]bool, count), make([]bool, count)
	for i, block := range blocks {
		inBase[block] = inBase[block] || i < len(s.base.Jobs)
		inHead[block] = inHead[block] || i >= len(s.base.Jobs)
	}
	if slices.Contains(inBase, false) || slices.Contains(inHead, false) {
		return make([]int, len(blocks)), false
	}
	return blocks, true
}

// jobModel is a nested analysis of variance: launches within jobs, within sets that each ran one stack.
type jobModel struct {
	sets                []jobSet
	betweenDF, withinDF float64
	launchesPerJob      float64
	// exposure is how much of one job's variance reaches head minus base.
	exposure float64
}

type jobSet struct {
	rows     [][]float64
	jobs     []int
	launches []float64
}

func newJobModel(sets []Launches) *jobModel {
	model := &jobModel{}
	for _, launches := range sets {
		jobs, count := numberJobs(launches.Jobs)
		set := jobSet{launches.Costs, jobs, make([]float64, count)}
		for _, job := range jobs {
			set.launches[job]++
		}
		total := float64(len(jobs))
		model.sets = append(model.sets, set)
		model.betweenDF, model.withinDF = model.betweenDF+float64(count-1), model.withinDF+total-float64(count)
		model.launchesPerJob += total - floats.Dot(set.launches, set.launches)/total
	}
	model.launchesPerJob /= model.betweenDF
	return model
}

// newJobModel returns nil unless jobs can be seen to differ.
func (s *scan) newJobModel() *jobModel {
	inBase := len(s.base.Costs)
	jobs, count := numberJobs(slices.Concat(s.base.Jobs, s.head.Jobs))
	if count == len(jobs) {
		return nil
	}
	sets := []Launches{{s.rows[:inBase], s.base.Jobs}, {s.rows[inBase:], s.head.Jobs}}
	const plenty = 20
	if count < plenty {
		for _, set := range s.history() {
			if slices.ContainsFunc(set.Jobs, func(job string) bool { return job != "" && job != set.Jobs[0] }) {
				sets = append(sets, Launches{loose.tame(set.Costs, len(set.Costs)), set.Jobs})
			}
		}
	}
	model := newJobModel(sets)
	if !model.differ(len(s.least)) {
		return nil
	}
	shares := make([]float64, count)
	for i, job := range jobs {
		shares[job] += s.weights[i]
	}
	model.exposure = floats.Dot(shares, shares)
	return model
}

// differ is an F-test of the whole curve, and of each size. Its level is lax,
// because overlooking real variation costs false alarms, and the reverse only some power.
func (m *jobModel) differ(sizes int) bool {
	if m.betweenDF == 0 || m.withinDF == 0 {
		return false
	}
	const level = 0.2
	exceeds := func(w Window, level float64) bool {
		a := m.analyse((&probe{Window: w}).values)
		return a.between > a.within+1e-18 && (a.within == 0 || distuv.F{D1: m.betweenDF, D2: m.withinDF}.Survival(a.between/a.within) < level)
	}
	for at := range sizes {
		if exceeds(Window{at, at + 1}, level/4/float64(sizes)) {
			return true
		}
	}
	return exceeds(Window{0, sizes}, level)
}

// few reports whether the jobs' variance is known too poorly for a test to find much.
func (m *jobModel) few() bool { return m.betweenDF < 4 }

type meanSquares struct{ between, within float64 }

func (m *jobModel) analyse(measure func([][]float64) []float64) (a meanSquares) {
	for _, set := range m.sets {
		values, means := measure(set.rows), make([]float64, len(set.launches))
		for i, job := range set.jobs {
			means[job] += values[i] / set.launches[job]
		}
		overall := stat.Mean(values, nil)
		for i, job := range set.jobs {
			a.between += (means[job] - overall) * (means[job] - overall) / m.betweenDF
			a.within += (values[i] - means[job]) * (values[i] - means[job]) / m.withinDF
		}
	}
	return a
}
