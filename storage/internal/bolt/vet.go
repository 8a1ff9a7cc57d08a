package bolt

import (
	"bytes"
	"sort"
	"unsafe"

	"benchline/storage/internal/backend"
)

// Checksums cover entries, but not the head of the leaf that holds them, and a
// large file has too many leaves to check on opening. With a wrong count there,
// a scan would skip entries; with a wrong length, a write would free pages that
// are in use. So each leaf is vetted just before bbolt relies on it, which takes
// well under a microsecond. The branches were checked on opening.

// mapped returns bbolt's own map of the file, which stays put until the transaction commits.
func (t *tx) mapped() []byte {
	if t.file == nil {
		info := t.bolt.DB().Info()
		t.file, t.pageSize = unsafe.Slice((*byte)(unsafe.Add(nil, info.Data)), t.bolt.Size()), info.PageSize
	}
	return t.file
}

// page returns a page, which must start with firstKey if that is known.
func (t *tx) page(name bucket, id uint64, firstKey []byte) page {
	file := t.mapped()
	if id >= uint64(len(file)/t.pageSize) {
		check(backend.Damaged("bucket %q points to page %d, beyond the file", name, id))
	}
	p := page(file[int(id)*t.pageSize:])
	size := (1 + int(p.overflow())) * t.pageSize
	sound := p.id() == id && size <= len(p)
	if sound {
		end, ok := p[:size].end()
		sound = ok && (!p.isLeaf() || end > size-t.pageSize)
	}
	if !sound || firstKey != nil && (p.count() == 0 || !bytes.Equal(p.element(0).key, firstKey)) {
		check(backend.Damaged("page %d of bucket %q is malformed", id, name))
	}
	return p
}

// vet checks the leaf where a key belongs, and if it may be merged, those beside
// it. It returns the first keys of that leaf and of the next, or nil at either end.
func (t *tx) vet(name bucket, key []byte, merging bool) (low, high []byte) {
	root := uint64(t.open(name).Root())
	if root == 0 { // A small bucket has no page of its own.
		return nil, nil
	}
	for p := t.page(name, root, nil); !p.isLeaf(); {
		at := max(0, sort.Search(p.count(), func(i int) bool { return bytes.Compare(p.element(i).key, key) > 0 })-1)
		if at+1 < p.count() {
			high = p.element(at + 1).key
		}
		for i := max(at-1, 0); merging && i < min(at+2, p.count()); i++ {
			t.page(name, p.element(i).child, p.element(i).key)
		}
		next := p.element(at)
		low, p = next.key, t.page(name, next.child, next.key)
	}
	return low, high
}
