package fabric

import (
	"math"
	"slices"

	"benchline/analysis/internal/grid"
	"benchline/internal/model"
)

const (
	// peelings is how often suspects are set aside, and the rest judged again without them.
	peelings = 4
	// fewPairs may all cross a switch by chance.
	fewPairs = 3
)

// Limits say how slow is too slow.
type Limits struct {
	// Threshold is the least excess that matters, in log cost.
	Threshold float64
	// Alpha is the accepted chance that noise alone passes a limit.
	Alpha float64
	// Capped says that a pair runs at the rate of its slowest part, as bandwidth does. Times add up instead.
	Capped bool
}

// Fault is a slow node, a slow link, or slow pairs that could be either.
type Fault struct {
	// Nodes are one node, or the ends of a pair.
	Nodes []int
	// Pairs show the fault, and Slow counts those that are slow.
	Pairs []int
	Slow  int
	// WithinGroup says that the node's pairs with other groups were left out.
	WithinGroup bool
	// Excess is in log cost.
	Excess    float64
	Ambiguity Ambiguity
}

// Ambiguity says why the pairs cannot settle a fault.
type Ambiguity int

// The kinds of ambiguity.
const (
	// Settled is none.
	Settled Ambiguity = iota
	// NodeOrLink is a node that has too few sound partners.
	NodeOrLink
	// LinkOrCrossing is a pair whose ends no chain of fast pairs joins.
	LinkOrCrossing
)

// Result is what one set of costs shows.
type Result struct {
	Faults []Fault
	// Suspect marks the nodes that are slow or may be. Doubtful adds those near the limit.
	// Sound marks the others, if they have a result.
	Suspect, Doubtful, Sound []bool
	// Apart says that many suspects are no slower with each other than with the rest.
	// Delays add up, so in a latency that shows other switches, and no slow nodes.
	Apart bool
	// Tier is the topology's, but for the pairs of a node that is slower than any crossing.
	Tier []int
}

// judge holds the state of one judgement.
type judge struct {
	*Graph
	Limits
	Result
	costs []float64
	// inner is the tier within groups.
	inner int
	// typical and noise are each tier's level and spread among the nodes that are no suspects.
	typical, noise []float64
	// level is each node's excess over the typical node, or NaN, and spread that of the levels.
	level  []float64
	spread float64
}

// Judge finds the nodes and pairs that are slower than their like. A cost may be NaN.
func Judge(g *Graph, t *Topology, costs []float64, limits Limits) *Result {
	j := &judge{Graph: g, Limits: limits, costs: costs, inner: len(t.Groups), level: make([]float64, g.nodes())}
	j.Result = Result{Suspect: make([]bool, g.nodes()), Tier: slices.Clone(t.Tier)}
	j.measure()
	if limits.Capped && j.inner > 0 {
		j.findBottlenecks(t)
	}
	for range peelings {
		if !j.suspectMore() {
			break
		}
		j.measure()
	}
	near := 0.75 * j.nodeLimit()
	for node, level := range j.level {
		doubtful := j.Suspect[node] || level > near
		j.Doubtful, j.Sound = append(j.Doubtful, doubtful), append(j.Sound, !doubtful && !math.IsNaN(level))
	}
	j.judgeSuspects()
	j.judgeLinks()
	return &j.Result
}

func (j *judge) excess(pair int) float64 { return j.costs[pair] - j.typical[j.Tier[pair]] }

// isClean reports whether a pair was measured, and neither end is a suspect.
func (j *judge) isClean(pair int) bool {
	return !math.IsNaN(j.costs[pair]) && !j.Suspect[j.Pairs[pair][0]] && !j.Suspect[j.Pairs[pair][1]]
}

// measure learns what is typical from the clean pairs, and gives each node its level.
func (j *judge) measure() {
	byTier := make([][]float64, j.inner+1)
	for p, cost := range j.costs {
		if j.isClean(p) {
			byTier[j.Tier[p]] = append(byTier[j.Tier[p]], cost)
		}
	}
	j.typical, j.noise = make([]float64, len(byTier)), make([]float64, len(byTier))
	for tier, costs := range byTier {
		j.typical[tier] = grid.Median(costs)
		j.noise[tier] = mad(costs)
	}
	var levels []float64
	for node := range j.level {
		_, j.level[node] = j.evidence(node)
		if !j.Suspect[node] && !math.IsNaN(j.level[node]) {
			levels = append(levels, j.level[node])
		}
	}
	if len(levels) == 0 {
		return
	}
	slices.Sort(levels)
	// The upper median: of two halves, the faster may just share a switch.
	for node := range j.level {
		j.level[node] -= levels[len(levels)/2]
	}
	j.spread = shorth(levels)
}

// evidence returns a node's pairs with partners that are no suspects, and the excess that most of them reach.
// A crossing can hide a slow node's limit, so the pairs within its group count alone if they show more.
func (j *judge) evidence(node int) (pairs []int, level float64) {
	var within []int
	for _, p := range j.of[node] {
		if !math.IsNaN(j.excess(p)) && !j.Suspect[j.partner(p, node)] {
			if pairs = append(pairs, p); j.Tier[p] == j.inner {
				within = append(within, p)
			}
		}
	}
	if len(pairs) == 0 {
		return nil, math.NaN()
	}
	level = lowQuantile(j.excesses(pairs))
	if len(within) > 1 && len(within) < len(pairs) && (j.Capped || level <= j.Threshold) {
		if near := lowQuantile(j.excesses(within)); near > level+j.Threshold/2 {
			return within, near
		}
	}
	return pairs, level
}

func (j *judge) excesses(pairs []int) []float64 {
	all := make([]float64, len(pairs))
	for i, p := range pairs {
		all[i] = j.excess(p)
	}
	return all
}

// nodeLimit rests on how much nodes differ, which is far more than the noise of a pair would suggest.
func (j *judge) nodeLimit() float64 { return max(j.Threshold, criticalZ(j.Alpha, j.nodes())*j.spread) }

// findBottlenecks suspects a node that is alone and clearly slower than a crossing, and holds it against the pairs within groups.
// Its own limit then sets the rate of all its pairs, wherever it sits.
func (j *judge) findBottlenecks(t *Topology) {
	limit := max(j.Threshold/2, criticalZ(j.Alpha, j.nodes())*j.spread)
	for node, alone := range t.Alone {
		if alone && j.level[node] > limit {
			j.Suspect[node] = true
			for _, p := range j.of[node] {
				j.Tier[p] = j.inner
			}
		}
	}
	j.measure()
}

func (j *judge) suspectMore() (found bool) {
	limit := j.nodeLimit()
	for node, level := range j.level {
		if level > limit && !j.Suspect[node] {
			j.Suspect[node], found = true, true
		}
	}
	return found
}

// judgeSuspects names a node only if it is slow with two or more partners that are not, and that is no coincidence.
func (j *judge) judgeSuspects() {
	var all, clean []float64
	for p := range j.costs {
		if excess := j.excess(p); !math.IsNaN(excess) {
			if all = append(all, excess); j.isClean(p) {
				clean = append(clean, excess)
			}
		}
	}
	slices.Sort(all)
	slices.Sort(clean)
	areMany := j.suspectsAreMany()
	// Many that have never run with each other, as early in a sweep, may be the nodes of another switch.
	mayBeGroup := areMany && !slices.ContainsFunc(j.Pairs, func(ends [2]int) bool { return j.Suspect[ends[0]] && j.Suspect[ends[1]] })
	for node, suspect := range j.Suspect {
		if !suspect {
			continue
		}
		pairs, level := j.evidence(node)
		f := Fault{Nodes: []int{node}, Pairs: pairs, Ambiguity: NodeOrLink}
		if len(pairs) == 0 {
			f.Pairs = slices.DeleteFunc(slices.Clone(j.of[node]), func(p int) bool { return math.IsNaN(j.excess(p)) })
		}
		excesses := j.excesses(f.Pairs)
		f.Excess = grid.Median(excesses)
		if len(pairs) > 0 && j.level[node] <= j.Threshold || !(f.Excess > max(j.Threshold, j.noiseLimit(f.Pairs))) {
			// Only noise, or other suspects, made it look slow.
			continue
		}
		crosses := func(p int) bool { return j.Tier[p] < j.inner }
		f.WithinGroup = slices.ContainsFunc(j.of[node], crosses) && !slices.ContainsFunc(pairs, crosses)
		f.Slow = countFrom(excesses, min(f.Excess/2, j.Threshold))
		rate := float64(countFrom(clean, 0.75*level)) / float64(max(len(clean), 1))
		if len(pairs) <= fewPairs && (rate > 0 || areMany) {
			// Other suspects may be chance too, so their pairs count.
			rate = max(rate, float64(countFrom(all, 0.75*level)-f.Slow)/float64(len(all)-len(f.Pairs)))
		}
		if len(pairs) > 1 && !mayBeGroup && !isCoincidence(countFrom(excesses, 0.75*level), len(pairs), rate, j.nodes()) {
			f.Ambiguity = Settled
		}
		j.Faults = append(j.Faults, f)
	}
	j.Apart = areMany && j.suspectsAreApart()
}

func (j *judge) suspectsAreApart() bool {
	var mutual, mixed []float64
	for p, ends := range j.Pairs {
		switch a, b := j.Suspect[ends[0]], j.Suspect[ends[1]]; {
		case math.IsNaN(j.excess(p)):
		case a && b:
			mutual = append(mutual, j.excess(p))
		case a || b:
			mixed = append(mixed, j.excess(p))
		}
	}
	level := grid.Median(mixed)
	return len(mutual) > 2 && grid.Median(mutual) < 1.2*level && model.Quantile(mixed, 0.9)-model.Quantile(mixed, 0.1) < level/2
}

// noiseLimit is the excess that the median of some pairs could reach by their noise alone.
func (j *judge) noiseLimit(pairs []int) float64 {
	noises := make([]float64, len(pairs))
	for i, p := range pairs {
		noises[i] = j.noise[j.Tier[p]]
	}
	return criticalZ(j.Alpha, j.nodes()) * grid.Median(noises) / math.Sqrt(float64(len(pairs)))
}

func (j *judge) suspectsAreMany() bool {
	suspects := 0
	for _, suspect := range j.Suspect {
		if suspect {
			suspects++
		}
	}
	return suspects > 2 && 4*suspects >= j.nodes()
}

func countFrom(sorted []float64, least float64) int {
	at, _ := slices.BinarySearch(sorted, least)
	return len(sorted) - at
}

// judgeLinks finds the clean pairs that are slower than their tier and their ends explain.
func (j *judge) judgeLinks() {
	z := criticalZ(j.Alpha, len(j.Pairs))
	var slow []int
	fast := newForest(j.nodes())
	for p, ends := range j.Pairs {
		if !j.isClean(p) {
			continue
		}
		residual := j.excess(p) - max(j.level[ends[0]], j.level[ends[1]], 0)
		if residual > max(j.Threshold, z*j.noise[j.Tier[p]]) {
			slow = append(slow, p)
		} else {
			fast[fast.root(ends[0])] = fast.root(ends[1])
		}
	}
	for _, p := range slow {
		f := Fault{Nodes: j.Pairs[p][:], Pairs: []int{p}, Slow: 1, Excess: j.excess(p)}
		if fast.root(f.Nodes[0]) != fast.root(f.Nodes[1]) {
			f.Ambiguity = LinkOrCrossing
		}
		j.Faults = append(j.Faults, f)
	}
}

// Typical returns each tier's median, for each column of the clean pairs' rows.
func (r *Result) Typical(g *Graph, rows [][]float64) [][]float64 {
	byTier := make([][][]float64, slices.Max(r.Tier)+1)
	for p, ends := range g.Pairs {
		if !r.Suspect[ends[0]] && !r.Suspect[ends[1]] {
			byTier[r.Tier[p]] = append(byTier[r.Tier[p]], rows[p])
		}
	}
	typical := make([][]float64, len(byTier))
	var column []float64
	for tier, clean := range byTier {
		for at := range rows[0] {
			column = grid.Column(column, clean, at)
			typical[tier] = append(typical[tier], model.Quantile(column, 0.5))
		}
	}
	return typical
}
