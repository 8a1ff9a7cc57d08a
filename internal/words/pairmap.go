package words

import (
	"math"
	"slices"

	"benchline/internal/model"
)

const (
	// mostMapRows bounds a map. With more hosts, a row stands for several.
	mostMapRows = 48
	// roomyMapRows is how many have room for a figure in each cell.
	roomyMapRows = 16
)

// pairDepths are the factors at which a cell's colour deepens.
var pairDepths = []float64{1.1, 1.2, 1.5, 2}

// PairMap is a square heat map of one series' pairs, with the hosts in the order of their groups.
type PairMap struct {
	Rows []PairRow
	// Crowded says that cells have no room for a figure.
	Crowded bool
	// PerRow is how many hosts a row stands for. A cell then shows its worst pair.
	PerRow int
}

// PairRow is a host, and its pairs with all others. The columns have the same order.
type PairRow struct {
	Label string
	// Suspect marks a named node, and StartsGroup the first host of each group but the first.
	Suspect, StartsGroup bool
	Cells                []PairCell
}

// PairCell has the classes that colour it, its text, a longer description, and its run.
type PairCell struct {
	Class, Text, Title, Run string
	// Table is the ordinal in the run.
	Table int
}

// MapPairs lays out one of a sweep's series.
func MapPairs(s *model.Sweep, series *model.SweptSeries) PairMap {
	hosts, suspects := slices.Concat(s.Groups...), s.Suspects()
	m := PairMap{PerRow: max(1, (len(hosts)+mostMapRows-1)/mostMapRows), Crowded: len(hosts) > roomyMapRows}
	places := make(map[string]int, len(hosts))
	for members := range slices.Chunk(hosts, m.PerRow) {
		row := PairRow{Label: Clip(members[0], 24)}
		for _, host := range members {
			places[host] = len(m.Rows)
			if _, isSuspect := slices.BinarySearch(suspects, host); isSuspect {
				row.Label, row.Suspect = Clip(host, 24), true
			}
		}
		if len(members) > 1 {
			row.Label += " +" + Number(len(members)-1)
		}
		m.Rows = append(m.Rows, row)
	}
	for _, group := range s.Groups {
		if at := places[group[0]]; at > 0 && m.PerRow == 1 {
			m.Rows[at].StartsGroup = true
		}
	}
	worst := map[[2]int]*model.SweptPair{}
	for i := range series.Pairs {
		pair := &series.Pairs[i]
		a, b := places[pair.Hosts[0]], places[pair.Hosts[1]]
		if known := worst[[2]int{a, b}]; known == nil || pairSlowdown(series, pair) > pairSlowdown(series, known) {
			worst[[2]int{a, b}], worst[[2]int{b, a}] = pair, pair
		}
	}
	for a := range m.Rows {
		for b := range m.Rows {
			m.Rows[a].Cells = append(m.Rows[a].Cells, pairCell(series, worst[[2]int{a, b}], m.Crowded))
		}
	}
	return m
}

// pairSlowdown is infinite for a pair that only failed.
func pairSlowdown(series *model.SweptSeries, pair *model.SweptPair) float64 {
	switch {
	case pair.ChangePct != nil:
		return model.Band{ChangePct: *pair.ChangePct}.Slowdown(series.Better)
	case pair.Failed > 0:
		return math.Inf(1)
	}
	return 1
}

func pairCell(series *model.SweptSeries, pair *model.SweptPair, crowded bool) PairCell {
	if pair == nil {
		return PairCell{Class: "gap"}
	}
	cell := PairCell{Run: pair.Run, Table: pair.Table, Text: "?"}
	var facts []string
	if pair.Value != nil {
		facts = append(facts, Join(" ", Value(*pair.Value, series.Unit), Sizes(series.Axis, series.To, series.To)))
	}
	if pair.ChangePct != nil {
		cell.Class = heatClass(pairSlowdown(series, pair), pairDepths)
		facts, cell.Text = append(facts, Percent(*pair.ChangePct)), Ratio(math.Round(*pair.ChangePct))
		if crowded && cell.Class == "" {
			cell.Text = "·"
		} else if crowded {
			cell.Text = Percent(*pair.ChangePct)[:1]
		}
	}
	if pair.Failed > 0 {
		facts = append(facts, Number(pair.Failed)+" of "+Count(pair.Launches, "launch", "launches")+" failed")
		if pair.ChangePct == nil {
			cell.Class, cell.Text = "broken", "✕"
		}
	}
	cell.Title = Join(": ", Pair(pair.Hosts), Join(", ", facts...))
	return cell
}

// PairMapCaption says what a map's cells hold.
func PairMapCaption(s *model.Sweep, series *model.SweptSeries, m PairMap) string {
	like := "the typical pair"
	if len(s.Groups) > 1 {
		like += " within a group"
	}
	caption := Sentence(Join(" ", "Each pair against", like, Sizes(series.Axis, series.From, series.To)))
	if len(s.Groups) > 1 && len(s.Suspects()) > 0 {
		caption += " A node's own figure is the median of its pairs, less any cost of crossing groups, so it can be smaller than its cells."
	}
	if m.PerRow > 1 {
		caption += " A row is " + Number(m.PerRow) + " hosts, and a cell shows its worst pair."
	}
	return caption
}
