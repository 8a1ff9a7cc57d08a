package words

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"benchline/internal/model"
)

// Band words a band, as in "2.9× slower from 128 B to 4 KiB".
func Band(s *model.Series, b model.Band) string {
	return strings.TrimSpace(Change(s, b) + " " + Sizes(s.Axis, b.From, b.To))
}

// Change words a band without its sizes: "12% slower", or from a factor
// of two, "2.9× slower". A percentage is always the band's own ChangePct.
func Change(s *model.Series, b model.Band) string {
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

// Sizes gives "at 8 B" or "from 8 B to 1 KiB", and nothing for a test without sizes.
func Sizes(axis *model.Axis, from, to model.Size) string {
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

// Evidence gives a band's interval and p, or nothing where there was no test.
func Evidence(b model.Band) string {
	var parts []string
	if b.LowPct != nil && b.HighPct != nil {
		parts = append(parts, Percent(*b.LowPct)+" to "+Percent(*b.HighPct))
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

// Floor words a missed floor, as in "950 MB/s at 4 MiB; must reach 11,000 MB/s".
func Floor(s *model.Series, f model.MissedFloor) string {
	need := "; must reach "
	if f.Value > f.Limit {
		need = "; must stay under "
	}
	return strings.TrimSpace(Value(f.Value, s.Unit)+" "+Sizes(s.Axis, f.Size, f.Size)) + need + Value(f.Limit, s.Unit)
}

// Affected names a series and what is wrong with it, as in "osu_bw: 12% slower at 8 B".
func Affected(a model.AffectedSeries) string {
	var problems []string
	for _, band := range a.Bands {
		problems = append(problems, ExplainedBand(&a.Series, band))
	}
	a.Benchmark = cmp.Or(a.Benchmark, "an unnamed benchmark")
	return Join(": ", a.Title(), Join("; ", append(problems, a.Reason)...))
}

// FloorMissed completes "misses", as in "its floor of 2 µs at 128 B, with 11 µs".
func FloorMissed(s *model.Series, f model.MissedFloor) string {
	return Join(" ", "its floor of", Value(f.Limit, s.Unit), Sizes(s.Axis, f.Size, f.Size)) + ", with " + Value(f.Value, s.Unit)
}

// Detectable says what a pass could have seen, as in "a slowdown under 12% could be missed".
func Detectable(pct float64) string {
	const tenfold = 900
	if pct > tenfold {
		return "even a tenfold slowdown could be missed"
	}
	return "a slowdown under " + Value(math.Ceil(pct), "%") + " could be missed"
}
