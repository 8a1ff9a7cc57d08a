package pages

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"benchline/internal/model"
)

const (
	linesPerPage = 500
	maxLineBytes = 1000
)

// rawText is a page of an upload's lines.
type rawText struct {
	Lines []rawLine
	// First and Last are the numbers of the lines shown. Previous and Next start the pages around, or are 0.
	First, Last, Total int
	Previous, Next     int
}

type rawLine struct {
	Number int
	Text   string
	// Cut counts the bytes left off a very long line.
	Cut      int
	Warnings []string
}

// excerpt returns the page that holds a line. It counts lines as warnings do.
func excerpt(raw []byte, warnings []model.Warning, line int) rawText {
	raw = model.ToUTF8(raw)
	end := []byte{model.LineEnd(raw)}
	if len(raw) == 0 {
		return rawText{}
	}
	raw = bytes.TrimSuffix(raw, end)
	text := rawText{Total: bytes.Count(raw, end) + 1}
	text.First = (min(max(line, 1), text.Total)-1)/linesPerPage*linesPerPage + 1
	text.Last, text.Previous = min(text.First+linesPerPage-1, text.Total), max(text.First-linesPerPage, 0)
	if text.Last < text.Total {
		text.Next = text.Last + 1
	}
	for number := 1; number <= text.Last; number++ {
		var one []byte
		if one, raw, _ = bytes.Cut(raw, end); number >= text.First {
			text.Lines = append(text.Lines, lineOf(number, bytes.TrimRight(one, "\r")))
		}
	}
	for _, warning := range warnings {
		if warning.Line >= text.First && warning.Line <= text.Last {
			at := &text.Lines[warning.Line-text.First]
			at.Warnings = append(at.Warnings, warning.Text)
		}
	}
	return text
}

func lineOf(number int, text []byte) rawLine {
	length := min(len(text), maxLineBytes)
	for length < len(text) && length > maxLineBytes-utf8.UTFMax && !utf8.RuneStart(text[length]) {
		length--
	}
	return rawLine{Number: number, Text: visible(string(text[:length])), Cut: len(text) - length}
}

// visible writes control characters as cat -v does, so that nothing in the text is hidden or reordered.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		switch {
		case r < ' ' && r != '\t':
			shown.WriteString("^" + string('@'+r))
		case r > ' ' && unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			shown.WriteRune(utf8.RuneError)
		default:
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
