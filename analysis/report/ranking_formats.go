package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

func writeRankingText(out *bytes.Buffer, d *rankingDigest, options Options) {
	paint := func(t tone, text string) string {
		if options.Color {
			return "\x1b[" + colors[t] + "m" + text + "\x1b[0m"
		}
		return text
	}
	shorten := func(text string, most int) string {
		if options.All {
			return words.Printable(text)
		}
		return words.Clip(text, most)
	}
	table := func(title string, s section) {
		fmt.Fprintf(out, "\n%s\n", paint(s.Tone, title))
		rows, rest := first(s.Rows, s.brief, options.All)
		cells := make([][]string, len(rows))
		for i, r := range rows {
			for _, cell := range r.cells {
				cells[i] = append(cells[i], shorten(cell, cellWidth))
			}
		}
		writeAligned(out, cells)
		writeRest(out, rest)
	}
	notes := func(notes []string) {
		if len(notes) > 0 {
			out.WriteByte('\n')
		}
		for _, note := range notes {
			writeWrapped(out, "  - ", shorten(note, noteLength))
		}
	}
	fmt.Fprintf(out, "%s: %s\n", paint(neutral, "Ranking"), d.headline)
	series, rest := first(d.series, briefRankings, options.All)
	for _, one := range series {
		for _, s := range one.sections {
			table(shorten(one.name, cellWidth)+": "+strings.ToLower(s.Title), s)
		}
		notes(one.notes)
	}
	if rest > 0 {
		fmt.Fprintf(out, "\nAnd %s more series; --all lists them.\n", words.Number(rest))
	}
	for _, s := range d.sections {
		table(s.Title, s)
	}
	if len(d.notes) > 0 {
		fmt.Fprintf(out, "\n%s", paint(neutral, "Notes"))
	}
	notes(d.notes)
	out.WriteByte('\n')
	for _, f := range d.facts {
		writeWrapped(out, fmt.Sprintf("%-9s", f.Name), shorten(f.Value, noteLength/2))
	}
	if options.Link != "" {
		fmt.Fprintf(out, "%-9s%s\n", "Charts", words.Printable(options.Link))
	}
}

func writeRankingMarkdown(out *bytes.Buffer, d *rankingDigest, options Options) {
	part := func(sections []section, notes []string) string {
		var text strings.Builder
		for _, s := range sections {
			fmt.Fprintf(&text, "\n**%s**\n\n| %s |\n|%s\n", s.Title, strings.Join(s.Columns, " | "), strings.Repeat(" --- |", len(s.Columns)))
			rows, rest := first(s.Rows, s.brief, options.All)
			for _, r := range rows {
				for _, cell := range r.cells {
					text.WriteString("| " + prose(words.Clip(cell, cellWidth)) + " ")
				}
				text.WriteString("|\n")
			}
			if rest > 0 {
				fmt.Fprintf(&text, "\nAnd %s more.\n", words.Number(rest))
			}
		}
		text.WriteByte('\n')
		for _, note := range notes {
			fmt.Fprintf(&text, "- **Note:** %s\n", prose(words.Clip(note, noteLength)))
		}
		return text.String()
	}
	end := part(d.sections, d.notes)
	for _, f := range d.facts {
		end += fmt.Sprintf("- **%s:** %s\n", f.Name, prose(words.Clip(f.Value, noteLength)))
	}
	if link := linkEscaper.Replace(words.Printable(options.Link)); link != "" && len(link) < commentBytes/10 {
		end += fmt.Sprintf("\n[See the charts](%s)\n", link)
	}
	fmt.Fprintf(out, "### Ranking: %s\n", prose(d.headline))
	for i, one := range d.series {
		text := "\n#### " + code(words.Clip(one.name, cellWidth)) + "\n" + part(one.sections, one.notes)
		if !options.All && (i == briefRankings || out.Len()+len(text)+len(end) > commentBytes) {
			fmt.Fprintf(out, "\n%s more series are left out, to fit a comment.\n", words.Number(len(d.series)-i))
			break
		}
		out.WriteString(text)
	}
	out.WriteString(end)
}

// writeRankingJUnit makes a test of each series. A ranking has no verdict, so none fails.
func writeRankingJUnit(out *bytes.Buffer, d *rankingDigest) error {
	suite := junitSuite{junitCounts: junitCounts{Name: "benchline"}}
	add := func(class, name string, part rankingDigest) {
		var text bytes.Buffer
		writeRankingText(&text, &part, Options{All: true})
		suite.Tests++
		suite.Cases = append(suite.Cases, junitCase{Class: words.Printable(words.Join(".", "benchline", class)), Name: words.Printable(name), Output: text.String()})
	}
	add("", "ranking", rankingDigest{headline: d.headline, sections: d.sections, facts: d.facts, notes: d.notes})
	for _, one := range d.series {
		add(one.Benchmark, one.name, rankingDigest{headline: words.Sentence(one.summary), series: []rankedSeries{one}})
	}
	out.WriteString(xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	err := encoder.Encode(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}{junitCounts: suite.junitCounts, Suite: suite})
	out.WriteByte('\n')
	return err
}

var rankingColumns = []string{"system", "benchmark", "params", "labels", "stack", "metric", "unit", "axis", "candidate", "standing", "size", "median", "behind_pct", "launches"}

// writeRankingCSV gives a row to each candidate at each size, and to each that is absent, unranked or failing.
func writeRankingCSV(out io.Writer, r *model.Ranking) error {
	rows := [][]string{rankingColumns}
	add := func(setting []string, candidate, standing string, numbers ...string) {
		row := slices.Concat(setting, make([]string, 8-len(setting)), []string{candidate, standing})
		for i, text := range row {
			row[i] = words.SpreadsheetText(text)
		}
		row = append(row, numbers...)
		rows = append(rows, append(row, make([]string, len(rankingColumns)-len(row))...))
	}
	for _, s := range r.Series {
		setting := []string{s.System, s.Benchmark, model.DescribeSettings(s.Params), model.DescribeSettings(s.Labels), model.DescribeSettings(s.Stack), s.Metric, s.Unit, s.Axis.Title()}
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
			add([]string{cell.System, cell.Benchmark, model.DescribeSettings(cell.Params), model.DescribeSettings(cell.Labels)}, cell.Candidate, []string{"failed", "unranked"}[i])
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}
