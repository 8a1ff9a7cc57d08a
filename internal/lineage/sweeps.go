package lineage

import (
	"cmp"
	"slices"
	"time"

	"benchline/internal/model"
)

const (
	// sweepPause ends a sweep that has no job, and jobPause one whose job name is used again.
	sweepPause = 2 * time.Hour
	jobPause   = 8 * time.Hour
	// longestSweep parts the launches of a site that never stops.
	longestSweep = 24 * time.Hour
)

// Sweep is the launches between pairs of hosts that belong together.
type Sweep struct {
	// Job is empty where no one job ran several pairs.
	Job string
	model.Window
	// Members are indices into the origins, in time order.
	Members []int
}

// Sweeps sorts launches into sweeps, in the order in which they ended.
// A job that ran several pairs is one. Other pairs, such as retests, join the sweep that ran just before them.
// One pair alone, as of a nightly run, is no sweep.
func Sweeps(origins []model.Origin) []*Sweep {
	pairs := make([][2]string, len(origins))
	var order []int
	firstPair, isSweep := map[string][2]string{}, map[string]bool{}
	var list string
	for i, origin := range origins {
		if origin.Context == nil {
			continue
		}
		// Most series run on the same hosts, or on none that are stated.
		if i > 0 && origins[i-1].Context != nil && origin.Info["hosts"] == list {
			pairs[i] = pairs[i-1]
		} else {
			pairs[i], _ = PairOf(origin)
		}
		if list = origin.Info["hosts"]; pairs[i][0] == "" {
			continue
		}
		order = append(order, i)
		if first, seen := firstPair[origin.Job]; !seen {
			firstPair[origin.Job] = pairs[i]
		} else if first != pairs[i] && origin.Job != "" {
			isSweep[origin.Job] = true
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return origins[a].Time.Compare(origins[b].Time) })

	var all []*Sweep
	var last *Sweep
	byJob := map[string]*Sweep{}
	for _, i := range order {
		origin := origins[i]
		sweep, job, pause := last, "", sweepPause
		if isSweep[origin.Job] {
			sweep, job, pause = byJob[origin.Job], origin.Job, jobPause
		}
		if sweep == nil || origin.Time.Sub(sweep.To) > pause || origin.Time.Sub(sweep.From) > longestSweep {
			sweep = &Sweep{Job: job, Window: model.Window{From: origin.Time}}
			all, byJob[job] = append(all, sweep), sweep
		}
		sweep.To, sweep.Members, last = origin.Time, append(sweep.Members, i), sweep
	}
	all = slices.DeleteFunc(all, func(s *Sweep) bool {
		return !slices.ContainsFunc(s.Members, func(i int) bool { return pairs[i] != pairs[s.Members[0]] })
	})
	slices.SortStableFunc(all, func(a, b *Sweep) int { return cmp.Or(a.To.Compare(b.To), a.From.Compare(b.From)) })
	return all
}
