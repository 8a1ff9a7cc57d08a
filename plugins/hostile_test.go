package plugins

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/plugins/internal/sandbox"
	"benchline/plugins/internal/wasmtest"
)

// allocated returns how much a function allocates on the host's heap.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// setParseTime changes the limit after a module has loaded, since a short one
// could end "describe" on a busy machine.
func setParseTime(host *Host, hostile wasmtest.Hostile) {
	if host.options.Limits.ParseTime = time.Minute; hostile.Error == "time limit" {
		host.options.Limits.ParseTime = 30 * time.Millisecond
	}
}

func TestAMisbehavingPluginCostsOneParse(t *testing.T) {
	engines(t, Options{Limits: Limits{Points: 50_000}}, func(t *testing.T, host *Host) {
		for _, hostile := range wasmtest.Misbehaving() {
			t.Run(hostile.Name, func(t *testing.T) {
				setParseTime(host, wasmtest.Hostile{})
				parser := load(t, host, hostile.Wasm)
				setParseTime(host, hostile)
				for range 2 {
					var err error
					cost := allocated(func() { _, err = parser.Parse(t.Context(), []byte("text"), nil) })
					wantError(t, err, model.ErrInvalid, "the plugin "+hostile.Name, hostile.Error)
					// The interpreter allocates a frame for each call, and keeps none.
					if cost > 32<<20 && (hostile.Error != "time limit" || !host.portable && sandbox.HasCompiler()) || len(err.Error()) > 16<<10 {
						t.Errorf("it cost the host %d MiB, and an error of %d bytes", cost>>20, len(err.Error()))
					}
				}
			})
		}
	})
}

func TestABadModuleIsRefusedWithItsCause(t *testing.T) {
	engines(t, Options{}, func(t *testing.T, host *Host) {
		for _, hostile := range wasmtest.Unloadable() {
			t.Run(hostile.Name, func(t *testing.T) {
				setParseTime(host, hostile)
				var err error
				cost := allocated(func() { _, err = host.Load(t.Context(), hostile.Wasm) })
				wantError(t, err, model.ErrInvalid, hostile.Error)
				if cost > 16<<20 {
					t.Errorf("it cost the host %d MiB", cost>>20)
				}
			})
		}
	})
}

func TestAnOversizedModuleIsRefused(t *testing.T) {
	_, err := newHost(t, Options{}).Load(t.Context(), make([]byte, 33<<20))
	wantError(t, err, model.ErrTooLarge, "33 MiB", "the limit is 32 MiB")
}

func TestACompileBombGoesOffInAChild(t *testing.T) {
	if !sandbox.HasCompiler() {
		t.Skip("no compiler on this platform")
	}
	for want, limits := range map[string]Limits{
		"more than the limit of 64 MiB of memory": {CompileMemoryBytes: 64 << 20},
		"longer than the limit of 200ms":          {CompileTime: 200 * time.Millisecond},
	} {
		var err error
		cost := allocated(func() { _, err = newHost(t, Options{Limits: limits}).Load(t.Context(), wasmtest.CompileBomb()) })
		wantError(t, err, model.ErrInvalid, want)
		if cost > 16<<20 {
			t.Errorf("it cost the host %d MiB", cost>>20)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := newHost(t, Options{}).Load(ctx, wasmtest.CompileBomb())
	wantError(t, err, context.DeadlineExceeded)
}

func TestHangingPluginsHoldUpNeitherOthersNorTheCollector(t *testing.T) {
	host := newHost(t, Options{Concurrency: 2, Limits: Limits{ParseTime: time.Hour}})
	osu := builtinOSU(t, host)
	good := load(t, host, wasmtest.Printing("good", wasmtest.Table+"point|t|1|1\n").Wasm())
	for _, hostile := range wasmtest.Misbehaving() {
		if hostile.Error != "time limit" || hostile.Name == "bulk-copies" { // which does end
			continue
		}
		parser := load(t, host, hostile.Wasm)
		ctx, cancel := context.WithCancel(t.Context())
		var hanging sync.WaitGroup
		for range 4 {
			hanging.Go(func() {
				if _, err := parser.Parse(ctx, nil, nil); err != ctx.Err() || err == nil { //nolint:errorlint // the context's own error, unwrapped
					t.Errorf("%s ended with %v before it was cancelled", hostile.Name, err)
				}
			})
		}
		for len(host.loadedSlots) == 0 && !t.Failed() {
			time.Sleep(time.Millisecond)
		}
		// A collection needs every thread to stop, so a guest that never yields would hang it.
		runtime.GC()
		mustParse(t, osu, osuTable())
		mustParse(t, good, nil)
		if running := len(host.loadedSlots); running != 1 {
			t.Errorf("%d parses of %s run at once, want 1", running, hostile.Name)
		}
		cancel()
		hanging.Wait()
	}
}

func TestStandardErrorIsCutInTheMiddleAndMadeSafeToShow(t *testing.T) {
	text := "first\x1b[2J" + strings.Repeat(".", 50_000) + "\xfflast"
	parser := load(t, newHost(t, Options{}), wasmtest.Plugin{Text: text, Parse: wasmtest.Print(2, len(text))}.Wasm())
	output, err := parser.Parse(t.Context(), nil, nil)
	must(t, err)
	if got := output.Stderr; !strings.HasPrefix(got, "first�[2J.") || !strings.HasSuffix(got, ".�last") || !strings.Contains(got, "[45918 bytes left out]") {
		t.Errorf("standard error became %q", got)
	}
}
