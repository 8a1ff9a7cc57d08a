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
	damaged := []string{"%d  0.2", "%d 0.25", "%d  1e3", "%d  .25", "%d  1.2.5", "%d  0.25  7", "%d1  0.25", "%d  nan", "%d  -0.25", "", "%d  1234567890123456.25", "%d    12345678.25", "%d   123456789.25", "%d     0.2x", "%d     0:25"}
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

// Spaces before a heading keep it from being recalled, and a capital keeps chatter from being passed over.
func TestRepeatedHeadingsAndChatterReadAsNewOnesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 0))
	pieces := []string{
		osuLatency, osuLatency, "# OSU MPI Bandwidth Test v7.4\n", "# OSU MPI Allreduce Latency Test v5.9\n", "# Datatype: MPI_CHAR.\n", "# Datatype: MPI_INT.\n",
		"# Size      Bandwidth (MB/s)\n", "# Size,Avg Latency(us)\n", "\n", "1        0.25\n2        0.50\n", "4        0.75\n", "4,0.75\n",
		"+ mpirun osu_bw -W 8\n", "+ mpirun osu_bw -W 16\n", "make: done\n", "make: done\n",
	}
	for range 3000 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		slow := strings.NewReplacer("\n#", "\n #", "make", "Make").Replace(text.String())
		if fast, slow := osu.Parser.Run(text.String()), osu.Parser.Run(slow); fast != slow {
			t.Fatalf("%s\ngives\n%s\nand not\n%s", text.String(), fast, slow)
		}
	}
}
