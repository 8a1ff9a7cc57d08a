package abi

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestPlainNumbersAreReadAsTheLibraryReadsThem(t *testing.T) {
	random, plain := rand.New(rand.NewPCG(1, 0)), 0
	for range 50_000 {
		field := make([]byte, random.IntN(19))
		for i := range field {
			field[i] = "01234567890123456789..-e"[random.IntN(24)]
		}
		if got, ok := plainNumber(field); ok {
			plain++
			if want, err := strconv.ParseFloat(string(field), 64); got != want || err != nil {
				t.Fatalf("%s is read as %v", field, got)
			}
		}
	}
	if plain < 5000 {
		t.Errorf("only %d numbers were plain", plain)
	}
}
