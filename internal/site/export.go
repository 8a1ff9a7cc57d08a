package site

import (
	"context"
	"io"
	"iter"

	"benchline/internal/model"
	"benchline/internal/site/points"
	"benchline/storage"
)

const runsPerExportPage = 500

// Export writes a row for each value of the runs that Runs would list, or for each of one metric.
func (v *View) Export(ctx context.Context, out io.Writer, filter storage.RunFilter, metric string, format points.Format) error {
	if _, err := v.narrow(filter.System); err != nil {
		return err
	}
	if err := v.site.Exports.Enter(ctx, 1); err != nil {
		return err
	}
	defer v.site.Exports.Leave(1)
	runs := everyItem(runsPerExportPage, func(page storage.Page) ([]*model.Run, string, error) { return v.Runs(ctx, filter, page) })
	return points.Write(out, runs, points.Request{Format: format, Benchmark: filter.Benchmark, Metric: metric, Selector: filter.Selector})
}

// OpenFindings counts the findings that nobody has triaged, by system and kind.
func (v *View) OpenFindings(ctx context.Context) (map[string]map[model.FindingKind]int, error) {
	counts, filter := map[string]map[model.FindingKind]int{}, storage.FindingFilter{States: []model.FindingState{model.Open}}
	for finding, err := range everyItem(0, func(page storage.Page) ([]*model.Finding, string, error) { return v.Findings(ctx, filter, page) }) {
		if err != nil {
			return nil, err
		}
		if counts[finding.System] == nil {
			counts[finding.System] = map[model.FindingKind]int{}
		}
		counts[finding.System][finding.Kind]++
	}
	return counts, nil
}

// everyItem follows a list's pages to its end, or to the first error.
func everyItem[T any](limit int, list func(storage.Page) ([]*T, string, error)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for page := (storage.Page{Limit: limit}); ; {
			items, next, err := list(page)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Cursor = next; next == "" {
				return
			}
		}
	}
}

type viewKey struct{}

// Attach returns a context that carries the view to a plain http.Handler.
func (v *View) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, viewKey{}, v)
}

// ViewOf returns the view that the context carries, or else a visitor's.
func (s *Site) ViewOf(ctx context.Context) *View {
	if view, ok := ctx.Value(viewKey{}).(*View); ok {
		return view
	}
	return s.As(s.Auth.Visitor())
}
