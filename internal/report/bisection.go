package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// WriteBisection renders a bisection: its suspects, above the comparison that decided it.
func WriteBisection(w io.Writer, b *model.Bisection, options Options) error {
	shown := *b.Comparison
	shown.Verdict = b.Verdict
	d := digestOf(b.Comparison)
	d.Comparison, d.title, d.result = &shown, verdictTitle(b.Verdict), b
	name := func(candidate string) string {
		if len(b.Subjects) > 0 {
			return words.Commit(candidate)
		}
		return candidate
	}
	var leading []section
	if len(b.Suspects) == 0 {
		d.headline = fmt.Sprintf("at the ends, %s against %s: %s", b.Comparison.Head, b.Comparison.Base, d.headline)
	} else {
		d.headline = whereItBegan(b.Slowdown, name)
		if len(b.Later) > 0 {
			d.headline += ", and " + words.Count(len(b.Later), "later slowdown follows", "later slowdowns follow")
		}
		d.headline += "."
		suspects := section{Title: "Suspects", Tone: verdictTone(b.Verdict), Columns: []string{"Candidate", "Role"}, brief: 20}
		for _, suspect := range b.Suspects {
			role := "may be the first slow one"
			if len(b.Suspects) == 1 && b.Confirmed {
				role = "the first slow one"
			} else if slices.ContainsFunc(b.Skipped, func(s model.Skipped) bool { return s.Candidate == suspect }) {
				role = "could not be tested"
			}
			suspects.add(words.Join(" ", name(suspect), b.Subjects[suspect]), role)
		}
		leading = append(leading, suspects)
	}
	later := section{Title: "Later slowdowns", Tone: bad, Columns: []string{"Where", "Change"}, brief: 10}
	for _, found := range b.Later {
		where := whereItBegan(found, name)
		if len(found.Suspects) == 1 {
			where = words.Join(" ", name(found.Suspects[0]), b.Subjects[found.Suspects[0]])
		}
		change := digestOf(found.Comparison).headline
		// The worst series is first.
		if all := found.Comparison.Series; len(all) > 0 {
			if bands := model.RankBands(all[0].Better, model.FirmBands(model.Worse, all[0].Bands)); len(bands) > 0 {
				change = all[0].Benchmark + " is " + words.Band(&all[0].Series, bands[0])
			}
		}
		later.add(where, change)
	}
	skipped := section{Title: "Skipped", Tone: doubtful, Columns: []string{"Candidate", "Why"}, brief: 5}
	for _, one := range b.Skipped {
		skipped.add(name(one.Candidate), one.Reason)
	}
	d.sections = slices.Concat(leading, d.sections, withRows(later, skipped))
	d.notes = slices.Concat(b.Notes, d.notes)
	// CSV has no headline.
	shown.Notes = slices.Concat([]string{words.Sentence("bisection: " + strings.TrimSuffix(d.headline, "."))}, b.Notes, shown.Notes)
	d.facts = append(d.facts, fact{"Search", words.Count(b.Launches, "launch", "launches") + " in all"})
	return d.write(w, options)
}

func whereItBegan(s model.Slowdown, name func(string) string) string {
	text := fmt.Sprintf("the slowdown begins at one of %s after %s", words.Count(len(s.Suspects), "candidate", "candidates"), name(s.LastGood))
	if len(s.Suspects) == 1 {
		text = fmt.Sprintf("the slowdown begins at %s, after %s", name(s.Suspects[0]), name(s.LastGood))
	}
	if s.Merge != "" {
		text += ", on a branch that " + name(s.Merge) + " merged"
	}
	if !s.Confirmed {
		text += " (not confirmed)"
	}
	return text
}
