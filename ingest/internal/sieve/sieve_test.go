package sieve

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestItFindsWhatAPlainSearchFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := make([]byte, 3*blockBytes+17)
	for i := range text {
		text[i] = "abcdefgh\n"[random.IntN(9)]
	}
	sieved, found := New(text), 0
	for range 400 {
		// Most start near the end of a block.
		start := min(max((1+random.IntN(3))*blockBytes-random.IntN(80)+10, 0), len(text))
		needle := slices.Clone(text[start:min(start+random.IntN(80), len(text))])
		if len(needle) > 0 && random.IntN(2) == 0 {
			needle[random.IntN(len(needle))] = "az"[random.IntN(2)]
		}
		want := bytes.Contains(text, needle)
		if sieved.Contains(string(needle)) != want {
			t.Fatalf("%q: want %v", needle, want)
		}
		from := random.IntN(len(text))
		to := from + random.IntN(len(text)-from)
		at := bytes.Index(text[from:], needle)
		if at += from; at < from || at >= to {
			at = -1
		}
		if got := sieved.Index(string(needle), from, to); got != at {
			t.Fatalf("%q from %d to %d: got %d, want %d", needle, from, to, got, at)
		}
		if want {
			found++
		}
	}
	if found < 100 || found > 300 {
		t.Errorf("%d of 400 were there, which tries one answer too seldom", found)
	}
}
