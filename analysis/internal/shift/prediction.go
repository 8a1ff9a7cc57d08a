package shift

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"benchline/analysis/internal/grid"
	"benchline/internal/model"
)

// prediction is a prediction test of a side of one or two launches. No average damps their outliers, so
// a t-test would raise false alarms. Instead, other launches of the series are put
// in the lone side's place, one at a time, to show how far a launch strays.
type prediction struct {
	*stretch
	// residuals are leave-one-out: each of those launches' costs minus the median of its peers.
	residuals [][]float64
	borrowed  int
}

const (
	fewestResiduals = 8
	mostResiduals   = 200
	// spikeWidth is the most sizes that a hiccup in one launch usually hits.
	spikeWidth = 2
)

// newPrediction returns nil if too few launches are known.
func newPrediction(s *stretch) *prediction {
	l := &prediction{stretch: s}
	larger := s.base
	if len(s.head.Costs) > len(s.base.Costs) {
		larger = s.head
	}
	l.addResiduals(larger, len(larger.Costs))
	own := len(l.residuals)
	var singles Launches
	for _, set := range s.history() {
		if l.addResiduals(set, len(larger.Costs)); len(set.Costs) == 1 {
			singles.Costs, singles.Jobs = append(singles.Costs, set.Costs...), append(singles.Jobs, set.Jobs...)
		}
	}
	// Where each version ran once, its neighbours in time are its only peers.
	l.addResiduals(singles, len(larger.Costs))
	if l.borrowed = len(l.residuals) - own; len(l.residuals) < fewestResiduals {
		return nil
	}
	return l
}

// addResiduals compares each launch with its next few peers: those of other jobs, if there are any.
func (l *prediction) addResiduals(set Launches, peers int) {
	const mostPeers = 9
	count := len(set.Costs)
	severalJobs := slices.ContainsFunc(set.Jobs, func(job string) bool { return job != set.Jobs[0] })
	for i := count - 1; i >= 0 && count > 1 && len(l.residuals) < mostResiduals; i-- {
		var rows [][]float64
		for step := 1; step < count && len(rows) < min(peers, mostPeers); step++ {
			if k := (i + count - step) % count; !severalJobs || set.Jobs[i] == "" || set.Jobs[k] != set.Jobs[i] {
				rows = append(rows, set.Costs[k])
			}
		}
		strayed := slices.Clone(set.Costs[i])
		floats.Sub(strayed, grid.Medians(rows, len(strayed)))
		if l.residuals = append(l.residuals, strayed); count == 2 {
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

// family is the windows of one width and kind, which share a tail.
type family struct {
	windows []Window
	// changes are the lone side's levels, and scales the usual sizes of the windows' means.
	changes, scales []float64
	tail            *tail
}

func (l *prediction) family(width int, adjusted bool) family {
	var f family
	strays, levels := make([]float64, len(l.residuals)), make([][]float64, 0, len(l.least))
	buffer := make([]float64, 0, width)
	for from := 0; from+width <= len(l.least); from++ {
		w := Window{from, from + width}
		rows, whole := l.within(w, adjusted), Window{0, width}
		own := make([]float64, len(strays))
		for i := range strays {
			strays[i], own[i] = math.Abs(whole.Mean(rows[i])), math.Abs(level(buffer, rows[i], whole))
		}
		slices.Sort(strays)
		const upperQuartileOfNormal = 1.15
		f.scales = append(f.scales, max(model.Quantile(strays, 0.75)/upperQuartileOfNormal, math.Sqrt(2*w.Mean(l.roundingVar))))
		f.windows, f.changes, levels = append(f.windows, w), append(f.changes, level(buffer, rows[len(strays)], whole)), append(levels, own)
	}
	// A window that happened to be quiet in so few launches is not trusted to stay so.
	typical := grid.Median(slices.Clone(f.scales))
	clear(strays)
	for k := range f.scales {
		f.scales[k] = max(f.scales[k], typical)
		for i := range strays {
			strays[i] = max(strays[i], levels[k][i]/f.scales[k])
		}
	}
	f.tail = newTail(strays)
	return f
}

// within returns a window of each residual, and last of the lone side. Adjusted,
// each is less what its other sizes predict, by a fit to the other residuals.
func (l *prediction) within(w Window, adjusted bool) [][]float64 {
	all := append(slices.Clip(l.residuals), l.medians)
	rows, covariates := vectors(len(all), w.Width()), make([]float64, len(all))
	products, squares := make([]float64, w.Width()), 0.0
	for i, row := range all {
		if copy(rows[i], row[w.From:w.To]); adjusted {
			covariates[i] = floats.Sum(row[:w.From]) + floats.Sum(row[w.To:])
		}
		if i < len(l.residuals) {
			floats.AddScaled(products, covariates[i], rows[i])
			squares += covariates[i] * covariates[i]
		}
	}
	for i, row := range rows {
		own := covariates[i]
		if i == len(l.residuals) {
			own = 0
		}
		for at, value := range row {
			if rest := squares - own*own; rest > 1e-18 {
				row[at] -= covariates[i] * (products[at] - own*value) / rest
			}
		}
	}
	return rows
}

// isBacked guards an adjusted window as it does in a scan.
func (f family) isBacked(k int, sign float64) bool {
	rival := 0.0
	for i, change := range f.changes {
		rival = max(rival, -sign*change/f.scales[i])
	}
	// One launch must back it more clearly than several do.
	const clearly = 2
	backing := sign * f.changes[k] / f.scales[k]
	return backing > clearly && backs(backing, rival)
}

type suspect struct {
	Window
	p, margin float64
	tested    bool
}

func (l *prediction) result() Result {
	sizes := len(l.least)
	var plain, tested []family
	for _, width := range slices.Compact([]int{1, min(spikeWidth+1, sizes), min(8, sizes)}) {
		f := l.family(width, false)
		plain, tested = append(plain, f), append(tested, f)
		if width > spikeWidth && HasFlanks(Window{0, width}, sizes) {
			plain, tested = append(plain, f), append(tested, l.family(width, true))
		}
	}
	tests := float64(len(tested)) / l.share
	var suspects []suspect
	for i, f := range tested {
		for k, w := range f.windows {
			change, sign := f.changes[k], math.Copysign(1, f.changes[k])
			p := min(1, tests*f.tail.p(math.Abs(change)/f.scales[k]))
			if min(sign*change, sign*plain[i].changes[k]) <= w.Mean(l.least) || p > l.interest || !l.everyLaunchAgrees(w, change) {
				continue
			}
			// One kind of hiccup says nothing of the next, so only a long history can rule one out.
			isSpike := w.Width() <= spikeWidth && sizes > spikeWidth && 1/float64(len(l.residuals)+1) > l.alpha
			if f.tail == plain[i].tail || plain[i].isBacked(k, sign) {
				suspects = append(suspects, suspect{w, p, f.scales[k] * f.tail.scoreFor(l.alpha), !isSpike})
			}
		}
	}
	singles, narrow := plain[0], plain[min(1, len(plain)-1)]
	result := Result{Bands: l.bands(suspects, singles.scales), Tested: sizes, Borrowed: l.borrowed, Power: Power{
		stdError:  stdError{se: grid.Median(slices.Clone(narrow.scales))},
		deviation: grid.Median(slices.Clone(singles.scales)), tests: tests, tail: narrow.tail,
	}}
	for at, change := range l.medians {
		margin := singles.scales[at] * singles.tail.scoreFor(min(0.5, l.alpha*float64(sizes)))
		result.Sizes = append(result.Sizes, Estimate{change, change - margin, change + margin})
	}
	return result
}

func (l *prediction) bands(suspects []suspect, se []float64) (bands []Band) {
	slices.SortStableFunc(suspects, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(min(b.Width(), spikeWidth), min(a.Width(), spikeWidth)), cmp.Compare(a.p, b.p))
	})
	free := allFree(len(l.least))
	for _, s := range suspects {
		if isFree(free, s.Window) {
			w := grow(s.Window, l.medians, se, l.least, free)
			change := w.Mean(l.medians)
			bands = append(bands, Band{From: w.From, To: w.To - 1, Estimate: Estimate{change, change - s.margin, change + s.margin}, P: s.p, Tested: s.tested})
			clear(free[w.From:w.To])
		}
	}
	return bands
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
