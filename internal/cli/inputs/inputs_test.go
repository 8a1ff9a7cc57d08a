package inputs

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"benchline/internal/cli/spool"
	"benchline/internal/model"
)

// inFolder moves the test into a new folder that holds the files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		must(t, os.WriteFile(name, []byte(text), 0o666))
	}
}

func collect(paths []string, stdin io.Reader) ([]File, error) {
	listing, err := Options{Stdin: stdin}.List(paths)
	if err != nil {
		return nil, err
	}
	return listing.Files, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestAFolderGivesEachLaunchOnceAndNoStrays(t *testing.T) {
	inFolder(t, map[string]string{
		"r/a.txt": "", "r/deep/slurm-1.out": "", "r/README.md": "", "r/job.sh": "", "r/a.txt~": "",
		"r/.DS_Store": "", "r/._a.txt": "", "r/.git/HEAD": "", "r/__MACOSX/a.txt": "",
	})
	must(t, os.Symlink("a.txt", "r/latest"))
	must(t, os.Symlink("..", "r/deep/up"))
	listing, err := Options{}.List([]string{"r", "r/a.txt", "r/deep", "r/job.sh"})
	must(t, err)
	files, skipped := listing.Files, listing.Strays
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	if diff := cmp.Diff([][]string{{"r/a.txt", "r/deep/slurm-1.out", "r/job.sh"}, {"r/README.md", "r/a.txt~", "r/job.sh"}}, [][]string{names, skipped}); diff != "" {
		t.Error(diff)
	}
}

func TestAPathWithNothingToReadSaysWhy(t *testing.T) {
	inFolder(t, map[string]string{"empty/.keep": "", "docs/README": "", "s/a.txt": "", "s/a.txt" + spool.Suffix: `{"format`, "n/a": "", "n/a" + spool.Suffix: `{"format": 2}`})
	for path, want := range map[string]string{"empty": "is empty", "docs": "only files such as README", "gone": "no such file", "s": "is damaged", "n": "a newer one"} {
		_, err := collect([]string{path}, nil)
		wantError(t, err, want)
	}
}

func TestASpoolGivesBackBytesAndMetadataHoweverItIsNamed(t *testing.T) {
	inFolder(t, nil)
	stated := model.Metadata{Labels: map[string]string{"UCX_TLS": "self,sm"}, Launch: "x", ExitCode: 139, Time: time.Date(2026, 3, 1, 0, 0, 0, 1000, time.UTC)}
	path, err := spool.Write(".", []byte("raw\xff"), stated)
	must(t, err)
	for _, paths := range [][]string{{"."}, {path}, {path, path + spool.Suffix}} {
		files, err := collect(paths, nil)
		must(t, err)
		if raw, _ := files[0].Bytes(); len(files) != 1 || string(raw) != "raw\xff" || !files[0].Spooled || !cmp.Equal(files[0].Stated, stated) {
			t.Errorf("%v gives %+v", paths, files)
		}
	}
	must(t, spool.Remove(path))
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestGzipIsUnpackedAndItsDamageNoticed(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte("8 0.42\n"))
	must(t, packer.Close())
	inFolder(t, map[string]string{"cut.gz": packed.String()[:packed.Len()-4]})
	files, err := collect([]string{"-", "cut.gz"}, &packed)
	must(t, err)
	if raw, err := files[0].Bytes(); string(raw) != "8 0.42\n" {
		t.Errorf("got %q, %v", raw, err)
	}
	_, err = files[1].Bytes()
	wantError(t, err, "cut short")
}
