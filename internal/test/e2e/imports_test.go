package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"benchline/internal/test/testenv"
)

func isUnder(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

// mayImport is the table of docs/architecture.md.
func mayImport(from, to string) bool {
	switch {
	case isUnder(to, "plugins/parsers"):
		return isUnder(from, "plugins/parsers") // parsers reach the product as wasm alone
	case isUnder(from, "internal/model", "plugins/sdk"):
		return false
	case isUnder(from, "plugins/parsers"):
		return isUnder(to, "plugins/sdk")
	case isUnder(from, "plugins"):
		return isUnder(to, "internal/model", "plugins")
	case isUnder(from, "storage"):
		return isUnder(to, "internal/model", "storage")
	case isUnder(from, "analysis"):
		return isUnder(to, "internal/model", "analysis")
	case isUnder(from, "ingest"):
		return isUnder(to, "internal/model", "plugins", "storage", "ingest")
	case isUnder(from, "api/client"):
		return isUnder(to, "internal/model")
	case isUnder(to, "internal/testenv", "internal/storetest"):
		return isUnder(from, "internal/storetest")
	case to == "api" || isUnder(to, "ui"):
		return from == "internal/server" || isUnder(from, to) || isUnder(from, "ui") && to != "api"
	}
	return true
}

func TestImportsPointOneWay(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = testenv.Root(t)
	output, err := list.Output()
	if err != nil || !strings.Contains(string(output), "benchline/storage ") {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(output)) {
		packages := strings.Fields(line)
		from := strings.TrimPrefix(packages[0], "benchline/")
		for _, imported := range packages[1:] {
			to, ours := strings.CutPrefix(imported, "benchline/")
			if ours && !mayImport(from, to) || strings.Contains(imported, "labstack/echo") && !isUnder(from, "api", "ui") {
				t.Errorf("%s may not import %s", from, imported)
			}
		}
	}
}
