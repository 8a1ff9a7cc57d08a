package analysis_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

// untilSure plays an experiment. The machine's speed in each round comes from drift, which may be nil.
func (l *lab) untilSure(most int, options analysis.Options, drift func(round int) float64, effects ...effect) (result *model.Comparison, rounds int) {
	var base, head []*model.Run
	for firm := false; !firm && len(base) < most; {
		machine := everywhere(1)
		if drift != nil {
			machine = everywhere(drift(len(base)))
		}
		base = append(base, l.launch(1, "job=one", machine)...)
		head = append(head, l.launch(1, "job=one", append(effects, machine)...)...)
		var err error
		if result, firm, err = (analysis.Look{MostRounds: most}).Compare(l.Context(), base, head, analysis.Request{Options: options}); err != nil {
			l.Fatal(err)
		}
	}
	return result, len(base)
}

// No pass is in reach here, so every look is taken.
func TestCalibrationOfRepeatedLooks(t *testing.T) {
	trials := 50 * *effort
	for _, drift := range []float64{0, 0.5} {
		l := newLab(t)
		l.sizes, l.noise = 4, 0.3
		alarms := 0
		for range trials {
			l.runs = nil
			result, _ := l.untilSure(20, analysis.Options{Alpha: *testAlpha, RequireSensitivityPct: 6}, func(int) float64 { return math.Exp(drift * l.random.NormFloat64()) })
			if result.Verdict == model.Regression {
				alarms++
			}
		}
		allowed := float64(trials) * *testAlpha
		t.Logf("drift %v: %d false alarms in %d trials", drift, alarms, trials)
		if float64(alarms) > allowed+2*math.Sqrt(allowed) {
			t.Errorf("drift %v: %d false alarms, where alpha allows %.0f", drift, alarms, allowed)
		}
	}
}

func TestAClearCaseEndsAtTheFirstLook(t *testing.T) {
	options := analysis.Options{RequireSensitivityPct: 10}
	for factor, want := range map[float64]model.Verdict{1: model.Pass, 0.5: model.Pass, 1.3: model.Regression} {
		if result, rounds := newLab(t).untilSure(30, options, nil, slower(factor, 64, 256)); result.Verdict != want || rounds != 4 {
			t.Errorf("×%v: %s after %d rounds", factor, result.Verdict, rounds)
		}
	}
}

func TestPairingFindsWhatDriftHides(t *testing.T) {
	options := analysis.Options{RequireSensitivityPct: 10}
	warming := func(round int) float64 { return math.Pow(1.25, float64(round)) }
	isPaired := func(c *model.Comparison) bool {
		return slices.ContainsFunc(c.Notes, func(note string) bool { return strings.Contains(note, "within their rounds") })
	}
	for factor, want := range map[float64]model.Verdict{1: model.Pass, 1.12: model.Regression} {
		if result, rounds := newLab(t).untilSure(30, options, warming, everywhere(factor)); result.Verdict != want || rounds > 8 || !isPaired(result) {
			t.Errorf("×%v: %s after %d rounds, with %q", factor, result.Verdict, rounds, result.Notes)
		}
	}
	if result, _ := newLab(t).untilSure(30, options, nil); isPaired(result) {
		t.Error("a steady machine was paired")
	}
}

func TestAnEarlyEndIsInconclusiveInEverySeries(t *testing.T) {
	for _, factor := range []float64{1, 2} {
		l := newLab(t)
		base, head := l.launch(3, ""), l.launch(3, "", everywhere(factor))
		result, firm, err := analysis.Look{MostRounds: 30, Last: true}.Compare(t.Context(), base, head, analysis.Request{})
		if err != nil || firm || result.Verdict != model.Inconclusive || result.Series[0].Verdict != model.Inconclusive || len(model.FirmBands(model.Worse, result.Series[0].Bands)) > 0 {
			t.Errorf("×%v: %+v, %v", factor, result, err)
		}
	}
}

func TestTheLooksSpendAllOfAlphaAndNoMore(t *testing.T) {
	l := newLab(t)
	l.sizes, l.noise = 1, 0.05
	base, head := l.launch(23, ""), l.launch(23, "", everywhere(2))
	for _, most := range []int{4, 9, 10, 23} {
		spent := 0.0
		for rounds := 4; rounds <= most; rounds++ {
			once, _, _ := analysis.Look{MostRounds: most}.Compare(t.Context(), base[:rounds], head[:rounds], analysis.Request{})
			plain, _ := analysis.CompareRuns(t.Context(), base[:rounds], head[:rounds], analysis.Request{})
			spent += *plain.Series[0].Bands[0].P / *once.Series[0].Bands[0].P
		}
		if math.Abs(spent-1) > 1e-3 {
			t.Errorf("up to %d rounds, the looks spend %v of alpha", most, spent)
		}
	}
}

func TestAPassBetweenPlannedLooksStillConfirmsAGain(t *testing.T) {
	l := newLab(t)
	result, _, err := analysis.Look{MostRounds: 50}.Compare(t.Context(), l.launch(7, "job=one"), l.launch(7, "job=one", everywhere(0.5)), analysis.Request{})
	if err != nil || len(model.FirmBands(model.Improved, result.Series[0].Bands)) != 1 {
		t.Errorf("%+v, %v", result.Series[0].Bands, err)
	}
}
