package osu

import (
	"math"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// passed is what the validation column says of a row without wrong data. The atomic tests have their own words.
var passed = []string{"Pass", "passed", "skipped"}

// readRows reads a line that starts with a digit. Pasted text may hold several rows on one.
func (p *parser) readRows(l *lines.Line) {
	switch {
	case p.launch == nil:
	case p.launch.windows != nil:
		p.launch.windows.read(l, p.launch.settings)
	case len(p.launch.columns) > 0 && p.launch.columns[0].Kind != table.Word:
		if p.launch.current == nil {
			p.launch.widen(l.Fields)
		}
		width := len(p.launch.columns)
		if len(l.Fields) <= width || len(l.Fields)%width != 0 || !doubles(l.Fields, width) {
			if p.readRow(l, l.Fields) {
				p.launch.current.ReadSweep(l)
			}
			return
		}
		for fields := range slices.Chunk(l.Fields, width) {
			if p.launch != nil {
				p.readRow(l, fields)
			}
		}
	}
}

// doubles reports whether every width-th field is twice the one before, as sizes are.
func doubles(fields []string, width int) bool {
	for i := width; i < len(fields); i += width {
		before, _ := sdk.Number(fields[i-width])
		if size, _ := sdk.Number(fields[i]); size != max(2*before, 1) {
			return false
		}
	}
	return true
}

// readRow reports whether it added a row.
func (p *parser) readRow(l *lines.Line, fields []string) bool {
	launch := p.launch
	fresh := launch.current == nil
	t := p.openTable()
	row := t.Parse(l, fields)
	switch {
	case row == nil:
		if fresh && !l.Truncated {
			launch.current, launch.unfit = nil, launch.unfit || len(fields) > 1
		}
	case t.Rows() > 0 && !p.continues(l, row):
	case launch.validation > 0 && !slices.Contains(passed, fields[launch.validation]):
		if l.Truncated && slices.ContainsFunc(passed, func(word string) bool { return strings.HasPrefix(word, fields[launch.validation]) }) {
			t.Unreadable(table.CutShort)
			return false
		}
		p.report.MarkRead(l.Number)
		t.Fail("validation failed: " + lines.Quote(l.Text))
	default:
		// Rows that carry on where the last table stopped may be that launch's.
		launch.overlaps = launch.overlaps || t.Rows() == 0 && p.lastSize > 0 && row[0] == 2*p.lastSize
		t.Accept(l, fields, row)
		return true
	}
	return false
}

// continues reports whether a row belongs to the table so far. Two numbers make
// an OSU row, so only the order of the sizes tells it from other output.
func (p *parser) continues(l *lines.Line, row []float64) bool {
	launch, t := p.launch, p.launch.current
	size, last := t.SizeOf(row), t.Row(t.Rows()-1)
	switch {
	case size == 2*last[0] && size > 0 && !launch.strayed:
		return true
	case size == sdk.NoSize:
		return false
	case size == last[0] && row[1] == last[1]:
		p.report.MarkRead(l.Number) // printed twice, as by tee
		return false
	case size <= last[0] && launch.overlaps:
		for t.Rows() > 0 {
			t.DropLast()
		}
		t.Unreadable("two launches printed at once and their rows are mixed; label them, as with srun -l, or keep a file for each")
		p.end()
		return false
	case size < last[0] && t.Rows() > 1 && size == max(2*t.Row(t.Rows() - 2)[0], 1):
		p.report.WarnOnce(l.Number, "a row before this one is left out, as its size is out of order")
		t.DropLast()
		return true
	case launch.strayed && (size != 2*last[0] || launch.stray == last[0]):
	case size <= last[0], t.Rows() > 2 && size > 4*last[0] && isPowerOfTwo(last[0]) && !isPowerOfTwo(size) && last[0] == 2*t.Row(t.Rows() - 2)[0]:
	default:
		launch.strayed = false
		return true
	}
	launch.strayed, launch.stray = true, size
	p.report.WarnOnce(l.Number, "rows whose sizes do not continue the table are left out; keep the heading of each launch")
	return false
}

func isPowerOfTwo(size float64) bool {
	fraction, _ := math.Frexp(size)
	return fraction == 0.5
}
