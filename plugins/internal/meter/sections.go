package meter

import (
	"strconv"
	"strings"
)

const (
	kindFunction = 0
	kindGlobal   = 3
	pageBytes    = 64 << 10
)

func (w *rewriter) typeSection(r *reader) []byte {
	n := r.count("types", maxTypes)
	start := r.at
	var added []byte
	for range n {
		if r.byte() != typeFunction {
			r.unsupported("a type that is not a function's")
		}
		s := signature{params: len(valueTypes(r, "parameters in a function", maxParams))}
		switch s.results = valueTypes(r, "results in a function", maxResults); len(s.results) {
		case 0:
			s.block = []byte{typeEmpty}
		case 1:
			s.block = s.results
		default:
			s.block = appendSigned(nil, n)
			added = appendSized(append(added, typeFunction, 0), s.results)
			n++
		}
		w.types = append(w.types, s)
	}
	w.refuelType = n
	added = append(added, typeFunction, 1, typeI32, 1, typeI32)
	return append(append(appendU32(nil, n+1), r.data[start:r.at]...), added...)
}

func valueTypes(r *reader, what string, limit int) []byte {
	n := r.count(what, limit)
	for range n {
		r.valueType()
	}
	return r.data[r.at-n : r.at]
}

func (w *rewriter) importSection(r *reader) []byte {
	w.imports = r.count("imports", maxImports)
	start := r.at
	for range w.imports {
		module, name := r.name(), r.name()
		if module != wasiModule || r.byte() != kindFunction {
			refuse("it imports %.60q from %.60q, and a plugin gets only the functions of %s; build for WASI preview 1 (wasip1), and link in all that it calls", name, module, wasiModule)
		}
		w.functions = append(w.functions, r.index("type", len(w.types)))
	}
	out := append(appendU32(nil, w.imports+1), r.data[start:r.at]...)
	out = appendSized(appendSized(out, HostModule), Refuel)
	return appendU32(append(out, kindFunction), w.refuelType)
}

// tableSection gives each table a maximum, since tables lie outside the memory limit.
func tableSection(r *reader) []byte {
	n := r.count("tables", maxTables)
	out := appendU32(nil, n)
	for range n {
		out = append(out, r.referenceType(), 1)
		minimum, maximum := r.limits()
		within(int(minimum), maxTableEntries, "entries in a table")
		out = appendU32(appendU32(out, minimum), min(maximum, maxTableEntries))
	}
	return out
}

func (w *rewriter) memorySection(r *reader) {
	if r.count("memories", 1) == 0 {
		refuse("it has no memory, so it cannot read or write; build it as a WASI program")
	}
	pages, _ := r.limits()
	w.MemoryBytes = int64(pages) * pageBytes
}

func (w *rewriter) globalSection(r *reader) []byte {
	w.globals = r.count("globals", maxGlobals)
	out := appendU32(nil, w.globals+2)
	for i := range w.globals {
		valueType, mutable := r.valueType(), r.byte()
		if mutable != 0 {
			w.mutable = append(w.mutable, i)
			// The host can save and set only numbers of up to 64 bits.
			w.Restorable = w.Restorable && valueType >= typeF64
		}
		out = w.constant(append(out, valueType, mutable), r)
	}
	for _, initial := range []int{0, stackBudget} {
		out = append(appendSigned(append(out, typeI32, 1, opI32Const), initial), opEnd)
	}
	return out
}

func (w *rewriter) fuelGlobal() int  { return w.globals }
func (w *rewriter) stackGlobal() int { return w.globals + 1 }

// constant copies the expression that gives a global, an offset or an element its value.
func (w *rewriter) constant(out []byte, r *reader) []byte {
	start := r.at
	switch r.byte() {
	case opI32Const:
		r.skipSigned(5)
	case opI64Const:
		r.skipSigned(10)
	case opF32Const:
		r.bytes(4)
	case opF64Const:
		r.bytes(8)
	case opRefNull:
		r.referenceType()
	case opRefFunc:
		out = appendU32(append(out, opRefFunc), w.function(r))
		start = r.at
	case opVector:
		r.expect(vectorConst, "a value is not constant")
		r.bytes(16)
	default:
		r.unsupported("a computed initial value")
	}
	if r.byte() != opEnd {
		r.unsupported("a computed initial value")
	}
	return append(out, r.data[start:r.at]...)
}

// exportSection keeps the exported functions, and adds the mutable globals.
func (w *rewriter) exportSection(r *reader) []byte {
	var out []byte
	kept, entries := 0, map[string]bool{}
	for range r.count("exports", maxExports) {
		name := r.name()
		if r.byte() != kindFunction {
			r.u32()
			continue
		}
		if name == Start || name == Initialize || name == Run {
			peek := *r
			index := peek.index("function", len(w.functions))
			if int(index) < w.imports || w.types[w.functions[index]].params != 0 {
				refuse("its %s takes parameters or is an import; define it as a function that takes none", name)
			}
			entries[name] = true
		}
		out = appendU32(append(appendSized(out, name), kindFunction), w.function(r))
		kept++
	}
	if w.Reactor = entries[Initialize] && entries[Run]; !w.Reactor && !entries[Start] {
		refuse("it exports neither %s, nor both %s and %s; build it as a WASI command or reactor", Start, Initialize, Run)
	}
	for _, index := range w.mutable {
		name := HostModule + ".global." + strconv.Itoa(index)
		w.Globals = append(w.Globals, name)
		out = appendU32(append(appendSized(out, name), kindGlobal), index)
	}
	return append(appendU32(nil, kept+len(w.mutable)), out...)
}

func (w *rewriter) elementSection(r *reader) []byte {
	const passive, explicitTable, expressions = 1, 2, 4
	n := r.count("element segments", maxSegments)
	out, total := appendU32(nil, n), 0
	for range n {
		flags := r.index("kind of element segment", 8)
		out = appendU32(out, flags)
		if flags&passive == 0 {
			if flags&explicitTable != 0 {
				out = appendU32(out, r.u32())
			}
			out = w.constant(out, r)
		}
		switch {
		case flags&(passive|explicitTable) == 0:
		case flags&expressions != 0:
			out = append(out, r.referenceType())
		default:
			r.expect(kindFunction, "an element is of no known kind")
			out = append(out, kindFunction)
		}
		entries := r.count("table entries", maxTableEntries)
		total += entries
		within(total, maxTableEntries, "table entries")
		out = appendU32(out, entries)
		for range entries {
			if flags&expressions != 0 {
				out = w.constant(out, r)
			} else {
				out = appendU32(out, w.function(r))
			}
		}
	}
	return out
}

func (w *rewriter) dataSection(r *reader) {
	const passive, explicitMemory = 1, 2
	var offset []byte
	for range r.count("data segments", maxSegments) {
		flags := r.index("kind of data segment", 3)
		if flags == explicitMemory {
			r.index("memory", 1)
		}
		if flags != passive {
			offset = w.constant(offset[:0], r)
		}
		r.bytes(r.u32())
	}
}

// nameSection renumbers the names of functions, which make a trap readable.
// Names are optional, so damaged ones are dropped.
func (w *rewriter) nameSection(r *reader) (content []byte) {
	const functionNames = 1
	defer func() {
		if cause := recover(); cause != nil {
			if _, ok := cause.(refusal); !ok {
				panic(cause)
			}
		}
	}()
	for r != nil && r.left() > 0 {
		id := r.byte()
		part := r.sized()
		if id != functionNames {
			continue
		}
		n := part.count("names", len(w.functions))
		names := appendU32(nil, n)
		for range n {
			names = appendU32(names, w.function(part))
			name := part.name()
			names = appendSized(names, strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], ""))
		}
		return appendSized(append(appendSized(nil, "name"), functionNames), names)
	}
	return nil
}
