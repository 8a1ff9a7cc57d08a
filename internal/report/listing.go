package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// briefListing is how many series a short report shows.
const briefListing = 12

// listing is what a report with no verdict says, whatever its format: tables for each series, and then the rest.
type listing struct {
	kind, headline string
	series         []listedSeries
	sections       []section
	facts          []fact
	notes          []string
	// headed says that the tables cannot be read without their columns' names.
	headed bool
}

type listedSeries struct {
	benchmark, name, summary string
	sections                 []section
	notes                    []string
	draw                     func() ([]figure, []heatMap)
}

func writeListing(w io.Writer, d *listing, options Options, writeCSV func(io.Writer) error, asJSON any) error {
	err := options.Validate()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	switch cmp.Or(options.Format, "text") {
	case "text":
		writeListingText(&out, d, options)
	case "markdown":
		writeListingMarkdown(&out, d, options)
	case "html":
		err = writeListingHTML(&out, d, options)
	case "junit":
		err = writeListingJUnit(&out, d)
	case "csv":
		err = writeCSV(&out)
	case "json":
		err = json.NewEncoder(&out).Encode(asJSON)
	}
	if err == nil {
		_, err = out.WriteTo(w)
	}
	return err
}

func commonSetting(settings []setting) (common setting) {
	for i, own := range settings {
		if i == 0 {
			common = own
		}
		common = common.shared(own, true)
	}
	return common
}

// settingCells begin a row of a spreadsheet.
func settingCells(s *model.Series, stack map[string]string) []string {
	cells := []string{s.System, s.Benchmark, model.DescribeSettings(s.Params), model.DescribeSettings(s.Labels), model.DescribeSettings(stack), s.Metric, s.Unit, s.Axis.Title()}
	for i, text := range cells {
		cells[i] = words.SpreadsheetText(text)
	}
	return cells
}

func writeListingText(out *bytes.Buffer, d *listing, options Options) {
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
		fmt.Fprintf(out, "\n%s\n", paint(s.Tone, words.Printable(title)))
		rows, rest := first(s.Rows, s.brief, options.All)
		cells := make([][]string, len(rows))
		for i, r := range rows {
			for _, cell := range r.cells {
				cells[i] = append(cells[i], shorten(cell, cellWidth))
			}
		}
		if d.headed {
			cells = slices.Insert(cells, 0, s.Columns)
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
	fmt.Fprintf(out, "%s: %s\n", paint(neutral, d.kind), d.headline)
	series, rest := first(d.series, briefListing, options.All)
	for _, one := range series {
		for _, s := range one.sections {
			table(shorten(one.name, cellWidth)+": "+strings.ToLower(s.Title[:1])+s.Title[1:], s)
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

func writeListingMarkdown(out *bytes.Buffer, d *listing, options Options) {
	part := func(sections []section, notes []string) string {
		var text strings.Builder
		for _, s := range sections {
			fmt.Fprintf(&text, "\n**%s**\n\n| %s |\n|%s\n", prose(s.Title), strings.Join(s.Columns, " | "), strings.Repeat(" --- |", len(s.Columns)))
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
	fmt.Fprintf(out, "### %s: %s\n", d.kind, prose(d.headline))
	for i, one := range d.series {
		text := "\n#### " + code(words.Clip(one.name, cellWidth)) + "\n" + part(one.sections, one.notes)
		if !options.All && (i == briefListing || out.Len()+len(text)+len(end) > commentBytes) {
			fmt.Fprintf(out, "\n%s more series are left out, to fit a comment.\n", words.Number(len(d.series)-i))
			break
		}
		out.WriteString(text)
	}
	out.WriteString(end)
}

// writeListingJUnit makes a test of each series. A listing has no verdict, so none fails.
func writeListingJUnit(out *bytes.Buffer, d *listing) error {
	suite := junitSuite{junitCounts: junitCounts{Name: "benchline"}}
	add := func(class, name string, part listing) {
		var text bytes.Buffer
		writeListingText(&text, &part, Options{All: true})
		suite.Tests++
		suite.Cases = append(suite.Cases, junitCase{Class: words.Printable(words.Join(".", "benchline", class)), Name: words.Printable(name), Output: text.String()})
	}
	add("", strings.ToLower(d.kind), listing{kind: d.kind, headline: d.headline, sections: d.sections, facts: d.facts, notes: d.notes})
	for _, one := range d.series {
		add(one.benchmark, one.name, listing{kind: d.kind, headed: d.headed, headline: words.Sentence(one.summary), series: []listedSeries{one}})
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
