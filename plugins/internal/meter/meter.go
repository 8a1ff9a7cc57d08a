// Package meter checks an untrusted WebAssembly module and rewrites it so that
// it cannot run or recurse unwatched.
//
// Two hidden globals count down. Fuel is charged at each function entry, loop
// head and bulk copy, by an upper bound of the work that follows. Stack is
// charged on entry and paid back on return. When either goes below zero the
// guest calls the host, which may end it.
//
// Why not the runtime's own WithCloseOnContextDone? It checks only at loop
// heads, so plain recursion escapes it, and it leaves compiled code at every
// one, which costs most of a parser's time.
package meter

import (
	"bytes"
	"errors"
	"strconv"
)

// The function that a rewritten module imports. It takes the stack budget
// left, which is negative on overflow, and returns new fuel.
const (
	HostModule = "benchline"
	Refuel     = "refuel"
)

// wasiModule is the only module that a guest may import from.
const wasiModule = "wasi_snapshot_preview1"

// The entry points of a guest.
const (
	Start      = "_start"
	Initialize = "_initialize"
	Run        = "benchline_run"
)

// Each limit is far above what compilers emit for a module of 32 MiB.
const (
	maxTypes         = 10_000
	maxParams        = 128
	maxResults       = 16
	maxImports       = 256
	maxFunctions     = 200_000
	maxTables        = 4
	maxTableEntries  = 1 << 18
	maxGlobals       = 4096
	maxExports       = 100_000
	maxSegments      = 200_000
	maxFunctionBytes = 1 << 20
	maxLocals        = 50_000
	maxAllLocals     = 8 << 20
	maxNameBytes     = 200
)

// stackBudget is in the units of a frame's weight, which is about the size of its function.
const stackBudget = 8 << 20

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
)

var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal,
	sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData,
}

const (
	typeI32       = 0x7f
	typeF64       = 0x7c
	typeV128      = 0x7b
	typeFuncref   = 0x70
	typeExternref = 0x6f
	typeFunction  = 0x60
	typeEmpty     = 0x40
)

const header = "\x00asm\x01\x00\x00\x00"

// Module is a rewritten module and what was learnt about it.
type Module struct {
	Wasm []byte
	// Reactor says that it has Initialize and Run. Otherwise it has Start.
	Reactor bool
	// Restorable says that memory and Globals hold all the state of an instance.
	Restorable bool
	// Globals names the exports of the mutable globals.
	Globals []string
	// MemoryBytes is the size of its memory at the start.
	MemoryBytes int64
}

type signature struct {
	params  int
	results []byte
	// block is the type of a block that leaves the function's results.
	block []byte
}

type rewriter struct {
	Module
	types      []signature
	refuelType int
	imports    int
	functions  []uint32 // the type of each function, imports first
	globals    int
	mutable    []int
	locals     int
	blocks     []block
}

// Rewrite returns the metered form of a module. Its error completes the
// sentence "the module is refused: ...". It checks structure and sizes, and
// leaves the checking of types to the runtime.
func Rewrite(wasm []byte) (module *Module, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			refused, ok := cause.(refusal)
			if !ok {
				panic(cause)
			}
			module, err = nil, refused.error
		}
	}()
	if !bytes.HasPrefix(wasm, []byte(header[:4])) {
		return nil, errors.New("it is not WebAssembly; give the .wasm file that `benchline plugin build` writes")
	}
	if !bytes.HasPrefix(wasm, []byte(header)) {
		return nil, errors.New("it is a component or an unknown version of WebAssembly; build for WASI preview 1 (wasip1)")
	}
	sections, names := split(&reader{data: wasm, at: len(header)})
	w := &rewriter{Module: Module{Restorable: true}}
	out := append(make([]byte, 0, len(wasm)+len(wasm)/4), header...)
	for _, id := range sectionOrder {
		r := sections[id]
		if r == nil && (id == sectionStart || id == sectionDataCount) {
			continue
		}
		if r == nil {
			r = &reader{data: []byte{0}} // an empty list
		}
		out = appendSized(append(out, id), w.section(id, r))
		if r.left() != 0 {
			r.malformed("a section is longer than its content")
		}
	}
	if content := w.nameSection(names); content != nil {
		out = appendSized(append(out, sectionCustom), content)
	}
	w.Wasm = out
	return &w.Module, nil
}

// split finds the sections. Of the custom ones, only the names of functions
// are kept: the runtime would read the others without limits.
func split(r *reader) (sections map[byte]*reader, names *reader) {
	sections = map[byte]*reader{}
	last := -1
	for r.left() > 0 {
		id := r.byte()
		content := r.sized()
		place := bytes.IndexByte(sectionOrder, id)
		switch {
		case id == sectionCustom:
			if content.name() == "name" {
				names = content
			}
		case place < 0:
			r.unsupported("section " + strconv.Itoa(int(id)))
		case place <= last:
			r.malformed("its sections are out of order")
		default:
			sections[id], last = content, place
		}
	}
	return sections, names
}

func (w *rewriter) section(id byte, r *reader) []byte {
	start := r.at
	switch id {
	case sectionType:
		return w.typeSection(r)
	case sectionImport:
		return w.importSection(r)
	case sectionFunction:
		for range r.count("functions", maxFunctions) {
			w.functions = append(w.functions, r.index("type", len(w.types)))
		}
	case sectionTable:
		return tableSection(r)
	case sectionMemory:
		w.memorySection(r)
	case sectionGlobal:
		return w.globalSection(r)
	case sectionExport:
		return w.exportSection(r)
	case sectionStart:
		return appendU32(nil, w.function(r))
	case sectionElement:
		return w.elementSection(r)
	case sectionDataCount:
		within(int(r.u32()), maxSegments, "data segments")
	case sectionCode:
		return w.codeSection(r)
	case sectionData:
		w.dataSection(r)
	}
	return r.data[start:r.at]
}

// function reads a function's index and returns its new one. Refuel is added
// as the last import, so each function that the module defines moves up by one.
func (w *rewriter) function(r *reader) uint32 {
	index := r.index("function", len(w.functions))
	if int(index) >= w.imports {
		index++
	}
	return index
}
