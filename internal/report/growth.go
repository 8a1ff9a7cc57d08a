package report

import (
	"benchline/internal/model"
	"benchline/internal/words"
)

// scaling says how each benchmark's change moves with the number of ranks or nodes.
func (d *digest) scaling() section {
	s := section{Title: "Scaling", Tone: neutral, brief: 8, Columns: []string{"Series", "Trend", "Change at each count", "Sizes"}}
	for i := range d.Scaling {
		one := &d.Scaling[i]
		if one.Trend == model.Grows && d.Verdict == model.Regression {
			s.Tone = bad
		}
		name := d.names.series(&model.SeriesComparison{Series: one.Series, Stack: one.Stack})
		s.add(name, words.Growth(one), words.Ladder(&one.Series, one.Scales, one.ChangePct), words.GrowthSizes(one))
	}
	return s.sorted()
}
