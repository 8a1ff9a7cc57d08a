package releasenotes

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"benchline/internal/model"
)

// A .changes file lists entries, newest first. Each has a rule of dashes, a line
// with the date and the author, and items that start with a dash in column one.
var (
	rule     = regexp.MustCompile(`^-{20,}$`)
	dateLine = regexp.MustCompile(`^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\s+\pL{3}\s+\d+\s+\d+:\d+.*\d{4}\s+-`)
	// announcement captures the words before a version, and the version: one with parts, or a lone number that ends a phrase.
	announcement = regexp.MustCompile(`(?i)^[-*+]\s+(.*?)\bv?(?:(\d+(?:[.~+]\w+|-(?:rc|alpha|beta|pre)\w*)+)|(\d+) ?(?:$|[:,;.()]))`)
	// fromVersion is the "from 1.8.0" of "Update from 1.8.0 to 1.8.1".
	fromVersion = regexp.MustCompile(`(?i)\bfrom\s+(version\s+)?v?\d\S*\s+to\b`)
)

// An item announces a version of the package itself only if it has one of the
// verbs and otherwise nothing but filler, which rules out "Update foo.patch for
// 1.5.0" and "Update bundled hwloc to 2.1".
var (
	verbs  = strings.Fields("update updated updating upgrade upgraded bump bumped switch switched rebase rebased initial new version release changes")
	filler = strings.Fields("to the of in from for with on upstream latest stable minor major bugfix bug fix maintenance final git snapshot package packaging")
)

// readChanges gives a note for each announced version, in the file's order. A
// note runs from its announcement to the next, or to the end of the entry.
func readChanges(component string, file []byte) ([]model.ReleaseNote, error) {
	text := decode(file)
	var notes []model.ReleaseNote
	var texts [][]string
	places := map[string]int{}
	current, entries := -1, 0
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if bare := strings.TrimSpace(line); rule.MatchString(line) || dateLine.MatchString(bare) {
			current = -1
			entries++
			continue
		}
		if version := announced(component, line); version != "" {
			place, known := places[version]
			if !known {
				place, places[version] = len(notes), len(notes)
				notes, texts = append(notes, model.ReleaseNote{Component: component, Version: version}), append(texts, nil)
			}
			current = place
		}
		if current >= 0 {
			texts[current] = append(texts[current], line)
		}
	}
	switch {
	case len(notes) == 0 && entries == 0:
		return nil, model.Errorf(model.ErrInvalid, "this is not a .changes file, as no entry starts with a line of dashes and a date; send the package's NAME.changes, or add notes one by one")
	case len(notes) == 0:
		return nil, model.Errorf(model.ErrInvalid, `no entry announces a version of %s; Benchline looks for items such as "- Update to v1.8.1", so check the component, or add notes one by one`, component)
	}
	for i := range notes {
		notes[i].Text = strings.Join(texts[i], "\n")
	}
	return notes, nil
}

// announced returns the version that a line announces, or "".
func announced(component, line string) string {
	if line == "" || !strings.ContainsRune("-*+", rune(line[0])) {
		return ""
	}
	line = strings.Join(strings.Fields(line), " ")
	match := announcement.FindStringSubmatch(fromVersion.ReplaceAllString(line, "to"))
	if match == nil {
		return ""
	}
	lead := strings.NewReplacer("open mpi", "openmpi", "open-mpi", "openmpi").Replace(strings.ToLower(match[1]))
	version, hasVerb := match[2]+match[3], false
	// The first entry is worded freely, and has no other version to speak of.
	if strings.HasPrefix(lead, "initial ") && strings.HasSuffix(lead, "version ") {
		return version
	}
	for _, word := range strings.Fields(lead) {
		switch word = strings.Trim(word, "(:,-"); {
		case slices.Contains(verbs, word):
			hasVerb = true
		case word != "" && !slices.Contains(filler, word) && model.CanonicalComponent(word) != component:
			return ""
		}
	}
	if !hasVerb || strings.HasSuffix(version, ".patch") || strings.HasSuffix(version, ".diff") {
		return ""
	}
	return version
}
