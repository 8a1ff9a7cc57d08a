package sdk

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestNumbersAreWrittenSoThatTheyReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		value := float64(random.Int64N(1<<random.IntN(62))) / math.Pow10(random.IntN(5))
		if got, err := strconv.ParseFloat(string(appendNumber(nil, value)), 64); got != value || err != nil {
			t.Fatalf("%v is written as %s", value, appendNumber(nil, value))
		}
	}
}

func TestLineEndsAreFoundAtEveryOffset(t *testing.T) {
	for at := range 40 {
		text := strings.Repeat("\x0b", at) + "\n\x0b\x8a\n"
		for length := range len(text) {
			if got, want := lineEnd(text[:length]), strings.IndexByte(text[:length], '\n'); got != want {
				t.Fatalf("%q: got %d, want %d", text[:length], got, want)
			}
		}
	}
}

func TestFieldsAreEscapedAtEveryOffset(t *testing.T) {
	escaper := strings.NewReplacer("\t", `\t`, "\n", `\n`, `\`, `\\`)
	for at := range 20 {
		for _, odd := range []string{"\t", "\n", `\`, "µ", "\x01"} {
			field := strings.Repeat("]", at) + odd + "long enough"
			if got := string(appendField(nil, field)); got != "\t"+escaper.Replace(field) {
				t.Errorf("%q is written as %q", field, got)
			}
		}
	}
}
