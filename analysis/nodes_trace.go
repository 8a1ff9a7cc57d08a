package analysis

import (
	"context"
	"math"
	"slices"
	"time"

	"benchline/analysis/internal/grid"
	"benchline/internal/lineage"
	"benchline/internal/model"
)

// tracedLaunches bounds the sweeps that are judged again after an upload. What older ones showed is kept as it is known.
const tracedLaunches = 50_000

// nodeEpisode is a time in which the sweeps of one series show a node to be slow.
type nodeEpisode struct {
	*model.Evidence
	// slowness is nil if it is known only from before.
	slowness *model.Slowness
}

// TraceNodes follows each node through a series' sweeps, from the first that shows it slow to the first that clears it.
// It also returns the launches without those of a node's slow time, which say nothing of the software.
// Known evidence lends its finding.
func TraceNodes(ctx context.Context, series *model.Series, launches []model.Curve, options Options, known []*model.Evidence) ([]*model.Evidence, []model.Curve, error) {
	origins := make([]model.Origin, len(launches))
	for i, launch := range launches {
		origins[i] = launch.Origin
	}
	sweeps, skipped := recentSweeps(lineage.Sweeps(origins))
	var evidence []*model.Evidence
	open, cleared := map[string]nodeEpisode{}, map[string]time.Time{}
	for _, old := range known {
		if e := *old; skipped && e.Since.Before(sweeps[0].From) {
			if evidence = append(evidence, &e); e.Fix == nil || !e.Fix.Time.Before(sweeps[0].From) {
				e.Fix, open[e.Host] = nil, nodeEpisode{Evidence: &e}
			}
		}
	}
	options.ThresholdPct = nil
	for _, sweep := range sweeps {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		for _, c := range lineage.AbsorbUnstated(lineage.Cohorts(membersOf(launches, sweep))) {
			t := &pairTable{series: series, cohort: c}
			t.judge(options, 1)
			for node, host := range t.hosts {
				if episode, isOpen := open[host]; t.isSound(node) && (!isOpen || t.measures(node, episode.Series.Bands) && t.clears(node, episode.slowness)) {
					if cleared[host] = sweep.To; isOpen && sweep.To.After(episode.Series.Swept) {
						episode.Fix = &model.Fix{Time: sweep.From}
						delete(open, host)
					}
				}
			}
			for _, f := range t.faults {
				if !f.isSlowNode() {
					continue
				}
				e := open[f.host()].Evidence
				if e == nil {
					e = &model.Evidence{Symptom: model.SlowNode, Host: f.host(), Since: sweep.From, Onset: model.Window{From: cleared[f.host()], To: sweep.To}}
					evidence = append(evidence, e)
				}
				open[e.Host], e.Factor = nodeEpisode{e, f.slowness}, f.slowness.Band().Slowdown(series.Better)
				e.Series = model.AffectedSeries{Series: *series, Stack: c.Stack, Bands: []model.Band{f.slowness.Band()}, Reason: f.partners(), Swept: sweep.To}
				if runs := t.runs(f.Pairs); len(runs) > 0 {
					e.Series.Run = runs[0]
				}
			}
		}
	}
	lendFindings(known, evidence)
	return evidence, withoutSlowNodes(launches, evidence), nil
}

func recentSweeps(all []*lineage.Sweep) (recent []*lineage.Sweep, skipped bool) {
	launches := 0
	for i, sweep := range slices.Backward(all) {
		if launches += len(sweep.Members); launches > tracedLaunches && i < len(all)-1 {
			return all[i+1:], true
		}
	}
	return all, false
}

// clears reports whether a node that is like its peers has recovered.
// Where most pairs include it, its peers prove nothing, and its own figure must have come back.
func (t *pairTable) clears(node int, before *model.Slowness) bool {
	var own [][]float64
	for _, p := range t.PairsOf(node) {
		own = append(own, t.costs[p])
	}
	if 2*len(own) <= len(t.Pairs) {
		return true
	}
	if before == nil {
		return false
	}
	at, has := slices.BinarySearch(t.grid.Sizes, before.Size)
	if !has {
		return false
	}
	now := t.value(model.Quantile(grid.Column(nil, own, at), 0.5))
	return math.Abs(math.Log(now/before.Typical)) < math.Abs(math.Log(now/before.Value))
}

// lendFindings gives evidence the finding of what was known of the same host at the same time.
func lendFindings(known, evidence []*model.Evidence) {
	byHost := map[string][]*model.Evidence{}
	for _, old := range known {
		byHost[old.Host] = append(byHost[old.Host], old)
	}
	for _, e := range evidence {
		for _, old := range byHost[e.Host] {
			if slowTime(old).Overlaps(slowTime(e)) {
				e.Finding = old.Finding
			}
		}
	}
}

func slowTime(e *model.Evidence) model.Window { return model.Window{From: e.Since, To: e.Series.Swept} }

func withoutSlowNodes(launches []model.Curve, evidence []*model.Evidence) []model.Curve {
	if len(evidence) == 0 {
		return launches
	}
	times := map[string][]model.Window{}
	for _, e := range evidence {
		times[e.Host] = append(times[e.Host], slowTime(e))
	}
	return slices.DeleteFunc(slices.Clone(launches), func(launch model.Curve) bool {
		return slices.ContainsFunc(lineage.Hosts(launch.Origin), func(host string) bool {
			return slices.ContainsFunc(times[host], func(w model.Window) bool { return w.Holds(launch.Time) })
		})
	})
}
