// Package analysis turns curves into verdicts. It selects the sides of a
// comparison, pairs like with like, and judges them, with no store of its own:
// files, the server and the pages all reach a verdict through it.
package analysis

import (
	"cmp"
	"math"
	"time"

	"benchline/analysis/internal/rules"
	"benchline/internal/model"
)

const (
	defaultThresholdPct = 5
	defaultAlpha        = 0.01
	defaultStepAlpha    = 0.015
)

// Options set how strict a verdict is. The zero value gives the defaults.
type Options struct {
	// ThresholdPct is the least change that matters where no rule covers a size.
	// Nil means the rules' own default, or else 5.
	ThresholdPct *float64
	// Alpha is the accepted chance that unchanged software is called a regression. Zero means 0.01.
	Alpha float64
	// RequireSensitivityPct, if not zero, makes a pass inconclusive where a slowdown of this size would probably not have shown.
	RequireSensitivityPct float64
	Rules                 *Rules
	MainLine              model.MainLine
}

// Request asks for one comparison.
type Request struct {
	// A zero Base asks for the default base of Head.
	Base, Head model.Selector
	// System, Benchmark, SeriesID and Labels narrow the series. Metric replaces the headlines.
	System, Benchmark, Metric, SeriesID string
	Labels                              map[string]string
	// Expect maps full keys to values. Head must hold every combination of them.
	Expect map[string][]string
	// Partial says that head means to run only a part of what base has.
	Partial bool
	// Ignore holds the full keys of labels and params, or "system", in which series may differ and still be paired.
	Ignore []string
	Options
}

// Rules are thresholds by benchmark and size, and absolute floors.
type Rules struct {
	set  *rules.Set
	text string
}

// ParseRules reads a rules file, which is YAML. Its errors name the line.
func ParseRules(text []byte) (*Rules, error) {
	set, err := rules.Parse(text)
	if err != nil {
		return nil, err
	}
	return &Rules{set, string(text)}, nil
}

// Unmatched warns of each rule that covers none of the series, as a mistyped one does.
func (r *Rules) Unmatched(series []*model.Series) []string { return r.set.Unmatched(series) }

// For returns the text of the rules that can apply to the given systems, without its comments.
func (r *Rules) For(systems []string) (string, error) { return rules.Narrow([]byte(r.text), systems) }

// endOfTime is later than any run.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func (o Options) rules() *rules.Set {
	if o.Rules == nil {
		return nil
	}
	return o.Rules.set
}

func (o Options) threshold() float64 {
	if o.ThresholdPct != nil {
		return *o.ThresholdPct
	}
	if set := o.rules(); set != nil && set.Default != nil {
		return *set.Default
	}
	return defaultThresholdPct
}

func (o Options) alpha() float64 { return cmp.Or(o.Alpha, defaultAlpha) }

// suspectLevel is the p under which a band that is not significant still keeps head from passing.
func (o Options) suspectLevel() float64 { return max(o.alpha(), min(5*o.alpha(), 0.05)) }

func (o Options) validate() error {
	isPercent := func(value float64) bool { return value >= 0 && !math.IsInf(value, 0) }
	switch {
	case !isPercent(o.threshold()):
		return model.Errorf(model.ErrInvalid, "the threshold is %v; give a percentage from 0 up, such as 5", o.threshold())
	case !(o.alpha() >= 1e-12 && o.alpha() <= 0.5):
		return model.Errorf(model.ErrInvalid, "alpha is %v; give the accepted chance of a false alarm, from 1e-12 to 0.5, such as 0.01", o.Alpha)
	case !isPercent(o.RequireSensitivityPct):
		return model.Errorf(model.ErrInvalid, "the required sensitivity is %v; give a percentage above 0, such as 10", o.RequireSensitivityPct)
	}
	return nil
}

// covers reports whether a system and its labels pass the request's filters.
func (r Request) covers(system string, labels map[string]string) bool {
	for key, value := range r.Labels {
		if labels[key] != value {
			return false
		}
	}
	return r.System == "" || r.System == system
}

// judges reports whether a series' metric is one that the request compares.
func (r Request) judges(series *model.Series) bool {
	if r.Metric == "" {
		return series.Headline || r.SeriesID != ""
	}
	return series.Metric == r.Metric
}
