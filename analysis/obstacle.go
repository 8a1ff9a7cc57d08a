package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// obstacle names the fewest keys that keep two sets of series from being paired, and says how to leave them out.
// It is empty if the sets share no benchmark and metric.
func (k keySet) obstacle(base, head []*model.Series) string {
	// A sample of each benchmark's series shows what is in the way, and bounds the work.
	const enough = 64
	kindOf := func(s *model.Series) string {
		return (&model.Series{Benchmark: s.Benchmark, Metric: s.Metric, Unit: s.Unit, Axis: s.Axis}).Hash()
	}
	kinds := map[string][]*model.Series{}
	for _, series := range base {
		if kind := kindOf(series); len(kinds[kind]) < enough {
			kinds[kind] = append(kinds[kind], series)
		}
	}
	var fewest []model.Difference
	for _, series := range head {
		for _, other := range kinds[kindOf(series)] {
			differences := slices.DeleteFunc(seriesDifferences(other, series), func(d model.Difference) bool { return k[d.Key] })
			if len(differences) > 0 && (fewest == nil || len(differences) < len(fewest)) {
				fewest = differences
			}
		}
	}
	if fewest == nil {
		return ""
	}
	var keys, examples []string
	for _, d := range fewest {
		side := func(values []string) string { return cmp.Or(strings.Join(values, ""), "none") }
		keys, examples = append(keys, d.Key), append(examples, fmt.Sprintf("%s (%s against %s)", d.Key, side(d.Base), side(d.Head)))
	}
	list := strings.Join(keys, ",")
	return fmt.Sprintf("The nearest differ in %s. To pair them all the same, add --ignore %s, or ignore=%s on a server's page or route.", words.Join(" and ", examples...), list, list)
}
