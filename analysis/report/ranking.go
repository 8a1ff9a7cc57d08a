package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// briefRankings is how many series a short report of a ranking shows.
const briefRankings = 12

// WriteRanking renders a ranking, in any format of a comparison. It writes nothing if rendering fails.
func WriteRanking(w io.Writer, r *model.Ranking, options Options) error {
	err := options.Validate()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	switch cmp.Or(options.Format, "text") {
	case "text":
		writeRankingText(&out, rankingDigestOf(r, options.All), options)
	case "markdown":
		writeRankingMarkdown(&out, rankingDigestOf(r, options.All), options)
	case "html":
		err = writeRankingHTML(&out, rankingDigestOf(r, options.All), options)
	case "junit":
		err = writeRankingJUnit(&out, rankingDigestOf(r, true))
	case "csv":
		err = writeRankingCSV(&out, r)
	case "json":
		err = json.NewEncoder(&out).Encode(struct {
			*model.Ranking
			Link string `json:"link,omitempty"`
		}{r, options.Link})
	}
	if err == nil {
		_, err = out.WriteTo(w)
	}
	return err
}

// rankingDigest is what the report of a ranking says, whatever its format.
type rankingDigest struct {
	headline string
	series   []rankedSeries
	// sections hold what could not be ranked.
	sections []section
	facts    []fact
	notes    []string
}

type rankedSeries struct {
	*model.SeriesRanking
	name, summary string
	sections      []section
	notes         []string
}

func rankingDigestOf(r *model.Ranking, all bool) *rankingDigest {
	d := &rankingDigest{headline: words.Ranking(r), notes: r.Notes}
	var common setting
	for i, s := range r.Series {
		own := setting{s.System, s.Params, s.Labels, s.Stack}
		if i == 0 {
			common = own
		}
		common = common.shared(own, true)
	}
	for i := range r.Series {
		s := &r.Series[i]
		one := rankedSeries{
			SeriesRanking: s, summary: words.SeriesRanking(s), notes: slices.Concat(words.Gaps(s), s.Notes),
			name: titled(&model.SeriesComparison{Series: s.Series}, setting{s.System, s.Params, s.Labels, s.Stack}.without(common)),
		}
		one.sections = withRows(bandSection(s, all), tuningSection(r, s), standingSection(s))
		d.series = append(d.series, one)
	}
	d.sections = withRows(candidateCells("Failing", bad, r.Failed, common), candidateCells("Not ranked", doubtful, r.Unranked, common))
	var keys []string
	for _, key := range r.By {
		keys = append(keys, words.Key(key))
	}
	d.facts = slices.DeleteFunc([]fact{
		{"Ranked", qualified(words.Count(len(r.Candidates), "candidate", "candidates"), strings.Join(keys, " × "))},
		{"All", common.String()},
		{"Test", fmt.Sprintf("threshold %g%%, alpha %g for the whole ranking", r.ThresholdPct, r.Alpha)},
	}, func(f fact) bool { return f.Value == "" })
	return d
}

func withRows(sections ...section) []section {
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.Rows) == 0 })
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
	table := section{Title: "Best at each size", Tone: neutral, brief: 30, Columns: []string{"Sizes", "Best", "Cannot be told from it", "Next"}}
	for _, band := range s.Bands {
		ties := words.Ties(band)
		tied := prefixed("or ", words.Names(ties, 4))
		switch {
		case band.Untested:
			tied = "untested"
		case all:
			tied = prefixed("or ", strings.Join(ties, ", "))
		case len(ties) > 2 && len(band.Best) == len(s.Standings):
			tied = "or any other"
		}
		table.Rows = append(table.Rows, row{cells: []string{sizesOf(s.Axis, band.From, band.To), band.Leader, tied, prefixed("then ", words.RunnerUp(s, band))}})
	}
	return table.sorted()
}

func tuningSection(r *model.Ranking, s *model.SeriesRanking) section {
	table := section{Title: "Tuning table", Tone: neutral, brief: 30, Columns: []string{"Sizes", "Use"}}
	for _, choice := range words.Tuning(r, s) {
		table.Rows = append(table.Rows, row{cells: []string{sizesOf(s.Axis, choice.From, choice.To), choice.Candidate}})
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
		table.Rows = append(table.Rows, row{cells: cells})
	}
	return table.sorted()
}

func candidateCells(title string, tone tone, cells []model.CandidateCell, common setting) section {
	table := section{Title: title, Tone: tone, brief: 30, Columns: []string{"Candidate", "What", "Why"}}
	for _, cell := range cells {
		what := cmp.Or(qualified(cell.Benchmark, cellSetting(cell.Cell).without(common).String()), "a launch")
		table.Rows = append(table.Rows, row{cells: []string{cell.Candidate, what, cell.Reason}})
	}
	return table
}
