package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

// newToken makes a token for reading and uploading.
func newToken(t *testing.T, server *testenv.Server, name string) testenv.Endpoint {
	t.Helper()
	return testenv.Endpoint{URL: server.URL, Token: regexp.MustCompile(`bl_\w+`).FindString(newJob(t, server).exits(0, "token create "+name).text)}
}

func storeFlags(where storage.Options) []string {
	return []string{"--data", where.Dir, "--db", where.URL}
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
