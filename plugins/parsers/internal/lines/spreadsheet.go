package lines

import "strings"

// undoSpreadsheet gives back the spaces of a table that was imported into a
// spreadsheet and saved, or set in Markdown. Rows are split only as their column line was, so that
// a stray "3,4" in a log is no row.
func (l *Line) undoSpreadsheet() {
	if l.Text[0] != '"' && l.separator == 0 && !hasSeparator(l.Text[:min(len(l.Text), longestFirstCell)]) && !hasSeparator(l.Text[len(l.Text)-1:]) {
		return
	}
	if text := strings.TrimRight(l.Text, ",;"); len(text) > 2 && text[0] == '"' && strings.IndexByte(text[1:], '"') == len(text)-2 {
		l.Set(text[1 : len(text)-1])
	} else if text != "" && text[0] == '#' && len(text) < len(l.Text) {
		l.Set(text)
	}
	if l.Resaved = false; len(l.Fields) == 0 {
		return
	}
	first := strings.TrimLeft(l.Text, `"#| `)
	if first != "" && IsDigit(first[0]) {
		if l.Resaved = l.separator != 0 && strings.IndexByte(l.Text, l.separator) >= 0; l.Resaved {
			l.Set(joinCells(l.Text, l.separator))
		}
		return
	}
	at := strings.IndexAny(l.Text[:min(len(l.Text), longestFirstCell)], ",;\t|")
	if at < 0 || strings.Count(l.Text[:at], " ") > 1 {
		return
	}
	cells := Line{}
	if cells.Set(joinCells(l.Text, l.Text[at])); cells.Uncomment() && cells.OpensTable() {
		l.separator = l.Text[at]
	} else if at != 1 || l.Text[0] != '#' {
		return
	}
	l.Set(joinCells(l.Text, l.Text[at]))
}

const longestFirstCell = 16

func hasSeparator(text string) bool {
	for i := 0; i < len(text); i++ {
		if c := text[i]; c == ',' || c == ';' || c == '\t' || c == '|' {
			return true
		}
	}
	return false
}

func joinCells(text string, separator byte) string {
	joined, quoted := make([]byte, 0, len(text)), false
	for _, c := range []byte(text) {
		switch {
		case c == '"':
			quoted = !quoted
		case c == separator && !quoted:
			joined = append(joined, ' ')
		default:
			joined = append(joined, c)
		}
	}
	return string(joined)
}

// Tidy gives a cell single spaces, and ASCII for the full-width forms of East Asian keyboards.
func Tidy(cell string) string {
	if !strings.ContainsFunc(cell, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return cell
	}
	cell = strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			return r - '！' + '!'
		}
		return r
	}, cell)
	if cell != "" && !IsDigit(cell[0]) {
		cell = strings.TrimRight(cell, "\ufffd") // the NULs that pad a fixed-width export
	}
	return strings.Join(strings.Fields(cell), " ")
}
