package sdk

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type scanned struct {
	text      string
	truncated bool
}

func scanAll(text string) (lines []scanned) {
	Parser{Parse: func(in *Input, _ *Output) {
		for in.Scan() {
			lines = append(lines, scanned{in.Text(), in.Truncated()})
		}
	}}.Run(text)
	return lines
}

func TestLinesSurviveChunkBoundariesAndMayBeKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want []scanned
		var text strings.Builder
		for i, length := range rapid.SliceOfN(rapid.IntRange(0, 3*firstChunk), 0, 30).Draw(t, "lengths") {
			line := strings.Repeat(string(rune('a'+i)), length)
			want = append(want, scanned{line, false})
			text.WriteString(line + "\n")
		}
		if rapid.Bool().Draw(t, "unfinished") {
			want = append(want, scanned{"0.4", true})
			text.WriteString("0.4")
		}
		if !slices.Equal(scanAll(text.String()), want) {
			t.Fatal("the lines differ from those written")
		}
	})
}

func TestAnOverlongLineIsCutAndCountsOnce(t *testing.T) {
	for _, length := range []int{maxLine + 1, 5 * maxLine} {
		long := "a" + strings.Repeat("x", length-1)
		want := []scanned{{long[:maxLine], true}, {"next", false}, {long[:maxLine], true}}
		if got := scanAll(long + "\nnext\n" + long); !slices.Equal(got, want) {
			t.Errorf("lines of %d bytes: got %d lines, or the wrong text", length, len(got))
		}
	}
}

func TestNumberAgreesWithStrconvOnDecimals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-+]?[0-9]{0,12}\.?[0-9]{0,12}([eE][-+]?[0-9]{0,3})?`).Draw(t, "text")
		want, err := strconv.ParseFloat(text, 64)
		if got, ok := Number(text); ok != (err == nil) || ok && got != want {
			t.Fatalf("Number(%q) = %v, %v; want %v, %v", text, got, ok, want, err)
		}
	})
	for _, text := range []string{"nan", "-inf", "0x10", "1_000", "1,5", "1.2.3", "1-2", "", "."} {
		if value, ok := Number(text); ok {
			t.Errorf("Number(%q) = %v, want a refusal", text, value)
		}
	}
}

func TestRecordsFollowTheABI(t *testing.T) {
	got := Parser{Parse: func(in *Input, out *Output) {
		in.Scan()
		out.Table(in.Hint("benchmark"), in.Line())
		out.Param("fields", strings.Join(in.Fields(), "|"))
		out.Info("odd", "a\tb\nc\\")
		out.Launch("one")
		out.Axis("threads", "", Linear)
		out.Metric("time", "ms", Lower)
		out.Headline("rate", "op/s", Higher)
		out.Point("time", 4194304, 0.42)
		out.Point("rate", NoSize, 3)
		out.Point("rate", 1, math.NaN())
		out.Stack("ucx", "1.18.1")
		out.Partial("killed")
	}}.Run("  a \t b\n", "size=8", "benchmark=x=y")
	want := `table x=y 1
param fields a|b
info odd a\tb\nc\\
launch one
axis threads  linear
metric time ms lower
metric rate op/s higher headline
point time 4194304 0.42
point rate - 3
warning 1 a value of rate is left out, as it or its size is not a usable number
stack ucx 1.18.1
status partial killed
`
	if got = strings.ReplaceAll(got, "\t", " "); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
