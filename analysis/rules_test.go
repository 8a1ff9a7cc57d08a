package analysis_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
)

func (l *lab) rules(text string) func(*analysis.Request) {
	l.Helper()
	rules, err := analysis.ParseRules([]byte(text))
	if err != nil {
		l.Fatal(err)
	}
	return func(r *analysis.Request) { r.Rules = rules }
}

func TestThresholdsGoByBenchmarkAndSize(t *testing.T) {
	l := newLab(t)
	base, head := l.launch(8, "label.os=el/9"), l.launch(8, "label.os=el/9", everywhere(1.2))
	text := "threshold: 30%\nthresholds:\n- {benchmark: osu_*, from: 1KiB, percent: 10}\n- {labels: {os: el*}, size: 32k, percent: 50}\n- {benchmark: osu_bw, percent: 1}\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "---\n# rules\n" + text + "---\n", utf16} {
		result := l.files(base, head, l.rules(saved))
		l.wantBands(result.Series[0].Bands, "regression 1024-16384")
		want(t, "threshold", result.ThresholdPct, 30)
	}
	l.wantBands(l.files(base, head, l.rules(text), func(r *analysis.Request) { r.ThresholdPct = new(5.0) }).Series[0].Bands, "regression 1-16384")
	l.wantBands(l.files(base, head, l.rules("# nothing yet\n")).Series[0].Bands, "regression 1-32768")
}

func TestAFloorCatchesTheVeryFirstRun(t *testing.T) {
	l := newLab(t)
	l.noise = 0
	l.launch(1, "ucx=1 benchmark=osu_bw")
	floor := func(text string) *model.Comparison {
		return l.compare("", "ucx=1", l.rules("floors: [{benchmark: osu_bw, "+text+"}]"))
	}
	for _, limit := range []string{"100", "100 MB/s", "0.1 GB/s", "0.8Gb/s"} {
		result := floor("size: 1, at_least: " + limit)
		l.wantVerdict(result, model.Regression, "floor")
		want(t, limit, fmt.Sprintf("%.5v", result.Series[0].MissedFloors[0].Limit), "100")
	}
	l.wantVerdict(floor("size: 1, at_least: 99"), model.Inconclusive, "nothing_matched")
	l.launch(4, "ucx=0.9 benchmark=osu_bw")
	l.launch(3, "ucx=1 benchmark=osu_bw")
	l.wantVerdict(floor("size: 1, at_least: 99"), model.Pass)
	l.wantVerdict(floor("from: 2, at_most: 150"), model.Regression, "floor")
	l.wantVerdict(floor("size: 4MiB, at_least: 1"), model.Inconclusive, "missing")
	l.wantVerdict(floor("size: 1, at_least: 1 us"), model.Inconclusive, "missing")
}

func TestMistakesInRulesNameTheirLine(t *testing.T) {
	for text, part := range map[string]string{
		"threshold: 5\ntreshold: 5":                                `line 2: unknown key "treshold"`,
		"threshold: 5\nthreshold: 6":                               "line 2: threshold is given twice",
		"\nthreshold: -1":                                          `line 2: "-1" is not a percentage`,
		"threshold: 2,5":                                           `line 1: "2,5" is not a percentage`,
		"threshold: nan":                                           "line 1",
		"thresholds:\n  percent: 5":                                "line 2: expected a list",
		"thresholds:\n- benchmark: a":                              "line 2: this threshold has no value",
		"thresholds:\n- percent: 5\n  benchmark:":                  "line 3: a value is missing",
		"thresholds:\n- percent: 5\n  benchmark: [a, b]":           "line 3: expected a single value",
		"thresholds:\n- percent: 5\n  from: big":                   `line 3: "big" is not a size`,
		"thresholds:\n- {percent: 5, from: 8k, to: 1k}":            "line 2: from (8 KiB) is above",
		"thresholds:\n- {percent: 5, from: 8, size: 1}":            "line 2: a rule has either",
		"floors:\n- benchmark: a\n  at_least: 11,000":              `line 3: "11,000" is not a limit`,
		"floors:\n- benchmark: a":                                  "line 2: this floor has no limit",
		"floors:\n- at_least: 5":                                   "line 2: this floor would cover",
		"floors:\n- {metric: a, at_least: 5, at_most: 4}":          "line 2: at_least is above",
		"floors:\n- {metric: a, at_least: 5 us, at_most: 40 MB/s}": "line 2: one limit is in us",
		"floors:\n\t- metric: a":                                   "line 2",
		"thresholds:\n- percent: 5\n  benchmark: *_bw":             "line 3",
		"threshold: 5\n---\nthreshold: 6":                          "line 2: a second YAML document",
		"- 5":                                                      "line 1: expected entries",
	} {
		if _, err := analysis.ParseRules([]byte(text)); !errors.Is(err, model.ErrInvalid) || !strings.Contains(err.Error(), part) {
			t.Errorf("%q: got %v, want %q", text, err, part)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add([]byte("threshold: &a 5\nthresholds: [{benchmark: 'a*', percent: *a, labels: {x: y}}]\nfloors: [{metric: m, at_most: 2 us}]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if rules, err := analysis.ParseRules(text); (rules == nil) != errors.Is(err, model.ErrInvalid) {
			t.Errorf("got %v and %v", rules, err)
		}
	})
}

func TestARuleThatMatchesNothingIsNamed(t *testing.T) {
	l := newLab(t)
	base, head := l.launch(5, ""), l.launch(5, "")
	rules, err := analysis.ParseRules([]byte("thresholds: [{benchmark: osu_*, percent: 3}]\nfloors:\n  - {benchmark: osu_latncy, at_most: 1}\n"))
	if err != nil {
		t.Fatal(err)
	}
	notes := l.files(base, head, func(r *analysis.Request) { r.Rules = rules }).Notes
	want(t, "notes", fmt.Sprint(notes), "[The floor on line 3 of the rules (osu_latncy) matches no series, so it is not applied.]")
}
