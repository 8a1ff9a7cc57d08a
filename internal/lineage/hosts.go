package lineage

import (
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"benchline/internal/launch"
	"benchline/internal/model"
)

// expanded remembers Slurm's ranges, since every launch of a large job repeats one.
var expanded, _ = lru.New[string, []string](256) // It fails only for a size below 1.

// Hosts lists the hosts of a launch once each, in the order given. The result must not be changed.
func Hosts(origin model.Origin) []string {
	if origin.Context == nil {
		return nil
	}
	list := origin.Info["hosts"]
	hasRanges := strings.Contains(list, "[")
	if hasRanges {
		if hosts, known := expanded.Get(list); known {
			return hosts
		}
	}
	seen := map[string]bool{}
	hosts := slices.DeleteFunc(launch.Hosts(list), func(host string) bool {
		repeated := seen[host]
		seen[host] = true
		return repeated
	})
	if hasRanges {
		expanded.Add(list, hosts)
	}
	return hosts
}

// PairOf returns the hosts of a launch that ran on exactly two, in order of name.
func PairOf(origin model.Origin) (pair [2]string, isPair bool) {
	hosts := Hosts(origin)
	if len(hosts) != 2 {
		return pair, false
	}
	return [2]string{min(hosts[0], hosts[1]), max(hosts[0], hosts[1])}, true
}
