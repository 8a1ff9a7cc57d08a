package sandbox

import (
	"io"
	"strings"
	"testing"
	"time"

	"benchline/plugins/internal/meter"
	"benchline/plugins/internal/wasmtest"
)

// FuzzRun checks that whatever loads comes to an end, and never makes the host panic.
func FuzzRun(f *testing.F) {
	for _, hostile := range wasmtest.Misbehaving() {
		if len(hostile.Wasm) < 4<<10 {
			f.Add(hostile.Wasm)
		}
	}
	f.Fuzz(func(t *testing.T, wasm []byte) {
		const memory = 4 << 20
		module, err := meter.Rewrite(wasm)
		if err != nil || module.MemoryBytes > memory {
			return
		}
		compiled, err := compileHere(t.Context(), module.Wasm, "", false)
		if err != nil {
			return
		}
		program := &Program{engine: compiled, module: *module, memory: memory}
		defer program.Close()
		if provideImports(t.Context(), program.runtime, program.code) != nil {
			return
		}
		for range 2 {
			_, err := program.Run(t.Context(), Call{Args: []string{"parse", "x"}, Stdin: []byte("text"), Stdout: io.Discard, Time: 2 * time.Millisecond, Output: 1 << 20})
			if err != nil && strings.Contains(err.Error(), "recovered by wazero") {
				t.Fatal(err)
			}
		}
	})
}
