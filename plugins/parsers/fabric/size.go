package fabric

import (
	"math"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/sdk"
)

// truncatedSize is what a size such as 1.5k or 11k can stand for. The suffix is
// binary, and the digits are cut off: after one decimal, and from 10 up after none.
type truncatedSize struct{ least, limit float64 }

func readSize(text string) (truncatedSize, bool) {
	text, scale := lines.CutBinarySuffix(text)
	number, ok := sdk.Number(text)
	if !ok || number < 0 || scale == 1 && !lines.IsWhole(text) {
		return truncatedSize{}, false
	}
	step := scale
	if scale > 1 && (number < 10 || strings.Contains(text, ".")) {
		step /= 10
	}
	return truncatedSize{math.Ceil(number * scale), number*scale + step}, true
}

// resolve picks the size from those that were stated, or else from the row's bandwidth and time, which lead figures.
func (s truncatedSize) resolve(figures []string, stated ...string) (size float64, exact bool) {
	for _, text := range stated {
		if asked, ok := readSize(strings.ToLower(text)); ok && asked.least >= s.least && asked.least < s.limit {
			return asked.least, true
		}
	}
	// The tools' own sweeps hold powers of two, and the sizes half way between them.
	if fraction, _ := math.Frexp(s.least); s.limit-s.least <= 1 || fraction == 0.5 || fraction == 0.75 {
		return s.least, true
	}
	if len(figures) < 2 {
		return s.least, false
	}
	const rounding = 0.005
	bandwidth, _ := sdk.Number(figures[0])
	time, _ := sdk.Number(figures[1])
	low, high := max((bandwidth-rounding)*(time-rounding), s.least), min((bandwidth+rounding)*(time+rounding), s.limit-1)
	if low == s.least && low <= high {
		return s.least, false
	}
	for step := 1e9; step >= 1; step /= 10 {
		if round := math.Ceil(low/step) * step; round <= high {
			return round, false
		}
	}
	return s.least, false
}
