package table

import (
	"strconv"

	"benchline/plugins/parsers/internal/lines"
)

// Views sorts the rows under one heading into tables in which no size repeats.
// Sizes repeat when a server and its client write to one stream, or when a test
// reports in a loop. The tables share a launch, so that they count once.
type Views struct{ open []*Table }

// NewViews starts with an empty table, whose settings the others copy.
func NewViews(first *Table) *Views { return &Views{[]*Table{first}} }

// Last is the newest table.
func (v *Views) Last() *Table { return v.open[len(v.open)-1] }

// For returns the table that a row of the given size, found at line, belongs to.
func (v *Views) For(size float64, line int) *Table {
	for _, t := range v.open {
		if t.Rows() == 0 || t.LastSize() < size {
			return t
		}
	}
	last := v.Last()
	if last.Launch == "" {
		last.Launch = strconv.Itoa(last.Line)
	}
	next := last.Like(last.Columns)
	next.Line = line
	if v.open = append(v.open, next); len(v.open) > 2 {
		v.open[0].Write()
		v.open = v.open[1:]
	}
	return next
}

// Read adds the line's fields as a row, if they are one.
func (v *Views) Read(l *lines.Line, fields []string) bool {
	row := v.Last().Parse(l, fields)
	if row != nil {
		v.For(v.Last().SizeOf(row), l.Number).Accept(l, fields, row)
	}
	return row != nil
}

// Write reports the tables.
func (v *Views) Write() {
	for _, t := range v.open {
		t.Write()
	}
}
