package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"benchline/plugins/parsers/general"
	"benchline/plugins/parsers/osu"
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

// A space at its end keeps a row off the fast path.
func TestTidyRowsReadAsUntidyOnesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	damaged := []string{"%d  0.2", "%d 0.25", "%d  1e3", "%d  .25", "%d  1.2.5", "%d  0.25  7", "%d1  0.25", "%d  nan", "%d  -0.25", "", "%d  1234567890123456.25"}
	for range 2000 {
		text := osuLatency
		for row := range random.IntN(12) {
			format := fmt.Sprintf("%%-9d%*.2f", random.IntN(14), random.ExpFloat64()*1000)
			if random.IntN(5) == 0 {
				format = damaged[random.IntN(len(damaged))]
			}
			text += strings.Split(fmt.Sprintf(format, 1<<row), "%!")[0] + "\n"
		}
		if fast, slow := osu.Parser.Run(text), osu.Parser.Run(strings.ReplaceAll(text, "\n", " \n")); fast != slow {
			t.Fatalf("%s\ngives\n%s\nand not\n%s", text, fast, slow)
		}
	}
}
