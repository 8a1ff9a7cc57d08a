package ingest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"benchline/ingest/internal/crashes"
	"benchline/internal/model"
)

const (
	// mostHeadingLines is the length of the longest heading that a paste repeats.
	mostHeadingLines = 8
	mostUnplaced     = 1000
)

// findFailures joins what the parsers saw (a table that stops) with what the
// launcher said (why), and blames no benchmark for the death of another launch.
func (d *draft) findFailures() {
	unplaced := d.placeCrashes()
	run := d.run
	if run.ExitCode != 0 && len(unplaced) == 0 {
		unplaced = d.placeExitStatus()
	}
	for i, result := range d.results {
		switch failure := result.failure; {
		case failure == nil:
		case failure.Unreadable && d.isRepeatedHeading(i):
			d.warn(d.text.OriginalLine(result.line), "a heading is passed over, as it comes again before its table: "+failure.Reason)
		default:
			failure.Benchmark, failure.Line = cmp.Or(failure.Benchmark, run.Benchmark), d.text.OriginalLine(result.line)
			if failure.Unreadable && !strings.Contains(failure.Reason, "; ") {
				failure.Reason += "; send the whole output, with its standard error and exit status"
			}
			run.Failures = append(run.Failures, *failure)
		}
	}
	run.Failures = append(run.Failures, unplaced...)
}

// placeCrashes gives each crash message to the result that it ended, and returns those that ended none.
func (d *draft) placeCrashes() []model.Failure {
	var unplaced []result
	lines := make([]int, len(d.results))
	for i, result := range d.results {
		lines[i] = result.line
	}
	commands := d.hostLines()
	for _, command := range d.log.Commands() {
		commands = append(commands, command.Line)
	}
	slices.Sort(commands)
	quoted := map[int]bool{}
	// Backwards, so that a table's own message comes before a notice at the top.
	for _, crash := range slices.Backward(crashes.Find(d.sieved, lines, commands)) {
		reason := fmt.Sprintf("line %d: %s", d.text.OriginalLine(crash.Line), crash.Text)
		at := crash.Stretch
		if at < 0 && crash.Kind == crashes.Notice {
			at = len(d.results) - 1
		}
		switch {
		case crash.IsOfShell && at >= 0 && !d.results[at].isCustom && d.log.RunsAnother(d.results[at].line, crash.Line):
			d.warn(d.text.OriginalLine(crash.Line), "this is about a later command, so it does not count against the benchmark: "+crash.Text)
			continue
		case crash.Kind == crashes.NeverStarted:
			if len(unplaced) < mostUnplaced {
				unplaced = append(unplaced, result{line: crash.Line, failure: new(d.statedFailure(reason))})
			}
			continue
		case quoted[at]:
		case at >= 0 && d.results[at].failure != nil:
			addEvidence(d.results[at].failure, crash.Text, reason)
		case at >= 0 && (crash.Kind == crashes.Died || crash.Kind == crashes.Notice):
			d.results[at].failure = failureOf(d.results[at].table, reason)
		case crash.Kind != crashes.Complaint || len(d.results) == 0 && len(unplaced) == 0:
			unplaced = append(unplaced, result{line: crash.Line, failure: new(d.statedFailure(reason))})
		case at >= 0:
			d.warn(d.text.OriginalLine(crash.Line), "launches can survive this error, so it is no failure, but the table above may stop early; send the exit status: "+crash.Text)
		}
		quoted[at] = true
	}
	slices.Reverse(unplaced)
	for _, r := range unplaced {
		r.failure.Line = d.text.OriginalLine(r.line)
	}
	return d.withCommands(unplaced)
}

// addEvidence turns text that stops into a failure.
func addEvidence(failure *model.Failure, message, reason string) {
	if !strings.Contains(failure.Reason, message[:min(len(message), 60)]) {
		failure.Reason = strings.TrimPrefix(failure.Reason+"; "+reason, "; ")
	}
	failure.Unreadable = false
}

// placeExitStatus makes a non-zero exit status a failure, unless one is known: of the table that stopped last, if any did.
func (d *draft) placeExitStatus() []model.Failure {
	if slices.ContainsFunc(d.results, func(r result) bool { return r.failure != nil && !r.failure.Unreadable }) {
		return nil
	}
	for i, result := range slices.Backward(d.results) {
		if result.failure != nil && !d.isRepeatedHeading(i) {
			reason := fmt.Sprintf("exit status %d", d.run.ExitCode)
			addEvidence(result.failure, reason, reason)
			return nil
		}
	}
	return []model.Failure{d.exitFailure()}
}

// isRepeatedHeading reports whether a result is a heading without rows, just above the same benchmark's table.
func (d *draft) isRepeatedHeading(i int) bool {
	this := d.results[i]
	if i+1 == len(d.results) || i > 0 && d.results[i-1].line == this.line {
		return false
	}
	next := d.results[i+1]
	return next.table != nil && next.table.Benchmark == this.failure.Benchmark && next.line-this.line <= mostHeadingLines
}

func failureOf(table *model.Table, reason string) *model.Failure {
	return &model.Failure{Benchmark: table.Benchmark, Params: maps.Clone(table.Params), Labels: table.Labels, Hosts: table.Hosts, Reason: reason}
}

// statedFailure is a failure of whichever benchmark the uploader named.
func (d *draft) statedFailure(reason string) model.Failure {
	return model.Failure{Benchmark: d.run.Benchmark, Params: maps.Clone(d.run.Params), Reason: reason}
}

func (d *draft) exitFailure() model.Failure {
	run := d.run
	reason := fmt.Sprintf("exit status %d", run.ExitCode)
	if len(run.Tables) == 0 {
		if line := lastWords(d.text.Bytes); line != "" {
			reason += fmt.Sprintf("; the output ends with %.200q", line)
		}
	}
	for _, table := range slices.Backward(run.Tables) {
		if run.Benchmark == "" || run.Benchmark == table.Benchmark {
			return *failureOf(&table, reason)
		}
	}
	return d.withCommands([]result{{line: math.MaxInt, failure: new(d.statedFailure(reason))}})[0]
}

// lastWords returns the last line that is more than a rule.
func lastWords(text []byte) string {
	text = bytes.TrimRight(text, "-=* \t\n")
	line := text[bytes.LastIndexByte(text, '\n')+1:]
	return string(bytes.TrimSpace(line[:min(len(line), 1<<10)]))
}
