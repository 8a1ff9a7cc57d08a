package experiment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"benchline/analysis"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

// Measured is a design's combinations, and what they measured.
type Measured struct {
	Design
	// Failures counts the launches that failed, or could not be read.
	Failures int

	combinations [][]string
	arms         []*Arm
	notes        []string
}

// Each launches every combination in each of the campaign's rounds.
// If ctx or the budget ends first, it returns what there is.
func (l *Lab) Each(ctx context.Context, design Design) (*Measured, error) {
	s := &Measured{Design: design, combinations: design.Combinations()}
	if len(s.combinations) > mostCombinations {
		return nil, model.Errorf(model.ErrInvalid, "--each gives over %d combinations; try fewer values", mostCombinations)
	}
	for _, combination := range s.combinations {
		setup := design.Setup(combination)
		arm, err := l.Prepare(ctx, setup)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", setup.Name, err)
		}
		s.arms = append(s.arms, arm)
	}
	s.notes = slices.Sorted(maps.Values(l.Doubts))
	s.restorePlaceholders()
	l.Campaign.Quiet = true
	defer l.ClearStatus()
	for round := 1; round <= l.Campaign.Launches; round++ {
		working := slices.DeleteFunc(slices.Clone(s.arms), (*Arm).GaveUp)
		if len(working) == 0 {
			break
		}
		runs, err := l.Round(ctx, working...)
		if ctx.Err() != nil {
			s.note(l, fmt.Sprintf("Interrupted in round %d.", round))
			break
		} else if errors.Is(err, ErrCutShort) {
			s.note(l, fmt.Sprintf("The budget ended after %s.", words.Count(round-1, "round", "rounds")))
			break
		} else if err != nil {
			return nil, err
		}
		for i, run := range runs {
			if run == nil {
				s.note(l, words.Sentence(working[i].Broken.Error()))
			}
			if run == nil || run.ExitCode != 0 {
				s.Failures++
			}
		}
		if left := l.affordable(l.Campaign.Launches - round); left > 0 {
			l.Status("round %d of %d, with %s: about %s left", round, l.Campaign.Launches, words.Count(len(working), "command", "commands"), outlook{roundTime: l.roundTime}.timeFor(left))
		}
	}
	return s, nil
}

func (s *Measured) note(l *Lab, text string) {
	s.notes = append(s.notes, text)
	l.Say("%s", text)
}

// sideLabels lists the labels that vary among the arms, and are no axis.
func (s *Measured) sideLabels() []string {
	varying := map[string]bool{}
	first := s.arms[0].Metadata().Labels
	for _, arm := range s.arms {
		for _, name := range lineage.DifferingKeys(first, arm.Metadata().Labels) {
			varying[name] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(varying)), func(name string) bool {
		return slices.ContainsFunc(s.Axes, func(axis Axis) bool { return axis.Key == "label."+name })
	})
}

// restorePlaceholders keeps a value from being recorded twice, in the arguments or in a label that only passes a version on.
// That would put each version in a series of its own.
func (s *Measured) restorePlaceholders() {
	for _, label := range s.sideLabels() {
		for i, arm := range s.arms {
			template := arm.Metadata().Labels[label]
			for at, axis := range s.Axes {
				if label == "args" || axis.isVersion() {
					word := regexp.MustCompile(`(^|[^[:alnum:]]|\bv)` + regexp.QuoteMeta(s.combinations[i][at]) + `($|[^[:alnum:]])`)
					template = word.ReplaceAllString(template, "${1}{"+strings.ReplaceAll(axis.Name, "$", "$$")+"}${2}")
				}
			}
			if s.gives(template, label) {
				for _, arm := range s.arms {
					arm.Metadata().Labels[label] = template
				}
				break
			}
		}
	}
}

// gives reports whether a template, filled in, is every arm's value of a label.
func (s *Measured) gives(template, label string) bool {
	for i, arm := range s.arms {
		if value, has := arm.Metadata().Labels[label]; !has || s.placeholders(s.combinations[i]).Replace(template) != value {
			return false
		}
	}
	return true
}

// varied lists the axes that have more than one value.
func (s Design) varied() []Axis {
	return slices.DeleteFunc(slices.Clone(s.Axes), func(axis Axis) bool { return len(axis.Values) < 2 })
}

// IsMatrix reports whether the design crosses a component's versions with one other list.
func (s Design) IsMatrix() bool {
	return len(s.varied()) == 2 && slices.ContainsFunc(s.varied(), Axis.isVersion)
}

// runs copies an arm's runs without what would keep them from meeting the others': the branch, and labels that follow from the axes.
func (s *Measured) runs(arm *Arm, sideLabels []string) (runs []*model.Run) {
	for _, run := range arm.Runs {
		plain := *run
		plain.Branch, plain.Labels = "", maps.Clone(run.Labels)
		for _, name := range sideLabels {
			delete(plain.Labels, name)
		}
		runs = append(runs, &plain)
	}
	return runs
}

// Matrix judges each combination against the oldest.
func (s *Measured) Matrix(ctx context.Context, request analysis.Request) (*model.Matrix, error) {
	var all []*model.Run
	sideLabels, axes := s.sideLabels(), s.varied()
	for _, arm := range s.arms {
		all = append(all, s.runs(arm, sideLabels)...)
	}
	result, err := analysis.Matrix(ctx, analysis.SourceOf(all), analysis.MatrixRequest{Request: request, Rows: axes[0].Key, Columns: axes[1].Key})
	if err == nil {
		result.Notes = append(append([]string{}, s.notes...), result.Notes...)
	}
	return result, err
}

// VariedParams lists the params that have one value in each arm, and not the same in all, as the window has under -W {window}.
// Benchmarks do not print some params at their default, so an arm may lack one.
func VariedParams(arms ...*Arm) (keys []string) {
	values, mixed := map[string]map[*Arm]string{}, map[string]bool{}
	measured := map[*Arm]bool{}
	for _, arm := range arms {
		for _, run := range arm.Runs {
			for _, table := range run.Tables {
				measured[arm] = true
				for name, value := range table.Params {
					if values[name] == nil {
						values[name] = map[*Arm]string{}
					}
					earlier, seen := values[name][arm]
					values[name][arm], mixed[name] = value, mixed[name] || seen && earlier != value
				}
			}
		}
	}
	for name, byArm := range values {
		if !mixed[name] && (len(byArm) < len(measured) || len(slices.Compact(slices.Sorted(maps.Values(byArm)))) > 1) {
			keys = append(keys, "param."+name)
		}
	}
	slices.Sort(keys)
	return keys
}

// Ranking says which combinations are best.
func (s *Measured) Ranking(ctx context.Context, request analysis.Request) (*model.Ranking, error) {
	var candidates []analysis.Candidate
	sideLabels, oneStack := s.sideLabels(), true
	for _, arm := range s.arms {
		candidates = append(candidates, analysis.Candidate{Name: arm.Name, Runs: s.runs(arm, sideLabels)})
		oneStack = oneStack && maps.Equal(arm.Metadata().Stack, s.arms[0].Metadata().Stack)
	}
	ranking := analysis.RankRequest{Request: request}
	if len(s.varied()) == 1 {
		ranking.Ignore = slices.Concat(request.Ignore, VariedParams(s.arms...))
	}
	// Ranking by a setting also gives its tuning table.
	if len(s.Axes) == 1 && oneStack {
		ranking.By = []string{s.Axes[0].Key}
	}
	result, err := analysis.RankRuns(ctx, candidates, ranking)
	if err == nil {
		result.Notes = append(append([]string{}, s.notes...), result.Notes...)
	}
	return result, err
}
