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

//go:embed ranking.html
var rankingTemplate string

type rankingPage struct {
	Headline, Link string
	Cards          []rankingCard
	Uncharted      int
	Tables         []rankingTable
	Facts          []fact
	Notes          []string
}

type rankingTable struct {
	section
	Lines [][]string
	Rest  int
}

type rankingCard struct {
	Name, Summary string
	Chart         *chart
	Legend        []legendEntry
	// Sizes head the heat map, which has a row for each candidate.
	Sizes  []string
	Heat   []heatRow
	Tables []rankingTable
	Notes  []string
}

type legendEntry struct{ Name, Side string }

type heatRow struct {
	Name  string
	Cells []heatCell
}

type heatCell struct{ Text, Class, Title string }

func writeRankingHTML(out io.Writer, d *rankingDigest, options Options) error {
	// The comparison's page is parsed for its style.
	layout, err := template.New("report").Funcs(template.FuncMap{"text": words.Printable, "number": words.Number}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	if layout, err = layout.New("ranking").Parse(rankingTemplate); err != nil {
		return err
	}
	tables := func(sections []section) (all []rankingTable) {
		for _, s := range sections {
			rows, rest := first(s.Rows, briefRows, options.All)
			table := rankingTable{section: s, Rest: rest}
			for _, r := range rows {
				table.Lines = append(table.Lines, r.cells)
			}
			all = append(all, table)
		}
		return all
	}
	p := rankingPage{Headline: d.headline, Link: options.Link, Tables: tables(d.sections), Facts: d.facts, Notes: d.notes}
	var charted []rankedSeries
	charted, p.Uncharted = first(d.series, briefCharts, options.All)
	for _, one := range charted {
		card := rankingCard{Name: one.name, Summary: words.Sentence(one.summary), Tables: tables(one.sections), Notes: one.notes}
		card.Chart, card.Legend = overlayOf(one.SeriesRanking)
		card.Sizes, card.Heat = heatOf(one.SeriesRanking)
		p.Cards = append(p.Cards, card)
	}
	return layout.Execute(out, p)
}

// overlayOf draws each candidate as a comparison draws a side. Only the featured ones have a colour and a ribbon.
func overlayOf(s *model.SeriesRanking) (*chart, []legendEntry) {
	frame := &model.SeriesComparison{Series: s.Series}
	for _, point := range s.Points {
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
		return nil, nil
	}
	x, featured := sizeScale(frame), words.Featured(s)
	y, _ := valueScale(frame)
	c.Lines = nil
	for _, standing := range slices.Backward(s.Standings) {
		name, own := standing.Candidate, &model.SeriesComparison{Series: s.Series}
		for _, point := range s.Points {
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
	if rest := len(s.Standings) - len(featured); rest > 0 {
		legend = append(legend, legendEntry{words.Count(rest, "other", "others"), "other"})
	}
	return c, legend
}

// heatOf shows each candidate against the best at each size.
func heatOf(s *model.SeriesRanking) (sizes []string, rows []heatRow) {
	var points []model.RankedPoint
	for at := 0; at < len(s.Points); at += 1 + (len(s.Points)-1)/briefPoints {
		points, sizes = append(points, s.Points[at]), append(sizes, s.Axis.Format(s.Points[at].Size))
	}
	for _, standing := range s.Standings {
		row := heatRow{Name: standing.Candidate}
		for i, point := range points {
			pct, has := point.BehindPct[row.Name]
			cell := heatCell{Text: "–", Title: "no value"}
			if has {
				cell.Text, cell.Class = words.HeatCell(s, standing, point)
				cell.Title = words.Value(point.Medians[row.Name], s.Unit) + ", " + words.Behind(&s.Series, pct)
			}
			cell.Title = sizes[i] + ": " + cell.Title
			row.Cells = append(row.Cells, cell)
		}
		rows = append(rows, row)
	}
	return sizes, rows
}
