package analysis_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnAttributionsSummaryIsShortHoweverManyBuildsRan(t *testing.T) {
	l := newLab(t)
	l.fill(map[string][]float64{"4.1": {1, 1.5}})
	for build := range 30 {
		l.launch(3, fmt.Sprint("ucx=1.9 openmpi=5.", build), slower(1.5, 64, 1024))
	}
	a := l.matrix("").Attributions[0]
	if len(a.Untested) != 30 || len(a.Summary) > 500 || !strings.Contains(a.Summary, "27 others") {
		t.Errorf("%d values are untested: %s", len(a.Untested), a.Summary)
	}
}
