package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/words"
)

func firstLine(t *testing.T, result *model.Comparison, format string) string {
	t.Helper()
	var text strings.Builder
	if err := report.Write(&text, result, report.Options{Format: format}); err != nil {
		t.Fatal(err)
	}
	line, _, _ := strings.Cut(strings.TrimSpace(text.String()), "\n")
	return line
}

func TestAPassSaysFirstWhatItCouldHaveSeen(t *testing.T) {
	l := newLab(t)
	l.launch(5, "ucx=1.8")
	l.launch(5, "ucx=1.9")
	l.noise = 0.3
	l.launch(5, "ucx=1.8 benchmark=osu_bw")
	l.launch(5, "ucx=1.9 benchmark=osu_bw")
	result := l.compare("", "ucx=1.9")
	l.wantVerdict(result, model.Pass)
	want(t, "the noisier series sets it", *result.DetectablePct > 100, true)
	want(t, "text", firstLine(t, result, "text"), "Pass: no slowdown found in 2 series; "+words.Detectable(*result.DetectablePct)+".")
}

func TestASmallSlowdownBetweenSingleJobsSaysFirstThatItMayBeTheAllocation(t *testing.T) {
	for _, c := range []struct {
		headJob string
		factor  float64
		warned  bool
	}{{"2", 1.1, true}, {"2", 2, false}, {"1", 1.1, false}} {
		l := newLab(t)
		l.launch(8, "ucx=1.8 job=1")
		l.launch(8, "ucx=1.9 job="+c.headJob, everywhere(c.factor))
		result := l.compare("", "ucx=1.9")
		l.wantVerdict(result, model.Regression, "slower")
		want(t, fmt.Sprint(c), strings.Contains(firstLine(t, result, "text"), "may be the allocation"), c.warned)
	}
}
