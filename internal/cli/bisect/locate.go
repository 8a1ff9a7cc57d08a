package bisect

import (
	"context"
	"errors"
	"fmt"
	"math"

	"benchline/internal/cli/experiment"
	"benchline/internal/model"
)

const (
	// likelyEnough is the chance at which a step is worth the launches of a confirmation.
	likelyEnough = 0.9
	// mostAttempts bounds the confirmations of one slowdown.
	mostAttempts = 4
)

// locate finds the step, and returns its confirmation. Without one, the span is all that remains in doubt.
func (s *Search) locate(ctx context.Context, line []string, focus *experiment.Focus, ends *experiment.Answer) (span, *experiment.Answer, error) {
	whole := span{0, len(line) - 1}
	b := newBelief(len(line), ends.Changes(*focus))
	patience := b.patience(s.Question.MostRounds)
	for attempt := 1; attempt <= mostAttempts; {
		slowBy := b.slowBy()
		step, chance := s.likeliest(line, slowBy)
		switch {
		case step == whole:
			return whole, ends, nil
		case s.isOver(ctx):
			return credible(slowBy), nil, nil
		case s.skipped[line[whole.from]] != nil || s.skipped[line[whole.to]] != nil:
			s.note("An end of the range stopped working, so the search could not go on.")
			return credible(slowBy), nil, nil
		case chance < likelyEnough && patience > 0:
			patience--
			if err := s.probe(ctx, line, focus, b, slowBy); err != nil {
				return whole, nil, err
			}
			continue
		}
		q := s.inBand(focus, b.step/2, ends.Comparison)
		q.Alpha = experiment.AttemptAlpha(ends.Alpha, attempt)
		answer, err := s.compare(ctx, line[step.from], line[step.to], q)
		if err != nil || answer != nil && answer.Verdict == model.Regression {
			return step, answer, err
		}
		if answer == nil || answer.CutShort {
			continue
		}
		s.Lab.Say("%s is not shown to be slower than %s; searching on", answer.Head, answer.Base)
		b.learnNoise(answer.Changes(*focus))
		b.observe(step, answer.Changes(*focus)...)
		b.refuted = append(b.refuted, step)
		attempt, patience = attempt+1, b.patience(s.Question.MostRounds)
	}
	s.note("None of the %d likeliest steps from %s to %s was confirmed. The loss may have come in small steps, which a lower --threshold would find, or need more than --max-launches.",
		mostAttempts, ends.Base, ends.Head)
	return whole, nil, nil
}

// likeliest returns the neighbours, but for skipped ones, between which the slowdown most probably began.
func (s *Search) likeliest(line []string, slowBy []float64) (best span, chance float64) {
	from := 0
	for to := 1; to < len(line); to++ {
		if to < len(line)-1 && s.skipped[line[to]] != nil {
			continue
		}
		if own := slowBy[to] - slowBy[from]; own > chance {
			best, chance = span{from, to}, own
		}
		from = to
	}
	return best, chance
}

// probe launches one round of the first end and the candidate that is most in doubt.
func (s *Search) probe(ctx context.Context, line []string, focus *experiment.Focus, b *belief, slowBy []float64) error {
	at := s.mostInDoubt(line, slowBy)
	base, head, err := s.pair(ctx, line[0], line[at])
	if base == nil {
		return err
	}
	if left := credible(slowBy); s.Lab.Journal.Rounds() == 0 {
		s.Lab.Status("trying %s: %d candidates in doubt, %d launches so far", head.Name, left.to-left.from, s.Lab.Launches)
	}
	runs, err := s.Lab.Round(ctx, base, head)
	s.CutShort = errors.Is(err, experiment.ErrCutShort)
	if s.skipUnfit(line[0], line[at]) || s.CutShort {
		return nil
	}
	if err != nil || len(runs[0].Failures)+len(runs[1].Failures) > 0 {
		return err
	}
	if change := focus.Change(runs[0], runs[1]); !math.IsNaN(change) {
		b.observe(span{0, at}, change)
	} else if !math.IsNaN(focus.Change(runs[0], runs[0])) {
		s.skip(line[at], fmt.Errorf("%s does not measure the band that moved", head.Name))
	}
	return nil
}

// mostInDoubt picks the candidate nearest to even odds of being slow.
// Builds are dear, so it favours those that are built, and shuns the neighbours of those that failed.
func (s *Search) mostInDoubt(line []string, slowBy []float64) (best int) {
	var broken []float64
	for at, candidate := range line {
		if s.skipped[candidate] != nil {
			broken = append(broken, slowBy[at])
		}
	}
	most := -1.0
	for at := 1; at < len(line)-1; at++ {
		if s.skipped[line[at]] != nil {
			continue
		}
		appeal := 1.5
		if s.arms[line[at]] == nil {
			appeal = 1
			for _, other := range broken {
				appeal = min(appeal, 0.5+3*math.Abs(slowBy[at]-other))
			}
		}
		if doubt := appeal * min(slowBy[at], 1-slowBy[at]); doubt > most {
			best, most = at, doubt
		}
	}
	return best
}

// inBand asks about one band, and lets it pass once a step of the given size, in log cost, would have shown.
func (s *Search) inBand(focus *experiment.Focus, step float64, earlier *model.Comparison) experiment.Question {
	q := s.Question
	q.Focus, q.RequireSensitivityPct = focus, max(100*math.Expm1(step), 1.2*earlier.ThresholdPct, 0.1)
	return q
}
