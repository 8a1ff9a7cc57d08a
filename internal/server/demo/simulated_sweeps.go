package demo

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"benchline/internal/model"
	"benchline/internal/server/demo/measured"
)

const (
	// SlowNode has been slow since the last sweep but one.
	SlowNode = "rack-a-06"

	// The nodes of rack-a hang on two switches, and are swept weekly.
	sweptNodes, nodesPerSwitch = 8, 4
	sweeps, slowSweeps         = 3, 2
)

// simulatedSweeps returns pingpongs between all pairs of rack-a's nodes, the last of them on the last night.
func simulatedSweeps(lastNight time.Time) (uploads []measured.Upload) {
	random := rand.New(rand.NewPCG(3, 7))
	name := func(node int) string { return fmt.Sprintf("rack-a-%02d", node+1) }
	for week := sweeps - 1; week >= 0; week-- {
		at := lastNight.AddDate(0, 0, -7*week).Add(25 * time.Minute)
		for a := range sweptNodes {
			for b := a + 1; b < sweptNodes; b++ {
				slowdown := 1.0
				if a/nodesPerSwitch != b/nodesPerSwitch {
					slowdown += 0.25
				}
				if week < slowSweeps && (name(a) == SlowNode || name(b) == SlowNode) {
					slowdown += 0.7
				}
				at = at.Add(5 * time.Second)
				uploads = append(uploads, measured.Upload{Raw: pingpong(random, slowdown), Stated: model.Metadata{
					System: SimulatedSystem, Benchmark: "ibv_rc_pingpong", Job: strconv.Itoa(47_900 - week), Time: at,
					Labels: map[string]string{"simulated": "yes", "runner": "health-check"},
					Stack:  stackOn(7 * week),
					Info:   map[string]string{"hosts": name(a) + "," + name(b), "command": "ssh " + name(b) + " ibv_rc_pingpong -d mlx5_0 " + name(a)},
				}})
			}
		}
	}
	return uploads
}
