package report

import (
	_ "embed"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"

	"benchline/internal/model"
	"benchline/internal/words"
)

//go:embed listing.html
var listingTemplate string

type listingPage struct {
	Kind, Headline, Link string
	Cards                []listingCard
	Uncharted            int
	Tables               []listingTable
	Facts                []fact
	Notes                []string
}

type listingTable struct {
	section
	Lines [][]string
	Rest  int
}

type listingCard struct {
	Name, Summary string
	Figures       []figure
	HeatMaps      []heatMap
	Tables        []listingTable
	Notes         []string
}

type figure struct {
	Title  string
	Chart  *chart
	Legend []legendEntry
}

type heatMap struct {
	Caption string
	Columns []string
	Rows    []heatRow
}

type legendEntry struct{ Name, Side string }

type heatRow struct {
	Name  string
	Cells []heatCell
}

type heatCell struct{ Text, Class, Title string }

func writeListingHTML(out io.Writer, d *listing, options Options) error {
	// The comparison's page is parsed for its style.
	layout, err := template.New("report").Funcs(template.FuncMap{"text": words.Printable, "number": words.Number}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	if layout, err = layout.New("listing").Parse(listingTemplate); err != nil {
		return err
	}
	tables := func(sections []section) (all []listingTable) {
		for _, s := range sections {
			rows, rest := first(s.Rows, briefRows, options.All)
			table := listingTable{section: s, Rest: rest}
			for _, r := range rows {
				table.Lines = append(table.Lines, r.cells)
			}
			all = append(all, table)
		}
		return all
	}
	p := listingPage{Kind: d.kind, Headline: d.headline, Link: options.Link, Tables: tables(d.sections), Facts: d.facts, Notes: d.notes}
	var charted []listedSeries
	charted, p.Uncharted = first(d.series, briefCharts, options.All)
	for _, one := range charted {
		card := listingCard{Name: one.name, Summary: words.Sentence(one.summary), Tables: tables(one.sections), Notes: one.notes}
		card.Figures, card.HeatMaps = one.draw()
		p.Cards = append(p.Cards, card)
	}
	return layout.Execute(out, p)
}

// overlayOf draws each candidate as a comparison draws a side. Only the featured ones have a colour and a ribbon.
func overlayOf(series model.Series, points []model.RankedPoint, names, featured []string) figure {
	frame := &model.SeriesComparison{Series: series}
	for _, point := range points {
		if len(point.Medians) == 0 {
			continue
		}
		low, high := math.Inf(1), math.Inf(-1)
		for _, median := range point.Medians {
			low, high = min(low, median), max(high, median)
		}
		frame.Points = append(frame.Points, model.ComparedPoint{Size: point.Size, Base: &low, Head: &high})
	}
	c := chartOf(frame)
	if c == nil {
		return figure{}
	}
	x := sizeScale(frame)
	y, _ := valueScale(frame)
	c.Lines = nil
	for _, name := range slices.Backward(names) {
		own := &model.SeriesComparison{Series: series}
		for _, point := range points {
			compared := model.ComparedPoint{Size: point.Size}
			if median, has := point.Medians[name]; has {
				compared.Head = &median
			}
			if spread, has := point.Spreads[name]; has {
				compared.HeadSpread = &spread
			}
			own.Points = append(own.Points, compared)
		}
		l := lineOf(own, name, x, y, func(p model.ComparedPoint) (*float64, *[2]float64) { return p.Head, p.HeadSpread })
		if place := slices.Index(featured, name); place >= 0 {
			l.Side = "line" + strconv.Itoa(place)
			c.Lines = append(c.Lines, l)
		} else {
			c.Lines = slices.Insert(c.Lines, 0, line{Side: "other", Path: l.Path})
		}
	}
	var legend []legendEntry
	for place, name := range featured {
		legend = append(legend, legendEntry{name, "line" + strconv.Itoa(place)})
	}
	if rest := len(names) - len(featured); rest > 0 {
		legend = append(legend, legendEntry{words.Count(rest, "other", "others"), "other"})
	}
	return figure{Chart: c, Legend: legend}
}
