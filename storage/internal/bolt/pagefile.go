package bolt

import (
	"bytes"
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

const (
	metaBytes = 64
	boltMagic = 0xED0CDAED
)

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
		head := make(page, pageHeadBytes+metaBytes)
		if _, err := p.file.ReadAt(head, offset); err != nil {
			break
		}
		meta, sum := head[pageHeadBytes:], fnv.New64a()
		sum.Write(meta[:metaBytes-8])
		pageSize := int64(native.Uint32(meta[8:]))
		if native.Uint32(meta) != boltMagic || native.Uint64(meta[metaBytes-8:]) != sum.Sum64() || head.id() > 1 || offset != int64(head.id())*pageSize {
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
func (p *pageFile) read(id uint64) (page, error) {
	if err := p.take(id); err != nil {
		return nil, err
	}
	read, offset := make(page, p.pageSize), int64(id)*p.pageSize
	if _, err := p.file.ReadAt(read, offset); err != nil {
		return nil, fmt.Errorf("page %d cannot be read: %w", id, err)
	}
	overflow := uint64(read.overflow())
	if read.id() != id || id+overflow >= p.pages {
		return nil, fmt.Errorf("page %d was overwritten", id)
	}
	read = append(read, make([]byte, int64(overflow)*p.pageSize)...)
	if _, err := p.file.ReadAt(read[p.pageSize:], offset+p.pageSize); err != nil {
		return nil, fmt.Errorf("page %d cannot be read: %w", id, err)
	}
	// A page that claims too much must not cost its neighbours.
	if end, ok := read.end(); read.flags() != freelistPage && (!ok || int64(len(read)-end) >= p.pageSize) {
		return nil, fmt.Errorf("page %d is malformed", id)
	}
	for n := range overflow {
		if err := p.take(id + 1 + n); err != nil {
			return nil, err
		}
	}
	return read, nil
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
		only := page(value[bucketHeadBytes:])
		if _, ok := only.end(); ok && only.isLeaf() {
			w.leaf(only)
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
	p, err := w.read(id)
	if err == nil && p.flags() == freelistPage {
		err = fmt.Errorf("page %d is of the wrong kind", id)
	}
	if err != nil {
		w.damaged("%v", err)
		return true
	}
	if firstKey != nil && (p.count() == 0 || !bytes.Equal(p.element(0).key, firstKey)) {
		w.damaged("page %d does not start with the key that leads to it", id)
	}
	if p.isLeaf() {
		w.leafDepth = depth
		return w.leaf(p)
	}
	for i := range p.count() {
		if e := p.element(i); !w.page(e.child, e.key, depth+1) {
			return false
		}
	}
	return true
}

func (w *walk) leaf(p page) bool {
	for i := range p.count() {
		if w.visit != nil && !w.visit(p.element(i)) {
			return false
		}
	}
	return true
}

// buckets returns the value of each top-level bucket.
func (p *pageFile) buckets(damaged report) map[bucket][]byte {
	roots := map[bucket][]byte{}
	w := walk{pageFile: p, damaged: damaged, visit: func(e element) bool {
		if e.flags == 1 {
			roots[bucket(e.key)] = e.value
		}
		return true
	}}
	w.page(p.root, nil, 1)
	return roots
}

// checkFreelist makes sure that no page is both free and in use. It must follow the walks.
func (p *pageFile) checkFreelist(damaged report) {
	list, err := p.read(p.freelist)
	if err != nil || list.flags() != freelistPage {
		damaged("the list of free pages, at page %d, is unreadable", p.freelist)
		return
	}
	count, ids := uint64(list.count()), list[pageHeadBytes:]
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
