package analysis

import (
	"maps"
	"math"
	"slices"

	"benchline/internal/model"
)

// The findings' budget of false alarms, by Pocock's group-sequential design.
// A step is tested again with each launch until its sides are full, and each look gets one constant level.
// That level is split evenly over the system's series.
// It depends on nothing but the data, so neither the order of uploads nor a restart can spend the budget twice.
const (
	stepBudget = 0.02
	// stepLooks is how many independent looks those of a step add up to.
	// It is about ten in normal noise, and more in real noise, as BenchmarkReplay shows.
	stepLooks = 32
	stepLevel = stepBudget / stepLooks
	// timeLevel is stricter, as a history is looked at for ever.
	timeLevel = stepLevel / 4
)

// Real launches are bimodal, as their placement is good or bad.
// A test of few launches can take one mode for the noise and the other for a slowdown, with any p.
// So evidence also carries a distribution-free bound on that risk.
const (
	riskBudget = 0.005
	// No placement is beyondModes times slower than another.
	beyondModes = 5
	// shiftLooks allows for the many places at which a history could be cut.
	shiftLooks = 15
	// negligibleRisk is none, on a system of any size.
	negligibleRisk = 1e-7
	// riskLaunches bounds the history that shows how rare a slow mode is.
	riskLaunches = 200
)

func (c *change) couldRaise() bool { return leastP(c.bands) <= c.level }

// weigh sets the evidence's risk, and reports whether it is decisive or has been raised before.
func (t *tracer) weigh(c *cause, e, old *model.Evidence, watch Watch) (keep bool, err error) {
	if old != nil {
		// Evidence that has passed stays so, and only a decisive look lowers the risk of the rest.
		if e.Risk, keep = old.Risk, true; e.Risk <= riskBudget {
			return true, nil
		}
	}
	peers := 1
	if watch.Peers != nil && slices.ContainsFunc(c.changes, (*change).couldRaise) {
		if peers, err = watch.Peers(); err != nil {
			return false, err
		}
	}
	series := float64(max(peers, 1))
	for _, own := range c.changes {
		if leastP(own.bands) > own.level/series {
			continue
		}
		if risk := series * t.bimodalRisk(own); !keep || risk < e.Risk {
			e.Risk, keep = risk, true
		}
	}
	if keep || watch.Raised == nil {
		return keep, nil
	}
	return watch.Raised(e)
}

// bimodalRisk bounds the chance that every launch of head is in a slow mode that base has missed.
func (t *tracer) bimodalRisk(c *change) float64 {
	if t.logFactor(c) >= math.Log(beyondModes) {
		return 0
	}
	base, head := float64(len(c.base)), float64(len(c.head))
	// The likeliest such mode takes head's share of all launches.
	p := math.Pow(head/(base+head), head) * math.Pow(base/(base+head), base)
	looks := 1.0
	if c.symptom == model.LevelShift && c.level <= timeLevel {
		looks = shiftLooks
	}
	if looks*p < negligibleRisk {
		return 0
	}
	// The series' other launches can show that the mode is rarer, by Fisher's exact test.
	pairs, jumps := t.jumps(c)
	informed := 1.0
	for i := 1.0; i <= head; i++ {
		informed *= (jumps + i) / (pairs + i)
	}
	// Taking the better of two bounds costs the second a factor of two.
	return looks * min(p, 2*informed)
}

// jumps counts pairs of consecutive launches of a stack, outside a change's head, and those that differ by half the change.
func (t *tracer) jumps(c *change) (pairs, jumps float64) {
	for _, cohort := range slices.Backward(t.Cohorts) {
		launches := cohort.Launches
		for i := len(launches) - 1; i > 0 && isTestable(cohort) && pairs < riskLaunches; i-- {
			isHead := slices.ContainsFunc(c.head, func(own model.Curve) bool { return own.Run == launches[i].Run && own.Table == launches[i].Table })
			gap := math.Abs(t.riseIn(c.bands[0], launches[i-1:i], launches[i:i+1]))
			if isHead || math.IsNaN(gap) || slices.Contains(t.cuts[cohort], launches[i].Time) {
				continue
			}
			if pairs++; gap > t.logFactor(c)/2 {
				jumps++
			}
		}
	}
	return pairs, jumps
}

// Confirms reports whether one cause's evidence, from any number of series, is enough for a finding.
func Confirms(evidence []*model.Evidence) bool {
	bySeries := map[string]float64{}
	for _, e := range evidence {
		if known, seen := bySeries[e.Series.ID]; !seen || e.Risk < known {
			bySeries[e.Series.ID] = e.Risk
		}
	}
	for i, expected := range slices.Sorted(maps.Values(bySeries)) {
		// Poisson's tail: where so many are expected, k or more come with a chance below expected^k / k!.
		k := float64(i + 1)
		logFactorial, _ := math.Lgamma(k + 1)
		if k*math.Log(expected)-logFactorial <= math.Log(riskBudget/k/k) {
			return true
		}
	}
	return false
}
