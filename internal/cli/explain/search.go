package explain

import (
	"cmp"
	"context"
	"math"
	"slices"

	"benchline/internal/cli/experiment"
	"benchline/internal/model"
	"benchline/internal/words"
)

// search looks for the fewest settings that close a gap in one band.
// Cheap screens steer it, and only the stopping rule, on fresh launches, confirms what it finds.
type search struct {
	*inquiry
	// from is the command that gets the settings. They should speed head up, or slow base down.
	from  variant
	focus experiment.Focus
	// gap is the log slowdown to explain, and shown the part that the confirmed settings do.
	gap, shown float64
	// variance is that of a round's change, in gaps squared.
	variance float64
	// odds is the log likelihood ratio at which a screen decides.
	odds float64
}

const (
	attempts      = 3
	firstOdds     = 4
	leastVariance = 0.09
	leastScreen   = 2
	mostScreen    = 12
)

// run returns nil unless it confirmed a cause.
func (s *search) run(ctx context.Context, suspects []*suspect) ([]*suspect, error) {
	if !(s.gap > 0) {
		s.gap = s.focus.LogSlowdown()
	}
	s.narrowed, s.odds, s.variance = suspects, firstOdds, 2*leastVariance
	suspects, err := s.launchable(ctx, nil, suspects)
	if s.narrowed = filter(s.narrowed, func(s *suspect) bool { return s.untried != stopsLaunch }); err != nil || len(suspects) == 0 {
		return nil, err
	}
	if suspects, err = s.promising(ctx, suspects); err != nil || suspects == nil {
		return nil, err
	}
	for range attempts {
		found, err := s.minimize(ctx, suspects)
		if err != nil {
			return nil, err
		}
		s.narrowed = found
		if found, err = s.confirm(ctx, found); err != nil {
			return nil, err
		} else if found != nil {
			s.narrowed = nil
			return found, nil
		}
		s.say("Fresh launches do not bear that out.")
		s.odds *= 2
	}
	s.narrowed, s.doubtful = suspects, true
	return nil, nil
}

// launchable leaves out, by halving, the settings that stop the launch when they join the good ones.
func (s *search) launchable(ctx context.Context, good, settings []*suspect) ([]*suspect, error) {
	if len(settings) == 0 {
		return nil, nil
	}
	// One failure may be chance.
	for range 2 {
		if runs, err := s.round(ctx, s.from.with(good...).with(settings...)); err != nil || runs[0] != nil {
			return settings, err
		}
	}
	if len(settings) == 1 {
		s.say("%s stops the launch, and is left out.", settings[0].Setting)
		settings[0].untried, settings[0].forHead, settings[0].forBase = stopsLaunch, false, false
		return nil, nil
	}
	half := len(settings) / 2
	first, err := s.launchable(ctx, good, settings[:half])
	if err != nil {
		return nil, err
	}
	second, err := s.launchable(ctx, slices.Concat(good, first), settings[half:])
	return slices.Concat(first, second), err
}

// sides orders a command without some settings and with them as the faster and the slower, if they are the cause.
func (s *search) sides(without, with variant) (fast, slow variant) {
	if s.from.isBase {
		return without, with
	}
	return with, without
}

// promising returns settings that together close some of the gap, and makes that part the gap to close.
// If all of them do not, one may hide another's effect, so each kind is screened by itself.
func (s *search) promising(ctx context.Context, suspects []*suspect) ([]*suspect, error) {
	s.say("Trying %s at once.", names(suspects))
	fast, slow := s.sides(s.from, s.from.with(suspects...))
	answer, err := s.ask(ctx, fast, slow, s.focused(s.focus, s.gap))
	if err != nil {
		return nil, err
	}
	if isSlower(answer) && gapOf(s.focus, answer) > 0 {
		s.gap, s.variance = min(gapOf(s.focus, answer), 2*s.gap), 0
		all := answer.Changes(s.focus)
		// Only a shortfall can mislead a screen. It is half of the variance.
		for _, change := range all {
			s.variance += 2 * math.Pow(1-position(change, s.gap), 2) / float64(len(all))
		}
		return suspects, nil
	}
	for _, group := range groups(suspects) {
		if closes, err := s.closes(ctx, group); err != nil || closes {
			return group, err
		}
	}
	if answer != nil && answer.Verdict == model.Pass {
		s.narrowed = nil
	} else {
		s.doubtful = true
	}
	return nil, nil
}

// groups splits settings by who set them and how near they are, or else into halves.
func groups(suspects []*suspect) (all [][]*suspect) {
	for i, s := range suspects {
		if i == 0 || s.Stated != suspects[i-1].Stated || s.scope != suspects[i-1].scope {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], s)
	}
	switch half := len(suspects) / 2; {
	case half == 0:
		return nil
	case len(all) == 1:
		return [][]*suspect{suspects[:half], suspects[half:]}
	}
	return all
}

// minimize finds the shortest prefix that closes the gap by binary search. Its last setting is needed, and joins the result.
// That repeats on the settings before it until the result is enough, so k of n settings take about k log n screens.
func (s *search) minimize(ctx context.Context, suspects []*suspect) (needed []*suspect, err error) {
	for enough := false; !enough; {
		low, high := 0, len(suspects)
		for high-low > 1 {
			s.narrowed = slices.Concat(suspects[:high], needed)
			middle := (low + high) / 2
			if closes, err := s.closes(ctx, slices.Concat(suspects[:middle], needed)); err != nil {
				return nil, err
			} else if closes {
				high = middle
			} else {
				low = middle
			}
		}
		needed, suspects = append([]*suspect{suspects[low]}, needed...), suspects[:low]
		if enough = low == 0; !enough {
			if enough, err = s.closes(ctx, needed); err != nil {
				return nil, err
			}
		}
	}
	return needed, nil
}

// position is how much of the gap a round closed. The bounds keep a hiccup from outweighing other rounds.
func position(change, gap float64) float64 { return min(max(change/gap, 0), 1) }

// closes screens whether some settings close the gap or none of it, with Wald's sequential probability ratio test.
func (s *search) closes(ctx context.Context, settings []*suspect) (bool, error) {
	fast, slow := s.sides(s.from, s.from.with(settings...))
	evidence := 0.0
	for round := 0; round < mostScreen && (round < leastScreen || math.Abs(evidence) < s.odds); round++ {
		runs, err := s.round(ctx, fast, slow)
		if err != nil {
			return false, err
		}
		// What does not launch is no cure.
		closed := 0.0
		if runs[0] != nil && runs[1] != nil {
			if change := s.focus.Change(runs[0], runs[1]); !math.IsNaN(change) {
				closed = position(change, s.gap)
			}
		}
		evidence += (closed - 0.5) / max(s.variance, leastVariance)
	}
	verdict := map[bool]string{true: "makes the difference", false: "is not enough"}[evidence > 0]
	s.say("  %s: %s", names(settings), verdict)
	return evidence > 0, nil
}

// confirm tests each setting against the others without it, so that none is blamed for its company.
// It drops one that fails, and starts again.
func (s *search) confirm(ctx context.Context, found []*suspect) ([]*suspect, error) {
	var proven []*suspect
	for i, setting := range found {
		s.say("Confirming %s on fresh launches.", setting.Setting)
		others := slices.Delete(slices.Clone(found), i, i+1)
		q := s.focused(s.focus, s.gap)
		s.confirmations++
		q.Alpha = experiment.AttemptAlpha(cmp.Or(q.Alpha, s.first.Alpha), s.confirmations)
		fast, slow := s.sides(s.from.with(others...), s.from.with(found...))
		answer, err := s.ask(ctx, fast, slow, q)
		switch {
		case err != nil:
			return nil, err
		case isSlower(answer) && gapOf(s.focus, answer) > 0:
			proven, s.shown = append(proven, setting), min(s.shown+gapOf(s.focus, answer), max(s.gap, gapOf(s.focus, answer)))
		case answer == nil && len(others) > 0:
			// The others need it in order to launch.
		default:
			s.shown = 0
			return s.confirm(ctx, others)
		}
	}
	if proven == nil {
		return nil, nil
	}
	s.causes = append(s.causes, proven...)
	return found, nil
}

// names lists a few settings, or counts many.
func names(settings []*suspect) string {
	if len(settings) > 3 {
		return words.Count(len(settings), "setting", "settings")
	}
	var all []string
	for _, s := range settings {
		all = append(all, s.Setting)
	}
	return listed(all)
}
