package ingest

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/ingest/internal/crashes"
	"benchline/internal/model"
)

// findFailures joins what the parsers saw (a table that stops) with what the
// launcher said (why), and blames no benchmark for the death of another launch.
func (d *draft) findFailures() {
	lines := make([]int, len(d.results))
	for i, result := range d.results {
		lines[i] = result.line
	}
	var unplaced []model.Failure
	quoted := map[int]bool{}
	// Backwards, so that a table's own message comes before a notice at the top.
	for _, crash := range slices.Backward(crashes.Find(d.text.Bytes, lines)) {
		reason := fmt.Sprintf("line %d: %s", d.text.OriginalLine(crash.Line), crash.Text)
		at := crash.Stretch
		if at < 0 && crash.Kind == crashes.Notice {
			at = len(d.results) - 1
		}
		switch {
		case quoted[at]:
		case at >= 0 && d.results[at].failure != nil && crash.Kind != crashes.NeverStarted:
			if failure := d.results[at].failure; !strings.Contains(failure.Reason, crash.Text[:min(len(crash.Text), 60)]) {
				failure.Reason = strings.TrimPrefix(failure.Reason+"; "+reason, "; ")
			}
		case at >= 0 && (crash.Kind == crashes.Died || crash.Kind == crashes.Notice):
			d.results[at].failure = failureOf(d.results[at].table, reason)
		case crash.Kind != crashes.Complaint || len(d.results) == 0:
			unplaced = append(unplaced, d.statedFailure(reason))
		}
		quoted[at] = true
	}
	run := d.run
	for _, result := range d.results {
		if failure := result.failure; failure != nil {
			if failure.Benchmark == "" {
				failure.Benchmark = run.Benchmark
			}
			run.Failures = append(run.Failures, *failure)
		}
	}
	slices.Reverse(unplaced)
	run.Failures = append(run.Failures, unplaced...)
	if run.ExitCode != 0 && len(run.Failures) == 0 {
		run.Failures = append(run.Failures, d.exitFailure())
	}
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
	return d.statedFailure(reason)
}

// lastWords returns the last line that is more than a rule.
func lastWords(text []byte) string {
	text = bytes.TrimRight(text, "-=* \t\n")
	line := text[bytes.LastIndexByte(text, '\n')+1:]
	return string(bytes.TrimSpace(line[:min(len(line), 1<<10)]))
}
