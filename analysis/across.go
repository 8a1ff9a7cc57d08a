package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// ignoring returns the keys that the user left out of pairing, with those that the selectors name.
func (r Request) ignoring(selectors ...model.Selector) keySet {
	keys := namedKeys(selectors...)
	for _, key := range r.Ignore {
		keys[key] = true
	}
	return keys
}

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

// whyUnpaired explains sides that both hold measurements, and never meet.
func (q *question) whyUnpaired(presences []presence) string {
	var base, head []*model.Series
	for _, p := range presences {
		if p.inBase {
			base = append(base, p.series)
		}
		if p.inHead {
			head = append(head, p.series)
		}
	}
	return words.Join(" ", "Base and head have no benchmark in common with the same params, labels and system.", q.ignored.obstacle(base, head))
}

// nearestBases keeps the series that are closest to head's in the keys that the user left out of pairing.
// Those that differ in fewer keys are closer, and then those whose numbers are, so 56 ranks meet 64 and not 128.
func (q *question) nearestBases(bases []*split, head *split) []*split {
	distance := func(base *split) (sum float64) {
		const perKey = 1000
		for _, key := range q.Ignore {
			was, is := base.series.Subject(model.Origin{}).Value(key), head.series.Subject(model.Origin{}).Value(key)
			if was == is {
				continue
			}
			a, _ := model.ParseSize(was)
			b, _ := model.ParseSize(is)
			if sum += perKey; a > 0 && b > 0 {
				sum += math.Log(float64(max(a, b) / min(a, b)))
			} else {
				sum += perKey / 2
			}
		}
		return sum
	}
	least := math.Inf(1)
	for _, base := range bases {
		least = min(least, distance(base))
	}
	return slices.DeleteFunc(slices.Clone(bases), func(base *split) bool { return distance(base) > least })
}
