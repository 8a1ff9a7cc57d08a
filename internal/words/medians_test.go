package words_test

import (
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/words"
)

func TestABandThatItsMediansDoNotBearOutIsExplained(t *testing.T) {
	s := &model.SeriesComparison{
		Series: model.Series{Unit: "us", Better: model.Lower},
		Points: []model.ComparedPoint{{Size: 4, ChangePct: new(0.0)}, {Size: 8, ChangePct: new(100.0)}, {Size: 16, ChangePct: new(700.0)}, {Size: 32}},
	}
	if text := words.MedianGap(s, model.Band{From: 8, To: 32, ChangePct: 300}); text != "" {
		t.Errorf("a band that agrees gets %q", text)
	}
	for _, provisional := range []bool{false, true} {
		text := words.MedianGap(s, model.Band{From: 8, To: 32, ChangePct: 130, Provisional: provisional})
		if !strings.HasPrefix(text, "The medians alone are 4× slower from 8 B to 32 B, not 2.3× slower.") {
			t.Errorf("a band that differs gets %q", text)
		}
	}
}
