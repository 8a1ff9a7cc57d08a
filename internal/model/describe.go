package model

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// largestFactor keeps a fall to zero finite.
const largestFactor = 1e6

// Slowdown is head's cost over base's: above 1 is worse, whichever way the metric points.
func (b Band) Slowdown(better Better) float64 {
	ratio := min(max(1+b.ChangePct/100, 1/largestFactor), largestFactor)
	if better == Higher {
		return 1 / ratio
	}
	return ratio
}

// DescribeBand words a band, as in "2.9× slower from 128 B to 4 KiB".
func DescribeBand(s *Series, b Band) string {
	return strings.TrimSpace(DescribeChange(s, b) + " " + DescribeSizes(s.Axis, b.From, b.To))
}

// DescribeChange words a band without its sizes: "12% slower", or from a factor
// of two, "2.9× slower". A percentage is always the band's own ChangePct.
func DescribeChange(s *Series, b Band) string {
	worse, better := "worse", "better"
	if s.Unit == "us" || strings.HasSuffix(s.Unit, "/s") {
		worse, better = "slower", "faster"
	}
	factor, word := b.Slowdown(s.Better), worse
	if factor < 1 {
		factor, word = 1/factor, better
	}
	if factor >= 2 {
		return roughly(factor) + "× " + word
	}
	return roughly(math.Abs(b.ChangePct)) + "% " + word
}

// DescribeSizes gives "at 8 B" or "from 8 B to 1 KiB", and nothing for a test without sizes.
func DescribeSizes(axis *Axis, from, to Size) string {
	switch {
	case to < 0:
		return ""
	case from == to:
		return "at " + axis.Format(from)
	case from < 0:
		return "up to " + axis.Format(to)
	}
	return "from " + axis.Format(from) + " to " + axis.Format(to)
}

// DescribeEvidence gives a band's interval and p, or nothing where there was no test.
func DescribeEvidence(b Band) string {
	var parts []string
	if b.LowPct != nil && b.HighPct != nil {
		parts = append(parts, FormatPercent(*b.LowPct)+" to "+FormatPercent(*b.HighPct))
	}
	switch {
	case b.P == nil:
	case *b.P < 0.001:
		parts = append(parts, "p < 0.001")
	default:
		parts = append(parts, "p = "+strconv.FormatFloat(*b.P, 'g', 2, 64))
	}
	return strings.Join(parts, ", ")
}

// DescribeFloor words a missed floor, as in "950 MB/s at 4 MiB; must reach 11,000 MB/s".
func DescribeFloor(s *Series, f MissedFloor) string {
	need := "; must reach "
	if f.Value > f.Limit {
		need = "; must stay under "
	}
	return strings.TrimSpace(FormatValue(f.Value, s.Unit)+" "+DescribeSizes(s.Axis, f.Size, f.Size)) + need + FormatValue(f.Limit, s.Unit)
}

// FormatPercent writes a change with its sign, as "+4.2%" or "-35%".
func FormatPercent(pct float64) string {
	text := roughly(math.Abs(pct)) + "%"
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

// FormatValue writes a measurement to three significant digits or the whole
// number, as "0.423 µs" or "11,200 MB/s". The unit may be empty.
func FormatValue(value float64, unit string) string {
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
	return text + " " + UnitTitle(unit)
}

// UnitTitle spells a unit for people.
func UnitTitle(unit string) string {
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

// Title names the series within its system, as in "osu_allreduce (ranks=64, mode=Release)".
func (s *Series) Title() string {
	name := s.Benchmark
	if !s.Headline && s.Metric != "" {
		name += " " + s.Metric
	}
	if settings := DescribeSettings(s.Params, s.Labels); settings != "" {
		return name + " (" + settings + ")"
	}
	return name
}

// DescribeSettings lists each map's entries in order, as "ranks=64, mode=Release".
func DescribeSettings(settings ...map[string]string) string {
	var parts []string
	for _, entries := range settings {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			parts = append(parts, key+"="+entries[key])
		}
	}
	return strings.Join(parts, ", ")
}

// DescribeStack lists versions with the MPI first, as "Open MPI 4.1.6, UCX 1.16.0".
func DescribeStack(stack map[string]string) string {
	layer := func(name string) int {
		if IsMPI(name) {
			return 0
		}
		return 1
	}
	parts := slices.SortedFunc(maps.Keys(stack), func(a, b string) int {
		return cmp.Or(cmp.Compare(layer(a), layer(b)), cmp.Compare(a, b))
	})
	for i, name := range parts {
		parts[i] = ComponentTitle(name) + " " + stack[name]
	}
	return strings.Join(parts, ", ")
}
