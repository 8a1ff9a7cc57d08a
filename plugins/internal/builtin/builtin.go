// Package builtin holds the built-in parsers, compiled from plugins/parsers
// into one module. The module is committed so that `go install` alone builds
// Benchline.
package builtin

import (
	_ "embed"

	"github.com/klauspost/compress/zstd"
)

//go:generate go run ./generate

//go:embed parsers.wasm.zst
var compressed []byte

// Stamp holds the hashes of the module and of its sources. A test keeps it true.
//
//go:embed parsers.sum
var Stamp []byte

// Wasm returns the module.
func Wasm() ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(compressed, nil)
}
