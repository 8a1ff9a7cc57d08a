// Package cienv reads where a command is running from the variables of Slurm,
// GitHub Actions, GitLab CI, Azure Pipelines and Jenkins.
package cienv

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"benchline/internal/model"
)

// Context is what a scheduler and a CI system say of the present job. What they do not say is empty.
type Context struct {
	// Job names the allocation. A retry is another job.
	Job string
	// Branch is empty for a tag, since releases belong to the main line.
	Branch, Commit, PullRequest, Link string
	// Hosts is Slurm's list of nodes, as in "node[01-04]".
	Hosts string
	// Slots counts the tasks of each, as in "4,2(x3)".
	Slots string
	// Nodes and Tasks are the size of Slurm's allocation.
	Nodes, Tasks int
	// Warning says why a job that seems to be of the main line may not be.
	Warning string
}

// Detect reads the variables through getenv, and in a CI job may ask git what is checked out.
func Detect(getenv func(string) string) Context {
	return detect(getenv, func() string {
		if commit := headCommit(""); commit != "" {
			return commit
		}
		return headCommit(getenv("GITHUB_WORKSPACE"))
	})
}

func detect(getenv func(string) string, checkedOut func() string) Context {
	var c Context
	switch {
	case getenv("GITHUB_ACTIONS") == "true":
		c = github(getenv, checkedOut)
	case getenv("GITLAB_CI") == "true":
		c = gitlab(getenv)
	case strings.EqualFold(getenv("TF_BUILD"), "true"):
		c = azure(getenv)
	case getenv("JENKINS_URL") != "" || strings.HasPrefix(getenv("BUILD_TAG"), "jenkins-"):
		c = jenkins(getenv, checkedOut)
	case inOtherCI(getenv):
		c.Warning = "this CI system is not one that Benchline knows"
	}
	c.Warning = cmp.Or(c.Warning, c.disagreement(checkedOut))
	// One CI job may submit many batch jobs, and those are what share nodes.
	if id := cmp.Or(getenv("SLURM_JOB_ID"), getenv("SLURM_JOBID")); id != "" {
		c.Job = jobName("slurm", getenv("SLURM_CLUSTER_NAME"), id, getenv("SLURM_RESTART_COUNT"))
		c.Hosts = cmp.Or(getenv("SLURM_JOB_NODELIST"), getenv("SLURM_NODELIST"))
		c.Slots = getenv("SLURM_TASKS_PER_NODE")
		c.Nodes, _ = strconv.Atoi(cmp.Or(getenv("SLURM_JOB_NUM_NODES"), getenv("SLURM_NNODES")))
		c.Tasks, _ = strconv.Atoi(cmp.Or(getenv("SLURM_NTASKS"), getenv("SLURM_NPROCS")))
	}
	return c
}

// Revision is the part that stays the same when a CI job is retried.
func (c Context) Revision() model.Metadata {
	m := model.Metadata{Branch: c.Branch, Commit: c.Commit}
	if c.PullRequest != "" {
		m.Info = map[string]string{"pull_request": c.PullRequest}
	}
	return m
}

// IsRequest reports whether the job is a pull request's, even one whose number is not known.
func (c Context) IsRequest() bool {
	return c.PullRequest != "" || strings.HasPrefix(c.Branch, requestPrefix)
}

func gitlab(getenv func(string) string) Context {
	c := Context{
		Job: jobName("gitlab", getenv("CI_JOB_ID")), Link: link(getenv("CI_JOB_URL"), ""),
		Branch: getenv("CI_COMMIT_BRANCH"), Commit: getenv("CI_COMMIT_SHA"), PullRequest: getenv("CI_MERGE_REQUEST_IID"),
	}
	if c.PullRequest != "" {
		fork := getenv("CI_MERGE_REQUEST_SOURCE_PROJECT_ID") != getenv("CI_MERGE_REQUEST_PROJECT_ID")
		c.Branch = requestBranch(getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"), c.PullRequest, fork)
	} else if id := getenv("CI_EXTERNAL_PULL_REQUEST_IID"); id != "" {
		c.PullRequest, c.Branch = id, requestBranch(c.Branch, id, false)
	}
	return c
}

func azure(getenv func(string) string) Context {
	c := Context{
		Job:    jobName("azure", getenv("BUILD_BUILDID"), getenv("SYSTEM_JOBID"), getenv("SYSTEM_JOBATTEMPT")),
		Branch: branchOf(getenv("BUILD_SOURCEBRANCH")), Commit: getenv("BUILD_SOURCEVERSION"),
		Link: link(getenv("SYSTEM_COLLECTIONURI"), "/"+url.PathEscape(getenv("SYSTEM_TEAMPROJECT"))+"/_build/results?buildId="+getenv("BUILD_BUILDID")),
		// For a GitHub repository, the id is not the number that people see.
		PullRequest: cmp.Or(getenv("SYSTEM_PULLREQUEST_PULLREQUESTNUMBER"), getenv("SYSTEM_PULLREQUEST_PULLREQUESTID")),
	}
	if c.PullRequest != "" {
		c.Branch = requestBranch(branchOf(getenv("SYSTEM_PULLREQUEST_SOURCEBRANCH")), c.PullRequest, strings.EqualFold(getenv("SYSTEM_PULLREQUEST_ISFORK"), "true"))
	}
	return c
}

const requestPrefix = "pr/"

// requestBranch keeps a fork's "main" off the main line, and two forks' "patch-1" apart.
func requestBranch(source, number string, fork bool) string {
	if fork || (model.MainLine{}).Has(source) {
		return requestPrefix + cmp.Or(number, source)
	}
	return source
}

func branchOf(ref string) string {
	if strings.HasPrefix(ref, "refs/tags/") {
		return ""
	}
	return strings.TrimPrefix(ref, "refs/heads/")
}

func jobName(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), "-")
}

func link(root, rest string) string {
	address, err := url.Parse(root)
	if err != nil || address.Host == "" {
		return ""
	}
	address.User = nil
	return strings.TrimRight(address.String(), "/") + rest
}
