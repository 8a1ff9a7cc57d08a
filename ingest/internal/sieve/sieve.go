// Package sieve looks for hundreds of short strings in one long text, most of which it lacks.
// Each block of the text gets a Bloom filter of its trigrams, and only the blocks that pass are searched.
package sieve

import "bytes"

const (
	blockBytes = 64 << 10
	// A filter reaches overlap bytes into the next block, for the strings that straddle the two.
	overlap    = 32
	filterBits = 14
)

type filter [1 << filterBits]bool

// Text is a text with its filters. One of a single block has none.
type Text struct {
	Bytes   []byte
	filters []filter
}

// New indexes a text, which must not change afterwards.
func New(text []byte) *Text {
	t := &Text{Bytes: text}
	if len(text) <= blockBytes {
		return t
	}
	t.filters = make([]filter, (len(text)+blockBytes-1)/blockBytes)
	for i := range t.filters {
		var last uint32
		f := &t.filters[i]
		for _, c := range t.block(i, overlap) {
			last = last<<8 | uint32(c)
			f[hash(last)] = true
		}
	}
	return t
}

func (t *Text) block(i, more int) []byte {
	return t.Bytes[i*blockBytes : min((i+1)*blockBytes+more, len(t.Bytes))]
}

// hash is Fibonacci hashing of the last three bytes.
func hash(last uint32) uint32 { return (last << 8) * 2654435769 >> (32 - filterBits) }

// Contains reports whether the text holds a string.
func (t *Text) Contains(needle string) bool {
	if t.filters == nil {
		return bytes.Contains(t.Bytes, []byte(needle))
	}
	for i := range t.filters {
		if t.filters[i].passes(needle[:min(len(needle), overlap)]) && bytes.Contains(t.block(i, len(needle)), []byte(needle)) {
			return true
		}
	}
	return false
}

func (f *filter) passes(needle string) bool {
	var last uint32
	for i := range len(needle) {
		last = last<<8 | uint32(needle[i])
		if i >= 2 && !f[hash(last)] {
			return false
		}
	}
	return true
}
