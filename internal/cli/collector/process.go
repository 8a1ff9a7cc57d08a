package collector

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// stoppedStatus is what timeout(1) exits with.
	stoppedStatus = 124
	// grace lets a launcher stop its ranks on other nodes.
	grace = 5 * time.Second
	// mostOutput is the size of the largest upload.
	mostOutput = 64 << 20
)

// ending is how a process ended.
type ending struct {
	// output holds both streams, in the order written.
	output []byte
	status int
	// stopped says why the process did not end by itself.
	stopped string
}

// execute runs a program in a session of its own, and leaves nothing of that
// session running: a stray rank would slow the next launch.
func execute(ctx context.Context, argv, environ []string, timeout time.Duration) (*ending, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	process := &exec.Cmd{Path: argv[0], Args: argv, Env: environ, Stdout: writer, Stderr: writer, SysProcAttr: ownSession()}
	// To the kernel, the parent is this thread, so it must outlive the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = process.Start()
	writer.Close()
	if errors.Is(err, syscall.ENOEXEC) {
		return nil, fmt.Errorf("cannot launch %s: it is not a program for this machine; if it is a script, start it with a #! line", argv[0])
	} else if err != nil {
		return nil, fmt.Errorf("cannot launch %s: %w", argv[0], errors.Unwrap(err))
	}

	var output bytes.Buffer
	exited, drained, flooded := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		_ = process.Wait() // ProcessState tells more.
		close(exited)
	}()
	go func() {
		defer close(drained)
		if _, err := io.CopyN(&output, reader, mostOutput); err == nil {
			close(flooded)
			_, _ = io.Copy(io.Discard, reader)
		}
	}()
	var deadline <-chan time.Time
	if timeout > 0 {
		deadline = time.After(timeout)
	}
	ended := &ending{}
	select {
	case <-exited:
		// A filter such as tee may still be passing on the last rows.
		waitFor(drained, time.Second)
	case <-deadline:
		ended.stopped = "timed out after " + timeout.String()
	case <-flooded:
	case <-ctx.Done():
	}
	signalSession(process.Process.Pid, syscall.SIGTERM)
	waitFor(exited, grace)
	signalSession(process.Process.Pid, syscall.SIGKILL)
	<-exited
	// A daemon that left the session may hold the pipe open for ever.
	waitFor(drained, time.Second)
	reader.Close()
	<-drained

	if ended.output = output.Bytes(); len(ended.output) == mostOutput {
		ended.stopped = "printed more than 64 MiB"
	}
	switch status := process.ProcessState.Sys().(syscall.WaitStatus); {
	case ended.stopped != "":
		ended.status = stoppedStatus
	case status.Signaled():
		ended.status, ended.stopped = 128+int(status.Signal()), "signal: "+status.Signal().String()
	default:
		ended.status = status.ExitStatus()
	}
	return ended, ctx.Err()
}

// waitFor reports whether done closed in time.
func waitFor(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// signalSession reaches the leader's group, and where there is a /proc, the
// rest of its session: Open MPI gives each rank a group of its own. Each
// process gets one signal, since a second makes mpirun skip its clean-up.
func signalSession(leader int, signal syscall.Signal) {
	_ = syscall.Kill(-leader, signal) // It may be gone already.
	entries, _ := os.ReadDir("/proc")
	id := strconv.Itoa(leader)
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// After the name in brackets come the state, parent, group and session.
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 3 && fields[3] == id && fields[2] != id {
			_ = syscall.Kill(pid, signal)
		}
	}
}
