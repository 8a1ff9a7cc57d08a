package inputs

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// Tell says what was left out, and which files lack what a text template should have given their run.
func (l *Listing) Tell(out io.Writer) {
	say := func(what string, names []string) {
		if len(names) > 0 {
			fmt.Fprintln(out, describe(what, names))
		}
	}
	say("skipped, as not benchmark output", l.Strays)
	say("skipped, as empty", l.Empty)
	say("skipped, as no --from-path matches", l.Unmatched)
	missed := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(l.Matches)) {
		for _, match := range l.Matches[name] {
			if match.Count == 0 {
				missed[match.Template] = append(missed[match.Template], name)
			}
		}
	}
	for _, template := range slices.Sorted(maps.Keys(missed)) {
		say(fmt.Sprintf("no line matches %q in", template), missed[template])
	}
}

// Write lists each file with its metadata and its templates' matches, and then those that the templates miss.
func (l *Listing) Write(w io.Writer, asJSON bool) error {
	type row struct {
		File string `json:"file"`
		model.Metadata
		Matches []Match `json:"matches,omitempty"`
		Skipped string  `json:"skipped,omitempty"`
	}
	var rows []row
	for _, file := range l.Files {
		rows = append(rows, row{File: file.Name, Metadata: file.Stated, Matches: l.Matches[file.Name]})
	}
	for _, name := range l.Unmatched {
		rows = append(rows, row{File: name, Skipped: "no --from-path matches"})
	}
	out := bufio.NewWriter(w)
	for _, r := range rows {
		if asJSON {
			if err := json.NewEncoder(out).Encode(r); err != nil {
				return err
			}
			continue
		}
		r.FromText = ""
		if r.Skipped != "" {
			r.Skipped = "skipped: " + r.Skipped
		}
		fmt.Fprintln(out, words.Printable(r.File+"  "+model.DescribeSettings(r.Flat())+r.Skipped))
		for _, match := range r.Matches {
			fmt.Fprintln(out, words.Printable("  "+match.String()))
		}
	}
	return out.Flush()
}

func describe(what string, skipped []string) string {
	names := strings.Join(skipped[:min(len(skipped), 3)], ", ")
	if len(skipped) > 3 {
		names += fmt.Sprintf(" and %d more", len(skipped)-3)
	}
	return words.Printable(what + ": " + names)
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
