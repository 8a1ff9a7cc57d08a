package general

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/sdk"
)

// splitNumber parts "1 234,5 MB/s" into its digits, without spaces, and what follows.
func splitNumber(cell string) (number, suffix string) {
	if _, plain := sdk.Number(cell); plain {
		return cell, ""
	}
	end := 0
	for ; end < len(cell); end++ {
		c, more := cell[end], end+1 < len(cell)
		digitNext := more && lines.IsDigit(cell[end+1])
		switch {
		case lines.IsDigit(c), c == '.' || c == ',':
		case (c == '-' || c == '+') && (end == 0 || cell[end-1]|0x20 == 'e') && more:
		case end > 0 && (c == ' ' || c == '\'') && isGroup(cell[end+1:]):
		case end > 0 && c|0x20 == 'e' && (digitNext || more && (cell[end+1] == '-' || cell[end+1] == '+')):
		default:
			return ungroup(cell[:end]), strings.TrimSpace(cell[end:])
		}
	}
	return ungroup(cell), ""
}

func ungroup(number string) string {
	return strings.ReplaceAll(strings.ReplaceAll(number, " ", ""), "'", "")
}

// isGroup reports whether text starts with exactly three digits.
func isGroup(text string) bool {
	return len(text) >= 3 && lines.IsWhole(text[:3]) && (len(text) == 3 || !lines.IsDigit(text[3]))
}

// decimalMark returns the decimal mark that a number proves, or 0: "1,5" and
// "1.234.567" prove a comma, and "1,234" proves nothing.
func decimalMark(number string) byte {
	first, last := strings.IndexAny(number, ".,"), strings.LastIndexAny(number, ".,")
	switch {
	case first < 0:
		return 0
	case number[first] != number[last]:
		return number[last]
	case first != last:
		return '.' + ',' - number[last]
	}
	whole := strings.TrimLeft(number[:last], "+-")
	if len(number) != last+4 || whole == "" || whole[0] == '0' || len(whole) > 3 {
		return number[last]
	}
	return 0
}

// readNumber reads a number whose decimal mark is known, or 0 if it is not.
func readNumber(number string, mark byte) (float64, bool) {
	if mark == 0 {
		if mark = decimalMark(number); mark == 0 && strings.ContainsAny(number, ".,") {
			return 0, false
		}
	}
	decimal, group := ".", ","
	if mark == ',' {
		decimal, group = ",", "."
	}
	if at := strings.Index(number, group); at >= 0 {
		whole, fraction, _ := strings.Cut(number, decimal)
		parts := strings.Split(whole, group)
		if strings.Contains(fraction, group) || parts[0] == "" || parts[0][0] == '0' || slices.ContainsFunc(parts[1:], func(part string) bool { return len(part) != 3 }) {
			return 0, false
		}
		number = strings.ReplaceAll(number, group, "")
	}
	return sdk.Number(strings.Replace(number, decimal, ".", 1))
}

// readSize reads a message size. Bytes are whole, so "1,024" and "1.024" are both 1024.
func readSize(cell string, scale float64, mark byte) (float64, bool) {
	if size, ok := sdk.Number(cell); ok && lines.IsWhole(cell) {
		return size * scale, scale > 0
	}
	number, suffix := splitNumber(cell)
	if suffix != "" {
		scale = bytesIn(suffix)
	}
	if own := decimalMark(number); own != 0 {
		mark = own
	} else if scale == 1 {
		number = strings.ReplaceAll(strings.ReplaceAll(number, ".", ""), ",", "")
	}
	size, ok := readNumber(number, mark)
	return size * scale, ok && size >= 0 && scale > 0
}

// isMissing reports whether a cell says that nothing was measured.
func isMissing(cell string) bool {
	if len(cell) > 4 || cell != "" && lines.IsDigit(cell[0]) {
		return false
	}
	return slices.Contains([]string{"", "-", "--", "—", "–", "na", "n/a", "#n/a", "nan", "null", "none"}, strings.ToLower(cell))
}
