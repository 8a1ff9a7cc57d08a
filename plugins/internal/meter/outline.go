package meter

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"io/fs"
)

//go:embed code.go jumps.go meter.go outline.go reader.go sections.go
var sources embed.FS

// Revision differs between builds whose rewriters differ, so that none takes another's work from a cache.
func Revision() []byte {
	sum := sha256.New()
	files, _ := fs.Glob(sources, "*")
	for _, name := range files {
		content, _ := sources.ReadFile(name)
		sum.Write(content)
	}
	return sum.Sum(nil)
}

// Outline returns a rewritten module with a trap in place of each function's body.
func (m *Module) Outline() []byte {
	out, namesSegments := []byte(header), false
	for r := (&reader{data: m.Wasm, at: len(header)}); r.left() > 0; {
		id, section := r.byte(), r.sized()
		content := section.data[section.at:]
		switch id {
		case sectionDataCount:
			namesSegments = true
		case sectionData:
			if joined := joinSegments(section, m.MemoryBytes); joined != nil && !namesSegments {
				content = joined
			}
		case sectionCode:
			n := section.u32()
			content = appendU32(nil, n)
			for range n {
				content = appendSized(content, []byte{0, opUnreachable, opEnd})
			}
		}
		out = appendSized(append(out, id), content)
	}
	return out
}

// joinSegments makes one segment of a data section, or returns nil. Go's linker writes tens of thousands.
func joinSegments(r *reader, memoryBytes int64) []byte {
	var memory []byte
	for range r.u32() {
		if r.u32() != 0 || r.byte() != opI32Const {
			return nil
		}
		offset := int(r.u32())
		isNegative := r.data[r.at-1]&0x40 != 0
		r.byte()
		content := r.bytes(r.u32())
		end := offset + len(content)
		if isNegative || int64(end) > memoryBytes {
			return nil
		}
		memory = append(memory, make([]byte, max(end-len(memory), 0))...)
		copy(memory[offset:], content)
	}
	content := bytes.TrimLeft(memory, "\x00")
	return appendSized(append(appendSigned([]byte{1, 0, opI32Const}, len(memory)-len(content)), opEnd), content)
}
