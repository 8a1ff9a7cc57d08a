package testenv

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// OSUSizes is the number of rows that OSULatency prints.
const OSUSizes = 24

// OSULatency makes up one launch of osu_latency, from 1 B to 8 MiB, with 2% of
// noise. The sizes from 256 B to 4 KiB take slowdown times as long.
func OSULatency(seed uint64, slowdown float64) []byte {
	random := rand.New(rand.NewPCG(seed, 1))
	text := []byte("\n# OSU MPI Latency Test v7.4\n# Datatype: MPI_CHAR.\n# Size       Avg Latency(us)\n")
	launch := 0.015 * random.NormFloat64()
	for power := range OSUSizes {
		size := 1 << power
		latency := (2 + float64(size)/12_000) * math.Exp(launch+0.015*random.NormFloat64())
		if size >= 256 && size <= 4096 {
			latency *= slowdown
		}
		text = fmt.Appendf(text, "%-10d%16.2f\n", size, latency)
	}
	return text
}
