package meter_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"pgregory.net/rapid"

	"benchline/plugins/internal/meter"
	w "benchline/plugins/internal/wasmtest"
)

func newRuntime(t testing.TB) wazero.Runtime {
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	t.Cleanup(func() { _ = runtime.Close(context.Background()) })
	return runtime
}

func validate(runtime wazero.Runtime, wasm []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	code, err := runtime.CompileModule(context.Background(), wasm)
	if err == nil {
		err = code.Close(context.Background())
	}
	return err
}

// If the two disagreed on where an instruction ends, a loop could hide in its operands.
func TestEveryInstructionHasTheLengthThatTheRuntimeGivesIt(t *testing.T) {
	runtime := newRuntime(t)
	var opcodes []string
	for op := range 256 {
		opcodes = append(opcodes, "\xfc"+w.Number(op), "\xfd"+w.Number(op))
		if op < 0xfc && !strings.Contains("\x02\x03\x04\x05\x0b", string(byte(op))) {
			opcodes = append(opcodes, string([]byte{byte(op)}))
		}
	}
	opcodes = append(opcodes, "\x1c\x01\x7f", w.NullFunc, w.RefFunc(w.Main))
	known := 0
	for _, opcode := range opcodes {
		// Too few bytes of operands swallow the start of the block, and its end then ends the function.
		module := func(operands int) []byte {
			code := w.Unreachable + opcode + strings.Repeat("\x00", operands) + w.Block + strings.Repeat("\x01", 20) + w.End + w.Return
			return w.Plugin{Parse: code, Sections: map[byte]string{12: "\x02", 9: w.List("\x01\x00\x00")}}.Wasm()
		}
		for operands := range 17 {
			if validate(runtime, module(operands)) != nil {
				continue
			}
			known++
			rewritten, err := meter.Rewrite(module(operands))
			if err == nil {
				err = validate(runtime, rewritten.Wasm)
			}
			if err != nil {
				t.Errorf("%x with %d bytes of operands: %v", opcode, operands, err)
			}
			if _, err := meter.Rewrite(module(max(operands-1, 0))); operands > 0 && err == nil {
				t.Errorf("%x is taken with fewer than its %d bytes of operands", opcode, operands)
			}
			break
		}
	}
	if known < 425 {
		t.Errorf("only %d instructions were tried", known)
	}
}

// gotoProgram is a function as Go compiles one: steps that record themselves
// in a global, and jump through a table at the head of a loop.
func gotoProgram(t *rapid.T) string {
	const counter, other, multiply, and, greater = 0, 1, "\x6c", "\x71", "\x4b"
	n := rapid.IntRange(1, 8).Draw(t, "steps")
	labels := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, n-1), w.Number), 1, 2*n).Draw(t, "labels")
	code := w.Loop + strings.Repeat(w.Block, n) + w.LocalGet(counter) + "\x0e" + w.Number(len(labels)-1) + strings.Join(labels, "")
	results := w.GlobalGet(0) + w.LocalGet(counter)
	for step := range n {
		code += w.End + w.GlobalGet(0) + w.Const(31) + multiply + w.Const(step+1) + w.Add + w.GlobalSet(0) +
			w.GlobalGet(1) + w.Const(1) + w.Add + w.GlobalSet(1) + w.GlobalGet(1) + w.Const(40) + greater + w.If + results + w.Return + w.End
		nesting := rapid.IntRange(0, 3).Draw(t, "nesting")
		code += strings.Repeat(w.Block, nesting) + w.GlobalGet(0) + w.Const(rapid.IntRange(0, 7).Draw(t, "mask")) + and + w.If +
			w.Const(rapid.IntRange(-2, 2*n).Draw(t, "target")) + w.LocalSet(rapid.SampledFrom([]int{counter, counter, counter, other}).Draw(t, "local")) +
			w.Br(n-step+nesting) + w.End + strings.Repeat(w.End, nesting)
	}
	return code + w.End + results + w.Br(0)
}

func TestARewrittenFunctionComputesTheSameAndPaysItsStackBack(t *testing.T) {
	runtime := newRuntime(t)
	var stacks []int32
	_, err := runtime.NewHostModuleBuilder(meter.HostModule).NewFunctionBuilder().WithFunc(func(stack int32) int32 {
		stacks = append(stacks, stack)
		return 0
	}).Export(meter.Refuel).Instantiate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		global := "\x7f\x01" + w.Const(0) + w.End
		wasm := []byte(w.Header + w.Section(1, w.List("\x60\x00\x02\x7f\x7f")) + w.Section(3, w.List("\x00")) + w.Section(5, w.List("\x00\x00")) +
			w.Section(6, w.List(global, global)) + w.Section(7, w.List(w.Sized("_start")+"\x00\x00")) +
			w.Section(10, w.List(w.Sized("\x01\x02\x7f"+gotoProgram(t)+w.End))))
		rewritten, err := meter.Rewrite(wasm)
		if err != nil {
			t.Fatal(err)
		}
		stacks = nil
		if got, want := runTwice(t, runtime, rewritten.Wasm), runTwice(t, runtime, wasm); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if len(stacks) < 2 || slices.Min(stacks) != slices.Max(stacks) {
			t.Fatalf("the stack budget went %v", stacks)
		}
	})
}

func runTwice(t *rapid.T, runtime wazero.Runtime, wasm []byte) (results []int32) {
	module, err := runtime.InstantiateWithConfig(t.Context(), wasm, wazero.NewModuleConfig().WithStartFunctions())
	if err != nil {
		t.Fatal(err)
	}
	defer module.Close(t.Context())
	for range 2 {
		values, err := module.ExportedFunction("_start").Call(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, api.DecodeI32(values[0]), api.DecodeI32(values[1]))
	}
	return results
}

func FuzzRewrite(f *testing.F) {
	for _, hostile := range append(w.Misbehaving(), w.Unloadable()...) {
		if len(hostile.Wasm) < 4<<10 {
			f.Add(hostile.Wasm)
		}
	}
	f.Add(w.Plugin{Sections: map[byte]string{
		9: w.List("\x00"+w.Const(0)+w.End+w.List(w.Number(w.Main)), "\x05\x70"+w.List(w.RefFunc(w.Helper)+w.End)),
		0: w.Sized("name") + w.Section(1, w.List(w.Number(w.Main)+w.Sized("main"))),
	}}.Wasm())
	runtime := newRuntime(f)
	f.Fuzz(func(t *testing.T, wasm []byte) {
		rewritten, err := meter.Rewrite(wasm)
		if err != nil {
			return
		}
		// The runtime must be able to read whatever is let through. It is not shown
		// an original with a name section, which it reads without limits.
		err = validate(runtime, rewritten.Wasm)
		if err != nil && !strings.Contains(string(wasm), "name") && !strings.Contains(string(wasm), meter.HostModule) && validate(runtime, wasm) == nil {
			t.Fatalf("a valid module became invalid: %v", err)
		}
	})
}
