package table

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/sdk"
)

const mostWarnings = 3

type rowState struct {
	// width is that of the last row, or of the heading before the first.
	width int
	// ragged is set once a row has shown that the table is not as the tool aligned it.
	ragged bool
	// short is the line of the last row if it has too few decimals, and broken
	// the line of the start of a row, if no whole row has come since.
	short, broken int
	// warnings counts the rows that were left out, and gaps those that lack a figure.
	warnings, gaps int
}

// AlignWith notes the heading, whose width the rows share in a right-aligned table.
func (t *Table) AlignWith(heading *lines.Line) { t.width = heading.Width }

// Read adds the line's fields as a row, if they fit the columns beyond doubt.
func (t *Table) Read(l *lines.Line, fields []string) bool {
	row := t.Parse(l, fields)
	if row != nil {
		t.Accept(l, fields, row)
	}
	return row != nil
}

// Parse returns the values of fields, valid until the next call, or nil if they
// are no row. It warns of a line that looks like a damaged row.
func (t *Table) Parse(l *lines.Line, fields []string) []float64 {
	row := t.report.scratch[:0]
	for i := 0; i < len(fields) && i < len(t.Columns); i++ {
		value, decimals, ok := plain(fields[i])
		if column := &t.Columns[i]; !ok || !column.accepts(decimals) {
			if value, ok = column.read(fields[i], l.Resaved); !ok {
				break
			}
		}
		row = append(row, value)
	}
	t.report.scratch = row
	switch whole := len(row) == len(t.Columns) && len(fields) == len(row); {
	case len(row) == 0:
	case whole && (!l.Truncated || t.endsWhole(l, fields[len(row)-1])):
		return row
	case whole || t.startsRow(l, fields, row):
		t.broken = l.Number
		t.warn(l, "row cut short")
	case len(fields) > 1 && t.mayBeNext(row) && looksNumeric(fields[1]):
		t.warn(l, "row left out, as it does not fit the table's columns: "+lines.Quote(l.Text))
	}
	return nil
}

// Accept adds a row that Parse returned.
func (t *Table) Accept(l *lines.Line, fields []string, row []float64) {
	last := &t.Columns[len(row)-1]
	short := last.Kind == Decimal && decimals(fields[len(row)-1]) < last.Decimals && !math.IsNaN(row[len(row)-1])
	t.ragged = t.ragged || t.short != 0 || short && t.Rows() == 0 || !isPadded(l)
	if t.short = 0; short && !t.ragged && l.Width < t.width {
		t.short = l.Number
	}
	t.broken, t.width = 0, l.Width
	t.AppendAt(l.Number, row)
}

// isPadded reports whether a row has more than one space between some of its fields.
func isPadded(l *lines.Line) bool {
	end := len(l.Fields[0])
	return end+1 < len(l.Text) && l.Text[end] == ' ' && l.Text[end+1] == ' ' || l.Has("  ")
}

// AppendAt adds a row that was read at a line, and warns of the figures that it lacks.
func (t *Table) AppendAt(line int, row []float64) {
	t.report.MarkRead(line)
	var gaps []string
	for i, value := range row {
		if math.IsNaN(value) && t.Columns[i].Metric != "" {
			gaps = append(gaps, t.Columns[i].Metric)
		}
	}
	if gaps != nil {
		if t.gaps++; t.gaps <= mostWarnings || math.IsNaN(row[t.headline()]) {
			t.report.out.Warning(line, "what this row gives for "+strings.Join(gaps, ", ")+" is not a number, and is left out")
		} else {
			t.report.WarnOnce(line, "more values that are not numbers are left out from here on")
		}
	}
	t.Append(row...)
}

func (t *Table) headline() int {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Headline }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Metric != "" })
}

// Finish decides on the last row, now that none follows. A killed process
// leaves its last row cut anywhere, and whatever is printed next ends the line.
func (t *Table) Finish() {
	if t.short != 0 {
		t.report.out.Warning(t.short, "row cut short")
		t.broken = t.short
		t.DropLast()
	}
	if t.broken != 0 {
		t.Unreadable(CutShort)
		t.broken = 0
	}
}

func (t *Table) warn(l *lines.Line, text string) {
	if t.warnings++; t.warnings <= mostWarnings {
		t.report.out.Warning(l.Number, text)
	} else {
		t.report.WarnOnce(l.Number, "more rows are left out from here on")
	}
}

// endsWhole reports whether the last field of a log without a last line end has all its digits.
func (t *Table) endsWhole(l *lines.Line, field string) bool {
	switch last := &t.Columns[len(t.Columns)-1]; {
	case last.Metric == "":
		return true
	case last.Kind == Decimal:
		return decimals(field) >= last.Decimals
	default:
		return !t.ragged && l.Width == t.width && l.Has("  ")
	}
}

// startsRow reports whether fields, of which read fit, are the start of the next row.
func (t *Table) startsRow(l *lines.Line, fields []string, read []float64) bool {
	if len(fields) > len(t.Columns) || len(read) < len(fields)-1 || t.Columns[0].Kind == Word && len(read) == 1 {
		return false
	}
	if len(read) < len(fields) && !lines.IsWhole(strings.TrimSuffix(fields[len(read)], ".")) {
		return false
	}
	if len(fields) > 1 {
		return t.mayBeNext(read) && (l.Truncated || l.Has("  "))
	}
	return l.Truncated && (t.Rows() == 0 || strings.HasPrefix(strconv.FormatFloat(max(2*t.LastSize(), 1), 'f', 0, 64), fields[0]))
}

// mayBeNext reports whether a line that starts with these values could continue the table.
func (t *Table) mayBeNext(read []float64) bool {
	if t.Rows() == 0 {
		return true
	}
	last := t.LastSize()
	if t.Columns[0].Kind != Size {
		return last != sdk.NoSize
	}
	return read[0] > last && read[0] <= 16*max(last, 1)
}

// LastSize is the size of the last row, or sdk.NoSize.
func (t *Table) LastSize() float64 {
	if t.Rows() == 0 {
		return sdk.NoSize
	}
	return t.SizeOf(t.Row(t.Rows() - 1))
}

// plain reads up to 15 digits with at most one point among them, as nearly every field is, in one pass.
func plain(field string) (value float64, decimals int, ok bool) {
	var digits int64
	point := -1
	for i := 0; i < len(field); i++ {
		if digit := field[i] - '0'; digit <= 9 {
			digits = digits*10 + int64(digit)
		} else if point < 0 && field[i] == '.' && i > 0 && i < len(field)-1 {
			point, decimals = i, len(field)-1-i
		} else {
			return 0, 0, false
		}
	}
	// Both operands are exact, so the quotient is correctly rounded.
	return float64(digits) / powersOfTen[decimals&15], decimals, field != "" && len(field) <= 15
}

var powersOfTen = [16]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// accepts reports whether a plain number with so many decimals is one of the column's.
func (c *Column) accepts(decimals int) bool {
	return c.Kind == Whole || c.Kind == Decimal && decimals > 0 || (c.Kind == Size || c.Kind == Count) && decimals == 0
}

func (c *Column) read(field string, resaved bool) (float64, bool) {
	switch c.Kind {
	case Word:
		return math.NaN(), true
	case Size, Count:
		if !lines.IsWhole(field) {
			return 0, false
		}
	}
	if IsNotANumber(field) {
		return math.NaN(), true
	}
	if c.Kind == Decimal {
		// No tool groups the digits of these, so a comma is a locale's decimal point.
		if n := decimals(field); resaved || n >= max(c.Decimals, 1) {
			field = strings.Replace(field, ",", ".", 1)
		} else if n == 0 {
			return 0, false
		}
	}
	value, ok := sdk.Number(field)
	return value, ok && value >= 0
}

// IsNotANumber reports whether a field is what tools print for a figure that they lack.
func IsNotANumber(field string) bool {
	if len(field) < 3 || len(field) > 4 || lines.IsDigit(field[0]) {
		return false
	}
	word := strings.ToLower(strings.TrimLeft(field, "+-"))
	return word == "nan" || word == "inf" || word == "n/a"
}

// decimals counts what follows the decimal point.
func decimals(field string) int {
	for i := len(field) - 1; i >= 0; i-- {
		if field[i] == '.' || field[i] == ',' {
			return len(field) - 1 - i
		}
	}
	return 0
}

func looksNumeric(field string) bool {
	return lines.IsDigit(field[0]) || len(field) > 1 && field[0] == '-' && lines.IsDigit(field[1])
}
