package inputs

import (
	"fmt"
	"io"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// DescribeSkipped tells a user what Scan left out.
func DescribeSkipped(skipped []string) string {
	names := strings.Join(skipped[:min(len(skipped), 3)], ", ")
	if len(skipped) > 3 {
		names += fmt.Sprintf(" and %d more", len(skipped)-3)
	}
	return words.Printable("skipped, as not benchmark output: " + names)
}

// mostWarnings is how many different warnings are shown before they are only counted.
const mostWarnings = 12

// Warnings prints each warning once, as "file:line: text": a thousand launches
// tend to earn the same one. The zero value is ready to use.
type Warnings struct {
	said   map[string]bool
	unsaid int
}

// Write prints those of a file's warnings that are news.
func (w *Warnings) Write(out io.Writer, name string, warnings []model.Warning) {
	if w.said == nil {
		w.said = map[string]bool{}
	}
	for _, warning := range warnings {
		if w.said[warning.Text] || len(w.said) == mostWarnings {
			w.unsaid++
			continue
		}
		w.said[warning.Text] = true
		place := name
		if warning.Line > 0 {
			place += fmt.Sprint(":", warning.Line)
		}
		fmt.Fprintln(out, words.Printable(place+": "+warning.Text))
	}
}

// Finish says how many were held back.
func (w *Warnings) Finish(out io.Writer) {
	if w.unsaid > 0 {
		fmt.Fprintf(out, "more warnings: %d; `benchline parse` lists them\n", w.unsaid)
	}
}
