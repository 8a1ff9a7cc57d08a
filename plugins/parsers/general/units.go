package general

import (
	"strconv"
	"strings"

	"benchline/plugins/sdk"
)

// unit converts a value to Benchline's unit of its kind. The zero unit is none.
type unit struct {
	name   string
	factor float64
	better sdk.Better
}

// convert rounds off the last bit of error that multiplying may add.
func (u unit) convert(value float64) float64 {
	if u.factor != 1 {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value*u.factor, 'g', 15, 64), 64)
	}
	return value
}

// unitOf reads a unit as headers spell it. "Mb/s" is bits and "MB/s" bytes, so
// "mb/s" and "mbps", which could be either, are none.
func unitOf(text string) unit {
	text = strings.ReplaceAll(text, " ", "")
	lower := strings.ToLower(text)
	if lower == "n" || lower == "u" || lower == "m" {
		return unit{} // a prefix alone, or a count
	}
	switch strings.TrimSuffix(lower, "s") {
	case "n", "nsec", "nanosecond":
		return unit{"us", 1e-3, sdk.Lower}
	case "u", "µ", "μ", "usec", "µsec", "μsec", "microsecond", "micro":
		return unit{"us", 1, sdk.Lower}
	case "m", "msec", "millisecond", "milli":
		return unit{"us", 1e3, sdk.Lower}
	case "sec", "second":
		return unit{"us", 1e6, sdk.Lower}
	case "minute":
		return unit{"us", 60e6, sdk.Lower}
	}
	switch lower {
	case "s":
		return unit{"us", 1e6, sdk.Lower}
	case "%", "pct", "percent":
		return unit{name: "%", factor: 1}
	case "mpps", "mops":
		return unit{"op/s", 1e6, sdk.Higher}
	case "iops", "pps":
		return unit{"op/s", 1, sdk.Higher}
	}
	if strings.HasSuffix(lower, "flops") {
		return rateOf(text[:len(text)-1])
	}
	if strings.HasSuffix(text, "bps") || strings.HasSuffix(text, "Bps") {
		return rateOf(text[:len(text)-2])
	}
	for _, per := range []string{"/s", "/sec", "/second", "_per_s", "_per_sec", "_per_second", "_s", "_sec"} {
		if n := len(text) - len(per); n > 0 && strings.EqualFold(text[n:], per) {
			if u := rateOf(text[:n]); u.name != "" || per[0] != '/' || isAmbiguous(text[:n]) {
				return u
			}
			return unit{text, 1, sdk.Higher}
		}
	}
	return unit{}
}

func isAmbiguous(amount string) bool {
	return len(amount) <= 2 && strings.HasSuffix(amount, "b") && amount == strings.ToLower(amount)
}

// rateOf is the unit of an amount, such as "MiB" or "Gbit", in a second.
func rateOf(amount string) unit {
	if isAmbiguous(amount) {
		return unit{}
	}
	if u := plainRateOf(amount); u.name != "" || len(amount) < 2 {
		return u
	}
	power := strings.IndexByte("kmgt", amount[0]|0x20) + 1
	base, rest := 1000.0, amount[1:]
	if rest[0]|0x20 == 'i' {
		base, rest = 1024, strings.ToUpper(rest[1:])
	}
	u := plainRateOf(rest)
	if power == 0 {
		return unit{}
	}
	for range power {
		u.factor *= base
	}
	return u
}

func plainRateOf(amount string) unit {
	if amount == "b" {
		amount = "bit"
	}
	switch strings.TrimSuffix(strings.ToLower(amount), "s") {
	case "b", "byte":
		return unit{"MB/s", 1e-6, sdk.Higher}
	case "bit":
		return unit{"MB/s", 1e-6 / 8, sdk.Higher}
	case "op", "msg", "message", "xfer", "operation":
		return unit{"op/s", 1, sdk.Higher}
	case "flop":
		return unit{"GFLOP/s", 1e-9, sdk.Higher}
	}
	return unit{}
}

// bytesIn is the size of a unit of message size, or 0. As in the benchmarks, KB is 1024.
func bytesIn(text string) float64 {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "", "b", "byte", "bytes":
		return 1
	}
	text = strings.TrimSuffix(strings.TrimSuffix(text, "b"), "i")
	if power := strings.Index("kmg", text); len(text) == 1 && power >= 0 {
		return float64(int(1) << (10 * (power + 1)))
	}
	return 0
}
