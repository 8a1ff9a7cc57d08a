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
		if len(text) < 8 {
			return false
		}
		size, end := lines.Digits(text, 0)
		start := lines.SkipBlanks(text, end)
		whole, point := lines.Digits(text, start)
		if start < end+2 || point == start || point != len(text)-3 || text[point] != '.' ||
			size == 0 || float64(size) != 2*values[len(values)-2] || t.report.values+2 > mostValues {
			return false
		}
		tenths, hundredths := text[point+1]-'0', text[point+2]-'0'
		if tenths > 9 || hundredths > 9 {
			return false
		}
		values = append(values, float64(size), float64(100*whole+int64(10*tenths+hundredths))/100)
		t.rows, t.report.values, t.width, last = t.rows+1, t.report.values+2, len(text), number
		return true
	})
	if t.values = values; last > 0 {
		t.report.markRead(l.Number, last)
	}
}
