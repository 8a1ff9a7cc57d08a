package bolt

import (
	"bytes"
	"encoding/binary"
)

// The layout of a page, from bbolt's internal/common.
const (
	pageHeadBytes = 16
	elementBytes  = 16
	branchPage    = 0x01
	leafPage      = 0x02
	freelistPage  = 0x10
)

var native = binary.NativeEndian

// page is a head, a table of elements, and their keys and values.
type page []byte

func (p page) id() uint64       { return native.Uint64(p) }
func (p page) flags() uint16    { return native.Uint16(p[8:]) }
func (p page) count() int       { return int(native.Uint16(p[10:])) }
func (p page) overflow() uint32 { return native.Uint32(p[12:]) }
func (p page) isLeaf() bool     { return p.flags() == leafPage }

// extent says where an element's key and value lie.
func (p page) extent(i int) (key, value, end int) {
	at := pageHeadBytes + i*elementBytes
	fields := p[at : at+elementBytes]
	if p.isLeaf() {
		key = at + int(native.Uint32(fields[4:]))
		value = key + int(native.Uint32(fields[8:]))
		return key, value, value + int(native.Uint32(fields[12:]))
	}
	key = at + int(native.Uint32(fields))
	end = key + int(native.Uint32(fields[4:]))
	return key, end, end
}

// end returns how many bytes of a leaf or branch are used, if it is well formed.
// Keys and values lie end to end after the table, which shows up any wrong count or length.
func (p page) end() (end int, ok bool) {
	if len(p) < pageHeadBytes || !p.isLeaf() && (p.flags() != branchPage || p.count() == 0) {
		return 0, false
	}
	if end = pageHeadBytes + p.count()*elementBytes; end > len(p) {
		return 0, false
	}
	for i := range p.count() {
		key, value, next := p.extent(i)
		if key != end || value == key || next > len(p) {
			return 0, false
		}
		end = next
	}
	return end, p.count() > 0 || len(bytes.TrimRight(p[end:], "\x00")) == 0
}

// element is an entry of a leaf, or a child of a branch.
type element struct {
	key, value []byte
	flags      uint32 // 1 for a bucket
	child      uint64
}

func (p page) element(i int) element {
	key, value, end := p.extent(i)
	e, fields := element{key: p[key:value:value], value: p[value:end:end]}, p[pageHeadBytes+i*elementBytes:]
	if p.isLeaf() {
		e.flags = native.Uint32(fields)
	} else {
		e.child = native.Uint64(fields[8:])
	}
	return e
}
