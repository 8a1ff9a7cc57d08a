// Package words holds the wording that reports, pages, findings and commands share.
package words

import (
	"slices"
	"strings"
)

// Join leaves out the empty parts.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// Some lists the first few items, and counts the rest.
func Some(items []string, most int) string {
	if len(items) <= most+1 {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:most], ", ") + " and " + Number(len(items)-most) + " more"
}

// Sentence ends a text with a full stop, unless it has an end.
func Sentence(text string) string {
	if text == "" || strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

// Clip makes text printable, and cuts out its middle if it is too long.
// Names, paths and versions differ at their ends.
func Clip(text string, most int) string {
	runes := []rune(Printable(text))
	if len(runes) <= most {
		return string(runes)
	}
	start := most * 2 / 3
	return string(runes[:start]) + "…" + string(runes[len(runes)-(most-start-1):])
}
