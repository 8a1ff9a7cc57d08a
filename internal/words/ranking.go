package words

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"benchline/internal/model"
)

// nameLength keeps a long path from filling a line.
const nameLength = 40

// Names lists the first few candidates, and counts the rest.
func Names(candidates []string, most int) string {
	names := make([]string, len(candidates))
	for i, name := range candidates {
		names[i] = Clip(name, nameLength)
	}
	return Some(names, most)
}

// Ranking says in one sentence who is best.
func Ranking(r *model.Ranking) string {
	switch len(r.Series) {
	case 0:
		return "nothing could be ranked."
	case 1:
		return Sentence(SeriesRanking(&r.Series[0]))
	}
	everywhere, tested, separated := map[string]int{}, 0, false
	for _, s := range r.Series {
		if isUntested(&s) {
			continue
		}
		tested, separated = tested+1, separated || isSeparated(&s)
		for _, standing := range s.Standings {
			if standing.BestAt == len(s.Points) && !standing.Untested {
				everywhere[standing.Candidate]++
			}
		}
	}
	all, most := Number(len(r.Series))+" series", 0
	for _, count := range everywhere {
		most = max(most, count)
	}
	leaders := slices.DeleteFunc(slices.Clone(r.Candidates), func(name string) bool { return everywhere[name] < most })
	switch {
	case tested == 0:
		return "the launches are too few to tell the candidates apart, in " + all + "."
	case !separated:
		return "no candidate is shown to be worse than another, in " + all + "."
	case most == 0:
		return "the best candidate changes with the size, in " + all + "."
	case most < len(r.Series):
		all = Number(most) + " of " + all
	default:
		all = "all " + all
	}
	return Names(leaders, 3) + isOrAre(leaders) + " among the best at every size in " + all + "."
}

func isOrAre(names []string) string {
	if len(names) == 1 {
		return " is"
	}
	return " are"
}

func isUntested(s *model.SeriesRanking) bool {
	return !slices.ContainsFunc(s.Bands, func(band model.RankedBand) bool { return !band.Untested })
}

// isSeparated reports whether any candidate is shown to be worse than another.
func isSeparated(s *model.SeriesRanking) bool {
	return slices.ContainsFunc(s.Points, func(point model.RankedPoint) bool { return len(point.Best) < len(point.Medians) })
}

// SeriesRanking words one series' result, as in "ring is among the best from 1 B to 4 KiB, and tree from 8 KiB to 4 MiB".
func SeriesRanking(s *model.SeriesRanking) string {
	switch {
	case isUntested(s) && slices.ContainsFunc(s.Standings, func(standing model.Standing) bool { return len(standing.Lacks) > 0 }):
		return "the launches are too few to tell the candidates apart, and their sizes differ"
	case isUntested(s):
		return "the launches are too few to tell the candidates apart; " + Clip(s.Standings[0].Candidate, nameLength) + " has the best medians overall"
	case !isSeparated(s):
		return "no candidate is shown to be worse than another"
	case len(s.Tuning) > 3:
		return "the best candidate changes " + Number(len(s.Tuning)-1) + " times with the size"
	}
	claim := " is best"
	if slices.ContainsFunc(s.Points, func(point model.RankedPoint) bool { return len(point.Best) > 1 }) {
		claim = " is among the best"
	}
	if len(s.Tuning) == 1 && len(s.Points) > 1 && s.Tuning[0].From == s.Points[0].Size && s.Tuning[0].To == s.Points[len(s.Points)-1].Size {
		return Clip(s.Tuning[0].Candidate, nameLength) + claim + " at every size"
	}
	var parts []string
	for i, choice := range s.Tuning {
		name := Clip(choice.Candidate, nameLength)
		switch {
		case !slices.ContainsFunc(s.Points, func(p model.RankedPoint) bool {
			return choice.From <= p.Size && p.Size <= choice.To && len(p.Medians) > 1
		}):
			name = "only " + name + " ran"
		case claim != "":
			name, claim = name+claim, ""
		}
		if i > 0 && i == len(s.Tuning)-1 {
			name = "and " + name
		}
		parts = append(parts, Join(" ", name, Sizes(s.Axis, choice.From, choice.To)))
	}
	return Join(", ", parts...)
}

// Behind words a distance from the best, as in "12% slower".
func Behind(s *model.Series, pct float64) string { return Change(s, model.Band{ChangePct: pct}) }

// Ties returns the others that cannot be told from a band's leader.
func Ties(band model.RankedBand) []string {
	return slices.DeleteFunc(slices.Clone(band.Best), func(name string) bool { return name == band.Leader })
}

// RunnerUp words the nearest candidate that is not among a band's best, as in "tree, 12% slower". It may be empty.
func RunnerUp(s *model.SeriesRanking, band model.RankedBand) string {
	name, least := "", math.Inf(1)
	for _, standing := range s.Standings {
		pct, has := band.BehindPct[standing.Candidate]
		isRival := !slices.Contains(band.Best, standing.Candidate) || band.Untested && standing.Candidate != band.Leader
		if slowdown := (model.Band{ChangePct: pct}).Slowdown(s.Better); has && isRival && slowdown < least {
			name, least = standing.Candidate, slowdown
		}
	}
	if name == "" {
		return ""
	}
	return Clip(name, nameLength) + ", " + Behind(&s.Series, band.BehindPct[name])
}

// Furthest words where a candidate is furthest from the best, as in "2.9× slower at 8 KiB". It is empty if it always leads.
func Furthest(s *model.SeriesRanking, candidate string) string {
	worst := slices.MaxFunc(s.Points, func(a, b model.RankedPoint) int {
		return cmp.Compare(math.Abs(a.BehindPct[candidate]), math.Abs(b.BehindPct[candidate]))
	})
	if worst.BehindPct[candidate] == 0 {
		return ""
	}
	return Band(&s.Series, model.Band{From: worst.Size, To: worst.Size, ChangePct: worst.BehindPct[candidate]})
}

// Gaps names the candidates of a series that lack launches or sizes, a sentence for each kind of gap.
func Gaps(s *model.SeriesRanking) (gaps []string) {
	if len(s.Absent) > 0 {
		gaps = append(gaps, "No launches of "+Join(", ", s.Absent...)+".")
	}
	var few, order []string
	lackers := map[string][]string{}
	for _, standing := range s.Standings {
		if standing.Untested || standing.Launches < 3 {
			few = append(few, standing.Candidate+" ("+Number(standing.Launches)+")")
		}
		if n := len(standing.Lacks); n > 0 {
			where := Count(n, "size", "sizes") + " " + Sizes(s.Axis, standing.Lacks[0], standing.Lacks[n-1])
			if lackers[where] == nil {
				order = append(order, where)
			}
			lackers[where] = append(lackers[where], standing.Candidate)
		}
	}
	if isUntested(s) {
		gaps = append(gaps, "The launches are too few for a test, so the order is that of the medians alone. Five of each candidate make a useful one.")
	} else if len(few) > 0 {
		gaps = append(gaps, "With so few launches, these are seldom or never ruled out: "+Join(", ", few...)+".")
	}
	for _, where := range order {
		gaps = append(gaps, "No values of "+Join(", ", lackers[where]...)+" for "+where+".")
	}
	return gaps
}

// BestAt says at how many sizes a candidate is among the best.
func BestAt(s *model.SeriesRanking, standing model.Standing) string {
	switch {
	case standing.Untested:
		return "untested"
	case standing.BestAt == 0:
		return "never best"
	case len(s.Points) == 1:
		return "among the best"
	}
	return "among the best at " + Number(standing.BestAt) + " of " + Number(len(s.Points)) + " sizes"
}

// Tuning gives a series' choices as settings, such as "UCX_RNDV_THRESH=8k".
// It is empty unless the candidates are values of one label or param, and a test has separated them.
func Tuning(r *model.Ranking, s *model.SeriesRanking) (choices []model.Choice) {
	if len(r.By) != 1 || !isSeparated(s) || !strings.HasPrefix(r.By[0], "label.") && !strings.HasPrefix(r.By[0], "param.") {
		return nil
	}
	for _, choice := range s.Tuning {
		if choice.Candidate != Term(model.Term{Key: r.By[0]}) {
			choice.Candidate = Term(model.Term{Key: r.By[0], Value: choice.Candidate})
		}
		choices = append(choices, choice)
	}
	return choices
}

// MostFeatured is how many colours can be told apart.
const MostFeatured = 6

// Featured picks the few candidates whose curves get a colour and a name: the choices, the leaders, and then the nearest to the best.
func Featured(s *model.SeriesRanking) (names []string) {
	add := func(name string) {
		if len(names) < MostFeatured && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, choice := range model.Spread(s.Tuning, MostFeatured) {
		add(choice.Candidate)
	}
	for _, band := range s.Bands {
		if band.Leader != "" {
			add(band.Leader)
		}
	}
	for _, standing := range s.Standings {
		add(standing.Candidate)
	}
	return names
}
