package cienv

import (
	"cmp"
	"strings"
)

// jenkins reads the variables of multibranch pipelines and of the Git plugin,
// and those of the plugins that build GitHub's, GitLab's and Gerrit's changes.
func jenkins(getenv func(string) string, checkedOut func() string) Context {
	c := Context{Link: link(getenv("BUILD_URL"), ""), Commit: getenv("GIT_COMMIT")}
	if c.Commit == "" { // A scripted pipeline has none.
		c.Commit = checkedOut()
	}
	if tag := getenv("BUILD_TAG"); tag != "" {
		c.Job = jobName(tag, getenv("NODE_NAME"))
	}
	var source string
	fork := true
	switch {
	case getenv("CHANGE_ID") != "":
		c.PullRequest, source, fork = getenv("CHANGE_ID"), getenv("CHANGE_BRANCH"), getenv("CHANGE_FORK") != ""
	case getenv("ghprbPullId") != "":
		c.PullRequest, c.Commit = getenv("ghprbPullId"), cmp.Or(getenv("ghprbActualCommit"), c.Commit)
	case getenv("gitlabMergeRequestIid") != "":
		c.PullRequest = getenv("gitlabMergeRequestIid")
	case getenv("GERRIT_CHANGE_NUMBER") != "" && getenv("GERRIT_EVENT_TYPE") != "change-merged":
		c.PullRequest = getenv("GERRIT_CHANGE_NUMBER")
	case getenv("TAG_NAME") != "":
		return c
	case getenv("BRANCH_NAME") != "":
		c.Branch = getenv("BRANCH_NAME")
		return c
	case getenv("GIT_BRANCH") != "":
		c.Branch = branchOf(strings.TrimPrefix(strings.TrimPrefix(getenv("GIT_BRANCH"), "refs/remotes/"), "origin/"))
		return c
	default:
		c.Warning = "Jenkins names no branch for this job"
		return c
	}
	c.Branch = requestBranch(source, c.PullRequest, fork)
	return c
}
