package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"benchline/internal/test/testenv"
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

// shell runs a recipe, with benchline and the job's own bin on the path.
func (j job) shell(status int, script string) printed {
	j.t.Helper()
	j.write("bin/benchline", []byte("#!/bin/sh\nexec '"+testenv.Binary(j.t)+"' \"$@\"\n"))
	return j.finish(status, j.with("PATH="+j.dir+"/bin:"+os.Getenv("PATH")).command(testenv.Program(j.t, "bash"), "-c", script))
}
