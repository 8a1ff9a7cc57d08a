package analysis

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"benchline/internal/model"
)

// Source is where a comparison gets its data. Curves are loaded a series at a
// time, so that a million never sit in memory. Both functions must be safe to
// call concurrently, and what they return is not changed.
type Source struct {
	// Series are the candidates, of all metrics.
	Series   []*model.Series
	Failures []model.RunFailure
	// Outline returns all of a series' curves in time order. Their Sizes and Values may be nil.
	Outline func(*model.Series) ([]model.Curve, error)
	// Curves returns the same with values.
	Curves func(*model.Series) ([]model.Curve, error)
}

// SourceOf serves runs that are in memory.
func SourceOf(runs []*model.Run) Source {
	var source Source
	curves := map[string][]model.Curve{}
	for _, run := range runs {
		source.Failures = append(source.Failures, run.RunFailures()...)
		for _, curve := range run.Curves() {
			if curves[curve.Series.ID] == nil {
				source.Series = append(source.Series, curve.Series)
			}
			curves[curve.Series.ID] = append(curves[curve.Series.ID], curve.Curve)
		}
	}
	for _, list := range curves {
		slices.SortStableFunc(list, byTime)
	}
	source.Curves = func(series *model.Series) ([]model.Curve, error) { return curves[series.ID], nil }
	source.Outline = source.Curves
	return source
}

func byTime(a, b model.Curve) int {
	if order := a.Time.Compare(b.Time); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Table, b.Table))
}

// sameMoment is how far apart two views of a launch may be. Scripts reuse launch
// names such as "1" every night, and without a job only time tells those apart.
const sameMoment = 30 * time.Minute

// Launches returns one curve for each launch of a series, in time order. Views of
// one launch, such as its server's and its client's, are averaged.
func Launches(curves []model.Curve) []model.Curve {
	sorted := slices.Clone(curves)
	if !slices.IsSortedFunc(sorted, byTime) {
		slices.SortStableFunc(sorted, byTime)
	}
	type name struct{ launch, job, branch, commit string }
	var (
		launches = sorted[:0]
		named    = map[name][]int{}
		views    = map[int][]model.Curve{}
	)
	for _, curve := range sorted {
		if curve.Context == nil {
			curve.Context = &model.Context{}
		}
		if curve.Launch != "" {
			key := name{curve.Launch, curve.Job, curve.Branch, curve.Commit}
			recent := slices.DeleteFunc(named[key], func(at int) bool { return curve.Time.Sub(launches[at].Time) > sameMoment })
			if i := slices.IndexFunc(recent, func(at int) bool { return agree(launches[at].Stack, curve.Stack) }); i >= 0 {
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
		if len(view.Stack) > len(launch.Stack) {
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

// inParallel does the work for each index on all cores, until some of it fails.
func inParallel(ctx context.Context, count int, work func(int) error) error {
	group, running := errgroup.WithContext(ctx)
	workers := min(count, runtime.GOMAXPROCS(0))
	for worker := range workers {
		group.Go(func() (err error) {
			// A caller's recover cannot reach this goroutine, and one odd series must not end a server.
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("analysis: internal error: %v", cause)
				}
			}()
			for i := worker; i < count && err == nil && running.Err() == nil; i += workers {
				err = work(i)
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
