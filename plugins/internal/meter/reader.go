package meter

import (
	"encoding/binary"
	"fmt"
)

// refusal is panicked by reader and recovered by Rewrite, which spares the
// decoder a check after each byte.
type refusal struct{ error }

// reader decodes data[at:]. Every slice of a module keeps the module's start,
// so that at is an offset in the file.
type reader struct {
	data []byte
	at   int
}

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func (r *reader) malformed(what string) {
	refuse("it is damaged at byte %d (%s); build or copy it again", r.at, what)
}

func (r *reader) left() int { return len(r.data) - r.at }

func (r *reader) byte() byte {
	if r.at >= len(r.data) {
		r.malformed("it ends too soon")
	}
	r.at++
	return r.data[r.at-1]
}

func (r *reader) expect(want byte, what string) {
	if r.byte() != want {
		r.malformed(what)
	}
}

func (r *reader) bytes(n uint32) []byte {
	if uint64(n) > uint64(r.left()) {
		r.malformed("it ends too soon")
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at]
}

func (r *reader) u32() uint32 {
	var value uint32
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if shift == 28 && b > 0x0f {
			r.malformed("a number is too large")
		}
		if value |= uint32(b&0x7f) << shift; b < 0x80 {
			return value
		}
	}
}

// skipSigned passes over a signed number of at most the given length.
func (r *reader) skipSigned(length int) {
	for range length {
		if r.byte() < 0x80 {
			return
		}
	}
	r.malformed("a number is too large")
}

// count reads the length of a list. The runtime allocates for that many
// entries before it reads one, so the claim is checked against the bytes left.
func (r *reader) count(what string, limit int) int {
	n := r.u32()
	if uint64(n) > uint64(r.left()) {
		r.malformed(fmt.Sprintf("it claims %d %s in %d bytes", n, what, r.left()))
	}
	within(int(n), limit, what)
	return int(n)
}

func within(n, limit int, what string) {
	if n > limit {
		refuse("it has %d %s and the limit is %d; make the plugin smaller", n, what, limit)
	}
}

// index reads a reference to one of n things. Checking it here keeps what the
// rewriter appends to each list out of the guest's reach.
func (r *reader) index(what string, n int) uint32 {
	index := r.u32()
	if uint64(index) >= uint64(n) {
		r.malformed(fmt.Sprintf("there is no %s %d", what, index))
	}
	return index
}

func (r *reader) name() string { return string(r.bytes(r.u32())) }

// sized reads a length, and returns a reader of that many bytes.
func (r *reader) sized() *reader {
	n := len(r.bytes(r.u32()))
	return &reader{data: r.data[:r.at], at: r.at - n}
}

func (r *reader) valueType() byte {
	t := r.byte()
	if !isValueType(t) {
		r.unsupported(fmt.Sprintf("the type 0x%02x", t))
	}
	return t
}

func (r *reader) referenceType() byte {
	t := r.byte()
	if t != typeFuncref && t != typeExternref {
		r.unsupported(fmt.Sprintf("the reference type 0x%02x", t))
	}
	return t
}

func (r *reader) unsupported(what string) {
	refuse("it uses %s, at byte %d; build for WebAssembly 2.0, without threads, exceptions, tail calls, 64-bit memory or garbage collection", what, r.at)
}

func (r *reader) limits() (minimum, maximum uint32) {
	switch r.byte() {
	case 0:
		return r.u32(), ^uint32(0)
	case 1:
		return r.u32(), r.u32()
	}
	r.unsupported("a shared or 64-bit memory or table")
	return 0, 0
}

func isValueType(t byte) bool {
	return t >= typeV128 && t <= typeI32 || t == typeFuncref || t == typeExternref
}

func appendU32[T int | uint32](b []byte, value T) []byte {
	return binary.AppendUvarint(b, uint64(value))
}

func appendSized[T string | []byte](b []byte, content T) []byte {
	return append(appendU32(b, len(content)), content...)
}

// appendSigned writes a number that is not negative in the signed encoding.
func appendSigned(b []byte, value int) []byte {
	for ; value >= 0x40; value >>= 7 {
		b = append(b, byte(value)|0x80)
	}
	return append(b, byte(value))
}
