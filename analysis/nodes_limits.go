package analysis

import (
	"math"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/words"
)

// noteLimits says what the choice of pairs keeps from being seen.
func (r *sweepReport) noteLimits(isJudged bool) {
	switch {
	case len(r.launches) == 0:
		r.note("No launches name exactly two hosts each. Hosts come from the tool's output, an echoed command, " +
			"--from-text, a CSV's columns, or info.hosts=A,B; `benchline sweep` records them.")
	case len(r.tables) > 1 && !isJudged:
		r.note("No series has three pairs: the launches fall into %s series, by their params, labels and versions.", words.Number(len(r.tables)))
	case !isJudged:
		r.note("It takes results for three pairs or more to compare them.")
	default:
		if hosts := r.hostsWithoutPeers(); len(hosts) == 1 && len(r.PairsOf(slices.Index(r.hosts, hosts[0]))) == len(r.Pairs) {
			r.note("Every pair includes %s, so it could be slow unseen. Run a pair without it.", hosts[0])
		} else if len(hosts) > 0 {
			r.note("Too few other pairs have the params, labels and versions of %s, which could be slow unseen.", words.Some(hosts, 5))
		}
	}
}

// hostsWithoutPeers lists those whose every series has under three pairs, or none without them.
func (r *sweepReport) hostsWithoutPeers() []string {
	measured, hasPeers := map[string]bool{}, map[string]bool{}
	for _, t := range r.tables {
		for node, host := range t.hosts {
			measured[host] = true
			hasPeers[host] = hasPeers[host] || len(t.Pairs) > max(2, len(t.PairsOf(node)))
		}
	}
	return slices.DeleteFunc(slices.Clone(r.hosts), func(host string) bool { return !measured[host] || hasPeers[host] || r.named[host] })
}

// unmeasuredHosts lists those with only unreadable output of a benchmark, or with no value in a window of sizes that most hosts have.
// A node that hangs leaves just that.
func (r *sweepReport) unmeasuredHosts() []string {
	lacks, ran := map[string]bool{}, map[[2]string]bool{}
	for _, t := range r.tables {
		for _, host := range t.hosts {
			ran[[2]string{host, t.series.Benchmark}], ran[[2]string{host, ""}] = true, true
		}
		for _, w := range t.windows {
			var own []string
			for node, host := range t.hosts {
				if !slices.ContainsFunc(t.PairsOf(node), func(p int) bool { return !math.IsNaN(w.costs[p]) }) {
					own = append(own, host)
				}
			}
			for _, host := range own {
				lacks[host] = lacks[host] || 2*len(own) < len(t.hosts)
			}
		}
	}
	for _, launch := range r.launches {
		if launch.failure != nil && launch.failure.Unreadable {
			for _, host := range lineage.Hosts(launch.Origin) {
				lacks[host] = lacks[host] || !ran[[2]string{host, launch.failure.Benchmark}]
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.hosts), func(host string) bool { return !lacks[host] || r.named[host] })
}
