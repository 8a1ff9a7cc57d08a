package pages

import (
	"slices"
	"strings"
	"testing"
)

func TestRawTextHasTheSameLinesHoweverItWasSaved(t *testing.T) {
	for name, raw := range map[string]string{
		"LF": "a\n\nµ\n", "no last end": "a\n\nµ", "CRLF": "a\r\n\r\nµ\r\n", "CR": "a\r\rµ\r", "BOM": "\ufeffa\n\nµ\n",
		"UTF-16": "\xff\xfea\x00\n\x00\n\x00\xb5\x00\n\x00",
	} {
		var got []string
		for _, line := range excerpt([]byte(raw), nil, 99).Lines {
			got = append(got, line.Text)
		}
		if !slices.Equal(got, []string{"a", "", "µ"}) {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func TestRawTextHidesNothingAndCutsNoCharacter(t *testing.T) {
	if got := lineOf(1, []byte("a\x00\tb\u202ec\xff")).Text; got != "a^@\tb\ufffdc\ufffd" {
		t.Errorf("got %q", got)
	}
	if line := lineOf(1, []byte(strings.Repeat("€", 400))); line.Text != strings.Repeat("€", 333) || line.Cut != 67*3 {
		t.Errorf("%d bytes are kept and %d cut", len(line.Text), line.Cut)
	}
}
