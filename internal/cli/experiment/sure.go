package experiment

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"benchline/analysis"
	"benchline/internal/model"
)

// DefaultMostRounds bounds a question that states no bound.
const DefaultMostRounds = 50

// Question asks whether head is slower than base.
type Question struct {
	// Request's required sensitivity is what a pass needs. Zero means 10%, or twice the threshold if that is more.
	analysis.Request
	// Focus, if set, is the only band that counts.
	Focus *Focus
	// SpeedOnly sets aside floors, missing results and the rounds in which a launch failed. A focus implies it.
	SpeedOnly bool
	// MostRounds bounds the launches a side. Zero means DefaultMostRounds.
	MostRounds int
	// Quiet is for one question of many: it gives no advice, and shows its progress only on a terminal.
	Quiet bool
}

// Answer is what the rounds showed.
type Answer struct {
	*model.Comparison
	// BaseRuns and HeadRuns hold a whole run for each round, also where the question has a focus.
	BaseRuns, HeadRuns []*model.Run
	// CutShort says that an interruption, or the lab's budget of time, left the question open.
	CutShort bool
}

// Changes lists what each round measured in a band, as head's log cost less base's.
func (a *Answer) Changes(focus Focus) (all []float64) {
	for round, base := range a.BaseRuns {
		if change := focus.Change(base, a.HeadRuns[round]); !math.IsNaN(change) {
			all = append(all, change)
		}
	}
	return all
}

// AttemptAlpha is the level of the kth of any number of tests that could name a culprit.
// It is alpha / (k (k + 1)), and those sum to alpha.
func AttemptAlpha(alpha float64, k int) float64 {
	const least = 1e-12
	return max(alpha/float64(k*(k+1)), least)
}

// UntilSure launches fresh rounds until there is a regression, a pass at the required sensitivity, or no budget left.
// If ctx ends, it still answers with what is known. It fails with the arm's Broken if either is.
func (l *Lab) UntilSure(ctx context.Context, base, head *Arm, q Question) (*Answer, error) {
	l.Campaign.Quiet, l.Campaign.Launches = true, 0
	defer l.ClearStatus()
	look := analysis.Look{MostRounds: cmp.Or(q.MostRounds, DefaultMostRounds), SpeedOnly: q.SpeedOnly || q.Focus != nil}
	answer := &Answer{}
	var judged [2][]*model.Run
	judge := func() (firm bool, err error) {
		answer.Comparison, firm, err = look.Compare(context.WithoutCancel(ctx), judged[0], judged[1], q.Request)
		return firm, err
	}
	// This checks the request before any launch, and finds the threshold.
	if _, err := judge(); err != nil {
		return nil, err
	}
	q.RequireSensitivityPct = cmp.Or(q.RequireSensitivityPct, max(10, 2*answer.ThresholdPct))
	unusable := func(run *model.Run) bool { return run == nil || look.SpeedOnly && len(run.Failures) > 0 }
	if q.Rules == nil && q.RequireSensitivityPct < answer.ThresholdPct {
		return nil, model.Errorf(model.ErrInvalid, "no number of launches shows a slowdown below the threshold of %g%%; lower --threshold, or raise --require-sensitivity", answer.ThresholdPct)
	}
	for round, firm, warned := 1, false, false; !firm && !look.Last; round++ {
		runs, err := l.Round(ctx, base, head)
		answer.CutShort = errors.Is(err, ErrCutShort)
		if err = cmp.Or(err, base.Broken, head.Broken); err != nil && !answer.CutShort {
			return nil, err
		}
		if !answer.CutShort && !slices.ContainsFunc(runs, unusable) {
			answer.BaseRuns, answer.HeadRuns = append(answer.BaseRuns, runs[0]), append(answer.HeadRuns, runs[1])
			for side, run := range runs {
				if q.Focus != nil {
					run = q.Focus.Narrow(run)
				}
				judged[side] = append(judged[side], run)
			}
		}
		look.Last = answer.CutShort || round == look.MostRounds || base.GaveUp() || head.GaveUp()
		if firm, err = judge(); err != nil {
			return nil, err
		}
		answer.CutShort = answer.CutShort && !firm
		p := l.outlook(answer, look.MostRounds, q.RequireSensitivityPct)
		switch {
		case firm || l.Journal.Rounds() > 0:
		case look.Last:
			answer.Notes = append([]string{p.whyOpen(ctx.Err() != nil, answer.CutShort)}, answer.Notes...)
		case q.Quiet && l.status.width < 20:
		default:
			if !warned && !q.Quiet && p.fallsShort() {
				warned = true
				l.Say("The budget is probably too small for a pass, though a larger slowdown can still show. %s", p.advice())
			}
			l.Status("%s against %s: %s", head.Name, base.Name, p)
		}
	}
	nameSides(answer.Comparison, base, head)
	return answer, nil
}
