package gate

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"benchline/internal/model"
	"benchline/internal/words"
)

// WarnOfSwap puts a note first where head looks like the older side, which would turn a slowdown into a pass.
func WarnOfSwap(c *model.Comparison) {
	c.Notes = append(append([]string{}, swapNotes(c)...), c.Notes...)
}

func swapNotes(c *model.Comparison) []string {
	const cure = "if that is not meant, swap them: base is the reference, and head is judged."
	var older string
	for _, s := range c.Series {
		for _, component := range slices.Sorted(maps.Keys(s.HeadStack)) {
			base, head := s.BaseStack[component], s.HeadStack[component]
			switch order := releaseOrder(base, head); {
			case order < 0:
				return nil
			case order > 0 && older == "":
				older = fmt.Sprintf("Head has an older %s than base (%s, against %s); ", words.Component(component), head, base)
			}
		}
	}
	if older != "" {
		return []string{older + cure}
	}
	if len(c.Series) > 0 && namesLookSwapped(c.Base, c.Head) {
		return []string{"By its name, head is the older side; " + cure}
	}
	return nil
}

var release = regexp.MustCompile(`\d+(\.\d+)+`)

// ReleaseIn finds a number such as 1.16.0 in a text. It is empty if there is none.
func ReleaseIn(text string) string { return release.FindString(text) }

// releaseOrder is 0 unless both texts hold a release number.
func releaseOrder(a, b string) int {
	if a, b = ReleaseIn(a), ReleaseIn(b); a == "" || b == "" {
		return 0
	}
	return model.CompareVersions(a, b)
}

func namesLookSwapped(base, head string) bool {
	// A branch called fix-old-path says nothing of age.
	if strings.Contains(filepath.Base(base)+filepath.Base(head), "=") || strings.HasPrefix(head, "branch=") {
		return false
	}
	age := func(path string) (age int) {
		for word := range strings.FieldsFuncSeq(strings.ToLower(filepath.Base(path)), func(r rune) bool { return !unicode.IsLetter(r) }) {
			switch word {
			case "base", "baseline", "old", "before":
				age++
			case "head", "new", "after", "patched":
				age--
			}
		}
		return age
	}
	if age(base) != age(head) {
		return age(head) > age(base)
	}
	base, head = filepath.Base(base), filepath.Base(head)
	if release.ReplaceAllString(base, "") != release.ReplaceAllString(head, "") {
		return false
	}
	order := map[int]bool{}
	heads := release.FindAllString(head, -1)
	for i, version := range release.FindAllString(base, len(heads)) {
		order[model.CompareVersions(version, heads[i])] = true
	}
	return order[1] && !order[-1]
}
