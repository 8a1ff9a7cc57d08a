package lineage

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"benchline/internal/model"
)

// Setting is a system with a set of labels: one cell of a CI matrix.
type Setting struct {
	system string
	labels uint64
}

// SettingOf identifies a setting within this process.
func SettingOf(system string, labels map[string]string) Setting {
	return Setting{system, Digest(labels)}
}

// Sighting stands for all the curves and failures that a survey's selectors cannot tell apart.
// Its subject is the earliest of them.
type Sighting struct {
	model.Subject
	Setting Setting
}

// sightingOf is that of one curve.
func sightingOf(series *model.Series, origin model.Origin) Sighting {
	return Sighting{series.Subject(origin), SettingOf(series.System, series.Labels)}
}

// SightingOfFailure is that of one failure.
func SightingOfFailure(f model.RunFailure) Sighting {
	return Sighting{model.Subject{System: f.System, Labels: f.Labels, Params: f.Params, Origin: f.Origin}, SettingOf(f.System, f.Labels)}
}

// Survey learns what has run, which is all that "the newest commit" and "the previous version" depend on.
// It is safe for concurrent use.
type Survey struct {
	// details are the keys that the selectors name, beside components and labels.
	details []string
	bounds  []time.Time

	mutex sync.Mutex
	seen  map[sightingKey]Sighting
}

type sightingKey struct {
	setting        Setting
	stack, details uint64
	branch         string
	period         int
}

// NewSurvey starts a survey that is fine enough for the given selectors.
func NewSurvey(selectors ...model.Selector) *Survey {
	s := &Survey{seen: map[sightingKey]Sighting{}}
	for _, selector := range selectors {
		s.bounds = append(s.bounds, selector.Since, selector.Until)
		for _, term := range selector.Terms {
			if !strings.HasPrefix(term.Key, "stack.") && !strings.HasPrefix(term.Key, "label.") {
				s.details = append(s.details, term.Key)
			}
			if term.Key == "branch" {
				s.details = append(s.details, "commit")
			}
		}
	}
	s.bounds = slices.DeleteFunc(s.bounds, time.Time.IsZero)
	return s
}

// AddCurves notes a series' curves, which are in time order.
func (s *Survey) AddCurves(series *model.Series, curves []model.Curve) {
	byRun, one := slices.Contains(s.details, "run"), sightingOf(series, model.Origin{})
	for i, curve := range curves {
		if i == 0 || byRun || curve.Context != one.Context || s.period(curve.Time) != s.period(one.Time) {
			one.Origin = curve.Origin
			s.Add(one)
		}
	}
}

// Add notes one sighting.
func (s *Survey) Add(one Sighting) {
	key := sightingKey{setting: one.Setting, period: s.period(one.Time)}
	if one.Context != nil {
		key.stack, key.branch = Digest(one.Stack), one.Branch
	}
	for _, detail := range s.details {
		key.details += digestEntry(detail, one.Value(detail))
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known, isKnown := s.seen[key]; !isKnown || earliestFirst(one, known) < 0 {
		s.seen[key] = one
	}
}

func (s *Survey) period(when time.Time) (passed int) {
	for _, bound := range s.bounds {
		if !when.Before(bound) {
			passed++
		}
	}
	return passed
}

// Sightings returns what has run, oldest first.
func (s *Survey) Sightings() []Sighting { return slices.SortedFunc(maps.Values(s.seen), earliestFirst) }

func earliestFirst(a, b Sighting) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Run, b.Run))
}

// Values lists the values that a key has in the sightings that pass, oldest first.
func Values(seen []Sighting, key string, passes func(Sighting) bool) []string {
	first := map[string]time.Time{}
	for _, one := range seen {
		value := Spelling(key, one.Value(key))
		if _, known := first[value]; !known && value != "" && passes(one) {
			first[value] = one.Time
		}
	}
	return model.OrderVersions(first)
}

// Spelling gives one spelling to the equal values of a key.
func Spelling(key, value string) string {
	if strings.HasPrefix(key, "stack.") {
		return model.TrimTag(value)
	}
	return value
}
