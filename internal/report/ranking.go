package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// WriteRanking renders a ranking, in any format of a comparison. It writes nothing if rendering fails.
func WriteRanking(w io.Writer, r *model.Ranking, options Options) error {
	d := &digest{Comparison: &model.Comparison{}, title: "Ranking", headline: words.Ranking(r), notes: r.Notes}
	d.records = func() [][]string { return rankingRecords(r) }
	d.result = struct {
		*model.Ranking
		link
	}{r, link{options.Link}}
	var settings []setting
	for _, s := range r.Series {
		settings = append(settings, setting{s.System, s.Params, s.Labels, s.Stack})
	}
	common := commonSetting(settings)
	for i := range r.Series {
		s := &r.Series[i]
		d.panels = append(d.panels, panel{
			benchmark: s.Benchmark, name: titled(&model.SeriesComparison{Series: s.Series}, settings[i].without(common)),
			summary: words.SeriesRanking(s), notes: slices.Concat(words.Gaps(s), s.Notes),
			sections: withRows(bandSection(s, options.All), tuningSection(r, s), standingSection(s)),
			draw: func() ([]figure, []heatMap) {
				var names []string
				for _, standing := range s.Standings {
					names = append(names, standing.Candidate)
				}
				return []figure{overlayOf(s.Series, s.Points, names, words.Featured(s))}, []heatMap{rankingHeatMap(s)}
			},
		})
	}
	d.sections = withRows(candidateCells("Failing", bad, r.Failed, common), candidateCells("Not ranked", doubtful, r.Unranked, common))
	var keys []string
	for _, key := range r.By {
		keys = append(keys, words.Key(key))
	}
	d.facts = withValues([]fact{
		{"Ranked", qualified(words.Count(len(r.Candidates), "candidate", "candidates"), strings.Join(keys, " × "))},
		{"All", common.String()},
		{"Test", fmt.Sprintf("threshold %g%%, alpha %g for the whole ranking", r.ThresholdPct, r.Alpha)},
	}...)
	return d.write(w, options)
}

// sizesOf is words.Sizes, for a place that cannot be empty.
func sizesOf(axis *model.Axis, from, to model.Size) string {
	return cmp.Or(words.Sizes(axis, from, to), "no size")
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func bandSection(s *model.SeriesRanking, all bool) section {
	table := section{Title: "Best at each size", Tone: neutral, brief: 30, Wraps: true, Columns: []string{"Sizes", "Best", "Cannot be told from it", "Next"}}
	for _, band := range s.Bands {
		ties := words.Ties(band)
		tied := prefixed("or ", words.Names(ties, 2))
		switch {
		case band.Untested:
			tied = "untested"
		case all:
			tied = prefixed("or ", strings.Join(ties, ", "))
		case len(ties) > 2 && len(band.Best) == len(s.Standings):
			tied = "or any other"
		}
		table.add(sizesOf(s.Axis, band.From, band.To), band.Leader, tied, prefixed("then ", words.RunnerUp(s, band)))
	}
	return table.sorted()
}

func tuningSection(r *model.Ranking, s *model.SeriesRanking) section {
	table := section{Title: "Tuning table", Tone: neutral, brief: 30, Columns: []string{"Sizes", "Use"}}
	for _, choice := range words.Tuning(r, s) {
		table.add(sizesOf(s.Axis, choice.From, choice.To), choice.Candidate)
	}
	return table
}

func standingSection(s *model.SeriesRanking) section {
	table := section{Title: "Against the best", Tone: neutral, brief: 30, Columns: []string{"Candidate", "Among the best", "On average", "At worst", "Launches"}}
	for _, standing := range s.Standings {
		cells := []string{standing.Candidate, words.BestAt(s, standing), "", "", words.Count(standing.Launches, "launch", "launches")}
		if standing.BehindPct != 0 {
			cells[2] = words.Behind(&s.Series, standing.BehindPct)
		}
		if len(s.Points) > 1 {
			cells[3] = prefixed("up to ", words.Furthest(s, standing.Candidate))
		}
		table.add(cells...)
	}
	return table.sorted()
}

func candidateCells(title string, tone tone, cells []model.CandidateCell, common setting) section {
	table := section{Title: title, Tone: tone, brief: 30, Columns: []string{"Candidate", "What", "Why"}}
	for _, cell := range cells {
		what := cmp.Or(qualified(cell.Benchmark, cellSetting(cell.Cell).without(common).String()), "a launch")
		table.add(cell.Candidate, what, cell.Reason)
	}
	return table
}

// rankingHeatMap shows each candidate against the best at each size.
func rankingHeatMap(s *model.SeriesRanking) heatMap {
	heat := heatMap{Caption: "Each against the best median (●). Blue cannot be told from the best, and orange is shown to be worse. The rest take more launches to tell."}
	points := model.Spread(s.Points, briefPoints)
	for _, point := range points {
		heat.Columns = append(heat.Columns, s.Axis.Format(point.Size))
	}
	for _, standing := range s.Standings {
		row := heatRow{Name: standing.Candidate}
		for _, point := range points {
			class, text, title := words.RankedCell(s, standing, point)
			row.Cells = append(row.Cells, heatCell{text, class, title})
		}
		heat.Rows = append(heat.Rows, row)
	}
	return heat
}

var rankingColumns = []string{"system", "benchmark", "params", "labels", "stack", "metric", "unit", "axis", "candidate", "standing", "size", "median", "behind_pct", "launches"}

// rankingRecords gives a row to each candidate at each size, and to each that is absent, unranked or failing.
func rankingRecords(r *model.Ranking) [][]string {
	rows := [][]string{slices.Concat(rankingColumns, []string{"by", "threshold_pct", "alpha", "notes"})}
	context := []string{words.SpreadsheetText(strings.Join(r.By, ", ")), digits(&r.ThresholdPct), strconv.FormatFloat(r.Alpha, 'g', -1, 64)}
	notes := pendingNotes(r.Notes)
	add := func(setting []string, candidate, standing string, numbers ...string) {
		row := slices.Concat(setting, []string{words.SpreadsheetText(candidate), standing}, numbers)
		rows = append(rows, slices.Concat(row, make([]string, len(rankingColumns)-len(row)), context, []string{notes.take()}))
	}
	for _, s := range r.Series {
		setting := seriesCells(&s.Series, s.Stack)
		notes = slices.Concat(notes, s.Notes)
		for _, standing := range s.Standings {
			name := standing.Candidate
			for _, point := range s.Points {
				median, has := point.Medians[name]
				state, behind := "worse", ""
				switch {
				case !has:
					add(setting, name, "missing", point.Size.Number())
					continue
				case standing.Untested:
					state = "untested"
				case slices.Contains(point.Best, name):
					state = "best"
				}
				if pct, known := point.BehindPct[name]; known {
					behind = digits(&pct)
				}
				add(setting, name, state, point.Size.Number(), digits(&median), behind, strconv.Itoa(standing.Launches))
			}
		}
		for _, name := range s.Absent {
			add(setting, name, "missing")
		}
	}
	for i, cells := range [][]model.CandidateCell{r.Failed, r.Unranked} {
		for _, cell := range cells {
			series := model.Series{System: cell.System, Benchmark: cell.Benchmark, Params: cell.Params, Labels: cell.Labels}
			add(seriesCells(&series, nil), cell.Candidate, []string{"failed", "unranked"}[i])
		}
	}
	return rows
}
