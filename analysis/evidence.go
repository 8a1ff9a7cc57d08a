package analysis

import (
	"context"
	"maps"
	"slices"
	"time"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// Watch is what a standing search for slowdowns knows beside the launches. All of it may be left out.
type Watch struct {
	// Known is the evidence of the last look. What continues it is held to a milder level, and gets its finding.
	Known []*model.Evidence
	// Peers counts the series that share the budget of false alarms.
	Peers func() (int, error)
	// Raised reports whether evidence that is not decisive has a finding already, under another series.
	Raised func(*model.Evidence) (bool, error)
}

// Trace returns a series' evidence of slowdowns and missed floors: where each began, and what fixed it.
// It may be called again after every upload, and ignores Options.Alpha: docs/findings.md gives its budget.
func Trace(ctx context.Context, series *model.Series, curves []model.Curve, options Options, watch Watch) ([]*model.Evidence, error) {
	t := newTracer(ctx, series, lineage.OnMainLine(curves, options.MainLine), options, defaultStepAlpha)
	knownAs := func(e *model.Evidence) *model.Evidence {
		if i := slices.IndexFunc(watch.Known, func(old *model.Evidence) bool { return continues(t.Order, old, e) }); i >= 0 {
			return watch.Known[i]
		}
		return nil
	}
	t.alsoAdmits = func(c *change) bool {
		return c.couldRaise() || c.kind() == model.Worse && knownAs(t.evidenceOf(&cause{changes: []*change{c}, versions: c.versions})) != nil
	}
	causes, err := t.trace()
	if err != nil {
		return nil, err
	}
	var found []*model.Evidence
	for _, c := range causes {
		if c.kind() != model.Worse {
			continue
		}
		e := t.evidenceOf(c)
		keep, err := t.weigh(c, e, knownAs(e), watch)
		if err != nil {
			return nil, err
		}
		if keep {
			found = append(found, e)
		}
	}
	for _, e := range t.traceFloors() {
		// A floor is held to the latest job, so one that was met again before it was seen is no news.
		if e.Fix == nil || knownAs(e) != nil {
			found = append(found, e)
		}
	}
	carryFindings(t.Order, watch.Known, found)
	return found, nil
}

func (t *tracer) evidenceOf(c *cause) *model.Evidence {
	lead, first := c.lead(), c.first()
	e := &model.Evidence{
		Symptom: lead.symptom, Versions: c.versions, Together: c.together, Since: first.Time, Onset: lead.onset, Fix: c.fix,
		Series: model.AffectedSeries{Series: *t.series, Stack: lead.to.Stack, Run: first.Run, Bands: explained(t.series, lead.bands, lead.base, lead.head)},
		Factor: lead.bands[0].Slowdown(t.series.Better),
		Base:   t.sideOf(lead, lead.base, lead.from), Head: t.sideOf(lead, lead.head, lead.to),
	}
	if lead.symptom == model.LevelShift && lead.base[len(lead.base)-1].Commit != lead.first.Commit {
		e.Commit = lead.first.Commit
	}
	return e
}

// sideOf selects a side of a change: by its stack, and by time too where the stack alone would pick more.
func (t *tracer) sideOf(c *change, launches []model.Curve, nearest *lineage.Cohort) model.Side {
	first, last := launches[0], launches[len(launches)-1]
	if !sameStack(first, last) {
		return model.Side{Selector: lineage.Selector(nearest.Stack).String()}
	}
	selector := lineage.Selector(first.Stack)
	if len(c.versions) == 0 || len(t.cuts[t.Find(first.Stack)]) > 0 {
		selector.Since, selector.Until = first.Time, last.Time.Add(time.Microsecond)
	}
	return model.Side{Selector: selector.String()}
}

// resembles reports whether two pieces of evidence are of one kind, and concern some of the same sizes, the same setting or the same run.
func resembles(old, e *model.Evidence) bool {
	if len(e.Series.Bands) > 0 {
		return model.BandsOverlap(old.Series.Bands, e.Series.Bands)
	}
	a, b := &old.Series, &e.Series
	// A failure's params are those of its series only once it has one.
	sameParams := maps.Equal(a.Params, b.Params) || a.ID != b.ID && lineage.Agree(a.Params, b.Params)
	sameSetting := a.Benchmark == b.Benchmark && sameParams && maps.Equal(a.Labels, b.Labels)
	// A better reading may give a failed run another setting.
	sameRun := e.Symptom == model.Failing && a.Run == b.Run
	return old.Symptom == e.Symptom && (sameSetting || sameRun)
}

// continues reports whether evidence is an earlier look's, seen again.
func continues(order lineage.Order, old, e *model.Evidence) bool {
	isExact := func(e *model.Evidence) bool { return len(e.Versions) > 0 && e.Symptom != model.LevelShift }
	return resembles(old, e) &&
		(len(order.Intersect(old.Versions, e.Versions)) > 0 || (!isExact(old) || !isExact(e)) && old.Onset.Overlaps(e.Onset))
}

// carryFindings gives evidence the finding that it had. Where its diagnosis has changed, it lists the candidates.
func carryFindings(order lineage.Order, known, found []*model.Evidence) {
	known = slices.Clone(known)
	for _, e := range found {
		i := slices.IndexFunc(known, func(old *model.Evidence) bool {
			return slices.Equal(old.Versions, e.Versions) && continues(order, old, e)
		})
		if i >= 0 {
			e.Finding = known[i].Finding
			known = slices.Delete(known, i, i+1)
		}
	}
	for _, old := range known {
		i := slices.IndexFunc(found, func(e *model.Evidence) bool { return continues(order, old, e) })
		if i < 0 && old.Fix == nil {
			// More launches may move an onset, or turn a step into a drift soon after it.
			i = slices.IndexFunc(found, func(e *model.Evidence) bool { return e.Finding == "" && len(e.Former) == 0 && resembles(old, e) })
		}
		if i < 0 || found[i].Finding == old.Finding {
			continue
		}
		e := found[i]
		if e.Finding != "" {
			e.Finding, e.Former = "", append(e.Former, e.Finding)
		}
		e.Former = append(e.Former, old.Finding)
	}
}
