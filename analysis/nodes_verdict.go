package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"benchline/analysis/internal/fabric"
	"benchline/internal/model"
	"benchline/internal/words"
)

// alikeExcess is the difference in log cost within which two slow nodes might share a far switch.
const alikeExcess = 0.05

// costliestCrossing is the most that crossing a switch costs in public sweeps, as a factor.
const costliestCrossing = 1.95

// sweepReport gathers what all of a sweep's series show.
type sweepReport struct {
	*model.Sweep
	// pairGraph holds every pair that was launched, whether or not it worked.
	pairGraph
	launches []pairLaunch
	tables   []*pairTable
	// named holds the hosts of Nodes, and listed the pairs of Links and Undecided.
	named    map[string]bool
	listed   map[[2]string]bool
	suspects []suspect
}

func (o Options) concludeSweep(launches []pairLaunch, tables []*pairTable) *model.Sweep {
	r := &sweepReport{
		Sweep: &model.Sweep{
			ThresholdPct: o.nodeThreshold(), LaunchCount: len(launches), Nodes: []model.NodeFault{}, Links: []model.LinkFault{},
			Undecided: []model.LinkFault{}, Next: []model.NextPair{}, Groups: [][]string{}, Series: []model.SweptSeries{}, Notes: []string{},
		},
		pairGraph: newPairGraph(len(launches), func(i int) model.Origin { return launches[i].Origin }),
		launches:  launches, tables: tables, named: map[string]bool{}, listed: map[[2]string]bool{},
	}
	r.PairCount = len(r.Pairs)
	for i, launch := range launches {
		if r.Ended = model.Later(r.Ended, launch.Time); i == 0 || launch.Time.Before(r.Began) {
			r.Began = launch.Time
		}
	}
	var faults []*tableFault
	for _, t := range tables {
		r.Series, faults = append(r.Series, t.swept()), append(faults, t.faults...)
	}
	slices.SortStableFunc(faults, compareFaults)
	r.nameFailingNodes()
	r.nameSlowNodes(faults)
	r.listSlowPairs(faults)
	r.listFailedPairs()
	r.group()
	r.noteApart()
	r.planNext()

	isJudged := slices.ContainsFunc(tables, func(t *pairTable) bool { return len(t.Pairs) > 2 })
	r.noteLimits(isJudged)
	unmeasured := r.unmeasuredHosts()
	if len(unmeasured) > 0 {
		r.note("No readable result, or none at some of the sizes that others have, for %s, which could be slow unseen.", words.Some(unmeasured, 5))
	}
	switch {
	case len(r.Nodes)+len(r.Links) > 0:
		r.Verdict = model.Regression
	case len(r.Undecided)+len(unmeasured) > 0 || !isJudged:
		r.Verdict = model.Inconclusive
	default:
		r.Verdict = model.Pass
	}
	return r.Sweep
}

func (f *tableFault) describe(evidence string) model.Fault {
	return model.Fault{Kind: model.SlowFault, Benchmark: f.table.series.Benchmark, Slowness: f.slowness, Evidence: evidence, Runs: f.table.runs(f.Pairs)}
}

func (f *tableFault) host() string { return f.table.hosts[f.Nodes[0]] }

func (f *tableFault) isSlowNode() bool { return len(f.Nodes) == 1 && f.Ambiguity == fabric.Settled }

func (f *tableFault) partners() string {
	partners := "partners"
	if f.WithinGroup {
		partners = "partners in its group"
	}
	return fmt.Sprintf("slow with %s of %s %s", words.Number(f.Slow), words.Number(len(f.Pairs)), partners)
}

// caveat admits what the pairs cannot rule out, where no groups show what a crossing costs.
func (f *tableFault) caveat() string {
	if f.table.clearest == nil && f.Slow == len(f.Pairs) && f.Excess <= math.Log(costliestCrossing) {
		return ", as it would also be if it were alone on its switch"
	}
	return ""
}

func (r *sweepReport) nameSlowNodes(faults []*tableFault) {
	places := map[string]int{}
	also := map[string][]string{}
	var previous *tableFault
	for _, f := range faults {
		if !f.isSlowNode() {
			continue
		}
		host, benchmark := f.host(), f.table.series.Benchmark
		if at, seen := places[host]; !seen {
			places[host], r.named[host] = len(r.Nodes), true
			r.Nodes = append(r.Nodes, model.NodeFault{Host: host, Fault: f.describe(f.partners() + f.caveat())})
			if previous != nil && previous.table == f.table && previous.Excess-f.Excess < alikeExcess {
				r.suspects = append(r.suspects, suspect{host: previous.host(), twin: host})
			}
			previous = f
		} else if benchmark != r.Nodes[at].Benchmark && !slices.Contains(also[host], benchmark) {
			also[host] = append(also[host], benchmark)
		}
	}
	for host, benchmarks := range also {
		r.Nodes[places[host]].Evidence += "; also in " + words.Some(benchmarks, 2)
	}
}

// list adds a pair, unless it is there already or a named node explains it.
func (r *sweepReport) list(list *[]model.LinkFault, hosts [2]string, fault model.Fault) {
	if !r.named[hosts[0]] && !r.named[hosts[1]] && !r.listed[hosts] {
		*list, r.listed[hosts] = append(*list, model.LinkFault{Hosts: hosts, Fault: fault}), true
	}
}

func (r *sweepReport) listSlowPairs(faults []*tableFault) {
	for _, f := range faults {
		t := f.table
		// A node that is in doubt is shown by its slowest pair.
		worst := slices.MaxFunc(f.Pairs, func(a, b int) int { return cmp.Compare(f.window.costs[a], f.window.costs[b]) })
		hosts := t.names(worst)
		switch {
		case r.named[hosts[0]] || r.named[hosts[1]]:
		case f.Ambiguity == fabric.NodeOrLink:
			r.list(&r.Undecided, hosts, f.describe("too few pairs to tell a node from a link"))
			r.suspects = append(r.suspects, suspect{host: f.host(), partners: 2 - min(len(f.Pairs), 1)})
		case r.listed[hosts]:
		case f.Ambiguity == fabric.LinkOrCrossing:
			r.list(&r.Undecided, hosts, f.describe("too few pairs to tell a slow link from a crossing between switches"))
			r.suspects = append(r.suspects, suspect{host: hosts[0], beyond: hosts[1]})
		default:
			r.list(&r.Links, hosts, f.describe(words.Count(len(t.members[worst]), "launch", "launches")+"; both ends are fast with others"))
		}
	}
}

// group takes the groups from the series that shows them best.
func (r *sweepReport) group() {
	var best *pairTable
	for _, t := range r.tables {
		if t.clearest != nil && (best == nil || t.topology.Gain > best.topology.Gain) {
			best = t
		}
	}
	if best == nil {
		if len(r.hosts) > 0 {
			r.Groups = [][]string{r.hosts}
		}
		return
	}
	r.Groups = best.groups()
	inTable := map[string]bool{}
	for _, host := range best.hosts {
		inTable[host] = true
	}
	for _, host := range r.hosts {
		if !inTable[host] {
			r.Unplaced = append(r.Unplaced, host)
		}
	}
	r.Crossing = best.crossing()
	if isSample := 4*len(best.Pairs) < len(best.hosts)*(len(best.hosts)-1); isSample {
		r.note("Most pairs did not run, so some groups may be parts of one.")
	} else if alone := best.loneHosts(); len(alone) > 0 && 4*len(alone) <= len(best.hosts) {
		r.note("Alone on a switch, or slow by as much as a crossing costs, which no pair can tell apart: %s.", words.Some(alone, 5))
	}
}

// groups lists the finest groups, with those of one coarser group next to each other, and lone hosts last.
func (t *pairTable) groups() (groups [][]string) {
	paths := make([][]int, len(t.hosts))
	for _, labels := range t.topology.Groups {
		firsts, sizes := map[int]int{}, map[int]int{}
		for node, label := range labels {
			if sizes[label]++; sizes[label] == 1 {
				firsts[label] = node
			}
		}
		for node, label := range labels {
			place := firsts[label]
			if sizes[label] == 1 {
				place += len(labels)
			}
			paths[node] = append(paths[node], place)
		}
	}
	order := make([]int, len(t.hosts))
	for node := range order {
		order[node] = node
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(paths[a], paths[b]) })
	for i, node := range order {
		if i == 0 || !slices.Equal(paths[node], paths[order[i-1]]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], t.hosts[node])
	}
	return groups
}

// crossing holds the pairs between groups against those within them.
func (t *pairTable) crossing() *model.Fault {
	w, inner := t.clearest, len(t.topology.Groups)
	var across []int
	within := 0
	for p, ends := range t.Pairs {
		switch {
		case w.Suspect[ends[0]] || w.Suspect[ends[1]]:
		case t.topology.Tier[p] < inner:
			across = append(across, p)
		default:
			within++
		}
	}
	typical := t.typical(w)
	slowness, _ := t.slowness(w, across, func(int) []float64 { return typical[len(typical)-1] }, 0.25)
	if slowness == nil {
		return nil
	}
	return &model.Fault{
		Benchmark: t.series.Benchmark, Slowness: slowness, Runs: t.runs(across),
		Evidence: fmt.Sprintf("%s pairs between groups, against %s within them", words.Number(len(across)), words.Number(within)),
	}
}

// loneHosts are near to no other host, where that would otherwise make them suspects.
func (t *pairTable) loneHosts() (hosts []string) {
	w := t.clearest
	typical := t.typical(w)
	if gap, _ := medianDifference(typical[0][w.from:w.to], typical[len(typical)-1][w.from:w.to], nil); !(gap > t.threshold[w.from]) {
		return nil
	}
	for node, alone := range t.topology.Alone {
		if alone && t.isSound(node) {
			hosts = append(hosts, t.hosts[node])
		}
	}
	return hosts
}

func (r *sweepReport) noteApart() {
	for _, t := range r.tables {
		var hosts []string
		for node, host := range t.hosts {
			if len(t.windows) > 0 && t.isApart(node) && !r.named[host] {
				hosts = append(hosts, host)
			}
		}
		if len(hosts) > 0 {
			r.note("%s are far from all others, but no slower with each other. Slow nodes would add up, so each is taken to be on another switch.", words.Some(hosts, 5))
			return
		}
	}
}

func (r *sweepReport) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
