package cienv

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"strconv"
	"strings"
)

type githubRepository struct {
	ID       int64
	FullName string `json:"full_name"`
}

// isFork takes a repository that the event does not name for a fork, which is the safe guess.
func (r githubRepository) isFork(of githubRepository) bool { return r == githubRepository{} || r != of }

type githubRequest struct {
	Number     int
	Head, Base struct {
		Ref, SHA string
		Repo     githubRepository
	}
}

// githubRun is the run whose end started a workflow_run job.
type githubRun struct {
	Event          string
	Branch         string           `json:"head_branch"`
	Commit         string           `json:"head_sha"`
	HeadRepository githubRepository `json:"head_repository"`
	Repository     githubRepository
	// Requests is empty for a fork's.
	Requests []githubRequest `json:"pull_requests"`
}

type githubEvent struct {
	Request githubRequest `json:"pull_request"`
	Issue   struct {
		Number  int
		Request *struct{} `json:"pull_request"`
	}
	Run githubRun `json:"workflow_run"`
}

var (
	requestRef  = regexp.MustCompile(`^refs/pull/(\d+)/`)
	queueBranch = regexp.MustCompile(`^gh-readonly-queue/.+/pr-(\d+)-`)
)

func github(getenv func(string) string, checkedOut func() string) Context {
	ref, source, trigger := getenv("GITHUB_REF"), getenv("GITHUB_HEAD_REF"), getenv("GITHUB_EVENT_NAME")
	c := Context{
		// The cells of a matrix share GITHUB_JOB, but not a runner at one moment.
		Job:    jobName("github", getenv("GITHUB_RUN_ID"), getenv("GITHUB_RUN_ATTEMPT"), getenv("GITHUB_JOB"), getenv("RUNNER_NAME")),
		Branch: branchOf(ref), Commit: getenv("GITHUB_SHA"),
		Link: link(getenv("GITHUB_SERVER_URL"), "/"+getenv("GITHUB_REPOSITORY")+"/actions/runs/"+getenv("GITHUB_RUN_ID")),
	}
	var event githubEvent
	if text, err := os.ReadFile(getenv("GITHUB_EVENT_PATH")); err == nil {
		_ = json.Unmarshal(text, &event) // what is missing keeps the job off the main line
	}
	switch request := event.Request; {
	case source != "" || request.Number != 0:
		c.PullRequest = cmp.Or(number(request.Number), submatch(requestRef, ref))
		c.Branch = requestBranch(cmp.Or(source, request.Head.Ref), c.PullRequest, request.Head.Repo.isFork(request.Base.Repo))
		if trigger == "pull_request_target" {
			// There, GITHUB_SHA is the target's commit, the same for every push.
			c.Commit = request.Head.SHA
		}
	// These two get the default branch's ref and commit, whatever they are about.
	case trigger == "issue_comment" && (event.Issue.Request != nil || event.Issue.Number == 0):
		c.PullRequest, c.Commit = number(event.Issue.Number), checkedOut()
		c.Branch = requestBranch("unknown", c.PullRequest, true)
	case trigger == "workflow_run":
		c.Branch, c.PullRequest = event.Run.revision()
		c.Commit = event.Run.Commit
	}
	c.PullRequest = cmp.Or(c.PullRequest, submatch(queueBranch, c.Branch))
	return c
}

func (r githubRun) revision() (branch, request string) {
	fork := r.HeadRepository.isFork(r.Repository)
	switch {
	case fork:
		// The requests listed, if any, are those into the fork.
		owner, _, _ := strings.Cut(r.HeadRepository.FullName, "/")
		return requestBranch(cmp.Or(strings.Trim(owner+":"+r.Branch, ":"), "unknown"), "", true), ""
	case !strings.HasPrefix(r.Event, "pull_request"):
		return r.Branch, ""
	case len(r.Requests) > 0:
		request = number(r.Requests[0].Number)
	}
	return requestBranch(r.Branch, request, false), request
}

func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
