package bolt

import (
	"strings"
	"testing"
)

func TestOurOwnPanicIsABugWithItsStack(t *testing.T) {
	err := guard(func() error { panic("an index of ours") })
	if text := err.Error(); !strings.Contains(text, "a bug in Benchline") || !strings.Contains(text, "guard_test.go") {
		t.Errorf("got %v", err)
	}
}
