package wasmtest

import (
	"fmt"
	"strings"
)

// Table opens a table with a metric named t.
const Table = "table|bench|1\nmetric|t|us|lower\n"

// Hostile is a module, and a part of the error that it must earn.
type Hostile struct {
	Name  string
	Wasm  []byte
	Error string
}

// Misbehaving returns modules that load, and then fail each parse.
func Misbehaving() []Hostile {
	const time, stack, bad = "time limit", "ran out of stack", "bad record"
	branch := LocalGet(0) + Const(1) + Subtract + Call(Helper)
	point := "point|t|1|1\n"
	var params strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&params, "param|k%d|v\n", i)
	}
	flood := func(name, first, repeated string) Plugin {
		repeated = strings.Repeat(repeated, 100)
		return Plugin{Name: name, Text: first + repeated, Parse: Print(1, len(first)) + Forever(Write(1, textAt+len(first), len(repeated)))}
	}
	cases := []struct {
		Plugin
		error string
	}{
		{Plugin{Name: "loop", Parse: Forever("")}, time},
		{Plugin{Name: "loop-in-reactor", Reactor: true, Parse: Forever("")}, time},
		{Plugin{Name: "loop-by-jump-table", Parse: Loop + Block + LocalGet(0) + "\x0e" + List("\x00") + "\x01" + End + Const(0) + LocalSet(0) + Br(0) + End}, time},
		{Plugin{Name: "branching-recursion", Parse: Call(Helper, 200), Helper: LocalGet(0) + If + branch + branch + End}, time},
		{Plugin{Name: "bulk-copies", Parse: Const(500) + MemoryGrow + Drop + strings.Repeat(Const(0)+Const(1)+Const(500<<16)+MemoryFill, 200)}, time},
		{Plugin{Name: "endless-randomness", Parse: Forever(Call(RandomGet, Scratch, 1<<16) + Drop)}, time},
		{Plugin{Name: "endless-sleep", Parse: Forever(Sleep)}, time},
		{Plugin{Name: "endless-recursion", Parse: Call(Helper, 0), Helper: Call(Helper, 0)}, stack},
		{Plugin{Name: "recursion-with-locals", Parse: Call(Helper, 0), Helper: Call(Helper, 0), Locals: List(Number(4000) + "\x7e")}, stack},
		{manyResults(), stack},
		{Plugin{Name: "endless-references", Parse: Forever(RefFunc(Main) + Drop)}, stack},
		{Plugin{Name: "memory-hog", Parse: Forever(Const(100) + MemoryGrow + Const(-1) + Equal + If + Unreachable + End)}, "memory limit of 256 MiB"},
		{Plugin{Name: "table-hog", Parse: Assert(NullFunc+Const(1<<27)+TableGrow, 1)}, "trapped"},
		{Plugin{Name: "stderr-flood", Parse: Forever(Write(2, Scratch, 1<<16))}, "output limit of 64 MiB"},
		{flood("stdout-flood", "", strings.Repeat("x", 500)+"\n"), "output limit of 64 MiB"},
		{flood("endless-line", "", strings.Repeat("x", 500)), "end each record with a line feed"},
		{flood("endless-tables", "", Table+point), "cannot come from"},
		{flood("endless-points", Table, point), "cannot hold so many"},
		{Plugin{Name: "trap", Text: "last words", Parse: Print(2, 10) + Unreachable}, "trapped (unreachable); its standard error:\nlast words"},
		{Plugin{Name: "wild-load", Parse: Const(-8) + Load + Drop}, "out of bounds memory access"},
		{Plugin{Name: "wild-write", Parse: Write(1, -8, 64)}, "outside its memory"},
		{Plugin{Name: "exit", Text: Table + point, Parse: Print(1, len(Table+point)) + Call(ProcExit, 3)}, "exited with status 3"},
		{Printing("nan", Table+"point|t|1|NaN\n"), bad},
		{Printing("negative-size", Table+"point|t|-8|1\n"), bad},
		{repeatedParams(), "are repeated"},
		{Printing("many-params", Table+params.String()), "the limit is 256 params"},
	}
	var hostile []Hostile
	for _, c := range cases {
		hostile = append(hostile, Hostile{c.Name, c.Wasm(), c.error})
	}
	return hostile
}

// manyResults recurses with frames far larger than its code: each call of two bytes leaves 16 values.
func manyResults() Plugin {
	return Plugin{Name: "recursion-with-results", Parse: Call(Helper, 0), Helper: strings.Repeat(Call(sixteenZeros), 250) + Call(Helper, 0) + Return}
}

// repeatedParams prints little, but each of its metrics and failures would be stored with all of it.
func repeatedParams() Plugin {
	var records strings.Builder
	records.WriteString("table|bench|1\n")
	for i := range 8 {
		fmt.Fprintf(&records, "param|k%d|%s\n", i, strings.Repeat("v", 8000))
	}
	for i := range 200 {
		fmt.Fprintf(&records, "metric|m%d|us|lower\npoint|m%[1]d|1|1\nstatus|failed|%[1]d\n", i)
	}
	return Printing("repeated-params", records.String())
}

// Sleep asks to sleep for centuries.
var Sleep = Const(Scratch+28) + Const(1<<30) + Store + Call(PollOneoff, Scratch, Scratch+48, 1, 8) + Drop

// Unloadable returns modules that must be refused.
func Unloadable() []Hostile {
	const huge = "\xff\xff\xff\xff\x0f"
	with := func(id byte, content string) []byte { return Plugin{Sections: map[byte]string{id: content}}.Wasm() }
	code := func(parse string) []byte { return Plugin{Parse: parse}.Wasm() }
	describing := func(records string) []byte { return Plugin{Describe: records}.Wasm() }
	whole := Plugin{}.Wasm()
	hostile := []Hostile{
		{"empty", nil, "not WebAssembly"},
		{"text", []byte("package main\n"), "not WebAssembly"},
		{"component", []byte("\x00asm\x0d\x00\x01\x00"), "wasip1"},
		{"cut-short", whole[:len(whole)-3], "ends too soon"},
		{"huge-count", []byte(Header + Section(1, huge)), "claims 4294967295 types"},
		{"huge-segment", with(11, List("\x01"+huge)), "ends too soon"},
		{"huge-elements", with(9, List("\x01\x00"+huge)), "claims 4294967295"},
		{"huge-table", with(4, List("\x70\x00"+Number(1<<27))), "entries in a table"},
		{"huge-memory", with(5, List("\x00"+Number(1<<15))), "2048 MiB of memory and the limit is 256 MiB"},
		{"huge-locals", Plugin{Locals: List(huge + "\x7f")}.Wasm(), "locals in one function"},
		{"huge-function", code(strings.Repeat("\x01", 2<<20)), "bytes in one function"},
		{"huge-jump-table", code(Const(0) + "\x0e" + huge), "claims 4294967295 labels"},
		{"shared-memory", with(5, List("\x03\x01\x01")), "without threads"},
		{"tail-call", code("\x12" + Number(Main)), "instruction 0x12"},
		{"padded-vector-opcode", code("\xfd\x8c\x00"), "unknown vector instruction"},
		{"sets-the-fuel", code(Forever(Const(1000) + GlobalSet(1))), "no global 1"},
		{"sets-the-added-local", code(Const(0) + LocalSet(1)), "no local 1"},
		{"imports-the-refuel", with(2, List(Sized("benchline")+Sized("refuel")+"\x00\x02")), `imports "refuel" from "benchline"`},
		{"no-entry", with(7, List()), "exports neither"},
		{"ill-typed", code(Add), "not valid WebAssembly"},
		{"loop-at-start", Plugin{StartFirst: true, Initialize: Forever("")}.Wasm(), "time limit"},
		{"loop-in-initialize", Plugin{Reactor: true, Initialize: Forever("")}.Wasm(), "time limit"},
		{"exit-in-initialize", Plugin{Reactor: true, Initialize: Call(ProcExit, 0)}.Wasm(), "exited in _initialize"},
		{"no-parser", describing("hello\n"), "described no parser"},
		{"later-abi", describing("parser|2|a|1\nmatch|a\n"), "upgrade Benchline"},
		{"path-as-name", describing("parser|1|../a|1\nmatch|a\n"), "cannot name a parser"},
		{"no-match", describing("parser|1|a|1\n"), "gave no match"},
	}
	for _, id := range []byte{2, 3, 4, 5, 6, 7, 9, 10, 11} {
		hostile = append(hostile, Hostile{fmt.Sprint("huge-count-in-section-", id), with(id, huge), "claims 4294967295"})
	}
	return hostile
}

// CompileBomb is a small module that takes the compiler gigabytes: each of its
// locals is live around each of its loops.
func CompileBomb() []byte {
	const n = 4000
	var code strings.Builder
	code.WriteString(strings.Repeat(Loop, n))
	for i := range n {
		code.WriteString(LocalGet(i) + LocalGet(0) + Add + LocalSet(i))
	}
	code.WriteString(strings.Repeat(LocalGet(0)+BrIf(0)+End, n))
	return Plugin{Locals: List(Number(n) + "\x7f"), Helper: code.String()}.Wasm()
}
