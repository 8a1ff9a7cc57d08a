package clean

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"benchline/internal/model"
)

const escape = 0x1b

// line is one line without its end, colours or control characters.
type line struct {
	text    []byte // valid only during the call
	number  int    // in the original
	ended   bool
	altered bool
	// bare is set for a row of figures with nothing around them.
	bare bool
}

// eachLine visits the lines of text. A lone CR ends a line, and so does a
// launcher's tag in mid-line, but neither starts a new line of the original
// unless the text has no LF at all.
func eachLine(text []byte, visit func(line)) {
	end := model.LineEnd(text)
	var scratch []byte
	for number := 1; len(text) > 0; number++ {
		whole, rest, ended := bytes.Cut(text, []byte{end})
		text = rest
		if isBare(whole) && end == '\n' {
			visit(line{text: whole, number: number, ended: ended, bare: true})
			continue
		}
		if isPlain(whole) && !isMarkedUp(whole) {
			splitAtTags(line{whole, number, ended, ended && end != '\n', false}, visit)
			continue
		}
		trimmed := bytes.Trim(whole, "\r")
		ended = ended || bytes.HasSuffix(whole, []byte{'\r'})
		for more := true; more; {
			var piece []byte
			piece, trimmed, more = bytes.Cut(trimmed, []byte{'\r'})
			scratch = norm.NFC.Bytes(appendScrubbed(scratch[:0], unmark(piece)))
			splitAtTags(line{scratch, number, ended || more, end != '\n' || !bytes.Equal(scratch, whole), false}, visit)
		}
	}
}

var inFigures = [256]bool{' ': true, '.': true, '0': true, '1': true, '2': true, '3': true, '4': true, '5': true, '6': true, '7': true, '8': true, '9': true}

func isBare(text []byte) bool {
	for _, c := range text {
		if !inFigures[c] {
			return false
		}
	}
	return true
}

// isPlain reports whether a line is printable ASCII and tabs. It tests eight bytes at a time while they are printable.
func isPlain(text []byte) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; len(text) >= 8; text = text[8:] {
		if word := binary.LittleEndian.Uint64(text); (word|(word+ones)|(word-' '*ones))&highBits != 0 {
			break
		}
	}
	for _, c := range text {
		if c-' ' > '~'-' ' && c != '\t' {
			return false
		}
	}
	return true
}

// splitAtTags undoes Open MPI's tagging of each piece of output wherever it falls.
func splitAtTags(l line, visit func(line)) {
	for from := 0; ; {
		start, end := findTag(l.text, from)
		if start < 0 {
			visit(l)
			return
		}
		if len(bytes.TrimSpace(peelFraming(l.text[:start]))) > 0 {
			visit(line{l.text[:start], l.number, true, true, false})
			l.text, end = l.text[start:], end-start
		}
		from = end
	}
}

// appendScrubbed appends text as UTF-8 with only plain spaces and nothing invisible.
func appendScrubbed(out, text []byte) []byte {
	for text = bytes.Trim(text, "\x00"); len(text) > 0; {
		r, width := utf8.DecodeRune(text)
		if r == utf8.RuneError && width == 1 {
			r = charmap.Windows1252.DecodeByte(text[0])
		}
		switch {
		case r == escape:
			width = escapeLength(text)
		case r == '\t' || ' ' <= r && r <= '~':
			out = append(out, byte(r))
		case r == 0:
			// A hole in a file stands for lost text: closing it could join two numbers.
			out = utf8.AppendRune(out, utf8.RuneError)
			width = len(text) - len(bytes.TrimLeft(text, "\x00"))
		case r == '\b':
			_, last := utf8.DecodeLastRune(out)
			out = out[:len(out)-last]
		case unicode.IsSpace(r):
			out = append(out, ' ')
		case unicode.IsControl(r), r == '\ufeff', r == '\u200b', r == '\u200e', r == '\u200f', r == '\u2060':
		default:
			out = utf8.AppendRune(out, r)
		}
		text = text[width:]
	}
	return out
}

// escapeLength measures the terminal escape sequence that starts text.
func escapeLength(text []byte) int {
	if len(text) < 2 {
		return len(text)
	}
	// Jenkins hides its annotations as concealed text.
	if note, ok := bytes.CutPrefix(text, []byte("\x1b[8mha:")); ok {
		if end := bytes.IndexByte(note, escape); end >= 0 {
			return len(text) - len(note) + end
		}
	}
	i := 2
	switch text[1] {
	case '[':
		for i < len(text) && ' ' <= text[i] && text[i] < '@' {
			i++
		}
	case ']', '_', 'P':
		for ; i < len(text) && text[i] != '\a'; i++ {
			if text[i] == escape {
				return i
			}
		}
	case '(', ')':
	default:
		i = 1
	}
	if i < len(text) && text[i] < utf8.RuneSelf && text[i] != escape {
		i++
	}
	return i
}
