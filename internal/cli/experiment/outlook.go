package experiment

import (
	"fmt"
	"math"
	"time"

	"benchline/internal/words"
)

// MostRounds bounds the work of testing again after each round.
const MostRounds = 1000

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
	return words.Magnitude(pct)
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
	if p.needed > MostRounds {
		flags = nil
	}
	reachable := 100 * math.Expm1(math.Log1p(p.required/100)*math.Sqrt(float64(p.needed)/float64(max(p.allowed, 1))))
	coarser := fmt.Sprintf("--require-sensitivity %.0f", math.Ceil(min(reachable, p.sensitivity)))
	return fmt.Sprintf("A sensitivity of %s takes about %s launches a side, and it allows %d. Give %s; more iterations and pinned ranks lower the noise.",
		roughPercent(p.required), words.Number(p.needed), p.allowed, words.Join(", or ", words.Join(" and ", flags...), coarser))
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
