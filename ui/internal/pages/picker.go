package pages

import (
	"net/url"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

const (
	// maxOffered bounds the values in one list. Others can be typed.
	maxOffered     = 300
	maxSuggestions = 16
	// maxSystemTabs is how many systems are offered as tabs, besides the list.
	maxSystemTabs = 8
)

// picker is the form that composes a comparison from what exists.
type picker struct {
	Rows []pickerRow
	// BaseRest and HeadRest are the terms that no row stands for.
	BaseRest, HeadRest  string
	Systems, Benchmarks []choice
	// Kept are parameters that the form has no control for.
	Kept                    url.Values
	SystemTabs, Suggestions []choice
	Empty                   bool
}

// pickerRow offers each value as "=VALUE", so that asking for absence differs from not asking.
type pickerRow struct {
	Key        string
	Base, Head []choice
}

func (v *visit) picker() (*picker, error) {
	c, err := v.catalogue()
	if err != nil {
		return nil, err
	}
	p := &picker{Benchmarks: benchmarkChoices(c.all, v.query.Get("benchmark")), Empty: len(c.all) == 0 && len(v.query) == 0}
	if p.Systems, err = v.systemChoices(); err != nil {
		return nil, err
	}
	p.Rows = make([]pickerRow, len(c.keys))
	for i, key := range c.keys {
		p.Rows[i] = pickerRow{key, c.offer(key, v.query.Get("base")), c.offer(key, v.query.Get("head"))}
	}
	p.BaseRest, p.HeadRest = c.rest(v.query.Get("base")), c.rest(v.query.Get("head"))
	p.Kept = v.labelsAnd("series", "metric", "expect", "partial", "require_sensitivity")
	p.Suggestions = v.suggestions(c)
	if systems := len(p.Systems) - 1; systems > 1 && systems <= maxSystemTabs {
		for _, system := range p.Systems {
			p.SystemTabs = append(p.SystemTabs, choice{v.with("system", system.Value), system.Label, system.Chosen})
		}
	}
	return p, nil
}

func (c *catalogue) offer(key, side string) []choice {
	selector, _ := model.ParseSelector(side)
	chosen, named := selector.Value(key)
	values, _ := firstOf(c.values[key], maxOffered)
	if named && !slices.Contains(values, chosen) {
		values = append(slices.Clone(values), chosen)
	}
	offered := []choice{{"", "–", !named}}
	labels := values
	if strings.HasPrefix(key, "stack.") {
		labels = words.Distinguish(values, optionLength)
	}
	for i, value := range values {
		offered = append(offered, choice{"=" + value, valueTitle(labels[i]), named && value == chosen})
	}
	return offered
}

// rest is a selector without the keys that have rows. One that cannot be read is kept whole, to be mended.
func (c *catalogue) rest(side string) string {
	selector, err := model.ParseSelector(side)
	if err != nil {
		return side
	}
	for _, key := range c.keys {
		selector = selector.Without(key)
	}
	return selector.String()
}

// suggestions are the newest steps of each component, and the newest branches.
func (v *visit) suggestions(c *catalogue) []choice {
	const stepsOfOneKey = 4
	var suggested []choice
	for _, key := range c.keys {
		values := c.values[key]
		side := func(i int) string { return model.Selector{}.With(key, values[i]).String() }
		for age := range min(len(values), stepsOfOneKey) {
			switch {
			case key == "branch":
				suggested = append(suggested, choice{Value: v.with("base", "", "head", side(age)), Label: "branch " + values[age] + " against the main line"})
			case strings.HasPrefix(key, "stack.") && age+1 < len(values):
				label := words.Key(key) + " " + values[age] + " against " + values[age+1]
				suggested = append(suggested, choice{Value: v.with("base", side(age+1), "head", side(age)), Label: label})
			}
		}
	}
	suggested, _ = firstOf(suggested, maxSuggestions)
	return suggested
}

// pickedComparison turns the picker's fields into the address of a comparison, with the API's parameters.
func (v *visit) pickedComparison() string {
	picked, terms := url.Values{}, map[string][]string{}
	for _, field := range sortedKeys(v.query) {
		value := v.query.Get(field)
		switch side, key, dotted := strings.Cut(field, "."); {
		case side == "label":
			picked[field] = v.query[field]
		case value == "" || field == "pick":
		case (side == "base" || side == "head") && dotted:
			terms[side] = append(terms[side], model.Selector{}.With(key, strings.TrimPrefix(value, "=")).String())
		case side == "base" || side == "head":
			terms[side] = append(terms[side], value)
		default:
			picked[field] = v.query[field]
		}
	}
	for side, parts := range terms {
		picked.Set(side, strings.Join(parts, ","))
	}
	return v.link("/compare") + queryString(picked)
}
