package words_test

import (
	"strings"
	"testing"

	"benchline/internal/words"
)

func TestLongVersionsKeepThePartThatDiffers(t *testing.T) {
	for versions, want := range map[string]string{
		"1.15.0 1.16.0": "1.15.0 1.16.0",
		"1.18.1 1.19.0-nightly.20260060+g4ecc6c 1.19.0-nightly.20260061+g0a1b2c 1.19.0": "1.18.1 …20260060+g4ecc6c …20260061+g0a1b2c 1.19.0",
		"1.19.0-nightly.20260060+g4ecc6c 1.20.0-nightly.20260060+g4ecc6c":               "1.19.0-nightly.20… 1.20.0-nightly.20…",
		"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa1 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa2":               "…aaaaaaaaa1 …aaaaaaaaa2",
	} {
		if got := strings.Join(words.Distinguish(strings.Fields(versions), 18), " "); got != want {
			t.Errorf("%s gives %s, want %s", versions, got, want)
		}
	}
}
