package monitor

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"
	"unicode"

	"benchline/internal/model"
	"benchline/storage"
)

// concerns reports whether a failure is one of the series' benchmark. It may know only part of the series' identity.
func concerns(f model.RunFailure, series *model.Series) bool {
	for key, value := range f.Params {
		if known, stated := series.Params[key]; stated && known != value {
			return false
		}
	}
	return (f.Benchmark == "" || f.Benchmark == series.Benchmark) && maps.Equal(f.Labels, series.Labels)
}

// findFailures returns a claim for each streak of failures of each of a system's benchmarks.
func (r *round) findFailures(ctx context.Context, system string, held []*claim) ([]*claim, error) {
	failures, err := r.store.Failures(ctx, storage.FailureFilter{System: system})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(failures, func(a, b model.RunFailure) int { return a.Time.Compare(b.Time) })
	bySetting := map[string][]model.RunFailure{}
	for _, f := range failures {
		if r.settings.options.MainLine.Has(f.Branch) {
			setting := settingKey(f.Benchmark, f.Params, f.Labels)
			bySetting[setting] = append(bySetting[setting], f)
		}
	}
	var claims []*claim
	for _, setting := range slices.Sorted(maps.Keys(bySetting)) {
		failed := bySetting[setting]
		series, worked, err := r.successes(ctx, failed)
		if err != nil {
			return nil, err
		}
		for _, c := range streaks(failed, worked) {
			c.Series.Series = series
			old := findClaim(held, func(old *claim) bool { return old.Head.Track == setting && old.Series.Run == c.Series.Run })
			if old == nil && c.Fix == nil {
				// The streak's first run may have been excluded, or an earlier one may have come late.
				old = findClaim(held, func(old *claim) bool {
					return old.Head.Track == setting && old.Fix == nil && maps.Equal(old.Series.Stack, c.Series.Stack) &&
						!slices.ContainsFunc(worked, func(o model.Origin) bool { return o.Time.After(old.Since) && o.Time.Before(c.Since) })
				})
			}
			if c.Head.Track = setting; old != nil {
				c.Finding = old.Finding
			}
			claims = append(claims, c)
		}
	}
	return claims, nil
}

func settingKey(benchmark string, params, labels map[string]string) string {
	key, _ := json.Marshal([]any{benchmark, model.OrEmpty(params), model.OrEmpty(labels)})
	return string(key)
}

// successes returns the series that failures of one setting concern, and the
// runs of it that worked, in time order. The series has an id only if one alone fits.
func (r *round) successes(ctx context.Context, failed []model.RunFailure) (model.Series, []model.Origin, error) {
	f := failed[0]
	described := model.Series{System: f.System, Benchmark: f.Benchmark, Params: model.OrEmpty(f.Params), Labels: model.OrEmpty(f.Labels)}
	broken := map[string]bool{}
	for _, f := range failed {
		broken[f.Run] = true
	}
	var fitting []*model.Series
	err := r.eachSeries(ctx, storage.SeriesFilter{System: f.System, Benchmark: f.Benchmark, Labels: f.Labels, HeadlineOnly: true}, func(series *model.Series) {
		if concerns(f, series) {
			fitting = append(fitting, series)
		}
	})
	if err != nil {
		return described, nil, err
	}
	var worked []model.Origin
	for _, series := range fitting {
		curves, err := r.store.Curves(ctx, series.ID, storage.CurveFilter{Outline: true})
		if err != nil {
			return described, nil, err
		}
		for _, curve := range curves {
			if !broken[curve.Run] && r.settings.options.MainLine.Has(curve.Branch) {
				worked = append(worked, curve.Origin)
			}
		}
	}
	slices.SortStableFunc(worked, func(a, b model.Origin) int { return a.Time.Compare(b.Time) })
	if len(fitting) == 1 && f.Benchmark != "" {
		described = *fitting[0]
	}
	return described, worked, nil
}

// streaks groups one setting's failures. A failure is cleared by a later job that
// works with the same stack or a newer one, and a streak when all its failures are.
func streaks(failed []model.RunFailure, worked []model.Origin) []*claim {
	firsts := firstRuns{}
	for _, f := range failed {
		firsts.add(f.Stack, f.Time)
	}
	for i, origin := range worked {
		if i == 0 || origin.Context != worked[i-1].Context {
			firsts.add(origin.Stack, origin.Time)
		}
	}
	order := firsts.order()

	var claims []*claim
	var previous model.RunFailure
	var cleared *fix
	for i, f := range failed {
		next := sort.Search(len(worked), func(i int) bool { return worked[i].Time.After(f.Time) })
		// Searching again for each of a thousand like failures would find the same.
		if i == 0 || !maps.Equal(f.Stack, previous.Stack) || cleared != nil {
			cleared = clearing(f, worked[next:], order)
		}
		previous = f
		if c := streakOf(f, claims, order); c != nil {
			if cleared == nil || c.Fix != nil && cleared.Time.After(c.Fix.Time) {
				c.Fix = cleared
			}
			continue
		}
		c := &claim{
			Symptom: failure, Since: f.Time, Onset: window{f.Time.Add(-12 * time.Hour), f.Time}, Fix: cleared,
			Series: model.AffectedSeries{Stack: f.Stack, Bands: []model.Band{}, Run: f.Run, Reason: f.Reason},
		}
		if next > 0 {
			last := worked[next-1]
			c.Onset.From = later(c.Onset.From, earlier(last.Time.Add(time.Microsecond), f.Time))
			blameVersions(c, worked[:next], order)
		}
		claims = append(claims, c)
	}
	return claims
}

func clearing(f model.RunFailure, after []model.Origin, order versionOrder) *fix {
	for _, origin := range after {
		if (f.Job == "" || origin.Job != f.Job) && order.succeeds(f.Stack, origin.Stack) {
			moved := slices.DeleteFunc(changes(f.Stack, origin.Stack), func(c model.VersionChange) bool { return c.From == "" })
			return &fix{Time: origin.Time, In: describeTargets(moved)}
		}
	}
	return nil
}

// streakOf finds the streak that a failure continues, or that it is a relapse of.
func streakOf(f model.RunFailure, claims []*claim, order versionOrder) *claim {
	for _, c := range slices.Backward(claims) {
		continued := (c.Fix == nil || !f.Time.After(c.Fix.Time)) && order.succeeds(c.Series.Stack, f.Stack)
		relapse := c.Fix != nil && f.Time.Sub(c.Fix.Time) < relapseGap && maps.Equal(c.Series.Stack, f.Stack) && gist(c.Series.Reason) == gist(f.Reason)
		if continued || relapse {
			return c
		}
	}
	return nil
}

// gist drops the numbers, of ranks, processes and hosts, that differ between failures of one cause.
func gist(reason string) string {
	return strings.Join(strings.FieldsFunc(reason, unicode.IsDigit), "")
}

// blameVersions names the step from the closest older stack that worked, unless the failing stack has worked itself.
func blameVersions(c *claim, worked []model.Origin, order versionOrder) {
	var closest stack
	for _, origin := range slices.Backward(worked[max(len(worked)-creepLaunches, 0):]) {
		if !order.succeeds(origin.Stack, c.Series.Stack) {
			continue
		}
		if up, _ := order.moves(origin.Stack, c.Series.Stack); up == 0 {
			return
		}
		if closest == nil || order.succeeds(closest, origin.Stack) {
			closest = origin.Stack
		}
	}
	if closest != nil {
		c.Versions = changes(closest, c.Series.Stack)
		c.Base.Selector, c.Head.Selector = stackKey(closest), stackKey(c.Series.Stack)
	}
}
