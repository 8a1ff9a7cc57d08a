package plugins

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"benchline/internal/model"
	"benchline/plugins/internal/abi"
)

// Parser reads one format. Its methods are safe for concurrent use.
type Parser struct {
	model.Parser
	// Match lists texts, one of which is in every upload that the parser can read.
	Match []string
	// Cues, if there are any, lists texts of which each line that matters to it far above its first match holds one.
	Cues []string
	// Raw says that it wants uploads as they were sent, not cleaned.
	Raw bool

	module *Module
}

// Output is what a parser found. Units are converted, points are sorted by
// size, each table has points and one headline, and lines count the parser's input.
type Output struct {
	Tables   []model.Table
	Stack    map[string]string
	Warnings []model.Warning
	Failures []model.Failure
	// FailureLines gives, for each failure, the line of the table that it ended, or 0.
	FailureLines []int
	// Needs are the warnings that hold only for a table that lacks a param.
	Needs []abi.Need
	// Rows are the first and last of each run of lines that the parser has dealt with, if it says.
	Rows [][2]int
	// NothingToMeasure is set for output that the parser knows and that has no figures, such as a server's side of a test.
	NothingToMeasure bool
	// Internals holds the libraries' choices and settings, if the text has any.
	Internals *model.Internals
	// Stderr is the start and the end of the parser's standard error.
	Stderr string
}

// Matches reports whether text holds one of the parser's Match texts.
func (p *Parser) Matches(text []byte) bool {
	return slices.ContainsFunc(p.Match, func(match string) bool { return bytes.Contains(text, []byte(match)) })
}

// Parse runs the parser on input, from a state that no other input has touched.
// The hints are "benchmark", "size", "command" and "param.KEY".
//
// A fault of the plugin is model.ErrInvalid, with the plugin's name and standard
// error. An input with too many points is model.ErrTooLarge, and a parse that
// could not start but may later is model.ErrBusy.
func (p *Parser) Parse(ctx context.Context, input []byte, hints map[string]string) (_ *Output, err error) {
	args := []string{"parse", p.Name}
	for _, key := range slices.Sorted(maps.Keys(hints)) {
		if hints[key] != "" {
			args = append(args, key+"="+hints[key])
		}
	}
	who := "the plugin " + p.Name + " (version " + p.Version + ")"
	decoder := abi.NewDecoder(p.Name, len(input), p.module.host.options.Limits.Points)
	stderr, err := p.module.run(ctx, who, args, input, decoder)
	if observe := p.module.host.options.Observe; observe != nil {
		defer func() { observe(Observation{p.Parser, input, stderr, err}) }()
	}
	if err != nil {
		return nil, err
	}
	result, err := decoder.Result()
	if err != nil {
		return nil, blame(who, err, stderr)
	}
	return &Output{
		Tables: result.Tables, Stack: result.Stack, Warnings: result.Warnings, Rows: result.Rows, Internals: result.Internals, Needs: result.Needs,
		Failures: result.Failures, FailureLines: result.FailureLines, NothingToMeasure: result.NothingToMeasure, Stderr: stderr,
	}, nil
}
