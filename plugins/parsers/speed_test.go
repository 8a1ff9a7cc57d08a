package main

import (
	"fmt"
	"strings"
	"testing"

	"benchline/plugins/parsers/general"
)

func BenchmarkLargeCSV(b *testing.B) {
	var text strings.Builder
	text.WriteString("benchmark,size,latency_us\n")
	for i := range 100_000 {
		fmt.Fprintf(&text, "b%d,%d,%d.25\n", i/20%50, 1<<(i%20), i%97)
	}
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	for b.Loop() {
		general.Parser.Run(text.String())
	}
}
