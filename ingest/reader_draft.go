package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/ingest/internal/clean"
	"benchline/ingest/internal/sieve"
	"benchline/ingest/internal/versions"
	"benchline/internal/launch"
	"benchline/internal/model"
	"benchline/internal/words"
	"benchline/plugins"
)

const mostWarnings = 200

// draft is a run while its parsers' outputs are being merged.
type draft struct {
	raw    []byte
	text   clean.Text
	sieved *sieve.Text
	run    *model.Run
	log    *launch.Log

	results []result
	// claims holds the rank of the parser that has a table at each line of the original.
	claims map[int]int
	points int
	// preamble is how much of the text's start is known to hold no measurement.
	preamble int
	// rows are the runs of lines that parsers have dealt with.
	rows  [][2]int
	stack map[string]string
	// pending holds the warnings of built-in parsers that found nothing.
	pending []model.Warning
	// empty is set for output that is known and has nothing to measure.
	empty bool
	// explained is set once a warning says why nothing was read.
	explained bool
}

// result is a table, a failure or both, at a line of the cleaned text.
type result struct {
	line    int
	table   *model.Table
	failure *model.Failure
	needs   []need
	// isCustom is set for an installed parser's result.
	isCustom bool
	command  *launch.Reading
}

// need is the warning to give if a table lacks a param.
type need struct{ key, text string }

func newDraft(raw []byte, text clean.Text, stated model.Metadata) *draft {
	run := &model.Run{
		ID: model.RunID(raw, stated), Metadata: launch.Upgrade(stated), Stated: stated.Clone(), Bytes: len(raw),
		Warnings: []model.Warning{}, Tables: []model.Table{}, Failures: []model.Failure{}, Parsers: []model.Parser{},
	}
	run.System = cmp.Or(run.System, model.DefaultSystem)
	run.Labels, run.Params = model.OrEmpty(run.Labels), model.OrEmpty(run.Params)
	run.Stack, run.Info = model.OrEmpty(run.Stack), model.OrEmpty(run.Info)
	return &draft{raw: raw, text: text, sieved: sieve.New(text.Bytes), run: run}
}

func (d *draft) inputFor(parser *rankedParser) []byte {
	if parser.Raw {
		return d.raw
	}
	return d.skim(parser)
}

func (d *draft) matches(parser *rankedParser) bool {
	if parser.Raw {
		return parser.Matches(d.raw)
	}
	return slices.ContainsFunc(parser.Match, d.sieved.Contains)
}

func (d *draft) recognised() bool { return len(d.results) > 0 || d.empty }

func (d *draft) warn(line int, text string) {
	d.run.Warnings = append(d.run.Warnings, model.Warning{Line: line, Text: text})
}

// add merges a parser's output. Parsers come in falling rank, so the first claim on a line stands.
func (d *draft) add(parser *rankedParser, output *plugins.Output) {
	original := d.text.OriginalLine
	if parser.Raw {
		original = func(line int) int { return line }
	}
	lost := func(line int) bool { return line > 0 && d.claims[original(line)] > parser.rank }
	before := len(d.results)
	d.noteRows(parser, output)
	needs := make([][]need, len(output.Tables))
	for _, n := range output.Needs {
		needs[n.Table] = append(needs[n.Table], need{n.Key, n.Text})
	}
	d.results = slices.Grow(d.results, len(output.Tables))
	for i := range output.Tables {
		table := &output.Tables[i]
		if lost(table.Line) {
			continue
		}
		d.results = append(d.results, result{line: table.Line, table: table, needs: needs[i], isCustom: parser.rank > 0})
		table.Parser, table.Line = parser.Name, original(table.Line)
		if table.Launch != "" {
			table.Launch = parser.Name + ":" + table.Launch
		}
		for _, metric := range table.Metrics {
			d.points += len(metric.Points)
		}
		if parser.rank > 0 {
			if d.claims == nil {
				d.claims = map[int]int{}
			}
			d.claims[table.Line] = parser.rank
		}
	}
	for i := range output.Failures {
		if line := output.FailureLines[i]; !lost(line) {
			d.results = append(d.results, result{line: line, failure: &output.Failures[i], isCustom: parser.rank > 0})
		}
	}
	found := len(d.results) > before
	if !found && len(output.Tables) > 0 {
		return
	}
	for i, warning := range output.Warnings {
		output.Warnings[i].Line = original(warning.Line)
	}
	if output.NothingToMeasure {
		found, d.empty = true, true
	}
	if found && parser.Name == generalParser {
		d.pending = nil
	}
	if !found && parser.rank == 0 {
		d.pending = append(d.pending, output.Warnings...)
	} else {
		d.run.Warnings = append(d.run.Warnings, output.Warnings...)
	}
	d.run.Internals = d.run.Internals.With(output.Internals)
	if found || len(output.Stack) > 0 || output.Internals != nil {
		d.run.Parsers = append(d.run.Parsers, parser.Parser.Parser)
	}
	for component, version := range output.Stack {
		if component = model.CanonicalComponent(component); d.stack[component] == "" {
			d.stack = model.OrEmpty(d.stack)
			d.stack[component] = version
		}
	}
}

func (d *draft) finish() *model.Run {
	run := d.run
	run.Warnings = append(run.Warnings, d.pending...)
	d.applyTemplates(d.results)
	d.warnOfVariables()
	d.fillParams()
	d.warnOfNeeds()
	run.Tables = slices.Grow(run.Tables, len(d.results))
	for _, result := range d.results {
		if result.table != nil {
			run.Tables = append(run.Tables, *result.table)
		}
	}
	d.findEnd()
	d.findFailures()
	d.warnOfUnreadRows()
	d.findStack()
	switch tables, failures := len(run.Tables) > 0, len(run.Failures) > 0; {
	case tables && failures:
		run.Status = model.Partial
	case failures:
		run.Status = model.Failed
	case tables || d.empty:
		run.Status = model.Complete
	default:
		run.Status = model.Unparsed
		if !d.explained && len(d.pending) == 0 {
			d.warn(0, whyUnparsed(d.raw, d.text.Bytes, run.Stated))
		}
	}
	slices.SortStableFunc(run.Warnings, func(a, b model.Warning) int { return cmp.Compare(a.Line, b.Line) })
	if more := len(run.Warnings) - mostWarnings; more > 0 {
		run.Warnings = slices.Clone(run.Warnings[:mostWarnings])
		d.warn(0, fmt.Sprintf("%d more warnings are not shown", more))
	}
	return run
}

// fillParams adds the params that the text lacks: the stated ones, then the command's. What the benchmark printed stands.
func (d *draft) fillParams() {
	stated := d.run.Params
	keys := slices.Sorted(maps.Keys(stated))
	overruled := map[string]bool{}
	for _, result := range d.results {
		params := result.params()
		*params = model.OrEmpty(*params)
		for _, key := range keys {
			switch printed, ok := (*params)[key]; {
			case !ok:
				(*params)[key] = stated[key]
			case printed != stated[key] && result.table != nil && !overruled[key]:
				overruled[key] = true
				d.warn(result.table.Line, fmt.Sprintf("param.%s is stated as %s, but the text says %s, which is kept", key, stated[key], printed))
			}
		}
		if result.command != nil {
			complete(params, result.command.Entries, "param.")
		}
	}
}

func (d *draft) warnOfNeeds() {
	said := map[string]bool{}
	for _, result := range d.results {
		for _, need := range result.needs {
			if result.table.Params[need.key] == "" && !said[need.text] {
				said[need.text] = true
				d.warn(result.table.Line, need.text)
			}
		}
	}
}

// findStack completes the stated versions with those in the text. What the uploader states wins.
func (d *draft) findStack() {
	found, problems := versions.Find(d.sieved, d.log.Modules...)
	if len(d.stack) > 0 {
		found = model.OrEmpty(found)
		maps.Copy(found, d.stack)
	}
	stated := d.run.Stated.Stack
	statedMPI := ""
	for component := range stated {
		if model.IsMPI(component) {
			statedMPI = max(statedMPI, component)
		}
	}
	for _, problem := range problems {
		if stated[problem.Component] == "" && (problem.Component != versions.AnyMPI || statedMPI == "") {
			d.warn(0, problem.Text)
		}
	}
	for _, component := range slices.Sorted(maps.Keys(found)) {
		rival := component
		if stated[component] == "" && model.IsMPI(component) {
			rival = statedMPI
		}
		switch version, _, _ := strings.Cut(stated[rival], "@"); {
		case version == "":
			d.run.Stack[component] = found[component]
		case rival != component || strings.TrimPrefix(version, "v") != found[component]:
			d.warn(0, fmt.Sprintf("the text names %s %s, but %s %s is stated, which is kept; check which one ran",
				words.Component(component), found[component], words.Component(rival), stated[rival]))
		}
	}
}
