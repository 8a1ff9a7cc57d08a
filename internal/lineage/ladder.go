package lineage

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"benchline/internal/model"
)

// CountKeys are the full keys that move with the size of a job. OSU's multi-pair tests print half their ranks as pairs.
func CountKeys() []string {
	return []string{"param.ranks", "label.nodes", "label.ranks", "param.nodes", "param.pairs"}
}

// WithoutCounts returns what a series shares with itself at other counts.
func WithoutCounts(series *model.Series) model.Series {
	common := *series
	common.Params, common.Labels = maps.Clone(series.Params), maps.Clone(series.Labels)
	maps.DeleteFunc(common.Params, func(name, _ string) bool { return slices.Contains(CountKeys(), "param."+name) })
	maps.DeleteFunc(common.Labels, func(name, _ string) bool { return slices.Contains(CountKeys(), "label."+name) })
	common.ID = common.Hash()
	return common
}

// ScaleOf reads a series' counts.
func ScaleOf(series *model.Series) model.Scale {
	count := func(name string) int {
		n, _ := strconv.Atoi(cmp.Or(series.Params[name], series.Labels[name]))
		return max(n, 0)
	}
	scale := model.Scale{Ranks: count(model.OverRanks), Nodes: count(model.OverNodes)}
	scale.Ranks = cmp.Or(scale.Ranks, 2*count("pairs"))
	return scale
}

// Rung is one of the scales that were given to Ladders.
type Rung struct {
	Index int
	model.Scale
}

// Ladders lines scales up by ranks or nodes, ascending, and leaves out those that do not state that count.
// Where a count repeats, as in a sweep of both, there is a ladder for each number of ranks a node,
// or of nodes, whichever gives fewer.
func Ladders(scales []model.Scale, over string) [][]Rung {
	// One node is never stated. A job is taken to have run on one only if it is no larger than any that states more.
	var fewest *model.Scale
	for _, scale := range scales {
		if scale.Nodes > 1 && (fewest == nil || scale.Ranks < fewest.Ranks) {
			fewest = &scale
		}
	}
	var rungs []Rung
	for i, scale := range scales {
		if scale.Nodes == 0 && fewest != nil && scale.Ranks <= fewest.Ranks && (scale.Ranks > 0) == (fewest.Ranks > 0) {
			scale.Nodes = 1
		}
		if scale.Count(over) > 0 {
			rungs = append(rungs, Rung{i, scale})
		}
	}
	slices.SortStableFunc(rungs, func(a, b Rung) int {
		return cmp.Or(cmp.Compare(a.Count(over), b.Count(over)), cmp.Compare(a.Ranks, b.Ranks), cmp.Compare(a.Nodes, b.Nodes))
	})
	repeats := false
	for i := 1; i < len(rungs); i++ {
		repeats = repeats || rungs[i].Count(over) == rungs[i-1].Count(over)
	}
	if !repeats {
		return part(rungs, over, func(Rung) float64 { return 0 })
	}
	byDensity := part(rungs, over, func(r Rung) float64 { return float64(r.Ranks) / float64(max(r.Nodes, 1)) })
	if byNodes := part(rungs, over, func(r Rung) float64 { return float64(r.Nodes) }); len(byNodes) < len(byDensity) {
		return byNodes
	}
	return byDensity
}

// part puts each rung on the first ladder of its kind that does not have its count.
func part(rungs []Rung, over string, kind func(Rung) float64) (ladders [][]Rung) {
	for _, rung := range rungs {
		at := slices.IndexFunc(ladders, func(ladder []Rung) bool {
			return kind(ladder[0]) == kind(rung) && ladder[len(ladder)-1].Count(over) < rung.Count(over)
		})
		if at < 0 {
			at, ladders = len(ladders), append(ladders, nil)
		}
		ladders[at] = append(ladders[at], rung)
	}
	return ladders
}

// LongLadders returns the ladders of at least so many rungs: over ranks or, if there are none, over nodes.
func LongLadders(scales []model.Scale, rungs int) (over string, ladders [][]Rung) {
	for _, over = range []string{model.OverRanks, model.OverNodes} {
		if ladders = slices.DeleteFunc(Ladders(scales, over), func(ladder []Rung) bool { return len(ladder) < rungs }); len(ladders) > 0 {
			break
		}
	}
	return over, ladders
}
