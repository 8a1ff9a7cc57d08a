package experiment

import (
	"math/rand/v2"
	"slices"

	"benchline/internal/model"
)

// retestPartners is how many hosts that passed a suspect meets again.
const retestPartners = 2

// roundRobin pairs the hosts by the circle method, in which no host is used twice in a round.
// Two rounds make a ring. With a limit of 0 it gives all pairs.
func roundRobin(hosts []string, limit int) (rounds [][][2]string) {
	seats := slices.Clone(hosts)
	rand.Shuffle(len(seats), func(i, j int) { seats[i], seats[j] = seats[j], seats[i] })
	if len(seats)%2 == 1 {
		seats = append(seats, "")
	}
	turning := len(seats) - 1
	for r := 0; r < turning && (limit == 0 || r < limit); r++ {
		var round [][2]string
		for i := range len(seats) / 2 {
			a, b := seats[(r+i)%turning], seats[(r+turning-i)%turning]
			if i == 0 {
				b = seats[turning]
			}
			// Each host comes first about as often as second.
			if i%2 == 1 || i == 0 && r%2 == 1 {
				a, b = b, a
			}
			if a != "" && b != "" {
				round = append(round, [2]string{a, b})
			}
		}
		rounds = append(rounds, round)
	}
	return rounds
}

// intoRounds puts each pair into the first round after those that use its hosts.
func intoRounds(pairs [][2]string) (rounds [][][2]string) {
	free := map[string]int{}
	for _, pair := range pairs {
		r := max(free[pair[0]], free[pair[1]])
		if r == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[r], free[pair[0]], free[pair[1]] = append(rounds[r], pair), r+1, r+1
	}
	return rounds
}

// retester picks the pairs that test a sweep's suspects again.
type retester struct {
	// ran holds each pair that was launched, in the order of its hosts then.
	ran map[[2]string]bool
	// done holds the nodes, as a host and an empty name, and the links that have had their retest.
	done map[[2]string]bool
	turn int
}

// plan gives the pairs that the analysis asks for, each named link once more,
// and each named node with partners that passed.
func (r *retester) plan(s *model.Sweep) (pairs [][2]string) {
	add := func(a, b string) {
		// A repeat keeps its direction, since the two directions are judged apart.
		if r.ran[[2]string{b, a}] {
			a, b = b, a
		}
		pairs = append(pairs, [2]string{a, b})
	}
	for _, next := range s.Next {
		add(next.Hosts[0], next.Hosts[1])
	}
	doubtful := map[string]bool{}
	for _, node := range s.Nodes {
		doubtful[node.Host] = true
	}
	for _, link := range slices.Concat(s.Links, s.Undecided) {
		doubtful[link.Hosts[0]], doubtful[link.Hosts[1]] = true, true
		if !r.done[link.Hosts] && link.Kind == model.SlowFault {
			r.done[link.Hosts] = true
			add(link.Hosts[0], link.Hosts[1])
		}
	}
	passed := slices.DeleteFunc(slices.Concat(s.Groups...), func(host string) bool { return doubtful[host] })
	for _, host := range s.Suspects() {
		if r.done[[2]string{host}] {
			continue
		}
		r.done[[2]string{host}] = true
		for range min(retestPartners, len(passed)) {
			r.turn++
			add(host, passed[r.turn%len(passed)])
		}
	}
	return pairs
}
