package lines

import (
	"math/bits"
	"unsafe"
)

// WebAssembly has no vector instructions in Go, and a turn of a loop costs far
// more than the work in it. These functions therefore take eight bytes at a time (SWAR).

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// word loads text[i:i+8], which must exist, with the first byte lowest.
func word(text string, i int) uint64 {
	b := (*[8]byte)(unsafe.Pointer(unsafe.StringData(text[i : i+8])))
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 | uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// Index is strings.Index for a part that is not empty. It looks for the part's first and last bytes together.
func Index(text, part string) int {
	span := len(part) - 1
	first, last := ones*uint64(part[0]), ones*uint64(part[span])
	i := 0
	for ; i+span+8 <= len(text); i += 8 {
		misses := word(text, i) ^ first | (word(text, i+span) ^ last)
		for hits := (misses - ones) &^ misses & highs; hits != 0; hits &= hits - 1 {
			if at := i + bits.TrailingZeros64(hits)/8; text[at:at+len(part)] == part {
				return at
			}
		}
	}
	for ; i+span < len(text); i++ {
		if text[i] == part[0] && text[i:i+len(part)] == part {
			return i
		}
	}
	return -1
}

// Digits reads the digits that start at i, up to eight of them, in a text of eight bytes or more.
func Digits(text string, i int) (value int64, end int) {
	at := min(i, len(text)-8)
	w := word(text, at)>>(8*uint(i-at)) ^ ones*'0'
	count := bits.TrailingZeros64((w+ones*(0x7f-9)|w)&highs) / 8
	w <<= 64 - 8*uint(count)
	w = (w*10 + w>>8) & 0x00ff00ff00ff00ff
	w = (w*100 + w>>16) & 0x0000ffff0000ffff
	return int64((w*10000 + w>>32) & 0xffffffff), i + count
}

// printing sets the high bit of each byte that is above a space.
func printing(w uint64) uint64 { return (w&^highs + ones*(0x7f-' ') | w) & highs }

// SkipBlanks returns the index of the first byte from i on that is no space, or the text's length.
func SkipBlanks(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if others := word(text, i) ^ ones*' '; others != 0 {
			return i + bits.TrailingZeros64(others)/8
		}
	}
	for i < len(text) && text[i] == ' ' {
		i++
	}
	return i
}

// skipSpace returns the index of the first byte from i on that is above a space, or the text's length.
func skipSpace(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if found := printing(word(text, i)); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] <= ' ' {
		i++
	}
	return i
}

// skipField is the reverse of skipSpace.
func skipField(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if found := printing(word(text, i)) ^ highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] > ' ' {
		i++
	}
	return i
}
