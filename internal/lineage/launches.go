package lineage

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"benchline/internal/model"
)

// ByTime orders curves by time, run and table.
func ByTime(a, b model.Curve) int {
	if order := a.Time.Compare(b.Time); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Table, b.Table))
}

// SameMoment is how far apart two views of a launch may be. Scripts reuse launch
// names such as "1" every night, and without a job only time tells those apart.
const SameMoment = 30 * time.Minute

// Launches returns one curve for each launch of a series, in time order. Views of
// one launch, such as its server's and its client's, are averaged.
func Launches(curves []model.Curve) []model.Curve {
	sorted := slices.Clone(curves)
	if !slices.IsSortedFunc(sorted, ByTime) {
		slices.SortStableFunc(sorted, ByTime)
	}
	type name struct {
		launch, job, branch, commit string
		pair                        [2]string
	}
	var (
		launches = sorted[:0]
		named    = map[name][]int{}
		views    = map[int][]model.Curve{}
		pairs    = map[name][2]string{}
	)
	for _, curve := range sorted {
		if curve.Context == nil {
			curve.Context = &model.Context{}
		}
		if curve.Launch != "" {
			key := name{launch: curve.Launch, job: curve.Job, branch: curve.Branch, commit: curve.Commit}
			// Another pair of hosts is another launch, whatever its name.
			if pair, isPair := PairOf(curve.Origin); isPair {
				if first, seen := pairs[key]; !seen {
					pairs[key] = pair
				} else if pair != first {
					key.pair = pair
				}
			}
			recent := slices.DeleteFunc(named[key], func(at int) bool { return curve.Time.Sub(launches[at].Time) > SameMoment })
			if i := slices.IndexFunc(recent, func(at int) bool { return Agree(launches[at].Stack, curve.Stack) }); i >= 0 {
				named[key], views[recent[i]] = recent, append(views[recent[i]], curve)
				continue
			}
			named[key] = append(recent, len(launches))
		}
		launches = append(launches, curve)
	}
	for at, others := range views {
		launches[at] = average(launches[at], others)
	}
	return launches
}

func average(launch model.Curve, others []model.Curve) model.Curve {
	means, counts := map[model.Size]float64{}, map[model.Size]float64{}
	var sizes []model.Size
	for _, view := range append([]model.Curve{launch}, others...) {
		// Often only the client knows both hosts.
		if cmp.Or(len(view.Stack)-len(launch.Stack), len(Hosts(view.Origin))-len(Hosts(launch.Origin))) > 0 {
			launch.Context = view.Context
		}
		for i, value := range view.Values {
			size := view.Sizes[i]
			if counts[size]++; counts[size] == 1 {
				sizes = append(sizes, size)
			}
			means[size] += (value - means[size]) / counts[size]
		}
	}
	slices.Sort(sizes)
	launch.Sizes, launch.Values = sizes, make([]float64, len(sizes))
	for i, size := range sizes {
		launch.Values[i] = means[size]
	}
	return launch
}

// OnMainLine returns the launches of the main line, in time order.
func OnMainLine(curves []model.Curve, mainLine model.MainLine) []model.Curve {
	return slices.DeleteFunc(Launches(curves), func(launch model.Curve) bool { return !mainLine.Has(launch.Branch) })
}

// Dated leaves out the launches whose time is unknown, unless there are no others.
// They say nothing of what ran last.
func Dated(launches []model.Curve) []model.Curve {
	if !slices.ContainsFunc(launches, model.Curve.IsUndated) {
		return launches
	}
	if dated := slices.DeleteFunc(slices.Clone(launches), model.Curve.IsUndated); len(dated) > 0 {
		return dated
	}
	return launches
}

// Search returns the index of the first launch at or after a time.
func Search(launches []model.Curve, moment time.Time) int {
	return sort.Search(len(launches), func(i int) bool { return !launches[i].Time.Before(moment) })
}
