package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// sensitivity words the range of detectable slowdowns. Past tenfold the figure itself says little.
func sensitivity(least, most float64) string {
	const tenfold = 900
	if least > tenfold {
		return "at a single size, these launches could miss even a tenfold slowdown"
	}
	return "at a single size, these launches can detect a slowdown of " + span(words.Magnitude(least), words.Magnitude(most))
}

// span writes the range of some values, or the one value that they share.
func span(low, high string) string {
	if low == high {
		return low
	}
	return low + " to " + high
}

func verdictTitle(v model.Verdict) string {
	switch v {
	case model.Pass:
		return "Pass"
	case model.Regression:
		return "Regression"
	}
	return "Inconclusive"
}

// peak quotes both sides at the size where a band moved most.
func peak(s *model.SeriesComparison, b model.Band) string {
	var best *model.ComparedPoint
	var most float64
	for i, point := range s.Points {
		if !b.Holds(point.Size) || point.Base == nil || point.Head == nil {
			continue
		}
		// Unlike a ratio, this is defined where one side is zero.
		moved := (*point.Head - *point.Base) / (math.Abs(*point.Head) + math.Abs(*point.Base)) * math.Copysign(1, b.ChangePct)
		if moved > most {
			best, most = &s.Points[i], moved
		}
	}
	if best == nil {
		return ""
	}
	text := words.Medians(&s.Series, *best)
	if b.From != b.To {
		text = words.Join(" ", text, words.Sizes(s.Axis, best.Size, best.Size))
	}
	return text
}

func describeDifference(d model.Difference) (key, base, head string) {
	side := func(values []string) string {
		if values = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == "" }); len(values) == 0 {
			return "none"
		}
		return words.Some(values, 3)
	}
	if component, ok := strings.CutPrefix(d.Key, "stack."); ok {
		return words.Component(component), side(d.Base), side(d.Head)
	}
	return strings.TrimPrefix(d.Key, "info."), side(d.Base), side(d.Head)
}

// bandAt finds the band that holds a size.
func bandAt(s *model.SeriesComparison, size model.Size) (model.Band, bool) {
	for _, band := range s.Bands {
		if band.Holds(size) {
			return band, true
		}
	}
	return model.Band{}, false
}

// pointChange is head against base in percent, if both sides have the size.
func pointChange(p model.ComparedPoint) *float64 {
	if p.ChangePct != nil || p.Base == nil || p.Head == nil || *p.Base == 0 {
		return p.ChangePct
	}
	return new((*p.Head / *p.Base - 1) * 100)
}

// pointRow is one size of a curve, in words.
type pointRow struct {
	Size, Base, Head, Change string
	// Tone is that of the band that holds the size, if any.
	Tone tone
}

func pointRows(s *model.SeriesComparison) []pointRow {
	value := func(v *float64) string {
		if v == nil {
			return "–"
		}
		return words.Value(*v, "")
	}
	rows := make([]pointRow, len(s.Points))
	for i, point := range s.Points {
		rows[i] = pointRow{Size: s.Axis.Format(point.Size), Base: value(point.Base), Head: value(point.Head)}
		if change := pointChange(point); change != nil {
			rows[i].Change = words.Percent(*change)
		}
		if band, ok := bandAt(s, point.Size); ok {
			rows[i].Tone = bandTone(band)
		}
	}
	return rows
}

// seriesFacts is what a bug report needs beside the curve.
func seriesFacts(s *model.SeriesComparison) []fact {
	facts := []fact{
		{"Setting", settingOf(s).String()},
		{"Launches", fmt.Sprintf("%s of base, %s of head", words.Number(s.BaseLaunches), words.Number(s.HeadLaunches))},
	}
	if s.DetectablePct != nil {
		facts = append(facts, fact{"Detectable", "a slowdown of " + words.Magnitude(*s.DetectablePct)})
	}
	facts = append(facts, fact{"Command", s.Command})
	for _, difference := range s.Differences {
		key, base, head := describeDifference(difference)
		facts = append(facts, fact{"Differs", key + ": " + base + " → " + head})
	}
	for _, band := range s.Bands {
		facts = append(facts, fact{"Note", words.MedianGap(s, band)})
	}
	for _, note := range s.Notes {
		facts = append(facts, fact{"Note", note})
	}
	return withValues(facts...)
}

// result is one line about one series.
type result struct {
	Tone tone
	Text string
}

func seriesResults(s *model.SeriesComparison) []result {
	var results []result
	for _, floor := range s.MissedFloors {
		results = append(results, result{bad, words.Floor(&s.Series, floor)})
	}
	for _, band := range model.RankBands(s.Better, s.Bands) {
		detail := words.Evidence(band)
		if band.Provisional {
			detail = words.Join(", ", "not confirmed", detail)
		}
		results = append(results, result{bandTone(band), words.Join(": ", qualified(words.Band(&s.Series, band), detail), words.Explanations(s.Axis, band))})
	}
	return results
}
