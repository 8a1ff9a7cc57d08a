package analysis

import (
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"benchline/internal/model"
)

// setting is a system with a set of labels: one cell of a CI matrix.
type setting struct {
	system string
	labels uint64
}

func settingOf(system string, labels map[string]string) setting {
	return setting{system, digest(labels)}
}

// sighting stands for all the curves and failures that no selector of a request
// can tell apart. Its subject is the earliest of them.
type sighting struct {
	model.Subject
	setting setting
	last    time.Time
}

func subjectOf(series *model.Series, origin model.Origin) model.Subject {
	return model.Subject{System: series.System, Labels: series.Labels, Params: series.Params, Origin: origin}
}

func subjectOfFailure(failure model.RunFailure) model.Subject {
	return model.Subject{System: failure.System, Labels: failure.Labels, Params: failure.Params, Origin: failure.Origin}
}

// narrow keeps the series and failures that a request is about, in a fixed order.
func narrow(source Source, request Request) Source {
	source.Series = slices.DeleteFunc(slices.Clone(source.Series), func(series *model.Series) bool {
		return !request.covers(series.System, series.Labels) ||
			request.Benchmark != "" && series.Benchmark != request.Benchmark ||
			request.SeriesID != "" && series.ID != request.SeriesID ||
			!request.judges(series) && len(request.rules().FloorsFor(series)) == 0
	})
	slices.SortFunc(source.Series, func(a, b *model.Series) int { return cmp.Compare(a.ID, b.ID) })
	source.Failures = slices.DeleteFunc(slices.Clone(source.Failures), func(failure model.RunFailure) bool {
		return !request.covers(failure.System, failure.Labels) ||
			request.Benchmark != "" && failure.Benchmark != "" && failure.Benchmark != request.Benchmark ||
			request.SeriesID != "" && (len(source.Series) == 0 || !concerns(failure, source.Series[0], nil))
	})
	slices.SortStableFunc(source.Failures, func(a, b model.RunFailure) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Run, b.Run))
	})
	return source
}

// survey learns what exists, oldest first, which is all that is needed to
// resolve "the newest commit", "the newest build" and "the previous version".
func survey(ctx context.Context, source Source, selectors ...model.Selector) ([]sighting, error) {
	s := newSurveyor(selectors)
	all := sightings{}
	var mutex sync.Mutex
	err := inParallel(ctx, len(source.Series), func(i int) error {
		series := source.Series[i]
		curves, err := source.Outline(series)
		own, place := sightings{}, settingOf(series.System, series.Labels)
		for from, to := 0, 1; to <= len(curves); to++ {
			if to == len(curves) || !s.alike(&curves[from].Origin, &curves[to].Origin) {
				subject := subjectOf(series, curves[from].Origin)
				own.add(s.key(subject, place), sighting{subject, place, curves[to-1].Time})
				from = to
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		for key, seen := range own {
			all.add(key, *seen)
		}
		return err
	})
	for _, failure := range source.Failures {
		subject, place := subjectOfFailure(failure), settingOf(failure.System, failure.Labels)
		all.add(s.key(subject, place), sighting{subject, place, failure.Time})
	}
	list := make([]sighting, 0, len(all))
	for _, seen := range all {
		list = append(list, *seen)
	}
	slices.SortFunc(list, func(a, b sighting) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Run, b.Run)) })
	return list, err
}

type sightingKey struct {
	setting        setting
	stack, details uint64
	branch         string
	period         int
}

type sightings map[sightingKey]*sighting

func (s sightings) add(key sightingKey, seen sighting) {
	known := s[key]
	if known == nil {
		s[key] = new(seen)
		return
	}
	if seen.last.After(known.last) {
		known.last = seen.last
	}
	if cmp.Or(seen.Time.Compare(known.Time), cmp.Compare(seen.Run, known.Run)) < 0 {
		known.Subject = seen.Subject
	}
}

// surveyor knows which details of a run the selectors look at.
type surveyor struct {
	details []string
	bounds  []time.Time
	byRun   bool
}

func newSurveyor(selectors []model.Selector) surveyor {
	named := namedKeys(selectors...)
	s := surveyor{byRun: named["run"]}
	if named["branch"] {
		named["commit"] = true
	}
	s.details = slices.DeleteFunc(slices.Sorted(maps.Keys(named)), func(key string) bool {
		return strings.HasPrefix(key, "stack.") || strings.HasPrefix(key, "label.")
	})
	for _, selector := range selectors {
		s.bounds = append(s.bounds, selector.Since, selector.Until)
	}
	s.bounds = slices.DeleteFunc(s.bounds, time.Time.IsZero)
	return s
}

func (s surveyor) alike(a, b *model.Origin) bool {
	return a.Context == b.Context && !s.byRun && s.period(a.Time) == s.period(b.Time)
}

func (s surveyor) period(when time.Time) (passed int) {
	for _, bound := range s.bounds {
		if !when.Before(bound) {
			passed++
		}
	}
	return passed
}

func (s surveyor) key(subject model.Subject, place setting) sightingKey {
	key := sightingKey{setting: place, period: s.period(subject.Time)}
	if subject.Context != nil {
		key.stack, key.branch = digest(subject.Stack), subject.Branch
	}
	for _, detail := range s.details {
		key.details += maphash.Comparable(digestSeed, [2]string{detail, subject.Value(detail)})
	}
	return key
}

// firstSeen says when each value of a key first ran, among the sightings that pass.
func firstSeen(seen []sighting, key string, passes func(*sighting) bool) map[string]time.Time {
	first := map[string]time.Time{}
	for i := range seen {
		value := seen[i].Value(key)
		if strings.HasPrefix(key, "stack.") {
			value = model.TrimTag(value)
		}
		if _, known := first[value]; !known && passes(&seen[i]) {
			first[value] = seen[i].Time
		}
	}
	return first
}
