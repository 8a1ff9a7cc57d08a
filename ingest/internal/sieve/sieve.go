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
		for _, c := range text[i*blockBytes : min((i+1)*blockBytes+overlap, len(text))] {
			last = last<<8 | uint32(c)
			f[hash(last)] = true
		}
	}
	return t
}

// hash is Fibonacci hashing of the last three bytes.
func hash(last uint32) uint32 { return (last << 8) * 2654435769 >> (32 - filterBits) }

// Contains reports whether the text holds a string.
func (t *Text) Contains(needle string) bool { return t.Index(needle, 0, len(t.Bytes)) >= 0 }

// Index returns the first place in [from, to) at which a string starts, or -1.
func (t *Text) Index(needle string, from, to int) int {
	for from < to {
		i := from / blockBytes
		end := min((i+1)*blockBytes, to)
		if t.filters == nil || t.filters[i].passes(needle[:min(len(needle), overlap)]) {
			if at := bytes.Index(t.Bytes[from:min(end+len(needle)-1, len(t.Bytes))], []byte(needle)); at >= 0 {
				return from + at
			}
		}
		from = end
	}
	return -1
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
