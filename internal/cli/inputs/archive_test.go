package inputs

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(text))
	_ = packer.Close()
	return packed.String()
}

func tarOf(t *testing.T, files map[string]string) string {
	var packed bytes.Buffer
	packer := tar.NewWriter(&packed)
	for name, text := range files {
		must(t, packer.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), ModTime: time.Unix(1e9, 0)}))
		_, _ = packer.Write([]byte(text))
	}
	must(t, packer.WriteHeader(&tar.Header{Name: "latest", Typeflag: tar.TypeSymlink, Linkname: "a.txt"}))
	must(t, packer.Close())
	return packed.String()
}

func zipOf(t *testing.T, files map[string]string) string {
	var packed bytes.Buffer
	packer := zip.NewWriter(&packed)
	for name, text := range files {
		member, err := packer.Create(name)
		must(t, err)
		_, _ = member.Write([]byte(text))
	}
	must(t, packer.Close())
	return packed.String()
}

// contents gives each file as "name | text | metadata".
func contents(t *testing.T, options Options, path string) (all []string) {
	t.Helper()
	listing, err := options.List([]string{path})
	must(t, err)
	for _, file := range listing.Files {
		raw, err := file.Bytes()
		must(t, err)
		flat := file.Stated.Flat()
		line := strings.TrimPrefix(file.Name, path+"/") + " | " + string(raw) + " |"
		for _, key := range slices.Sorted(maps.Keys(flat)) {
			line += " " + key + "=" + flat[key]
		}
		all = append(all, line)
	}
	return all
}

func TestAnArchiveGivesWhatItsFolderDoes(t *testing.T) {
	files := map[string]string{
		"a.txt": "a", "a.txt.gz": gzipped("a"), "a.txt.bak": "old", "b.gz": gzipped("b"), "empty.txt": "\n", ".git/HEAD": "x", "README": "x",
		"j.out": "out", "j.err": "err", "k.o12": "out\n", "k.e12": "", "lone.err": "died", "old.zip": zipOf(t, map[string]string{"z": "z"}),
		"s/run": "", "s/run.benchline.json": `{"format": 1, "metadata": {"exit_code": "9"}}`,
		"t/rfm_job.out": "t", "t/rfm_job.sh": "export MY_TOKEN=hunter22\r\nsrun osu_bw", "t/rfm_build.out": "make",
	}
	all := map[string]string{"r.tar": tarOf(t, files), "r.tgz": gzipped(tarOf(t, files)), "r.zip": zipOf(t, files), "download": zipOf(t, files)}
	for name, text := range files {
		all["r/"+name] = text
	}
	inFolder(t, all)
	want := []string{
		"a.txt | a |", "b.gz | b |", "j.out | out\nerr |", "k.o12 | out\n |", "lone.err | died |", "old.zip/z | z |", "s/run |  | exit_code=9",
		"t/rfm_job.out | t | info.command=export MY_TOKEN=[redacted]\nsrun osu_bw",
	}
	for _, path := range []string{"r", "r.tar", "r.tgz", "r.zip", "download", "-"} {
		if diff := cmp.Diff(want, contents(t, Options{Stdin: strings.NewReader(all["r.tgz"])}, path)); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
	if diff := cmp.Diff(want, contents(t, Options{Stdin: strings.NewReader(all["r.zip"])}, "-")); diff != "" {
		t.Errorf("a zip archive on standard input: %s", diff)
	}
	if listing, _ := (Options{}).List([]string{"r"}); !cmp.Equal(listing.Strays, []string{"r/README", "r/a.txt.bak", "r/t/rfm_build.out"}) || len(listing.Empty) != 1 {
		t.Errorf("skipped %q and %q", listing.Strays, listing.Empty)
	}
}

func TestAnArchivesPathsNeverReachTheDisk(t *testing.T) {
	inFolder(t, map[string]string{"in/r.tar": tarOf(t, map[string]string{"../../up.txt": "a", "/root.txt": "b"}), "tmp/.keep": ""})
	t.Setenv("TMPDIR", "tmp")
	if diff := cmp.Diff([]string{"root.txt | b |", "up.txt | a |"}, contents(t, Options{}, "in/r.tar")); diff != "" {
		t.Error(diff)
	}
	for folder, want := range map[string]int{".": 2, "in": 1, "tmp": 1} {
		if entries, _ := os.ReadDir(folder); len(entries) != want {
			t.Errorf("%s holds %v", folder, entries)
		}
	}
}

func TestWhatIsDamagedOrTooLargeIsRefused(t *testing.T) {
	whole := map[string]string{"a": strings.Repeat("8 0.42\n", 999)}
	var huge bytes.Buffer
	must(t, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "core", Size: 5 << 30}))
	nested := zipOf(t, whole)
	for range deepestArchive {
		nested = zipOf(t, map[string]string{"in.zip": nested})
	}
	inFolder(t, map[string]string{"cut.tar": tarOf(t, whole)[:2000], "cut.zip": zipOf(t, whole)[:60], "huge.tar": huge.String(), "nested.zip": nested, "core": ""})
	for path, want := range map[string]string{"cut.tar": "cut short", "cut.zip": "cut short", "huge.tar": "4 GiB", "nested.zip": "one inside another"} {
		_, err := Options{}.List([]string{path})
		wantError(t, err, want)
	}
	must(t, os.Truncate("core", 2<<30))
	_, err := File{Name: "core"}.Bytes()
	wantError(t, err, "larger than 1 GiB")
}

func TestAJobsTwoStreamsAreOneRunUnderTheirUsualNames(t *testing.T) {
	for out, err := range map[string]string{"stdout": "stderr", "out.12": "err.12", "a.out.12": "a.err.12", "7.pbs.OU": "7.pbs.ER", "a.output": "a.error", "a.o7.1": "a.e7.1"} {
		inFolder(t, map[string]string{"r/" + out: "a\n", "r/" + err: "b"})
		if diff := cmp.Diff([]string{out + " | a\nb |"}, contents(t, Options{}, "r")); diff != "" {
			t.Error(diff)
		}
	}
}
