package gate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/words"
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

// UntilSure launches fresh rounds until there is a regression, a pass at the required sensitivity, or no budget left.
// If ctx ends, it still answers with what is known. It fails with the arm's Broken if either is.
func (l *Lab) UntilSure(ctx context.Context, base, head *Arm, q Question) (*Answer, error) {
	l.Campaign.Quiet, l.Campaign.Launches = true, 0
	defer l.ClearStatus()
	timed, stop := l.Within(ctx)
	defer stop()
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
		if answer.CutShort = ctx.Err() != nil || l.OutOfTime(); !answer.CutShort {
			runs, err := l.Round(timed, base, head)
			if err = cmp.Or(err, base.Broken, head.Broken); err != nil && timed.Err() == nil {
				return nil, err
			}
			if answer.CutShort = err != nil; !slices.ContainsFunc(runs, unusable) {
				answer.BaseRuns, answer.HeadRuns = append(answer.BaseRuns, runs[0]), append(answer.HeadRuns, runs[1])
				for side, run := range runs {
					if q.Focus != nil {
						run = q.Focus.Narrow(run)
					}
					judged[side] = append(judged[side], run)
				}
			}
		}
		look.Last = answer.CutShort || round == look.MostRounds || base.GaveUp() || head.GaveUp()
		var err error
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

// outlook is how far an open question has come.
type outlook struct {
	// rounds are done, allowed are all that the budgets allow, and needed would probably reach the required sensitivity.
	rounds, allowed, needed, most int
	// sensitivity is that of the least sensitive series, or 0 before there is a test.
	sensitivity, required float64
	roundTime             time.Duration
}

func (l *Lab) outlook(answer *Answer, most int, required float64) outlook {
	p := outlook{rounds: len(answer.BaseRuns), most: most, required: required, roundTime: l.roundTime}
	p.allowed = p.rounds + l.affordable(most-p.rounds)
	for _, s := range answer.Series {
		if s.DetectablePct != nil {
			p.sensitivity = max(p.sensitivity, *s.DetectablePct)
			if *s.DetectablePct > required {
				p.needed = max(p.needed, s.LaunchesNeeded)
			}
		}
	}
	return p
}

func (p outlook) String() string {
	if p.sensitivity == 0 {
		return fmt.Sprintf("round %d, too early for a test, at most %s left", p.rounds, p.timeFor(p.allowed-p.rounds))
	}
	left := "at most " + p.timeFor(p.allowed-p.rounds)
	if p.rounds < p.needed && p.needed < p.allowed {
		left = "about " + p.timeFor(p.needed-p.rounds)
	}
	return fmt.Sprintf("round %d, sensitivity %s (need %s), %s left", p.rounds, roughPercent(p.sensitivity), roughPercent(p.required), left)
}

func roughPercent(pct float64) string {
	if pct > 1000 {
		return "over 1,000%"
	}
	return words.Percent(pct)[1:]
}

func (p outlook) timeFor(rounds int) string {
	return max(time.Duration(rounds)*p.roundTime, time.Second).Round(time.Second).String()
}

// fallsShort waits for a clear gap, since a few launches say little of the noise.
func (p outlook) fallsShort() bool {
	return p.rounds >= min(4, p.allowed-1) && 2*p.needed > 3*p.allowed
}

func (p outlook) advice() string {
	var flags []string
	if p.needed > p.most {
		flags = append(flags, fmt.Sprint("--max-launches ", p.needed))
	}
	if p.allowed < p.most {
		flags = append(flags, "--budget "+p.timeFor(p.needed))
	}
	reachable := 100 * math.Expm1(math.Log1p(p.required/100)*math.Sqrt(float64(p.needed)/float64(max(p.allowed, 1))))
	return fmt.Sprintf("A sensitivity of %s takes about %d launches a side, and it allows %d. Give %s, or --require-sensitivity %.0f; more iterations and pinned ranks lower the noise.",
		roughPercent(p.required), p.needed, p.allowed, words.Join(" and ", flags...), math.Ceil(min(reachable, p.sensitivity)))
}

func (p outlook) whyOpen(interrupted, outOfTime bool) string {
	after := "after " + words.Count(p.rounds, "round", "rounds") + "."
	switch {
	case interrupted:
		return "Interrupted " + after
	case !outOfTime && p.rounds < p.most:
		return "Too many launches failed, so it ended " + after
	case p.needed > p.allowed:
		return "The budget ended " + after + " " + p.advice()
	}
	return "The budget ended " + after
}
