package fabric

import (
	"cmp"
	"math"
	"slices"

	"benchline/analysis/internal/grid"
	"benchline/internal/model"
)

const (
	// leastCrossing is the least step in log cost that parts two tiers.
	leastCrossing = 0.06
	// leastPurity is the share of the pairs on each side of a cut that must lie where the clusters put them.
	leastPurity = 0.85
	// splitDepth allows seven cuts: enough for three tiers among slow nodes.
	splitDepth = 3
)

// Topology says which nodes are nearer to each other.
type Topology struct {
	// Groups holds each node's label, for each cut from the coarsest to the finest.
	Groups [][]int
	// Tier is the cut that first parts a pair's ends, or len(Groups) within a group.
	Tier []int
	// Alone marks the nodes that are near to no other.
	Alone []bool
	// Gain is how much of the pairs' absolute deviation the tiers explain.
	Gain float64
}

// FindTopology looks for groups, and groups within them. A cost may be NaN.
func FindTopology(g *Graph, costs []float64) *Topology {
	t := &Topology{Tier: make([]int, len(g.Pairs)), Alone: make([]bool, g.nodes())}
	var inner []int
	for p, cost := range costs {
		if !math.IsNaN(cost) {
			inner = append(inner, p)
		}
	}
	slices.SortStableFunc(inner, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })
	for _, cut := range cuts(pick(costs, inner), splitDepth) {
		if len(inner) == 0 || costs[inner[len(inner)-1]] < cut {
			continue
		}
		c := newCandidate(g, inner, costs, cut)
		if !c.holds() {
			continue
		}
		c.adopt()
		for p, ends := range g.Pairs {
			if t.Tier[p] == len(t.Groups) && c.labels[ends[0]] == c.labels[ends[1]] {
				t.Tier[p]++
			}
		}
		for node, label := range c.labels {
			t.Alone[node] = c.sizes[label] == 1
		}
		t.Groups = append(t.Groups, c.labels)
		t.Gain += c.gap() * float64(min(len(c.within), len(c.across)))
		inner = slices.DeleteFunc(inner, func(p int) bool { return t.Tier[p] < len(t.Groups) })
	}
	return t
}

func pick(values []float64, indices []int) []float64 {
	picked := make([]float64, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

// cuts splits sorted costs again and again, and lists the steps that are large enough, highest first.
func cuts(sorted []float64, depth int) []float64 {
	at := Split(sorted)
	if at == 0 || depth == 0 {
		return nil
	}
	found := cuts(sorted[at:], depth-1)
	if model.Quantile(sorted[at:], 0.5)-model.Quantile(sorted[:at], 0.5) >= leastCrossing {
		found = append(found, (sorted[at-1]+sorted[at])/2)
	}
	return append(found, cuts(sorted[:at], depth-1)...)
}

// candidate is the clusters that one cut gives.
type candidate struct {
	*Graph
	pairs         []int
	costs         []float64
	cut           float64
	labels, sizes []int
	// within and across are sorted costs. They leave out nodes that are alone, which may just be slow.
	within, across []float64
}

func newCandidate(g *Graph, pairs []int, costs []float64, cut float64) *candidate {
	c := &candidate{Graph: g, pairs: pairs, costs: costs, cut: cut, labels: cluster(g, pairs, costs, cut), sizes: make([]int, g.nodes())}
	for _, label := range c.labels {
		c.sizes[label]++
	}
	for _, p := range pairs {
		switch a, b := c.labels[g.Pairs[p][0]], c.labels[g.Pairs[p][1]]; {
		case a == b:
			c.within = append(c.within, costs[p])
		case c.sizes[a] > 1 && c.sizes[b] > 1:
			c.across = append(c.across, costs[p])
		}
	}
	return c
}

func (c *candidate) gap() float64 {
	return model.Quantile(c.across, 0.5) - model.Quantile(c.within, 0.5)
}

// holds reports whether the clusters are more than noise, and more than a few slow links.
func (c *candidate) holds() bool {
	clusters, members := 0, 0
	for _, size := range c.sizes {
		if size > 1 {
			clusters, members = clusters+1, members+size
		}
	}
	// A ring has one crossing for each cluster, and those could as well be slow links.
	if clusters < 2 || len(c.across) < 2*clusters || !(c.gap() >= leastCrossing) {
		return false
	}
	if model.Quantile(c.within, leastPurity) >= c.cut || model.Quantile(c.across, 1-leastPurity) < c.cut {
		return false
	}
	// Where the pairs close few cycles, any cut is pure. The costs themselves must then fall into two classes.
	hasCycles := 2*len(c.within) >= 3*(members-clusters)
	return hasCycles || model.Quantile(c.across, 0.1)-model.Quantile(c.within, 0.9) > c.gap()/2
}

// adopt gives a node that is alone to a cluster to which it is much nearer than to the others.
// Such a node is slow, and must be held against its own switch.
func (c *candidate) adopt() {
	alone := map[int]map[int][]float64{}
	for _, p := range c.pairs {
		for _, node := range c.Pairs[p] {
			if label := c.labels[c.partner(p, node)]; c.sizes[c.labels[node]] == 1 && c.sizes[label] > 1 {
				if alone[node] == nil {
					alone[node] = map[int][]float64{}
				}
				alone[node][label] = append(alone[node][label], c.costs[p])
			}
		}
	}
	for node, byLabel := range alone {
		home, nearest, second := -1, math.Inf(1), math.Inf(1)
		for label, costs := range byLabel {
			if level := grid.Median(costs); level < nearest {
				home, nearest, second = label, level, nearest
			} else {
				second = min(second, level)
			}
		}
		if len(byLabel) > 1 && len(byLabel[home]) > 1 && second-nearest > c.gap()/2 {
			c.sizes[c.labels[node]]--
			c.sizes[home]++
			c.labels[node] = home
		}
	}
}
