package bisect

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"benchline/analysis"
	"benchline/internal/cli/experiment"
	"benchline/internal/model"
)

// hint is a band in which a part of the range may hold another slowdown, of about this size in log cost.
type hint struct {
	focus experiment.Focus
	step  float64
}

// mostHints bounds what is spent on a part of the range that turns out to hold nothing.
const mostHints = 3

// others searches the part of a line before or after a confirmed step, if the launches so far hint at more.
func (s *Search) others(ctx context.Context, part []string, ends, step *experiment.Answer) ([]model.Slowdown, error) {
	if len(part) < 2 {
		return nil, nil
	}
	first, last := part[0], part[len(part)-1]
	hints, err := s.hintsBetween(context.WithoutCancel(ctx), first, last)
	if err != nil {
		return nil, err
	}
	hints = append(hints, unexplained(ends, step)...)
	var tried []experiment.Focus
	for _, h := range hints {
		if len(tried) == mostHints || slices.ContainsFunc(tried, h.focus.Overlaps) {
			continue
		}
		tried = append(tried, h.focus)
		answer, err := s.compare(ctx, first, last, s.inBand(&h.focus, 1.5*h.step, ends.Comparison))
		switch {
		case err != nil:
			return nil, err
		case answer != nil && answer.Verdict == model.Regression:
			found, err := s.slowdowns(ctx, part, answer)
			// A hint's test may be a false alarm, which must not displace a confirmed step.
			if err == nil && !found[0].Confirmed && !s.CutShort {
				s.note("%s also looks slower than %s, but no step between them was confirmed.", answer.Head, answer.Base)
				return nil, nil
			}
			return found, err
		case answer == nil || answer.Verdict != model.Pass:
			s.note("There may be another slowdown between %s and %s, which was not settled.", s.arms[first].Name, s.arms[last].Name)
			return nil, nil
		}
	}
	return nil, nil
}

// hintsBetween compares all that two candidates have measured, at every size.
// They ran at different times, so this is no evidence.
func (s *Search) hintsBetween(ctx context.Context, earlier, later string) (hints []hint, err error) {
	const lax = 0.03
	request := s.Question.Request
	request.Alpha = lax
	result, err := analysis.CompareRuns(ctx, s.arms[earlier].Runs, s.arms[later].Runs, request)
	if err != nil {
		return nil, err
	}
	for _, focus := range experiment.Slowdowns(result) {
		hints = append(hints, hint{focus, focus.LogSlowdown()})
	}
	return hints, nil
}

// unexplained finds the bands in which the ends differ by clearly more than the step does. Drift cannot hide these.
func unexplained(ends, step *experiment.Answer) (hints []hint) {
	const clearly = 2.5
	for _, focus := range experiment.Slowdowns(ends.Comparison) {
		whole, own := ends.Changes(focus), step.Changes(focus)
		rest := stat.Mean(whole, nil) - stat.Mean(own, nil)
		se := math.Sqrt(stat.Variance(whole, nil)/float64(len(whole)) + stat.Variance(own, nil)/float64(len(own)))
		if rest > max(clearly*se, math.Log1p(ends.ThresholdPct/100)) {
			hints = append(hints, hint{focus, rest})
		}
	}
	return hints
}
