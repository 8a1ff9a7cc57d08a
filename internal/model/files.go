package model

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// SpoolSuffix turns the name of a spool's file of raw output into that of its metadata.
const SpoolSuffix = ".benchline.json"

const longestFileName = 300

// FileName makes a path fit for Metadata.File: one line of text, of which the end is kept.
func FileName(name string) string {
	runes := []rune(strings.TrimSpace(name))
	runes = slices.DeleteFunc(runes, unicode.IsControl)
	if len(runes) > longestFileName {
		return "…" + string(runes[len(runes)-longestFileName+1:])
	}
	return string(runes)
}

var (
	strayNames = []string{"readme", "license", "makefile", "notes", "manifest", "index", "thumbs", "desktop"}
	strayTypes = []string{
		".md", ".rst", ".html", ".pdf", ".png", ".jpg", ".jpeg", ".svg", ".gif", ".xlsx", ".ods", ".docx", ".ipynb",
		".sh", ".sbatch", ".slurm", ".pbs", ".py", ".c", ".yaml", ".yml", ".toml", ".wasm", ".bak", ".orig", ".swp",
	}
)

// IsStrayFile reports whether a file in a folder of results is plainly no benchmark's output.
// It goes by name alone. To skip whatever no parser knows would also hide the output of a launch that went wrong.
func IsStrayFile(name string) bool {
	name = strings.ToLower(name)
	extension := path.Ext(name)
	return slices.Contains(strayNames, strings.TrimSuffix(name, extension)) || slices.Contains(strayTypes, extension) ||
		strings.HasSuffix(name, "~") || strings.HasSuffix(name, ":zone.identifier")
}
