package fabric

// cluster labels the nodes by correlation clustering: a pair that costs less than the cut votes for one
// cluster, and any other against. The pairs come cheapest first.
// Connected components would not do, since one fast pair across two switches would join them.
func cluster(g *Graph, pairs []int, costs []float64, cut float64) []int {
	votes, voteOf := make([]map[int]int, g.nodes()), make([]int, len(g.Pairs))
	for node := range votes {
		votes[node] = make(map[int]int, len(g.of[node]))
	}
	for _, p := range pairs {
		if voteOf[p] = -1; costs[p] < cut {
			voteOf[p] = 1
		}
		a, b := g.Pairs[p][0], g.Pairs[p][1]
		votes[a][b], votes[b][a] = voteOf[p], voteOf[p]
	}
	f := newForest(g.nodes())
	for _, p := range pairs {
		a, b := f.root(g.Pairs[p][0]), f.root(g.Pairs[p][1])
		if voteOf[p] < 0 || a == b || votes[a][b] < 0 {
			continue
		}
		// The smaller map moves, which bounds the work.
		if len(votes[a]) < len(votes[b]) {
			a, b = b, a
		}
		for other, vote := range votes[b] {
			if delete(votes[other], b); other != a {
				votes[a][other] += vote
				votes[other][a] += vote
			}
		}
		f[b], votes[b] = a, nil
	}
	labels := make([]int, g.nodes())
	for node := range labels {
		labels[node] = f.root(node)
	}
	reassign(g, labels, voteOf)
	return labels
}

// reassign moves each node to the cluster that its own pairs favour, which undoes an early merge along a stray pair.
func reassign(g *Graph, labels, voteOf []int) {
	const passes = 2
	tally := make([]int, g.nodes())
	for range passes {
		for node, pairs := range g.of {
			for _, p := range pairs {
				tally[labels[g.partner(p, node)]] += voteOf[p]
			}
			for _, p := range pairs {
				if label := labels[g.partner(p, node)]; tally[label] > max(tally[labels[node]], 0) {
					labels[node] = label
				}
			}
			for _, p := range pairs {
				tally[labels[g.partner(p, node)]] = 0
			}
		}
	}
}
