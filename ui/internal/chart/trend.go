package chart

import (
	"math"
	"slices"
	"time"

	"benchline/internal/model"
	"benchline/internal/site/query"
	"benchline/internal/words"
)

const (
	// tickLength is the room for a version's name on an axis.
	tickLength = 18
	// maxVersionMarks is how many first runs of versions a chart by time can show apart.
	maxVersionMarks = 60
	// markPlaces is how many marks fit side by side before their lines touch.
	markPlaces = 200
)

// A version's launches are spread over a share of its width, but no more than a share of the chart's.
const versionShare, chartShare = 0.44, 0.06

// History is a trend with what is drawn on it.
type History struct {
	*query.Trend
	Changes []query.ShownChange
	Palette Palette
}

// Plot draws a line for each of the trend's launch sizes, or returns nil if there is nothing to draw.
func (h History) Plot(log bool, runLink func(id string) string) *Plot {
	if len(h.Steps) == 0 {
		return nil
	}
	plot := &Plot{Title: "Trend of " + h.Series.Title(), Steps: h.steps(), Lines: []Line{}, Zoom: true}
	plot.X = h.axis(plot.Steps)
	places := h.launchPlaces()
	for _, launch := range h.Launches {
		caption := words.Join(" · ", Minute(launch.Time), words.Stack(launch.Stack))
		plot.Runs = append(plot.Runs, Run{runLink(launch.Run), caption})
	}
	for n, size := range h.LaunchSizes {
		line := h.line(size, h.Palette.Tone(size))
		for i, launch := range h.Launches {
			if value := launch.Values[n]; value != nil {
				line.Launches = append(line.Launches, [3]float64{places[i], *value, float64(i)})
			}
		}
		plot.Lines = append(plot.Lines, line)
	}
	plot.Y = valueAxis(&h.Series, plot.Lines, log)
	h.mark(plot)
	return plot
}

// ShowSilence carries a plot by time on from the last launch to now.
func (p *Plot) ShowSilence(since, now time.Time) {
	p.X.Max = max(p.X.Max, seconds(now))
	p.Mark(since, "silent from here")
}

// Mark points out when something went wrong, on a plot by time.
func (p *Plot) Mark(since time.Time, label string) {
	p.Marks = append(p.Marks, Mark{seconds(since), label, string(model.Worse)})
}

func (h History) byTime() bool { return h.By == query.ByTime }

func (h History) line(size model.Size, tone string) Line {
	line := Line{Name: sizeName(&h.Series, size), Tone: tone}
	i, found := slices.BinarySearch(h.Sizes, size)
	for _, step := range h.Steps {
		switch {
		case !found:
			line.add(nil, nil, nil)
		case step.Launches == 1:
			line.add(step.Median[i], nil, nil)
		default:
			line.add(step.Median[i], step.Low[i], step.High[i])
		}
	}
	return line
}

func (h History) steps() []Step {
	steps := make([]Step, len(h.Steps))
	ticks := h.ticks()
	for i, step := range h.Steps {
		steps[i] = Step{At: float64(i), Label: step.Version, Key: step.Version}
		if ticks[i] != step.Version {
			steps[i].Tick = ticks[i]
		}
		if h.byTime() {
			steps[i] = Step{At: middle(step), Label: period(step.First, step.Last)}
		}
	}
	return steps
}

// ticks are the steps' versions, cut down to what tells them apart.
func (h History) ticks() []string {
	versions := make([]string, len(h.Steps))
	for i, step := range h.Steps {
		versions[i] = step.Version
	}
	return words.Distinguish(versions, tickLength)
}

func (h History) axis(steps []Step) XAxis {
	if !h.byTime() {
		return stepAxis(words.Component(h.By)+" version", steps)
	}
	first, last := seconds(h.Steps[0].First), seconds(h.Steps[len(h.Steps)-1].Last)
	margin := max((last-first)/50, 5)
	return XAxis{Title: "time (UTC)", Time: true, Min: first - margin, Max: last + margin}
}

// launchPlaces sets a version's launches side by side, in the order that they ran.
func (h History) launchPlaces() []float64 {
	counts, placed := make([]int, len(h.Steps)), make([]int, len(h.Steps))
	for _, launch := range h.Launches {
		counts[launch.Step]++
	}
	places, scatter := make([]float64, len(h.Launches)), min(versionShare, chartShare*float64(len(h.Steps)))
	for i, launch := range h.Launches {
		if places[i] = seconds(launch.Time); !h.byTime() {
			offset := ((float64(placed[launch.Step])+0.5)/float64(counts[launch.Step]) - 0.5) * scatter
			places[i] = math.Round((float64(launch.Step)+offset)*1e4) / 1e4
			placed[launch.Step]++
		}
	}
	return places
}

func (h History) mark(plot *Plot) {
	isOnView := func(at float64) bool { return plot.X.Min < at && at < plot.X.Max }
	var marks []Mark
	for _, change := range h.Changes {
		step := h.stepOf(change.ChangePoint)
		if step < 0 || len(change.Bands) == 0 {
			continue
		}
		band := model.RankBands(h.Series.Better, change.Bands)[0]
		mark := Mark{float64(step) - 0.5, words.Band(&h.Series, band), string(band.Kind)}
		if change.Borrowed {
			mark.Label = words.Join(" ", Direction(band.Kind), words.Sizes(h.Series.Axis, band.From, band.To))
		}
		if h.byTime() {
			mark.At, mark.Label = seconds(change.Time), mark.Label+" · "+cause(change.ChangePoint)
		}
		marks = append(marks, mark)
		if text := words.Explanations(h.Series.Axis, band); text != "" && isOnView(mark.At) && !change.Borrowed {
			plot.Notes = append(plot.Notes, Note{mark.At, plot.Steps[step].At, cause(change.ChangePoint) + ": " + text})
		}
	}
	if h.byTime() && len(h.Marks) <= maxVersionMarks {
		marks = append(marks, h.versionMarks((plot.X.Max-plot.X.Min)/markPlaces)...)
	}
	plot.Marks = slices.DeleteFunc(marks, func(m Mark) bool { return !isOnView(m.At) })
}

// versionMarks shows where versions first ran. Those less than gap apart share a mark, which counts them:
// one's name would seem to stand for all the launches that follow.
func (h History) versionMarks(gap float64) (marks []Mark) {
	count := 0
	for i, mark := range h.Marks {
		if at := seconds(mark.Time); i == 0 || at-seconds(h.Marks[i-1].Time) >= gap {
			count, marks = len(mark.Versions), append(marks, Mark{at, words.NewVersions(mark.Versions), "version"})
		} else {
			count += len(mark.Versions)
			marks[len(marks)-1].Label = words.Number(count) + " new versions"
		}
	}
	return marks
}

// stepOf returns the first step that a change point affects, or -1 if this layout has none.
func (h History) stepOf(change model.ChangePoint) int {
	if h.byTime() && !change.Time.Before(h.Steps[0].First) {
		// A change late in a stretch of time shows in the median of the next.
		step := slices.IndexFunc(h.Steps, func(step query.Step) bool { return !change.Time.After(step.Last) })
		if step >= 0 && step+1 < len(h.Steps) && seconds(change.Time) > middle(h.Steps[step]) {
			step++
		}
		return step
	}
	place := func(version string) int {
		return slices.IndexFunc(h.Steps, func(step query.Step) bool { return step.Version == version })
	}
	for _, version := range change.Versions {
		// A move back to an older version would read as its opposite on an axis of versions.
		if version.Component == h.By && max(place(version.From), 0) < place(version.To) {
			return place(version.To)
		}
	}
	return -1
}

// Direction words a kind of band.
func Direction(kind model.BandKind) string {
	if kind == model.Worse {
		return "worse"
	}
	return "better"
}

// cause names what a change point follows.
func cause(change model.ChangePoint) string {
	if len(change.Versions) == 0 {
		return "no version changed"
	}
	return words.NewVersions(change.Versions)
}

// Minute writes a time as the pages do.
func Minute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

func seconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func middle(step query.Step) float64 { return (seconds(step.First) + seconds(step.Last)) / 2 }

func period(first, last time.Time) string {
	from, to := first.UTC().Format(time.DateOnly), last.UTC().Format(time.DateOnly)
	if from == to {
		return Minute(first)
	}
	return from + " to " + to
}
