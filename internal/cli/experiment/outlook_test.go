package experiment

import (
	"strings"
	"testing"
)

func TestAdviceOffersOnlyFlagsThatCanHelp(t *testing.T) {
	for needed, want := range map[int]string{
		120:  "about 120 launches a side, and it allows 30. Give --max-launches 120, or --require-sensitivity 22;",
		1920: "about 1,920 launches a side, and it allows 30. Give --require-sensitivity 115;",
	} {
		p := outlook{rounds: 5, allowed: 30, most: 30, needed: needed, sensitivity: 400, required: 10}
		if got := p.advice(); !strings.Contains(got, want) {
			t.Errorf("the advice is %q, want %q", got, want)
		}
	}
}
