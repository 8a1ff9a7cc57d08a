package report

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

const (
	// commentBytes leaves a workflow room for its own words, within GitHub's 65,536 characters.
	commentBytes = 60_000
	briefCurves  = 12
	briefPoints  = 64
)

func writeMarkdown(out *bytes.Buffer, d *digest, options Options) {
	for halvings := 0; ; halvings++ {
		out.Reset()
		writeOverview(out, d, options, halvings)
		if options.All || out.Len() <= commentBytes || halvings > 5 {
			break
		}
	}
	var bugReport bytes.Buffer
	writeBugReport(&bugReport, d.Comparison)
	defer func() { out.Write(bugReport.Bytes()) }()
	var changed []*model.SeriesComparison
	for _, s := range d.ranked {
		if urgency(s) > 0 {
			changed = append(changed, s)
		}
	}
	for i, s := range changed {
		curve := markdownCurve(d, s, options.All)
		if !options.All && (i == briefCurves || out.Len()+len(curve)+bugReport.Len() > commentBytes) {
			fmt.Fprintf(out, "\nThe curves of %s more series are left out, to fit a comment.\n", words.Number(len(changed)-i))
			return
		}
		out.WriteString(curve)
	}
}

// writeOverview shows half as many rows for each halving.
func writeOverview(out *bytes.Buffer, d *digest, options Options, halvings int) {
	tables := func(sections []section) {
		for _, s := range sections {
			writeMarkdownTable(out, s, 2*s.brief>>halvings, options.All)
		}
	}
	list := func(all []string) {
		notes, rest := first(all, briefNotes>>halvings, options.All)
		for _, note := range notes {
			fmt.Fprintf(out, "- **Note:** %s\n", prose(words.Clip(note, noteLength)))
		}
		if rest > 0 {
			fmt.Fprintf(out, "- And %s more notes.\n", words.Number(rest))
		}
	}
	fmt.Fprintf(out, "### %s: %s\n", d.title, prose(d.headline))
	writeDiagnosisMarkdown(out, d.Diagnosis)
	panels, rest := first(d.panels, briefPanels>>halvings, options.All)
	for _, p := range panels {
		fmt.Fprintf(out, "\n#### %s\n", code(words.Clip(p.name, cellWidth)))
		tables(p.sections)
		out.WriteByte('\n')
		list(p.notes)
	}
	if rest > 0 {
		fmt.Fprintf(out, "\n%s more series are left out, to fit a comment.\n", words.Number(rest))
	}
	tables(d.sections)
	out.WriteByte('\n')
	for _, f := range d.facts {
		if f.Name == "Test" {
			fmt.Fprintf(out, "- **%s:** %s\n", f.Name, f.Value)
		} else {
			fmt.Fprintf(out, "- **%s:** %s\n", f.Name, code(words.Clip(f.Value, noteLength)))
		}
	}
	list(d.notes)
	if link := linkEscaper.Replace(words.Printable(options.Link)); link != "" && len(link) < commentBytes/10 {
		fmt.Fprintf(out, "\n[See the charts](%s)\n", link)
	}
}

func writeMarkdownTable(out *bytes.Buffer, s section, most int, all bool) {
	fmt.Fprintf(out, "\n**%s**\n\n|", prose(s.Title))
	for _, column := range s.Columns {
		out.WriteString(" " + prose(words.Clip(column, cellWidth)) + " |")
	}
	fmt.Fprintf(out, "\n|%s\n", strings.Repeat(" --- |", len(s.Columns)))
	rows, rest := first(s.Rows, most, all)
	for _, r := range rows {
		// In a table, GitHub splits at pipes before it looks for code.
		out.WriteString("| " + strings.ReplaceAll(code(words.Clip(r.cells[0], 2*cellWidth)), "|", `\|`))
		for _, cell := range r.cells[1:] {
			out.WriteString(" | " + prose(words.Clip(cell, cellWidth)))
		}
		out.WriteString(" |\n")
	}
	if rest > 0 {
		fmt.Fprintf(out, "\nAnd %s more.\n", words.Number(rest))
	}
}

func markdownCurve(d *digest, s *model.SeriesComparison, all bool) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n<details><summary><code>%s</code>: curves and launches</summary>\n\n", html.EscapeString(words.Clip(d.names.series(s), cellWidth)))
	for _, f := range seriesFacts(s) {
		value := words.Clip(f.Value, 4*noteLength)
		if f.Name == "Setting" || f.Name == "Command" || f.Name == "Differs" {
			value = code(value)
		} else {
			value = prose(value)
		}
		fmt.Fprintf(&out, "- **%s:** %s\n", f.Name, value)
	}
	unit := prose(words.Clip(words.Unit(s.Unit), 20))
	fmt.Fprintf(&out, "\n| %s | %s | %s | change |\n| ---: | ---: | ---: | ---: |\n", prose(words.Clip(s.Axis.Title(), 40)), qualified("base", unit), qualified("head", unit))
	rows := pointRows(s)
	step := 1
	if !all {
		step = max(1, (len(rows)+briefPoints-1)/briefPoints)
	}
	for i := 0; i < len(rows); i += step {
		r := rows[i]
		if r.Tone != "" && r.Change != "" {
			r.Change = "**" + r.Change + "**"
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", prose(words.Clip(r.Size, 40)), r.Base, r.Head, r.Change)
	}
	if step > 1 {
		fmt.Fprintf(&out, "\nOne size in %s is shown.\n", words.Number(step))
	}
	out.WriteString("\n</details>\n")
	return out.String()
}

var (
	// A word joiner keeps @name, #12 and addresses from becoming mentions and links.
	proseEscaper = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
		"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@&#8288;", "#", `\#&#8288;`, "://", ":&#8288;//", "www.", "www&#8288;.",
	)
	linkEscaper = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", `\`, "%5C")
	underscores = regexp.MustCompile(`[[:alnum:]]_[[:alnum:]]|_`)
	backticks   = regexp.MustCompile("`+")
)

// prose escapes text for the middle of a line. An underscore within a word is harmless.
func prose(text string) string {
	// No tag starts with a space, and "p < 0.001" should read well unrendered.
	text = strings.ReplaceAll(proseEscaper.Replace(words.Printable(text)), "&lt; ", "< ")
	return underscores.ReplaceAllStringFunc(text, func(match string) string {
		if match == "_" {
			return `\_`
		}
		return match
	})
}

// code fences text with more backticks than it holds in a row.
func code(text string) string {
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
