package words

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Magnitude writes the size of a change without its sign, as "4.2%".
func Magnitude(pct float64) string { return roughly(math.Abs(pct)) + "%" }

// Percent writes a change with its sign, as "+4.2%" or "-35%".
func Percent(pct float64) string {
	text := Magnitude(pct)
	switch {
	case text == "0%":
		return text
	case pct < 0:
		return "-" + text
	}
	return "+" + text
}

func roughly(value float64) string {
	if value < 9.95 {
		return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0")
	}
	return groupDigits(strconv.FormatFloat(value, 'f', 0, 64))
}

// Value writes a measurement to three significant digits or the whole
// number, as "0.423 µs" or "11,200 MB/s". The unit may be empty.
func Value(value float64, unit string) string {
	var text string
	switch size := math.Abs(value); {
	case size >= 99.95 && size < 1e15:
		text = groupDigits(strconv.FormatFloat(size, 'f', 0, 64))
	default:
		text = strconv.FormatFloat(size, 'g', 3, 64)
	}
	if value < 0 {
		text = "-" + text
	}
	switch unit {
	case "", "-":
		return text
	case "%":
		return text + unit
	}
	return text + " " + Unit(unit)
}

// Unit spells a unit for people.
func Unit(unit string) string {
	if unit == "us" {
		return "µs"
	}
	return unit
}

func groupDigits(digits string) string {
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Number writes a count with its digits grouped.
func Number(n int) string { return Value(float64(n), "") }

// Count writes a count with its noun, as in "1 launch" or "1,200 launches".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Date writes a day in UTC, as in "5 Jan 2026".
func Date(t time.Time) string { return t.UTC().Format("2 Jan 2006") }
