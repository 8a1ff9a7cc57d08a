package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"os"
)

// pageFile reads bbolt's file format without bbolt, which trusts every pointer
// in it: a short file ends the process with a fault, a loop of pages overflows
// its stack, and a wrong list of free pages makes it overwrite live ones. This
// reader trusts nothing, reports each fault, and goes on with the next page.
type pageFile struct {
	file     *os.File
	size     int64
	pageSize int64
	header
	// used marks the pages that have been reached, so that none is reached twice.
	used []bool
}

// header is the part of a meta page that says where everything is.
type header struct{ root, freelist, pages, transaction uint64 }

// The layout of a page, from bbolt's internal/common.
const (
	pageHeadBytes = 16 // id, flags, count, overflow
	elementBytes  = 16
	metaBytes     = 64
	boltMagic     = 0xED0CDAED
	branchPage    = 0x01
	leafPage      = 0x02
	freelistPage  = 0x10
)

var native = binary.NativeEndian

// report receives a description of damage.
type report func(format string, args ...any)

// readHeader finds the newest header. It returns false if there is none to go on from.
func (p *pageFile) readHeader(damaged report) bool {
	if p.size == 0 {
		damaged("the file is empty")
		return false
	}
	valid := 0
	// The second header follows the first by one page, whose size only a header tells.
	for offset := int64(0); offset <= 64<<10; offset = max(2*offset, 1<<10) {
		meta := make([]byte, metaBytes)
		if _, err := p.file.ReadAt(meta, offset+pageHeadBytes); err != nil {
			break
		}
		sum := fnv.New64a()
		sum.Write(meta[:metaBytes-8])
		pageSize := int64(native.Uint32(meta[8:]))
		if native.Uint32(meta) != boltMagic || native.Uint64(meta[metaBytes-8:]) != sum.Sum64() || offset != 0 && offset != pageSize {
			continue
		}
		found := header{root: native.Uint64(meta[16:]), freelist: native.Uint64(meta[32:]), pages: native.Uint64(meta[40:]), transaction: native.Uint64(meta[48:])}
		if valid++; valid == 1 || found.transaction > p.transaction {
			p.header, p.pageSize = found, pageSize
		}
	}
	if valid == 0 || p.pageSize < 1<<10 || p.pageSize > 64<<10 {
		damaged("it has no header, so it was overwritten or is not a database")
		return false
	}
	if whole := uint64(p.size / p.pageSize); whole < p.pages {
		damaged("the file is cut short: it has %d of %d bytes", p.size, p.pages*uint64(p.pageSize))
		p.pages = whole
	} else if valid == 1 {
		// bbolt would fall back on the other one without a word.
		damaged("one of its two headers is unreadable, so the last write may be lost")
	}
	p.used = make([]bool, max(p.pages, 2))
	p.used[0], p.used[1] = true, true
	return true
}

func (p *pageFile) take(id uint64) error {
	if id >= p.pages {
		return fmt.Errorf("page %d is past the end of the file", id)
	}
	if p.used[id] {
		return fmt.Errorf("page %d is used twice", id)
	}
	p.used[id] = true
	return nil
}

// read takes a page, with those that it overflows into.
func (p *pageFile) read(id uint64) ([]byte, error) {
	if err := p.take(id); err != nil {
		return nil, err
	}
	page, offset := make([]byte, p.pageSize), int64(id)*p.pageSize
	if _, err := p.file.ReadAt(page, offset); err != nil {
		return nil, fmt.Errorf("page %d cannot be read: %w", id, err)
	}
	overflow := uint64(native.Uint32(page[12:]))
	if native.Uint64(page) != id || id+overflow >= p.pages {
		return nil, fmt.Errorf("page %d was overwritten", id)
	}
	for n := range overflow {
		if err := p.take(id + 1 + n); err != nil {
			return nil, err
		}
	}
	page = append(page, make([]byte, int64(overflow)*p.pageSize)...)
	if _, err := p.file.ReadAt(page[p.pageSize:], offset+p.pageSize); err != nil {
		return nil, fmt.Errorf("page %d cannot be read: %w", id, err)
	}
	return page, nil
}

// element is an entry of a leaf, or a child of a branch.
type element struct {
	key, value []byte
	isBucket   bool
	child      uint64
}

// elements splits a page. Its keys and values lie end to end after the table
// of them, which shows up a wrong count or length.
func elements(page []byte) (list []element, isLeaf, ok bool) {
	if len(page) < pageHeadBytes {
		return nil, false, false
	}
	flags, count := native.Uint16(page[8:]), int(native.Uint16(page[10:]))
	next := pageHeadBytes + count*elementBytes
	if isLeaf = flags == leafPage; !isLeaf && (flags != branchPage || count == 0) || next > len(page) {
		return nil, false, false
	}
	if count == 0 && len(bytes.TrimRight(page[pageHeadBytes:], "\x00")) > 0 {
		return nil, false, false
	}
	list = make([]element, count)
	for i := range list {
		at := pageHeadBytes + i*elementBytes
		field := func(n int) int { return int(native.Uint32(page[at+4*n:])) }
		kind, start, keyBytes, valueBytes := 0, field(0), field(1), 0
		if isLeaf {
			kind, start, keyBytes, valueBytes = field(0), field(1), field(2), field(3)
		} else {
			list[i].child = native.Uint64(page[at+8:])
		}
		end := next + keyBytes + valueBytes
		if at+start != next || end > len(page) || keyBytes == 0 || kind > 1 {
			return nil, false, false
		}
		list[i].key, list[i].value, list[i].isBucket = page[next:next+keyBytes:next+keyBytes], page[next+keyBytes:end:end], kind == 1
		next = end
	}
	return list, isLeaf, true
}

// walk visits one tree of pages in key order.
type walk struct {
	*pageFile
	damaged report
	// visit is nil in a walk that reads only branches, about a page in fifty.
	visit     func(element) bool
	leafDepth int
}

// bucket walks the tree that a bucket's value points to or holds.
func (w *walk) bucket(value []byte) {
	const bucketHeadBytes = 16 // root page, sequence
	switch {
	case len(value) < bucketHeadBytes:
		w.damaged("its root is malformed")
	case native.Uint64(value) == 0:
		if list, isLeaf, _ := elements(value[bucketHeadBytes:]); isLeaf {
			w.leaf(list)
		} else {
			w.damaged("its only page is malformed")
		}
	default:
		w.page(native.Uint64(value), nil, 1)
	}
}

// page returns false once visit has.
func (w *walk) page(id uint64, firstKey []byte, depth int) bool {
	if w.visit == nil && depth == w.leafDepth {
		if err := w.take(id); err != nil {
			w.damaged("%v", err)
		}
		return true
	}
	page, err := w.read(id)
	if err != nil {
		w.damaged("%v", err)
		return true
	}
	list, isLeaf, ok := elements(page)
	if !ok {
		w.damaged("page %d is malformed", id)
		return true
	}
	if firstKey != nil && (len(list) == 0 || !bytes.Equal(list[0].key, firstKey)) {
		w.damaged("page %d does not start with the key that leads to it", id)
	}
	if isLeaf {
		w.leafDepth = depth
		return w.leaf(list)
	}
	for _, e := range list {
		if !w.page(e.child, e.key, depth+1) {
			return false
		}
	}
	return true
}

func (w *walk) leaf(list []element) bool {
	for _, e := range list {
		if w.visit != nil && !w.visit(e) {
			return false
		}
	}
	return true
}

// buckets returns the value of each top-level bucket.
func (p *pageFile) buckets(damaged report) map[bucket][]byte {
	roots := map[bucket][]byte{}
	w := walk{pageFile: p, damaged: damaged, visit: func(e element) bool {
		if e.isBucket {
			roots[bucket(e.key)] = e.value
		}
		return true
	}}
	w.page(p.root, nil, 1)
	return roots
}

// checkFreelist makes sure that no page is both free and in use. It must follow the walks.
func (p *pageFile) checkFreelist(damaged report) {
	page, err := p.read(p.freelist)
	if err != nil || native.Uint16(page[8:]) != freelistPage {
		damaged("the list of free pages, at page %d, is unreadable", p.freelist)
		return
	}
	count, ids := uint64(native.Uint16(page[10:])), page[pageHeadBytes:]
	if count == 0xFFFF {
		count, ids = native.Uint64(ids), ids[8:]
	}
	var last uint64
	for i := range count {
		if count > uint64(len(ids)/8) || native.Uint64(ids[8*i:]) <= last || p.take(native.Uint64(ids[8*i:])) != nil {
			damaged("the list of free pages, at page %d, is wrong", p.freelist)
			return
		}
		last = native.Uint64(ids[8*i:])
	}
}
