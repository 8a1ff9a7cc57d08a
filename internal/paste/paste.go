// Package paste judges one text that holds two variants, as people paste them
// in bug reports: in turn, side by side, or a column each.
package paste

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/analysis"
	"benchline/internal/model"
)

// Reader parses a text, and stores nothing.
type Reader func(text []byte) (*model.Run, error)

// side is one of the two variants.
type side struct {
	// name is the caption or the column, if the text has one.
	name     string
	launches []*launched
}

// sides is what a text holds. The first is the base.
type sides struct {
	of [2]side
	// differing are the params that are the variants, as full keys.
	differing []string
	notes     []string
}

// Compare finds the two variants in a text and judges the second against the first.
// It also returns the warnings about the text's lines.
func Compare(ctx context.Context, read Reader, text []byte, request analysis.Request) (*model.Comparison, []model.Warning, error) {
	run, err := read(text)
	if err != nil {
		return nil, nil, err
	}
	if len(run.Tables) == 0 {
		return nil, nil, model.Errorf(model.ErrInvalid, "the text holds no table to compare: %s", whyEmpty(run))
	}
	text = model.ToUTF8(text)
	lines := strings.Split(string(text), string(model.LineEnd(text)))
	launches := slices.DeleteFunc(launchesOf(run, lines), func(l *launched) bool {
		return request.Benchmark != "" && l.benchmark != "" && l.benchmark != request.Benchmark
	})
	found, err := byColumn(launches, lines)
	if err == nil && found == nil {
		found, err = inTurn(launches)
	}
	if err != nil {
		return nil, run.Warnings, err
	}
	base, head, err := found.runs(run, read)
	if err != nil {
		return nil, run.Warnings, err
	}
	request.Ignore = slices.Concat(request.Ignore, found.differing, found.differingLabels())
	result, err := analysis.CompareRuns(ctx, []*model.Run{base}, []*model.Run{head}, request)
	if err != nil {
		return nil, run.Warnings, err
	}
	result.Base, result.Head = found.names()
	result.Notes = append([]string{}, slices.Concat(likeness(result), found.differences(), found.notes, result.Notes)...)
	warnings := run.Warnings
	if !maps.Equal(base.Stack, head.Stack) {
		// These say that a run cannot have two versions.
		warnings = slices.DeleteFunc(warnings, func(w model.Warning) bool { return w.Line == 0 })
	}
	return result, warnings, nil
}

func whyEmpty(run *model.Run) string {
	switch {
	case len(run.Failures) > 0:
		return run.Failures[0].Reason
	case len(run.Warnings) > 0:
		return run.Warnings[0].Text
	}
	return "keep the heading that the benchmark prints"
}

// runs gives each side its tables, and the versions and choices that stand above them.
// They count only if both sides have them: otherwise they may belong to the table before.
func (s *sides) runs(whole *model.Run, read Reader) (base, head *model.Run, err error) {
	var runs, above [2]*model.Run
	for i, side := range s.of {
		run := *whole
		run.Tables, run.Failures, run.Stack = nil, nil, maps.Clone(whole.Stack)
		var lead []string
		for _, l := range side.launches {
			run.Tables, run.Failures = append(run.Tables, l.tables...), append(run.Failures, l.failures...)
			lead = append(lead, l.lead...)
		}
		if above[i], err = read([]byte(strings.Join(lead, "\n") + "\n")); err != nil {
			return nil, nil, err
		}
		runs[i] = &run
	}
	for component, version := range above[0].Stack {
		if other := above[1].Stack[component]; other != "" {
			runs[0].Stack[component], runs[1].Stack[component] = version, other
		}
	}
	runs[0].Internals, runs[1].Internals = above[0].Internals, above[1].Internals
	return runs[0], runs[1], nil
}

func (s *sides) names() (base, head string) {
	var names [2]string
	for i, side := range s.of {
		names[i] = cmp.Or(side.name, fmt.Sprintf("the output at line %d", side.launches[0].line))
	}
	switch {
	case s.of[0].name == "" && s.of[1].name == "" && names[0] == names[1]:
		return "the left table", "the right table"
	case names[0] == names[1]:
		return names[0] + " (first)", names[1] + " (second)"
	}
	return names[0], names[1]
}
