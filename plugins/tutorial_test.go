package plugins

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"benchline/internal/test/testenv"
)

var codeBlock = regexp.MustCompile("(?s)(?:Save this as `([^`]+)`:\n\n)?```(\\w+)\n(.*?)```")

// shell runs commands as someone would who has only the binary: in an empty folder, with no network.
type shell struct {
	dir string
	env []string
}

func needBinary(t *testing.T) {
	if testing.Short() {
		t.Skip("this runs only other processes")
	}
}

func newShell(t *testing.T, env ...string) shell {
	needBinary(t)
	bin := t.TempDir()
	must(t, os.Symlink(testenv.Binary(t), filepath.Join(bin, "benchline")))
	path := "PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH")
	env = append(env, path, "GOPROXY=off", "BENCHLINE_CACHE="+sharedCache)
	// Under CI, uploads would take their branch from its variables.
	env = append(env, "GITHUB_ACTIONS=", "GITLAB_CI=", "TF_BUILD=", "SLURM_JOB_ID=", "SLURM_JOBID=")
	return shell{t.TempDir(), append(os.Environ(), env...)}
}

func (s shell) write(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

// run follows a transcript. Each line after a command must start a line of its output, in order, up to any "…".
func (s shell) run(t *testing.T, transcript string) {
	t.Helper()
	for _, step := range strings.Split("\n"+transcript, "\n$ ")[1:] {
		line, want, _ := strings.Cut(step, "\n")
		command := exec.CommandContext(t.Context(), "sh", "-c", line)
		command.Dir, command.Env = s.dir, s.env
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("$ %s\n%s%v", line, output, err)
		}
		rest := "\n" + string(output)
		for wanted := range strings.Lines(want) {
			wanted, _, _ = strings.Cut(strings.TrimRight(wanted, "\n"), "…")
			found := wanted == ""
			if !found {
				_, rest, found = strings.Cut(rest, "\n"+wanted)
			}
			if !found {
				t.Fatalf("$ %s\n%slacks the line\n%s", line, output, wanted)
			}
		}
	}
}

func serve(t *testing.T, flags ...string) *testenv.Server {
	needBinary(t)
	t.Setenv("BENCHLINE_CACHE", sharedCache)
	return testenv.Serve(t, append(flags, "--data", t.TempDir())...)
}

func serverShell(t *testing.T) shell {
	server := serve(t)
	return newShell(t, "BENCHLINE_URL="+server.URL, "BENCHLINE_TOKEN="+server.Token)
}

func TestTheTutorialLeadsFromRawTextToAVerdict(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "plugins.md"))
	must(t, err)
	sh := serverShell(t)
	ran := ""
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		switch file, language, content := block[1], block[2], block[3]; {
		case file != "":
			sh.write(t, file, content)
		case language == "console":
			sh.run(t, content)
			ran += content
		}
	}
	if !strings.Contains(ran, "$ benchline check") {
		t.Errorf("the tutorial did not reach a verdict:\n%s", ran)
	}
}
