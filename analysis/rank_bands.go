package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
	"benchline/internal/model"
	"benchline/internal/words"
)

// describe fills in all that needs no test.
func (c *ranker) describe(t *rankedLineup, l lineup) {
	var differing []string
	t.Series, t.Stack, differing = l.shared()
	t.AlsoChanged = append([]string{}, slices.DeleteFunc(differing, func(key string) bool {
		name, isComponent := strings.CutPrefix(key, "stack.")
		return slices.Contains(c.By, key) || isComponent && c.standsFor(name) || c.ignored[model.ByLabels] && strings.HasPrefix(key, "label.")
	})...)
	t.Absent, t.Notes, t.Points = append([]string{}, c.names...), []string{}, make([]model.RankedPoint, len(t.grid.Sizes))
	for at, size := range t.grid.Sizes {
		t.Points[at] = model.RankedPoint{Size: size, Medians: map[string]float64{}, Spreads: map[string][2]float64{}, Best: []string{}}
	}
	hosts := map[string]bool{}
	for _, e := range l.entrants {
		t.enter(e)
		hosts[onlyHosts(e.Cohort)] = true
	}
	if len(hosts) > 1 && !hosts[""] && !c.ignored["system"] && !c.ignored["info.hosts"] {
		t.note("Each candidate is one job, and not all on the same hosts, so this may be measuring the hosts. Run them in one job, or each in several.")
	}
	if len(c.By) > 0 && len(t.AlsoChanged) > 0 {
		t.note(fmt.Sprintf("The candidates also differ in %s, so a difference may follow that.", listLast(t.AlsoChanged)))
	}
	var skipped []string
	for _, e := range l.skipped {
		var own []string
		for _, difference := range seriesDifferences(&t.Series, e.series) {
			if slices.Contains(c.Ignore, difference.Key) {
				own = append(own, words.Term(model.Term{Key: difference.Key, Value: strings.Join(difference.Head, "")}))
			}
		}
		skipped = append(skipped, fmt.Sprintf("%s (%s)", e.name, words.Join(", ", append(own, describeStack(e.Stack))...)))
	}
	if slices.Sort(skipped); len(skipped) > 0 {
		t.note(fmt.Sprintf("To set like against like, the launches of %s are left out.", words.Some(skipped, 2)))
	}
	if slices.Contains(t.grid.Signed, true) {
		t.note(negativeNote)
	}
}

func (t *rankedLineup) note(text string) {
	if !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}

func (t *rankedLineup) enter(e *entrant) {
	standing := model.Standing{Candidate: e.name, Series: e.series.ID, Stack: e.Stack, Launches: len(e.Launches), Untested: true, Lacks: []model.Size{}}
	rows, median := t.grid.Values(e.Launches), model.Curve{Sizes: t.grid.Sizes, Values: make([]float64, len(t.grid.Sizes))}
	var column []float64
	for at, point := range t.Points {
		column = grid.Column(column, rows, at)
		if median.Values[at] = model.Quantile(column, 0.5); len(column) == 0 {
			standing.Lacks = append(standing.Lacks, point.Size)
			continue
		}
		if point.Medians[e.name] = median.Values[at]; len(column) > 1 {
			point.Spreads[e.name] = [2]float64{model.Quantile(column, 0.25), model.Quantile(column, 0.75)}
		}
	}
	t.Standings, t.costs = append(t.Standings, standing), append(t.costs, t.grid.Costs([]model.Curve{median})[0])
	t.Absent = slices.DeleteFunc(t.Absent, func(name string) bool { return name == e.name })
}

// cost is an entrant's mean over some sizes. It is NaN if it lacks any.
func (t *rankedLineup) cost(entrant, from, to int) float64 {
	return shift.Window{From: from, To: to + 1}.Mean(t.costs[entrant])
}

// ordered lists the entrants that have all of some sizes, the one with the least cost first.
func (t *rankedLineup) ordered(from, to int) (entrants []int) {
	for i := range t.costs {
		if !math.IsNaN(t.cost(i, from, to)) {
			entrants = append(entrants, i)
		}
	}
	slices.SortStableFunc(entrants, func(a, b int) int { return cmp.Compare(t.cost(a, from, to), t.cost(b, from, to)) })
	return entrants
}

// lead returns the eligible entrant with the least cost over some sizes, and how far each is behind it.
func (t *rankedLineup) lead(from, to int, eligible func(name string) bool) (leader string, behind map[string]float64) {
	order, behind := t.ordered(from, to), map[string]float64{}
	first := slices.IndexFunc(order, func(i int) bool { return eligible(t.Standings[i].Candidate) })
	if first < 0 {
		return "", behind
	}
	for _, i := range order {
		behind[t.Standings[i].Candidate] = t.grid.Percent(t.cost(i, from, to) - t.cost(order[first], from, to))
	}
	return t.Standings[order[first]].Candidate, behind
}

// conclude takes the entrants that were dropped, each at a size.
func (t *rankedLineup) conclude(dropped map[[2]int]bool) {
	behind, sizes := make([]float64, len(t.Standings)), make([]float64, len(t.Standings))
	usable := make([][]string, len(t.Points))
	for at := range t.Points {
		point, order := &t.Points[at], t.ordered(at, at)
		point.Leader, point.BehindPct = t.lead(at, at, func(string) bool { return true })
		for i := range t.Standings {
			s := &t.Standings[i]
			if _, has := point.Medians[s.Candidate]; has && !dropped[[2]int{i, at}] {
				point.Best, s.BestAt = append(point.Best, s.Candidate), s.BestAt+1
			}
			if math.IsNaN(t.costs[i][at]) {
				continue
			}
			gap := t.costs[i][at] - t.costs[order[0]][at]
			behind[i], sizes[i] = behind[i]+gap, sizes[i]+1
			if !dropped[[2]int{i, at}] && gap <= t.tolerance(s, at) {
				usable[at] = append(usable[at], s.Candidate)
			}
		}
	}
	t.findBands(usable)
	t.Tuning = []model.Choice{}
	for from, to := 0, 0; from < len(usable); from = to + 1 {
		var leader string
		if to, leader = t.longestChoice(usable, from, len(usable)-1); leader != "" {
			t.Tuning = append(t.Tuning, model.Choice{From: t.Points[from].Size, To: t.Points[to].Size, Candidate: leader})
		}
	}
	gaps := map[string]float64{}
	for i := range t.Standings {
		s := &t.Standings[i]
		gaps[s.Candidate] = behind[i] / max(1, sizes[i])
		s.BehindPct = t.grid.Percent(gaps[s.Candidate])
	}
	// One that lacks sizes has an easier mean, so it comes after those that have them all.
	slices.SortStableFunc(t.Standings, func(a, b model.Standing) int {
		return cmp.Or(cmp.Compare(min(len(a.Lacks), 1), min(len(b.Lacks), 1)), cmp.Compare(gaps[a.Candidate], gaps[b.Candidate]))
	})
}

// tolerance is how far behind a candidate may be and still be chosen.
// That it was not ruled out says little if it has few launches, or its median is far behind.
func (t *rankedLineup) tolerance(s *model.Standing, at int) float64 {
	if !t.tested[at] || s.Launches < shift.Enough {
		return t.threshold[at]
	}
	return max(t.threshold[at], math.Log(1.25))
}

// longestChoice finds the candidate that stays usable for longest from a size on.
func (t *rankedLineup) longestChoice(usable [][]string, from, last int) (to int, leader string) {
	lasting := usable[from]
	for to = from; to < last; to++ {
		still := slices.DeleteFunc(slices.Clone(lasting), func(name string) bool { return !slices.Contains(usable[to+1], name) })
		if len(still) == 0 {
			break
		}
		lasting = still
	}
	leader, _ = t.lead(from, to, func(name string) bool { return slices.Contains(lasting, name) })
	return to, leader
}

func (t *rankedLineup) findBands(usable [][]string) {
	t.Bands = []model.RankedBand{}
	for from, to := 0, 0; from < len(t.Points); from = to + 1 {
		band := model.RankedBand{From: t.Points[from].Size, Best: t.Points[from].Best, Untested: !t.tested[from]}
		for to = from; to+1 < len(t.Points) && t.tested[to+1] == t.tested[from] && slices.Equal(t.Points[to+1].Best, band.Best); {
			to++
		}
		eligible := band.Best
		if band.Untested {
			to, band.Leader = t.longestChoice(usable, from, to)
			eligible = []string{band.Leader}
		}
		band.Leader, band.BehindPct = t.lead(from, to, func(name string) bool { return slices.Contains(eligible, name) })
		band.To = t.Points[to].Size
		t.Bands = append(t.Bands, band)
	}
}
