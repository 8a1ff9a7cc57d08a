package pages

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
	"benchline/storage"
)

// catalogue holds the keys that tell runs apart, each with its values, newest first.
// An empty value means that some runs lack the key.
type catalogue struct {
	keys   []string
	values map[string][]string
	stacks []model.StackSummary
	series []*model.SeriesSummary
	// all is series, before the benchmark narrowed it.
	all []*model.SeriesSummary
}

// catalogue lists what exists on the system, and of the benchmark or series, that the address names.
func (v *visit) catalogue() (*catalogue, error) {
	filter := storage.SeriesFilter{System: v.query.Get("system"), HeadlineOnly: true}
	if id := v.query.Get("series"); id != "" {
		// The page of one series' comparison must not cost more on a larger site.
		if series, err := v.view.Series(v.ctx, id); err == nil {
			filter.System, filter.Benchmark = series.System, series.Benchmark
		}
	}
	stacks, err := v.view.Stacks(v.ctx, filter.System)
	if err != nil {
		return nil, err
	}
	c := &catalogue{values: map[string][]string{}, stacks: stacks}
	if c.all, err = v.allSeries(filter); err != nil {
		return nil, err
	}
	c.series = slices.DeleteFunc(slices.Clone(c.all), func(s *model.SeriesSummary) bool {
		return v.query.Get("benchmark") != "" && s.Benchmark != v.query.Get("benchmark")
	})

	versions, branches := lineage.FirstRuns{}, map[string]bool{}
	for _, stack := range slices.SortedFunc(slices.Values(stacks), func(a, b model.StackSummary) int { return b.Last.Compare(a.Last) }) {
		versions.Add(stack.Stack, stack.First)
		if !v.view.MainLine().Has(stack.Branch) && !branches[stack.Branch] {
			branches[stack.Branch], c.values["branch"] = true, append(c.values["branch"], stack.Branch)
		}
	}
	for _, component := range sortedKeys(versions) {
		key := "stack." + component
		c.keys, c.values[key] = append(c.keys, key), versions.Versions(component)
		slices.Reverse(c.values[key])
	}
	if len(branches) > 0 {
		c.keys = append(c.keys, "branch")
	}
	c.addSettings("label.", func(s *model.SeriesSummary) map[string]string { return s.Labels })
	return c, nil
}

// addSettings adds the labels or params that have more than one value, counting absence as one.
func (c *catalogue) addSettings(prefix string, of func(*model.SeriesSummary) map[string]string) {
	values := map[string][]string{}
	for _, series := range c.series {
		for name, value := range of(series) {
			values[prefix+name] = append(values[prefix+name], value)
		}
	}
	for _, key := range sortedKeys(values) {
		listed := slices.Compact(slices.Sorted(slices.Values(values[key])))
		slices.SortStableFunc(listed, model.CompareVersions)
		if len(values[key]) < len(c.series) {
			listed = append(listed, "")
		}
		if len(listed) > 1 {
			c.keys, c.values[key] = append(c.keys, key), listed
		}
	}
}

// lacks names those of the address's benchmark and candidates' key that the system does not have.
func (c *catalogue) lacks(asked url.Values) (parameters []string) {
	if len(c.series) == 0 {
		parameters = append(parameters, "benchmark")
	}
	by := asked.Get("by")
	if !slices.ContainsFunc(c.rankable(), func(key string) bool { return key == by || sameKey(key, by) }) {
		parameters = append(parameters, "by")
	}
	return parameters
}

// followSystem takes a form with the field "was-system" on to its plain address.
// If it chose another system, the parameters that do not fit that one are left open.
func (v *visit) followSystem(unfit ...string) error {
	if v.query.Get("was") != "system="+v.query.Get("system") {
		for _, name := range unfit {
			v.query.Del(name)
		}
	}
	return v.redirect(v.with("was", ""))
}

func sameKey(full, written string) bool {
	key, _ := model.SelectorKey(written)
	return key == full
}

func shortKey(key string) string {
	if short := strings.TrimPrefix(key, "stack."); sameKey(key, short) {
		return short
	}
	return key
}

var groupKeyTitles = map[string]string{model.ByMPI: "MPI implementation", model.ByStack: "whole stack", model.ByLabels: "all settings"}

func keyTitle(key string) string { return cmp.Or(groupKeyTitles[key], words.Key(key)) }

// keyChoices offers the keys, then the chosen one if it is not among them.
func keyChoices(keys []string, chosen string) (offered []choice) {
	for _, key := range keys {
		offered = append(offered, choice{shortKey(key), keyTitle(key), key == chosen || sameKey(key, chosen)})
	}
	if chosen != "" && !slices.ContainsFunc(offered, func(c choice) bool { return c.Chosen }) {
		offered = append(offered, choice{chosen, words.Key(chosen), true})
	}
	return offered
}
