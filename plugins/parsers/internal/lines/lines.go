// Package lines reads a log for the built-in parsers: its lines, their fields,
// and the commands that a script or terminal echoed between the tables.
package lines

import (
	"strings"

	"benchline/plugins/sdk"
)

// lostLineEnd is what copying from a terminal leaves in place of a line end:
// padding to the edge of the window. No tool pads a column this much.
const lostLineEnd = "                                                "

// mostFields is more than any table has, and bounds what a huge line costs.
const mostFields = 512

// Line is the current line of a log.
type Line struct {
	// Text has no space around it.
	Text   string
	Fields []string
	Number int
	// Width is the length with the leading space, which aligned rows share.
	Width int
	// Truncated is set if the log stops within the last field, or may do.
	Truncated bool
	// Resaved is set for a row that a spreadsheet has saved, which drops the zeros of decimals.
	Resaved bool

	// Wants, if set, passes over the lines for which it is false, before the cost of splitting them.
	// The first of each run of them still comes, as it shows that a command printed something.
	Wants func(text string) bool

	in   *sdk.Input
	rest string
	idle bool
	// separator is what parted the last column line, if not spaces.
	separator byte
}

// Of returns a Line that stands before the first line of in.
func Of(in *sdk.Input) *Line { return &Line{in: in} }

// Next moves to the next line that is not blank.
func (l *Line) Next() bool {
	for {
		text := l.rest
		if text == "" {
			if !l.in.Scan() {
				return false
			}
			if text = l.in.Text(); text == "" {
				continue
			}
		}
		l.rest = ""
		if len(text) > 2*len(lostLineEnd) {
			if gap := Index(text, lostLineEnd); gap >= 0 {
				text, l.rest = text[:gap], strings.TrimLeft(text[gap:], " ")
			}
		}
		if l.Wants != nil && text != "" {
			wasIdle := l.idle
			if l.idle = !IsDigit(text[0]) && !l.Wants(text); l.idle && wasIdle {
				continue
			}
		}
		if l.Set(text); len(l.Fields) > 0 && (l.separator != 0 || !l.StartsWithDigit()) {
			l.undoSpreadsheet()
		}
		if len(l.Fields) > 1 && l.isMarked() {
			l.unmark()
		}
		if len(l.Fields) > 0 {
			l.Number = l.in.Line()
			l.Truncated = l.in.Truncated() && l.rest == "" && text[len(text)-1] > ' '
			return true
		}
	}
}

// Offer gives take the lines that follow, as they are, until it declines one, which Next then reads.
// That spares the rows of a tidy table all that Next does for untidy ones.
func (l *Line) Offer(take func(text string, number int) bool) {
	for l.rest == "" && l.separator == 0 && l.in.Scan() {
		if text := l.in.Text(); l.in.Truncated() || len(text) > 2*len(lostLineEnd) || !take(text, l.in.Line()) {
			l.rest = text
			return
		}
	}
}

// Set replaces the line's text.
func (l *Line) Set(text string) {
	fields := l.Fields[:0]
	first, end := 0, 0
	for i := skipSpace(text, 0); i < len(text); i = skipSpace(text, end) {
		if len(fields) == 0 {
			first = i
		}
		if end = skipField(text, i); len(fields) < mostFields {
			fields = append(fields, text[i:end])
		}
	}
	l.Text, l.Fields, l.Width = text[first:end], fields, end
}

// Uncomment removes the "#" that starts a heading, or that someone put before a row.
// It reports whether anything is left.
func (l *Line) Uncomment() bool {
	for len(l.Fields) > 0 && l.Fields[0][0] == '#' && strings.Trim(l.Fields[0], "#-") == "" {
		l.Text = strings.TrimLeft(l.Text[len(l.Fields[0]):], " \t")
		l.Fields = l.Fields[:copy(l.Fields, l.Fields[1:])]
	}
	return len(l.Fields) > 0
}

// StartsWithDigit reports whether the line may be a row.
func (l *Line) StartsWithDigit() bool { return IsDigit(l.Text[0]) }

// Has reports whether the line holds text.
func (l *Line) Has(text string) bool { return text == "" || Index(l.Text, text) >= 0 }

// After returns the field that follows the given one, or "".
func (l *Line) After(field string) string {
	for i := 1; i < len(l.Fields); i++ {
		if l.Fields[i-1] == field {
			return l.Fields[i]
		}
	}
	return ""
}

// Value returns what follows "name:" at the start of the line, or "". A value
// that may be cut short is none.
func (l *Line) Value(name string) string {
	rest, ok := strings.CutPrefix(l.Text, name)
	if rest = strings.TrimLeft(rest, " \t"); !ok || l.Truncated || !strings.HasPrefix(rest, ":") {
		return ""
	}
	return strings.TrimSpace(rest[1:])
}

// OpensTable reports whether an uncommented line heads a table of any known
// tool. That alone ends a table: other foreign lines may stand between its rows.
func (l *Line) OpensTable() bool {
	if len(l.Fields) < 2 {
		return false
	}
	switch second := l.Fields[1]; l.Fields[0] {
	case "#bytes", "#repetitions", "nThread", "nThread:":
		return true
	case "OSU":
		return l.Has(" Test")
	case "Size":
		return l.Has("(us)") || l.Has("[us]") || l.Has("B/s")
	case "bytes":
		return second == "#sent" || second == "iters"
	case "name":
		return second == "bytes" && l.Has("usec/xfer")
	case "Count":
		return second == "Size"
	case "size":
		return second == "count"
	case "|":
		return l.Has("# iterations")
	}
	return false
}

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsWhole reports whether text is a whole number without a sign.
func IsWhole(text string) bool {
	for i := 0; i < len(text); i++ {
		if !IsDigit(text[i]) {
			return false
		}
	}
	return text != ""
}

// CutBinarySuffix takes k, m or g from the end of a size, and returns what it stands for.
func CutBinarySuffix(size string) (number string, scale float64) {
	if size != "" {
		if power := strings.IndexByte("kmg", size[len(size)-1]); power >= 0 {
			return size[:len(size)-1], float64(int(1) << (10 * (power + 1)))
		}
	}
	return size, 1
}

// Slug writes a label as a name: lower case, with one "_" for anything between words.
func Slug(label string) string {
	slug := make([]byte, 0, len(label))
	gap := false
	for _, c := range []byte(strings.ToLower(label)) {
		if !IsDigit(c) && (c < 'a' || c > 'z') && c < 0x80 {
			gap = len(slug) > 0
			continue
		}
		if gap {
			slug, gap = append(slug, '_'), false
		}
		slug = append(slug, c)
	}
	return string(slug)
}

// Quote shortens a line for a message.
func Quote(text string) string {
	const longest = 160
	text = strings.Join(strings.Fields(text[:min(len(text), 4*longest)]), " ")
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return `"` + strings.ToValidUTF8(text, "") + `"`
}
