package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"benchline/internal/model"
)

const allreduceToParse = "# OSU MPI Allreduce Latency Test v5.9\n# Size  Avg Latency(us)\n4  1.50\n8192  12.25\n"

func runParse(t *testing.T, stdin string, args ...string) (status exitStatus, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	root := rootCommand()
	root.SetArgs(append([]string{"parse"}, args...))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&errs)
	return execute(t.Context(), root), out.String(), errs.String()
}

func TestParsePrintsALineForEachFileWhateverItsStatus(t *testing.T) {
	unknown := filepath.Join(t.TempDir(), "unknown.txt")
	if err := os.WriteFile(unknown, []byte("hello\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	status, stdout, stderr := runParse(t, allreduceToParse, "--format", "json", "--param", "ranks=64", unknown, "-")
	lines := strings.Split(strings.TrimSpace(stdout), "\n")
	if status != exitError || len(lines) != 2 || !strings.Contains(lines[0], `"tables":[]`) || !strings.Contains(stderr, "unknown.txt: no parser") {
		t.Fatalf("status %d\n%s%s", status, stdout, stderr)
	}
	var run model.Run
	if err := json.Unmarshal([]byte(lines[1]), &run); err != nil || run.Status != model.Complete || run.Tables[0].Params["ranks"] != "64" {
		t.Errorf("got %s, %v", lines[1], err)
	}
}

func TestParseWritesTablesForPeopleAndWarningsApart(t *testing.T) {
	status, stdout, stderr := runParse(t, allreduceToParse, "-")
	const want = `-: complete, 1 table

osu_allreduce datatype=MPI_FLOAT, line 1
  message size  latency (us)
           4 B           1.5
         8 KiB         12.25
`
	if status != 0 || stdout != want || !strings.HasPrefix(stderr, "-:1: the text does not state the ranks") {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
}

func TestParseRefusesBadFlagsByName(t *testing.T) {
	for flag, value := range map[string]string{"--format": "yaml", "--param": "ranks", "--size": "big", "--plugin": "absent.wasm"} {
		if status, stdout, stderr := runParse(t, allreduceToParse, flag, value, "-"); status != exitError || stdout != "" || !strings.Contains(stderr, value) {
			t.Errorf("%s %s: status %d\n%s%s", flag, value, status, stdout, stderr)
		}
	}
}
