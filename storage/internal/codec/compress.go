// Package codec holds the byte encodings that both stores share: checksums,
// compression, lists of numbers and runs. docs/layouts.md describes them.
package codec

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// ErrMalformed reports bytes that none of the encodings produced.
var ErrMalformed = errors.New("its bytes are malformed")

// dictionary primes the compressor, because most texts are too short to learn
// from. Stored frames name it by its id, so it can never change: add another.
//
//go:embed dictionary1.bin
var dictionary []byte

const dictionaryID = 1

// coders lets small uploads pass while a large one is being compressed.
const coders = 4

var encoder = sync.OnceValue(func() *zstd.Encoder {
	return must(zstd.NewWriter(nil, zstd.WithEncoderDictRaw(dictionaryID, dictionary), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(coders), zstd.WithWindowSize(256<<10),
		zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true)))
})

var decoder = sync.OnceValue(func() *zstd.Decoder {
	return must(zstd.NewReader(nil, zstd.WithDecoderDictRaw(dictionaryID, dictionary), zstd.WithDecoderConcurrency(coders)))
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err) // The options are constants.
	}
	return value
}

// Compress returns text as one Zstandard frame.
func Compress(text []byte) []byte {
	return encoder().EncodeAll(text, make([]byte, 0, len(text)/2+32))
}

// Decompress is the inverse of Compress.
func Decompress(frame []byte) ([]byte, error) {
	text, err := decoder().DecodeAll(frame, []byte{})
	if err != nil || len(frame) == 0 {
		return nil, ErrMalformed
	}
	return text, nil
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli()), castagnoli(), value)
}

// Seal returns a copy of value that ends in a checksum. The key is part of the
// sum, so that a good value in the wrong place fails too.
func Seal(key, value []byte) []byte {
	sealed := append(make([]byte, 0, len(value)+crc32.Size), value...)
	return binary.BigEndian.AppendUint32(sealed, checksum(key, value))
}

// Unseal returns the value that Seal was given, as a part of sealed.
func Unseal(key, sealed []byte) (value []byte, ok bool) {
	end := len(sealed) - crc32.Size
	if end < 0 || checksum(key, sealed[:end]) != binary.BigEndian.Uint32(sealed[end:]) {
		return nil, false
	}
	return sealed[:end:end], true
}
