package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// label says which candidate a launch belongs to.
type label struct {
	name string
	// values are those of the keys that are ranked by.
	values []string
	// isDefault says that the launch states none of the keys.
	isDefault bool
}

// labelOf is false for a launch that states no version to rank, or a value that was not asked for.
func (c *ranker) labelOf(subject model.Subject) (label, bool) {
	if len(c.By) == 0 {
		return label{name: c.files[subject.Run]}, true
	}
	values := make([]string, len(c.By))
	for i, key := range c.By {
		values[i] = valueUnder(key, subject)
		wanted := c.Expect[key]
		if values[i] == "" && isVersion(key) ||
			len(wanted) > 0 && !slices.ContainsFunc(wanted, func(one string) bool { return accepts(key, one, values[i]) }) {
			return label{isDefault: values[i] == ""}, false
		}
	}
	return c.labelFor(values), true
}

func isVersion(key string) bool {
	return strings.HasPrefix(key, "stack.") || key == model.ByMPI || key == model.ByStack
}

func accepts(key, wanted, value string) bool {
	return model.Term{Key: key, Value: wanted}.Accepts(value)
}

func (c *ranker) labelFor(values []string) label {
	if len(values) == 1 && values[0] != "" {
		return label{name: values[0], values: values}
	}
	parts := slices.Clone(values)
	for i, key := range c.By {
		if values[i] == "" || key != model.ByMPI && key != model.ByStack && key != model.ByLabels {
			parts[i] = words.Term(model.Term{Key: key, Value: values[i]})
		}
	}
	return label{strings.Join(parts, ", "), values, strings.Join(values, "") == ""}
}

// valueUnder is Subject.Value in one spelling, and knows the keys that stand for several.
func valueUnder(key string, subject model.Subject) string {
	if key == model.ByLabels {
		return model.DescribeSettings(lineage.WithoutCounts(&model.Series{Labels: subject.Labels}).Labels)
	}
	if key != model.ByMPI && key != model.ByStack || subject.Context == nil {
		return lineage.Spelling(key, subject.Value(key))
	}
	stack := map[string]string{}
	for name, version := range subject.Stack {
		if key == model.ByStack || model.IsMPI(name) {
			stack[name] = model.TrimTag(version)
		}
	}
	return words.Stack(stack)
}

func (c *ranker) describeKeys() string {
	names := make([]string, len(c.By))
	for i, key := range c.By {
		names[i] = words.Key(key)
	}
	return strings.Join(names, " or ")
}

// listCandidates puts the candidates in the order of their values. Those that were asked for and never ran are among them.
func (c *ranker) listCandidates(outlines []*entries, failed []failedEntry) {
	labels, firsts := map[string]label{}, make([]map[string]time.Time, len(c.By))
	for i := range firsts {
		firsts[i] = map[string]time.Time{}
	}
	add := func(l label, ran time.Time) {
		labels[l.name] = l
		for i, value := range l.values {
			if first, known := firsts[i][value]; !known || ran.Before(first) {
				firsts[i][value] = ran
			}
		}
	}
	for _, outline := range outlines {
		for _, e := range outline.entrants {
			add(e.label, e.First())
		}
	}
	for _, f := range failed {
		add(f.label, f.Time)
	}
	for i, key := range c.By {
		for _, wanted := range c.Expect[key] {
			if slices.ContainsFunc(slices.Collect(maps.Keys(firsts[i])), func(value string) bool { return accepts(key, wanted, value) }) {
				continue
			}
			if c.notes = append(c.notes, "No run has "+words.Term(model.Term{Key: key, Value: wanted})+"."); len(c.By) == 1 {
				add(c.labelFor([]string{wanted}), endOfTime)
			}
		}
	}
	if len(c.By) > 0 {
		places := make([]map[string]int, len(c.By))
		for i, key := range c.By {
			places[i] = placesOf(orderValues(key, firsts[i]))
		}
		c.names = slices.SortedFunc(maps.Keys(labels), func(a, b string) (order int) {
			for i := range c.By {
				order = cmp.Or(order, cmp.Compare(places[i][labels[a].values[i]], places[i][labels[b].values[i]]))
			}
			return order
		})
	}
	c.order = placesOf(c.names)
}

func placesOf(names []string) map[string]int {
	places := make(map[string]int, len(names))
	for i, name := range names {
		places[name] = i
	}
	return places
}

// orderValues sorts versions as their makers mean them, and other values with none first, then numbers, then names.
func orderValues(key string, firstRun map[string]time.Time) []string {
	if strings.HasPrefix(key, "stack.") {
		return model.OrderVersions(firstRun)
	}
	class := func(value string) (int, model.Size) {
		if size, err := model.ParseSize(value); err == nil {
			return 1, size
		}
		return 2 * min(len(value), 1), 0
	}
	return slices.SortedFunc(maps.Keys(firstRun), func(a, b string) int {
		aClass, aSize := class(a)
		bClass, bSize := class(b)
		return cmp.Or(cmp.Compare(aClass, bClass), cmp.Compare(aSize, bSize), compareNames(a, b))
	})
}

var digitRuns = regexp.MustCompile(`\d+`)

// compareNames is the natural order, in which radix-4 comes before radix-16.
func compareNames(a, b string) int {
	padded := func(name string) string {
		return digitRuns.ReplaceAllStringFunc(name, func(digits string) string { return fmt.Sprintf("%020s", digits) })
	}
	return cmp.Or(cmp.Compare(padded(a), padded(b)), cmp.Compare(a, b))
}
