package clean

import (
	"bytes"
	"slices"
	"strconv"
)

const longestRow = 1 << 10

// LooksMeasured reports whether a line could be a row of figures, in any tool's table
// or a CSV: numbers for the most part, with a fraction or a NaN among them or a usual size before them.
func LooksMeasured(line []byte) bool {
	line = bytes.TrimLeft(line[:min(len(line), longestRow)], " \t")
	// ucx_perftest labels its rows.
	if rest, ok := bytes.CutPrefix(line, []byte("[thread ")); ok {
		_, line, _ = bytes.Cut(rest, []byte{']'})
	}
	if line = bytes.TrimPrefix(line, []byte("Final:")); len(line) == 0 || line[0] == '[' {
		return false
	}
	unmarked := line
	if !isDigit(line[0]) {
		unmarked = bytes.TrimLeft(line, " \t#*`_~|+-=<>!\"→")
	}
	numbered := len(unmarked) > 0 && isDigit(unmarked[0])
	if !numbered && (bytes.IndexByte(line, ',') < 0 && bytes.IndexByte(line, ';') < 0 && bytes.IndexByte(line, '|') < 0 || bytes.IndexByte(line, '{') >= 0) {
		return false
	}
	var cells, numbers, leading int
	var first []byte
	var measured, afterFigure bool
	for cell := range bytes.FieldsFuncSeq(unmarked, func(r rune) bool { return r <= ' ' || r == ',' || r == ';' || r == '|' }) {
		isNumber, isFigure := classify(bytes.Trim(cell, "*`_~\"<>=!"))
		if cells++; isNumber {
			numbers++
		}
		if cells == 1 {
			first = cell
		} else if numbered && afterFigure && slices.Contains([]string{"us", "usec", "MB/s", "GB/s"}, string(cell)) {
			return true
		}
		afterFigure = isFigure
		if numbers == cells {
			leading = numbers
		}
		measured = measured || isFigure && cells > 1
	}
	// A remark may follow a row, but words before the first figure make a sentence.
	if numbered && bytes.IndexByte(line, ',') < 0 {
		return measured && leading > 1 || leading == cells && cells > 1 && isDigit(line[0]) && isUsualSize(first)
	}
	return measured && (leading > 1 || cells <= 2*numbers+1 && !bytes.Contains(line, []byte(": ")) && !bytes.Contains(line, []byte("=")))
}

// EndsBrokenRow reports whether a line is a figure alone, and the line before it starts with a size.
func EndsBrokenRow(before, line []byte) bool {
	before = bytes.TrimSpace(before)
	if size := countDigits(before); size == 0 || size < len(before) && before[size] > ' ' {
		return false
	}
	_, isFigure := classify(bytes.TrimSpace(line))
	return isFigure
}

// isUsualSize reports whether a cell is a power of two that is too large for a rank's or a row's number.
func isUsualSize(cell []byte) bool {
	size, err := strconv.Atoi(string(cell))
	return err == nil && size >= 256 && size&(size-1) == 0
}

// classify says whether a cell is a number, such as 4K or 1.5us, and whether it is one that only a measurement would be.
func classify(cell []byte) (isNumber, isFigure bool) {
	cell = bytes.TrimLeft(cell, "+-")
	if bytes.EqualFold(cell, []byte("nan")) || bytes.EqualFold(cell, []byte("inf")) || bytes.EqualFold(cell, []byte("n/a")) {
		return true, true
	}
	whole := countDigits(cell)
	rest := cell[whole:]
	if fit(rest, ".9") > 0 {
		rest, isFigure = rest[1+countDigits(rest[1:]):], true
	}
	if fitAny(rest, "e+9", "e-9") > 0 {
		rest = rest[2+countDigits(rest[2:]):]
	}
	isNumber = whole > 0 && len(rest) <= 3 && !bytes.ContainsAny(rest, "0123456789.:")
	return isNumber, isNumber && isFigure
}
