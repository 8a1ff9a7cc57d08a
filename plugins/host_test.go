package plugins

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"benchline/internal/model"
	"benchline/plugins/internal/sandbox"
	"benchline/plugins/internal/wasmtest"
)

var onePoint = wasmtest.Printing("one", wasmtest.Table+"point|t|8|0.5\n").Wasm()

func TestAModuleDescribesItsParsers(t *testing.T) {
	wasm := wasmtest.Plugin{Describe: "parser|1|a|1.0|extra\nmatch|A\\tB \nmatch|C\nnovelty|x\nparser|1|b|2\nmatch|D\ninput|raw"}.Wasm()
	module, err := newHost(t, Options{}).Load(t.Context(), wasm)
	must(t, err)
	var got string
	for _, p := range module.Parsers() {
		got += fmt.Sprintf("%s %s %q %v %v;", p.Name, p.Version, p.Match, p.Raw, p.Matches([]byte("xCx")))
		if want := fmt.Sprintf("%x", sha256.Sum256(wasm)); p.Module != want || module.SHA256() != want {
			t.Errorf("the module's hash is %s, want %s", p.Module, want)
		}
	}
	if want := `a 1.0 ["A\tB " "C"] false true;b 2 ["D"] true false;`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheInterpreterReadsWhatTheCompilerReads(t *testing.T) {
	interpreting := newHost(t, Options{})
	interpreting.portable = true
	want := mustParse(t, builtinOSU(t, newHost(t, Options{})), osuTable())
	if diff := cmp.Diff(want, mustParse(t, builtinOSU(t, interpreting), osuTable())); diff != "" {
		t.Error(diff)
	}
	if points := want.Tables[0].Metrics[0].Points; len(points) != 24 || points[23] != (model.Point{Size: 8 << 20, Value: 932.49}) {
		t.Errorf("the points are %v", points)
	}
}

func TestAnUploadNeedNotFitInTheGuestsMemory(t *testing.T) {
	osu := builtinOSU(t, newHost(t, Options{Limits: Limits{MemoryBytes: 16 << 20, ParseTime: time.Hour}}))
	input := append(bytes.Repeat([]byte{'x'}, 20<<20), '\n')
	if got := mustParse(t, osu, append(input, osuTable()...)).Tables[0].Line; got > 4 || got < 2 {
		t.Errorf("the table is at line %d", got)
	}
}

func TestTooManyRealPointsAreTheUploadsFault(t *testing.T) {
	osu := builtinOSU(t, newHost(t, Options{Limits: Limits{Points: 24}}))
	mustParse(t, osu, osuTable())
	_, err := osu.Parse(t.Context(), bytes.Repeat(osuTable(), 2), nil)
	wantError(t, err, model.ErrTooLarge, "limit of 24 points")
}

func TestCloseWaitsForRunningParses(t *testing.T) {
	host := newHost(t, Options{})
	parser := load(t, host, wasmtest.Plugin{Reactor: true, Parse: wasmtest.Forever("")}.Wasm())
	host.options.Limits.ParseTime = 200 * time.Millisecond
	ended := make(chan error, 1)
	go func() {
		_, err := parser.Parse(t.Context(), nil, nil)
		ended <- err
	}()
	for len(host.loadedSlots) == 0 && len(ended) == 0 {
		time.Sleep(time.Millisecond)
	}
	must(t, host.Close())
	wantError(t, <-ended, model.ErrInvalid, "time limit")
	_, err := parser.Parse(t.Context(), nil, nil)
	wantError(t, err, model.ErrBusy, "unloaded")
	_, err = host.Load(t.Context(), onePoint)
	wantError(t, err, model.ErrUnavailable)
}

func loadAndParse(t *testing.T, options Options) {
	t.Helper()
	if got := mustParse(t, load(t, newHost(t, options), onePoint), nil).Tables[0].Metrics[0].Points[0].Value; got != 0.5 {
		t.Errorf("the value is %v, want 0.5", got)
	}
}

// wantCached fails unless the module loads when there is no time to compile it.
func wantCached(t *testing.T, cache string) {
	t.Helper()
	loadAndParse(t, Options{CacheDir: cache, Limits: Limits{CompileTime: time.Nanosecond}})
}

func cachedFiles(t *testing.T, cache string) (paths []string) {
	must(t, filepath.WalkDir(cache, func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	cache := t.TempDir()
	loadAndParse(t, Options{CacheDir: cache})
	files := cachedFiles(t, cache)
	if sandbox.HasCompiler() && len(files) != 2 {
		t.Fatalf("the cache holds %q, want machine code and a checksum", files)
	}
	for _, path := range files {
		good, err := os.ReadFile(path)
		must(t, err)
		// The runtime's own checksum leaves out the offsets that follow its header.
		offsets := bytes.Clone(good)
		for i := min(18, len(good)-1); i < min(40, len(good)); i++ {
			offsets[i] ^= 0x55
		}
		for _, damaged := range [][]byte{nil, good[:len(good)/2], offsets, make([]byte, len(good))} {
			must(t, os.WriteFile(path, damaged, 0o600))
			loadAndParse(t, Options{CacheDir: cache})
			wantCached(t, cache)
		}
	}
}

func TestACacheEntryThatOthersCouldWriteIsNotRun(t *testing.T) {
	cache := t.TempDir()
	loadAndParse(t, Options{CacheDir: cache})
	entries, err := os.ReadDir(cache)
	must(t, err)
	must(t, os.Chmod(filepath.Join(cache, entries[0].Name()), 0o777))
	_, err = newHost(t, Options{CacheDir: cache, Limits: Limits{CompileTime: time.Nanosecond}}).Load(t.Context(), onePoint)
	wantError(t, err, model.ErrInvalid, "compiling it takes longer")
}

func TestModulesLoadWithNowhereToWrite(t *testing.T) {
	temporary, file := t.TempDir(), filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for _, tmp := range []string{temporary, file} {
		t.Setenv("TMPDIR", tmp)
		loadAndParse(t, Options{CacheDir: filepath.Join(file, "cache")})
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
}

func TestHostsShareACache(t *testing.T) {
	cache := t.TempDir()
	var group errgroup.Group
	for range 4 {
		host := newHost(t, Options{CacheDir: cache})
		group.Go(func() error {
			_, err := host.Load(t.Context(), onePoint)
			return err
		})
	}
	must(t, group.Wait())
	wantCached(t, cache)
	if entries, _ := os.ReadDir(cache); len(entries) != 1 {
		t.Errorf("the cache holds %v, want one entry", entries)
	}
}

func TestTheCacheKeepsItsNewestEntriesAndOtherPeoplesFiles(t *testing.T) {
	cache, old := t.TempDir(), time.Now().Add(-48*time.Hour)
	names := []string{"notes", "benchline-compiling-killed"}
	for i := range 40 {
		names = append(names, fmt.Sprint("benchline-compiled-", i))
	}
	for _, name := range names {
		must(t, os.Mkdir(filepath.Join(cache, name), 0o700))
		must(t, os.Chtimes(filepath.Join(cache, name), old, old))
	}
	loadAndParse(t, Options{CacheDir: cache})
	wantCached(t, cache)
	if entries, _ := os.ReadDir(cache); len(entries) != 33 || entries[32].Name() != "notes" {
		t.Errorf("the cache holds %v, want 32 entries and the notes", entries)
	}
}

func TestTheBuiltinParsersReopenFromTheirOutlineAndReadTheSame(t *testing.T) {
	if !sandbox.HasCompiler() || testing.Short() {
		t.Skip("it compiles the parsers to machine code")
	}
	options := Options{CacheDir: t.TempDir()}
	first := builtinOSU(t, newHost(t, options))
	host := newHost(t, options)
	program := sandbox.Reopen(t.Context(), host.config(true))
	if program == nil {
		t.Fatal("no outline was kept")
	}
	module, err := host.start(t.Context(), program, true)
	must(t, err)
	host.builtin = module
	second := builtinOSU(t, host)
	if diff := cmp.Diff([]any{first.Parser, mustParse(t, first, osuTable())}, []any{second.Parser, mustParse(t, second, osuTable())}); diff != "" {
		t.Error(diff)
	}
	outlines, _ := filepath.Glob(filepath.Join(options.CacheDir, "*", "outline.wasm"))
	must(t, os.WriteFile(outlines[0], []byte("damaged"), 0o600))
	mustParse(t, builtinOSU(t, newHost(t, options)), osuTable())
}
