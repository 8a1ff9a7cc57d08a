package report

import (
	_ "embed"
	"html/template"
	"io"

	"benchline/internal/model"
	"benchline/internal/words"
)

const briefMaps = 6

//go:embed nodes.html
var sweepTemplate string

type sweepPage struct {
	page
	Maps []sweepMap
}

type sweepMap struct {
	words.PairMap
	Name, Caption string
}

func writeSweepHTML(out io.Writer, s *model.Sweep, options Options) error {
	// The comparison's page is parsed for its style.
	layout, err := template.New("report").Funcs(template.FuncMap{"text": words.Printable, "number": words.Number}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	if layout, err = layout.New("sweep").Parse(sweepTemplate); err != nil {
		return err
	}
	d := sweepDigest(s)
	p := sweepPage{page: page{Verdict: words.SweepVerdict(s), Headline: d.headline, Link: options.Link, Tone: verdictTone(s.Verdict), Facts: d.facts, Notes: d.notes}}
	for _, one := range d.sections {
		rows, rest := first(one.Rows, briefRows, options.All)
		shown := pageSection{section: one, Rest: rest}
		for _, r := range rows {
			shown.Lines = append(shown.Lines, pageLine{Name: r.cells[0], Cells: r.cells[1:]})
		}
		p.Sections = append(p.Sections, shown)
	}
	var mapped []model.SweptSeries
	mapped, p.Uncharted = first(s.Series, briefMaps, options.All)
	for i := range mapped {
		m := words.MapPairs(s, &mapped[i])
		p.Maps = append(p.Maps, sweepMap{m, words.SweptTitle(&mapped[i]), words.PairMapCaption(s, &mapped[i], m)})
	}
	return layout.Execute(out, p)
}
