// Package crashes finds what launchers, schedulers and libraries print when a
// launch dies, whichever benchmark it ran.
package crashes

import (
	"bytes"
	"slices"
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

// Crash is the most telling message in a stretch of a log.
type Crash struct {
	Kind Kind
	// Stretch is the index of the boundary that the message follows, or -1.
	Stretch int
	Line    int
	Text    string
}

// Find returns at most one crash for each launch. The boundaries are the lines at
// which tables start, counted from 1 and ascending. Echoed commands start launches too.
func Find(sieved *sieve.Text, boundaries []int) []Crash {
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
	var found []Crash
	line := 1
	for stretch := -1; stretch < len(boundaries) && len(text) > 0; stretch++ {
		first, length := line, len(text)
		if stretch+1 < len(boundaries) {
			for length = 0; line < boundaries[stretch+1] && length < len(text); line++ {
				length += len(firstLine(text[length:]))
			}
		}
		for _, crash := range inStretch(text[:length], present, stretch+1 < len(boundaries)) {
			crash.Stretch, crash.Line = stretch, first+crash.Line
			found = append(found, crash)
		}
		text = text[length:]
	}
	return found
}

// inStretch looks at each launch from the start of one table to that of the next.
// The first printed the table. Those that were echoed after it printed none, but
// for the last, whose table may follow.
func inStretch(text []byte, present []*sign, tableFollows bool) (found []Crash) {
	if _, ok := mostTelling(text, present); !ok {
		return nil
	}
	for line, echoed := 0, false; len(text) > 0; echoed = true {
		length := untilCommand(text, echoed)
		if crash, ok := mostTelling(text[:length], present); ok {
			crash.Line += line
			if tableless := length < len(text) || !tableFollows; echoed && (tableless || crash.Kind != Complaint && crash.Kind != Notice) {
				crash.Kind = NeverStarted
			}
			found = append(found, crash)
		}
		line, text = line+bytes.Count(text[:length], []byte{'\n'}), text[length:]
	}
	return found
}

// untilCommand measures text up to its next echoed command.
func untilCommand(text []byte, skipFirst bool) (length int) {
	for line := range bytes.Lines(text) {
		if (length > 0 || !skipFirst) && isCommand(line) {
			break
		}
		length += len(line)
	}
	return length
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
			return crash, true
		}
	}
	return Crash{}, false
}

var (
	launchers = holds("mpirun -", "mpiexec -", "mpiexec.hydra -", "srun -", "jsrun -", "aprun -", "flux run ")
	programs  = holds("osu_", "IMB-", "_perftest", "_pingpong", "_perf ", "ib_send_", "ib_write_", "ib_read_", "ib_atomic_", "fi_rdm_", "fi_msg_", "fi_rma_")
)

// isCommand reports whether a line echoes a launcher, or a benchmark after a prompt.
// Messages about a dead launch quote its command too, and are none.
func isCommand(line []byte) bool {
	line = bytes.TrimSpace(line[:min(len(line), 1<<10)])
	if bytes.Contains(line, []byte(": line ")) || bytes.Contains(line, []byte("(core dumped)")) {
		return false
	}
	_, command, prompted := bytes.Cut(line, []byte("$ "))
	if !prompted {
		command, prompted = bytes.CutPrefix(line, []byte("+ "))
	}
	program, _, _ := bytes.Cut(command, []byte(" -"))
	return launchers(line) || prompted && programs(append(slices.Clip(program), ' ')) && !holds("cat ", "grep ", "tail ", "ls ", "echo ")(program)
}

func quote(line []byte) string {
	const longest = 240
	text := strings.Join(strings.Fields(string(line[:min(len(line), 4*longest)])), " ")
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
