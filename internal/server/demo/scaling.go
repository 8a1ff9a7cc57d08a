package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"benchline/internal/model"
	"benchline/internal/server/demo/measured"
)

// congestedVersion slows only the jobs that leave a rack, so the nightly runs never see it.
const congestedVersion = "2.5.0"

// scalingRuns are a weekly job that launches allreduce twice at each number of nodes.
func scalingRuns(lastNight time.Time) (uploads []measured.Upload) {
	const ranksPerNode, nodesPerRack, weeks = 8, 8, 13
	random := rand.New(rand.NewPCG(5, 11))
	for night := 7 * weeks; night >= 0; night -= 7 {
		stack, ran := stackOn(night), lastNight.AddDate(0, 0, -night).Add(-time.Hour)
		for nodes := 4; nodes <= 64; nodes *= 2 {
			congestion := 1.0
			if stack["simfabric"] == congestedVersion && nodes > nodesPerRack {
				congestion = math.Pow(float64(nodes)/nodesPerRack, 0.16)
			}
			for range 2 {
				ran = ran.Add(time.Minute)
				uploads = append(uploads, measured.Upload{Raw: allreduce(random, nodes*ranksPerNode, stack["simfabric"] == slowVersion, congestion), Stated: model.Metadata{
					System: SimulatedSystem, Stack: stack, Job: strconv.Itoa(61_000 - night), Time: ran,
					Labels: map[string]string{"simulated": "yes", "runner": "weekly", "nodes": strconv.Itoa(nodes)},
					Params: map[string]string{"ranks": strconv.Itoa(nodes * ranksPerNode)},
					Info:   map[string]string{"command": fmt.Sprintf("mpirun -np %d osu_allreduce", nodes*ranksPerNode)},
				}})
			}
		}
	}
	return uploads
}
