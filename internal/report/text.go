package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"benchline/internal/words"

	"golang.org/x/text/width"
)

const (
	pageWidth  = 100
	cellWidth  = 160
	noteLength = 600
	briefNotes = 6
)

var colors = map[tone]string{bad: "1;31", doubtful: "1;33", good: "1;32", neutral: "1"}

func writeText(out *bytes.Buffer, d *digest, options Options) {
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
		if s.headed {
			rows = slices.Concat([]row{{cells: s.Columns}}, rows)
		}
		lines := make([][]string, len(rows))
		for i, r := range rows {
			for column, cell := range r.cells {
				if !s.headed && s.Columns[column] == "Interval" && cell != "" {
					cell = "(" + cell + ")"
				}
				lines[i] = append(lines[i], shorten(cell, cellWidth))
			}
		}
		writeAligned(out, lines)
		writeRest(out, rest)
	}
	list := func(heading string, all []string) {
		if len(all) > 0 {
			fmt.Fprintf(out, "\n%s", heading)
		}
		notes, rest := first(all, briefNotes, options.All)
		for _, note := range notes {
			writeWrapped(out, "  - ", shorten(note, noteLength))
		}
		writeRest(out, rest)
	}
	fmt.Fprintf(out, "%s: %s\n", paint(verdictTone(d.Verdict), d.title), d.headline)
	writeDiagnosisText(out, d.Diagnosis, paint)
	panels, rest := first(d.panels, briefPanels, options.All)
	for _, p := range panels {
		for _, s := range p.sections {
			table(shorten(p.name, cellWidth)+": "+strings.ToLower(s.Title[:1])+s.Title[1:], s)
		}
		list("", p.notes)
	}
	if rest > 0 {
		fmt.Fprintf(out, "\nAnd %s more series; --all lists them.\n", words.Number(rest))
	}
	for _, s := range d.sections {
		table(s.Title, s)
	}
	list(paint(neutral, "Notes")+"\n", d.notes)
	out.WriteByte('\n')
	for _, f := range d.facts {
		writeWrapped(out, fmt.Sprintf("%-9s", f.Name), shorten(f.Value, noteLength/2))
	}
	if options.Link != "" {
		fmt.Fprintf(out, "%-9s%s\n", "Charts", words.Printable(options.Link))
	}
}

func writeRest(out *bytes.Buffer, rest int) {
	if rest > 0 {
		fmt.Fprintf(out, "  and %s more; --all lists them\n", words.Number(rest))
	}
}

// writeAligned gives a name that is too long for its column a line of its own.
func writeAligned(out *bytes.Buffer, table [][]string) {
	widths := make([]int, len(table[0]))
	nameWidth := pageWidth - 8*len(widths)
	for _, cells := range table {
		for i, cell := range cells {
			if w := columns(cell); i > 0 || w <= nameWidth {
				widths[i] = max(widths[i], w)
			}
		}
	}
	for _, cells := range table {
		var line strings.Builder
		for i, cell := range cells {
			if i == 0 && columns(cell) > nameWidth {
				fmt.Fprintf(out, "  %s\n", cell)
				cell = ""
			}
			line.WriteString("  " + cell + strings.Repeat(" ", widths[i]-columns(cell)))
		}
		if text := strings.TrimRight(line.String(), " "); text != "" {
			fmt.Fprintln(out, words.Printable(text))
		}
	}
}

func writeWrapped(out *bytes.Buffer, lead, text string) {
	line, indent := lead, strings.Repeat(" ", len(lead))
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
			line += word
		case columns(line)+1+columns(word) > pageWidth:
			fmt.Fprintln(out, words.Printable(line))
			line = indent + word
		default:
			line += " " + word
		}
	}
	fmt.Fprintln(out, words.Printable(line))
}

// columns is how wide a terminal draws the text.
func columns(text string) (n int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
