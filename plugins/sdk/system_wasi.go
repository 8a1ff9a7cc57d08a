//go:build wasip1

package sdk

import (
	"errors"
	"io"
	"strings"
	"unsafe"
)

// This file calls WASI directly. Package os would add much to a plugin's
// size, and reads the arguments only once, before the snapshot is taken.

//go:wasmexport benchline_run
func run() { Main() }

type descriptor int32

const stdin, stdout, stderr descriptor = 0, 1, 2

var errStream = errors.New("the host refused a read or write")

// vector is WASI's iovec.
type vector struct{ address, length uint32 }

func vectorOf(b []byte) vector {
	return vector{uint32(uintptr(unsafe.Pointer(unsafe.SliceData(b)))), uint32(len(b))}
}

func (d descriptor) Read(b []byte) (int, error) {
	var n uint32
	v := vectorOf(b)
	if fdRead(int32(d), unsafe.Pointer(&v), 1, &n) != 0 {
		panic(errStream)
	}
	if n == 0 && len(b) > 0 {
		return 0, io.EOF
	}
	return int(n), nil
}

func (d descriptor) Write(b []byte) (int, error) {
	for written := 0; written < len(b); {
		var n uint32
		v := vectorOf(b[written:])
		if fdWrite(int32(d), unsafe.Pointer(&v), 1, &n) != 0 {
			return written, errStream
		}
		written += int(n)
	}
	return len(b), nil
}

func arguments() []string {
	var count, size uint32
	if argsSizesGet(&count, &size) != 0 || count == 0 {
		return nil
	}
	addresses, text := make([]uint32, count), make([]byte, size)
	if argsGet(&addresses[0], &text[0]) != 0 {
		return nil
	}
	return strings.Split(string(text[:size-1]), "\x00")[1:]
}

//go:wasmimport wasi_snapshot_preview1 fd_read
//go:noescape
func fdRead(fd int32, vectors unsafe.Pointer, count uint32, n *uint32) uint32

//go:wasmimport wasi_snapshot_preview1 fd_write
//go:noescape
func fdWrite(fd int32, vectors unsafe.Pointer, count uint32, n *uint32) uint32

//go:wasmimport wasi_snapshot_preview1 args_sizes_get
//go:noescape
func argsSizesGet(count, size *uint32) uint32

//go:wasmimport wasi_snapshot_preview1 args_get
//go:noescape
func argsGet(addresses *uint32, text *byte) uint32

//go:wasmimport wasi_snapshot_preview1 proc_exit
func exit(status int32)
