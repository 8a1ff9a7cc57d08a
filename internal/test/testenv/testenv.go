// Package testenv finds the real programs that tests run: the benchline binary
// and the tools that a machine may lack.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Need skips the test unless ok. With BENCHLINE_TEST_ALL=1 it fails the test
// instead, so that CI cannot pass by skipping.
func Need(t testing.TB, ok bool, what string) {
	t.Helper()
	switch {
	case ok:
	case os.Getenv("BENCHLINE_TEST_ALL") == "1":
		t.Fatalf("BENCHLINE_TEST_ALL=1, but this machine lacks %s", what)
	default:
		t.Skipf("this machine lacks %s", what)
	}
}

// Program returns the path of a program that the test needs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Need(t, err == nil, name)
	return path
}

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatalf("finding the module's folder: %v", err)
	}
	return root
}

// The folder is noted before any test can leave it.
var startDir, _ = os.Getwd()

var moduleRoot = sync.OnceValues(func() (string, error) {
	command := exec.Command("go", "env", "GOMOD")
	command.Dir = startDir
	path, err := command.Output()
	return filepath.Dir(strings.TrimSpace(string(path))), err
})

var built struct {
	sync.Mutex
	path string
}

// Binary returns the path of the benchline program: $BENCHLINE_TEST_BINARY, or
// else one built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("BENCHLINE_TEST_BINARY"); path != "" {
		return path
	}
	built.Lock()
	defer built.Unlock()
	if built.path == "" {
		path := filepath.Join(Root(t), "bin", "test", "benchline")
		build := exec.Command("go", "build", "-o", path, "./cmd/benchline")
		build.Dir = Root(t)
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("building benchline: %v\n%s", err, output)
		}
		built.path = path
	}
	return built.path
}
