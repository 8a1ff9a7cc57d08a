package storage_test

import (
	"bytes"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/storage"
	"benchline/storage/internal/codec"
)

const pageBytes = 4096

var damageRounds = flag.Int("damage-rounds", 200, "how many damaged files to try")

// sample is a closed folder, with its file's bytes and what it holds.
type sample struct {
	storage.Options
	path string
	file []byte
	site storetest.Site
}

func newSample(t *testing.T, runs int) sample {
	s := sample{Options: storage.Options{Dir: t.TempDir()}}
	store := storetest.OpenAt(t, s.Options)
	storetest.Fill(t, store, runs)
	s.site, s.path = storetest.MustRead(t, store), filepath.Join(s.Dir, "benchline.db")
	ok(t, store.Close())
	// Compaction leaves few unused pages, so most damage lands on something.
	ok(t, errorOf(storage.Compact(ctx, storage.CompactOptions{Options: s.Options})))
	s.file = readFile(t, s.path)
	return s
}

func readFile(t *testing.T, path string) []byte {
	file, err := os.ReadFile(path)
	ok(t, err)
	return file
}

func (s sample) write(t *testing.T, file []byte) { ok(t, os.WriteFile(s.path, file, 0o600)) }

// edit changes a bucket behind the store's back.
func (s sample) edit(t *testing.T, bucket string, change func(*bbolt.Bucket) error) {
	db, err := bbolt.Open(s.path, 0o600, nil)
	ok(t, err)
	ok(t, errors.Join(db.Update(func(tx *bbolt.Tx) error { return change(tx.Bucket([]byte(bucket))) }), db.Close()))
}

func (s sample) setVersion(t *testing.T, key string, version int64) {
	s.edit(t, "meta", func(b *bbolt.Bucket) error {
		return b.Put([]byte(key), codec.Seal([]byte(key), codec.AppendInts(nil, version)))
	})
}

func (s sample) isWhole(t *testing.T) {
	t.Helper()
	verifies(t, s.Options)
	isSite(t, s.Options, s.site)
}

func isSite(t *testing.T, options storage.Options, want storetest.Site) {
	t.Helper()
	store := storetest.OpenAt(t, options)
	if diff := want.Diff(storetest.MustRead(t, store)); diff != "" {
		t.Fatalf("the site differs:\n%.2000s", diff)
	}
	ok(t, store.Close())
}

func TestARuinedFileIsRefusedAndLeftAlone(t *testing.T) {
	s := newSample(t, 20)
	zeroed := func(from, to int) []byte { return slices.Concat(s.file[:from], make([]byte, to-from), s.file[to:]) }
	for words, file := range map[string][]byte{
		"is empty":               {},
		"cut short":              s.file[:len(s.file)/2],
		"cut short: it has 4096": s.file[:pageBytes],
		"no header":              zeroed(0, len(s.file)),
		"is not a database":      []byte("# OSU MPI Latency Test\n"),
		"one of its two":         zeroed(0, pageBytes),
		"last write may be lost": zeroed(pageBytes, 2*pageBytes),
		"overwritten":            zeroed(2*pageBytes, len(s.file)),
	} {
		s.write(t, file)
		fails(t, errorOf(storage.Open(ctx, s.Options)), model.ErrDamaged, s.path, words, "benchline restore")
		fails(t, errorOf(storage.Compact(ctx, storage.CompactOptions{Options: s.Options})), model.ErrDamaged)
		if report, err := storage.Verify(ctx, s.Options); err != nil || report.Lost == 0 || !bytes.Equal(readFile(t, s.path), file) {
			t.Errorf("%s: verify gave %+v and %v, or the file was changed", words, report, err)
		}
	}
	ok(t, os.Remove(s.path))
	fails(t, errorOf(storage.Open(ctx, s.Options)), model.ErrDamaged, "is gone", "benchline restore")
	s.write(t, s.file)
	ok(t, os.Remove(filepath.Join(s.Dir, "benchline.format")))
	s.isWhole(t)
}

// spoil flips a bit, most often in the table at the head of a page, or zeroes or misplaces a page.
func spoil(random *rand.Rand, sound []byte) []byte {
	file, pages := bytes.Clone(sound), len(sound)/pageBytes
	page := file[random.IntN(pages)*pageBytes:][:pageBytes]
	switch kind := random.IntN(10); kind {
	case 0:
		clear(page)
	case 1:
		copy(page, sound[random.IntN(pages)*pageBytes:])
	default:
		page[random.IntN([]int{16, 64, 512, pageBytes}[kind%4])] ^= 1 << random.IntN(8)
	}
	return file
}

func TestDamageNeverGivesAWrongAnswer(t *testing.T) {
	s, random := newSample(t, 40), rand.New(rand.NewPCG(3, 4))
	noticed := 0
	for round := range *damageRounds {
		// A large file's leaves are not checked on opening, so every read has to notice for itself.
		storage.TreatFilesAsLarge(t, round%2 == 0)
		s.write(t, spoil(random, s.file))
		report, err := storage.Verify(ctx, s.Options)
		ok(t, err)
		var site storetest.Site
		store, err := storage.Open(ctx, s.Options)
		if err == nil {
			site, err = storetest.Read(ctx, store)
			run, raw := storetest.SampleRun("system-0", 1000)
			_, _, writeErr := store.AddRun(ctx, run, raw)
			ok(t, store.Close())
			if err == nil {
				if diff := s.site.Diff(site); diff != "" {
					t.Fatalf("round %d: the site differs without an error, though verify says %q:\n%.1000s", round, report.Problems, diff)
				}
				err = writeErr
			}
		}
		if err != nil {
			noticed++
			fails(t, err, model.ErrDamaged, "`benchline ")
			if report.Lost+report.Stale == 0 {
				t.Fatalf("round %d: verify missed this: %v", round, err)
			}
		}
	}
	if noticed < *damageRounds/3 {
		t.Errorf("only %d rounds hit anything", noticed)
	}
}

func TestVerifyNoticesAndCompactRepairsEachIndex(t *testing.T) {
	s := newSample(t, 20)
	for _, bucket := range strings.Fields("ids lists curves failures contexts series series-order systems stacks finding-order") {
		s.edit(t, bucket, func(b *bbolt.Bucket) error {
			key, _ := b.Cursor().First()
			return b.Delete(key)
		})
		if report, err := storage.Verify(ctx, s.Options); err != nil || report.Lost != 0 || report.Stale != 1 || !strings.Contains(report.Problems[0], bucket) {
			t.Fatalf("%s: got %+v, %v", bucket, report, err)
		}
		ok(t, errorOf(storage.Compact(ctx, storage.CompactOptions{Options: s.Options})))
		s.isWhole(t)
	}
}

func TestSalvageKeepsEveryOtherRunAndTheOldFile(t *testing.T) {
	s := newSample(t, 20)
	s.edit(t, "raw", func(b *bbolt.Bucket) error {
		key, value := b.Cursor().Last()
		return b.Put(key, append([]byte{1}, value[1:]...))
	})
	damaged := readFile(t, s.path)
	fails(t, errorOf(storage.Open(ctx, s.Options)), model.ErrDamaged, "--salvage")
	fails(t, errorOf(storage.Compact(ctx, storage.CompactOptions{Options: s.Options})), model.ErrDamaged, "--salvage")
	done, err := storage.Compact(ctx, storage.CompactOptions{Options: s.Options, Salvage: true})
	ok(t, err)
	equal(t, "the kept file", readFile(t, done.Kept), damaged)
	equal(t, "runs", verifies(t, s.Options).Runs, 19)
	kept := storetest.MustRead(t, storetest.OpenAt(t, s.Options))
	for name, item := range s.site.Items {
		if got, found := kept.Items[name]; found {
			equal(t, name, got, item)
		} else if !strings.Contains(strings.Join(done.Salvaged.Problems, "\n"), name) {
			t.Errorf("%s was left out without a word", name)
		}
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	s := newSample(t, 3)
	refused := func() {
		before := readFile(t, s.path)
		for _, err := range []error{
			errorOf(storage.Open(ctx, s.Options)), errorOf(storage.Verify(ctx, s.Options)),
			errorOf(storage.Compact(ctx, storage.CompactOptions{Options: s.Options, Salvage: true})),
		} {
			fails(t, err, model.ErrInvalid, "format 2", "newer release")
		}
		equal(t, "file", readFile(t, s.path), before)
	}
	s.setVersion(t, "format", 2)
	refused()
	s.write(t, []byte("a later kind of file"))
	ok(t, os.WriteFile(filepath.Join(s.Dir, "benchline.format"), []byte("2\n"), 0o600))
	refused()
}

func TestAnotherReleasesIndexesAreRebuiltOnOpening(t *testing.T) {
	s := newSample(t, 20)
	s.setVersion(t, "index-format", 99)
	s.edit(t, "curves", func(b *bbolt.Bucket) error { return b.Put([]byte("another"), []byte("layout")) })
	s.isWhole(t)
	verifies(t, s.Options)
}

func TestASecondOpenerIsToldAtOnce(t *testing.T) {
	options := storage.Options{Dir: filepath.Join(t.TempDir(), "new", "folder"), MustExist: true}
	fails(t, errorOf(storage.Open(ctx, options)), model.ErrNotFound, "--data")
	fails(t, errorOf(os.Stat(options.Dir)), os.ErrNotExist)
	options.MustExist = false
	storetest.OpenAt(t, options)
	fails(t, errorOf(storage.Open(ctx, storage.Options{Dir: filepath.Join(options.Dir, "benchline.db")})), model.ErrInvalid, "is a file")
	fails(t, errorOf(storage.Open(ctx, options)), model.ErrBusy, "in use")
	fails(t, errorOf(storage.Verify(ctx, options)), model.ErrBusy, "in use")
	fails(t, errorOf(storage.Compact(ctx, storage.CompactOptions{Options: options})), model.ErrBusy, "in use")
}

func TestAFileRemovedWhileOpenStopsUploadsAndCanStillBeSaved(t *testing.T) {
	s := newSample(t, 5)
	store := storetest.OpenAt(t, s.Options)
	ok(t, os.Remove(s.path))
	run, raw := storetest.SampleRun("vm", 0)
	_, _, err := store.AddRun(ctx, run, raw)
	fails(t, err, model.ErrDamaged, "benchline backup")
	fails(t, store.Ping(ctx), model.ErrDamaged)
	equal(t, "differences", s.site.Diff(storetest.MustRead(t, store)), "")
}

func TestAFileEmptiedWhileOpenNeitherCrashesNorHangs(t *testing.T) {
	for _, size := range []int{0, 4 << 20} {
		s := newSample(t, 5)
		store := storetest.OpenAt(t, s.Options)
		s.write(t, make([]byte, size))
		for range 2 {
			fails(t, errorOf(store.Systems(ctx)), model.ErrDamaged, "cut short or overwritten")
			fails(t, store.DeleteRun(ctx, s.site.Runs[0]), model.ErrDamaged, "cut short or overwritten")
		}
	}
}

func TestALeafWithAWrongHeadIsNeverTrusted(t *testing.T) {
	storage.TreatFilesAsLarge(t, true)
	s := newSample(t, 100)
	for start := 2 * pageBytes; start < len(s.file); start += pageBytes {
		const flags, count, overflow, leaf = 8, 10, 12, 2
		for _, field := range []int{count, overflow} {
			file := bytes.Clone(s.file)
			if file[start+field]--; file[start+flags] != leaf {
				continue
			}
			s.write(t, file)
			store, err := storage.Open(ctx, s.Options)
			if err == nil {
				var site storetest.Site
				if site, err = storetest.Read(ctx, store); err == nil && s.site.Diff(site) != "" {
					t.Fatalf("page %d gave another site without an error", start/pageBytes)
				}
				ok(t, store.Close())
			}
			if err != nil {
				fails(t, err, model.ErrDamaged)
			}
		}
	}
}

func TestCompactGivesSpaceBack(t *testing.T) {
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		store := storetest.OpenAt(t, options)
		storetest.Fill(t, store, 20)
		run, _ := storetest.SampleRun("vm", 0)
		raw := noise(4 << 20)
		add(t, store, run, raw)
		addSample(t, store, "vm", 1)
		ok(t, store.DeleteRun(ctx, run.ID))
		site := storetest.MustRead(t, store)
		ok(t, store.Close())
		done, err := storage.Compact(ctx, storage.CompactOptions{Options: options})
		if err != nil || done.Before-done.After < int64(len(raw)) || done.Salvaged != nil {
			t.Fatalf("got %+v, %v", done, err)
		}
		verifies(t, options)
		isSite(t, options, site)
	})
}
