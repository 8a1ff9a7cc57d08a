package cienv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEachSystemsVariablesAreReadAndAForkStaysOffTheMainLine(t *testing.T) {
	payload := func(trigger, text string) string {
		path := filepath.Join(t.TempDir(), "event.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return " GITHUB_EVENT_PATH=" + path + " " + trigger
	}
	event := func(headRepo string) string {
		return payload("", `{"pull_request": {"number": 7, "head": {"ref": "fix", "sha": "bbb", "repo": {"id": `+headRepo+`}}, "base": {"repo": {"id": 1}}}}`)
	}
	const comment, after = "GITHUB_REF=refs/heads/main GITHUB_EVENT_NAME=issue_comment", "GITHUB_REF=refs/heads/main GITHUB_EVENT_NAME=workflow_run"
	run := func(trigger, branch, owner, requests string) string {
		return payload(after, fmt.Sprintf(`{"workflow_run": {"event": %q, "head_branch": %q, "head_sha": "bbb", "pull_requests": [%s],
			"head_repository": {"full_name": "%s/r"}, "repository": {"full_name": "o/r"}}}`, trigger, branch, requests, owner))
	}
	const (
		github = "GITHUB_ACTIONS=true GITHUB_SERVER_URL=https://git.test GITHUB_REPOSITORY=o/r GITHUB_RUN_ID=9 GITHUB_RUN_ATTEMPT=2 GITHUB_JOB=bench RUNNER_NAME=n1 GITHUB_SHA=aaa "
		gitlab = "GITLAB_CI=true CI_JOB_ID=5 CI_JOB_URL=https://me:pw@git.test/j/5 CI_COMMIT_SHA=aaa "
		merge  = "CI_MERGE_REQUEST_IID=7 CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=fix CI_MERGE_REQUEST_PROJECT_ID=1 CI_MERGE_REQUEST_SOURCE_PROJECT_ID="
		build  = "JENKINS_URL=https://ci.test/ BUILD_TAG=jenkins-ucx-3 NODE_NAME=n1 BUILD_URL=https://ci.test/job/ucx/3/ GIT_COMMIT=aaa "
		azure  = "TF_BUILD=True BUILD_BUILDID=4 SYSTEM_JOBID=j SYSTEM_JOBATTEMPT=1 BUILD_SOURCEVERSION=aaa SYSTEM_COLLECTIONURI=https://dev.test/o/ SYSTEM_TEAMPROJECT=p "
	)
	on := func(job, link string) func(branch, commit, request string) Context {
		return func(branch, commit, request string) Context {
			return Context{Job: job, Link: link, Branch: branch, Commit: commit, PullRequest: request}
		}
	}
	hub, lab := on("github-9-2-bench-n1", "https://git.test/o/r/actions/runs/9"), on("gitlab-5", "https://git.test/j/5")
	dev := on("azure-4-j-1", "https://dev.test/o/p/_build/results?buildId=4")
	jenkins := on("jenkins-ucx-3-n1", "https://ci.test/job/ucx/3")
	warned := func(c Context, warning string) Context {
		c.Warning = warning
		return c
	}
	for _, c := range []struct {
		variables string
		want      Context
	}{
		{"CI=false HEAD=ccc", Context{}},
		{"CI=true", Context{Warning: "this CI system is not one that Benchline knows"}},
		{github + "GITHUB_REF=refs/heads/main HEAD=aaa", hub("main", "aaa", "")},
		{github + "GITHUB_REF=refs/heads/main HEAD=ccc", warned(hub("main", "aaa", ""), "the CI system names the commit aaa, but ccc is checked out")},
		{github + "GITHUB_REF=refs/heads/fix HEAD=ccc", hub("fix", "aaa", "")},
		{github + "HEAD=ccc" + payload(comment, `{"issue": {"number": 7, "pull_request": {"url": "x"}}}`), hub("pr/7", "ccc", "7")},
		{github + payload(comment, `{"issue": {"number": 7}}`), hub("main", "aaa", "")},
		{github + comment, hub("pr/unknown", "", "")},
		{github + after, hub("pr/unknown", "", "")},
		{github + run("push", "main", "o", ""), hub("main", "bbb", "")},
		{github + run("pull_request", "fix", "o", `{"number": 7}`), hub("fix", "bbb", "7")},
		{github + run("pull_request", "main", "o", ""), hub("pr/main", "bbb", "")},
		{github + run("pull_request", "main", "vendor", ""), hub("pr/vendor:main", "bbb", "")},
		{github + "GITHUB_REF=refs/pull/7/merge GITHUB_EVENT_NAME=pull_request_review" + event("1"), hub("fix", "aaa", "7")},
		{github + "GITHUB_REF=refs/heads/gh-readonly-queue/main/pr-7-abc GITHUB_EVENT_NAME=merge_group", hub("gh-readonly-queue/main/pr-7-abc", "aaa", "7")},
		{build + "GIT_BRANCH=origin/main", jenkins("main", "aaa", "")},
		{build + "GIT_BRANCH=origin/a/b", jenkins("a/b", "aaa", "")},
		{build + "BRANCH_NAME=v1 TAG_NAME=v1", jenkins("", "aaa", "")},
		{build + "BRANCH_NAME=fix GIT_COMMIT= HEAD=ccc", jenkins("fix", "ccc", "")},
		{build + "BRANCH_NAME=PR-7 CHANGE_ID=7 CHANGE_BRANCH=fix", jenkins("fix", "aaa", "7")},
		{build + "BRANCH_NAME=PR-7 CHANGE_ID=7 CHANGE_BRANCH=fix CHANGE_FORK=vendor", jenkins("pr/7", "aaa", "7")},
		{build + "GIT_BRANCH=master ghprbPullId=7 ghprbActualCommit=bbb", jenkins("pr/7", "bbb", "7")},
		{build + "GIT_BRANCH=origin/main GERRIT_CHANGE_NUMBER=7", jenkins("pr/7", "aaa", "7")},
		{build, warned(jenkins("", "aaa", ""), "Jenkins names no branch for this job")},
		{gitlab + "CI_COMMIT_BRANCH=main CI_EXTERNAL_PULL_REQUEST_IID=7", lab("pr/7", "aaa", "7")},
		{github + "GITHUB_REF=refs/heads/release/1.x", hub("release/1.x", "aaa", "")},
		{github + "GITHUB_REF=refs/tags/v1.8.1", hub("", "aaa", "")},
		{github + "GITHUB_REF=refs/pull/7/merge GITHUB_HEAD_REF=fix" + event("1"), hub("fix", "aaa", "7")},
		{github + "GITHUB_REF=refs/pull/7/merge GITHUB_HEAD_REF=main" + event("1"), hub("pr/7", "aaa", "7")},
		{github + "GITHUB_REF=refs/pull/7/merge GITHUB_HEAD_REF=fix", hub("pr/7", "aaa", "7")},
		{github + "GITHUB_REF=refs/heads/main GITHUB_HEAD_REF=develop GITHUB_EVENT_NAME=pull_request_target" + event("2"), hub("pr/7", "bbb", "7")},
		{gitlab + "CI_COMMIT_BRANCH=main", lab("main", "aaa", "")},
		{gitlab + merge + "1", lab("fix", "aaa", "7")},
		{gitlab + merge + "2", lab("pr/7", "aaa", "7")},
		{azure + "BUILD_SOURCEBRANCH=refs/heads/a/b", dev("a/b", "aaa", "")},
		{azure + "SYSTEM_PULLREQUEST_PULLREQUESTID=7 SYSTEM_PULLREQUEST_SOURCEBRANCH=refs/heads/fix", dev("fix", "aaa", "7")},
		{azure + "SYSTEM_PULLREQUEST_PULLREQUESTID=991 SYSTEM_PULLREQUEST_PULLREQUESTNUMBER=7 SYSTEM_PULLREQUEST_SOURCEBRANCH=fix SYSTEM_PULLREQUEST_ISFORK=True", dev("pr/7", "aaa", "7")},
		{
			gitlab + "SLURM_JOB_ID=42 SLURM_CLUSTER_NAME=ada SLURM_RESTART_COUNT=1 SLURM_JOB_NODELIST=n[1-2] SLURM_JOB_NUM_NODES=2 SLURM_NTASKS=8",
			Context{Job: "slurm-ada-42-1", Commit: "aaa", Link: "https://git.test/j/5", Hosts: "n[1-2]", Nodes: 2, Tasks: 8},
		},
	} {
		variables := map[string]string{}
		for entry := range strings.FieldsSeq(c.variables) {
			name, value, _ := strings.Cut(entry, "=")
			variables[name] = value
		}
		got := detect(func(name string) string { return variables[name] }, func() string { return variables["HEAD"] })
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", c.variables, diff)
		}
	}
}
