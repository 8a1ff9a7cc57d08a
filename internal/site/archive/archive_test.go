package archive_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"benchline/internal/model"
	"benchline/internal/site/archive"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

var ctx = context.Background()

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want %q of the kind %q", err, words, kind)
	}
}

func backUp(t *testing.T, store *storage.Store) []byte {
	var file bytes.Buffer
	ok(t, archive.Write(ctx, store, &file))
	return file.Bytes()
}

func sampleArchive(t *testing.T) ([]byte, storetest.Site) {
	store := storetest.Open(t)
	storetest.Fill(t, store, 8)
	return backUp(t, store), storetest.MustRead(t, store)
}

func restore(file []byte, to storage.Options) error {
	_, err := archive.Restore(ctx, bytes.NewReader(file), to)
	return err
}

// restores checks that an archive gives the site, and returns it open.
func restores(t *testing.T, file []byte, to storage.Options, want storetest.Site) *storage.Store {
	t.Helper()
	ok(t, restore(file, to))
	if report, err := storage.Verify(ctx, to); err != nil || len(report.Problems) > 0 {
		t.Fatal(report.Problems, err)
	}
	store := storetest.OpenAt(t, to)
	if diff := want.Diff(storetest.MustRead(t, store)); diff != "" {
		t.Fatalf("the restored site differs:\n%.2000s", diff)
	}
	return store
}

func TestASiteMovesBetweenTheStoresInBothDirections(t *testing.T) {
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		file, site := sampleArchive(t)
		store := restores(t, file, options, site)
		ok(t, storage.RecordsOf[int](store, "transient/sessions").Put(ctx, "secret", 1))
		back := restores(t, backUp(t, store), storage.Options{Dir: t.TempDir()}, site)
		_, err := storage.RecordsOf[int](back, "transient/sessions").Get(ctx, "secret")
		fails(t, err, model.ErrNotFound, "")

		fails(t, restore(file, options), model.ErrBusy, "in use")
		ok(t, store.Close())
		fails(t, restore(file, options), model.ErrConflict, "already holds a site")
	})
}

func TestAnExportShowsOneMomentAndLetsWritesGoOn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		store := storetest.OpenAt(t, options)
		storetest.Fill(t, store, 600)
		before := storetest.MustRead(t, store)
		rewrite := func(round int) {
			runs, _, err := store.Runs(ctx, storage.RunFilter{}, storage.Page{Limit: 1000})
			ok(t, err)
			done := make(chan error)
			for i, run := range runs {
				go func() {
					if run.Job += "changed"; i%3 == 0 {
						done <- store.DeleteRun(ctx, run.ID)
					} else {
						done <- store.ReplaceRun(ctx, run)
					}
				}()
			}
			for range runs {
				ok(t, <-done)
			}
			run, raw := storetest.SampleRun("new", round)
			_, _, err = store.AddRun(ctx, run, raw)
			ok(t, errors.Join(err, storage.RecordsOf[string](store, "notes").Put(ctx, "ucx/1.16.0", "changed")))
		}
		copied, seen := storage.Options{Dir: t.TempDir()}, 0
		ok(t, storage.Import(ctx, copied, func(yield func(storage.Item, error) bool) {
			ok(t, store.Export(ctx, func(item storage.Item) error {
				if seen++; seen == 1 || seen == 100 {
					rewrite(seen)
				}
				yield(item, nil)
				return nil
			}))
		}))
		if diff := before.Diff(storetest.MustRead(t, storetest.OpenAt(t, copied))); diff != "" {
			t.Fatalf("the copy differs:\n%.2000s", diff)
		}
	})
}

func unzip(t *testing.T, file []byte) []byte {
	r, err := gzip.NewReader(bytes.NewReader(file))
	ok(t, err)
	plain, err := io.ReadAll(r)
	ok(t, err)
	return plain
}

// repack rewrites each file of an archive as edit says, as a plain tar. A nil drops it.
func repack(t *testing.T, file []byte, edit func(name string, content []byte) []byte) []byte {
	var out bytes.Buffer
	r, w := tar.NewReader(bytes.NewReader(unzip(t, file))), tar.NewWriter(&out)
	for header, err := r.Next(); err == nil; header, err = r.Next() {
		content, err := io.ReadAll(r)
		ok(t, err)
		if content = edit(header.Name, content); content != nil {
			header.Size = int64(len(content))
			ok(t, w.WriteHeader(header))
			_, err = w.Write(content)
			ok(t, err)
		}
	}
	ok(t, w.Close())
	return out.Bytes()
}

func TestNoCutOrFlippedArchivePasses(t *testing.T) {
	file, _ := sampleArchive(t)
	const uncheckedGzipHeader = 10
	for at := range len(file) {
		if at%23 != 0 && at < len(file)-24 {
			continue
		}
		if _, err := archive.Verify(ctx, bytes.NewReader(file[:at])); err == nil {
			t.Fatalf("the first %d of %d bytes passed", at, len(file))
		}
		flipped := bytes.Clone(file)
		flipped[at] ^= 1
		if _, err := archive.Verify(ctx, bytes.NewReader(flipped)); err == nil && at >= uncheckedGzipHeader && !bytes.Equal(unzip(t, flipped), unzip(t, file)) {
			t.Fatalf("a flipped byte %d passed", at)
		}
	}
}

func TestABadArchiveLeavesNoSite(t *testing.T) {
	file, site := sampleArchive(t)
	without := func(part string) []byte {
		return repack(t, file, func(name string, content []byte) []byte {
			if strings.Contains(name, part) {
				return nil
			}
			return content
		})
	}
	replaced := func(from, to string) []byte {
		return repack(t, file, func(_ string, content []byte) []byte { return bytes.ReplaceAll(content, []byte(from), []byte(to)) })
	}
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		for _, bad := range []struct {
			file  []byte
			kind  error
			words string
		}{
			{nil, model.ErrDamaged, "empty"},
			{[]byte(`{"detail":"no token"}`), model.ErrInvalid, "not a Benchline backup"},
			{replaced(`"version":1,`, `"version":2,`), model.ErrInvalid, "newer release"},
			{file[:len(file)-4], model.ErrDamaged, "cut short"},
			{slices.Concat(file, file), model.ErrDamaged, "follows its end"},
			{without("manifest"), model.ErrDamaged, "cut short"},
			{without(site.Runs[2]), model.ErrDamaged, "manifest"},
			{without(".raw"), model.ErrDamaged, "raw text"},
			{replaced("MPI_CHAR", "MPI_BYTE"), model.ErrDamaged, "manifest"},
		} {
			fails(t, restore(bad.file, options), bad.kind, bad.words)
		}
		_, err := archive.Restore(ctx, io.MultiReader(bytes.NewReader(file[:len(file)/2]), iotest.ErrReader(os.ErrPermission)), options)
		fails(t, err, os.ErrPermission, "reading the archive")
		restores(t, unzip(t, file), options, site)
	})
}

func TestNoServerOpensAKilledRestore(t *testing.T) {
	const inChild = "BENCHLINE_TEST_KILLED_RESTORE"
	if dir, url, found := strings.Cut(os.Getenv(inChild), "\n"); found {
		_ = storage.Import(ctx, storage.Options{Dir: dir, URL: url}, func(yield func(storage.Item, error) bool) {
			yield(storage.Item{Record: &storage.Record{Kind: "notes", Key: "half", Value: []byte("1")}}, nil)
			os.Exit(0)
		})
		t.Fatal("the restore did not begin")
	}
	file, site := sampleArchive(t)
	command := "-test.run=^" + t.Name() + "$"
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		child := exec.Command(os.Args[0], command)
		child.Env = append(os.Environ(), inChild+"="+options.Dir+"\n"+options.URL)
		ok(t, child.Run())
		if _, err := storage.Open(ctx, options); err == nil || !strings.Contains(err.Error(), "run `benchline restore` again") {
			t.Fatalf("opening gave %v", err)
		}
		restores(t, file, options, site)
	})
}

func TestPlainToolsCanCheckAnArchive(t *testing.T) {
	testenv.Program(t, "sha256sum")
	file, _ := sampleArchive(t)
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, "site.tar.gz"), file, 0o600))
	check := exec.Command("sh", "-c", `tar xzf site.tar.gz && tar tzf site.tar.gz | grep -v manifest.json | xargs sha256sum | sha256sum`)
	check.Dir = dir
	sum, err := check.Output()
	ok(t, err)
	manifest, err := os.ReadFile(filepath.Join(dir, "benchline-backup", "manifest.json"))
	if ok(t, err); !bytes.Contains(manifest, sum[:64]) {
		t.Errorf("%s lacks %s", manifest, sum)
	}
}

func TestSaveReplacesOnlyABackupAndOnlyWithAWholeOne(t *testing.T) {
	file, _ := sampleArchive(t)
	save := func(path string, content []byte, result error) (string, error) {
		name, _, err := archive.Save(ctx, path, func(to io.Writer) error {
			_, err := to.Write(content)
			return errors.Join(result, err)
		})
		return name, err
	}
	dir := t.TempDir()
	path, err := save(dir, file, nil)
	ok(t, err)
	_, err = save(path, file[:len(file)-1], nil)
	fails(t, err, model.ErrDamaged, "cut short")
	_, err = save(path, file[:100], model.ErrUnavailable)
	fails(t, err, model.ErrUnavailable, "")
	_, err = save(path, bytes.Repeat([]byte("<html>"), 100_000), nil)
	fails(t, err, model.ErrInvalid, "not a Benchline backup")

	entries, _ := os.ReadDir(dir)
	kept, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 || len(entries) != 1 || !bytes.Equal(kept, file) {
		t.Fatalf("the folder holds %v, and the backup is %v, %v", entries, info, err)
	}
	_, err = save(path, file, nil)
	ok(t, err)
	ok(t, os.WriteFile(path, []byte("my thesis"), 0o600))
	_, err = save(path, file, nil)
	fails(t, err, model.ErrConflict, "not a Benchline backup")
}
