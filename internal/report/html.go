package report

import (
	_ "embed"
	"html/template"
	"io"
	"strconv"

	"benchline/internal/model"
	"benchline/internal/words"
)

const (
	briefCharts    = 48
	briefRows      = 200
	briefTableRows = 500
)

//go:embed report.html
var pageTemplate string

type page struct {
	Title, Headline, Sides, Link string
	Tone                         tone
	Diagnosis                    *model.Diagnosis
	Panels                       []pagePanel
	Sections                     []pageSection
	Maps                         []pairMap
	Facts                        []fact
	Notes                        []string
	Cards                        []card
	// Uncharted counts the series that are not drawn.
	Uncharted, MoreNotes int
}

type pageSection struct {
	section
	Lines []pageLine
	Rest  int
}

type pagePanel struct {
	Name, Summary string
	Figures       []figure
	HeatMaps      []heatMap
	Sections      []pageSection
	Notes         []string
}

type pageLine struct {
	Name, Anchor string
	Cells        []string
}

type card struct {
	Anchor, Name, Verdict, Axis, Unit string
	Tone                              tone
	Results                           []result
	Facts                             []fact
	Chart                             *chart
	Points                            []pointRow
	MorePoints                        int
}

func writeHTML(out io.Writer, d *digest, options Options) error {
	// Parsed here, so that the other formats do not pay for it.
	layout, err := template.New("report").Funcs(template.FuncMap{"text": words.Printable, "number": words.Number}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	p := page{Title: d.title, Headline: d.headline, Sides: words.Join(" against ", d.Head, d.Base), Link: options.Link, Tone: verdictTone(d.Verdict), Facts: d.facts, Diagnosis: d.Diagnosis}
	p.Notes, p.MoreNotes = first(d.notes, 2*briefNotes, options.All)
	var charted []*model.SeriesComparison
	charted, p.Uncharted = first(d.ranked, briefCharts, options.All)
	anchors := map[*model.SeriesComparison]string{}
	for i, s := range charted {
		anchors[s] = "series-" + strconv.Itoa(i+1)
		c := card{
			Anchor: anchors[s], Name: d.names.series(s), Verdict: verdictTitle(s.Verdict), Tone: verdictTone(s.Verdict),
			Axis: s.Axis.Title(), Unit: words.Unit(s.Unit), Results: seriesResults(s), Facts: seriesFacts(s), Chart: chartOf(s),
		}
		c.Points, c.MorePoints = first(pointRows(s), briefTableRows, options.All)
		p.Cards = append(p.Cards, c)
	}
	tables := func(sections []section) (all []pageSection) {
		for _, s := range sections {
			rows, rest := first(s.Rows, briefRows, options.All)
			shown := pageSection{section: s, Rest: rest}
			for _, r := range rows {
				shown.Lines = append(shown.Lines, pageLine{r.cells[0], anchors[r.series], r.cells[1:]})
			}
			all = append(all, shown)
		}
		return all
	}
	p.Sections = tables(d.sections)
	panels, rest := first(d.panels, briefCharts, options.All)
	for _, one := range panels {
		shown := pagePanel{Name: one.name, Summary: words.Sentence(one.summary), Sections: tables(one.sections), Notes: one.notes}
		shown.Figures, shown.HeatMaps = one.draw()
		p.Panels = append(p.Panels, shown)
	}
	if d.maps != nil {
		p.Maps, rest = d.maps(options.All)
	}
	p.Uncharted += rest
	return layout.Execute(out, p)
}
