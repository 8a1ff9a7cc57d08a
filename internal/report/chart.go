package report

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// The plot area within the template's 520 × 290 view box.
const (
	plotLeft, plotRight = 58.0, 504.0
	plotTop, plotBottom = 26.0, 246.0
	// Past this many sizes, dots would hide the line.
	mostDots = 64
	// The list below a chart has the explanations past this many.
	mostRules = 3
	// A lone size shows its sides this far to the left and right of it.
	apart = 44.0
)

// chart is the geometry of one series' SVG. The template draws it.
type chart struct {
	Left, Right, Top, Bottom, Height float64
	XTitle, YTitle                   string
	XTicks, YTicks                   []tick
	Bands                            []shade
	Lines                            []line
	Floors                           []dot
	// Rules stand where the libraries' choices part, and Captions below the plot say how.
	Rules      []float64
	Captions   []tick
	ViewHeight float64
}

type tick struct {
	At    float64
	Label string
}

type shade struct {
	X, Width float64
	Tone     tone
	Title    string
}

type line struct {
	Side, Path, Spread string
	Dots               []dot
}

type dot struct {
	X, Y  float64
	Title string
}

// scale maps values to coordinates.
type scale struct {
	low, high, from, to float64
	log                 bool
}

func (s scale) at(value float64) float64 {
	low, high := s.low, s.high
	if s.log {
		// A size of zero has a place of its own at the left end.
		value, low, high = math.Log(max(value, low)), math.Log(low), math.Log(high)
	}
	share := (value - low) / (high - low)
	if math.IsNaN(share) || math.IsInf(share, 0) {
		share = 0.5
	}
	return math.Round((s.from+share*(s.to-s.from))*10) / 10
}

func chartOf(s *model.SeriesComparison) *chart {
	y, ok := valueScale(s)
	if !ok {
		return nil
	}
	x := sizeScale(s)
	c := &chart{
		Left: plotLeft, Right: plotRight, Top: plotTop, Bottom: plotBottom, Height: plotBottom - plotTop, ViewHeight: 290,
		YTitle: qualified(s.Metric, words.Unit(s.Unit)) + ", " + string(s.Better) + " is better",
		YTicks: valueTicks(y),
	}
	if s.Points[len(s.Points)-1].Size >= 0 {
		c.XTitle, c.XTicks = s.Axis.Title(), sizeTicks(s, x)
	}
	margin := min(12, (plotRight-plotLeft)/float64(2*len(s.Points)))
	if len(s.Points) == 1 {
		margin = 2 * apart
	}
	for _, band := range s.Bands {
		from, to := x.at(float64(band.From))-margin, x.at(float64(band.To))+margin
		c.Bands = append(c.Bands, shade{math.Round(from), max(1, math.Round(to-from)), bandTone(band), words.ExplainedBand(&s.Series, band)})
	}
	for _, band := range model.RankBands(s.Better, s.Bands) {
		for _, e := range band.Explanations {
			if len(c.Rules) < mostRules {
				c.explain(x.at(float64(e.From))-margin, words.Explanation(s.Axis, e))
			}
		}
	}
	for _, floor := range s.MissedFloors {
		c.Floors = append(c.Floors, dot{x.at(float64(floor.Size)), y.at(floor.Limit), "floor: " + words.Value(floor.Limit, s.Unit)})
	}
	c.Lines = []line{
		lineOf(s, "base", x, y, func(p model.ComparedPoint) (*float64, *[2]float64) { return p.Base, p.BaseSpread }),
		lineOf(s, "head", x, y, func(p model.ComparedPoint) (*float64, *[2]float64) { return p.Head, p.HeadSpread }),
	}
	return c
}

func (c *chart) explain(at float64, text string) {
	const lineHeight, lineLength = 15, 76
	c.Rules = append(c.Rules, math.Round(at))
	for _, line := range regexp.MustCompile(fmt.Sprintf(`\S.{0,%d}( |$)|\S+`, lineLength)).FindAllString("┊ "+words.Clip(text, 3*lineLength), -1) {
		c.ViewHeight += lineHeight
		c.Captions = append(c.Captions, tick{c.ViewHeight - 4, strings.TrimSpace(line)})
	}
}

// lineOf breaks the line at a size that the side lacks, so as not to invent a value there.
func lineOf(s *model.SeriesComparison, side string, x, y scale, pick func(model.ComparedPoint) (*float64, *[2]float64)) line {
	l := line{Side: side}
	var path, spread strings.Builder
	var upper, lower []string
	closeSpread := func() {
		if len(upper) > 0 {
			slices.Reverse(lower)
			spread.WriteString("M" + strings.Join(append(upper, lower...), "L") + "Z")
		}
		upper, lower = nil, nil
	}
	pen := "M"
	for _, point := range s.Points {
		value, quartiles := pick(point)
		if value == nil {
			closeSpread()
			pen = "M"
			continue
		}
		at := x.at(float64(point.Size))
		places := []float64{at}
		if len(s.Points) == 1 {
			at += map[string]float64{"base": -apart, "head": apart}[side]
			places = []float64{at - apart/2, at + apart/2}
		}
		for _, place := range places {
			fmt.Fprintf(&path, "%s%g %g", pen, place, y.at(*value))
			if pen = "L"; quartiles != nil {
				lower = append(lower, fmt.Sprintf("%g %g", place, y.at(quartiles[0])))
				upper = append(upper, fmt.Sprintf("%g %g", place, y.at(quartiles[1])))
			}
		}
		if len(s.Points) <= mostDots {
			title := words.Join(" ", side+":", words.Value(*value, s.Unit), words.Sizes(s.Axis, point.Size, point.Size))
			l.Dots = append(l.Dots, dot{at, y.at(*value), title})
		}
	}
	closeSpread()
	l.Path, l.Spread = path.String(), spread.String()
	return l
}

func sizeScale(s *model.SeriesComparison) scale {
	x := scale{low: float64(s.Points[0].Size), high: float64(s.Points[len(s.Points)-1].Size), from: plotLeft + 12, to: plotRight - 12}
	positive := slices.IndexFunc(s.Points, func(p model.ComparedPoint) bool { return p.Size > 0 })
	if x.log = positive >= 0 && (s.Axis == nil || s.Axis.Scale == "log"); x.log && positive > 0 {
		x.low = float64(s.Points[positive].Size) / 2
	}
	return x
}

// sizeTicks labels measured sizes, as many as fit.
func sizeTicks(s *model.SeriesComparison, x scale) []tick {
	var ticks []tick
	for _, point := range s.Points {
		if at := x.at(float64(point.Size)); point.Size >= 0 && (ticks == nil || at-ticks[len(ticks)-1].At >= 54) {
			label := point.Size.String()
			if s.Axis != nil {
				label = point.Size.Number()
			}
			ticks = append(ticks, tick{at, label})
		}
	}
	return ticks
}

// valueScale is logarithmic where values span a decade, and otherwise starts
// from zero, so that noise never looks like a cliff.
func valueScale(s *model.SeriesComparison) (scale, bool) {
	var values []float64
	for _, point := range s.Points {
		for _, value := range []*float64{point.Base, point.Head} {
			if value != nil {
				values = append(values, *value)
			}
		}
		for _, spread := range []*[2]float64{point.BaseSpread, point.HeadSpread} {
			if spread != nil {
				values = append(values, spread[:]...)
			}
		}
	}
	if len(values) == 0 {
		return scale{}, false
	}
	for _, floor := range s.MissedFloors {
		values = append(values, floor.Limit)
	}
	low, high := slices.Min(values), slices.Max(values)
	if low > 0 && high > 10*low {
		return scale{low / 1.25, high * 1.25, plotBottom, plotTop, true}, true
	}
	if low == 0 && high == 0 {
		high = 1
	}
	return scale{min(0, low*1.1), max(0, high*1.1), plotBottom, plotTop, false}, true
}

func valueTicks(y scale) []tick {
	var values []float64
	if y.log {
		from, to := math.Floor(math.Log10(y.low)), min(math.Ceil(math.Log10(y.high)), 308)
		for power := from; power <= to; power += math.Ceil((to - from) / 8) {
			decade := math.Pow(10, power)
			if values = append(values, decade); y.high/y.low < 300 {
				values = append(values, 2*decade, 5*decade)
			}
		}
	} else {
		step := math.Pow(10, math.Floor(math.Log10((y.high-y.low)/6)))
		for _, factor := range []float64{2, 2.5, 2} {
			if (y.high-y.low)/step > 6 {
				step *= factor
			}
		}
		for i := range 7 {
			values = append(values, (math.Ceil(y.low/step)+float64(i))*step)
		}
	}
	var ticks []tick
	for _, value := range values {
		if value >= y.low && value <= y.high {
			ticks = append(ticks, tick{y.at(value), tickLabel(value)})
		}
	}
	return ticks
}

func tickLabel(value float64) string {
	switch size := math.Abs(value); {
	case size >= 1e9 && size < 1e12:
		return words.Value(value/1e9, "") + "G"
	case size >= 1e6 && size < 1e9:
		return words.Value(value/1e6, "") + "M"
	case size >= 1e12:
		return fmt.Sprintf("%.2g", value)
	}
	return words.Value(value, "")
}
