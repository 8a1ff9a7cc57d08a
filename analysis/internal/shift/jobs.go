package shift

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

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
	// differ says that an F-test found the jobs to differ.
	differ bool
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

// newJobModel returns nil where jobs add nothing, or nothing shows whether they do.
func (s *scan) newJobModel() *jobModel {
	inBase := len(s.base.Costs)
	jobs, count := numberJobs(slices.Concat(s.base.Jobs, s.head.Jobs))
	s.jobsKnown = true
	if count == len(jobs) {
		return nil
	}
	sets := []Launches{{s.rows[:inBase], s.base.Jobs}, {s.rows[inBase:], s.head.Jobs}}
	const plenty = 20
	if count < plenty {
		for _, set := range s.history() {
			if slices.ContainsFunc(set.Jobs, func(job string) bool { return job != "" && job != set.Jobs[0] }) {
				sets = append(sets, Launches{winsorizeAlone(set.Costs), set.Jobs})
			}
		}
	}
	model := newJobModel(sets)
	s.jobsKnown, model.differ = model.betweenDF > 0, model.fTest(len(s.least))
	if !s.jobsKnown || !model.differ && !model.few() {
		return nil
	}
	shares := make([]float64, count)
	for i, job := range jobs {
		shares[job] += s.weights[i]
	}
	model.exposure = floats.Dot(shares, shares)
	return model
}

// fTest is an F-test of the whole curve, and of each size. Its level is lax,
// because overlooking real variation costs false alarms, and the reverse only some power.
func (m *jobModel) fTest(sizes int) bool {
	if m.betweenDF == 0 || m.withinDF == 0 {
		return false
	}
	const level = 0.2
	exceeds := func(w Window, level float64) bool {
		a := m.analyse((&windowTest{Window: w}).values)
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
