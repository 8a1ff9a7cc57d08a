package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/testenv"
	"benchline/storage"
)

// program prepares a benchline command that talks to the endpoint.
func program(t *testing.T, at testenv.Endpoint, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), testenv.Binary(t), args...)
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), "BENCHLINE_URL="+at.URL, "BENCHLINE_TOKEN="+at.Token, "BENCHLINE_DB=", "GITHUB_STEP_SUMMARY=")
	return command
}

// wantExit runs benchline, checks its exit status, and returns its two streams.
func wantExit(t *testing.T, status int, at testenv.Endpoint, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	command := program(t, at, args...)
	command.Stdout, command.Stderr = &out, &errs
	if err := command.Run(); command.ProcessState.ExitCode() != status {
		t.Fatalf("benchline %s: %v, want exit status %d\n%s%s", strings.Join(args, " "), err, status, &out, &errs)
	}
	return out.String(), errs.String()
}

func storeFlags(where storage.Options, more ...string) []string {
	return append(more, "--data", where.Dir, "--db", where.URL)
}

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func allRuns(t *testing.T, at testenv.Endpoint) []model.Run {
	t.Helper()
	var runs []model.Run
	for cursor := ""; ; {
		page := testenv.JSON[struct {
			Runs []model.Run
			Next string
		}](t, at.Want(t, 200, "GET /api/v1/runs?limit=1000&cursor="+cursor, nil))
		if runs, cursor = append(runs, page.Runs...), page.Next; cursor == "" {
			return runs
		}
	}
}

func allFindings(t *testing.T, at testenv.Endpoint) []model.Finding {
	t.Helper()
	return testenv.JSON[struct{ Findings []model.Finding }](t, at.Want(t, 200, "GET /api/v1/findings", nil)).Findings
}

// uploadSlowdown sends ten launches each of two versions, the second slower, to the endpoints in turn.
func uploadSlowdown(t *testing.T, system string, endpoints ...testenv.Endpoint) {
	t.Helper()
	for i := range 20 {
		line := fmt.Sprintf("POST /api/v1/runs?system=%s&stack.ucx=1.%d.0", system, 15+i/10)
		endpoints[i%len(endpoints)].Want(t, 201, line, testenv.OSULatency(uint64(i), float64(1+i/10)))
	}
}
