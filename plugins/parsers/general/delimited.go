package general

import (
	"slices"
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// mostLinesInCell bounds a quoted cell, so that a stray quote cannot swallow a file.
const mostLinesInCell = 20

// delimited finds a header among titles and notes, and reads the rows under it.
type delimited struct {
	results *results
	// candidates are the readings of the last line that could be a header.
	candidates []reading
	reading
	// decimals is how many the last column has had in every row, or -1 if they differ.
	decimals, rows int
}

// reading is a header, split at one separator.
type reading struct {
	separator byte
	sheet     *sheet
}

func (d *delimited) read(in *sdk.Input) {
	line, text := in.Line(), in.Text()
	if strings.Trim(text, " \t,;|:-=+\"") == "" {
		return
	}
	if d.sheet != nil {
		cells, open := split(text, d.separator)
		for n := 0; open && n < mostLinesInCell && in.Scan(); n++ {
			text += "\n" + in.Text()
			cells, open = split(text, d.separator)
		}
		if d.readRow(record{line, cells}, in.Truncated()) {
			return
		}
	}
	for _, c := range d.candidates {
		cells, _ := split(text, c.separator)
		if c.takeUnits(cells) {
			d.candidates = []reading{c}
			return
		}
		if c.sheet.measures(cells) {
			d.end()
			d.reading, d.candidates, d.rows = c, nil, 0
			d.read(in)
			return
		}
	}
	if readings := d.readHeader(line, text); len(readings) > 0 {
		d.candidates = readings
	}
}

func (d *delimited) readHeader(line int, text string) (readings []reading) {
	if len(text) > 16<<10 {
		return nil
	}
	for _, separator := range []byte("\t;,|") {
		if strings.IndexByte(text, separator) < 0 {
			continue
		}
		titles, _ := split(text, separator)
		if len(titles) < 2 || len(titles) > table.MostColumns || slices.ContainsFunc(titles, isNumber) {
			continue
		}
		s := newSheet(d.results, line, titles)
		// Semicolons are the mark of locales with a decimal comma, where "1.234" is in doubt.
		if separator != ';' {
			s.usualMark = '.'
		}
		if s.index(measure) >= 0 || s.index(values) >= 0 || s.index(sizes) >= 0 {
			readings = append(readings, reading{separator, s})
		}
	}
	slices.SortStableFunc(readings, func(a, b reading) int { return len(b.sheet.columns) - len(a.sheet.columns) })
	return readings
}

func isNumber(cell string) bool {
	number, suffix := splitNumber(cell)
	return number != "" && suffix == ""
}

// takeUnits reads a row of units under the header, and reports whether cells are one.
func (r reading) takeUnits(cells []string) bool {
	found := false
	for _, cell := range cells {
		if cell = strings.Trim(cell, "()[]"); unitOf(cell).name != "" {
			found = true
		} else if isNumber(cell) || len(cell) > 12 {
			return false
		}
	}
	for i, c := range r.sheet.columns[:min(len(cells), len(r.sheet.columns))] {
		if cell := strings.Trim(cells[i], "()[]"); found && c.unit.name == "" && (unitOf(cell).name != "" || c.role == sizes && cell != "" && bytesIn(cell) > 0) {
			r.sheet.columns[i] = columnOf(c.title + " (" + cell + ")")
		}
	}
	return found
}

// readRow reports whether the cells belong to the current sheet.
func (d *delimited) readRow(row record, truncated bool) bool {
	width := len(d.sheet.columns)
	for len(row.cells) > width && row.cells[len(row.cells)-1] == "" {
		row.cells = row.cells[:len(row.cells)-1]
	}
	if !slices.ContainsFunc(row.cells, func(cell string) bool { return cell != "" && lines.IsDigit(cell[0]) }) && !d.sheet.measures(row.cells) || strings.HasPrefix(row.cells[0], "#") {
		return false
	}
	switch last := row.cells[len(row.cells)-1]; {
	case truncated && (len(row.cells) < width || d.rows > 1 && decimalsOf(last) < d.decimals):
		d.results.warn(row.line, "row cut short")
		d.results.failure = table.CutShort
	case len(row.cells) != width:
		if len(row.cells) > 1 {
			d.results.warn(row.line, "row left out, as it has "+strconv.Itoa(len(row.cells))+" cells and the header has "+strconv.Itoa(width)+"; quote cells that hold the separator")
		}
	default:
		if d.rows++; d.rows == 1 {
			d.decimals = decimalsOf(last)
		} else if decimalsOf(last) != d.decimals {
			d.decimals = -1
		}
		d.candidates = nil
		d.sheet.add(row)
	}
	return true
}

func decimalsOf(cell string) int {
	if at := strings.LastIndexAny(cell, ".,"); at >= 0 && lines.IsWhole(cell[at+1:]) {
		return len(cell) - at - 1
	}
	return 0
}

func (d *delimited) end() {
	if d.sheet != nil {
		d.sheet.settle()
		d.sheet = nil
	}
}

// split parts a line into trimmed cells, and reports whether it ends inside quotes.
func split(text string, separator byte) (cells []string, open bool) {
	if separator == '|' {
		text = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "|"), "|")
	}
	for more := true; more && len(cells) <= table.MostColumns; {
		var cell, rest string
		if inside, isQuoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`); isQuoted {
			end := closingQuote(inside)
			cell, open = strings.ReplaceAll(inside[:end], `""`, `"`), end == len(inside)
			text = inside[min(end+1, len(inside)):]
		}
		rest, text, more = strings.Cut(text, string(rune(separator)))
		if cell = strings.TrimSpace(cell + rest); separator == '|' {
			cell = strings.Trim(cell, "*`")
		}
		cells = append(cells, cell)
	}
	return cells, open
}

func closingQuote(text string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			if i+1 == len(text) || text[i+1] != '"' {
				return i
			}
			i++
		}
	}
	return len(text)
}
