// Package crashes finds what launchers, schedulers and libraries print when a
// launch dies, whichever benchmark it ran.
package crashes

import (
	"bytes"
	"slices"
	"strings"
)

// Kind says what a message proves.
type Kind int

// The kinds of message.
const (
	// Died ends the launch that printed the table before it.
	Died Kind = iota
	// Notice is Died as a scheduler tells it, which may come before all output.
	Notice
	// NeverStarted is a launch that died before printing, so no table before it is to blame.
	NeverStarted
	// Complaint explains a launch that has no rows, but other launches survive the like.
	Complaint
)

// Crash is the most telling message in a stretch of a log.
type Crash struct {
	Kind Kind
	// Stretch is the index of the boundary that the message follows, or -1.
	Stretch int
	Line    int
	Text    string
}

// Find returns at most one crash for each stretch of text. The boundaries are
// the lines at which tables start, counted from 1 and ascending.
func Find(text []byte, boundaries []int) []Crash {
	var present []*sign
	for i := range signs {
		if bytes.Contains(text, []byte(signs[i].text)) {
			present = append(present, &signs[i])
		}
	}
	if len(present) == 0 {
		return nil
	}
	var found []Crash
	line := 1
	for stretch := -1; stretch < len(boundaries) && len(text) > 0; stretch++ {
		first, length := line, len(text)
		if stretch+1 < len(boundaries) {
			for length = 0; line < boundaries[stretch+1] && length < len(text); line++ {
				length += len(firstLine(text[length:]))
			}
		}
		if crash, ok := mostTelling(text[:length], present); ok {
			crash.Stretch, crash.Line = stretch, first+crash.Line
			found = append(found, crash)
		}
		text = text[length:]
	}
	return found
}

func firstLine(text []byte) []byte {
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

func mostTelling(text []byte, present []*sign) (Crash, bool) {
	for _, s := range present {
		for from := 0; ; {
			at := bytes.Index(text[from:], []byte(s.text))
			if at < 0 {
				break
			}
			start := from + bytes.LastIndexByte(text[from:from+at], '\n') + 1
			line := firstLine(text[start:])
			from = start + len(line)
			if s.confirms != nil && !s.confirms(bytes.TrimSpace(line)) {
				continue
			}
			crash := Crash{Kind: s.kind, Line: bytes.Count(text[:start], []byte{'\n'}), Text: quote(line)}
			if s.wraps && !strings.HasSuffix(crash.Text, ".") {
				crash.Text = strings.TrimSpace(crash.Text + " " + quote(firstLine(text[from:])))
			}
			if s.kind != Complaint && launchesAgain(text[:start]) {
				crash.Kind = NeverStarted
			}
			return crash, true
		}
	}
	return Crash{}, false
}

// launchesAgain reports whether text echoes a command, whose launch a later message is about.
func launchesAgain(text []byte) bool {
	return slices.ContainsFunc([]string{"mpirun -", "mpiexec -", "srun -", "flux run "}, func(command string) bool {
		return bytes.Contains(text, []byte(command))
	})
}

func quote(line []byte) string {
	const longest = 240
	text := strings.Join(strings.Fields(string(line[:min(len(line), 4*longest)])), " ")
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
