package experiment

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"benchline/internal/words"
)

// statusLine is a stream of messages with a line of progress below them.
// A terminal has that line rewritten, and a log gets each version of it.
type statusLine struct {
	out io.Writer
	// width is 0 unless out is a terminal.
	width int
	shown bool
}

func newStatusLine(out io.Writer) *statusLine {
	s := &statusLine{out: out}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		s.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return s
}

func (s *statusLine) Write(message []byte) (int, error) {
	s.clear()
	return s.out.Write(message)
}

func (s *statusLine) clear() {
	if s.shown {
		fmt.Fprint(s.out, "\r\x1b[K")
	}
	s.shown = false
}

// Status replaces the line of progress.
func (l *Lab) Status(format string, args ...any) {
	s, text := l.status, words.Printable(fmt.Sprintf(format, args...))
	if s.width < 20 {
		fmt.Fprintln(s, text)
		return
	}
	fmt.Fprint(s, words.Clip(text, s.width-1))
	s.shown = true
}

// ClearStatus removes the line of progress, before a result is printed.
func (l *Lab) ClearStatus() { l.status.clear() }

// Say prints a message that stays.
func (l *Lab) Say(format string, args ...any) {
	fmt.Fprintln(l.status, words.Printable(fmt.Sprintf(format, args...)))
}
