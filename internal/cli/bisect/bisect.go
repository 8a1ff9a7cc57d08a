// Package bisect finds where in a list of values, or a git history, a benchmark got slower.
//
// It works in four stages:
//  1. The ends are compared until sure, which also finds the band that moved.
//  2. Single rounds of a candidate against the first end narrow the range, in that band.
//  3. The likeliest candidate is compared with its predecessor until sure, on fresh launches.
//  4. If that step does not explain the ends, the rest of the range is searched in the same way.
//
// Only launches of one round are ever held against each other, so the machine may drift.
package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/analysis"
	"benchline/internal/cli/experiment"
	"benchline/internal/model"
)

// History is where candidates come from.
type History interface {
	// Setup builds a candidate if need be. An error of kind model.ErrInvalid or model.ErrNotFound skips it.
	Setup(ctx context.Context, candidate string) (experiment.Setup, error)
	// Between lists, oldest first, what a candidate has and an earlier one lacks, itself included.
	Between(ctx context.Context, earlier, candidate string) ([]string, error)
	// Branches gives a line for each branch that a candidate merged into its predecessor, from the fork to the tip.
	Branches(ctx context.Context, predecessor, candidate string) ([][]string, error)
}

// Search is one bisection.
type Search struct {
	Lab     *experiment.Lab
	History History
	// Question is asked of the ends. The later ones derive from it.
	Question experiment.Question
	// CutShort is set if an interruption or the budget of time ended the search.
	CutShort bool

	result  model.Bisection
	arms    map[string]*experiment.Arm
	skipped map[string]error
	// versions name the component that the candidates differ in, if there is one.
	versions map[string]model.Selector
}

// Run searches a line of candidates, from the good one to the bad one.
func (s *Search) Run(ctx context.Context, line []string) (*model.Bisection, error) {
	s.arms, s.skipped, s.versions = map[string]*experiment.Arm{}, map[string]error{}, map[string]model.Selector{}
	s.result = model.Bisection{Later: []model.Slowdown{}, Skipped: []model.Skipped{}, Notes: []string{}}
	s.Question.SpeedOnly = true
	good, bad := line[0], line[len(line)-1]
	ends, err := s.compareEnds(ctx, good, bad)
	if err != nil {
		return nil, err
	}
	if reason := cmp.Or(s.skipped[good], s.skipped[bad]); reason != nil {
		return nil, model.Errorf(model.ErrInvalid, "cannot measure both ends of the range: %w", reason)
	}
	if ends == nil {
		// The search was cut short before its first launch.
		ends = &experiment.Answer{}
		if ends.Comparison, err = analysis.CompareRuns(context.WithoutCancel(ctx), nil, nil, s.Question.Request); err != nil {
			return nil, err
		}
		ends.Base, ends.Head, ends.Notes = good, bad, []string{}
	}
	s.result.Verdict, s.result.Slowdown = ends.Verdict, model.Slowdown{Suspects: []string{}, Comparison: ends.Comparison}
	if ends.Verdict == model.Regression {
		found, err := s.slowdowns(ctx, line, ends)
		if err != nil {
			return nil, err
		}
		s.result.Slowdown, s.result.Later = found[0], found[1:]
		if !found[0].Confirmed {
			s.result.Verdict = model.Inconclusive
		}
	}
	s.result.Launches = s.Lab.Launches
	s.result.Notes = append(s.result.Notes, slices.Sorted(maps.Values(s.Lab.Doubts))...)
	return &s.result, nil
}

// compareEnds pairs the ends across the params that the candidates set, if nothing pairs without that.
func (s *Search) compareEnds(ctx context.Context, good, bad string) (*experiment.Answer, error) {
	ends, err := s.compare(ctx, good, bad, s.Question)
	if ends == nil || slices.ContainsFunc(ends.Series, func(one model.SeriesComparison) bool { return one.BaseLaunches > 0 }) {
		return ends, err
	}
	params := experiment.VariedParams(s.arms[good], s.arms[bad])
	if params == nil || s.CutShort {
		return ends, nil
	}
	s.note("The candidates differ in %s, so they were compared across that.", strings.Join(params, " and "))
	s.Question.Ignore = slices.Concat(s.Question.Ignore, params)
	return s.compare(ctx, good, bad, s.Question)
}

// slowdowns lists, in order, those of a line whose ends differ. There is at least one.
func (s *Search) slowdowns(ctx context.Context, line []string, ends *experiment.Answer) ([]model.Slowdown, error) {
	focus := experiment.Slowdowns(ends.Comparison)[0]
	last := len(line) - 1
	s.Lab.Say("%s against %s: %s", s.arms[line[last]].Name, s.arms[line[0]].Name, focus.Sentence())
	at, step, err := s.locate(ctx, line, &focus, ends)
	if err != nil {
		return nil, err
	}
	own := model.Slowdown{LastGood: line[at.from], Comparison: ends.Comparison}
	if own.Suspects, err = s.History.Between(context.WithoutCancel(ctx), line[at.from], line[at.to]); err != nil || step == nil {
		return []model.Slowdown{own}, err
	}
	own.Confirmed, own.Comparison = true, step.Comparison
	found := []model.Slowdown{own}
	if at.to == at.from+1 && len(own.Suspects) > 1 {
		if found, err = s.inMerge(ctx, own, line[at.to], &focus); err != nil {
			return nil, err
		}
	}
	before, err := s.others(ctx, line[:at.from+1], ends, step)
	if err != nil {
		return nil, err
	}
	after, err := s.others(ctx, line[at.to:], ends, step)
	return slices.Concat(before, found, after), err
}

// inMerge follows a slowdown into the branches that a merge brought. If none has it, the merge itself is the culprit.
func (s *Search) inMerge(ctx context.Context, whole model.Slowdown, merge string, focus *experiment.Focus) ([]model.Slowdown, error) {
	branches, err := s.History.Branches(context.WithoutCancel(ctx), whole.LastGood, merge)
	if err != nil {
		return nil, err
	}
	cleared := 0
	for _, branch := range branches {
		ends, err := s.compare(ctx, branch[0], branch[len(branch)-1], s.inBand(focus, experiment.Slowdowns(whole.Comparison)[0].LogSlowdown()/2, whole.Comparison))
		switch {
		case err != nil:
			return nil, err
		case ends == nil:
		case ends.Verdict == model.Pass:
			cleared++
		case ends.Verdict == model.Regression:
			found, err := s.slowdowns(ctx, branch, ends)
			for i := range found {
				found[i].Merge = merge
			}
			return found, err
		}
	}
	if cleared > 0 && cleared == len(branches) {
		whole.Suspects = []string{merge}
		s.note("What %s merged is not slow by itself, so the slowdown needs both sides of the merge.", s.arms[merge].Name)
	}
	return []model.Slowdown{whole}, nil
}

// compare asks a question of two candidates. It gives nil if either cannot be measured, or the search is over.
func (s *Search) compare(ctx context.Context, earlier, later string, q experiment.Question) (*experiment.Answer, error) {
	base, head, err := s.pair(ctx, earlier, later)
	if base == nil {
		return nil, err
	}
	q.Base, q.Head = s.versions[earlier], s.versions[later]
	answer, err := s.Lab.UntilSure(ctx, base, head, q)
	if s.skipUnfit(earlier, later) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s.CutShort = s.CutShort || answer.CutShort
	answer.Base, answer.Head = base.Name, head.Name
	return answer, nil
}

// pair prepares two candidates, and gives nil for both if either cannot be measured, or the search is over.
func (s *Search) pair(ctx context.Context, earlier, later string) (base, head *experiment.Arm, err error) {
	for _, candidate := range []string{earlier, later} {
		if s.isOver(ctx) || s.skipped[candidate] != nil {
			return nil, nil, nil
		}
		if s.arms[candidate] != nil {
			continue
		}
		var arm *experiment.Arm
		setup, err := s.History.Setup(ctx, candidate)
		if err == nil {
			arm, err = s.Lab.Prepare(ctx, setup)
		}
		switch {
		case err == nil:
			s.arms[candidate] = arm
			s.versions[candidate] = versionsOf(setup)
			continue
		case ctx.Err() != nil:
			s.CutShort = true
		case errors.Is(err, model.ErrInvalid) || errors.Is(err, model.ErrNotFound):
			s.skip(candidate, err)
		default:
			return nil, nil, err
		}
		return nil, nil, nil
	}
	return s.arms[earlier], s.arms[later], nil
}

func versionsOf(setup experiment.Setup) (selector model.Selector) {
	for key, value := range setup.Stated {
		if strings.HasPrefix(key, "stack.") {
			selector = selector.With(key, value)
		}
	}
	return selector
}

func (s *Search) isOver(ctx context.Context) bool {
	s.CutShort = s.CutShort || s.Lab.IsOver(ctx)
	return s.CutShort
}

// skipUnfit skips those of the candidates that have given up, and reports whether there are any.
func (s *Search) skipUnfit(candidates ...string) (unfit bool) {
	for _, candidate := range candidates {
		if arm := s.arms[candidate]; arm.GaveUp() {
			s.skip(candidate, cmp.Or(arm.Broken, fmt.Errorf("%s keeps failing", arm.Name)))
			unfit = true
		}
	}
	return unfit
}

func (s *Search) skip(candidate string, reason error) {
	s.skipped[candidate] = reason
	s.result.Skipped = append(s.result.Skipped, model.Skipped{Candidate: candidate, Reason: reason.Error()})
	s.Lab.Say("skipped: %v", reason)
}

func (s *Search) note(format string, args ...any) {
	s.result.Notes = append(s.result.Notes, fmt.Sprintf(format, args...))
}
