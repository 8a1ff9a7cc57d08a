package demo_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"benchline/internal/test/testenv"
)

type commandLine struct {
	t   *testing.T
	url string
}

func (c commandLine) run(args ...string) (string, error) {
	command := exec.Command(testenv.Binary(c.t), args...)
	command.Env = append(os.Environ(), "BENCHLINE_URL="+c.url, "BENCHLINE_TOKEN="+testenv.AdminToken)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c commandLine) want(text string, args ...string) string {
	c.t.Helper()
	output, err := c.run(args...)
	if err != nil || !strings.Contains(output, text) {
		c.t.Fatalf("benchline %q: %v, want %q in:\n%s", args, err, text, output)
	}
	return output
}

func (c commandLine) refuse(text string, args ...string) {
	c.t.Helper()
	if output, err := c.run(args...); err == nil || !strings.Contains(output, text) {
		c.t.Errorf("benchline %q: %v, want a refusal with %q, got:\n%s", args, err, text, output)
	}
}

func (c commandLine) triage(id string) {
	c.want(id, "finding", "list")
	c.want(id+" is expected", "finding", "triage", id, "--state", "expected", "--note", "Known\x1b[2J", "--link", "https://bugs.example.org/1")
	if listed := c.want("silence", "finding", "list"); strings.Contains(listed, id) {
		c.t.Errorf("an expected finding is listed:\n%s", listed)
	}
	c.want(`"link":"https://bugs.example.org/1"`, "finding", "list", "--all", "--system", "vm", "--format", "json")
	if shown := c.want("Known", "finding", "show", id); strings.Contains(shown, "\x1b") {
		c.t.Errorf("a note reaches the terminal as it is: %q", shown)
	}
	c.refuse("use open, acknowledged, expected or false", "finding", "triage", id, "--state", "done")
	c.refuse("there is no finding", "finding", "show", "none")
}

func (c commandLine) notes() {
	c.want("1.8.1", "notes", "import", "../../site/releasenotes/testdata/openucx.changes")
	c.want("", "notes", "add", "ompi", "v5.0.3", "One line\nand another")
	c.want("Open MPI 5.0.3\n  One line\n  and another\n", "notes", "list", "openmpi", "--full")
	c.want("", "notes", "remove", "openmpi", "5.0.3")
	if listed := c.want("1.10.0", "notes", "list"); strings.Contains(listed, "5.0.3") {
		c.t.Errorf("a removed note is listed:\n%s", listed)
	}
	c.refuse("--component", "notes", "import", "-")
}

func (c commandLine) webhooks() {
	var status atomic.Int32
	status.Store(http.StatusOK)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	defer receiver.Close()
	words := strings.Fields(c.want("whsec_", "webhook", "add", receiver.URL+"/hush"))
	id := words[len(words)-1]
	c.want("delivered", "webhook", "test", id)
	status.Store(http.StatusGone)
	c.refuse("410 Gone", "webhook", "test", id)
	if listed := c.want("410 Gone", "webhook", "list", "--format", "json"); strings.Contains(listed, "hush") || strings.Contains(listed, "whsec_") {
		c.t.Errorf("the list shows a secret:\n%s", listed)
	}
	c.want("", "webhook", "remove", id)
	c.refuse("no webhook has the id", "webhook", "remove", id)
}
