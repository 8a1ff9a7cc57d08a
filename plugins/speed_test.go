package plugins

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"benchline/plugins/internal/abi"
	"benchline/plugins/internal/builtin/source"
)

// osuTable is an osu_latency table of 24 rows.
func osuTable() []byte {
	table := []byte("# OSU MPI Latency Test v7.4\n# Datatype: MPI_CHAR.\n# Size       Avg Latency(us)\n")
	for row := range 24 {
		table = fmt.Appendf(table, "%-10d%18.2f\n", 1<<row, 0.42+float64(int(1)<<row)/9000)
	}
	return table
}

// osuLog is a job's log: tables, each followed by twice as much other text.
func osuLog(size int) []byte {
	launch := append(osuTable(), strings.Repeat("[node07:41233] mca: base: components_open: found loaded component ucx\n", 22)...)
	return bytes.Repeat(launch, size/len(launch))
}

// plainHost runs the built-in parsers the way the runtime's manual suggests: as
// a Go command, in a fresh instance, under WithCloseOnContextDone.
func plainHost(b *testing.B) (parse func(input []byte)) {
	path := filepath.Join(b.TempDir(), "command.wasm")
	must(b, source.Go(b.Context(), "build", "-ldflags=-s -w", "-o", path, source.Package).Run())
	wasm, err := os.ReadFile(path)
	must(b, err)
	runtime := wazero.NewRuntimeWithConfig(b.Context(), wazero.NewRuntimeConfig().WithCloseOnContextDone(true))
	b.Cleanup(func() { _ = runtime.Close(b.Context()) })
	wasi_snapshot_preview1.MustInstantiate(b.Context(), runtime)
	code, err := runtime.CompileModule(b.Context(), wasm)
	must(b, err)
	return func(input []byte) {
		decoder := abi.NewDecoder("osu", len(input), 1<<30)
		config := wazero.NewModuleConfig().WithArgs("plugin", "parse", "osu").WithStdin(bytes.NewReader(input)).WithStdout(decoder)
		instance, err := runtime.InstantiateModule(b.Context(), code, config)
		must(b, err)
		must(b, instance.Close(b.Context()))
		if result, err := decoder.Result(); err != nil || len(result.Tables) == 0 {
			b.Fatalf("the plain host found no table: %v", err)
		}
	}
}

// alternate times two functions in turns of so many calls, so that a busy
// machine slows both alike. It returns the seconds that a call of each takes.
func alternate(b *testing.B, turn int, first, second func()) (firstTime, secondTime float64) {
	for b.Loop() {
		start := time.Now()
		for range turn {
			first()
		}
		middle := time.Now()
		for range turn {
			second()
		}
		firstTime, secondTime = firstTime+middle.Sub(start).Seconds(), secondTime+time.Since(middle).Seconds()
	}
	b.ReportMetric(0, "ns/op")
	return firstTime / float64(b.N*turn), secondTime / float64(b.N*turn)
}

func BenchmarkAgainstAPlainHost(b *testing.B) {
	osu, plain := builtinOSU(b, newHost(b, Options{})), plainHost(b)
	for _, c := range []struct {
		name  string
		input []byte
		turn  int
	}{{"24 rows", osuTable(), 50}, {"10 MB", osuLog(10e6), 1}} {
		b.Run(c.name, func(b *testing.B) {
			ours, theirs := alternate(b, c.turn, func() { mustParse(b, osu, c.input) }, func() { plain(c.input) })
			b.ReportMetric(ours*1e3, "ms")
			b.ReportMetric(theirs*1e3, "plain-ms")
			b.ReportMetric(theirs/ours, "times-faster")
		})
	}
}

// BenchmarkGrowthWithSize reports 1 if time is linear in the size of the input.
func BenchmarkGrowthWithSize(b *testing.B) {
	osu, small, large := builtinOSU(b, newHost(b, Options{})), osuLog(4<<20), osuLog(64<<20)
	smallTime, largeTime := alternate(b, 1, func() { mustParse(b, osu, small) }, func() { mustParse(b, osu, large) })
	b.ReportMetric(largeTime, "s/64MiB")
	b.ReportMetric(largeTime/16/smallTime, "cost-per-byte-ratio")
}

func BenchmarkSmallParse(b *testing.B) {
	osu, input := builtinOSU(b, newHost(b, Options{})), osuTable()
	for b.Loop() {
		mustParse(b, osu, input)
	}
}

func BenchmarkStartWithAWarmCache(b *testing.B) {
	builtinOSU(b, newHost(b, Options{}))
	for b.Loop() {
		host := newHost(b, Options{})
		mustParse(b, builtinOSU(b, host), osuTable())
		must(b, host.Close())
	}
}
