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
	last lastColumn
}

// reading is a header, split at one separator.
type reading struct {
	separator byte
	sheet     *sheet
	// gaps are the rows without a measurement that come before the first with one.
	gaps []record
}

func (d *delimited) read(in *sdk.Input) {
	line, text := in.Line(), in.Text()
	if strings.Trim(text, " \t,;|:-=+\"") == "" {
		return
	}
	if d.sheet != nil || len(d.candidates) > 0 {
		separator := d.separator
		if d.sheet == nil {
			separator = d.candidates[0].separator
		}
		cells, open := split(text, separator)
		for n := 0; open && n < mostLinesInCell && in.Scan(); n++ {
			text += "\n" + in.Text()
			cells, open = split(text, separator)
		}
		if d.sheet != nil && d.readRow(record{line, cells}, in.Truncated()) {
			return
		}
	}
	for i, c := range d.candidates {
		cells, _ := split(text, c.separator)
		if c.takeUnits(cells) {
			d.candidates = []reading{c}
			return
		}
		if c.sheet.measures(cells) {
			d.endSheet()
			d.reading, d.candidates, d.last = c, nil, lastColumn{}
			for _, row := range c.gaps {
				d.readRow(row, false)
			}
			d.readRow(record{line, cells}, in.Truncated())
			return
		}
		if len(cells) == len(c.sheet.columns) && len(c.gaps) < sampleRows {
			d.candidates[i].gaps = append(c.gaps, record{line, cells})
		}
	}
	if readings := d.readHeader(line, text); len(readings) > 0 && !d.isRowOfCandidate(readings[0]) {
		d.candidates = readings
	}
}

// isRowOfCandidate tells a header from a row without a value, such as "8,latency,NaN,ms", whose words could head columns.
func (d *delimited) isRowOfCandidate(r reading) bool {
	return slices.ContainsFunc(d.candidates, func(c reading) bool {
		return c.separator == r.separator && len(c.sheet.columns) == len(r.sheet.columns) && c.sheet.understood() > r.sheet.understood()
	})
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
		if s.hasFigures() {
			readings = append(readings, reading{separator: separator, sheet: s})
		}
	}
	if len(readings) == 0 {
		return d.readSpacedHeader(line, text)
	}
	slices.SortStableFunc(readings, func(a, b reading) int { return len(b.sheet.columns) - len(a.sheet.columns) })
	return readings
}

// readSpacedHeader reads a header that only spaces part, above rows parted by bars or spaces.
// Any tool may print the like, so it must be a size and a column for each of several variants.
func (d *delimited) readSpacedHeader(line int, text string) (readings []reading) {
	if len(text) > 256 || strings.Count(text, "s)")+strings.Count(text, "s]") < 2 {
		return nil
	}
	fields := strings.Fields(strings.TrimLeft(text, "# "))
	first := slices.IndexFunc(fields, func(field string) bool { return isSize(lines.Slug(field)) }) + 1
	if first == 0 || first > 2 || first == len(fields) {
		return nil
	}
	if unit := strings.Trim(fields[first], "()[]"); unit != fields[first] && bytesIn(unit) > 0 {
		first++
	}
	titles := []string{strings.Join(fields[:first], " ")}
	for i := first; i < len(fields); i++ {
		if strings.HasSuffix(fields[i], ")") || strings.HasSuffix(fields[i], "]") || i == len(fields)-1 {
			titles, first = append(titles, strings.Join(fields[first:i+1], " ")), i+1
		}
	}
	for _, separator := range []byte("| ") {
		s := newSheet(d.results, line, titles)
		if len(titles) < 3 || s.columns[1].unit.name == "" || s.columns[1].unit != s.columns[2].unit || slices.ContainsFunc(s.columns, isStatistic) {
			return nil
		}
		s.usualMark = '.'
		readings = append(readings, reading{separator: separator, sheet: s})
	}
	return readings
}

func isStatistic(c column) bool { return hasWord(c.name, "min", "max", "overall", "compute", "tail") }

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
		} else if !isMissing(cell) && bytesIn(cell) == 0 && !slices.Contains([]string{"unit", "units", "count"}, lines.Slug(cell)) {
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
	if len(row.cells) == 0 {
		return false
	}
	for len(row.cells) > width && row.cells[len(row.cells)-1] == "" {
		row.cells = row.cells[:len(row.cells)-1]
	}
	if !slices.ContainsFunc(row.cells, func(cell string) bool { return cell != "" && lines.IsDigit(cell[0]) }) && !d.sheet.measures(row.cells) || strings.HasPrefix(row.cells[0], "#") {
		return false
	}
	switch last := row.cells[len(row.cells)-1]; {
	case truncated && (len(row.cells) < width || d.last.isCut(last)):
		d.results.warn(row.line, "row cut short")
		d.results.failure = table.CutShort
	case len(row.cells) != width:
		if len(row.cells) > 1 {
			d.results.warn(row.line, "row left out, as it has "+strconv.Itoa(len(row.cells))+" cells and the header has "+strconv.Itoa(width)+"; quote cells that hold the separator")
		}
	default:
		if truncated && isNumber(last) && !d.last.isWhole(last) {
			d.results.warn(row.line, "the file ends in a number, without a line end; it is kept, so check that it was not cut short")
		}
		d.last.note(last)
		d.candidates = nil
		d.results.report.MarkRead(row.line)
		d.sheet.add(row)
	}
	return true
}

// lastColumn judges the last cell of a file that has no last line end, as
// several spreadsheets save it, by the decimals of the cells above.
type lastColumn struct {
	rows, fewest, most int
	// padded is set once a trailing zero has shown that decimals are fixed.
	padded bool
}

func (c *lastColumn) note(cell string) {
	decimals := decimalsOf(cell)
	if c.rows++; c.rows == 1 {
		c.fewest = decimals
	}
	c.fewest, c.most = min(c.fewest, decimals), max(c.most, decimals)
	c.padded = c.padded || decimals > 1 && strings.HasSuffix(cell, "0")
}

func (c *lastColumn) isCut(cell string) bool {
	return c.padded && c.fewest == c.most && decimalsOf(cell) < c.most
}

func (c *lastColumn) isWhole(cell string) bool { return c.most > 0 && decimalsOf(cell) >= c.most }

func decimalsOf(cell string) int {
	at := len(cell) - 1
	for at >= 0 && lines.IsDigit(cell[at]) {
		at--
	}
	if at < 0 || cell[at] != '.' && cell[at] != ',' {
		return 0
	}
	return len(cell) - at - 1
}

func (d *delimited) end() {
	if d.sheet == nil && len(d.candidates) > 0 {
		if s := d.candidates[0].sheet; slices.ContainsFunc(s.columns, func(c column) bool { return c.unit.name != "" }) {
			d.results.out.Warning(s.line, "no row of numbers follows this header; check that the rows are there, with the header's separator")
		}
	}
	d.endSheet()
}

func (d *delimited) endSheet() {
	if d.sheet != nil {
		d.sheet.flush()
		d.sheet = nil
	}
}

// split parts a line into trimmed cells, and reports whether it ends inside quotes.
func split(text string, separator byte) (cells []string, open bool) {
	if separator == ' ' {
		return strings.Fields(text[:min(len(text), 1<<10)]), false
	}
	if separator == '|' {
		text = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "|"), "|")
	}
	cells = make([]string, 0, 8)
	for more := true; more && len(cells) <= table.MostColumns; {
		var cell, rest string
		if inside, isQuoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`); isQuoted {
			end := closingQuote(inside)
			cell, open = strings.ReplaceAll(inside[:end], `""`, `"`), end == len(inside)
			text = inside[min(end+1, len(inside)):]
		}
		rest, text, more = strings.Cut(text, string(rune(separator)))
		if cell = lines.Tidy(cell + rest); separator == '|' || strings.HasPrefix(cell, "**") {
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
