package plugins

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"benchline/internal/model"
	"benchline/plugins/internal/abi"
)

// The suffix keeps the go command from taking a scaffold's files for ours.
const templateSuffix = ".tmpl"

//go:embed scaffolds sdk/*.go
var scaffolds embed.FS

// ScaffoldOptions says what Scaffold writes.
type ScaffoldOptions struct {
	// Dir must be new or empty. Its last element names the parser.
	Dir string
	// Language is "go", "c" or "rust". The default is "go".
	Language string
}

// Scaffold writes a working parser, with its SDK, a sample and a README. It builds with no network.
func Scaffold(options ScaffoldOptions) error {
	language := cmp.Or(options.Language, "go")
	sources := map[string]string{"scaffolds/common": "", "scaffolds/" + language: ""}
	switch language {
	case "go":
		sources["sdk"] = "sdk"
	case "c", "rust":
	default:
		return model.Errorf(model.ErrInvalid, "there is no scaffold for %q; choose go, c or rust", language)
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return err
	}
	name := filepath.Base(dir)
	if err := abi.CheckParserName(name); err != nil {
		return model.Errorf(model.ErrInvalid, "%w", err)
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return model.Errorf(model.ErrConflict, "%s exists and is not an empty folder; choose another name", options.Dir)
	}
	for from, to := range sources {
		if err := copyScaffold(from, filepath.Join(dir, to), name); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*.wasm\n"), 0o666)
}

func copyScaffold(from, to, name string) error {
	return fs.WalkDir(scaffolds, from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || strings.HasSuffix(path, "_test.go") {
			return err
		}
		target := filepath.Join(to, strings.TrimSuffix(strings.TrimPrefix(path, from), templateSuffix))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o777)
		}
		content, err := scaffolds.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(target, []byte(strings.ReplaceAll(string(content), "{{name}}", name)), 0o666)
	})
}
