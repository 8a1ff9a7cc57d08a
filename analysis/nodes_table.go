package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"benchline/analysis/internal/fabric"
	"benchline/analysis/internal/grid"
	"benchline/internal/lineage"
	"benchline/internal/model"
)

const (
	// Sizes are judged in windows, since a narrow link shows only at large sizes, and a slow processor only at small ones.
	windowSizes = 3
	mostWindows = 10
	// fewestSizes is how wide a fault that one launch shows must be, lest it be a hiccup.
	fewestSizes = 5
	// largestDelay is the size up to which a time is a delay, and not a rate in disguise.
	largestDelay = 4096
)

// pairGraph numbers the hosts and the pairs of some launches, both in order of name.
type pairGraph struct {
	*fabric.Graph
	hosts []string
	// members lists each pair's launches, as indices.
	members [][]int
}

func newPairGraph(count int, origin func(int) model.Origin) pairGraph {
	byPair, numbers := map[[2]string][]int{}, map[string]int{}
	for i := range count {
		pair, _ := lineage.PairOf(origin(i))
		byPair[pair], numbers[pair[0]], numbers[pair[1]] = append(byPair[pair], i), 0, 0
	}
	g := pairGraph{hosts: slices.SortedFunc(maps.Keys(numbers), compareHosts)}
	for i, host := range g.hosts {
		numbers[host] = i
	}
	pairs := make([][2]int, 0, len(byPair))
	for pair := range byPair {
		pairs = append(pairs, [2]int{min(numbers[pair[0]], numbers[pair[1]]), max(numbers[pair[0]], numbers[pair[1]])})
	}
	slices.SortFunc(pairs, func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) })
	g.Graph = fabric.NewGraph(len(g.hosts), pairs)
	for p := range pairs {
		g.members = append(g.members, byPair[pairKey(g.names(p))])
	}
	return g
}

// compareHosts puts n9 before n10.
func compareHosts(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }

func pairKey(hosts [2]string) [2]string {
	return [2]string{min(hosts[0], hosts[1]), max(hosts[0], hosts[1])}
}

func (g pairGraph) names(pair int) [2]string {
	return [2]string{g.hosts[g.Pairs[pair][0]], g.hosts[g.Pairs[pair][1]]}
}

// pairTable is one series' pairs under one stack, and what they show.
type pairTable struct {
	series *model.Series
	cohort *lineage.Cohort
	// index is its place among the sweep's series.
	index int

	pairGraph
	grid *grid.Grid
	// costs has a row for each pair. A step of less than threshold does not matter at a size.
	costs     [][]float64
	threshold []float64
	windows   []*sizeWindow
	topology  *fabric.Topology
	// clearest is the window in which the groups show best.
	clearest *sizeWindow
	faults   []*tableFault
}

// sizeWindow is some neighbouring sizes, judged together.
type sizeWindow struct {
	from, to int
	costs    []float64
	*fabric.Result
	// typical is each tier's cost at every size, once it is needed.
	typical [][]float64
}

// tableFault is a fault with the band of sizes at which it shows.
type tableFault struct {
	fabric.Fault
	table    *pairTable
	window   *sizeWindow
	slowness *model.Slowness
}

func (t *pairTable) judge(o Options, tables int) {
	launches := t.cohort.Launches
	t.pairGraph = newPairGraph(len(launches), func(i int) model.Origin { return launches[i].Origin })
	t.grid = grid.New(t.series.Better, launches)
	t.mergeLaunches()
	t.layWindows(o)
	t.topology = &fabric.Topology{Tier: make([]int, len(t.Pairs))}
	for _, w := range t.windows {
		if found := fabric.FindTopology(t.Graph, w.costs); found.Gain > t.topology.Gain {
			t.topology, t.clearest = found, w
		}
	}
	best := map[[2]int]*tableFault{}
	for _, w := range t.windows {
		w.Result = fabric.Judge(t.Graph, t.topology, w.costs, fabric.Limits{
			Threshold: grid.Median(slices.Clone(t.threshold[w.from:w.to])),
			Alpha:     o.alpha() / float64(tables*len(t.windows)),
			Capped:    t.isRate(),
		})
		for _, found := range w.Faults {
			if t.isApart(found.Nodes[0]) {
				continue
			}
			f, key := &tableFault{Fault: found, table: t, window: w}, [2]int{found.Nodes[0], found.Nodes[len(found.Nodes)-1]}
			if (best[key] == nil || compareFaults(f, best[key]) < 0) && t.measure(f) {
				best[key] = f
			}
		}
	}
	t.faults = slices.SortedFunc(maps.Values(best), compareFaults)
}

// isApart reports whether the smallest sizes show a node to be one of many that are each alone on a switch.
func (t *pairTable) isApart(node int) bool {
	w := t.windows[0]
	return w.Apart && w.Suspect[node] && !t.isRate()
}

// isRate is true of a bandwidth, and of a time at large sizes alone, such as NCCL's.
func (t *pairTable) isRate() bool {
	return t.series.Better == model.Higher || t.grid.Sizes[0] > largestDelay
}

// compareFaults puts what is settled first, and then the worst.
func compareFaults(a, b *tableFault) int {
	return cmp.Or(cmp.Compare(a.Ambiguity, b.Ambiguity), cmp.Compare(b.Excess, a.Excess), slices.Compare(a.Nodes, b.Nodes))
}

// mergeLaunches gives each pair one row. Of repeats the lower median counts, so that a retest clears a hiccup.
// Of the two directions the slower counts, since a fault may lie in one.
func (t *pairTable) mergeLaunches() {
	rows := t.grid.Costs(t.cohort.Launches)
	var column []float64
	for _, members := range t.members {
		if len(members) == 1 {
			t.costs = append(t.costs, rows[members[0]])
			continue
		}
		bySender := map[string][][]float64{}
		for _, i := range members {
			sender := lineage.Hosts(t.cohort.Launches[i].Origin)[0]
			bySender[sender] = append(bySender[sender], rows[i])
		}
		merged := make([]float64, len(t.grid.Sizes))
		for at := range merged {
			merged[at] = math.NaN()
			for _, repeats := range bySender {
				if column = grid.Column(column, repeats, at); len(column) > 0 && !(merged[at] > column[(len(column)-1)/2]) {
					merged[at] = column[(len(column)-1)/2]
				}
			}
		}
		t.costs = append(t.costs, merged)
	}
}

// layWindows gives each pair one cost in each window: the median of its differences from the median pair.
func (t *pairTable) layWindows(o Options) {
	sizes := len(t.grid.Sizes)
	t.threshold = o.rules().ThresholdsFor(t.series, t.grid.Sizes, 0)
	center := grid.Medians(t.costs, sizes)
	for at := range center {
		t.threshold[at] = t.grid.Threshold(max(t.threshold[at], o.nodeThreshold()))
		if !math.IsNaN(center[at]) {
			t.threshold[at] += t.grid.Rounding(t.value(center[at]))
		}
	}
	t.windows = windowsOf(sizes)
	var column []float64
	for _, w := range t.windows {
		w.costs = make([]float64, len(t.costs))
		for p, row := range t.costs {
			w.costs[p], column = medianDifference(row[w.from:w.to], center[w.from:w.to], column)
		}
	}
}

func windowsOf(sizes int) []*sizeWindow {
	windows := make([]*sizeWindow, min(max(sizes/windowSizes, 1), mostWindows, sizes))
	for i := range windows {
		windows[i] = &sizeWindow{from: i * sizes / len(windows), to: (i + 1) * sizes / len(windows)}
	}
	return windows
}

// medianDifference skips what either row lacks, and hands its buffer back.
func medianDifference(row, center, buffer []float64) (float64, []float64) {
	buffer = buffer[:0]
	for at, cost := range row {
		if difference := cost - center[at]; !math.IsNaN(difference) {
			buffer = append(buffer, difference)
		}
	}
	return grid.Median(buffer), buffer
}

// value turns a log cost back into the metric's unit, free of the arithmetic's last digits.
func (t *pairTable) value(cost float64) float64 {
	if t.series.Better == model.Higher {
		cost = -cost
	}
	scale := math.Pow10(8 - int(min(max(cost/math.Ln10, -290), 290)))
	return min(math.Round(math.Exp(cost)*scale)/scale, math.MaxFloat64)
}

func (t *pairTable) typical(w *sizeWindow) [][]float64 {
	if w.typical == nil {
		w.typical = w.Typical(t.Graph, t.costs)
	}
	return w.typical
}

// measure finds a fault's sizes and figure, and reports whether it is more than a hiccup.
func (t *pairTable) measure(f *tableFault) bool {
	typical := t.typical(f.window)
	var width int
	f.slowness, width = t.slowness(f.window, f.Pairs, func(p int) []float64 { return typical[f.window.Tier[p]] }, 0.75)
	isRepeated := len(f.Pairs) > 1 || len(t.members[f.Pairs[0]]) > 2
	return f.slowness != nil && (isRepeated || width >= min(fewestSizes, (len(t.grid.Sizes)+1)/2))
}

// slowness holds some pairs against their like. Its band grows from the window's worst size
// for as long as the excess reaches a share of the threshold.
func (t *pairTable) slowness(w *sizeWindow, pairs []int, like func(pair int) []float64, share float64) (_ *model.Slowness, width int) {
	excess, level := make([]float64, len(t.grid.Sizes)), make([]float64, len(t.grid.Sizes))
	var excesses, levels []float64
	for at := range excess {
		excesses, levels = excesses[:0], levels[:0]
		for _, p := range pairs {
			if difference := t.costs[p][at] - like(p)[at]; !math.IsNaN(difference) {
				excesses, levels = append(excesses, difference), append(levels, t.costs[p][at])
			}
		}
		excess[at], level[at] = grid.Median(excesses), grid.Median(levels)
	}
	peak := func(from, to int) int {
		best := from
		for at := from; at < to; at++ {
			if excess[at] > excess[best] || math.IsNaN(excess[best]) {
				best = at
			}
		}
		return best
	}
	from := peak(w.from, w.to)
	if !(excess[from] > 0) {
		return nil, 0
	}
	to := from + 1
	for from > 0 && excess[from-1] > share*t.threshold[from-1] {
		from--
	}
	for to < len(excess) && excess[to] > share*t.threshold[to] {
		to++
	}
	at := peak(from, to)
	return &model.Slowness{
		Series: t.index, From: t.grid.Sizes[from], To: t.grid.Sizes[to-1], ChangePct: t.grid.Percent(grid.Median(slices.Clone(excess[from:to]))),
		Size: t.grid.Sizes[at], Value: t.value(level[at]), Typical: t.value(level[at] - excess[at]),
	}, to - from
}

// runs names the latest run of the first few pairs.
func (t *pairTable) runs(pairs []int) []string {
	return firstRuns(pairs, func(p int) string { return t.latest(p).Run })
}

func (t *pairTable) latest(pair int) *model.Curve {
	return &t.cohort.Launches[t.members[pair][len(t.members[pair])-1]]
}

func firstRuns(pairs []int, runOf func(pair int) string) []string {
	const most = 5
	runs := []string{}
	for _, p := range pairs {
		if run := runOf(p); len(runs) < most && run != "" && !slices.Contains(runs, run) {
			runs = append(runs, run)
		}
	}
	return runs
}

// isSound reports whether a node is clear of suspicion at every size at which it was judged.
func (t *pairTable) isSound(node int) bool {
	return slices.ContainsFunc(t.windows, func(w *sizeWindow) bool { return w.Sound[node] }) &&
		!slices.ContainsFunc(t.windows, func(w *sizeWindow) bool { return w.Doubtful[node] })
}

// measures reports whether a node has a value at any size of some bands.
func (t *pairTable) measures(node int, bands []model.Band) bool {
	for at, size := range t.grid.Sizes {
		if model.BandsHold(bands, size) && slices.ContainsFunc(t.PairsOf(node), func(p int) bool { return !math.IsNaN(t.costs[p][at]) }) {
			return true
		}
	}
	return false
}

// swept lays out the pairs at the sizes that show most.
func (t *pairTable) swept() model.SweptSeries {
	s := model.SweptSeries{Series: *t.series, Stack: t.cohort.Stack, From: model.NoSize, To: model.NoSize, Pairs: make([]model.SweptPair, len(t.Pairs))}
	var w *sizeWindow
	switch {
	case len(t.faults) > 0:
		w = t.faults[0].window
	case t.clearest != nil || len(t.windows) == 0:
		w = t.clearest
	case t.series.Better == model.Higher:
		w = t.windows[len(t.windows)-1]
	default:
		w = t.windows[0]
	}
	var buffer []float64
	for p := range t.Pairs {
		pair := &s.Pairs[p]
		pair.Hosts, pair.Launches, pair.Run, pair.Table = t.names(p), len(t.members[p]), t.latest(p).Run, t.latest(p).Table
		if w == nil {
			continue
		}
		s.From, s.To = t.grid.Sizes[w.from], t.grid.Sizes[w.to-1]
		typical := t.typical(w)
		var excess float64
		if excess, buffer = medianDifference(t.costs[p][w.from:w.to], typical[len(typical)-1][w.from:w.to], buffer); !math.IsNaN(excess) {
			pair.ChangePct = new(math.Round(10*t.grid.Percent(excess))/10 + 0)
		}
		if cost := t.costs[p][w.to-1]; !math.IsNaN(cost) {
			pair.Value = new(t.value(cost))
		}
	}
	return s
}
