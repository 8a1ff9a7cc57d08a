package main

import (
	"strings"
	"testing"
)

func TestTheAdviceForARepeatedSelectorIsAccepted(t *testing.T) {
	for _, test := range []struct{ first, second, want string }{
		{"ucx=1.16.0", "system=a,ucx=1.16.0", "as in ucx=1.16.0,system=a"},
		{"ucx=1.15.0,system=a", "ucx=1.16.0", "`benchline rank --by ucx --only ucx=1.15.0,1.16.0 --where system=a`"},
		{`label.T=a\,b`, "label.T=c", "`benchline rank --by label.T --only 'label.T=a\\,b,c'`"},
	} {
		if advice := joinAdvice(test.first, test.second); !strings.HasSuffix(advice, test.want) {
			t.Errorf("for %s and %s the advice is %q, want %q", test.first, test.second, advice, test.want)
		}
	}
}
