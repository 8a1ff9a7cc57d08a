package codec

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"benchline/internal/model"
)

func TestNumbersComeBackBitForBit(t *testing.T) {
	printed := rapid.Map(rapid.Int64(), func(n int64) float64 { return float64(n) / 100 })
	edges := rapid.SampledFrom([]float64{0, math.Copysign(0, -1), -1, 0.5, 1, 2, 4, 1 << 53, math.MaxFloat64, math.SmallestNonzeroFloat64})
	rapid.Check(t, func(t *rapid.T) {
		for _, kind := range []*rapid.Generator[float64]{rapid.Float64(), printed, edges} {
			want := rapid.SliceOf(kind).Draw(t, "numbers")
			r := NewReader(AppendNumbers(nil, want))
			got := Numbers[float64](r)
			if r.Err() != nil || len(r.Rest()) > 0 || !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
				t.Fatalf("got %v, %v", got, r.Err())
			}
		}
	})
}

func TestUsualNumbersAreShort(t *testing.T) {
	for want, numbers := range map[int][]float64{3: {0, 1, 2, 4, 8, 16, 32}, 8: {0.42, 24.69, 606.43}} {
		if got := len(AppendNumbers(nil, numbers)); got != want {
			t.Errorf("%v takes %d bytes, not %d", numbers, got, want)
		}
	}
}

func TestTheDictionaryNeverChanges(t *testing.T) {
	if got := fmt.Sprintf("%x", sha256.Sum256(dictionary)); got != "cf77395f9f627c01c09d534242eb6fa4e406cec3817012ddc20ce585b5df441a" {
		t.Errorf("its hash is %s: stored data could no longer be read, so put it back, and add another", got)
	}
}

func FuzzDecodeRun(f *testing.F) {
	doc, _, _ := EncodeRun(&model.Run{Tables: []model.Table{{Metrics: []model.Metric{{Points: []model.Point{{Size: 1, Value: 0.5}, {Size: 2, Value: math.Pi}}}}}}})
	f.Add(doc)
	f.Fuzz(func(t *testing.T, doc []byte) {
		if run, err := DecodeRun(doc); err == nil && run == nil {
			t.Error("neither a run nor an error")
		}
	})
}
