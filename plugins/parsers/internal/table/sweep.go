package table

import "benchline/plugins/parsers/internal/lines"

// ReadSweep reads on for as long as each line is a size twice the last, padding and a figure with two decimals.
// It does for such rows what Parse and Accept would, several times as fast.
func (t *Table) ReadSweep(l *lines.Line) {
	if len(t.Columns) != 2 || t.Columns[0].Kind != Size || t.Columns[1].Kind != Decimal || t.Columns[1].Decimals != 2 || t.rows == 0 || t.short != 0 {
		return
	}
	values, last := t.values, 0
	l.Offer(func(text string, number int) bool {
		const mostDigits = 15
		var size, hundredths int64
		end := 0
		for ; end < len(text) && text[end]-'0' <= 9; end++ {
			size = size*10 + int64(text[end]-'0')
		}
		start, point := lines.SkipBlanks(text, end), len(text)-3
		if end > mostDigits || start < end+2 || start >= point || len(text)-start > mostDigits || text[point] != '.' ||
			size == 0 || float64(size) != 2*values[len(values)-2] || t.report.values+2 > mostValues {
			return false
		}
		for i := start; i < len(text); i++ {
			if digit := text[i] - '0'; digit <= 9 {
				hundredths = hundredths*10 + int64(digit)
			} else if i != point {
				return false
			}
		}
		values = append(values, float64(size), float64(hundredths)/100)
		t.rows, t.report.values, t.width, last = t.rows+1, t.report.values+2, len(text), number
		return true
	})
	if t.values = values; last > 0 {
		t.report.accountFor(l.Number, last)
	}
}
