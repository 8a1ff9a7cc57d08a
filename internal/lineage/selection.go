package lineage

import (
	"slices"

	"benchline/internal/model"
)

// Selection is a selector with its open meanings settled:
// a branch is its newest commit, a bare version its newest build, and no branch the main line.
type Selection struct {
	// Shown is the selector as users see it.
	Shown model.Selector

	selector model.Selector
	mainLine model.MainLine
	mainOnly bool
	// pins hold, for each setting, values that must be met exactly.
	pins map[Setting][]model.Term
	// commit is set where one commit is meant in every setting.
	commit *string
	// runs is set where only these runs are meant.
	runs map[string]bool
}

// NewSelection picks every commit and build that a selector matches, until it is settled.
func NewSelection(selector model.Selector, mainLine model.MainLine) *Selection {
	s := &Selection{Shown: selector, selector: selector, mainLine: mainLine}
	if branch, _ := selector.Value("branch"); branch != "" && mainLine.Has(branch) && len(mainLine) <= 1 {
		// Runs that name no branch, or the main line's other name, are as much a part of it.
		s.selector = selector.Without("branch")
	}
	s.mainOnly = !s.selector.Names("branch", "commit", "job", "run", "info.pull_request")
	return s
}

// SelectRuns picks those of some runs that a selector matches, on any branch.
func SelectRuns(runs map[string]bool, selector model.Selector) *Selection {
	return &Selection{Shown: selector, selector: selector, runs: runs}
}

// Select returns the curves of one series that a selector means.
func Select(series *model.Series, curves []model.Curve, selector model.Selector, mainLine model.MainLine) []model.Curve {
	survey := NewSurvey(selector)
	survey.AddCurves(series, curves)
	return NewSelection(selector, mainLine).Settle(survey.Sightings(), nil).Curves(series, curves, nil)
}

// Picks reports whether a sighting is one of the selection's. A nil selection picks nothing.
func (s *Selection) Picks(one Sighting) bool {
	switch {
	case s == nil || !s.selector.Matches(one.Subject):
		return false
	case s.runs != nil && !s.runs[one.Run]:
		return false
	case s.mainOnly && !s.mainLine.Has(one.Value("branch")):
		return false
	case s.commit != nil && one.Value("commit") != *s.commit:
		return false
	}
	return !slices.ContainsFunc(s.pins[one.Setting], func(pin model.Term) bool { return Spelling(pin.Key, one.Value(pin.Key)) != pin.Value })
}

// Curves returns those of a series' curves that the selection picks, and a rival does not.
func (s *Selection) Curves(series *model.Series, curves []model.Curve, rival *Selection) (picked []model.Curve) {
	byContext := s.goesByContext() && rival.goesByContext()
	one, picks := sightingOf(series, model.Origin{}), false
	for i, curve := range curves {
		if i == 0 || !byContext || curve.Context != one.Context {
			one.Origin = curve.Origin
			picks = s.Picks(one) && !rival.Picks(one)
		}
		if picks {
			picked = append(picked, curve)
		}
	}
	return picked
}

// goesByContext reports whether curves that share a context are picked alike.
func (s *Selection) goesByContext() bool {
	return s == nil || s.runs == nil && s.selector.Since.IsZero() && s.selector.Until.IsZero() && !s.selector.Names("run")
}

// Settle pins the selection to what is newest, and returns it.
// A head, which has no rival, gets one commit for all settings, so that an earlier push cannot fill its gaps.
// A base gets each setting's own, so that a main line still running leaves none.
func (s *Selection) Settle(seen []Sighting, rival *Selection) *Selection {
	var own []Sighting
	for _, one := range seen {
		if s.Picks(one) && !rival.Picks(one) {
			own = append(own, one)
		}
	}
	var keys []string
	switch {
	case !s.Shown.Names("branch") || s.Shown.Names("commit", "job", "run") || len(own) == 0:
	case rival != nil:
		keys = append(keys, "commit")
	default:
		s.commit = new(newest(own, "commit"))
		if *s.commit != "" {
			s.Shown = s.Shown.With("commit", *s.commit)
		}
	}
	for _, term := range s.selector.Versions() {
		keys = append(keys, term.Key)
	}
	bySetting := map[Setting][]Sighting{}
	for _, one := range own {
		if s.Picks(one) {
			bySetting[one.Setting] = append(bySetting[one.Setting], one)
		}
	}
	s.pins = map[Setting][]model.Term{}
	for setting, candidates := range bySetting {
		for _, key := range keys {
			value := newest(candidates, key)
			s.pins[setting] = append(s.pins[setting], model.Term{Key: key, Value: value})
			candidates = slices.DeleteFunc(candidates, func(one Sighting) bool { return Spelling(key, one.Value(key)) != value })
		}
	}
	return s
}

// newest is the value that began last: running an old commit again does not make it new.
func newest(seen []Sighting, key string) string {
	latest, known := seen[0], map[string]bool{}
	for _, one := range seen {
		value := Spelling(key, one.Value(key))
		if !known[value] && !latest.Follows(one.Origin) {
			latest = one
		}
		known[value] = true
	}
	return Spelling(key, latest.Value(key))
}
