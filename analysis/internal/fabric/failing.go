package fabric

// Tally counts launches.
type Tally struct{ Launches, Failed int }

// Failing is a node whose launches keep failing.
type Failing struct {
	Node int
	Tally
	// Pairs are those in which it failed, of so many Partners.
	Pairs    []int
	Partners int
}

// FindFailing names the nodes that failed a third of their launches, with two partners or more, while the rest work.
// Nodes that never worked go first, so that their partners are not blamed for them.
func FindFailing(g *Graph, tallies []Tally) (failing []Failing) {
	blamed := make([]bool, g.nodes())
	for _, leastShare := range []float64{1, 1.0 / 3} {
		var candidates []Failing
		isCandidate := append([]bool{}, blamed...)
		for node := range g.of {
			f := failuresOf(g, tallies, node, blamed)
			if !blamed[node] && len(f.Pairs) > 1 && float64(f.Failed) >= leastShare*float64(f.Launches) {
				candidates, isCandidate[node] = append(candidates, f), true
			}
		}
		var others Tally
		for p, ends := range g.Pairs {
			if !isCandidate[ends[0]] && !isCandidate[ends[1]] {
				others.Launches, others.Failed = others.Launches+tallies[p].Launches, others.Failed+tallies[p].Failed
			}
		}
		for _, f := range candidates {
			witnessed := failuresOf(g, tallies, f.Node, isCandidate)
			if others.Launches > 0 && len(witnessed.Pairs) > 1 &&
				!isCoincidence(len(witnessed.Pairs), witnessed.Partners, float64(others.Failed)/float64(others.Launches), g.nodes()) {
				failing, blamed[f.Node] = append(failing, f), true
			}
		}
	}
	return failing
}

func failuresOf(g *Graph, tallies []Tally, node int, without []bool) Failing {
	f := Failing{Node: node}
	for _, p := range g.of[node] {
		if without[g.partner(p, node)] {
			continue
		}
		f.Launches, f.Failed, f.Partners = f.Launches+tallies[p].Launches, f.Failed+tallies[p].Failed, f.Partners+1
		if tallies[p].Failed > 0 {
			f.Pairs = append(f.Pairs, p)
		}
	}
	return f
}
