package report

import (
	"strings"
	"testing"

	"benchline/internal/model"
)

func TestALaterSlowdownOfABisectionHasItsFigure(t *testing.T) {
	step := func(good, bad string, factor float64) model.Slowdown {
		series := []model.SeriesComparison{curve("osu_latency", model.Lower, factor, nil)}
		return model.Slowdown{
			LastGood: good, Suspects: []string{bad}, Confirmed: true,
			Comparison: &model.Comparison{Verdict: model.Regression, Base: good, Head: bad, Series: series},
		}
	}
	bisection := &model.Bisection{Verdict: model.Regression, Slowdown: step("1.1", "1.2", 1.2), Later: []model.Slowdown{step("1.4", "1.5", 3)}}
	var text strings.Builder
	if err := WriteBisection(&text, bisection, Options{}); err != nil {
		t.Fatal(err)
	}
	wantAll(t, text.String(), "Later slowdowns\n  1.5  osu_latency is 3× slower from 16 B to 32 B\n")
}
