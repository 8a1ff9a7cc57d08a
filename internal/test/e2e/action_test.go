package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"benchline/internal/test/testenv"
)

const actionFolder = "packaging/github-action"

// actionlint reads only workflows, so the action's steps are linted as those of a reusable one.
func TestTheActionPassesActionlintAndShellcheck(t *testing.T) {
	actionlint, shellcheck, j := testenv.Program(t, "actionlint"), testenv.Program(t, "shellcheck"), newJob(t, nil)
	var action struct {
		Inputs map[string]any
		Runs   struct{ Steps []any }
	}
	if err := yaml.Unmarshal([]byte(readPage(t, actionFolder+"/action.yml")), &action); err != nil || len(action.Runs.Steps) == 0 {
		t.Fatalf("the action has no steps: %v", err)
	}
	type object = map[string]any
	for name := range action.Inputs {
		action.Inputs[name] = object{"type": "string"}
	}
	workflow, _ := yaml.Marshal(object{
		"on":   object{"workflow_call": object{"inputs": action.Inputs}},
		"jobs": object{"action": object{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	})
	j.write("action.yml", workflow)
	j.finish(0, j.command(actionlint, "action.yml"))
	scripts, _ := filepath.Glob(filepath.Join(testenv.Root(t), actionFolder, "*.sh"))
	j.finish(0, j.command(shellcheck, scripts...))
}

func (j job) actionStep(status int, script string, variables ...string) printed {
	j.t.Helper()
	return j.with(variables...).shell(status, "bash '"+filepath.Join(testenv.Root(j.t), actionFolder, script)+"'")
}

func TestTheActionMeasuresAPushAndGatesAPullRequest(t *testing.T) {
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j = j.with("GITHUB_ACTIONS=true", "RUNNER_TEMP="+j.dir, "GITHUB_OUTPUT=outputs", "INPUT_CHECK=auto", "INPUT_SYSTEM=my lab", "INPUT_RUN=./osu_latency", "INPUT_RUN_FLAGS=-n 6\n--label a=*")
	j.write("osu_latency", []byte("#!/bin/sh\nfile=$(ls results/* | head -n 1) && cat $file && rm $file\n"))
	j.launches("results", 1, 1)
	j.actionStep(0, "gate.sh", "FIRST_EVENT=push", "GITHUB_REF=refs/heads/main", "GITHUB_SHA=aaa")

	request := j.with("FIRST_EVENT=pull_request", "GITHUB_REF=refs/pull/7/merge", "GITHUB_HEAD_REF=fix")
	j.launches("results", 2, 2)
	request.actionStep(1, "gate.sh", "GITHUB_SHA=bbb").says("Regression", "a=*")
	j.read("outputs").says("verdict=regression\nreport=")
	request.actionStep(3, "gate.sh", "GITHUB_SHA=ccc", "INPUT_RUN=").says("Inconclusive")
	request.actionStep(2, "gate.sh", "GITHUB_SHA=bbb", "INPUT_RUN=", "BENCHLINE_TOKEN=").says("needs a token")
}

func TestTheActionEditsItsOwnCommentAlone(t *testing.T) {
	testenv.Program(t, "curl")
	testenv.Program(t, "jq")
	type comment struct {
		ID   int    `json:"id"`
		Body string `json:"body"`
	}
	var mutex sync.Mutex
	comments := make([]comment, 100)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /repos/o/r/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		_ = json.NewEncoder(w).Encode(comments[100*(page-1) : min(100*page, len(comments))])
	})
	routes.HandleFunc("POST /repos/o/r/issues/7/comments", func(_ http.ResponseWriter, r *http.Request) {
		comments = append(comments, comment{ID: len(comments)})
		_ = json.NewDecoder(r.Body).Decode(&comments[len(comments)-1])
	})
	routes.HandleFunc("PATCH /repos/o/r/issues/comments/{id}", func(_ http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		_ = json.NewDecoder(r.Body).Decode(&comments[id])
	})
	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	defer github.Close()

	j := newJob(t, nil).with("GITHUB_API_URL="+github.URL, "GITHUB_REPOSITORY=o/r", "GITHUB_TOKEN=right", "PULL_REQUEST=7", "REPORT=report.md")
	for _, step := range [][2]string{{"a -->", "first"}, {"b", "other"}, {"a -->", `"second"`}} {
		j.write("report.md", []byte(step[1]))
		j.actionStep(0, "comment.sh", "COMMENT_KEY="+step[0])
	}
	j.actionStep(0, "comment.sh", "COMMENT_KEY=b", "GITHUB_TOKEN=wrong").says("::warning::No comment")
	mutex.Lock()
	defer mutex.Unlock()
	if want := []comment{{100, "<!-- benchline a%20--%3E -->\n\"second\""}, {101, "<!-- benchline b -->\nother"}}; !slices.Equal(comments[100:], want) {
		t.Errorf("the comments are %+v", comments[100:])
	}
}

func TestAJobThatMayNotBeOfTheMainLineIsKeptOffItOrWarned(t *testing.T) {
	server, git := testenv.Serve(t, "--data", t.TempDir()), testenv.Program(t, "git")
	j := newJob(t, server)
	j.finish(0, j.command(git, "init", "-q"))
	j.finish(0, j.command(git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-q", "--allow-empty", "-m", "first"))
	commit := strings.TrimSpace(j.finish(0, j.command(git, "rev-parse", "HEAD")).text)
	j.write("log", testenv.OSULatency(1, 1))
	j.write("event", []byte(`{"issue": {"number": 7, "pull_request": {}}}`))
	github := j.with("GITHUB_ACTIONS=true", "GITHUB_REF=refs/heads/main", "GITHUB_SHA=aaa")
	comment := github.with("GITHUB_EVENT_NAME=issue_comment", "GITHUB_EVENT_PATH="+filepath.Join(j.dir, "event"))

	const warning = "will join the main line"
	comment.exits(0, "upload log")
	if run := allRuns(t, server.Endpoint)[0]; run.Branch != "pr/7" || run.Commit != commit {
		t.Errorf("a comment's run is of %s at %s", run.Branch, run.Commit)
	}
	for _, line := range []string{"upload log", "run -n 1 -- cat log"} {
		github.exits(0, line).says(warning, commit[:12]+" is checked out")
		j.with("CI=true").exits(0, line).says(warning, "--branch")
	}
	for _, quiet := range []printed{
		j.exits(0, "upload log"), comment.exits(0, "upload log"), github.exits(0, "upload --branch main log"), github.with("GITHUB_SHA="+commit).exits(0, "upload log"),
	} {
		if strings.Contains(quiet.text, warning) {
			t.Errorf("a needless warning: %s", quiet.text)
		}
	}

	if err := os.RemoveAll(filepath.Join(j.dir, ".git")); err != nil {
		t.Fatal(err)
	}
	comment.exits(3, "check --head ucx=1.0").says("branch=pr/7")
}
