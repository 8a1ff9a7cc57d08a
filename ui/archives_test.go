package ui_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"benchline/internal/model"
	"benchline/internal/server"
)

func tarGz(t testing.TB, folder fs.FS) string {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	check(t, errors.Join(archive.AddFS(folder), archive.Close(), compressed.Close()))
	return packed.String()
}

func zipped(t testing.TB, folder fs.FS) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	check(t, errors.Join(archive.AddFS(folder), archive.Close()))
	return packed.String()
}

func dropArchives(f *fixture, b *tab) {
	dir := b.t.TempDir()
	check(b.t, os.WriteFile(filepath.Join(dir, "a.tar.gz"), []byte(tarGz(b.t, os.DirFS(f.folder("a", 3, 1)))), 0o600))
	check(b.t, os.WriteFile(filepath.Join(dir, "b.ZIP"), []byte(zipped(b.t, os.DirFS(f.folder("b", 2, 1)))), 0o600))
	b.open("/upload")
	b.signIn()
	b.drop(".drop", filepath.Join(dir, "a.tar.gz"), filepath.Join(dir, "b.ZIP"))
	b.shows("#preview", "a.tar.gz/logs/läuf 1.txt")
	b.do(keys("[name=stack]", "UCX 1.15.0"), click("#upload .primary"))
	b.shows("#receipts", "5 new runs stored")
	b.shows("#receipts", "2 files, such as a.tar.gz/README.md")
	if runs := f.runs(); len(runs) != 5 || runs[0].File != "b.ZIP/logs/läuf 2.txt" || runs[0].Status != model.Complete {
		b.t.Errorf("%d runs are stored, the last from %q", len(runs), runs[0].File)
	}
}

func TestAnArchiveThatCannotBeTakenWholeIsRefusedAlone(t *testing.T) {
	limits := model.DefaultLimits()
	limits.UploadBytes = 1 << 20
	f := newFixture(t, server.Options{Limits: limits})
	v := f.visitor(adminToken)
	result, many := &fstest.MapFile{Data: []byte(barrier(2))}, fstest.MapFS{}
	for i := range 2001 {
		many[fmt.Sprint(i)] = result
	}
	whole := zipped(t, fstest.MapFS{"a.txt": result})
	for want, content := range map[string]string{
		"1 MiB unpacked":       zipped(t, fstest.MapFS{"a.txt": result, "b.txt": {Data: make([]byte, 2<<20)}}),
		"in 2000 files":        zipped(t, many),
		"cut short or damaged": whole[:len(whole)-30],
		"holds no files":       zipped(t, fstest.MapFS{}),
	} {
		v.postFiles("/upload", "file:logs.zip", content, "file:alone.txt", barrier(3)).says("logs.zip refused", want, "alone.txt complete")
		v.postFiles("/upload/preview", "file:logs.zip", content).says("logs.zip", want)
	}
	if runs := f.runs(); len(runs) != 1 || !strings.HasPrefix(runs[0].File, "alone") {
		t.Errorf("%d runs are stored", len(runs))
	}
}
