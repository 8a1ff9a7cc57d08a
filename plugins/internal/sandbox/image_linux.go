package sandbox

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A small parse writes a tenth of a Go guest's memory. So a guest gets a
// copy-on-write mapping of its snapshot, and the kernel's page map tells which
// pages have become its own. Only those are copied back.
//
// Why not drop those pages with madvise? The next parse would write the same
// ones, and its page faults cost about as much as copying everything.

// The bits of an entry in the page map.
const (
	pageOfFile  = 1 << 61
	pageSwapped = 1 << 62
	pagePresent = 1 << 63
	entryBytes  = 8
)

// remapEvery is how often a guest's own pages are dropped, so that those which
// one odd upload wrote are not copied for ever.
const remapEvery = 256

// image is a snapshot's memory as a file.
type image struct {
	file *os.File
	// content maps the file for reading.
	content []byte
}

// pageMap is nil unless it has been seen to work: some containers hide or fake it.
var pageMap = sync.OnceValue(func() *os.File {
	pages, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return nil
	}
	if !reportsWrites(pages) {
		_ = pages.Close()
		return nil
	}
	return pages
})

func reportsWrites(pages *os.File) bool {
	page := os.Getpagesize()
	probe := imageOf(make([]byte, 2*page))
	if probe == nil {
		return false
	}
	defer probe.close()
	mapped, err := unix.Mmap(int(probe.file.Fd()), 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Munmap(mapped) }()
	mapped[page] = mapped[0] + 1
	entries, err := readEntries(pages, mapped, nil)
	return err == nil && !written(entries) && written(entries[entryBytes:])
}

// newImage returns nil if the system lacks something that it needs.
func newImage(content []byte) *image {
	if len(content) == 0 || pageBytes%os.Getpagesize() != 0 || pageMap() == nil {
		return nil
	}
	return imageOf(content)
}

func imageOf(content []byte) *image {
	fd, err := unix.MemfdCreate("benchline-snapshot", unix.MFD_CLOEXEC)
	if err != nil {
		return nil
	}
	i := &image{file: os.NewFile(uintptr(fd), "snapshot")}
	if _, err = i.file.Write(content); err == nil {
		i.content, err = unix.Mmap(fd, 0, len(content), unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		i.close()
		return nil
	}
	return i
}

func (i *image) close() {
	if i != nil {
		_ = unix.Munmap(i.content)
		_ = i.file.Close()
	}
}

// restore makes a memory equal to content, of which this is the image.
func (i *image) restore(m *memory, content []byte) (err error) {
	if m.restores++; m.restores%remapEvery == 1 {
		_, err := unix.MmapPtr(int(i.file.Fd()), 0, unsafe.Pointer(&m.used[0]), uintptr(len(m.used)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
		if err != nil {
			return fmt.Errorf("%w: mapping a snapshot: %w", ErrNoMemory, err)
		}
		return nil
	}
	if m.entries, err = readEntries(pageMap(), m.used, m.entries); err != nil {
		copy(m.used, content)
		return nil
	}
	page := os.Getpagesize()
	for n, start := 0, 0; start < len(content); n, start = n+1, start+page {
		if written(m.entries[n*entryBytes:]) {
			copy(m.used[start:start+page], content[start:])
		}
	}
	return nil
}

func readEntries(pages *os.File, mapped, buffer []byte) ([]byte, error) {
	page := os.Getpagesize()
	size := len(mapped) / page * entryBytes
	buffer = slices.Grow(buffer[:0], size)[:size]
	_, err := pages.ReadAt(buffer, int64(uintptr(unsafe.Pointer(&mapped[0]))/uintptr(page)*entryBytes))
	return buffer, err
}

// written reports whether a page is anything but the file's own.
func written(entry []byte) bool {
	bits := binary.NativeEndian.Uint64(entry)
	return bits&pageSwapped != 0 || bits&pagePresent != 0 && bits&pageOfFile == 0
}
