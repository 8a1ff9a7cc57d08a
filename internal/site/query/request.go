package query

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"benchline/analysis"
	"benchline/internal/model"
)

// ParseRequest reads a comparison from query parameters. It ignores those that it does not know.
func ParseRequest(values url.Values) (analysis.Request, error) {
	request, err := parseRequest(values)
	if err == nil && request.Head.IsZero() {
		err = model.Errorf(model.ErrInvalid, "head is missing; say what to judge, as in head=ucx=1.16.0 or head=branch=my-fix")
	}
	return request, err
}

// ParseMatrix reads a matrix from query parameters. It ignores those that it does not know.
func ParseMatrix(values url.Values) (analysis.MatrixRequest, error) {
	request, err := parseRequest(values)
	p := parameters{values, err}
	matrix := analysis.MatrixRequest{Request: request, Rows: p.key("rows"), Columns: p.key("columns")}
	if p.err == nil && (matrix.Rows == "" || matrix.Columns == "") {
		p.fail("a matrix needs rows and columns, as in rows=ucx&columns=openmpi")
	}
	return matrix, p.err
}

// ParseOptions reads a request that names no sides, as that of a pasted text.
func ParseOptions(values url.Values) (analysis.Request, error) {
	return parseRequest(url.Values{"threshold": values["threshold"], "alpha": values["alpha"]})
}

func parseRequest(values url.Values) (analysis.Request, error) {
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

// parameters reads typed values, and remembers the first mistake.
type parameters struct {
	values url.Values
	err    error
}

func (p *parameters) fail(format string, args ...any) {
	if p.err == nil {
		p.err = model.Errorf(model.ErrInvalid, format, args...)
	}
}

func (p *parameters) check(name string, err error) {
	if err != nil {
		p.fail("%s: %w", name, err)
	}
}

func (p *parameters) selector(name string) model.Selector {
	selector, err := model.ParseSelector(p.values.Get(name))
	p.check(name, err)
	return selector
}

func (p *parameters) key(name string) string {
	if p.values.Get(name) == "" {
		return ""
	}
	key, err := model.SelectorKey(p.values.Get(name))
	p.check(name, err)
	return key
}

func (p *parameters) percent(name string) float64 {
	text := p.values.Get(name)
	if text == "" {
		return 0
	}
	percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || !(percent >= 0) || math.IsInf(percent, 0) {
		p.fail("%s is %q; give a percentage that is not negative, such as 5", name, text)
	}
	return percent
}

func (p *parameters) flag(name string) bool {
	set, err := Flag(p.values, name)
	if p.err == nil {
		p.err = err
	}
	return set
}

// Flag reads a yes-or-no parameter. Naming it with no value means yes.
func Flag(values url.Values, name string) (bool, error) {
	text := values.Get(name)
	if text == "" {
		return values.Has(name), nil
	}
	set, err := strconv.ParseBool(text)
	if err != nil {
		return false, model.Errorf(model.ErrInvalid, "%s is %q; give true or false", name, text)
	}
	return set, nil
}

// keys reads a parameter that may be repeated, or list several keys.
func (p *parameters) keys(name string) (keys []string) {
	for _, text := range model.SplitList(strings.Join(p.values[name], ",")) {
		key, err := model.SelectorKey(text)
		if p.check(name, err); strings.Contains(text, "=") {
			p.fail("%s takes keys without values, and got %q", name, text)
		}
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (p *parameters) ignored() []string {
	keys := p.keys("ignore")
	for _, key := range keys {
		if kind, name, _ := strings.Cut(key, "."); kind != "label" && kind != "param" && key != "system" {
			name = cmp.Or(name, kind)
			p.fail("ignore takes label.KEY, param.KEY or system, since nothing else keeps series apart; for %s, write label.%[1]s or param.%[1]s", name)
		}
	}
	return keys
}

// lists reads a parameter that lists the values of a key, and may be repeated.
func (p *parameters) lists(parameter string) map[string][]string {
	expected := map[string][]string{}
	for _, text := range p.values[parameter] {
		name, list, _ := strings.Cut(text, "=")
		key, err := model.SelectorKey(strings.TrimSpace(name))
		p.check(parameter, err)
		if len(model.SplitList(list)) == 0 {
			p.fail("%s is %q; list the values of a key, as in label.llvm=11,12,13", parameter, text)
		}
		expected[key] = append(expected[key], model.SplitList(list)...)
	}
	return expected
}
