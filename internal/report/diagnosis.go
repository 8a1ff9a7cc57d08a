package report

import (
	"bytes"
	"fmt"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

const setupBytes = 12_000

func writeDiagnosisText(out *bytes.Buffer, d *model.Diagnosis, paint func(tone, string) string) {
	if d == nil {
		return
	}
	fmt.Fprintf(out, "\n%s\n", paint(neutral, d.Title()))
	writeWrapped(out, "  ", d.Summary)
	if d.Workaround != "" {
		fmt.Fprintf(out, "  Workaround: %s\n", paint(good, words.Printable(d.Workaround)))
	}
	for _, detail := range d.Details {
		writeWrapped(out, "  - ", detail)
	}
}

func writeDiagnosisMarkdown(out *bytes.Buffer, d *model.Diagnosis) {
	if d == nil {
		return
	}
	fmt.Fprintf(out, "\n**%s**\n\n", prose(d.Summary))
	if d.Workaround != "" {
		fmt.Fprintf(out, "- Workaround: %s\n", code(words.Printable(d.Workaround)))
	}
	for _, detail := range d.Details {
		fmt.Fprintf(out, "- %s\n", prose(strings.ReplaceAll(detail, "`", "")))
	}
}

// writeBugReport adds what the bug templates of UCX and Open MPI ask for.
func writeBugReport(out *bytes.Buffer, c *model.Comparison) {
	if c.Diagnosis == nil {
		return
	}
	heading := ""
	for _, f := range c.Diagnosis.Setup {
		section := "Setup and versions"
		if strings.HasPrefix(f.Name, "Command") {
			section = "Steps to reproduce"
		}
		if section != heading {
			heading = section
			fmt.Fprintf(out, "\n#### %s\n\n", heading)
		}
		switch {
		case section == "Steps to reproduce":
			fmt.Fprintf(out, "%s:\n\n%s\n", prose(f.Name), fenced(f.Text))
		case strings.Contains(f.Text, "\n") || len(f.Text) > noteLength/2:
			fmt.Fprintf(out, "- <details><summary>%s</summary>\n\n  %s\n  </details>\n", prose(f.Name), strings.ReplaceAll(fenced(f.Text), "\n", "\n  "))
		default:
			fmt.Fprintf(out, "- **%s:** %s\n", prose(f.Name), code(words.Printable(f.Text)))
		}
	}
	fmt.Fprintf(out, "\nMeasured with Benchline, in %s.\n\n%s\n", words.Count(c.Diagnosis.Launches, "launch", "launches"), c.DiagnosisComment())
}

// fenced makes a block of code that no line of the text can end.
func fenced(text string) string {
	var block strings.Builder
	for line := range strings.Lines(text) {
		if block.Len() > setupBytes {
			block.WriteString("…\n")
			break
		}
		block.WriteString(words.Clip(strings.TrimSuffix(line, "\n"), setupBytes) + "\n")
	}
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return fence + "\n" + block.String() + fence + "\n"
}
