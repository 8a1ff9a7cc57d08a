package query

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/storage"
)

// ParseRequest reads a comparison from query parameters.
// Like the other parsers, it ignores those that it does not know.
func ParseRequest(values url.Values) (analysis.Request, error) {
	request, err := ParseWithoutSides(values)
	if err == nil && request.Head.IsZero() {
		err = model.Errorf(model.ErrInvalid, "head is missing; say what to judge, as in head=ucx=1.16.0 or head=branch=my-fix")
	}
	return request, err
}

// ParseMatrix reads a matrix from query parameters.
func ParseMatrix(values url.Values) (analysis.MatrixRequest, error) {
	request, err := ParseWithoutSides(values)
	p := parameters{values, err}
	matrix := analysis.MatrixRequest{Request: request, Rows: p.key("rows"), Columns: p.key("columns")}
	if p.err == nil && (matrix.Rows == "" || matrix.Columns == "") {
		p.fail("a matrix needs rows and columns, as in rows=ucx&columns=openmpi")
	}
	return matrix, p.err
}

// ParseWithoutSides is ParseRequest for files or a pasted text, which need no head.
func ParseWithoutSides(values url.Values) (analysis.Request, error) {
	p := parameters{values: values}
	request := analysis.Request{
		Base: p.selector("base"), Head: p.selector("head"),
		System: values.Get("system"), Benchmark: values.Get("benchmark"), Metric: values.Get("metric"), SeriesID: values.Get("series"),
		Labels: Labels(values), Expect: p.lists("expect"), Partial: p.flag("partial"), Ignore: p.ignored(),
	}
	if values.Get("threshold") != "" {
		request.ThresholdPct = new(p.percent("threshold"))
	}
	request.RequireSensitivityPct = p.percent("require_sensitivity")
	if text := values.Get("alpha"); text != "" {
		var err error
		if request.Alpha, err = strconv.ParseFloat(text, 64); err != nil || !(request.Alpha > 0 && request.Alpha < 1) {
			p.fail("alpha is %q; give a chance between 0 and 1, such as 0.01", text)
		}
	}
	return request, p.err
}

// Labels collects the label.KEY parameters.
func Labels(values url.Values) map[string]string {
	labels := map[string]string{}
	for key := range values {
		if name, isLabel := strings.CutPrefix(key, "label."); isLabel {
			labels[name] = values.Get(key)
		}
	}
	return labels
}

// ParseRanking reads a ranking from query parameters.
func ParseRanking(values url.Values) (analysis.RankRequest, error) {
	request, err := ParseWithoutSides(values)
	p := parameters{values, err}
	request.Head, request.Expect = p.selector("where"), map[string][]string{}
	ranking := analysis.RankRequest{Request: request}
	for _, key := range p.keys("by") {
		ranking.By = append(ranking.By, rankedKey(key))
	}
	for key, list := range p.lists("only") {
		if ranking.Expect[rankedKey(key)] = list; !slices.Contains(ranking.By, rankedKey(key)) {
			p.fail("only lists values of %s, which is not in by; add it there, or narrow the runs with where", key)
		}
	}
	return ranking, p.err
}

// rankedKey knows the keys that a selector would take for components.
func rankedKey(key string) string {
	for _, own := range []string{model.ByMPI, model.ByStack, model.ByLabels} {
		if key == "stack."+own {
			return own
		}
	}
	return key
}

// ParseScaling reads a layout over ranks or nodes from query parameters.
func ParseScaling(values url.Values) (analysis.ScalingRequest, error) {
	ranking, err := ParseRanking(values)
	p := parameters{values, err}
	request := analysis.ScalingRequest{RankRequest: ranking, Over: values.Get("over"), Sizes: p.sizes()}
	return request, p.err
}

// ParseNodes reads a question about a sweep from query parameters.
func ParseNodes(values url.Values) (analysis.NodesRequest, error) {
	r, err := ParseWithoutSides(values)
	p := parameters{values, err}
	request := analysis.NodesRequest{System: r.System, Benchmark: r.Benchmark, Metric: r.Metric, Labels: r.Labels, Job: values.Get("job"), Options: r.Options}
	if text := values.Get("until"); text != "" {
		request.Until, err = model.ParseTime(text)
		p.check("until", err)
	}
	return request, p.err
}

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
