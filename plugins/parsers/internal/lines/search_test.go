package lines

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSearchingByWordsAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = "  \t\x00\x01!ab\x7f\x80\xa0\xff"[random.IntN(12)]
		}
		return string(text)
	}
	for range 20_000 {
		text, part := draw(random.IntN(40)), draw(1+random.IntN(3))
		if got, want := Index(text, part), strings.Index(text, part); got != want {
			t.Fatalf("%q is at %d of %q, not at %d", part, want, text, got)
		}
		var l Line
		if l.Set(text); !slices.Equal(l.Fields, strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' })) {
			t.Fatalf("%q has the fields %q", text, l.Fields)
		}
	}
}
