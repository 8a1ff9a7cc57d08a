// Package source ties the committed built-in module to the files it was built from.
package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Package is the main package of the built-in module.
const Package = "benchline/plugins/parsers"

// StampFile lies beside the module and holds its Stamp.
const StampFile = "parsers.sum"

// Go returns a go command for WebAssembly that the user's settings do not change.
func Go(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "go", args...)
	command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false", "GOWASM=", "GOEXPERIMENT=", "GOWORK=off")
	command.Stderr = os.Stderr
	return command
}

// Stamp hashes a module, and those of our files that are compiled into it. It
// does not depend on tests, on the machine or on the version of Go.
func Stamp(ctx context.Context, wasm []byte) (string, error) {
	const format = `{{if not .Standard}}{{range .GoFiles}}{{$.ImportPath}}/{{.}}{{"\t"}}{{$.Dir}}{{"\n"}}{{end}}{{end}}`
	listing, err := Go(ctx, "list", "-deps", "-f", format, Package).Output()
	if err != nil {
		return "", fmt.Errorf("list the sources of %s: %w", Package, err)
	}
	sources := sha256.New()
	for _, line := range slices.Sorted(strings.Lines(string(listing))) {
		name, dir, found := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if !found {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, filepath.Base(name)))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(sources, "%s %x\n", name, sha256.Sum256(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))))
	}
	return fmt.Sprintf("sources %x\nmodule %x\n", sources.Sum(nil), sha256.Sum256(wasm)), nil
}
