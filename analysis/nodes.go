package analysis

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

const (
	// defaultNodeThresholdPct is above the 15% by which healthy nodes of public clouds differ.
	defaultNodeThresholdPct = 20
	listedSweeps            = 50
)

// NodesRequest asks what a sweep shows.
// Its threshold is 20% unless one is given, and the rules can only raise it.
type NodesRequest struct {
	// System, Benchmark and Labels narrow the series. Metric replaces the headlines.
	System, Benchmark, Metric string
	Labels                    map[string]string
	// Job picks a job's launches. Otherwise the last sweep that ended by Until is judged, or the latest of all.
	Job   string
	Until time.Time
	Options
}

// pairLaunch is a launch on two hosts.
type pairLaunch struct {
	model.Curve
	series *model.Series
	// failure is set in place of series for one that failed, or has no readable result.
	failure *model.RunFailure
}

func (l pairLaunch) system() string {
	if l.failure != nil {
		return l.failure.System
	}
	return l.series.System
}

// Nodes judges one sweep. Without a system, it takes the one whose sweep ended last.
func Nodes(ctx context.Context, source Source, request NodesRequest) (*model.Sweep, error) {
	all, _, err := request.pairLaunches(ctx, source)
	if err != nil {
		return nil, err
	}
	bySystem := map[string][]pairLaunch{}
	for _, launch := range all {
		bySystem[launch.system()] = append(bySystem[launch.system()], launch)
	}
	chosen := sweepChoice{system: request.System, job: request.Job}
	for _, system := range slices.Sorted(maps.Keys(bySystem)) {
		if c := request.choose(system, bySystem[system]); chosen.launches == nil && (c.launches != nil || request.System != "") || c.ended.After(chosen.ended) {
			chosen = c
		}
	}
	if err := loadValues(source, chosen.launches); err != nil {
		return nil, err
	}
	result, err := request.judgeSweep(ctx, chosen.launches)
	if err != nil {
		return nil, err
	}
	result.System, result.Job = chosen.system, chosen.job
	for _, sweep := range slices.Backward(chosen.all[max(len(chosen.all)-listedSweeps, 0):]) {
		result.Others = append(result.Others, model.SweepSummary{Job: sweep.Job, Ended: sweep.To, Launches: len(sweep.Members)})
	}
	return result, nil
}

// sweepChoice is the launches that a request picks on one system, among all its sweeps.
type sweepChoice struct {
	system, job string
	launches    []pairLaunch
	ended       time.Time
	all         []*lineage.Sweep
}

func (r NodesRequest) choose(system string, launches []pairLaunch) sweepChoice {
	origins := make([]model.Origin, len(launches))
	for i, launch := range launches {
		origins[i] = launch.Origin
	}
	c := sweepChoice{system: system, job: r.Job, all: lineage.Sweeps(origins)}
	for _, launch := range launches {
		if r.Job != "" && launch.Job == r.Job {
			c.launches, c.ended = append(c.launches, launch), model.Later(c.ended, launch.Time)
		}
	}
	for _, sweep := range c.all {
		if r.Job == "" && (r.Until.IsZero() || !sweep.To.After(r.Until)) {
			c.launches, c.ended, c.job = membersOf(launches, sweep), sweep.To, sweep.Job
		}
	}
	return c
}

// loadValues completes outlines. A launch that has gone meanwhile stays without values.
func loadValues(source Source, launches []pairLaunch) error {
	type name struct {
		run   string
		table int
	}
	wanted := map[*model.Series]map[name]int{}
	for i, launch := range launches {
		if launch.series == nil {
			continue
		}
		if wanted[launch.series] == nil {
			wanted[launch.series] = map[name]int{}
		}
		wanted[launch.series][name{launch.Run, launch.Table}] = i
	}
	for series, places := range wanted {
		curves, err := source.Curves(series)
		if err != nil {
			return err
		}
		for _, launch := range Launches(curves) {
			if i, is := places[name{launch.Run, launch.Table}]; is {
				launches[i].Sizes, launches[i].Values = launch.Sizes, launch.Values
			}
		}
	}
	return nil
}

func membersOf[T any](all []T, sweep *lineage.Sweep) []T {
	members := make([]T, len(sweep.Members))
	for i, member := range sweep.Members {
		members[i] = all[member]
	}
	return members
}

// NodesOfRuns judges some runs as one sweep, as when they are files. The request's Job and Until are not used.
func NodesOfRuns(ctx context.Context, runs []*model.Run, request NodesRequest) (*model.Sweep, error) {
	all, others, err := request.pairLaunches(ctx, SourceOf(runs))
	if err != nil {
		return nil, err
	}
	result, err := request.judgeSweep(ctx, all)
	if err == nil && others > 0 && len(all) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s left out, for not naming exactly two hosts.", words.Count(others, "launch was", "launches were")))
	}
	return result, err
}

// pairLaunches outlines the launches on two hosts, and counts the others.
func (r NodesRequest) pairLaunches(ctx context.Context, source Source) (all []pairLaunch, others int, err error) {
	if err := r.validate(); err != nil {
		return nil, 0, err
	}
	source = narrow(source, Request{System: r.System, Benchmark: r.Benchmark, Metric: r.Metric, Labels: r.Labels})
	for _, series := range source.Series {
		curves, err := source.Outline(series)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, 0, err
		}
		for _, launch := range Launches(curves) {
			if isPair(launch) {
				all = append(all, pairLaunch{Curve: launch, series: series})
			} else {
				others++
			}
		}
	}
	for i, failure := range source.Failures {
		if launch := (model.Curve{Origin: failure.Origin}); isPair(launch) {
			all = append(all, pairLaunch{Curve: launch, failure: &source.Failures[i]})
		} else {
			others++
		}
	}
	read := map[[2]string]bool{}
	for _, launch := range all {
		read[[2]string{launch.Run, launch.Info["hosts"]}] = true
	}
	for i, failure := range source.unreadable {
		if launch := (model.Curve{Origin: failure.Origin}); isPair(launch) && !read[[2]string{launch.Run, launch.Info["hosts"]}] {
			all = append(all, pairLaunch{Curve: launch, failure: &source.unreadable[i]})
		}
	}
	return all, others, nil
}

func isPair(launch model.Curve) bool {
	_, is := lineage.PairOf(launch.Origin)
	return is
}

func (o Options) nodeThreshold() float64 {
	if o.ThresholdPct != nil {
		return *o.ThresholdPct
	}
	return defaultNodeThresholdPct
}

// judgeSweep judges each series under each stack by itself, so that a version is never taken for a node.
func (o Options) judgeSweep(ctx context.Context, launches []pairLaunch) (*model.Sweep, error) {
	measured := slices.DeleteFunc(slices.Clone(launches), func(l pairLaunch) bool { return l.series == nil })
	groups := model.GroupBy(measured, func(l pairLaunch) *model.Series { return l.series })
	slices.SortFunc(groups, func(a, b []pairLaunch) int {
		return cmp.Or(cmp.Compare(a[0].series.Title(), b[0].series.Title()), cmp.Compare(a[0].series.ID, b[0].series.ID))
	})
	var tables []*pairTable
	for _, group := range groups {
		curves := make([]model.Curve, len(group))
		for i, launch := range group {
			curves[i] = launch.Curve
		}
		for _, c := range lineage.AbsorbUnstated(lineage.Cohorts(curves)) {
			tables = append(tables, &pairTable{series: group[0].series, cohort: c, index: len(tables)})
		}
	}
	err := inParallel(ctx, len(tables), func(i int) error {
		tables[i].judge(o, len(tables))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return o.concludeSweep(launches, tables), nil
}
