package model

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ToUTF8 decodes a file as its byte order mark says. A file without one is left as it is.
func ToUTF8(file []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file) // These decoders replace what is malformed.
	return text
}

// DecodeText reads a file that people wrote. What is not text in it becomes U+FFFD.
func DecodeText(file []byte) string { return string(bytes.ToValidUTF8(ToUTF8(file), []byte("\uFFFD"))) }

// LineEnd is the byte by which a text's lines are numbered: LF, or CR if it has no LF at all.
func LineEnd(text []byte) byte {
	if bytes.IndexByte(text, '\n') < 0 {
		return '\r'
	}
	return '\n'
}

// IsArchive reports whether bytes start as a tar or a zip archive does.
func IsArchive(start []byte) bool {
	const tarMagic = 257
	return bytes.HasPrefix(start, []byte("PK\x03\x04")) ||
		len(start) > tarMagic && bytes.HasPrefix(start[tarMagic:], []byte("ustar")) && bytes.IndexByte(start[:tarMagic], 0) >= 0
}
