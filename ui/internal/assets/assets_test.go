package assets

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "record the hash of the bundle and its sources; `npm run build` passes it")

func TestBundleIsAsNewAsItsSources(t *testing.T) {
	root, hash := os.DirFS("../.."), sha256.New()
	for _, top := range []string{"package.json", "package-lock.json", "tsconfig.json", "src", "internal/assets/static/main.js", "internal/assets/static/main.css"} {
		err := fs.WalkDir(root, top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			content, err := fs.ReadFile(root, path)
			fmt.Fprintf(hash, "%s %d\n%s", path, len(content), content)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	current := fmt.Sprintf("%x\n", hash.Sum(nil))
	if *update {
		if err := os.WriteFile("sources.sha256", []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if recorded, err := os.ReadFile("sources.sha256"); err != nil || string(recorded) != current {
		t.Fatalf("the bundle was not built from these sources (%v); run `npm ci && npm run build` in ui", err)
	}
}
