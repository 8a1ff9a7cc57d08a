package words

import (
	"fmt"
	"strings"
	"unicode"
)

// SpreadsheetText keeps a spreadsheet from reading text as a formula, even one that splits cells at semicolons.
func SpreadsheetText(text string) string {
	parts := strings.Split(Printable(text), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

// PrintableJSON escapes the control and direction characters that JSON allows as they are.
// The text means the same, and is safe for a terminal.
func PrintableJSON(text string) string {
	isUnsafe := func(r rune) bool { return r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) }
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if isUnsafe(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
