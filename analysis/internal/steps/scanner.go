package steps

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
)

// scanner proposes places for steps, in time that is linear in the history.
type scanner struct {
	// sums[j][i] is the sum of launch i's costs at the sizes before j, with holes filled and spikes cut.
	sums [][]float64
	// moving are the windows that hold a column which moves. No other can show a step.
	windows, moving []shift.Window
	least           []float64
	boundary        []bool
	// allowed marks the launches that a step may begin with.
	allowed []bool
	// perJob is about twice the launches in a job, and 1 without jobs.
	perJob int
}

func newScanner(in Input) *scanner {
	launches, sizes := len(in.Costs), len(in.Threshold)
	s := &scanner{sums: [][]float64{make([]float64, launches)}, boundary: in.Boundary, allowed: make([]bool, launches)}
	// A curve with very many sizes is scanned in groups of them.
	const mostColumns = 64
	var moves []bool
	for from, group := 0, 1+(sizes-1)/mostColumns; from < sizes; from += group {
		w := shift.Window{From: from, To: min(sizes, from+group)}
		column := make([]float64, launches)
		for i, row := range in.Costs {
			column[i] = w.Mean(row)
		}
		column = cutSpikes(fillHoles(column))
		least := max(w.Mean(in.Threshold), w.Mean(in.Rounding))
		moves = append(moves, spanOfMeans(column) > least)
		for i, before := range s.sums[len(s.sums)-1] {
			column[i] += before
		}
		s.sums, s.least = append(s.sums, column), append(s.least, least)
	}
	if !slices.Contains(moves, true) {
		return s
	}
	s.windows = shift.Windows(len(s.least))
	s.moving = slices.DeleteFunc(slices.Clone(s.windows), func(w shift.Window) bool { return !slices.Contains(moves[w.From:w.To], true) })
	// Where there are jobs to compare, a step within one is put down to the job.
	jobs := len(slices.Compact(slices.Clone(in.Jobs)))
	for i := 1; i < launches; i++ {
		s.allowed[i] = jobs < shift.Enough || in.Jobs[i] == "" || in.Jobs[i] != in.Jobs[i-1] || in.Boundary[i]
	}
	places := 1
	for _, allowed := range s.allowed {
		if allowed {
			places++
		}
	}
	s.perJob = 2*launches/places - 1
	return s
}

// spanOfMeans bounds the step between any two runs of enough launches, as each run parts into ones of under twice that.
func spanOfMeans(column []float64) float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for start := range column {
		sum := 0.0
		for i, value := range column[start:min(start+2*shift.Enough-1, len(column))] {
			if sum += value; i+1 >= shift.Enough {
				low, high = min(low, sum/float64(i+1)), max(high, sum/float64(i+1))
			}
		}
	}
	return high - low
}

// fillHoles repeats the last known value, and moves the column to start at 0.
func fillHoles(column []float64) []float64 {
	var first, last float64
	if at := slices.IndexFunc(column, func(value float64) bool { return !math.IsNaN(value) }); at >= 0 {
		first = column[at]
	}
	for i, value := range column {
		if !math.IsNaN(value) {
			last = value - first
		}
		column[i] = last
	}
	return column
}

// cutSpikes keeps each value near the median of five, which follows any step that lasts three launches.
func cutSpikes(column []float64) []float64 {
	const neighbours, farthest, sample = 5, 2.5, 256
	jumps := make([]float64, 0, sample)
	for i := 1; i < len(column); i += 1 + len(column)/sample {
		jumps = append(jumps, math.Abs(column[i]-column[i-1]))
	}
	reach := farthest * grid.Median(jumps)
	cut := make([]float64, len(column))
	for i, value := range column {
		near := [neighbours]float64(column[min(max(i-neighbours/2, 0), len(column)-neighbours):])
		low, high := max(min(near[0], near[1]), min(near[2], near[3])), min(max(near[0], near[1]), max(near[2], near[3]))
		median := max(min(low, high), min(max(low, high), near[4]))
		cut[i] = min(max(value, median-reach), median+reach)
	}
	return cut
}

// track is one window over a span: the running totals of its mean, plain or
// adjusted for the launch's state, and of the plain mean.
type track struct {
	totals, plain []float64
	// squares is the sum of squares about the mean.
	squares, least, odds float64
}

// eachTrack calls visit with a track that it may not keep.
func (s *scanner) eachTrack(over span, visit func(*track)) {
	n, sizes := over.to-over.from, len(s.least)
	inside, outside := make([]float64, n), make([]float64, n)
	plain, adjusted := make([]float64, n+1), make([]float64, n+1)
	for _, w := range s.moving {
		from, to, all := s.sums[w.From][over.from:over.to], s.sums[w.To][over.from:over.to], s.sums[sizes][over.from:over.to]
		perSize := 1 / float64(w.Width())
		var products, squares, lastIn, lastOut float64
		for i := range inside {
			in, out := (to[i]-from[i])*perSize, all[i]-to[i]+from[i]
			// The slope comes from successive differences, which a step barely touches.
			if i > 0 {
				products, squares = products+(in-lastIn)*(out-lastOut), squares+(out-lastOut)*(out-lastOut)
			}
			inside[i], outside[i], lastIn, lastOut = in, out, in, out
		}
		t := track{totals: plain, plain: plain, least: w.Mean(s.least), odds: 2 * math.Log(float64(w.Width()))}
		visit(t.fill(inside))
		if shift.HasFlanks(w, sizes) && squares > 0 {
			for i := range inside {
				inside[i] -= products / squares * outside[i]
			}
			t.totals = adjusted
			visit(t.fill(inside))
		}
	}
}

func (t *track) fill(values []float64) *track {
	mean := stat.Mean(values, nil)
	var total, squares float64
	for i, value := range values {
		total, squares = total+value-mean, squares+(value-mean)*(value-mean)
		t.totals[i+1] = total
	}
	t.squares = squares
	return t
}

// jitter is the variance of a sum of so many launches, as neighbouring sums of that
// many show it all along a history. So it holds whatever jobs add.
func (t *track) jitter(launches int) float64 {
	var jumps, count float64
	for at := launches; at+launches < len(t.totals); at += 1 + launches/2 {
		jumps, count = jumps+math.Abs(t.totals[at+launches]-2*t.totals[at]+t.totals[at-launches]), count+1
	}
	// A tenth of the threshold is as good as no noise, and keeps a constant from dividing by 0.
	return max(jumps*jumps/(count*count)*math.Pi/4, float64(launches)*t.least*t.least/100, 1e-18)
}

// sharpSteps proposes the places where the launches just before and just after differ, at a few fixed reaches.
func (s *scanner) sharpSteps() (places []int) {
	n := len(s.allowed)
	reaches := slices.DeleteFunc([]int{shift.Enough, 10, 40}, func(reach int) bool { return 2*reach > n })
	strengths := make([][]float64, len(reaches))
	for k := range reaches {
		strengths[k] = make([]float64, n)
	}
	s.eachTrack(span{0, n}, func(t *track) {
		perLaunch := t.jitter(1)
		for k, reach := range reaches {
			// In a short history the steps themselves would pass for noise at this reach.
			if n >= 20*reach {
				perLaunch = max(perLaunch, t.jitter(min(reach, s.perJob))/float64(min(reach, s.perJob)))
			}
			least, scale, strength := t.least*float64(reach), 1/(2*float64(reach)*perLaunch), strengths[k]
			for at := reach; at <= n-reach; at++ {
				step := t.totals[at+reach] - 2*t.totals[at] + t.totals[at-reach]
				if z2 := step * step * scale; z2 > strength[at] && math.Abs(step) > least && math.Abs(t.plain[at+reach]-2*t.plain[at]+t.plain[at-reach]) > least {
					strength[at] = z2
				}
			}
		}
	})
	type proposal struct {
		at, reach int
		strength  float64
	}
	var proposals []proposal
	// This is about the most that noise alone reaches among so many places and windows.
	noise := 2 * math.Log(float64(4*n*len(s.windows)))
	for k, reach := range reaches {
		for at, strength := range strengths[k] {
			if strength > noise && s.allowed[at] {
				proposals = append(proposals, proposal{at, reach, strength})
			}
		}
	}
	// A short reach goes first, since a long one blurs steps that are close together.
	slices.SortStableFunc(proposals, func(a, b proposal) int { return cmp.Or(a.reach-b.reach, cmp.Compare(b.strength, a.strength)) })
	taken := make([]bool, n)
	for _, p := range proposals {
		if !slices.Contains(taken[p.at-p.reach+1:p.at+p.reach], true) {
			taken[p.at], places = true, append(places, p.at)
		}
	}
	slices.Sort(places)
	return places
}

// bestSplit is the likeliest place for one step in a span, or 0 if none would pass the threshold.
func (s *scanner) bestSplit(over span) (best int) {
	n := over.to - over.from
	if n < 2*shift.Enough {
		return 0
	}
	// Twice the log of the odds, 20 to 1, that a step comes with a version and not just beside one.
	const versionOdds = 6
	weights := make([]float64, n)
	for k := shift.Enough; k <= n-shift.Enough; k++ {
		if s.allowed[over.from+k] {
			weights[k] = float64(n) / float64(k*(n-k))
		}
	}
	bestScore := math.Inf(-1)
	s.eachTrack(over, func(t *track) {
		var explained [2]float64
		var places [2]int
		for k, weight := range weights {
			kind := 0
			if s.boundary[over.from+k] {
				kind = 1
			}
			if e := t.totals[k] * t.totals[k] * weight; e > explained[kind] && min(math.Abs(t.totals[k]), math.Abs(t.plain[k]))*weight > t.least && t.totals[k]*t.plain[k] > 0 {
				explained[kind], places[kind] = e, over.from+k
			}
		}
		for kind, at := range places {
			left := max(t.squares-explained[kind], float64(n)*t.least*t.least/100, 1e-18)
			if score := float64(n-2)*math.Log(t.squares/left) + t.odds + versionOdds*float64(kind); at > 0 && score > bestScore {
				best, bestScore = at, score
			}
		}
	})
	return best
}
