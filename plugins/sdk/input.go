package sdk

import (
	"io"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"
)

const (
	firstChunk = 4 << 10
	lastChunk  = 128 << 10
	maxLine    = 1 << 20
)

// Input is an upload, read a line at a time so that its size does not matter.
type Input struct {
	source io.Reader
	hints  []string

	unread string
	chunk  int
	ended  bool

	text      string
	line      int
	truncated bool
	fields    []string
	split     bool
}

// Scan moves to the next line, and reports whether there is one.
func (in *Input) Scan() bool {
	in.text, in.truncated, in.split = "", false, false
	if in.unread != "" && in.unread[0] == '\n' {
		in.unread, in.line = in.unread[1:], in.line+1
		return true
	}
	overlong := ""
	for {
		end := lineEnd(in.unread)
		switch {
		case end >= 0:
			in.text, in.unread = in.unread[:end], in.unread[end+1:]
		case in.ended && in.unread == "" && overlong == "":
			return false
		case in.ended:
			in.text, in.unread, in.truncated = in.unread, "", true
		default:
			if len(in.unread) > maxLine {
				if overlong == "" {
					overlong = in.unread
				}
				in.unread = ""
			}
			in.fill()
			continue
		}
		if overlong != "" {
			in.text = overlong
		}
		if len(in.text) > maxLine {
			in.text, in.truncated = in.text[:maxLine], true
		}
		in.line++
		return true
	}
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

// word loads text[i:i+8] with the first byte lowest. In WebAssembly a turn of a loop
// costs more than the work in it, so searches take eight bytes at a time (SWAR).
func word(text string, i int) uint64 {
	b := (*[8]byte)(unsafe.Pointer(unsafe.StringData(text[i : i+8])))
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 | uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// lineEnd is strings.IndexByte for a line feed.
func lineEnd(text string) int {
	i := 0
	for ; i+16 <= len(text); i += 16 {
		low, high := word(text, i)^ones*'\n', word(text, i+8)^ones*'\n'
		if found := (low - ones) &^ low & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
		if found := (high - ones) &^ high & highs; found != 0 {
			return i + 8 + bits.TrailingZeros64(found)/8
		}
	}
	if end := strings.IndexByte(text[i:], '\n'); end >= 0 {
		return i + end
	}
	return -1
}

// fill reads more into a new buffer. Buffers are never written twice, which is
// what lets lines be strings that cost no copy and stay valid.
func (in *Input) fill() {
	in.chunk = min(max(2*in.chunk, firstChunk), lastChunk)
	buffer := make([]byte, len(in.unread)+max(in.chunk, len(in.unread)))
	kept := copy(buffer, in.unread)
	n, err := io.ReadFull(in.source, buffer[kept:])
	in.unread, in.ended = unsafe.String(&buffer[0], kept+n), err != nil
}

// Text is the current line, without its line end. It may be kept.
func (in *Input) Text() string { return in.text }

// Line is the number of the current line, counted from 1.
func (in *Input) Line() int { return in.line }

// Truncated reports whether the end of the current line may be missing: the
// upload stops without a line end, or the line was cut at 1 MiB. The last
// number of such a line may have lost digits.
func (in *Input) Truncated() bool { return in.truncated }

// Fields is the current line split at spaces and tabs. Scan reuses the slice;
// the strings in it may be kept.
func (in *Input) Fields() []string {
	if in.split {
		return in.fields
	}
	text, fields := in.text, in.fields[:0]
	for i := 0; i < len(text); i++ {
		if text[i] <= ' ' {
			continue
		}
		start := i
		for i < len(text) && text[i] > ' ' {
			i++
		}
		fields = append(fields, text[start:i])
	}
	in.fields, in.split = fields, true
	return fields
}

// Hint is what the uploader stated for "benchmark", "size" or "param.KEY", or "".
func (in *Input) Hint(key string) string {
	for _, hint := range in.hints {
		if name, value, _ := strings.Cut(hint, "="); name == key {
			return value
		}
	}
	return ""
}

// Number reads a decimal number such as 12, -0.5 or 1.2e-06. It refuses the
// rest of what strconv accepts: nan, inf, hexadecimal and underscores.
func Number(text string) (value float64, ok bool) {
	var digits uint64
	count, scale, dots, plain := 0, 1.0, 0, true
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c >= '0' && c <= '9':
			digits = digits*10 + uint64(c-'0')
			if count++; dots > 0 {
				scale *= 10
			}
		case c == '.':
			dots++
		case c == '-' || c == '+' || count > 0 && (c == 'e' || c == 'E'):
			plain = false
		default:
			return 0, false
		}
	}
	if count == 0 || dots > 1 {
		return 0, false
	}
	if plain && count <= 15 {
		// Both operands are exact, so the quotient is correctly rounded.
		return float64(digits) / scale, true
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, false
	}
	return value, true
}
