package words

import (
	"strings"
	"unicode"
)

// Printable makes users' text safe to show on one line of a terminal or a CI
// log: it cannot move the cursor, reorder what is around it, or give the CI
// runner a command.
func Printable(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
	// Runners obey "::" at the start of a line, and "##[" or "##vso[" anywhere in it.
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, "::", ": :", 1)
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "##[", "## ["), "##vso[", "## vso[")
}
