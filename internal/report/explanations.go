package report

import (
	"slices"

	"benchline/internal/model"
	"benchline/internal/words"
)

// explanations says what the sides chose differently at the sizes that changed, for the slower ones if there are any.
func (d *digest) explanations() section {
	s := section{Title: "Chosen differently at those sizes", Tone: neutral, brief: 6, Columns: []string{"Series", "What changed"}}
	anySlower := d.seriesWhere(hasBand(model.Worse, false)) > 0
	for _, series := range d.ranked {
		for _, band := range model.RankBands(series.Better, series.Bands) {
			if anySlower && (band.Kind != model.Worse || band.Provisional) {
				continue
			}
			for _, e := range band.Explanations {
				s.Rows = append(s.Rows, row{cells: []string{d.names.series(series), words.Explanation(series.Axis, e)}, series: series})
			}
		}
	}
	return s
}

// settings lists the effective configuration's changes. They are suspects, so a pass has no need of them.
func (d *digest) settings() section {
	s := section{Title: "Settings that differ, untested", Tone: neutral, Columns: []string{"Setting", "Kind", "Base → head"}}
	if d.Verdict == model.Pass {
		return s
	} else if d.Diagnosis != nil {
		s.Title = "Settings that differ"
	}
	for _, c := range d.Settings {
		s.add(c.Setting, words.Origin(c), words.Clip(words.Setting(c.Base), 48)+" → "+words.Clip(words.Setting(c.Head), 48))
	}
	near := slices.IndexFunc(d.Settings, func(c model.SettingChange) bool { return c.Scope == model.Unused })
	if s.brief = 6; near >= 0 {
		s.brief = max(1, min(near, s.brief))
	}
	return s
}

// explanationAt words what the sides chose differently at one size of a band.
func explanationAt(band model.Band, size model.Size) (text string) {
	for _, e := range band.Explanations {
		if e.From <= size && size <= e.To {
			text = words.Join("; ", text, e.Base+" became "+e.Head)
		}
	}
	return text
}
