package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"benchline/internal/model"
	"benchline/internal/testenv"
)

// job runs commands as a CI job would: in a folder of its own, with only the variables that it is given.
type job struct {
	t   *testing.T
	dir string
	env []string
}

func newJob(t *testing.T, server *testenv.Server) job {
	j := job{t: t, dir: t.TempDir()}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME", "BENCHLINE_CACHE"} {
		if value, set := os.LookupEnv(name); set {
			j.env = append(j.env, name+"="+value)
		}
	}
	if server != nil {
		return j.with("BENCHLINE_URL="+server.URL, "BENCHLINE_TOKEN="+server.Token)
	}
	return j
}

func (j job) with(variables ...string) job {
	j.env = slices.Concat(j.env, variables)
	return j
}

func (j job) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = j.dir, j.env
	return command
}

// printed is what a command wrote, to either stream.
type printed struct {
	t    *testing.T
	text string
}

// exits runs benchline with the words of line and then more.
func (j job) exits(status int, line string, more ...string) printed {
	j.t.Helper()
	return j.finish(status, j.command(testenv.Binary(j.t), append(strings.Fields(line), more...)...))
}

func (j job) finish(status int, command *exec.Cmd) printed {
	j.t.Helper()
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		j.t.Fatalf("%.300s: %v, want exit status %d\n%s", command, err, status, output)
	}
	return printed{j.t, string(output)}
}

func (p printed) says(parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(p.text, part) {
			p.t.Errorf("missing %q in:\n%s", part, p.text)
		}
	}
}

func (j job) write(name string, content []byte) {
	j.t.Helper()
	path := filepath.Join(j.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		j.t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o755); err != nil {
		j.t.Fatal(err)
	}
}

func (j job) read(name string) printed {
	j.t.Helper()
	text, err := os.ReadFile(filepath.Join(j.dir, name))
	if err != nil {
		j.t.Fatal(err)
	}
	return printed{j.t, string(text)}
}

// launches fills a folder with six launches of osu_latency, slowed from 256 B to 4 KiB.
func (j job) launches(folder string, seed uint64, slowdown float64) {
	for i := range uint64(6) {
		j.write(fmt.Sprintf("%s/%d.txt", folder, i), testenv.OSULatency(100*seed+i, slowdown))
	}
}

func TestRealLaunchesReachTheGateOneFindingAndOneWebhook(t *testing.T) {
	script, _ := filepath.Abs("testdata/pingpong.py")
	mpirun := append(testenv.MPI(t), script)
	var deliveries atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { deliveries.Add(1) }))
	defer hook.Close()
	server := testenv.Serve(t, "--data", t.TempDir())
	online := newJob(t, server)
	offline := online.with("BENCHLINE_URL=", "BENCHLINE_TOKEN=")
	// A busy machine can double a millisecond. The slowed version takes fifty.
	online.write("rules.yaml", []byte("threshold: 400"))
	online.exits(0, "rules set rules.yaml")
	online.exits(0, "webhook add", hook.URL)
	measure := func(version, mode, work string) {
		t.Helper()
		offline.with("PINGPONG_WORK="+work).exits(0, "run -n 5 --spool spool --stack app="+version+" --label mode="+mode+" --", mpirun...).says("with Open MPI", "UCX 1.")
		online.exits(0, "upload --remove spool").says("5 uploaded")
	}

	measure("1.0", "Debug", "0.001")
	measure("1.0", "Release", "0.001")
	measure("1.1", "Debug", "0.001")
	online.exits(3, "check --head app=1.1").says("Missing from head\n  osu_latency (mode=Release)")
	measure("1.1", "Release", "0.001")
	online.exits(0, "check --head app=1.1").says("Pass: no slowdown found in 2 series")
	measure("1.2", "Debug", "0.05")
	measure("1.2", "Release", "0.05")
	online.exits(1, "check --head app=1.2").says("Regression: both series got slower", "× slower  from 8 B to 4 KiB", server.URL+"/compare?head=app%3D1.2")

	var findings []model.Finding
	testenv.Eventually(t, "a finding holds both series, and no work is left", func() bool {
		idle := isIdle(t, server)
		findings = testenv.JSON[struct{ Findings []model.Finding }](t, server.Want(t, 200, "GET /api/v1/findings", nil)).Findings
		return len(findings) > 1 || len(findings) == 1 && len(findings[0].Series) == 2 && deliveries.Load() > 0 && idle
	})
	if len(findings) != 1 || findings[0].Kind != "regression" || deliveries.Load() != 1 {
		t.Errorf("%d webhooks, and the findings %+v", deliveries.Load(), findings)
	}
}

func isIdle(t *testing.T, server *testenv.Server) bool {
	metrics := string(server.Want(t, 200, "GET /metrics", nil).Body)
	return strings.Contains(metrics, "benchline_analysis_pending 0\n") && strings.Contains(metrics, "benchline_webhooks_pending 0\n")
}
