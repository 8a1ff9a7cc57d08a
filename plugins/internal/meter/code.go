package meter

import "fmt"

const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opSelectTyped  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28
	opLastAccess   = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI32LtS       = 0x48
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32Or        = 0x72
	opI32ShrU      = 0x76
	opLastNumeric  = 0xc4
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	opMisc         = 0xfc
	opVector       = 0xfd
)

// The instructions that follow opMisc.
const (
	miscLastTruncation = 7 + iota
	miscMemoryInit
	miscDataDrop
	miscMemoryCopy
	miscMemoryFill
	miscTableInit
	miscElemDrop
	miscTableCopy
	miscTableGrow
	miscTableSize
	miscTableFill
)

const vectorConst = 12

const (
	// baseCost covers the metering itself, and baseWeight an empty frame.
	baseCost   = 16
	baseWeight = 128
	// valueWeight is for the values that a few bytes of code can put in a frame
	// by the thousand: locals, and the results of calls that have several.
	valueWeight = 16
	// referenceWeight is never paid back: the runtime allocates for each
	// ref.func that runs, and keeps it for the life of the instance.
	referenceWeight = 64
)

// block is an open block, loop or if. The function's body is the first.
type block struct {
	loop   bool
	start  int // where it starts in the input
	nested int // bytes of the loops inside, which pay for themselves
	cost   int // where its cost is to be written in the output
	locals int // how many the interpreter clears on entering it
}

// body rewrites one function. Input that needs no change is copied in spans.
type body struct {
	*rewriter
	r      *reader
	out    []byte
	copied int
	// scratch is the index of the local that is added to hold a length.
	scratch int
	// weight is what a call of the function takes from the stack budget.
	weight int
	// recent holds where the two instructions before this one start.
	recent [2]int
	jumps  jumpTable
}

func (w *rewriter) codeSection(r *reader) []byte {
	n := r.count("functions", maxFunctions)
	if n != len(w.functions)-w.imports {
		r.malformed("its functions and their bodies differ in number")
	}
	out := appendU32(make([]byte, 0, r.left()+r.left()/3), n)
	var buffer []byte
	for _, typeIndex := range w.functions[w.imports:] {
		b := body{rewriter: w, r: r.sized(), out: buffer[:0]}
		b.rewrite(w.types[typeIndex])
		out, buffer = appendSized(out, b.out), b.out
	}
	return out
}

// rewrite wraps the body in a block, so that every way out passes the code
// that pays the stack back.
func (b *body) rewrite(s signature) {
	within(b.r.left(), maxFunctionBytes, "bytes in one function")
	b.declareLocals(s.params)
	b.weight = baseWeight + b.r.left() + valueWeight*b.scratch

	weightAt := b.charge(b.stackGlobal())
	b.blocks = append(b.blocks[:0], block{loop: true, start: b.r.at, cost: b.charge(b.fuelGlobal()), locals: b.scratch})
	b.refuelIfSpent(true)
	b.out = append(append(b.out, opBlock), s.block...)

	for b.copied = b.r.at; len(b.blocks) > 0; {
		start := b.r.at
		b.instruction()
		b.recent = [2]int{b.recent[1], start}
	}
	if b.r.left() != 0 {
		b.r.malformed("a function goes on after its end")
	}
	b.copyTo(b.r.at)
	b.weight = min(b.weight, stackBudget+1)
	b.setAmount(weightAt, b.weight)
	b.adjust(b.stackGlobal(), b.weight, opI32Add)
	b.out = append(b.out, opEnd)
}

func (b *body) declareLocals(params int) {
	groups := b.r.count("groups of locals", maxLocals)
	start := b.r.at
	b.scratch = params
	for range groups {
		b.scratch += int(b.r.u32())
		within(b.scratch, maxLocals, "locals in one function")
		b.r.valueType()
	}
	b.locals += b.scratch
	within(b.locals, maxAllLocals, "locals")
	b.out = append(append(appendU32(b.out, groups+1), b.r.data[start:b.r.at]...), 1, typeI32)
}

// instruction decodes one instruction. It must split the bytes exactly as the
// runtime does, or a loop could hide in what it takes for an operand.
func (b *body) instruction() {
	r := b.r
	start := r.at
	switch op := r.byte(); op {
	case opUnreachable, opNop, opElse, opDrop, opSelect, opRefIsNull:
	case opBlock, opIf:
		b.blockType()
		b.blocks = append(b.blocks, block{})
	case opLoop:
		b.blockType()
		b.copyTo(r.at)
		b.blocks = append(b.blocks, block{loop: true, start: r.at, cost: b.charge(b.fuelGlobal())})
		b.refuelIfSpent(false)
		if r.data[start+1] == typeEmpty {
			b.findJumpTable()
		}
	case opEnd:
		b.closeBlock()
	case opBr:
		b.replace(start, op, b.shortcut(r.index("label", len(b.blocks))))
	case opBrIf:
		r.index("label", len(b.blocks))
	case opBrTable:
		for range r.count("labels", maxFunctionBytes) + 1 {
			r.index("label", len(b.blocks))
		}
	case opReturn:
		b.replace(start, opBr, uint32(len(b.blocks)-1))
	case opCall:
		peek := *r
		b.weighResults(b.functions[peek.index("function", len(b.functions))])
		b.replace(start, op, b.function(r))
	case opCallIndirect:
		b.weighResults(r.index("type", len(b.types)))
		r.u32()
	case opSelectTyped:
		r.expect(1, "a select has several types")
		r.valueType()
	case opLocalGet, opLocalSet, opLocalTee:
		r.index("local", b.scratch)
	case opGlobalGet, opGlobalSet:
		r.index("global", b.globals)
	case opTableGet, opTableSet:
		r.u32()
		b.Restorable = b.Restorable && op == opTableGet
	case opMemorySize, opMemoryGrow:
		b.firstMemory()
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
		b.replace(start, op, b.function(r))
		b.adjust(b.stackGlobal(), referenceWeight, opI32Sub)
		b.refuelIfSpent(true)
		b.Restorable = false
	case opMisc:
		b.miscInstruction(start)
	case opVector:
		b.vectorInstruction()
	default:
		if op >= opFirstAccess && op <= opLastAccess {
			b.memoryOperand()
		} else if op < opFirstNumeric || op > opLastNumeric {
			r.unsupported(fmt.Sprintf("the instruction 0x%02x", op))
		}
	}
}

func (b *body) miscInstruction(start int) {
	r := b.r
	op := r.byte()
	switch op {
	case miscMemoryInit:
		r.u32()
		b.firstMemory()
	case miscMemoryCopy:
		b.firstMemory()
		b.firstMemory()
	case miscMemoryFill:
		b.firstMemory()
	case miscTableInit, miscTableCopy:
		r.u32()
		r.u32()
	case miscDataDrop, miscElemDrop, miscTableGrow, miscTableSize, miscTableFill:
		r.u32()
	default:
		if op > miscLastTruncation {
			r.unsupported(fmt.Sprintf("the instruction 0xfc 0x%02x", op))
		}
	}
	switch op {
	case miscMemoryInit, miscMemoryCopy, miscMemoryFill, miscTableInit, miscTableCopy, miscTableFill:
		b.copyTo(start)
		b.chargeLength()
	}
	switch op {
	case miscDataDrop, miscElemDrop, miscTableInit, miscTableCopy, miscTableGrow, miscTableFill:
		b.Restorable = false
	}
}

// vectorInstruction takes only the shortest encoding of an opcode. The runtime
// reads one byte of it, and passes over a second byte of 1 as a nop.
func (b *body) vectorInstruction() {
	switch op := b.r.byte(); {
	case op <= 11, op == 92, op == 93: // loads and stores
		b.memoryOperand()
	case op == vectorConst, op == 13: // and shuffle
		b.r.bytes(16)
	case op >= 21 && op <= 34: // lanes
		b.r.byte()
	case op >= 84 && op <= 91: // loads and stores of a lane
		b.memoryOperand()
		b.r.byte()
	case op >= 0x80 && b.r.byte() != 1:
		b.r.unsupported("an unknown vector instruction")
	}
}

func (b *body) weighResults(typeIndex uint32) {
	if results := len(b.types[typeIndex].results); results > 1 {
		b.weight += valueWeight * results
	}
}

func (b *body) blockType() {
	peek := *b.r
	if t := peek.byte(); t == typeEmpty || isValueType(t) {
		*b.r = peek
		return
	}
	b.r.index("type", len(b.types))
	if b.r.data[b.r.at-1]&0x40 != 0 { // the sign bit
		b.r.unsupported("an unknown type of block")
	}
}

func (b *body) memoryOperand() {
	b.r.index("alignment", 8)
	b.r.u32()
}

func (b *body) firstMemory() {
	if b.r.byte() != 0 {
		b.r.unsupported("several memories")
	}
}

// closeBlock fills in what a pass through a loop or function costs: its
// length, less that of the loops inside.
func (b *body) closeBlock() {
	closed := b.blocks[len(b.blocks)-1]
	b.blocks = b.blocks[:len(b.blocks)-1]
	b.jumps.open = min(b.jumps.open, len(b.blocks))
	paid := closed.nested
	if closed.loop {
		paid = b.r.at - closed.start
		b.setAmount(closed.cost, baseCost+closed.locals+paid-closed.nested)
	}
	if len(b.blocks) > 0 {
		b.blocks[len(b.blocks)-1].nested += paid
	}
}

func (b *body) copyTo(end int) {
	b.out, b.copied = append(b.out, b.r.data[b.copied:end]...), end
}

// replace swaps the instruction just read for another.
func (b *body) replace(start int, op byte, operand uint32) {
	b.copyTo(start)
	b.emit(op, int(operand))
	b.copied = b.r.at
}

func (b *body) emit(op byte, operand int) { b.out = appendU32(append(b.out, op), operand) }

func (b *body) adjust(global, amount int, op byte) {
	b.emit(opGlobalGet, global)
	b.out = append(appendSigned(append(b.out, opI32Const), amount), op)
	b.emit(opGlobalSet, global)
}

// charge takes from a global, and returns where the four bytes of the amount go.
func (b *body) charge(global int) (at int) {
	b.emit(opGlobalGet, global)
	at = len(b.out) + 1
	b.out = append(b.out, opI32Const, 0, 0, 0, 0, opI32Sub)
	b.emit(opGlobalSet, global)
	return at
}

// setAmount completes a charge. The amount must be below 2^27.
func (b *body) setAmount(at, amount int) {
	copy(b.out[at:], []byte{byte(amount) | 0x80, byte(amount>>7) | 0x80, byte(amount>>14) | 0x80, byte(amount >> 21)})
}

// chargeLength takes fuel for the length on top of the stack, and leaves it there.
func (b *body) chargeLength() {
	b.emit(opLocalTee, b.scratch)
	b.emit(opGlobalGet, b.fuelGlobal())
	b.emit(opLocalGet, b.scratch)
	b.out = append(b.out, opI32Const, 1, opI32ShrU, opI32Sub)
	b.emit(opGlobalSet, b.fuelGlobal())
	b.refuelIfSpent(false)
}

func (b *body) refuelIfSpent(orStack bool) {
	b.emit(opGlobalGet, b.fuelGlobal())
	if orStack {
		b.emit(opGlobalGet, b.stackGlobal())
		b.out = append(b.out, opI32Or)
	}
	b.out = append(b.out, opI32Const, 0, opI32LtS, opIf, typeEmpty)
	b.emit(opGlobalGet, b.stackGlobal())
	b.emit(opCall, b.imports)
	b.emit(opGlobalSet, b.fuelGlobal())
	b.out = append(b.out, opEnd)
}
