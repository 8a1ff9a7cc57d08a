package releasenotes

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
)

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/openucx.changes")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func versions(notes []model.ReleaseNote) string {
	var names []string
	for _, note := range notes {
		names = append(names, note.Version)
	}
	return strings.Join(names, " ")
}

func TestAChangesFileGivesANoteForEachVersionHoweverItWasSaved(t *testing.T) {
	want := []model.ReleaseNote{
		{Component: "ucx", Version: "1.10.0", Text: "- Update to ucx 1.10.0\n  * Features:\n\n  * A faster path for naïve callers\n- Refresh example.patch"},
		{Component: "ucx", Version: "1.9.0", Text: "- Update to v1.9.0 (bsc#1000001)\n  - Update to 7.7 of a nested thing"},
		{Component: "ucx", Version: "1.8.1", Text: "- Update to v1.8.1:\n  - Bug fixes"},
		{Component: "ucx", Version: "1.8.0", Text: "- Initial version (1.8.0)"},
	}
	clean := sample(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, file := range map[string]string{
		"clean": clean, "BOM": "\uFEFF" + clean, "UTF-16": utf16, "no last line end": strings.TrimSpace(clean),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"colours":         strings.ReplaceAll(clean, "- Up", "\x1b[32m- Up\x1b[m"),
		"trailing blanks": strings.ReplaceAll(clean, "\n", " \t\n"),
	} {
		book := New(storetest.Open(t))
		for range 2 {
			got, err := book.ImportChanges(t.Context(), "openucx", []byte(file))
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", name, err, diff)
			}
		}
		if listed, err := book.List(t.Context(), "UCX"); err != nil || versions(listed) != "1.8.0 1.8.1 1.9.0 1.10.0" {
			t.Errorf("%s: the list is %q, %v", name, versions(listed), err)
		}
	}
}

func TestOnlyThePackagesOwnVersionsAreAnnounced(t *testing.T) {
	for line, want := range map[string]string{
		"- Update to v1.8.1":                        "1.8.1",
		"- update to 1.8.1.":                        "1.8.1",
		"- Updated to version 1.8.1: bug fixes":     "1.8.1",
		"- Update to UCX 1.13.1 (jsc#PED-1)":        "1.13.1",
		"- Update openucx to 1.13.1":                "1.13.1",
		"- Update to new upstream release 1.2":      "1.2",
		"- Update from 1.8.0 to 1.8.1":              "1.8.1",
		"- Update to v1.10.0~rc2":                   "1.10.0~rc2",
		"- Update to v1.10.0-rc5 (bsc#1)":           "1.10.0-rc5",
		"- Update to snapshot 1.3+git44":            "1.3+git44",
		"- Update to snapshot 0~git99":              "0~git99",
		"- Update to version 20240301":              "20240301",
		"- Update to v52":                           "52",
		"- Switch to version 1.2.1 (Fate#1)":        "1.2.1",
		"- New upstream release 1.4.0":              "1.4.0",
		"- Changes in 1.7.0:":                       "1.7.0",
		"* Upgrade to 1.5.0":                        "1.5.0",
		"- Initial package for OBS (version 1.0.1)": "1.0.1",
		"- Update fix.patch to support 1.5.0":       "",
		"- Update 0001.patch":                       "",
		"- Update bundled hwloc to 2.1":             "",
		"- Update to gcc 7.1":                       "",
		"- Update for 32 bit":                       "",
		"- Update to 64-bit time":                   "",
		"- Fix build with 1.8":                      "",
		"  - Update to 1.8.1":                       "",
	} {
		if got := announced("ucx", line); got != want {
			t.Errorf("%q announces %q, want %q", line, got, want)
		}
	}
}

func TestBetweenGivesWhatAStepBrings(t *testing.T) {
	book := New(storetest.Open(t))
	for _, version := range []string{"1.8.0", "v1.8.1", "1.9.0", "1.10.0rc1", "1.10.0", "1.10.0@debug", "abcdef12"} {
		for _, component := range []string{"ucx", "ucx/extra"} {
			if err := book.Put(t.Context(), model.ReleaseNote{Component: component, Version: version, Text: "x"}); err != nil {
				t.Fatal(err)
			}
		}
	}
	for step, want := range map[string]string{
		"1.8.0 1.8.1":           "1.8.1",
		"v1.8.0 v1.10.0":        "1.8.1 1.9.0 1.10.0rc1 1.10.0",
		"1.9.0 1.8.0":           "1.8.1 1.9.0",
		"1.8.0-2.el9 1.9.0-1":   "1.8.1 1.9.0",
		"1.9.0@a 1.9.0@b":       "",
		"1.10.0@a 1.10.0@debug": "1.10.0@debug",
		"1.8.0 abcdef12":        "abcdef12",
		"1.10.0 1.11.0":         "",
	} {
		from, to, _ := strings.Cut(step, " ")
		got, err := book.Between(t.Context(), []model.VersionChange{{Component: "openucx", From: from, To: to}})
		if err != nil || got == nil || versions(got) != want {
			t.Errorf("%s: got %q, %v, want %q", step, versions(got), err, want)
		}
	}
}

func TestBadNotesAreRefusedWithTheCauseAndNothingIsStored(t *testing.T) {
	book, ctx := New(storetest.Open(t)), t.Context()
	put := func(component, version, text string) error {
		return book.Put(ctx, model.ReleaseNote{Component: component, Version: version, Text: text})
	}
	load := func(component, file string) error {
		_, err := book.ImportChanges(ctx, component, []byte(file))
		return err
	}
	for want, err := range map[string]error{
		"version is missing":   put("ucx", " ", "x"),
		"component is missing": load("", sample(t)),
		"is not a name":        put("ucx", "1\n2", "x"),
		"is empty":             put("ucx", "1.8.1", "\n \n"),
		"is not text":          put("ucx", "1.8.1", "\x00"),
		"the limit is":         load("ucx", sample(t)+"- Update to 2.0\n"+strings.Repeat("x", longestNote)),
		"not a .changes file":  load("ucx", "<html>Not found</html>"),
		"no entry announces":   load("ucx", strings.Repeat("-", 67)+"\n- Fix the build\n"),
		"has no release note":  book.Delete(ctx, "ucx", "1.8.1"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if notes, err := book.List(ctx, ""); err != nil || len(notes) != 0 {
		t.Errorf("stored: %v, %v", notes, err)
	}
}

func TestANoteIsRemovedUnderAnySpellingOfItsName(t *testing.T) {
	book, ctx := New(storetest.Open(t)), t.Context()
	if err := errors.Join(book.Put(ctx, model.ReleaseNote{Component: "OMPI", Version: "v5.0.3", Text: "x"}), book.Delete(ctx, "openmpi", "5.0.3")); err != nil {
		t.Fatal(err)
	}
}

func FuzzChanges(f *testing.F) {
	f.Add([]byte(sample(f)))
	f.Fuzz(func(t *testing.T, file []byte) {
		notes, _ := readChanges("ucx", file)
		for _, note := range notes {
			if note.Version == "" || !strings.Contains(note.Text, note.Version) {
				t.Errorf("the note %+v does not name its version", note)
			}
		}
	})
}
