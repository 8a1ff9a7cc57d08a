package abi

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"benchline/internal/model"
)

func TestChoicesAndSettingsCountOnce(t *testing.T) {
	got, err := decode(strings.Repeat("choice|protocol|-|256|-|rendezvous\nchoice|algorithm|bcast|0|8|tree|tcp/lo|used\nsetting|A|\n", 2)+"setting|B|1\nsetting|B|2\nsetting|B|1\n", 7)
	want := &model.Internals{Settings: map[string]string{"A": ""}, Choices: []model.LibraryChoice{
		{Kind: "protocol", From: 256, To: model.NoSize, Value: "rendezvous"},
		{Kind: "algorithm", Subject: "bcast", To: 8, Value: "tree", Via: "tcp/lo", Used: true},
	}}
	if diff := cmp.Diff(want, got.Internals); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	for _, bad := range []string{"choice|p|-|9|8|x", "choice|p|-|-|8|x", "choice|p|-|0|nan|x", "choice|p|-|0|8|", "choice|p|-|0|8", "setting||1"} {
		if _, err := decode(bad, 100); err == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
}
