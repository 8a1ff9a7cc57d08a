package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"strings"
	"syscall"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
)

// Compiling cannot be cancelled, and a small function can take gigabytes. So a
// child process compiles a new module, within limits, and leaves the machine
// code in a folder for this process to map.

// childVariable holds a child's job. Any program that imports this package,
// test programs too, becomes the child when started with it.
const childVariable = "BENCHLINE_COMPILE_JOB"

// The exit statuses of a child, apart from those of the Go runtime.
const (
	childInvalid = 10 + iota
	childOutOfTime
	childOutOfMemory
)

const (
	watchInterval = 5 * time.Millisecond
	maxWorkers    = 4
)

// ErrNoChild says that the machine, not the module, kept it from being compiled.
var ErrNoChild = errors.New("the process that compiles plugins could not run")

type job struct {
	Dir       string
	Interpret bool
	Time      time.Duration
	Memory    int64
}

// children admits one child at a time, so that their memory limits do not add up.
var children = make(chan struct{}, 1)

func init() {
	if text := os.Getenv(childVariable); text != "" {
		// os.Exit would run the hooks of test builds, which sleep for a second.
		syscall.Exit(workAsChild(text))
	}
}

// HasCompiler reports whether guests run as machine code on this platform.
func HasCompiler() bool { return runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" }

func compile(ctx context.Context, wasm []byte, config Config) (engine, error) {
	entry := entryFor(config, wasm)
	if entry.intact() {
		return compileHere(ctx, wasm, entry.dir, config.Portable)
	}
	select {
	case children <- struct{}{}:
		defer func() { <-children }()
	case <-ctx.Done():
		return engine{}, ctx.Err()
	}
	if entry.intact() { // made while this call waited
		return compileHere(ctx, wasm, entry.dir, config.Portable)
	}
	if config.Trusted {
		config.CompileTime = time.Hour // on a slow machine, starting again here would be no faster
	}
	dir := entry.stage()
	defer os.RemoveAll(dir)
	err := runChild(ctx, wasm, job{Dir: dir, Interpret: config.Portable, Time: config.CompileTime, Memory: config.CompileMemory})
	if err != nil && (!config.Trusted || ctx.Err() != nil) {
		return engine{}, err
	}
	compiled, err := compileHere(ctx, wasm, dir, config.Portable)
	if err == nil && compiled.cache != nil {
		entry.publish(dir)
	}
	return compiled, err
}

// compileHere compiles in this process, or maps the code if dir holds it. A
// folder that cannot be used costs only time.
func compileHere(ctx context.Context, wasm []byte, dir string, interpret bool) (engine, error) {
	config := wazero.NewRuntimeConfig()
	if interpret {
		config = wazero.NewRuntimeConfigInterpreter()
	}
	var e engine
	if dir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
			e.cache, config = cache, config.WithCompilationCache(cache)
		}
	}
	e.runtime = wazero.NewRuntimeWithConfig(ctx, config.WithDebugInfoEnabled(false))
	var err error
	e.code, err = e.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, min(runtime.GOMAXPROCS(0), maxWorkers)), wasm)
	if err == nil {
		return e, nil
	}
	e.close()
	if e.cache != nil {
		return compileHere(ctx, wasm, "", interpret)
	}
	return engine{}, err
}

func runChild(ctx context.Context, wasm []byte, j job) error {
	// On Linux this name outlives an upgrade that replaces the file.
	self := "/proc/self/exe"
	if _, err := os.Stat(self); err != nil {
		if self, err = os.Executable(); err != nil {
			return fmt.Errorf("%w: %w", ErrNoChild, err)
		}
	}
	text, err := json.Marshal(j)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, j.Time)
	defer cancel()
	var complaint bytes.Buffer
	child := exec.CommandContext(limited, self)
	child.Env = []string{childVariable + "=" + string(text), "GOTRACEBACK=none", fmt.Sprint("GOMAXPROCS=", min(runtime.GOMAXPROCS(0), maxWorkers))}
	child.Stdin, child.Stderr = bytes.NewReader(wasm), &complaint
	err = child.Run()
	status := child.ProcessState.ExitCode()
	cause, _, _ := strings.Cut(printable(complaint.String()), "\n")
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case status == childOutOfTime || limited.Err() != nil:
		return fmt.Errorf("compiling it takes longer than the limit of %s; split its largest functions, or raise the server's --max-compile-time", j.Time)
	case status == childOutOfMemory:
		return fmt.Errorf("compiling it needs more than the limit of %s of memory; split its largest functions, or raise the server's --max-compile-memory", size(j.Memory))
	case status == childInvalid:
		return fmt.Errorf("it is not valid WebAssembly (%.300s); build it again", cause)
	case status < 0: // never started, or killed from outside
		return fmt.Errorf("%w: %w", ErrNoChild, err)
	}
	return fmt.Errorf("it makes the compiler fail (%.300s); build it with other options", cause)
}

func workAsChild(text string) int {
	var j job
	if err := json.Unmarshal([]byte(text), &j); err != nil {
		fmt.Fprintln(os.Stderr, childVariable, "is for internal use; unset it")
		return 2
	}
	go watch(j)
	wasm, err := io.ReadAll(os.Stdin)
	if err == nil {
		_, err = compileHere(context.Background(), wasm, j.Dir, j.Interpret)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return childInvalid
	}
	return 0
}

// watch ends a child that passes a limit, even if its parent is gone. It
// samples because macOS does not enforce resource limits on memory. A soft
// limit for the collector would only turn a quick refusal into a minute of collecting.
func watch(j job) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for start := time.Now(); time.Since(start) < j.Time; time.Sleep(watchInterval) {
		metrics.Read(samples)
		if int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) > j.Memory {
			os.Exit(childOutOfMemory)
		}
	}
	os.Exit(childOutOfTime)
}
