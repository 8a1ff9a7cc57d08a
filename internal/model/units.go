package model

import (
	"strconv"
	"strings"
)

// Conversion turns values of one unit into the unit that is stored: us, MB/s
// (10^6 bytes), op/s or %.
type Conversion struct {
	Unit   string
	factor float64
}

var microsecondsIn = map[string]float64{
	"ps": 1e-6, "ns": 1e-3, "nsec": 1e-3, "nsecs": 1e-3, "nanoseconds": 1e-3,
	"us": 1, "µs": 1, "μs": 1, "usec": 1, "usecs": 1, "microseconds": 1,
	"ms": 1e3, "msec": 1e3, "msecs": 1e3, "milliseconds": 1e3,
	"s": 1e6, "sec": 1e6, "secs": 1e6, "seconds": 1e6, "min": 60e6, "minutes": 60e6,
}

var unitPrefixes = map[string]float64{
	"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12,
	"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
}

// perSecond lists what a rate may count. Case matters: b is a bit and B a byte.
var perSecond = []struct {
	spellings []string
	Conversion
}{
	{[]string{"B", "byte", "bytes", "Byte", "Bytes"}, Conversion{"MB/s", 1e-6}},
	{[]string{"b", "bit", "bits", "Bit", "Bits"}, Conversion{"MB/s", 1e-6 / 8}},
	{[]string{"op", "ops", "Op", "Ops", "msg", "msgs", "Msg", "Msgs", "messages", "Messages", "p"}, Conversion{"op/s", 1}},
}

// ConversionFrom returns the conversion for a unit. One that is not known passes through.
func ConversionFrom(unit string) Conversion {
	if factor, ok := microsecondsIn[unit]; ok {
		return Conversion{"us", factor}
	}
	if unit == "percent" {
		return Conversion{"%", 1}
	}
	for _, per := range []string{"/s", "/sec", "/second", "ps"} {
		counted, ok := strings.CutSuffix(unit, per)
		if !ok {
			continue
		}
		for _, rate := range perSecond {
			for _, spelling := range rate.spellings {
				if prefix, ok := strings.CutSuffix(counted, spelling); ok && unitPrefixes[prefix] != 0 {
					return Conversion{rate.Unit, roundOff(rate.factor * unitPrefixes[prefix])}
				}
			}
		}
	}
	return Conversion{unit, 1}
}

// Apply converts a value. 0.00042 ms gives 0.42, not 0.42000000000000004.
func (c Conversion) Apply(value float64) float64 {
	if c.factor == 1 {
		return value
	}
	return roundOff(value * c.factor)
}

// roundOff keeps the 15 digits that a product of two decimals is sure of.
func roundOff(value float64) float64 {
	var buffer [32]byte
	// The only error is overflow, for which the result is the infinity wanted.
	rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], value, 'e', 14, 64)), 64)
	return rounded
}
