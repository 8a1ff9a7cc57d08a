package ingest

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"benchline/ingest/internal/clean"
	"benchline/plugins"
)

// mostSingleWarnings is how many lines in a row each get a warning of their own.
const mostSingleWarnings = 3

// noteRows keeps the lines that a parser has dealt with. One that does not say may have read any.
func (d *draft) noteRows(parser *rankedParser, output *plugins.Output) {
	if len(output.Tables) > 0 && parser.rank > 0 && (len(output.Rows) == 0 || parser.Raw) {
		d.rows = append(d.rows, [2]int{0, math.MaxInt})
	}
	d.rows = append(d.rows, output.Rows...)
}

// warnOfUnreadRows warns of every line that looks like a measurement, and that
// no parser has read or warned of. A text that none knows is explained as a whole.
func (d *draft) warnOfUnreadRows() {
	if len(d.results) == 0 {
		return
	}
	warned := map[int]bool{}
	for _, warning := range d.run.Warnings {
		warned[warning.Line] = true
	}
	slices.SortFunc(d.rows, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	var block unreadBlock
	start := d.firstFigures()
	rows, number := d.rows, bytes.Count(d.text.Bytes[:start], []byte{'\n'})
	var before []byte // the last line that is not blank, if it was not read
	for line := range bytes.Lines(d.text.Bytes[start:]) {
		number++
		for len(rows) > 0 && rows[0][1] < number {
			rows = rows[1:]
		}
		if len(rows) > 0 && rows[0][0] <= number {
			before = nil
			continue
		}
		isMeasured := clean.LooksMeasured(line) || clean.EndsBrokenRow(before, line)
		if len(bytes.TrimSpace(line)) > 0 {
			before = line
		}
		if !isMeasured || warned[d.text.OriginalLine(number)] {
			continue
		}
		if number > block.last+2 {
			d.warnOfBlock(block)
			block = unreadBlock{}
		}
		if block.count, block.last = block.count+1, number; block.count <= mostSingleWarnings {
			block.numbers, block.lines = append(block.numbers, number), append(block.lines, line)
		}
	}
	d.warnOfBlock(block)
}

// unreadBlock is a run of unread rows, of which it keeps the first few.
type unreadBlock struct {
	count, last int
	numbers     []int
	lines       [][]byte
}

func (d *draft) warnOfBlock(b unreadBlock) {
	const cure = "keep a table's heading above its rows, and its rows as they were printed"
	for i, line := range b.lines {
		at, text := d.text.OriginalLine(b.numbers[i]), bytes.Join(bytes.Fields(line), []byte{' '})
		if b.count > mostSingleWarnings {
			d.warn(at, fmt.Sprintf("%d lines from here to line %d look like measurements and are not read, starting with %.80q; %s", b.count, d.text.OriginalLine(b.last), text, cure))
			return
		}
		d.warn(at, fmt.Sprintf("this line looks like a measurement and is not read: %.80q; %s", text, cure))
	}
}
