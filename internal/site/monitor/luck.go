package monitor

import (
	"maps"
	"math"
	"slices"
)

// Real launches fall into modes, as placement is lucky or not, and a test of few
// launches takes one mode for the noise and the other for a slowdown, with any p.
// So a claim also carries how often luck alone could produce it, whatever the
// shape of the noise, and a finding waits until its claims together are beyond luck.
const (
	luckBudget = 0.005
	// No placement is this many times slower than another.
	beyondLuck = 5
	// shiftLooks allows for the many places at which a history could be cut.
	shiftLooks = 15
	// negligibleLuck is none, on a system of any size.
	negligibleLuck = 1e-7
)

// luck bounds the chance that every launch of head is in a slow mode that base has missed.
func (a *assessment) luck(c *claim) float64 {
	if c.Factor >= beyondLuck {
		return 0
	}
	base, head := float64(len(c.Base.Launches)), float64(len(c.Head.Launches))
	// The likeliest such mode takes head's share of all launches.
	chance := math.Pow(head/(base+head), head) * math.Pow(base/(base+head), base)
	looks := 1.0
	if c.Symptom == shift {
		looks = shiftLooks
	}
	if looks*chance < negligibleLuck {
		return 0
	}
	// The series' other launches can show that the mode is rarer, by Fisher's exact test.
	seen, astray := a.strays(c)
	informed := 1.0
	for i := 1.0; i <= head; i++ {
		informed *= (astray + i) / (seen + i)
	}
	// Taking the better of two bounds costs the second a factor of two.
	return looks * min(chance, 2*informed)
}

// strays counts the recent launches, outside a claim's head, that follow another
// of their stretch, and those of them that differ from it by half the slowdown.
func (a *assessment) strays(c *claim) (seen, astray float64) {
	band, distance := c.Series.Bands[0], math.Log(c.Factor)/2
	for _, t := range slices.Backward(a.tested) {
		for i := len(t.launches) - 1; i > 0 && seen < recentLaunches; i-- {
			gap := math.Abs(a.cost(t.launches[i:i+1], band) - a.cost(t.launches[i-1:i], band))
			if math.IsNaN(gap) || slices.Contains(t.cuts, i) || slices.Contains(c.Head.Launches, launchID(t.launches[i])) {
				continue
			}
			if seen++; gap > distance {
				astray++
			}
		}
	}
	return seen, astray
}

// isBeyondLuck reports whether some number of the claims' series are unlikely to have been unlucky all at once.
func isBeyondLuck(claims []claim) bool {
	bySeries := map[string]float64{}
	for _, c := range claims {
		if known, seen := bySeries[c.Series.ID]; !seen || c.Luck < known {
			bySeries[c.Series.ID] = c.Luck
		}
	}
	for i, expected := range slices.Sorted(maps.Values(bySeries)) {
		// Where so many are expected, k or more come with a chance below expected^k / k!.
		k := float64(i + 1)
		if logFactorial, _ := math.Lgamma(k + 1); k*math.Log(expected)-logFactorial <= math.Log(luckBudget/k/k) {
			return true
		}
	}
	return false
}
