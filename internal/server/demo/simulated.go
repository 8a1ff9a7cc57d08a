package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"benchline/internal/model"
	"benchline/internal/server/demo/measured"
)

// SimulatedSystem names the system whose runs are made up. So are its
// components, lest a real release be blamed for an invented slowdown.
const SimulatedSystem = "simulated-infiniband"

// The story of the simulated system, in nights before today.
const (
	firstNight = 150
	// From this night on, one rack's link is slower, though no version changed.
	driftNight = 21
	// This is the last night of the other rack's runner.
	silentNight = 9

	slowVersion  = "2.4.0"
	fixedVersion = "2.4.1"
)

type release struct {
	night              int
	component, version string
}

var releases = []release{
	{firstNight, "simmpi", "3.1.0"},
	{firstNight, "simfabric", "2.3.0"},
	{118, "simfabric", slowVersion},
	{97, "simfabric", fixedVersion},
	{72, "simmpi", "3.2.0"},
	{48, "simfabric", congestedVersion},
}

type rack struct {
	name      string
	ranks     int
	lastNight int
	drifts    bool
}

var racks = []rack{
	{name: "rack-a", ranks: 64, drifts: true},
	{name: "rack-b", ranks: 16, lastNight: silentNight},
}

// Simulated returns five months of nightly runs that end about a day before
// now at most. The numbers are the same whenever it is called.
func Simulated(now time.Time) []measured.Upload {
	const startOfNight = 2 * time.Hour
	lastNight := now.UTC().Add(-startOfNight - time.Hour).Truncate(24 * time.Hour).Add(startOfNight)
	random := rand.New(rand.NewPCG(2, 7))
	var uploads []measured.Upload
	for night := firstNight; night >= 0; night-- {
		stack := stackOn(night)
		for _, r := range racks {
			if night < r.lastNight {
				continue
			}
			stated := model.Metadata{
				System: SimulatedSystem,
				Labels: map[string]string{"simulated": "yes", "runner": r.name},
				Stack:  stack,
				Info:   map[string]string{"hosts": fmt.Sprintf("%s-[01-%02d]", r.name, r.ranks/8)},
				Job:    strconv.Itoa(48_000 + len(uploads)*7),
				Time:   lastNight.AddDate(0, 0, -night).Add(time.Duration(random.IntN(1200)) * time.Second),
			}
			link := 1.0
			if r.drifts && night <= driftNight {
				link = 1.18
			}
			verbs := stated.Clone()
			verbs.Benchmark, verbs.Info["command"] = "ibv_rc_pingpong", "ibv_rc_pingpong -d mlx5_0 "+r.name+"-02"
			uploads = append(uploads, measured.Upload{Raw: pingpong(random, link), Stated: verbs})

			mpi := stated.Clone()
			mpi.Params, mpi.Time = map[string]string{"ranks": strconv.Itoa(r.ranks)}, stated.Time.Add(40*time.Second)
			mpi.Info["command"] = fmt.Sprintf("mpirun -np %d osu_allreduce", r.ranks)
			uploads = append(uploads, measured.Upload{Raw: allreduce(random, r.ranks, stack["simfabric"] == slowVersion, 1), Stated: mpi})
		}
	}
	return slices.Concat(scalingRuns(lastNight), uploads, simulatedSweeps(lastNight))
}

func stackOn(night int) map[string]string {
	stack := map[string]string{}
	for _, r := range releases {
		if r.night >= night {
			stack[r.component] = r.version
		}
	}
	return stack
}

func pingpong(random *rand.Rand, slowdown float64) []byte {
	const size, iterations = 4096, 1000
	perIteration := 6.4 * slowdown * jitter(random, 0.018)
	bytes, seconds := size*iterations*2, perIteration*iterations/1e6
	var text []byte
	for lid, side := range []string{"local address: ", "remote address:"} {
		text = fmt.Appendf(text, "  %s LID 0x%04x, QPN 0x%06x, PSN 0x%06x, GID ::\n", side, 0x11+lid, 0x100+random.IntN(0x400), random.IntN(1<<24))
	}
	text = fmt.Appendf(text, "%d bytes in %.2f seconds = %.2f Mbit/sec\n", bytes, seconds, float64(bytes)*8/seconds/1e6)
	return fmt.Appendf(text, "%d iters in %.2f seconds = %.2f usec/iter\n", iterations, seconds, perIteration)
}

// allreduce prices a launch as log2(ranks) exchanges plus the transfer of the
// data. The slow version switches to its rendezvous protocol too early.
func allreduce(random *rand.Rand, ranks int, slow bool, congestion float64) []byte {
	text := []byte("\n# OSU MPI Allreduce Latency Test v7.4\n# Datatype: MPI_CHAR.\n# Size       Avg Latency(us)\n")
	rounds, placement := math.Log2(float64(ranks)), jitter(random, 0.015)
	for size := 4; size <= 1<<20; size *= 2 {
		exchange := 1.05
		if size > 16<<10 || slow && size >= 1<<10 {
			exchange += 1.3
		}
		latency := (rounds*exchange + float64(size)*(0.00030+0.00002*rounds)) * congestion * placement * jitter(random, 0.012)
		text = fmt.Appendf(text, "%-10d%18.2f\n", size, latency)
	}
	return text
}

func jitter(random *rand.Rand, spread float64) float64 {
	return math.Exp(random.NormFloat64() * spread)
}
