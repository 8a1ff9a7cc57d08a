package analysis

import (
	"fmt"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// hostFailures are head's failures that lie with their hosts, and so do not count.
type hostFailures struct {
	hosts []string
	count int
	// mayBeChance is set if more launches must show that it is the hosts.
	mayBeChance bool
}

// blameHosts returns the hosts that account for a setting's failures in head, or nil.
// Those are hosts on which every launch failed, or which the trials found slow.
func blameHosts(failed []model.RunFailure, base []success, head []model.Origin, trials []*trial) *slowHosts {
	launches, levels := make([]model.Curve, len(failed)), slices.Repeat([]float64{1}, len(failed))
	last, crashed := failed[len(failed)-1], map[[2]string]bool{}
	for i, failure := range failed {
		if !lineage.Agree(failure.Stack, last.Stack) {
			return nil
		}
		launches[i].Origin, crashed[[2]string{failure.Run, failure.Info["hosts"]}] = failure.Origin, true
	}
	for _, launch := range head {
		// A crash may leave some rows.
		if lineage.Agree(launch.Stack, last.Stack) && launch.Commit == last.Commit && !crashed[[2]string{launch.Run, launch.Info["hosts"]}] {
			launches, levels = append(launches, model.Curve{Origin: launch}), append(levels, 0)
		}
	}
	found := &slowHosts{}
	if byHost := launchesByHost(launches); len(byHost) > 0 {
		if cover := coverByHosts(byHost, levels, 1, len(levels)); cover != nil {
			found = cover
		}
	}
	for _, t := range trials {
		if t.SlowHosts != nil && t.System == last.System {
			found.hosts = append(found.hosts, t.SlowHosts.Hosts...)
		}
	}
	baseLaunches := make([]model.Curve, len(base))
	for i, work := range base {
		baseLaunches[i].Origin = work.Origin
	}
	headThere, _ := partByHosts(launches[:len(failed)], found.hosts)
	_, headElsewhere := partByHosts(launches[len(failed):], found.hosts)
	baseThere, _ := partByHosts(baseLaunches, found.hosts)
	if len(headThere) == 0 || len(headElsewhere) < 2 || ranInTurns(baseThere, headThere) {
		return nil
	}
	return found
}

// excuses counts a failure if it ran on one of the hosts.
func (h *hostFailures) excuses(failure model.RunFailure, blamed *slowHosts) bool {
	if blamed == nil {
		return false
	}
	own := slices.DeleteFunc(slices.Clone(lineage.Hosts(failure.Origin)), func(host string) bool { return !slices.Contains(blamed.hosts, host) })
	if len(own) > 0 {
		h.hosts, h.count, h.mayBeChance = append(h.hosts, own...), h.count+1, h.mayBeChance || blamed.p > strictHostAlpha
	}
	return len(own) > 0
}

func (h *hostFailures) note(result *model.Comparison) {
	if h.count == 0 {
		return
	}
	result.FailingHosts = slices.Compact(slices.SortedFunc(slices.Values(h.hosts), compareHosts))
	note := fmt.Sprintf("Head works on other hosts, so the verdict leaves out %s on %s; `benchline sweep` tests the hosts.",
		words.Count(h.count, "failed launch", "failed launches"), words.Some(result.FailingHosts, 4))
	if h.mayBeChance {
		note += " " + byChanceNote
	}
	result.Notes = slices.Insert(result.Notes, 0, note)
}
