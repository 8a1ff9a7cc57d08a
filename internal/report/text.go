package report

import (
	"bytes"
	"cmp"
	"fmt"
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
	fmt.Fprintf(out, "%s: %s\n", paint(verdictTone(d.Verdict), cmp.Or(d.title, verdictTitle(d.Verdict))), d.headline)
	writeDiagnosisText(out, d.Diagnosis, paint)
	for _, s := range d.sections {
		fmt.Fprintf(out, "\n%s\n", paint(s.Tone, s.Title))
		rows, rest := first(s.Rows, s.brief, options.All)
		table := make([][]string, len(rows))
		for i, r := range rows {
			for column, cell := range r.cells {
				if s.Columns[column] == "Interval" && cell != "" {
					cell = "(" + cell + ")"
				}
				table[i] = append(table[i], shorten(cell, cellWidth))
			}
		}
		writeAligned(out, table)
		writeRest(out, rest)
	}
	if len(d.notes) > 0 {
		fmt.Fprintf(out, "\n%s\n", paint(neutral, "Notes"))
		notes, rest := first(d.notes, briefNotes, options.All)
		for _, note := range notes {
			writeWrapped(out, "  - ", shorten(note, noteLength))
		}
		writeRest(out, rest)
	}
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
