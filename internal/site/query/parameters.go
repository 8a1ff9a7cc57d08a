package query

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
)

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

func (p *parameters) sizes() (sizes []model.Size) {
	for _, text := range model.SplitList(strings.Join(p.values["sizes"], ",")) {
		size, err := model.ParseSize(text)
		p.check("sizes", err)
		sizes = append(sizes, size)
	}
	return sizes
}
