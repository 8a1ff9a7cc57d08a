// Package explain finds, by experiment, the settings that make one command slower than another.
package explain

import (
	"context"
	"math"
	"slices"

	"benchline/internal/cli/experiment"
	"benchline/internal/model"
)

// variant is one side's command, with the other side's values of some settings.
type variant struct {
	isBase   bool
	settings []*suspect
	// longer asks for more iterations.
	longer bool
}

var plainBase, plainHead = variant{isBase: true}, variant{}

func (v variant) with(settings ...*suspect) variant {
	v.settings = slices.Concat(v.settings, settings)
	return v
}

// launcher launches variants. A simulation stands in for it in tests.
type launcher interface {
	// round launches each once. One that fails has nil.
	round(ctx context.Context, variants ...variant) ([]*model.Run, error)
	// untilSure gives no answer if a variant cannot be launched.
	untilSure(ctx context.Context, base, head variant, q experiment.Question) (*experiment.Answer, error)
	say(format string, args ...any)
}

const (
	// mostPasses bounds the searches for further causes of what the first ones leave.
	mostPasses = 4
	// sideRounds bounds the comparisons that only describe a cause.
	sideRounds = 10
)

// inquiry is the state of the experiments on one slowdown.
type inquiry struct {
	launcher
	question experiment.Question
	// first found the slowdown, and lead is its leading band.
	first    *experiment.Answer
	lead     experiment.Focus
	suspects []*suspect

	// confirmations counts the tests that could confirm a cause, which share alpha.
	confirmations int
	// narrowed is where an unfinished search stands.
	narrowed []*suspect
	// doubtful says that a search ended without clearing or convicting its settings.
	doubtful bool
	findings
}

// findings is what has been shown so far.
type findings struct {
	// causes are confirmed. The fix also has the settings without which it does not launch.
	causes, fix []*suspect
	// partners are causes that slow base down only together with the fix's settings. The workaround can do without them.
	partners []*suspect
	// onBase says that the causes were shown by giving base the head's values.
	onBase bool
	// removed and left are the parts of the leading band's log slowdown that the fix does and does not explain.
	removed, left float64
	// remaining is a slowdown that the causes do not explain.
	remaining *experiment.Focus
	// The answers of the side comparisons, where they were made.
	reverse, costs, longer *experiment.Answer
}

// investigate does every experiment but the longer run.
func (in *inquiry) investigate(ctx context.Context) error {
	in.removed, in.left = math.NaN(), math.NaN()
	if err := in.findCauses(ctx); err != nil {
		return err
	}
	if len(in.causes) == 0 {
		return in.findOnBase(ctx)
	}
	if err := in.reproduce(ctx); err != nil {
		return err
	}
	in.say("Looking for a cost of the workaround at other sizes.")
	answer, err := in.ask(ctx, plainHead, plainHead.with(in.fix...), in.everywhere())
	if answer != nil && len(answer.BaseRuns) >= 3 {
		in.costs, in.removed = answer, -gapOf(in.lead, answer)
	}
	return err
}

// findCauses gives head the base's values, and searches again while a slowdown remains.
func (in *inquiry) findCauses(ctx context.Context) error {
	focus, evidence := in.lead, in.first
	for range mostPasses {
		s := &search{inquiry: in, from: plainHead.with(in.fix...), focus: focus, gap: gapOf(focus, evidence)}
		left := filter(in.suspects, func(s *suspect) bool { return s.forHead && !slices.Contains(in.fix, s) })
		found, err := s.run(ctx, filter(left, func(s *suspect) bool { return s.off == nil }))
		// New switches come second, since turning one off may also help for reasons of its own.
		if found == nil && err == nil && !in.doubtful {
			found, err = s.run(ctx, filter(left, func(s *suspect) bool { return s.off != nil }))
		}
		if found == nil {
			return err
		}
		if in.fix == nil {
			in.removed = s.shown
		} else if focus.Series.Benchmark == in.lead.Series.Benchmark && model.BandsOverlap([]model.Band{focus.Band}, []model.Band{in.lead.Band}) {
			in.removed += s.shown
		}
		in.fix, in.remaining, in.left = append(in.fix, found...), nil, math.NaN()
		in.say("Measuring what remains of the slowdown.")
		if evidence, err = in.ask(ctx, plainBase, plainHead.with(in.fix...), in.everywhere()); evidence == nil || len(evidence.BaseRuns) < 3 {
			return err
		}
		in.left = gapOf(in.lead, evidence)
		if in.remaining = in.known(experiment.Slowdowns(evidence.Comparison)); in.remaining == nil || err != nil {
			return err
		}
		focus = *in.remaining
	}
	return nil
}

// reproduce gives base the head's values. If that is not enough, it looks for the settings that they need beside them.
func (in *inquiry) reproduce(ctx context.Context) (err error) {
	if slices.ContainsFunc(in.fix, func(s *suspect) bool { return !s.forBase }) {
		return nil
	}
	in.say("Trying the other way round: base with head's %s.", names(in.fix))
	s := &search{inquiry: in, from: plainBase.with(in.fix...), focus: in.lead, gap: in.removed}
	if in.reverse, err = in.ask(ctx, plainBase, s.from, in.focused(in.lead, in.removed)); err != nil || in.reverse == nil || isSlower(in.reverse) {
		return err
	}
	in.partners, err = s.run(ctx, filter(in.suspects, func(s *suspect) bool { return s.forBase && !slices.Contains(in.fix, s) }))
	return err
}

// findOnBase tries the settings that only base may take, as those that head has narrowed.
func (in *inquiry) findOnBase(ctx context.Context) error {
	s := &search{inquiry: in, from: plainBase, focus: in.lead, gap: gapOf(in.lead, in.first)}
	found, err := s.run(ctx, filter(in.suspects, func(s *suspect) bool { return s.forBase && !s.forHead }))
	if found != nil {
		in.fix, in.onBase, in.removed, in.left = found, true, s.shown, s.gap-s.shown
	}
	return err
}

// known picks the first slowdown that head had too. Any other is a cost of the workaround.
func (in *inquiry) known(slowdowns []experiment.Focus) *experiment.Focus {
	for _, now := range slowdowns {
		if slices.ContainsFunc(experiment.Slowdowns(in.first.Comparison), func(before experiment.Focus) bool {
			return before.Series.Benchmark == now.Series.Benchmark && model.BandsOverlap([]model.Band{before.Band}, []model.Band{now.Band})
		}) {
			return &now
		}
	}
	return nil
}

// ask is untilSure, which also returns experiment.ErrCutShort with an answer that was cut short.
func (in *inquiry) ask(ctx context.Context, base, head variant, q experiment.Question) (*experiment.Answer, error) {
	answer, err := in.untilSure(ctx, base, head, q)
	if err == nil && answer != nil && answer.CutShort {
		err = experiment.ErrCutShort
	}
	return answer, err
}

// focused asks about one band, and clears it once a third of the gap would have shown.
func (in *inquiry) focused(focus experiment.Focus, gap float64) experiment.Question {
	q := in.question
	q.Focus, q.RequireSensitivityPct = &focus, max(100*math.Expm1(gap/3), 1.5*in.first.ThresholdPct, 1)
	return q
}

func (in *inquiry) everywhere() experiment.Question {
	q := in.question
	q.SpeedOnly, q.MostRounds = true, min(q.MostRounds, sideRounds)
	return q
}

// gapOf is the median log slowdown of the rounds in a band, or NaN.
func gapOf(focus experiment.Focus, answer *experiment.Answer) float64 {
	return model.Quantile(slices.Sorted(slices.Values(answer.Changes(focus))), 0.5)
}

func isSlower(answer *experiment.Answer) bool {
	return answer != nil && len(experiment.Slowdowns(answer.Comparison)) > 0
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
