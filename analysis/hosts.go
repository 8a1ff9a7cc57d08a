package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"benchline/analysis/internal/fabric"
	"benchline/analysis/internal/grid"
	"benchline/internal/lineage"
	"benchline/internal/model"
)

const (
	// hostAlpha is the accepted chance that slow launches fall on one host by chance.
	hostAlpha = 0.05
	// strictHostAlpha is the level at which leaving hosts out may turn a regression into a pass.
	strictHostAlpha = 0.01

	byChanceNote = "So few launches could have fallen on those hosts by chance, so this is no pass; launch head again on other hosts."
)

// slowHosts are hosts on which one side's launches are slow, while its other launches are not.
type slowHosts struct {
	hosts []string
	// excess is in log cost, over the sizes from and to.
	excess   float64
	from, to int
	p        float64
}

// partByHosts splits launches into those that used any of the hosts, and the rest.
func partByHosts(launches []model.Curve, hosts []string) (on, off []model.Curve) {
	for _, launch := range launches {
		if slices.ContainsFunc(lineage.Hosts(launch.Origin), func(host string) bool { return slices.Contains(hosts, host) }) {
			on = append(on, launch)
		} else {
			off = append(off, launch)
		}
	}
	return on, off
}

// findSlowHosts looks in each window of sizes for a class of slow launches that a few hosts account for.
// It returns the most significant, or nil. A step under least does not count.
func findSlowHosts(g *grid.Grid, launches []model.Curve, least float64) (best *slowHosts) {
	const fewestLaunches = 4
	if len(launches) < fewestLaunches {
		return nil
	}
	byHost := launchesByHost(launches)
	if len(byHost) == 0 {
		return nil
	}
	costs := g.Costs(launches)
	center := grid.Medians(costs, len(g.Sizes))
	var buffer []float64
	for _, w := range windowsOf(len(g.Sizes)) {
		levels := make([]float64, len(launches))
		for i, row := range costs {
			levels[i], buffer = medianDifference(row[w.from:w.to], center[w.from:w.to], buffer)
		}
		sorted := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(levels), math.IsNaN)))
		// Two bad hosts may be slow by different amounts, so the lower class is split again.
		for lower := sorted; len(lower) > 2; {
			at := fabric.Split(lower)
			if at < 2 {
				break
			}
			lower = sorted[:at]
			excess := model.Quantile(sorted[at:], 0.5) - model.Quantile(lower, 0.5)
			if sorted[at]-model.Quantile(lower, 0.5) < least || sorted[at]-lower[at-1] < least/2 {
				continue
			}
			found := coverByHosts(byHost, levels, sorted[at], len(sorted))
			if found != nil && (best == nil || cmp.Or(cmp.Compare(best.p, found.p), cmp.Compare(excess, best.excess)) > 0) {
				found.excess, found.from, found.to, best = excess, w.from, w.to, found
			}
		}
	}
	return best
}

// launchesByHost lists the launches of each host that only some of them used.
// It is empty if any launch names no hosts, since that one could have run anywhere.
func launchesByHost(launches []model.Curve) map[string][]int {
	if !slices.ContainsFunc(launches, func(l model.Curve) bool { return l.Info["hosts"] != launches[0].Info["hosts"] }) {
		return nil
	}
	byHost := map[string][]int{}
	for i, launch := range launches {
		hosts := lineage.Hosts(launch.Origin)
		if len(hosts) == 0 {
			return nil
		}
		for _, host := range hosts {
			byHost[host] = append(byHost[host], i)
		}
	}
	maps.DeleteFunc(byHost, func(_ string, own []int) bool { return len(own) == len(launches) })
	return byHost
}

// coverByHosts picks hosts whose every launch reaches a level, the busiest first, as a greedy set cover does.
// The cover must pass Fisher's exact test, corrected for the hosts that could have been picked instead.
// One slow launch may stay uncovered for each four that are covered, as hiccups do.
func coverByHosts(byHost map[string][]int, levels []float64, slow float64, measured int) *slowHosts {
	var candidates []string
	// rivals holds the distinct sets of launches that hosts have, by their number.
	rivals := map[int]map[string]bool{}
	for host, own := range byHost {
		if rivals[len(own)] == nil {
			rivals[len(own)] = map[string]bool{}
		}
		rivals[len(own)][fmt.Sprint(own)] = true
		if count(own, func(i int) bool { return levels[i] >= slow }) == len(own) {
			candidates = append(candidates, host)
		}
	}
	slices.SortFunc(candidates, func(a, b string) int { return cmp.Or(len(byHost[b])-len(byHost[a]), compareHosts(a, b)) })
	found, covered := &slowHosts{}, map[int]bool{}
	picked, logChoices := map[string]bool{}, 0.0
	for _, host := range candidates {
		own := byHost[host]
		// Hosts that ran only together cannot be told apart.
		if picked[fmt.Sprint(own)] {
			found.hosts = append(found.hosts, host)
		} else if count(own, func(i int) bool { return !covered[i] }) > 1 {
			found.hosts, picked[fmt.Sprint(own)] = append(found.hosts, host), true
			logChoices += math.Log(float64(len(rivals[len(own)])))
			for _, i := range own {
				covered[i] = true
			}
		}
	}
	slowCount := count(levels, func(level float64) bool { return level >= slow })
	found.p = math.Exp(logChoices + logChoose(slowCount, len(covered)) - logChoose(measured, len(covered)))
	if found.p > hostAlpha*(1+1e-9) || 4*(slowCount-len(covered)) > len(covered) || 2*len(picked) > len(byHost) {
		return nil
	}
	return found
}

func logChoose(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
