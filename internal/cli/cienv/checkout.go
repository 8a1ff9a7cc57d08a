package cienv

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"benchline/internal/model"
)

// otherCI holds variables that CI systems set: CI by convention, and the others in those that do not follow it.
var otherCI = []string{"CI", "TEAMCITY_VERSION", "bamboo_buildKey", "CODEBUILD_BUILD_ID", "GO_PIPELINE_NAME", "HUDSON_URL"}

func inOtherCI(getenv func(string) string) bool {
	return slices.ContainsFunc(otherCI, func(name string) bool {
		return !slices.Contains([]string{"", "0", "false"}, strings.ToLower(getenv(name)))
	})
}

// disagreement looks at the checkout only where runs would join the main line.
func (c Context) disagreement(checkedOut func() string) string {
	if c.Commit == "" || !(model.MainLine{}).Has(c.Branch) {
		return ""
	}
	if commit := checkedOut(); commit != "" && !strings.HasPrefix(commit, c.Commit) {
		return fmt.Sprintf("the CI system names the commit %.12s, but %.12s is checked out", c.Commit, commit)
	}
	return ""
}

// headCommit returns the commit that is checked out in the folder, or "" if git does not know.
func headCommit(folder string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	commit, err := exec.CommandContext(ctx, "git", "-C", folder, "rev-parse", "--verify", "HEAD").Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(commit))
}
