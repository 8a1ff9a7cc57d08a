// Package fabric finds slow nodes and links in the costs of pairs of nodes.
//
// FindTopology sorts the pairs into tiers, such as within a switch and across one.
// Judge then holds each node and each pair against its like.
// FindFailing does the same for launches that failed.
// All take time and memory in proportion to the pairs, but for sorting.
package fabric

// Graph is the pairs that ran. Nodes are numbered from 0, and a pair is listed once.
type Graph struct {
	Pairs [][2]int
	// of lists each node's pairs.
	of [][]int
}

// NewGraph indexes the pairs of so many nodes.
func NewGraph(nodes int, pairs [][2]int) *Graph {
	g := &Graph{Pairs: pairs, of: make([][]int, nodes)}
	for p, ends := range pairs {
		for _, node := range ends {
			g.of[node] = append(g.of[node], p)
		}
	}
	return g
}

// PairsOf lists a node's pairs.
func (g *Graph) PairsOf(node int) []int { return g.of[node] }

func (g *Graph) nodes() int { return len(g.of) }

func (g *Graph) partner(pair, node int) int { return g.Pairs[pair][0] + g.Pairs[pair][1] - node }

// forest is a union-find over nodes.
type forest []int

func newForest(nodes int) forest {
	f := make(forest, nodes)
	for node := range f {
		f[node] = node
	}
	return f
}

func (f forest) root(node int) int {
	for f[node] != node {
		f[node] = f[f[node]]
		node = f[node]
	}
	return node
}
