package shift

import (
	"cmp"
	"math"
	"slices"
)

// Power says what a test could have seen.
type Power struct {
	stdError
	// tests is how many independent tests the series' windows amount to.
	tests float64
	// deviation is that of one launch, or 0 if there is no telling.
	deviation float64
	// tail is set where a lone launch was judged.
	tail *tail
	// ofLarge is set where a large change is held to another test.
	ofLarge *Power
}

// Detectable is the change that a test at the given level finds four times in five.
func (p Power) Detectable(level float64) float64 {
	const fourInFive = 0.8416
	if large := p.ofLarge; large != nil {
		p.ofLarge = nil
		return min(p.Detectable(level), max(beyondJobs, large.Detectable(level)))
	}
	if p.tail != nil {
		return p.se*p.tail.scoreFor(level/p.tests) + fourInFive*p.deviation
	}
	// This is the usual approximation to the noncentral t, within 2% of it from 4 degrees of freedom up.
	critical := -p.distribution().Quantile(level / p.tests)
	return p.se * (critical*(1-1/(4*p.df)) + fourInFive*math.Sqrt(1+critical*critical/(2*p.df)))
}

// LaunchesNeeded is how many launches a side would probably show the change. It
// is at least five, as fewer say too little of the noise to promise anything.
func (p Power) LaunchesNeeded(change, level float64) int {
	const fewest, most = 5, 1_000_000
	deviation := p.deviation
	if p.df > 0 {
		// The deviation is itself an estimate, so plan for one standard error more.
		deviation *= 1 + 1/math.Sqrt(2*p.df)
	}
	for n := fewest; n < most; n += 1 + n/10 {
		planned := Power{stdError: stdError{deviation * math.Sqrt(2/float64(n)), float64(2*n - 2)}, tests: max(1, p.tests)}
		if planned.Detectable(level) <= change {
			return n
		}
	}
	return most
}

// typicalPower picks the middle one, of those that come from a test if any do.
func typicalPower(powers []Power) Power {
	if tested := slices.DeleteFunc(slices.Clone(powers), func(p Power) bool { return p.se == 0 }); len(tested) > 0 {
		powers = tested
	}
	if len(powers) == 0 {
		return Power{}
	}
	slices.SortStableFunc(powers, func(a, b Power) int { return cmp.Compare(a.se, b.se) })
	return powers[len(powers)/2]
}
