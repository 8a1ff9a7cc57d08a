package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"benchline/analysis/internal/grid"
	"benchline/internal/model"
)

// Look is one of the repeated tests of an experiment that launches base and head in rounds until it is sure.
//
// The design is group-sequential, with alpha spending after Lan and DeMets (1983).
// Alpha is spent evenly over the logarithm of the rounds, and each look is tested at what it adds.
// By Bonferroni's inequality the total then holds however the looks are correlated.
// Stopping for a pass spends nothing, as it can only take false alarms away.
type Look struct {
	// MostRounds is where the experiment ends at the latest. It must not change between looks.
	MostRounds int
	// Last says that the experiment ends here, early or not.
	Last bool
	// SpeedOnly lets neither a missed floor nor a missing result affect the verdict.
	SpeedOnly bool
}

// firstLook is the fewest rounds that decide anything. Three too often split along a machine's two modes.
const firstLook = 4

// share is the part of alpha that is spent after so many rounds. Planned looks are a quarter apart.
func (l Look) share(rounds int) float64 {
	if l.MostRounds <= firstLook && rounds >= l.MostRounds {
		return 1
	}
	previous, next := firstLook-1, firstLook
	for next < rounds {
		previous, next = next, next+(next+2)/4
	}
	if rounds < firstLook || rounds < min(next, l.MostRounds) && !l.Last {
		return 0
	}
	return math.Log(float64(rounds)/float64(previous)) / math.Log(float64(l.MostRounds)/(firstLook-1))
}

// Compare judges the rounds so far: base[i] and head[i] ran in one round.
// It reports whether the verdict is firm. One that is not is inconclusive.
// Each slowdown's p is corrected for all the looks.
func (l Look) Compare(ctx context.Context, base, head []*model.Run, request Request) (result *model.Comparison, firm bool, err error) {
	rounds := len(base)
	if len(head) != rounds || rounds > l.MostRounds {
		return nil, false, model.Errorf(model.ErrInvalid, "base has %d runs and head %d; give one of each for up to %d rounds", rounds, len(head), l.MostRounds)
	}
	if l.SpeedOnly {
		request.Partial, request.Rules = true, request.Rules.withoutFloors()
	}
	paired := pairingHelps(base, head, request)
	if paired {
		base, head = roundsAsJobs(base), roundsAsJobs(head)
	}
	if result, err = CompareRuns(ctx, base, head, request); err != nil {
		return nil, false, err
	}
	if paired {
		result.Notes = append(result.Notes, "The machine drifted, so launches were compared within their rounds.")
	}
	early := rounds < min(firstLook, l.MostRounds)
	against := correctForLooks(result, l.share(rounds))
	for i := range result.Series {
		s := &result.Series[i]
		if s.Verdict == model.Pass && (early || rounds < l.MostRounds && looksSlower(s, request.RequireSensitivityPct)) {
			s.Verdict, s.LaunchesNeeded, against[model.ReasonTooFewLaunches] = model.Inconclusive, max(rounds+1, firstLook), true
		}
	}
	sortSeries(result.Series)
	result.Verdict, result.Reasons = against.verdict()
	if l.Last && result.Verdict == model.Inconclusive && early {
		result.Notes = append(result.Notes, fmt.Sprintf("A verdict takes at least %d rounds.", firstLook))
	}
	// No further launch mends what one side does not measure.
	hopeless := against[model.ReasonNothingMatched] || against[model.ReasonMissing] && len(against) == 1
	return result, !early && (result.Verdict != model.Inconclusive || hopeless), nil
}

// correctForLooks divides each p by the look's share of alpha, and returns what then speaks against head.
func correctForLooks(result *model.Comparison, share float64) reasons {
	against, stands := reasons{}, false
	for _, reason := range result.Reasons {
		against[reason] = true
	}
	for i := range result.Series {
		s := &result.Series[i]
		wasSlower := len(model.FirmBands(model.Worse, s.Bands)) > 0
		for j := range s.Bands {
			// No look stops for a gain, so looking again does not favour one.
			if band := &s.Bands[j]; band.P != nil && band.Kind == model.Worse {
				p := 1.0
				if *band.P < share {
					p = *band.P / share
				}
				band.P, band.Provisional = &p, band.Provisional || p > result.Alpha
			}
		}
		isSlower := len(model.FirmBands(model.Worse, s.Bands)) > 0
		stands = stands || isSlower
		if wasSlower && !isSlower && len(s.MissedFloors) == 0 {
			s.Verdict = model.Inconclusive
			s.Notes = append(s.Notes, "A single test would call this a regression, but not one of many looks. More rounds would settle it.")
		}
	}
	if against[model.ReasonSlower] && !stands {
		delete(against, model.ReasonSlower)
		against[model.ReasonTooFewLaunches] = true
	}
	return against
}

// looksSlower reports whether some size is nearer to the required slowdown than to none, and may have reached it.
// The stated sensitivity is that of a middling size, so a noisy one would otherwise pass too soon.
func looksSlower(s *model.SeriesComparison, requiredPct float64) bool {
	required := math.Log1p(requiredPct / 100)
	cost := func(pct *float64) float64 { return math.Log(model.Band{ChangePct: *pct}.Slowdown(s.Better)) }
	return required > 0 && slices.ContainsFunc(s.Points, func(p model.ComparedPoint) bool {
		return p.LowPct != nil && cost(p.ChangePct) > required/2 && max(cost(p.LowPct), cost(p.HighPct)) > required
	})
}

func (r *Rules) withoutFloors() *Rules {
	if r == nil {
		return nil
	}
	set := *r.set
	set.Floors = nil
	return &Rules{&set, r.text}
}

// roundsAsJobs makes each round a block of the test.
func roundsAsJobs(runs []*model.Run) []*model.Run {
	blocked := make([]*model.Run, len(runs))
	for i, run := range runs {
		blocked[i] = new(*run)
		blocked[i].Job = fmt.Sprint("round ", i+1)
	}
	return blocked
}

// pairingHelps is an F-test at 5% of whether rounds differ more than the launches within them, at the median size.
// Pairing halves the degrees of freedom, so it pays only then.
// The choice is blind to which side is which, and so cannot favour a false alarm.
func pairingHelps(base, head []*model.Run, request Request) bool {
	failed := func(run *model.Run) bool { return len(run.Failures) > 0 }
	if len(base) < firstLook || slices.ContainsFunc(base, failed) || slices.ContainsFunc(head, failed) {
		return false
	}
	ignored := opposedKeys(base, head)
	curves, better := map[string][]model.Curve{}, map[string]model.Better{}
	for _, run := range slices.Concat(base, head) {
		seen := map[string]bool{}
		for _, curve := range run.Curves() {
			if name := ignored.family(curve.Series); request.judges(curve.Series) && !seen[name] {
				curves[name], better[name], seen[name] = append(curves[name], curve.Curve), curve.Series.Better, true
			}
		}
	}
	var ratios []float64
	rounds := len(base)
	for name, all := range curves {
		if len(all) < 2*rounds {
			return false
		}
		costs := grid.New(better[name], all).Costs(all)
		for at := range costs[0] {
			sums, within := make([]float64, rounds), 0.0
			for i := range sums {
				a, b := costs[i][at], costs[rounds+i][at]
				sums[i], within = a+b, within+(a-b)*(a-b)/float64(rounds)
			}
			if ratio := stat.Variance(sums, nil) / within; !math.IsNaN(ratio) {
				ratios = append(ratios, min(ratio, 1e9))
			}
		}
	}
	return len(ratios) > 0 && distuv.F{D1: float64(rounds - 1), D2: float64(rounds)}.Survival(grid.Median(ratios)) < 0.05
}
