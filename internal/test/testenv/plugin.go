package testenv

import (
	"encoding/binary"
	"slices"
)

// Plugin assembles a real wasm parser that claims text holding match, and always prints the records.
func Plugin(name, version, match, records string) []byte {
	description := "parser\t1\t" + name + "\t" + version + "\nmatch\t" + match + "\n"
	// Memory holds the argument count at 0, two iovecs at 16 and 24, and the texts from 32.
	data := make([]byte, 16)
	for _, word := range []int{32, len(description), 32 + len(description), len(records)} {
		data = binary.LittleEndian.AppendUint32(data, uint32(word))
	}
	data = append(data, description+records...)

	const i32, constant, call, drop, end = 0x7f, 0x41, 0x10, 0x1a, 0x0b
	code := []byte{
		0, constant, 0, constant, 4, call, 0, drop, // args_sizes_get(0, 4)
		constant, 1,
		constant, 16, constant, 24, constant, 0, 0x28, 2, 0, constant, 2, 0x46, 0x1b, // two arguments ? 16 : 24
		constant, 1, constant, 8, call, 1, drop, end, // fd_write(1, that, 1, 8)
	}
	sized := func(content ...byte) []byte {
		return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
	}
	text := func(s string) []byte { return sized([]byte(s)...) }
	section := func(id byte, parts ...[]byte) []byte { return append([]byte{id}, sized(slices.Concat(parts...)...)...) }
	wasi := text("wasi_snapshot_preview1")
	return slices.Concat(
		[]byte("\x00asm\x01\x00\x00\x00"),
		section(1, []byte{3, 0x60, 2, i32, i32, 1, i32, 0x60, 4, i32, i32, i32, i32, 1, i32, 0x60, 0, 0}),
		section(2, []byte{2}, wasi, text("args_sizes_get"), []byte{0, 0}, wasi, text("fd_write"), []byte{0, 1}),
		section(3, []byte{1, 2}),
		section(5, []byte{1, 0, 1}),
		section(7, []byte{2}, text("memory"), []byte{2, 0}, text("_start"), []byte{0, 2}),
		section(10, []byte{1}, sized(code...)),
		section(11, []byte{1, 0, constant, 0, end}, sized(data...)),
	)
}
