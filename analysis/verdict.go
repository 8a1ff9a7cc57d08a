package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"benchline/analysis/internal/grid"
	"benchline/analysis/internal/shift"
	"benchline/internal/model"
	"benchline/internal/words"
)

var (
	regressionReasons   = []string{model.ReasonSlower, model.ReasonFloor, model.ReasonFailed}
	inconclusiveReasons = []string{model.ReasonNothingMatched, model.ReasonMissing, model.ReasonTooFewLaunches, model.ReasonInsensitive}
)

// reasons collects what speaks against head.
type reasons map[string]bool

// verdict gives a regression with its causes first, and then the doubts.
func (r reasons) verdict() (model.Verdict, []string) {
	list := slices.DeleteFunc(slices.Concat(regressionReasons, inconclusiveReasons), func(reason string) bool { return !r[reason] })
	switch {
	case len(list) == 0:
		return model.Pass, list
	case slices.Contains(regressionReasons, list[0]):
		return model.Regression, slices.DeleteFunc(list, func(reason string) bool {
			return reason != model.ReasonMissing && slices.Contains(inconclusiveReasons, reason)
		})
	}
	return model.Inconclusive, list
}

func severity(verdict model.Verdict) int {
	return slices.Index([]model.Verdict{model.Pass, model.Inconclusive, model.Regression}, verdict)
}

// conclude corrects each series for all of them, and gives the verdict.
func (q *question) conclude(outcomes []*outcome) *model.Comparison {
	var all outcome
	used := map[string]bool{}
	for _, out := range outcomes {
		all.trials, all.presences = append(all.trials, out.trials...), append(all.presences, out.presences...)
		all.missing, all.fresh = append(all.missing, out.missing...), append(all.fresh, out.fresh...)
		all.notes, all.headValues = append(all.notes, out.notes...), append(all.headValues, out.headValues...)
		for _, base := range out.usedBases {
			used[base] = true
		}
	}
	slices.Sort(all.notes)
	result := &model.Comparison{
		ThresholdPct: q.threshold(), Alpha: q.alpha(), Base: q.describeBase(used), Head: q.head.Shown.String(),
		Series: make([]model.SeriesComparison, 0, len(all.trials)), Notes: append([]string{}, slices.Compact(all.notes)...),
	}
	correct := newCorrection(all.trials, q.alpha())
	against := reasons{}
	for _, t := range all.trials {
		own := q.settleTrial(t, correct)
		for reason, holds := range own {
			against[reason] = against[reason] || holds
		}
		t.Verdict, _ = own.verdict()
		result.Series = append(result.Series, t.SeriesComparison)
		result.DetectablePct = larger(result.DetectablePct, t.DetectablePct)
	}
	sortSeries(result.Series)
	result.Scaling = q.scaling(all.trials)
	result.Settings = gatherSettings(all.trials)
	q.reportCells(result, &all)
	against[model.ReasonFailed] = len(result.Failed) > 0
	against[model.ReasonTooFewLaunches] = against[model.ReasonTooFewLaunches] || q.failures.onHosts.mayBeChance
	against[model.ReasonMissing] = against[model.ReasonMissing] || len(result.Missing) > 0
	if len(used) == 0 && len(result.Failed) == 0 {
		against[model.ReasonNothingMatched] = true
		result.Notes = append([]string{q.whyNothing(all.presences)}, result.Notes...)
	}
	result.Verdict, result.Reasons = against.verdict()
	q.failures.onHosts.note(result)
	noteSlowHosts(result)
	return result
}

// larger is the max of two numbers, either of which may be unknown.
func larger(a, b *float64) *float64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

// settleTrial fills in what depends on the number of tests that share alpha.
func (q *question) settleTrial(t *trial, correct correction) reasons {
	against := reasons{model.ReasonFloor: len(t.MissedFloors) > 0, model.ReasonMissing: len(t.lacking) > 0 && (!q.Partial || t.sharesNoSize())}
	if t.BaseLaunches == 0 {
		return against
	}
	level, suspected := q.alpha()/correct.tests, 0.0
	bands := t.found.Bands
	// A test that would miss a threefold slowdown cannot clear a twofold one that is in plain sight.
	if len(t.found.Glaring) > 0 && t.found.Power.Detectable(level) > math.Log(3) {
		bands = slices.SortedFunc(slices.Values(slices.Concat(bands, t.found.Glaring)), func(a, b shift.Band) int { return a.From - b.From })
	}
	for _, found := range bands {
		band := bandOf(t.grid, found, correct.p(found))
		band.Provisional = !found.Tested || *band.P > q.alpha()
		suspect := correct.p(found) <= q.suspectLevel()
		if !suspect && found.P > q.alpha() {
			continue
		}
		band.Explanations = t.explainer.explain(band, t.grid.Sizes)
		t.Bands = append(t.Bands, band)
		switch {
		case band.Kind != model.Worse:
		case !band.Provisional:
			against[model.ReasonSlower] = true
		case suspect:
			against[model.ReasonTooFewLaunches], suspected = true, max(suspected, found.Change)
		}
		if band.Kind == model.Worse && band.Provisional && found.Tested && found.P <= q.alpha() {
			t.note(fmt.Sprintf("A provisional band would be significant in its series alone, but not among %.0f. Repeat the series alone to be sure.", correct.tests))
		}
	}
	if t.mayBeChance || t.found.Untested > 0 || t.found.Tested == 0 && len(t.lacking) == 0 {
		against[model.ReasonTooFewLaunches] = true
	}
	wanted := cmp.Or(suspected, t.threshold)
	if t.found.Tested > 0 {
		t.DetectablePct = new(grid.SlowdownPercent(max(t.threshold, t.found.Power.Detectable(level))))
		if required := q.RequireSensitivityPct; required > 0 && *t.DetectablePct > required && !against[model.ReasonSlower] {
			against[model.ReasonInsensitive], wanted = true, math.Log1p(required/100)
			t.note(fmt.Sprintf("These launches would probably show a slowdown of %s, and %g%% is required.", words.Value(*t.DetectablePct, "%"), required))
			if wanted < t.threshold {
				t.note("No number of launches shows a slowdown below the threshold: lower it.")
				return against
			}
		}
	}
	if !against[model.ReasonSlower] && (against[model.ReasonTooFewLaunches] || against[model.ReasonInsensitive]) {
		t.LaunchesNeeded = t.found.Power.LaunchesNeeded(wanted, level)
		if t.found.Untested == 0 {
			t.LaunchesNeeded = max(t.LaunchesNeeded, min(t.BaseLaunches, t.HeadLaunches)+2)
		}
		t.note(fmt.Sprintf("About %s launches a side would probably settle it; base has %d and head %d.", words.Number(t.LaunchesNeeded), t.BaseLaunches, t.HeadLaunches))
	}
	return against
}

func (t *trial) note(text string) {
	if !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}

// sortSeries puts the worst first, and the rest in the order of their names.
func sortSeries(all []model.SeriesComparison) {
	type entry struct {
		model.SeriesComparison
		slower []model.Band
		name   string
	}
	entries := make([]*entry, len(all))
	for i, s := range all {
		entries[i] = &entry{s, model.FirmBands(model.Worse, s.Bands), s.System + "\x00" + s.Title() + "\x00" + words.Stack(s.HeadStack)}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int {
		return cmp.Or(
			cmp.Compare(severity(b.Verdict), severity(a.Verdict)),
			model.CompareLeads(a.Better, a.slower, b.Better, b.slower),
			cmp.Compare(a.name, b.name),
		)
	})
	for i, e := range entries {
		all[i] = e.SeriesComparison
	}
}

func (q *question) whyNothing(presences []presence) string {
	hasHead := slices.ContainsFunc(presences, func(p presence) bool { return p.inHead })
	hasBase := slices.ContainsFunc(presences, func(p presence) bool { return p.inBase })
	switch {
	case hasHead && hasBase:
		return q.whyUnpaired(presences)
	case hasHead && len(q.failures.base) > 0:
		return fmt.Sprintf("Base failed before it measured anything (%s).", q.failures.base[0].Reason)
	case !hasHead && len(q.failures.head) > 0:
		return fmt.Sprintf("Head failed before it measured anything (%s).", q.failures.head[0].Reason)
	case !hasHead && len(q.failures.unreadable) > 0:
		return "No measurement could be read in head's output."
	case q.comparesFiles() && hasHead:
		return "Base holds no measurement of the benchmark and metric asked for." + q.contents
	case q.comparesFiles():
		return "Head holds no measurement of the benchmark and metric asked for." + q.contents
	case !hasHead:
		return fmt.Sprintf("No run matches head (%s). %s", q.Head, whatExists(q.seen, q.Head))
	case q.Base.IsZero():
		return "Nothing on the main line came before head, so there is no default base. Name a base, or upload one."
	}
	return fmt.Sprintf("No run matches base (%s), other than head's. %s", q.Base, whatExists(q.seen, q.Base))
}
