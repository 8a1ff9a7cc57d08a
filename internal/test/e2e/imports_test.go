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

// layers is the table of docs/architecture.md: what each folder may import beside itself.
// The longest folder that holds a package decides.
var layers = map[string]string{
	"internal/model":   "",
	"internal/lineage": "internal/model internal/launch",
	"internal/launch":  "internal/model",
	"internal/tuning":  "internal/model",
	"internal/unpack":  "internal/model",
	"internal/words":   "internal/model",
	"internal/report":  core,
	"analysis":         core,
	"analysis/report":  core + " internal/report",
	"internal/paste":   core + " analysis",
	"storage":          core,
	"plugins":          core,
	"plugins/sdk":      "",
	"plugins/parsers":  "plugins/sdk",
	"plugins/examples": "plugins/sdk",
	"ingest":           core + " plugins storage",
	"internal/site":    engine,
	"api":              engine + " internal/site",
	"api/client":       "internal/model",
	"ui":               engine + " internal/site",
	"internal/server":  engine + " internal/site api ui",
	"internal/cli":     core + " analysis internal/report internal/paste plugins ingest api/client",
	"cmd":              engine + " internal/site internal/server internal/cli api/client",
	"internal/test":    core + " storage",
}

const (
	core   = "internal/model internal/lineage internal/launch internal/tuning internal/unpack internal/words"
	engine = core + " analysis internal/report internal/paste storage plugins ingest"
)

func layerOf(path string) (layer string) {
	for folder := range layers {
		if isUnder(path, folder) && len(folder) > len(layer) {
			layer = folder
		}
	}
	return layer
}

func mayImport(from, to string) bool {
	return layerOf(from) == layerOf(to) || slices.Contains(strings.Fields(layers[layerOf(from)]), layerOf(to))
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
		if layerOf(from) == "" {
			t.Errorf("%s has no place in the layers", from)
		}
		for _, imported := range packages[1:] {
			to, ours := strings.CutPrefix(imported, "benchline/")
			if ours && !mayImport(from, to) || strings.Contains(imported, "labstack/echo") && !isUnder(from, "api", "ui") {
				t.Errorf("%s may not import %s", from, imported)
			}
		}
	}
}
