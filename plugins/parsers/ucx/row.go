package ucx

import (
	"math"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// row is one report. The "last" figures cover only the time since the report before.
type row struct {
	line  int
	label string
	// progress and final are set by a row's mark. Many releases mark neither.
	progress, final bool
	threaded        bool

	iterations                 float64
	percentile, lastTime, time float64
	lastBandwidth, bandwidth   float64
	lastRate, rate             float64
}

// cutMarks removes "[thread N]", "Final:" and Markdown's bold, wherever they stand.
func (r *row) cutMarks(text string) string {
	text = strings.ReplaceAll(text, "**", "")
	if before, after, found := strings.Cut(text, "[thread"); found {
		_, after, _ = strings.Cut(after, "]")
		text, r.progress = before+after, true
	}
	if before, after, found := strings.Cut(text, "Final:"); found {
		text, r.final = before+after, true
	}
	return text
}

// readRow reads a row of the table, which a batch label may lead and -I may follow.
func readRow(l *lines.Line) (r row, ok bool) {
	fields := strings.Fields(r.cutMarks(l.Text[:min(len(l.Text), 1<<10)]))
	first := slices.IndexFunc(fields, func(field string) bool { return hasDecimals(field, 3) }) - 1
	if first < 0 || first > 1 {
		return r, false
	}
	if first == 1 {
		r.label = fields[0]
	}
	numbers := fields[first:]
	decimals := []int{0, 3, 3, 3, 2, 2, 0, 0}
	if len(numbers) > 2 && hasDecimals(numbers[2], 2) {
		decimals = []int{0, 3, 2, 0}
	}
	if len(numbers) < len(decimals) {
		return r, false
	}
	for i, want := range decimals {
		numbers[i] = strings.ReplaceAll(numbers[i], ",", "")
		if !hasDecimals(numbers[i], want) && !table.IsNotANumber(numbers[i]) {
			return r, false
		}
	}
	return r, r.fill(numbers[:len(decimals)], l)
}

func hasDecimals(field string, n int) bool {
	whole, fraction, dotted := strings.Cut(field, ".")
	return lines.IsWhole(whole) && len(fraction) == n && (!dotted || lines.IsWhole(fraction))
}

// readCSVRow reads a row of -v, which has a label for each batch file.
func readCSVRow(l *lines.Line, separator string, labels int) (r row, ok bool) {
	cells := cellsOf(r.cutMarks(l.Text[:min(len(l.Text), 1<<10)]), separator)
	if n := len(cells) - labels; n != 4 && n != 8 {
		return r, false
	}
	r.label = strings.Join(cells[:labels], "/")
	numbers := cells[labels:]
	if separator != "," {
		for i := range numbers {
			numbers[i] = strings.Replace(numbers[i], ",", ".", 1)
		}
	}
	// The first four of eight numbers would pass for the row of a test with threads.
	if len(numbers) == 4 && !lines.IsWhole(numbers[3]) || !lines.IsWhole(numbers[0]) {
		return r, false
	}
	return r, r.fill(numbers, l)
}

func cellsOf(text, separator string) []string {
	cells := strings.Split(strings.TrimRight(text, separator), separator)
	for i := range cells {
		cells[i] = strings.Trim(cells[i], ` "`)
	}
	return cells
}

func (r *row) fill(numbers []string, l *lines.Line) bool {
	targets := []*float64{&r.iterations, &r.percentile, &r.lastTime, &r.time, &r.lastBandwidth, &r.bandwidth, &r.lastRate, &r.rate}
	for _, target := range targets {
		*target = math.NaN()
	}
	if r.line, r.threaded = l.Number, len(numbers) == 4; r.threaded {
		targets = []*float64{&r.iterations, &r.time, &r.bandwidth, &r.rate}
	}
	for i, number := range numbers {
		if value, ok := sdk.Number(number); ok && value >= 0 {
			*targets[i] = value
		} else if !table.IsNotANumber(number) {
			return false
		}
	}
	// The rate is the inverse of the time, so a lost digit shows. Threads add their rates.
	return !l.Truncated || !r.threaded && (r.rate+1)*r.time > 0.5e6
}

// sizeRange bounds the message size by the rounding of the row's figures.
func (r *row) sizeRange() (low, high float64) {
	const mebi = 1 << 20
	least, most := max(r.bandwidth-0.005, 0)*mebi, (r.bandwidth+0.005)*mebi
	low, high = least/(r.rate+0.5), most/max(r.rate-0.5, 0)
	if byTimeLow, byTimeHigh := least*(r.time-0.0005)/1e6, most*(r.time+0.0005)/1e6; !r.threaded && byTimeLow <= high && byTimeHigh >= low {
		low, high = max(low, byTimeLow), min(high, byTimeHigh)
	}
	return low, high
}

// fits reports whether the row can be about messages of the given size.
func (r *row) fits(size float64) bool {
	low, high := r.sizeRange()
	return size >= 0 && size >= low*0.98 && size <= high*1.02
}

// impliedSize is the one whole size that the figures allow. Where rounding
// allows several within 0.2%, it is the one that is far rounder than the rest.
func (r *row) impliedSize() (size float64, exact, ok bool) {
	low, high := r.sizeRange()
	if math.Ceil(low) == math.Floor(high) {
		return math.Ceil(low), true, true
	}
	if !(high-low < low*0.002) {
		return 0, false, false
	}
	best := 16 * max(high-low, 1)
	for _, base := range []float64{2, 10} {
		for step := base; step <= high; step *= base {
			if round := math.Ceil(low/step) * step; round <= high && step > best {
				size, best, ok = round, step, true
			}
		}
	}
	return size, false, ok
}
