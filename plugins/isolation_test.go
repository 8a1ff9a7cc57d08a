package plugins

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	w "benchline/plugins/internal/wasmtest"
)

func TestNoStatePassesBetweenUploads(t *testing.T) {
	const third = 2 << 16 // the address of the third page
	read := w.Const(0) + w.Const(w.Scratch) + w.Store + w.Const(4) + w.Const(4) + w.Store + w.Call(w.FdRead, 0, 0, 1, 8) + w.Drop
	grow := w.Const(1) + w.MemoryGrow
	// Each traps unless it finds its first state, and then changes that state.
	hoarders := map[string]w.Plugin{
		"memory":   {Parse: w.Assert(w.Const(w.Scratch)+w.Load, 0) + read},
		"global":   {Initialize: w.Const(7) + w.GlobalSet(0), Parse: w.Assert(w.GlobalGet(0), 7) + w.Const(1) + w.GlobalSet(0)},
		"growth":   {Parse: w.Assert(w.MemorySize, 2) + w.Assert(grow, 2) + w.Assert(w.Const(third)+w.Load, 0) + w.Const(third) + w.Const(1) + w.Store},
		"big":      {Parse: w.Assert(w.Const(1000)+w.MemoryGrow, 2)},
		"grown":    {Initialize: grow + w.Drop + w.Const(third) + w.Const(7) + w.Store, Parse: w.Assert(w.Const(third)+w.Load, 7) + w.Assert(w.Const(1000)+w.MemoryGrow, 3)},
		"table":    {Parse: w.Assert(w.Const(0)+w.TableGet+w.IsNull, 1) + w.Const(0) + w.RefFunc(w.Main) + w.TableSet},
		"longer":   {Parse: w.Assert(w.NullFunc+w.Const(1)+w.TableGrow, 1)},
		"closed":   {Parse: read + w.Assert(w.Const(8)+w.Load, 4) + w.Call(w.FdClose, 0) + w.Drop},
		"exit":     {Parse: w.Assert(w.GlobalGet(0), 0) + w.Const(1) + w.GlobalSet(0) + w.Call(w.ProcExit, 0)},
		"snapshot": {Initialize: read, Parse: w.Assert(w.Const(w.Scratch)+w.Load, 0)},
		"segment": {
			Sections: map[byte]string{9: w.List("\x01\x00" + w.List(w.Number(w.Main)))},
			Parse:    w.Const(0) + w.Const(0) + w.Const(1) + "\xfc\x0c\x00\x00" + "\xfc\x0d\x00", // table.init, elem.drop
		},
		"vector": {
			Sections: map[byte]string{6: w.List("\x7b\x01\xfd\x0c" + strings.Repeat("\x00", 16) + w.End)},
			Parse:    w.Assert(w.GlobalGet(0)+"\xfd\x1b\x03", 0) + w.Const(1) + "\xfd\x11" + w.GlobalSet(0), // the last lane, then a splat
		},
	}
	engines(t, Options{}, func(t *testing.T, host *Host) {
		for name, plugin := range hoarders {
			plugin.Name, plugin.Reactor = name, true
			parser := load(t, host, plugin.Wasm())
			for run := range 4 {
				if _, err := parser.Parse(t.Context(), []byte("secret"), nil); err != nil {
					t.Errorf("run %d: %v", run+1, err)
				}
			}
		}
	})
}

func TestMemoryThatWasGivenBackIsOutOfReach(t *testing.T) {
	// With input it grows; without, it reads where the growth was.
	read := w.Const(0) + w.Const(w.Scratch) + w.Store + w.Const(4) + w.Const(1) + w.Store + w.Call(w.FdRead, 0, 0, 1, 8) + w.Drop
	plugin := w.Plugin{Reactor: true, Parse: read + w.Const(8) + w.Load + w.MemoryGrow + w.Drop + w.Const(2<<16) + w.Load + w.Drop}
	engines(t, Options{}, func(t *testing.T, host *Host) {
		parser := load(t, host, plugin.Wasm())
		_, err := parser.Parse(t.Context(), []byte("x"), nil)
		must(t, err)
		if _, err = parser.Parse(t.Context(), nil, nil); err == nil || !strings.Contains(err.Error(), "out of bounds") {
			t.Errorf("reading past the end of memory gave %v", err)
		}
	})
}

func TestAGuestSeesNothingOfTheMachine(t *testing.T) {
	const badFile, zero64 = 8, "\x42\x00"
	t.Setenv("SECRET", "1")
	clock := w.Const(0) + zero64 + w.Const(w.Scratch+8) + w.Call(w.ClockTimeGet) + w.Drop
	plugin := w.Plugin{Parse: w.Call(w.EnvironSizesGet, 16, 20) + w.Drop + w.Assert(w.Const(16)+w.Load, 0) +
		w.Assert(w.Call(w.FdPrestatGet, 3, 16), badFile) + w.Assert(w.Call(w.FdWrite, 3, 0, 0, 8), badFile) +
		w.Call(w.RandomGet, w.Scratch, 8) + w.Drop + clock + w.Write(2, w.Scratch, 16) + w.Sleep}
	seen := map[string]bool{}
	for _, plugin.Reactor = range []bool{false, true} {
		parser := load(t, newHost(t, Options{}), plugin.Wasm())
		for range 3 {
			output, err := parser.Parse(t.Context(), nil, nil)
			must(t, err)
			seen[output.Stderr] = true
		}
	}
	if len(seen) != 1 || seen[""] {
		t.Errorf("the clock and the random bytes differ between runs: %#v", seen)
	}
}

func TestConcurrentParsesOfAnySizeKeepToTheirOwnInput(t *testing.T) {
	osu := builtinOSU(t, newHost(t, Options{Concurrency: 3}))
	var group errgroup.Group
	for i := range 60 {
		group.Go(func() error {
			launches := 1 + i%4*i
			output, err := osu.Parse(t.Context(), []byte(strings.Repeat(fmt.Sprintf("# OSU MPI Latency Test v7.4\n# Size Latency (us)\n8 %d.25\n", i), launches)), nil)
			if err != nil {
				return err
			}
			got := fmt.Sprint(len(output.Tables), output.Tables[len(output.Tables)-1].Metrics[0].Points)
			if diff := cmp.Diff(fmt.Sprintf("%d [{8 B %d.25}]", launches, i), got); diff != "" {
				return fmt.Errorf("input %d: %s", i, diff)
			}
			return nil
		})
	}
	must(t, group.Wait())
}

func TestEveryPageIsRestoredWhicheverUploadWroteIt(t *testing.T) {
	// It checks one word of each 4 KiB in its second page, then writes the one that its input names.
	read := w.Const(0) + w.Const(12) + w.Store + w.Const(4) + w.Const(4) + w.Store + w.Call(w.FdRead, 0, 0, 1, 8) + w.Drop
	plugin := w.Plugin{Reactor: true}
	for i := range 16 {
		address := w.Const(w.Scratch + i<<12)
		plugin.Initialize += address + w.Const(i%2) + w.Store
		plugin.Parse += w.Assert(address+w.Load, i%2)
	}
	plugin.Parse += read + w.Const(12) + w.Load + w.Const(7) + w.Store
	engines(t, Options{}, func(t *testing.T, host *Host) {
		parser := load(t, host, plugin.Wasm())
		for run := range 600 {
			_, err := parser.Parse(t.Context(), binary.LittleEndian.AppendUint32(nil, uint32(w.Scratch+run/7%16<<12)), nil)
			must(t, err)
		}
	})
}
