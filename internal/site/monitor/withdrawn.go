package monitor

import (
	"strings"

	"benchline/internal/model"
)

// IsWithdrawn reports whether a finding was resolved with no recovery: the runs no longer show it.
func IsWithdrawn(finding *model.Finding) bool {
	return finding.State == model.Resolved && wasWithdrawn(finding)
}

// doubted turns the verbs of a title into what seemed to be so.
var doubted = strings.NewReplacer(
	" is ", " seemed ", " fails ", " seemed to fail ", " misses ", " seemed to miss ",
	" has become ", " seemed to become ", " has sent nothing ", " seemed to send nothing ",
)

// CurrentTitle is a finding's title, which a withdrawn one no longer asserts.
func CurrentTitle(finding *model.Finding) string {
	if !IsWithdrawn(finding) {
		return finding.Title
	}
	// What follows a colon is a failure's own words.
	claim, reason, found := strings.Cut(finding.Title, ": ")
	if found {
		reason = ": " + reason
	}
	return "Withdrawn: " + doubted.Replace(claim) + reason
}
