package analysis

import (
	"fmt"
	"slices"

	"benchline/internal/model"
)

// suspect is a host that needs more partners: so many sound ones,
// one beyond a slow pair, or a twin that is as slow as itself.
type suspect struct {
	host         string
	partners     int
	beyond, twin string
}

const twinReason = "if this is fast, the two share a switch and are not slow"

// planner picks pairs that have not run, and uses each partner as seldom as it can.
type planner struct {
	*sweepReport
	ran      map[[2]string]bool
	partners map[string][]string
	// sound are the hosts that passed, and turn is the next to be used.
	sound []string
	turn  int
}

// planNext says which pairs would settle each suspect.
func (r *sweepReport) planNext() {
	if len(r.suspects) == 0 {
		return
	}
	p := &planner{sweepReport: r, ran: map[[2]string]bool{}, partners: map[string][]string{}, sound: r.soundHosts()}
	for pair := range r.Pairs {
		hosts := r.names(pair)
		if p.ran[pairKey(hosts)] = true; !r.listed[hosts] {
			p.partners[hosts[0]], p.partners[hosts[1]] = append(p.partners[hosts[0]], hosts[1]), append(p.partners[hosts[1]], hosts[0])
		}
	}
	var planned []string
	isPlanned := map[string]bool{}
	for _, d := range r.suspects {
		switch {
		case d.twin != "":
			p.add(d.host, d.twin, twinReason)
		case d.beyond != "":
			p.cross(d.host, d.beyond)
		case !isPlanned[d.host]:
			planned, isPlanned[d.host] = append(planned, d.host), true
			p.retest(d, planned)
		}
	}
}

// soundHosts passed in some series, and are suspects in none.
func (r *sweepReport) soundHosts() []string {
	passed := map[string]bool{}
	for _, t := range r.tables {
		for node, host := range t.hosts {
			before, seen := passed[host]
			passed[host] = (before || !seen) && t.isSound(node)
		}
	}
	return slices.DeleteFunc(slices.Clone(r.hosts), func(host string) bool { return !passed[host] || r.named[host] })
}

func (p *planner) add(a, b, reason string) bool {
	key := pairKey([2]string{a, b})
	if a == b || p.ran[key] {
		return false
	}
	p.Next, p.ran[key] = append(p.Next, model.NextPair{Hosts: [2]string{a, b}, Reason: reason}), true
	return true
}

// retest pairs a host with sound ones. If it has run with them all, it meets the doubtful host before it.
func (p *planner) retest(d suspect, planned []string) {
	wanted := d.partners
	for tries := 0; wanted > 0 && tries < len(p.sound); tries++ {
		p.turn = (p.turn + 1) % len(p.sound)
		if p.add(d.host, p.sound[p.turn], fmt.Sprintf("if this is bad too, the fault is in %s", d.host)) {
			wanted--
		}
	}
	if wanted == d.partners && len(planned) > 1 {
		p.add(d.host, planned[len(planned)-2], twinReason)
	}
}

// cross pairs one end of a slow pair with a fast partner of the other.
func (p *planner) cross(a, b string) {
	reason := fmt.Sprintf("if this is fast, the link between %s and %s is slow; if not, a switch lies between them", a, b)
	for _, ends := range [][2]string{{a, b}, {b, a}} {
		if slices.ContainsFunc(p.partners[ends[1]], func(partner string) bool { return !p.named[partner] && p.add(ends[0], partner, reason) }) {
			return
		}
	}
}
