package sandbox

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Most parses end within unmetered, and never pay for a thread of their own.
const unmetered = 10 * time.Millisecond

// clock measures the processor time of one goroutine, by keeping it on its thread.
type clock struct {
	started time.Time
	locked  bool
	zero    time.Duration
}

func (c *clock) spent() time.Duration {
	switch {
	case c.locked:
		return threadTime() - c.zero
	case c.started.IsZero():
		c.started = time.Now()
	case time.Since(c.started) > unmetered:
		runtime.LockOSThread()
		c.locked, c.zero = true, threadTime()
	}
	return 0
}

// exceeds spares most calls the system call, as a thread cannot have run for longer than the wall's clock.
func (c *clock) exceeds(limit time.Duration) bool {
	return (!c.locked || time.Since(c.started) > limit) && c.spent() > limit
}

func (c *clock) stop() {
	if c.locked {
		runtime.UnlockOSThread()
	}
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // Linux and macOS both have this clock.
	return time.Duration(now.Nano())
}
