package site

import (
	"context"
	"io"

	"benchline/internal/site/points"
	"benchline/storage"
)

// Export writes a row for each value of the runs that Runs would list, or for each of one metric.
func (v *View) Export(ctx context.Context, out io.Writer, filter storage.RunFilter, metric string, format points.Format) error {
	if _, err := v.narrow(filter.System); err != nil {
		return err
	}
	if err := v.site.Exports.Enter(ctx, 1); err != nil {
		return err
	}
	defer v.site.Exports.Leave(1)
	return points.Write(out, v.AllRuns(ctx, filter), points.Request{Format: format, Benchmark: filter.Benchmark, Metric: metric, Selector: filter.Selector})
}
