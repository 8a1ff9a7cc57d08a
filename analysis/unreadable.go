package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

const mostUnreadableNotes = 3

// pickUnreadable keeps head's, unless the answer is too brief for notes.
func (q *question) pickUnreadable(all []model.RunFailure) {
	if q.brief {
		return
	}
	for _, failure := range all {
		if q.head.Picks(lineage.SightingOfFailure(failure)) {
			q.failures.unreadable = append(q.failures.unreadable, failure)
		}
	}
}

// explainUnreadable says which of head's output could not be read, and what to do.
// It changes no verdict: what head lacks because of it is missing like anything else.
func (q *question) explainUnreadable(result *model.Comparison) {
	var notes []string
	for _, failure := range slices.Backward(q.failures.unreadable) {
		for i := range result.Missing {
			cell := &result.Missing[i]
			if cell.Run == "" && failure.Benchmark != "" && q.ignored.concerns(failure, &model.Series{System: cell.System, Benchmark: cell.Benchmark, Params: cell.Params, Labels: cell.Labels}) {
				cell.Run, cell.Reason = q.runID(failure.Run), cmp.Or(cell.Reason, failure.Reason)
			}
		}
		note := fmt.Sprintf("Some of head's output of %s cannot be read, which is no failure: %s.", cmp.Or(failure.Benchmark, "a launch"), failure.Reason)
		if len(notes) < mostUnreadableNotes && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	result.Notes = append(result.Notes, notes...)
}
