package analysis

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// Source is where a comparison gets its data. Curves are loaded a series at a
// time, so that a million never sit in memory. Both functions must be safe to
// call concurrently, and what they return is not changed.
type Source struct {
	// Series are the candidates, of all metrics.
	Series []*model.Series
	// Failures may include output that only stops or cannot be read. That is no failure, but explains what is missing.
	Failures []model.RunFailure
	// Outline returns all of a series' curves in time order. Their Sizes and Values may be nil.
	Outline func(*model.Series) ([]model.Curve, error)
	// Curves returns the same with values.
	Curves func(*model.Series) ([]model.Curve, error)

	// unreadable is what narrow has taken out of Failures.
	unreadable []model.RunFailure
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
		slices.SortStableFunc(list, lineage.ByTime)
	}
	source.Curves = func(series *model.Series) ([]model.Curve, error) { return curves[series.ID], nil }
	source.Outline = source.Curves
	return source
}

// Launches returns one curve for each launch of a series, in time order. Views of
// one launch, such as its server's and its client's, are averaged.
func Launches(curves []model.Curve) []model.Curve { return lineage.Launches(curves) }

// inParallel does the work for each index on all cores, until some of it fails.
func inParallel(ctx context.Context, count int, work func(int) error) error {
	group, running := errgroup.WithContext(ctx)
	workers := min(count, runtime.GOMAXPROCS(0))
	for worker := range workers {
		group.Go(func() (err error) {
			// A caller's recover cannot reach this goroutine, and one odd series must not end a server.
			defer func() {
				if cause := recover(); cause != nil {
					err = model.Bug(cause)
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
