// Package crashes finds what launchers, schedulers and libraries print when a
// launch dies, whichever benchmark it ran.
package crashes

import (
	"bytes"
	"math"
	"strings"

	"benchline/ingest/internal/sieve"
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
	// Fatal ends the launch that printed it, which had no rows yet or has stopped short.
	Fatal
	// Complaint explains a launch that has no rows, but other launches survive the like.
	Complaint
)

// Crash is the most specific message in a stretch of a log.
type Crash struct {
	Kind Kind
	// Stretch is the index of the boundary that the message follows, or -1.
	Stretch int
	Line    int
	Text    string
	// IsOfShell is set for a shell's word, which it says of any program.
	IsOfShell bool
}

// Find returns at most one crash for each launch. tables and commands are the
// lines at which tables start and launches are echoed, counted from 1 and ascending.
func Find(sieved *sieve.Text, tables, commands []int) []Crash {
	text := sieved.Bytes
	var present []*sign
	for i := range signs {
		if sieved.Contains(signs[i].text) {
			present = append(present, &signs[i])
		}
	}
	if len(present) == 0 {
		return nil
	}
	if sieved.Contains("result: Notrun") || sieved.Contains("result: Excluded") {
		text = withoutSkippedTests(text)
	}
	var found []Crash
	for line, stretch, echoed := 1, -1, false; len(text) > 0; {
		nextTable, nextCommand := math.MaxInt, math.MaxInt
		if stretch+1 < len(tables) {
			nextTable = tables[stretch+1]
		}
		if len(commands) > 0 {
			nextCommand = commands[0]
		}
		first, length := line, 0
		for ; line < min(nextTable, nextCommand) && length < len(text); line++ {
			length += len(firstLine(text[length:]))
		}
		tableFollows := nextTable < nextCommand
		if crash, ok := firstMatch(text[:length], present); ok {
			// After a command, a message is about its launch, which may have survived a complaint if it printed a table.
			if echoed && (!tableFollows || crash.Kind != Complaint && crash.Kind != Notice) {
				crash.Kind = NeverStarted
			}
			crash.Stretch, crash.Line = stretch, first+crash.Line
			found = append(found, crash)
		}
		if text, echoed = text[length:], !tableFollows; tableFollows {
			stretch++
		} else if len(commands) > 0 {
			commands = commands[1:]
		}
	}
	return found
}

// withoutSkippedTests empties the entries that runfabtests.sh skipped, whose errors say only that a provider lacks a feature.
func withoutSkippedTests(text []byte) (kept []byte) {
	isSkipped := false
	for line := range bytes.Lines(text) {
		entry := string(bytes.TrimSpace(line))
		isSkipped = entry == "result: Notrun" || entry == "result: Excluded" || isSkipped && line[0] <= ' ' && !strings.HasPrefix(entry, "- name:")
		if isSkipped {
			line = []byte{'\n'}
		}
		kept = append(kept, line...)
	}
	return kept
}

func firstLine(text []byte) []byte {
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

func firstMatch(text []byte, present []*sign) (Crash, bool) {
	for _, s := range present {
		for from := 0; ; {
			at := bytes.Index(text[from:], []byte(s.text))
			if at < 0 {
				break
			}
			start := from + bytes.LastIndexByte(text[from:from+at], '\n') + 1
			line := firstLine(text[start:])
			from = start + len(line)
			// A script may search its own output for the message.
			if s.confirms != nil && !s.confirms(bytes.TrimSpace(line)) || isSearch(line) {
				continue
			}
			crash := Crash{Kind: s.kind, IsOfShell: s.isOfShell, Line: bytes.Count(text[:start], []byte{'\n'}), Text: quote(line)}
			if s.wraps && !strings.HasSuffix(crash.Text, ".") {
				crash.Text = strings.TrimSpace(crash.Text + " " + quote(firstLine(text[from:])))
			}
			return crash, true
		}
	}
	return Crash{}, false
}

func isSearch(line []byte) bool {
	return bytes.Contains(line, []byte("grep ")) && bytes.ContainsAny(line, `"'`) && !bytes.Contains(line, []byte(": line "))
}

func quote(line []byte) string {
	const longest = 240
	text := strings.Join(strings.Fields(string(line[:min(len(line), 4*longest)])), " ")
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
