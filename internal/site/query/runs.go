package query

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/storage"
)

// ParseRunFilter reads a filter of runs from query parameters: a selector in
// where, and its keys as parameters of their own.
func ParseRunFilter(values url.Values) (storage.RunFilter, error) {
	p := parameters{values: values}
	filter := storage.RunFilter{
		System: values.Get("system"), Benchmark: values.Get("benchmark"), Status: model.Status(values.Get("status")),
		Search: values.Get("search"), Selector: p.selector("where"),
	}
	if !slices.Contains([]model.Status{"", model.Complete, model.Partial, model.Failed, model.Unparsed}, filter.Status) {
		p.fail("status is %q; give complete, partial, failed or unparsed", filter.Status)
	}
	if values.Get("excluded") != "" {
		filter.Excluded = new(p.flag("excluded"))
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if strings.Contains(key, ".") || slices.Contains([]string{"branch", "commit", "job", "since", "until"}, key) {
			p.check(key, filter.Selector.Add(key, values.Get(key)))
		}
	}
	return filter, p.err
}
