package lines

import (
	"slices"
	"strings"
)

// emphasis is what Markdown and HTML put around a number.
var emphasis = []string{"*", "`", "__", "<b>", "</b>", "<strong>", "</strong>"}

// isMarked reports whether a line that may be a row has emphasis or an arrow in it.
func (l *Line) isMarked() bool {
	if !l.StartsWithDigit() {
		return startsMark(l.Text[0]) || l.Text[0] == '-' || l.Text[0] == '='
	}
	for _, field := range l.Fields[1:] {
		if !IsDigit(field[0]) && (startsMark(field[0]) || isArrow(field)) {
			return true
		}
	}
	return false
}

// startsMark reports whether c may start emphasis or an arrow. Unicode's arrows start with 0xe2.
func startsMark(c byte) bool { return c == '*' || c == '`' || c == '_' || c == '<' || c == 0xe2 }

// unmark undoes what people do to draw the eye to a row: emphasis, an arrow
// before it, or an arrow and a remark after it. Other lines stay as they are.
func (l *Line) unmark() {
	var cells []string
	for i, field := range l.Fields {
		if isArrow(field) {
			if i == 0 {
				continue
			}
			// An arrow between numbers is a change, and no remark.
			if rest := l.Fields[i+1:]; len(rest) > 0 && field[0] != '<' && !strings.Contains(field, "←") {
				return
			}
			break
		}
		for _, mark := range emphasis {
			field = strings.ReplaceAll(field, mark, "")
		}
		if field != "" {
			cells = append(cells, field)
		}
	}
	if len(cells) > 1 && IsDigit(cells[0][0]) && IsDigit(cells[1][0]) && !slices.Equal(cells, l.Fields) {
		l.Set(strings.Join(cells, " "))
	}
}

func isArrow(field string) bool {
	if strings.Contains(field, "←") {
		return true // with a star or the remark glued to it
	}
	head := strings.Trim(field, "-=")
	return head != "" && (strings.Trim(head, "<") == "" || strings.Trim(head, ">") == "" || strings.Trim(head, "←→⟵⟶⇐⇒⬅➡") == "")
}
