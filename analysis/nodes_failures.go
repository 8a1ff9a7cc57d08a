package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"benchline/analysis/internal/fabric"
	"benchline/internal/model"
	"benchline/internal/words"
)

// tally counts each pair's launches of a benchmark. A failure that names none counts for all.
func (r *sweepReport) tally(benchmark string) []fabric.Tally {
	tallies := make([]fabric.Tally, len(r.Pairs))
	for p, members := range r.members {
		for _, i := range members {
			if launch := r.launches[i]; launch.failed(benchmark) {
				tallies[p].Launches++
				tallies[p].Failed++
			} else if launch.series != nil && launch.series.Benchmark == benchmark {
				tallies[p].Launches++
			}
		}
	}
	return tallies
}

func (l pairLaunch) failed(benchmark string) bool {
	return l.failure != nil && !l.failure.Unreadable && (l.failure.Benchmark == "" || l.failure.Benchmark == benchmark)
}

// failedBenchmarks lists those that may have failed somewhere.
func (r *sweepReport) failedBenchmarks() []string {
	names := map[string]bool{}
	for _, launch := range r.launches {
		if launch.failure != nil && !launch.failure.Unreadable {
			names[launch.failure.Benchmark] = true
		}
	}
	if names[""] && len(r.tables) > 0 {
		delete(names, "")
		for _, t := range r.tables {
			names[t.series.Benchmark] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// lastFailure is a pair's latest. It must have one.
func (r *sweepReport) lastFailure(pair int, benchmark string) (last *model.RunFailure) {
	for _, i := range r.members[pair] {
		if r.launches[i].failed(benchmark) {
			last = r.launches[i].failure
		}
	}
	return last
}

func (r *sweepReport) failureOf(pairs []int, benchmark, evidence string) model.Fault {
	return model.Fault{
		Kind: model.FailingFault, Benchmark: benchmark, Evidence: words.Join(": ", evidence, r.lastFailure(pairs[0], benchmark).Reason),
		Runs: firstRuns(pairs, func(p int) string { return r.lastFailure(p, benchmark).Run }),
	}
}

func (r *sweepReport) nameFailingNodes() {
	for _, benchmark := range r.failedBenchmarks() {
		for _, f := range fabric.FindFailing(r.Graph, r.tally(benchmark)) {
			if host := r.hosts[f.Node]; !r.named[host] {
				evidence := fmt.Sprintf("%s of %s launches failed, with %s partners", words.Number(f.Failed), words.Number(f.Launches), words.Number(len(f.Pairs)))
				r.Nodes, r.named[host] = append(r.Nodes, model.NodeFault{Host: host, Fault: r.failureOf(f.Pairs, benchmark, evidence)}), true
			}
		}
	}
}

// listFailedPairs adds the failures to each series' pairs, and lists the pairs that never worked.
// One that failed twice, between nodes that work with others, is a failing link.
func (r *sweepReport) listFailedPairs() {
	for _, benchmark := range r.failedBenchmarks() {
		tallies, works := r.tally(benchmark), make([]bool, len(r.hosts))
		for p, ends := range r.Pairs {
			if tallies[p].Launches > tallies[p].Failed {
				works[ends[0]], works[ends[1]] = true, true
			}
		}
		for p, ends := range r.Pairs {
			tally, hosts := tallies[p], r.names(p)
			if 2*tally.Failed <= tally.Launches || r.named[hosts[0]] || r.named[hosts[1]] || r.listed[hosts] {
				continue
			}
			evidence := fmt.Sprintf("%s of %s failed", words.Number(tally.Failed), words.Count(tally.Launches, "launch", "launches"))
			if works[ends[0]] && works[ends[1]] && tally.Failed > 1 {
				r.list(&r.Links, hosts, r.failureOf([]int{p}, benchmark, evidence+", and both ends work with others"))
				continue
			}
			r.list(&r.Undecided, hosts, r.failureOf([]int{p}, benchmark, evidence))
			for _, node := range ends {
				if !works[node] {
					r.suspects = append(r.suspects, suspect{host: r.hosts[node], partners: 2})
				}
			}
			if works[ends[0]] && works[ends[1]] {
				r.Next = append(r.Next, model.NextPair{Hosts: hosts, Reason: "to see whether it fails again"})
			}
		}
		for i := range r.Series {
			if r.Series[i].Benchmark == benchmark {
				r.addFailures(&r.Series[i], tallies)
			}
		}
	}
}

func (r *sweepReport) addFailures(series *model.SweptSeries, tallies []fabric.Tally) {
	places := map[[2]string]int{}
	for i, pair := range series.Pairs {
		places[pair.Hosts] = i
	}
	for p, tally := range tallies {
		if at, measured := places[r.names(p)]; measured {
			series.Pairs[at].Failed = tally.Failed
			series.Pairs[at].Launches += tally.Failed
		} else if tally.Failed > 0 {
			run := r.lastFailure(p, series.Benchmark).Run
			series.Pairs = append(series.Pairs, model.SweptPair{Hosts: r.names(p), Launches: tally.Failed, Failed: tally.Failed, Run: run})
		}
	}
	slices.SortFunc(series.Pairs, func(a, b model.SweptPair) int {
		return cmp.Or(compareHosts(a.Hosts[0], b.Hosts[0]), compareHosts(a.Hosts[1], b.Hosts[1]))
	})
}
