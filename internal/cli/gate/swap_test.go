package gate

import "testing"

func TestOnlyTheNamesOfFilesHintAtASwap(t *testing.T) {
	for _, c := range []struct {
		base, head string
		want       bool
	}{
		{"logs/new", "logs/old", true},
		{"ucx-1.10.0", "ucx-1.9.0", true},
		{"ucx-1.9.0", "ucx-1.10.0", false},
		{"the main line", "branch=drop-old-path", false},
		{"the main line", "branch=fix/old-path", false},
	} {
		if got := namesLookSwapped(c.base, c.head); got != c.want {
			t.Errorf("%q against %q: got %t", c.head, c.base, got)
		}
	}
}
