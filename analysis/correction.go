package analysis

import (
	"cmp"
	"slices"
	"sort"

	"benchline/analysis/internal/shift"
)

// correction turns a p that allows for one series' sizes into one that allows for a whole comparison.
type correction struct {
	// tests counts the series that share alpha.
	tests float64
	// nullSplits are those that look worse and those that look better, the most
	// convincing first. Their chances are running totals.
	nullSplits map[bool][]shift.NullSplit
}

func newCorrection(trials []*trial, alpha float64) correction {
	c := correction{nullSplits: map[bool][]shift.NullSplit{}}
	for _, t := range trials {
		if t.found.Tested > 0 {
			c.tests++
		}
	}
	c.tests = max(1, c.tests)
	for _, t := range trials {
		// In a series that did change, the null splits are near misses of that change.
		if slices.ContainsFunc(t.found.Bands, func(band shift.Band) bool { return band.Tested && band.P <= alpha }) {
			continue
		}
		for _, split := range t.found.NullSplits {
			c.nullSplits[split.Worse] = append(c.nullSplits[split.Worse], split)
		}
	}
	for _, nullSplits := range c.nullSplits {
		slices.SortFunc(nullSplits, func(a, b shift.NullSplit) int {
			return cmp.Or(cmp.Compare(a.Uncorrected, b.Uncorrected), cmp.Compare(a.Chance, b.Chance))
		})
		for i := 1; i < len(nullSplits); i++ {
			nullSplits[i].Chance += nullSplits[i-1].Chance
		}
	}
	return c
}

// p is Bonferroni's or, if that is more, the chance of a null split as convincing as the band.
func (c correction) p(band shift.Band) float64 {
	p, nullSplits := band.P*c.tests, c.nullSplits[band.Change > 0]
	if rivals := sort.Search(len(nullSplits), func(i int) bool { return nullSplits[i].Uncorrected >= band.Uncorrected }); rivals > 0 {
		p = max(p, nullSplits[rivals-1].Chance)
	}
	return min(1, p)
}
