package report

import (
	"math"
	"slices"
	"strconv"

	"benchline/internal/model"
	"benchline/internal/words"
)

// briefPanels is how many series a short report shows.
const briefPanels = 12

// panel is one series of a result that has no verdict: a ranking, or scaling.
type panel struct {
	benchmark, name, summary string
	sections                 []section
	notes                    []string
	draw                     func() ([]figure, []heatMap)
}

type figure struct {
	Title  string
	Chart  *chart
	Legend []legendEntry
}

type legendEntry struct{ Name, Side string }

type heatMap struct {
	Caption string
	Columns []string
	Rows    []heatRow
}

type heatRow struct {
	Name  string
	Cells []heatCell
}

type heatCell struct{ Text, Class, Title string }

func commonSetting(settings []setting) (common setting) {
	for i, own := range settings {
		if i == 0 {
			common = own
		}
		common = common.shared(own, true)
	}
	return common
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
