package words

import (
	"math"
	"slices"
	"strings"

	"benchline/internal/model"
)

// Ladder words a change at several counts, as in "4% at 4 nodes, 37% at 32".
// It counts in nodes where those tell the scales apart, and says which way only if not all are slower.
func Ladder(s *model.Series, scales []model.Scale, changes []float64) string {
	const most = 6
	over := model.OverNodes
	for i, scale := range scales {
		if scale.Nodes == 0 || i > 0 && scale.Nodes == scales[i-1].Nodes {
			over = model.OverRanks
		}
	}
	allSlower := !slices.ContainsFunc(changes, func(pct float64) bool { return model.Band{ChangePct: pct}.Slowdown(s.Better) < 1 })
	var parts []string
	for i := range scales {
		change, count := Behind(s, changes[i]), Number(scales[i].Count(over))
		if allSlower {
			change = roughly(math.Abs(changes[i])) + "%"
		}
		if i == 0 {
			count = Counted(scales[i].Count(over), over)
		}
		parts = append(parts, change+" at "+count)
	}
	return strings.Join(model.Spread(parts, most), ", ")
}

// Counted gives "1 node" or "64 ranks".
func Counted(count int, over string) string { return Count(count, strings.TrimSuffix(over, "s"), over) }

// Growth words a comparison's trend over counts, as in "the loss grows with the count".
func Growth(s *model.ComparedScaling) string {
	slowdown := func(i int) float64 { return model.Band{ChangePct: s.ChangePct[i]}.Slowdown(s.Better) }
	first, last := slowdown(0), slowdown(len(s.ChangePct)-1)
	// A visible loss at either end is the news, however large the gain at the other.
	isLoss := max(first, last) > heatDepths[0] || first*last > 1
	switch {
	case s.Untested:
		return "too few launches to show a trend"
	case s.Trend == model.Grows && isLoss:
		return "the loss grows with the count"
	case s.Trend == model.Grows:
		return "the gain shrinks with the count"
	case s.Trend == model.Shrinks && isLoss:
		return "the loss shrinks with the count"
	case s.Trend == model.Shrinks:
		return "the gain grows with the count"
	}
	return "no trend with the count is shown"
}

// GrowthSizes says at which sizes a trend was measured.
func GrowthSizes(s *model.ComparedScaling) string {
	span := Sizes(s.Axis, s.Sizes[0], s.Sizes[len(s.Sizes)-1])
	if len(s.Sizes) < 2 {
		return span
	}
	return Number(len(s.Sizes)) + " sizes " + span
}

// Sweep says what stays fixed from one scale to another: the nodes, or else the ranks a node.
func Sweep(first, last model.Scale) string {
	switch {
	case first.Nodes == 0 || first.Ranks == 0:
		return ""
	case first.Nodes == last.Nodes && first.Ranks != last.Ranks:
		return Counted(first.Nodes, model.OverNodes)
	case first.Ranks == first.Nodes:
		return "1 rank a node"
	}
	return Value(float64(first.Ranks)/float64(first.Nodes), "") + " ranks a node"
}

// ScalingSummary says what a benchmark's scaling holds, as in "3 lines, from 4 to 32 nodes".
func ScalingSummary(s *model.SeriesScaling) string {
	return Count(len(s.Lines), "line", "lines") + ", from " + Number(s.Counts[0]) + " to " + Counted(s.Counts[len(s.Counts)-1], s.Over)
}

// Against words one median against another for a heat map, as "+12%" or "2.9×", with how many times slower it is.
// The text is empty if either is missing.
func Against(s *model.Series, value, reference *float64) (text string, slowdown float64) {
	if value == nil || reference == nil || *reference <= 0 || *value < 0 {
		return "", 1
	}
	band := model.Band{ChangePct: (*value / *reference - 1) * 100}
	return Ratio(band.ChangePct), band.Slowdown(s.Better)
}

// ChosenSizes picks the places of the sizes to draw lines at: all of a few, or else a small, a middle and a large one.
func ChosenSizes(s *model.SeriesScaling) []int {
	const few = 6
	places := make([]int, len(s.Sizes))
	for i := range places {
		places[i] = i
	}
	if len(places) <= few {
		return places
	}
	return model.Spread(places, 3)
}

// FeaturedLines picks the lines that get a colour: the last few, which are the newest versions.
func FeaturedLines(s *model.SeriesScaling) (names []string) {
	for _, line := range s.Lines[max(0, len(s.Lines)-MostFeatured):] {
		names = append(names, line.Name)
	}
	return names
}
