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
	// decoys are those that look worse and those that look better, the most
	// convincing first. Their chances are running totals.
	decoys map[bool][]shift.Decoy
}

func newCorrection(trials []*trial, alpha float64) correction {
	c := correction{decoys: map[bool][]shift.Decoy{}}
	for _, t := range trials {
		if t.found.Tested > 0 {
			c.tests++
		}
	}
	c.tests = max(1, c.tests)
	for _, t := range trials {
		// In a series that did change, the decoys are near misses of that change.
		if slices.ContainsFunc(t.found.Bands, func(band shift.Band) bool { return band.Tested && band.P <= alpha }) {
			continue
		}
		for _, decoy := range t.found.Decoys {
			c.decoys[decoy.Worse] = append(c.decoys[decoy.Worse], decoy)
		}
	}
	for _, decoys := range c.decoys {
		slices.SortFunc(decoys, func(a, b shift.Decoy) int {
			return cmp.Or(cmp.Compare(a.Uncorrected, b.Uncorrected), cmp.Compare(a.Chance, b.Chance))
		})
		for i := 1; i < len(decoys); i++ {
			decoys[i].Chance += decoys[i-1].Chance
		}
	}
	return c
}

// p is Bonferroni's or, if that is more, the chance of a decoy as convincing as the band.
func (c correction) p(band shift.Band) float64 {
	p, decoys := band.P*c.tests, c.decoys[band.Change > 0]
	if rivals := sort.Search(len(decoys), func(i int) bool { return decoys[i].Uncorrected >= band.Uncorrected }); rivals > 0 {
		p = max(p, decoys[rivals-1].Chance)
	}
	return min(1, p)
}
