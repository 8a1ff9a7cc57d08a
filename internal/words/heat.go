package words

import (
	"math"
	"slices"
	"strconv"

	"benchline/internal/model"
)

// heatDepths are the factors of change at which a cell's colour deepens.
var heatDepths = []float64{1.05, 1.10, 1.25, 2}

// HeatClass names the colour of a heat map's cell, on the pages and in reports. It is empty for a small change.
func HeatClass(slowdown float64) string { return heatClass(slowdown, heatDepths) }

func heatClass(slowdown float64, depths []float64) string {
	depth, _ := slices.BinarySearch(depths, max(slowdown, 1/slowdown))
	switch {
	case depth == 0:
		return ""
	case slowdown > 1:
		return "worse depth" + strconv.Itoa(depth)
	}
	return "better depth" + strconv.Itoa(depth)
}

// Ratio writes a change of value for a heat map: as a percentage, or from twice the value as a factor.
func Ratio(pct float64) string {
	if math.Round(pct) >= 100 {
		return roughly(1+pct/100) + "×"
	}
	return Percent(pct)
}

// RankedCell shows a candidate against the best at one size. It is coloured as worse only if it is shown to be.
func RankedCell(s *model.SeriesRanking, standing model.Standing, point model.RankedPoint) (class, text, title string) {
	// A median this far behind must not look as good as the best for want of launches.
	const farBehind = 1.25
	name := standing.Candidate
	pct, has := point.BehindPct[name]
	if !has {
		return "gap", "", "not measured"
	}
	value, slowdown := Value(point.Medians[name], s.Unit), model.Band{ChangePct: pct}.Slowdown(s.Better)
	text, title = Ratio(math.Round(pct)), value+", "+Behind(&s.Series, pct)
	switch {
	case name == point.Leader:
		return "better depth2", "●", value + ", the best median"
	case standing.Untested:
		return HeatClass(slowdown) + " unsure", text, title + "; too few launches for a test"
	case slices.Contains(point.Best, name) && slowdown > farBehind:
		return HeatClass(slowdown) + " unsure", text, title + "; not shown to be worse, which takes more launches"
	case slices.Contains(point.Best, name):
		return "better depth1", text, title + "; cannot be told from the best"
	}
	return HeatClass(max(slowdown, heatDepths[0]+1e-9)), text, title
}
