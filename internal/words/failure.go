package words

import "benchline/internal/model"

// Failure ends a sentence about a benchmark, and calls it failed only on evidence.
func Failure(failure model.Failure) string {
	if failure.Unreadable {
		return "cannot be read in full: " + failure.Reason
	}
	return "failed: " + failure.Reason
}
