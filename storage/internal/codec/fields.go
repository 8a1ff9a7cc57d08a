package codec

import "encoding/binary"

// AppendInts appends signed varints.
func AppendInts(to []byte, values ...int64) []byte {
	for _, value := range values {
		to = binary.AppendVarint(to, value)
	}
	return to
}

// AppendField appends a length and that many bytes.
func AppendField[T string | []byte](to []byte, field T) []byte {
	return append(AppendInts(to, int64(len(field))), field...)
}

// Reader takes fields from the front of a value. After the first malformed one
// it returns zeros, and Err reports it.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader reads from value, and returns parts of it without copying.
func NewReader(value []byte) *Reader { return &Reader{rest: value} }

// Err returns ErrMalformed if any read failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

func (r *Reader) fail() { r.rest, r.failed = nil, true }

// Int reads a signed varint.
func (r *Reader) Int() int64 {
	value, n := binary.Varint(r.rest)
	if n <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[n:]
	return value
}

// Take reads n bytes.
func (r *Reader) Take(n int64) []byte {
	if n < 0 || n > int64(len(r.rest)) {
		r.fail()
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

// Field reads what AppendField wrote.
func (r *Reader) Field() []byte { return r.Take(r.Int()) }

// Rest reads all that is left.
func (r *Reader) Rest() []byte { return r.Take(int64(len(r.rest))) }
