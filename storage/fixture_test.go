package storage_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"benchline/internal/site/archive"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// fixture names a folder's database and its backup, as a release's server wrote them.
// Never remake one: add another for a new format.
// If they fail after a change to what is derived from runs, raise backend.IndexFormat.
type fixture string

const (
	format1 fixture = "format1"
	// derived2 has derived data of format 2, and the kinds of record that came with it.
	derived2 fixture = "derived2"
)

func (f fixture) archive(t *testing.T) []byte { return readFile(t, "testdata/"+string(f)+".tar.gz") }

func unzipped(t *testing.T, file []byte) []byte {
	r, err := gzip.NewReader(bytes.NewReader(file))
	ok(t, err)
	plain, err := io.ReadAll(r)
	ok(t, err)
	return plain
}

func (f fixture) folder(t *testing.T) storage.Options {
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, "benchline.db"), unzipped(t, readFile(t, "testdata/"+string(f)+".db.gz")), 0o600))
	return storage.Options{Dir: dir}
}

func archiveFiles(t *testing.T, file []byte) map[string][]byte {
	files := map[string][]byte{}
	r := tar.NewReader(bytes.NewReader(unzipped(t, file)))
	for header, err := r.Next(); err == nil; header, err = r.Next() {
		files[header.Name], err = io.ReadAll(r)
		ok(t, err)
	}
	return files
}

// holds reports whether a JSON value has all that an older one had. It may have gained fields.
func holds(now, then any) bool {
	switch then := then.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key, value := range then {
			if !holds(now[key], value) {
				return false
			}
		}
		return true
	case []any:
		now, _ := now.([]any)
		return slices.EqualFunc(now, then, holds)
	}
	return now == then
}

func TestFormatOneIsReadWhole(t *testing.T) {
	format1.isReadWhole(t, storage.Report{Runs: 34, Findings: 1, Records: 9, Modules: 1})
}

func TestDerivedFormatTwoIsReadWhole(t *testing.T) {
	derived2.isReadWhole(t, storage.Report{Runs: 58, Findings: 2, Records: 14})
}

func (f fixture) isReadWhole(t *testing.T, report storage.Report) {
	folder := f.folder(t)
	equal(t, "report", verifies(t, folder), report)
	store := storetest.OpenAt(t, folder)
	var backup bytes.Buffer
	ok(t, archive.Write(ctx, store, &backup))
	written := archiveFiles(t, backup.Bytes())
	for name, then := range archiveFiles(t, f.archive(t)) {
		if strings.Count(name, "/") == 1 || bytes.Equal(written[name], then) {
			continue // The header and the manifest differ by the time.
		}
		var older, newer any
		if json.Unmarshal(then, &older) != nil || json.Unmarshal(written[name], &newer) != nil || !holds(newer, older) {
			t.Errorf("%s was\n%.2000s\nand is\n%.2000s", name, then, written[name])
		}
	}
	site := storetest.MustRead(t, store)
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		ok(t, errorOf(archive.Restore(ctx, bytes.NewReader(f.archive(t)), options)))
		isSite(t, options, site)
	})
}

func (f fixture) serves(t *testing.T, answers map[string]string) {
	server := testenv.Serve(t, "--data", f.folder(t).Dir)
	for path, want := range answers {
		if got := server.Want(t, http.StatusOK, "GET /api/v1/"+path, nil).Body; !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s lacks %s: %.1000s", path, want, got)
		}
	}
}

func TestAServerStillUnderstandsTheRecordsOfFormatOne(t *testing.T) {
	format1.serves(t, map[string]string{
		"compare?base=ucx=1.15.0&head=ucx=1.16.0&system=vm": `"verdict":"regression"`,
		"findings/8a9fd0c712c3":                             "A warm-up cost.",
		"notes?component=ucx":                               "Protocols v2",
		"plugins":                                           `"name":"hello"`,
		"rules":                                             "threshold: 5",
		"tokens":                                            `"name":"nightly"`,
		"webhooks":                                          `"name":"example"`,
	})
}

func TestAServerStillUnderstandsTheRecordsThatCameWithDerivedFormatTwo(t *testing.T) {
	derived2.serves(t, map[string]string{
		"compare?base=ucx=1.15.0&head=ucx=1.16.0&system=vm": `"setting":"UCX_SYSV_FIFO_SIZE"`,
		"findings/8a9fd0c712c3":                             `"confirmed":true`,
		"findings/a34b7fffce60":                             "Node n4 is slow",
		"series?system=assumed":                             `"curves":20`,
		"series/efc8185c26a5bf0de7bd/trend":                 `"total_launches":1,`,
		"webhooks":                                          `"reopened"`,
	})
}

// TestFormatOneIsReadWhole shows that what is rebuilt equals what a restore derives.
func TestDerivedDataOfFormatOneIsRebuiltOnOpening(t *testing.T) {
	folder := format1.folder(t)
	derivedFormat := func() (format int64) {
		sample{path: filepath.Join(folder.Dir, "benchline.db")}.edit(t, "meta", func(b *bbolt.Bucket) error {
			format = codec.NewReader(b.Get([]byte("index-format"))).Int()
			return nil
		})
		return format
	}
	equal(t, "the fixture's derived format", derivedFormat(), 1)
	ok(t, storetest.OpenAt(t, folder).Close())
	equal(t, "the derived format", derivedFormat(), backend.IndexFormat)
	verifies(t, folder)
}
