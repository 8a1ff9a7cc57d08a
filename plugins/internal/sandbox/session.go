package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// fuel is about a millisecond of compiled code, and so how long a guest can
// hold up the garbage collector or outlive its deadline.
const fuel = 4 << 20

// keptStderr is how much is kept of each end of standard error.
const keptStderr = 2 << 10

var (
	errInterrupted = errors.New("interrupted")
	errStack       = errors.New("ran out of stack; look for endless recursion")
)

type exitError uint32

func (e exitError) Error() string { return fmt.Sprintf("exited with status %d", uint32(e)) }

type sessionKey struct{}

// world is what the host remembers for a guest, outside its memory.
type world struct {
	nanoseconds uint64
	random      uint64
}

// session is the host's side of one Call.
type session struct {
	world
	call   Call
	ctx    context.Context
	clock  clock
	memory *memory
	// open is false while a guest initialises. It then sees no arguments and no
	// input, so that nothing of an upload can enter a snapshot.
	open bool

	written int64
	stderr  bothEnds
	stopped error
	exited  bool
}

// stop ends the guest. The runtime recovers the panic and unwinds the guest's stack.
func (s *session) stop(cause error) {
	s.stopped = cause
	panic(cause)
}

func (s *session) checkDeadline() {
	if s.ctx.Err() != nil || s.clock.exceeds(s.call.Time) {
		s.stop(errInterrupted)
	}
}

func (s *session) refuel(stackLeft int32) uint32 {
	if stackLeft < 0 {
		s.stop(errStack)
	}
	return fuel
}

// bothEnds keeps the start and the end of a stream of any length.
type bothEnds struct {
	head, tail []byte
	total      int
}

func (b *bothEnds) write(text []byte) {
	b.total += len(text)
	n := min(len(text), keptStderr-len(b.head))
	b.head, text = append(b.head, text[:n]...), text[n:]
	b.tail = append(b.tail, text[max(0, len(text)-keptStderr):]...)
	if len(b.tail) > 2*keptStderr {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-keptStderr:]...)
	}
}

func (b *bothEnds) String() string {
	tail, gap := b.tail[max(0, len(b.tail)-keptStderr):], ""
	if omitted := b.total - len(b.head) - len(tail); omitted > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", omitted)
	}
	return printable(string(b.head) + gap + string(tail))
}

// printable keeps a guest's text from driving the terminal that shows it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
