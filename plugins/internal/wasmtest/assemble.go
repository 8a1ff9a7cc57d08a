// Package wasmtest assembles small WebAssembly plugins for tests, among them
// the hostile ones that no compiler would write.
package wasmtest

import (
	"encoding/binary"
	"strings"
)

// Instructions. Code is a string of bytes, so that + joins it.
const (
	Unreachable = "\x00"
	Block       = "\x02\x40"
	Loop        = "\x03\x40"
	If          = "\x04\x40"
	End         = "\x0b"
	Return      = "\x0f"
	Drop        = "\x1a"
	Load        = "\x28\x02\x00"
	Store       = "\x36\x02\x00"
	MemorySize  = "\x3f\x00"
	MemoryGrow  = "\x40\x00"
	IsZero      = "\x45"
	Equal       = "\x46"
	NotEqual    = "\x47"
	Add         = "\x6a"
	Subtract    = "\x6b"
	NullFunc    = "\xd0\x70"
	IsNull      = "\xd1"
	TableGet    = "\x25\x00"
	TableSet    = "\x26\x00"
	MemoryFill  = "\xfc\x0b\x00"
	TableGrow   = "\xfc\x0f\x00"
	TableSize   = "\xfc\x10\x00"
)

// The functions of a Plugin, by index: the imports, then its own.
const (
	FdWrite = iota
	FdRead
	ArgsSizesGet
	EnvironSizesGet
	RandomGet
	ClockTimeGet
	PollOneoff
	ProcExit
	FdClose
	FdPrestatGet
	Main
	Initialize
	// Helper takes an i32 and returns nothing.
	Helper
	sixteenZeros
)

// Header starts every module.
const Header = "\x00asm\x01\x00\x00\x00"

// Scratch is an address that a test may use, with a page free behind it.
const Scratch = 1 << 16

const (
	describeAt = 64
	textAt     = 1024
)

// Number encodes an unsigned number.
func Number(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

// Const pushes an i32.
func Const(n int) string {
	code := []byte{0x41}
	for ; n < -64 || n > 63; n >>= 7 {
		code = append(code, byte(n)|0x80)
	}
	return string(append(code, byte(n)&0x7f))
}

// Call pushes i32 arguments and calls a function.
func Call(function int, arguments ...int) (code string) {
	for _, argument := range arguments {
		code += Const(argument)
	}
	return code + "\x10" + Number(function)
}

// Br branches to a label.
func Br(label int) string { return "\x0c" + Number(label) }

// BrIf branches unless the top of the stack is zero.
func BrIf(label int) string { return "\x0d" + Number(label) }

// LocalGet pushes a local.
func LocalGet(index int) string { return "\x20" + Number(index) }

// LocalSet pops into a local.
func LocalSet(index int) string { return "\x21" + Number(index) }

// GlobalGet pushes a global.
func GlobalGet(index int) string { return "\x23" + Number(index) }

// GlobalSet pops into a global.
func GlobalSet(index int) string { return "\x24" + Number(index) }

// RefFunc pushes a reference to an exported function.
func RefFunc(function int) string { return "\xd2" + Number(function) }

// Forever repeats code.
func Forever(code string) string { return Loop + code + Br(0) + End }

// Assert traps unless code leaves the given i32.
func Assert(code string, want int) string {
	return code + Const(want) + NotEqual + If + Unreachable + End
}

// Write writes a part of memory to a descriptor, and ignores the result.
func Write(fd, address, length int) string {
	return Const(0) + Const(address) + Store + Const(4) + Const(length) + Store + Call(FdWrite, fd, 0, 1, 8) + Drop
}

// Sized puts its length before content.
func Sized(content string) string { return Number(len(content)) + content }

// List puts their number before entries.
func List(entries ...string) string { return Number(len(entries)) + strings.Join(entries, "") }

// Section encodes a section of a module.
func Section(id byte, content string) string { return string([]byte{id}) + Sized(content) }

// Plugin is a module with one parser, two pages of memory, a table, one mutable
// i32 global and one i32 local in each function.
type Plugin struct {
	// Name defaults to "test". The parser matches the text "RUN " and its name.
	Name string
	// Describe replaces what it prints for "describe".
	Describe string
	// Text is placed in memory, for Print.
	Text string
	// Parse, Helper and Initialize are code. Initialize is used only by a Reactor.
	Parse, Helper, Initialize string
	Reactor                   bool
	// StartFirst runs Initialize as the module's start function.
	StartFirst bool
	// Locals replaces the declaration of the helper's locals.
	Locals string
	// Sections replace the usual ones, by id.
	Sections map[byte]string
}

// Print writes the given length of the plugin's Text to a descriptor.
func Print(fd, length int) string { return Write(fd, textAt, length) }

// Printing returns a plugin that prints records, in which "|" stands for a tab.
func Printing(name, records string) Plugin {
	return Plugin{Name: name, Text: records, Parse: Print(1, len(records))}
}

// Wasm assembles the plugin.
func (p Plugin) Wasm() []byte {
	if p.Name == "" {
		p.Name = "test"
	}
	if p.Describe == "" {
		p.Describe = "parser|1|" + p.Name + "|1.0\nmatch|RUN " + p.Name + "\n"
	}
	const i32, i64, oneLocal = "\x7f", "\x7e", "\x01\x01\x7f"
	if p.Locals == "" {
		p.Locals = oneLocal
	}
	signature := func(params, results string) string { return "\x60" + Sized(params) + Sized(results) }
	imported := func(name string, signature int) string {
		return Sized("wasi_snapshot_preview1") + Sized(name) + "\x00" + Number(signature)
	}
	exported := func(name string, function int) string { return Sized(name) + "\x00" + Number(function) }
	data := func(address int, text string) string {
		return "\x00" + Const(address) + End + Sized(strings.ReplaceAll(text, "|", "\t"))
	}
	describe := Call(ArgsSizesGet, 16, 20) + Drop + Const(16) + Load + Const(2) + Equal + If + Write(1, describeAt, len(p.Describe)) + Return + End
	sections := map[byte]string{
		1: List(signature("", ""), signature(i32, ""), signature(i32, i32), signature(i32+i32, i32), signature(i32+i32+i32+i32, i32), signature(i32+i64+i32, i32),
			signature("", strings.Repeat(i32, 16))),
		2: List(imported("fd_write", 4), imported("fd_read", 4), imported("args_sizes_get", 3), imported("environ_sizes_get", 3), imported("random_get", 3),
			imported("clock_time_get", 5), imported("poll_oneoff", 4), imported("proc_exit", 1), imported("fd_close", 2), imported("fd_prestat_get", 3)),
		3: List("\x00", "\x00", "\x01", "\x06"),
		4: List("\x70\x00\x01"),
		5: List("\x00\x02"),
		6: List(i32 + "\x01" + Const(0) + End),
		7: List(exported("_start", Main)),
		10: List(Sized(oneLocal+describe+p.Parse+End), Sized(oneLocal+p.Initialize+End), Sized(p.Locals+p.Helper+End),
			Sized(List()+strings.Repeat(Const(0), 16)+End)),
		11: List(data(describeAt, p.Describe), data(textAt, p.Text)),
	}
	if p.Reactor {
		sections[7] = List(exported("benchline_run", Main), exported("_initialize", Initialize))
	}
	if p.StartFirst {
		sections[8] = Number(Initialize)
	}
	wasm := Header
	for _, id := range []byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 10, 11, 0} {
		content, ok := p.Sections[id]
		if !ok {
			content = sections[id]
		}
		if content != "" {
			wasm += Section(id, content)
		}
	}
	return []byte(wasm)
}
