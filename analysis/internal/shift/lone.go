package shift

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"benchline/analysis/internal/grid"
)

// lone judges a side of one or two launches. No average tames their outliers, so
// a t-test would raise false alarms. Instead, other launches of the series are put
// in the lone side's place, one at a time, to show how far a launch strays.
type lone struct {
	*stretch
	// rehearsals hold, for each of those launches, its costs minus the median of its peers.
	rehearsals [][]float64
	borrowed   int
}

const (
	fewestRehearsals = 8
	mostRehearsals   = 200
	// spikeWidth is the most sizes that a hiccup in one launch usually hits.
	spikeWidth = 2
)

// newLone returns nil if too few launches are known.
func newLone(s *stretch) *lone {
	l := &lone{stretch: s}
	larger := s.base
	if len(s.head.Costs) > len(s.base.Costs) {
		larger = s.head
	}
	l.rehearse(larger, len(larger.Costs))
	own := len(l.rehearsals)
	var singles Launches
	for _, set := range s.history() {
		if l.rehearse(set, len(larger.Costs)); len(set.Costs) == 1 {
			singles.Costs, singles.Jobs = append(singles.Costs, set.Costs...), append(singles.Jobs, set.Jobs...)
		}
	}
	// Where each version ran once, its neighbours in time are its only peers.
	l.rehearse(singles, len(larger.Costs))
	if l.borrowed = len(l.rehearsals) - own; len(l.rehearsals) < fewestRehearsals {
		return nil
	}
	return l
}

// rehearse compares each launch with its next few peers: those of other jobs, if there are any.
func (l *lone) rehearse(set Launches, peers int) {
	const mostPeers = 9
	count := len(set.Costs)
	severalJobs := slices.ContainsFunc(set.Jobs, func(job string) bool { return job != set.Jobs[0] })
	var column []float64
	for i := count - 1; i >= 0 && count > 1 && len(l.rehearsals) < mostRehearsals; i-- {
		var rows [][]float64
		for step := 1; step < count && len(rows) < min(peers, mostPeers); step++ {
			if k := (i + count - step) % count; !severalJobs || set.Jobs[i] == "" || set.Jobs[k] != set.Jobs[i] {
				rows = append(rows, set.Costs[k])
			}
		}
		strayed := slices.Clone(set.Costs[i])
		for at := range strayed {
			column = grid.Column(column, rows, at)
			strayed[at] -= grid.Quantile(column, 0.5)
		}
		if l.rehearsals = append(l.rehearsals, strayed); count == 2 {
			return
		}
	}
}

// level is the change that most sizes of a window share. A spike does not move it.
func level(buffer, row []float64, w Window) float64 {
	buffer = append(buffer[:0], row[w.From:w.To]...)
	slices.Sort(buffer)
	spare := (len(buffer) - 1) / 4
	return max(buffer[spare], 0) + min(buffer[len(buffer)-1-spare], 0)
}

// family is the windows of one width, which share a tail.
type family struct {
	windows []Window
	// scales are the usual sizes of the windows' means.
	scales []float64
	tail   *tail
}

func (l *lone) family(width int) family {
	var f family
	strays, buffer := make([]float64, len(l.rehearsals)), make([]float64, 0, width)
	for from := 0; from+width <= len(l.least); from++ {
		w := Window{from, from + width}
		for i, row := range l.rehearsals {
			strays[i] = math.Abs(w.Mean(row))
		}
		slices.Sort(strays)
		const upperQuartileOfNormal = 1.15
		f.windows = append(f.windows, w)
		f.scales = append(f.scales, max(grid.Quantile(strays, 0.75)/upperQuartileOfNormal, math.Sqrt(2*w.Mean(l.graininess))))
	}
	// A window that happened to be quiet in so few launches is not trusted to stay so.
	typical := grid.Median(slices.Clone(f.scales))
	for i := range f.scales {
		f.scales[i] = max(f.scales[i], typical)
	}
	for i, row := range l.rehearsals {
		strays[i] = 0
		for k, w := range f.windows {
			strays[i] = max(strays[i], math.Abs(level(buffer, row, w))/f.scales[k])
		}
	}
	f.tail = newTail(strays)
	return f
}

func (l *lone) result() Result {
	sizes := len(l.least)
	widths := slices.Compact([]int{1, min(spikeWidth+1, sizes), min(8, sizes)})
	tests := float64(len(widths)) / l.share
	type candidate struct {
		Window
		chance, margin float64
		tested         bool
	}
	var candidates []candidate
	result := Result{Tested: sizes, Borrowed: l.borrowed}
	var spread []float64
	for _, width := range widths {
		f := l.family(width)
		// A spike is as likely as its rank says, since one kind of hiccup says nothing of another.
		isSpike := width <= spikeWidth && sizes > spikeWidth && tests/float64(len(l.rehearsals)+1) > l.alpha
		for k, w := range f.windows {
			change := level(nil, l.medians, w)
			chance := min(1, tests*f.tail.chance(math.Abs(change)/f.scales[k]))
			if math.Abs(change) > w.Mean(l.least) && chance <= l.interest && l.everyLaunchAgrees(w, change) {
				candidates = append(candidates, candidate{w, chance, f.scales[k] * f.tail.scoreFor(l.alpha), !isSpike})
			}
		}
		if width == 1 {
			spread = f.scales
			for at, change := range l.medians {
				margin := f.scales[at] * f.tail.scoreFor(min(0.5, l.alpha*float64(sizes)))
				result.Sizes = append(result.Sizes, Estimate{change, change - margin, change + margin})
			}
		}
		if width == min(spikeWidth+1, sizes) {
			scale := grid.Median(slices.Clone(f.scales))
			result.Power = Power{uncertainty: uncertainty{spread: scale}, tests: tests, deviation: grid.Median(slices.Clone(spread)), tail: f.tail}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(min(b.Width(), spikeWidth), min(a.Width(), spikeWidth)), cmp.Compare(a.chance, b.chance))
	})
	free := allFree(sizes)
	for _, c := range candidates {
		if isFree(free, c.Window) {
			w := grow(c.Window, l.medians, spread, l.least, free)
			change := w.Mean(l.medians)
			result.Bands = append(result.Bands, Band{w.From, w.To - 1, Estimate{change, change - c.margin, change + c.margin}, c.chance, 0, c.tested})
			clear(free[w.From:w.To])
		}
	}
	return result
}

// everyLaunchAgrees keeps one bad launch of two from deciding.
func (s *stretch) everyLaunchAgrees(w Window, change float64) bool {
	for _, side := range []Launches{s.base, s.head} {
		if len(side.Costs) == 2 && math.Abs(w.Mean(side.Costs[0])-w.Mean(side.Costs[1])) > math.Abs(change) {
			return false
		}
	}
	return true
}

// tail gives the chance that a new launch scores above a value, from the scores
// of known ones: by rank among them, and beyond them as the exact prediction for
// an exponential tail whose scale is estimated from the highest.
type tail struct {
	// sorted are the scores, and the last count of them exceed start by excess in all.
	sorted               []float64
	count, start, excess float64
}

func newTail(scores []float64) *tail {
	t := &tail{sorted: slices.Sorted(slices.Values(scores))}
	count := min(len(scores)/2, int(2*math.Sqrt(float64(len(scores)))))
	highest := t.sorted[len(scores)-count:]
	t.count, t.start = float64(count), t.sorted[len(scores)-count-1]
	// Scores are in standard deviations, and no tail is trusted to be lighter than a normal one.
	t.excess = max(floats.Sum(highest)-t.count*t.start, t.count/2)
	return t
}

func (t *tail) share() float64 { return (t.count + 1) / float64(len(t.sorted)+1) }

func (t *tail) chance(score float64) float64 {
	below, _ := slices.BinarySearch(t.sorted, score)
	if below < len(t.sorted) {
		return float64(len(t.sorted)-below+1) / float64(len(t.sorted)+1)
	}
	return min(t.share()*math.Pow(1+(score-t.start)/t.excess, -t.count), 1/float64(len(t.sorted)+1))
}

func (t *tail) scoreFor(chance float64) float64 {
	if above := int(chance * float64(len(t.sorted)+1)); above > 0 {
		return t.sorted[max(0, len(t.sorted)-above)]
	}
	return max(t.sorted[len(t.sorted)-1], t.start+t.excess*(math.Pow(t.share()/chance, 1/t.count)-1))
}

// untested lists what looks changed where there is no basis for a test.
func (s *stretch) untested() Result {
	result := Result{Untested: len(s.least)}
	var jumps []float64
	for at, change := range s.medians {
		result.Sizes = append(result.Sizes, Estimate{change, math.NaN(), math.NaN()})
		if math.Abs(change) > s.least[at] {
			result.Bands = append(result.Bands, Band{From: at, To: at, Estimate: result.Sizes[at]})
		}
		if at > 0 {
			jumps = append(jumps, math.Abs(change-s.medians[at-1]))
		}
	}
	// A change is smooth over sizes and much of the noise is not, so the jumps hint at the noise.
	if len(jumps) > 0 {
		const medianJumpOfNormal = 1.35
		result.Power = Power{deviation: grid.Median(jumps) / medianJumpOfNormal, tests: float64(len(s.least)) / s.share}
	}
	return result
}
