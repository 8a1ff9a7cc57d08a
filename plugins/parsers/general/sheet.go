package general

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/sdk"
)

// sampleRows is how many rows decide what the columns hold and how numbers are written.
const sampleRows = 1000

type record struct {
	line  int
	cells []string
}

// sheet is the rows under one header.
type sheet struct {
	results *results
	line    int
	columns []column
	// mark is the decimal mark, or 0 while nothing shows it. usualMark is what the format leads one to expect.
	mark, usualMark byte
	sample          []record
	inferred        bool
}

func newSheet(r *results, line int, titles []string) *sheet {
	s := &sheet{results: r, line: line}
	for _, title := range titles {
		c := columnOf(title)
		// A second "name" beside "benchmark", say, tells tables apart like any setting.
		if c.role != measure && c.role != ignored && c.role != component && c.role != hostNames && s.index(c.role) >= 0 {
			c.role = setting
		}
		s.columns = append(s.columns, c)
	}
	return s
}

func (s *sheet) index(r role) int {
	return slices.IndexFunc(s.columns, func(c column) bool { return c.role == r })
}

func (s *sheet) hasFigures() bool {
	return s.index(sizes) >= 0 || slices.ContainsFunc(s.columns, column.isMeasured)
}

func (s *sheet) has(name string) bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.name == name })
}

// understood counts the columns whose names say what they hold.
func (s *sheet) understood() (n int) {
	for _, c := range s.columns {
		if c.role != setting && c.role != ignored {
			n++
		}
	}
	return n
}

func (s *sheet) cell(row record, r role) string {
	if i := s.index(r); i >= 0 {
		return row.cells[i]
	}
	return ""
}

// measures reports whether cells hold a number in a column of measurements.
func (s *sheet) measures(cells []string) bool {
	for i, c := range s.columns[:min(len(cells), len(s.columns))] {
		number, suffix := splitNumber(cells[i])
		if _, ok := readNumber(number, cmp.Or(decimalMark(number), '.')); ok && c.isMeasured() && (suffix == "" || unitOf(suffix).name != "") {
			return true
		}
	}
	return false
}

// add takes a row with a cell for each column.
func (s *sheet) add(row record) {
	if s.inferred {
		s.read(row)
	} else if s.sample = append(s.sample, row); len(s.sample) == sampleRows {
		s.flush()
	}
}

// flush infers the columns from the sample, once, and reads its rows.
func (s *sheet) flush() {
	if s.inferred {
		return
	}
	if s.has("base") && s.has("head") && (s.has("verdict") || s.has("change")) {
		s.results.refuse(s.line, "this is a comparison's report, and no measurement; send the benchmark's own output")
	}
	s.findHosts()
	s.findSizes()
	for i := range s.columns {
		s.inferColumn(i)
	}
	s.mark, s.inferred = cmp.Or(s.mark, s.usualMark), true
	for _, row := range s.sample {
		s.read(row)
	}
	s.sample = nil
}

func (s *sheet) inferColumn(i int) {
	c := &s.columns[i]
	var filled, numbers, fractions, withUnit, points, commas int
	for _, row := range s.sample {
		if isMissing(row.cells[i]) {
			continue
		}
		filled++
		number, suffix := splitNumber(row.cells[i])
		mark := decimalMark(number)
		value, ok := readNumber(number, cmp.Or(mark, '.'))
		if hasUnit := ok && unitOf(suffix).name != ""; hasUnit {
			withUnit++
		} else if !ok || suffix != "" {
			continue
		}
		if numbers++; value != float64(int64(value)) {
			fractions++
		}
		switch mark {
		case '.':
			points++
		case ',':
			commas++
		}
	}
	switch {
	case c.role == measure && numbers == 0 && c.unit.name == "":
		c.role = ignored // a time of day
	case c.role == setting && withUnit > 0 && withUnit == filled:
		c.role = measure
	case c.role == setting && numbers == filled && fractions > 0 && !hasWord(c.name, "version"):
		c.role = measure // so that its lack of a unit is reported
	}
	if c.isMeasured() && s.mark == 0 && points+commas > 0 {
		if s.mark = '.'; commas > points {
			s.mark = ','
		}
	}
}

func (s *sheet) read(row record) {
	if s.results.refused {
		return
	}
	if s.isSummary(row) {
		s.results.warn(row.line, "a row that sums up the others is left out")
		return
	}
	size, ok := float64(sdk.NoSize), true
	if hint := s.results.in.Hint("size"); hint != "" {
		size, _ = sdk.Number(hint)
	}
	if i := s.index(sizes); i >= 0 && !isMissing(row.cells[i]) {
		size, ok = readSize(row.cells[i], s.columns[i].scale, s.mark)
	}
	if !ok {
		s.results.warn(row.line, "the size "+lines.Quote(s.cell(row, sizes))+" is no number of bytes, so its row is left out")
		return
	}
	var g *group
	isEmpty := true
	for i := range s.columns {
		c := &s.columns[i]
		if !c.isMeasured() {
			continue
		}
		isEmpty = isEmpty && row.cells[i] == ""
		m, value, ok := s.measurement(row, c, row.cells[i])
		if !ok {
			// A gap holds its place, or the next launch's value would move up into it.
			m, value = metric{name: m.name}, math.NaN()
		}
		if g == nil {
			g = s.results.groupOf(s.cell(row, benchmarkName), s.params(row), s.hosts(row), row.line)
		}
		s.results.add(g, m, size, value, row.line, s.line)
	}
	if isEmpty && g != nil {
		s.results.warn(row.line, "a row without a measurement is left out")
	}
}

func (s *sheet) isSummary(row record) bool {
	first := slices.IndexFunc(row.cells, func(cell string) bool { return cell != "" })
	if first < 0 || len(row.cells[first]) > 16 || !strings.ContainsRune("tgsam", rune(row.cells[first][0]|0x20)) || lines.IsDigit(row.cells[first][0]) || s.columns[first].role == metricName {
		return false
	}
	switch lines.Slug(row.cells[first]) {
	case "total", "totals", "grand_total":
		return true
	case "sum", "average", "mean":
		// In a column of settings, these name a reduction or a statistic.
		return s.columns[first].role != setting
	}
	return false
}

func (s *sheet) params(row record) (params [][2]string) {
	for i, c := range s.columns {
		if cell := row.cells[i]; (c.role == setting || c.role == component) && cell != "" && len(cell) <= longestName && len(c.name) <= longestName {
			if whole, ok := strings.CutSuffix(cell, ".0"); ok && c.role == setting && lines.IsWhole(whole) {
				cell = whole // as pandas writes a column with gaps
			}
			if c.role == component {
				s.results.noteVersion(c.name, cell)
			}
			params = append(params, [2]string{c.name, cell})
		}
	}
	return params
}

func (s *sheet) measurement(row record, c *column, cell string) (m metric, value float64, ok bool) {
	number, suffix := splitNumber(cell)
	m = metric{name: c.name, unit: c.unit}
	if c.role == values {
		m.name = lines.Slug(s.cell(row, metricName))
	}
	stated := s.cell(row, units)
	if suffix != "" {
		m.unit = unitOf(suffix)
	} else if m.unit.name == "" {
		m.unit = unitOf(stated)
	}
	if m.name == "" {
		m.name = nameFor(m.unit)
	}
	if m.unit.name == "" && suffix == "" && stated != "" && s.cell(row, direction) != "" {
		m.unit = unit{name: stated, factor: 1}
	}
	m.better = betterFor(m.name, m.unit, s.cell(row, direction))
	value, ok = readNumber(number, s.mark)
	if ok && m.unit.name != "" && m.better != "" && (value >= 0 || m.unit.better == "") {
		return m, m.unit.convert(value), len(m.name) <= longestName && len(m.unit.name) <= longestName/4
	}
	switch title := lines.Quote(c.title); {
	case cell == "":
	case !ok && s.mark == 0 && decimalMark(number) == 0 && strings.ContainsAny(number, ".,"):
		s.results.refuse(row.line, lines.Quote(cell)+" under "+title+" may have a decimal or a thousands separator; save the file with decimal points, without separators of thousands")
	case !ok || suffix != "" && m.unit.name == "" || value < 0 && m.unit.better != "":
		s.results.warn(row.line, lines.Quote(cell)+" under "+title+" is no measurement, and is left out")
	case m.unit.name == "":
		s.results.report.WarnOnce(s.line, "the column "+title+" has no unit that is beyond doubt, and is left out; write it as in latency (us), bandwidth (MB/s) or bandwidth (Gb/s)")
	default:
		s.results.report.WarnOnce(s.line, "nothing says whether more is better in the column "+title+", which is left out; add a column named better, with lower or higher")
	}
	return m, 0, false
}
