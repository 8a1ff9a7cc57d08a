package experiment

import (
	"fmt"
	"testing"
)

func TestRoundsUseNoHostTwiceAndCoverEachPairOnce(t *testing.T) {
	var hosts []string
	for count := 1; count <= 20; count++ {
		hosts = append(hosts, fmt.Sprint("n", count))
		var all [][2]string
		for _, round := range roundRobin(hosts, 0) {
			all = append(all, round...)
		}
		for name, rounds := range map[string][][][2]string{"the round robin": roundRobin(hosts, 0), "the retests": intoRounds(all)} {
			pairs := map[[2]string]int{}
			for _, round := range rounds {
				busy := map[string]bool{}
				for _, pair := range round {
					if busy[pair[0]] || busy[pair[1]] || pair[0] == pair[1] {
						t.Fatalf("%s of %d hosts has the round %v", name, count, round)
					}
					busy[pair[0]], busy[pair[1]] = true, true
					pairs[[2]string{min(pair[0], pair[1]), max(pair[0], pair[1])}]++
				}
			}
			if want := count * (count - 1) / 2; len(pairs) != want || len(all) != want {
				t.Errorf("%s of %d hosts has %d pairs in %d launches, want %d", name, count, len(pairs), len(all), want)
			}
		}
	}
}
