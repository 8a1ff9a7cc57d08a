// Package rules reads the rules file: thresholds by benchmark and size, and absolute floors.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// Set is the content of a rules file. A nil *Set has no rules.
type Set struct {
	// Default is the threshold, in percent, where no rule sets another.
	Default    *float64
	Thresholds []Threshold
	Floors     []Floor
}

// Scope is the series and sizes that a rule covers. Texts are patterns in which
// * matches anything, and an empty one covers all.
type Scope struct {
	System, Benchmark, Metric string
	Labels, Params            map[string]string
	From, To                  model.Size
	// Line is where the rule starts in its file.
	Line int
}

// Threshold is the least change that matters in a scope.
type Threshold struct {
	Scope
	Percent float64
}

// Floor is what head's median must reach, or stay under, in a scope.
type Floor struct {
	Scope
	AtLeast, AtMost *float64
	// Unit is empty if the file names none.
	Unit string
}

// ThresholdsFor gives the threshold at each size of a series. The last rule that covers a size wins.
func (s *Set) ThresholdsFor(series *model.Series, sizes []model.Size, otherwise float64) []float64 {
	percents := make([]float64, len(sizes))
	for i := range percents {
		percents[i] = otherwise
	}
	if s == nil {
		return percents
	}
	for _, rule := range s.Thresholds {
		if !rule.covers(series) {
			continue
		}
		for i, size := range sizes {
			if rule.Holds(size) {
				percents[i] = rule.Percent
			}
		}
	}
	return percents
}

// FloorsFor returns a series' floors.
func (s *Set) FloorsFor(series *model.Series) []Floor {
	if s == nil {
		return nil
	}
	var floors []Floor
	for _, floor := range s.Floors {
		if floor.applies(series) {
			floors = append(floors, floor)
		}
	}
	return floors
}

// Missed returns the limit that a value breaks, if it breaks one.
func (f Floor) Missed(value float64) (limit float64, missed bool) {
	switch {
	case f.AtLeast != nil && value < *f.AtLeast:
		return *f.AtLeast, true
	case f.AtMost != nil && value > *f.AtMost:
		return *f.AtMost, true
	}
	return 0, false
}

// Holds reports whether a size is in the scope's range.
func (s Scope) Holds(size model.Size) bool { return s.From <= size && size <= s.To }

func (s Scope) covers(series *model.Series) bool {
	named := func(pattern, text string) bool { return pattern == "" || matches(pattern, text) }
	return named(s.System, series.System) && named(s.Benchmark, series.Benchmark) && named(s.Metric, series.Metric) &&
		allMatch(s.Labels, series.Labels) && allMatch(s.Params, series.Params)
}

func allMatch(patterns, entries map[string]string) bool {
	for key, pattern := range patterns {
		if !matches(pattern, entries[key]) {
			return false
		}
	}
	return true
}

// matches is not path.Match, whose * stops at the slashes that names may hold.
func matches(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == text
	}
	text, found := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if found {
			_, text, found = strings.Cut(text, part)
		}
	}
	return found && strings.HasSuffix(text, parts[len(parts)-1])
}

// Unmatched warns of each rule that covers none of the series.
func (s *Set) Unmatched(series []*model.Series) (warnings []string) {
	if s == nil {
		return nil
	}
	warn := func(kind string, scope Scope, covers func(*model.Series) bool) {
		if !slices.ContainsFunc(series, covers) {
			warnings = append(warnings, fmt.Sprintf("The %s on line %d of the rules (%s) matches no series, so it is not applied.", kind, scope.Line, scope))
		}
	}
	for _, rule := range s.Thresholds {
		warn("threshold", rule.Scope, rule.covers)
	}
	for _, floor := range s.Floors {
		warn("floor", floor.Scope, floor.applies)
	}
	return warnings
}

func (s Scope) String() string {
	return cmp.Or(words.Join(", ", s.System, s.Benchmark, s.Metric, model.DescribeSettings(s.Params, s.Labels)), "all")
}

// applies takes a floor that names no metric to be about the headline.
func (f Floor) applies(series *model.Series) bool {
	return f.covers(series) && (f.Metric != "" || series.Headline)
}
