package model

import (
	"fmt"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestUnitsConvertToTheStoredOnes(t *testing.T) {
	for _, c := range []struct {
		value float64
		unit  string
		want  string
	}{
		{0.00042, "ms", "0.42 us"}, {4.2e-7, "s", "0.42 us"}, {420, "ns", "0.42 us"}, {0.42, "µs", "0.42 us"},
		{2, "min", "1.2e+08 us"}, {100, "MiB/s", "104.8576 MB/s"}, {1, "GiB/sec", "1073.741824 MB/s"},
		{97.3, "Gb/s", "12162.5 MB/s"}, {8, "Mbit/sec", "1 MB/s"}, {8, "Mbps", "1 MB/s"}, {1, "Mibit/s", "0.131072 MB/s"},
		{0.1234567890123456, "MB/s", "0.1234567890123456 MB/s"}, {1500, "kB/s", "1.5 MB/s"}, {3, "B/s", "3e-06 MB/s"},
		{1.1, "Mop/s", "1.1e+06 op/s"}, {7.07, "Mpps", "7.07e+06 op/s"}, {5, "msg/s", "5 op/s"}, {5, "%", "5 %"},
		{5, "GFLOP/s", "5 GFLOP/s"}, {5, "Gflops", "5 Gflops"}, {5, "mb/s", "5 mb/s"}, {5, "MB", "5 MB"}, {5, "", "5 "},
	} {
		conversion := ConversionFrom(c.unit)
		if got := fmt.Sprint(conversion.Apply(c.value), " ", conversion.Unit); got != c.want {
			t.Errorf("%v %s became %s, want %s", c.value, c.unit, got, c.want)
		}
	}
}

func TestConvertingATimeOnlyMovesItsDecimalPoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits, exponent := rapid.Int64Range(0, 1e13).Draw(t, "digits"), rapid.IntRange(-15, 3).Draw(t, "exponent")
		for unit, shift := range map[string]int{"ns": -3, "ms": 3, "s": 6} {
			value, _ := strconv.ParseFloat(fmt.Sprint(digits, "e", exponent), 64)
			want, _ := strconv.ParseFloat(fmt.Sprint(digits, "e", exponent+shift), 64)
			if got := ConversionFrom(unit).Apply(value); got != want {
				t.Fatalf("%v %s became %v us, want %v", value, unit, got, want)
			}
		}
	})
}
