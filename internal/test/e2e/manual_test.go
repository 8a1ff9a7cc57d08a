package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"benchline/internal/test/testenv"
)

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

func readPage(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// TestTheManualsCommandsWork runs, against a server, each block that starts with
// benchline or curl. A console block must print what it shows.
func TestTheManualsCommandsWork(t *testing.T) {
	testenv.Program(t, "curl")
	for name, blocks := range map[string]int{"README.md": 2, "docs/api.md": 2, "docs/operations.md": 3} {
		j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
		if err := os.Symlink(filepath.Join(testenv.Root(t), "docs"), filepath.Join(j.dir, "docs")); err != nil {
			t.Fatal(err)
		}
		for _, block := range codeBlock.FindAllStringSubmatch(readPage(t, name), -1) {
			script := block[2]
			switch {
			case block[1] == "console":
				command, output, _ := strings.Cut(strings.TrimPrefix(script, "$ "), "\n")
				if got := j.shell(1, command).text; got != output {
					t.Errorf("%s: %s prints\n%s", name, command, got)
				}
			case strings.HasPrefix(script, "benchline serve") || !strings.HasPrefix(script, "benchline ") && !strings.HasPrefix(script, "curl "):
				continue
			case strings.Contains(script, "benchline check"):
				j.shell(1, "set -e\n"+script).says("Regression")
			default:
				j.shell(0, "set -e\n"+script)
			}
			blocks--
		}
		if blocks != 0 {
			t.Errorf("%s: the count of blocks that ran is off by %d", name, -blocks)
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(t), "docs", "*.md"))
	index := readPage(t, "README.md")
	for _, page := range append(pages, filepath.Join(testenv.Root(t), "README.md")) {
		name, _ := filepath.Rel(testenv.Root(t), page)
		if name != "README.md" && !strings.Contains(index, "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(codeBlock.ReplaceAllString(readPage(t, name), ""), -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			heading := regexp.MustCompile(`(?mi)^#+ \W*` + strings.ReplaceAll(link[2], "-", `\W+`) + `\W*$`)
			if _, err := os.Stat(filepath.Join(testenv.Root(t), target)); err != nil || link[2] != "" && !heading.MatchString(readPage(t, target)) {
				t.Errorf("%s: %s leads nowhere", name, link[0])
			}
		}
	}
}
