// Package plugins runs parsers, which are WebAssembly modules, so that a bad
// one costs a single parse and nothing else. The built-in parsers run the same way.
package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"benchline/internal/model"
	"benchline/plugins/internal/builtin"
	"benchline/plugins/internal/sandbox"
)

// Options configures a Host. The zero value is usable.
type Options struct {
	// CacheDir keeps compiled modules, which saves seconds at each start. It may
	// be shared, damaged or unwritable. "" keeps nothing.
	CacheDir string
	Limits   Limits
	// Concurrency is how many built-in parses run at once. Other modules share as
	// many again, so that they cannot hold up the built-in ones. The default is the
	// number of processors, from 2 to 8. Each parse may use Limits.MemoryBytes.
	Concurrency int
	// Observe, if set, is called at the end of each parse. Calls may be concurrent.
	Observe func(Observation)
}

// Observation is what passed between the host and a parser in one parse.
type Observation struct {
	Parser model.Parser
	// Input must not be changed.
	Input  []byte
	Stderr string
	Err    error
}

// Limits bounds what a plugin may cost. A zero field takes its default.
type Limits struct {
	// ModuleBytes bounds the size of a module: 32 MiB.
	ModuleBytes int64
	// CompileTime and CompileMemoryBytes bound compiling one: 60 s and 2 GiB.
	CompileTime        time.Duration
	CompileMemoryBytes int64
	// MemoryBytes, OutputBytes and Points bound one parse: 256 MiB, 64 MiB and 1,000,000.
	MemoryBytes int64
	OutputBytes int64
	Points      int
	// A parse may use ParseTime of processor time, plus ParseTimePerMiB for each MiB of input: 5 s
	// and 1 s. Where modules are interpreted, the second is 30 s.
	ParseTime       time.Duration
	ParseTimePerMiB time.Duration
}

// maxMemory keeps addresses clear of the sign bit.
const maxMemory = 2 << 30

func (l Limits) withDefaults() Limits {
	perMiB := time.Second
	if !sandbox.HasCompiler() {
		perMiB *= 30
	}
	return Limits{
		ModuleBytes:        cmp.Or(l.ModuleBytes, 32<<20),
		CompileTime:        cmp.Or(l.CompileTime, time.Minute),
		CompileMemoryBytes: cmp.Or(l.CompileMemoryBytes, 2<<30),
		MemoryBytes:        cmp.Or(l.MemoryBytes, 256<<20),
		OutputBytes:        cmp.Or(l.OutputBytes, 64<<20),
		Points:             cmp.Or(l.Points, model.DefaultLimits().Points),
		ParseTime:          cmp.Or(l.ParseTime, 5*time.Second),
		ParseTimePerMiB:    cmp.Or(l.ParseTimePerMiB, perMiB),
	}
}

// DefaultCacheDir is $BENCHLINE_CACHE, else a folder among the user's caches,
// else "" for a user who has none.
func DefaultCacheDir() string {
	if dir := os.Getenv("BENCHLINE_CACHE"); dir != "" {
		return dir
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "benchline")
	}
	return ""
}

// Host loads modules and shares the machine among their parses. It is safe for concurrent use.
type Host struct {
	options Options
	// portable lets tests take the paths of other platforms.
	portable bool
	// loadedSlots is shared by all modules but the built-in one.
	loadedSlots slots

	builtinMutex sync.Mutex
	builtin      *Module

	mutex   sync.Mutex
	modules map[*Module]bool // nil once closed
}

var errClosed = model.Errorf(model.ErrUnavailable, "the parsers are shutting down; try again")

// NewHost returns a Host. It compiles nothing until a module is asked for.
func NewHost(_ context.Context, options Options) (*Host, error) {
	l := options.Limits.withDefaults()
	if min(l.ModuleBytes, l.CompileMemoryBytes, l.MemoryBytes, l.OutputBytes, int64(l.Points), int64(options.Concurrency)) < 0 || min(l.CompileTime, l.ParseTime, l.ParseTimePerMiB) < 0 {
		return nil, model.Errorf(model.ErrInvalid, "a limit on plugins is negative; give a positive one, or 0 for the default")
	}
	if l.MemoryBytes > maxMemory {
		return nil, model.Errorf(model.ErrInvalid, "a plugin can use at most 2 GiB of memory; lower the limit")
	}
	options.Limits = l
	options.Concurrency = cmp.Or(options.Concurrency, min(max(runtime.GOMAXPROCS(0), 2), 8))
	return &Host{options: options, loadedSlots: make(slots, options.Concurrency), modules: map[*Module]bool{}}, nil
}

// Close closes every module, after its running parses.
func (h *Host) Close() error {
	h.mutex.Lock()
	modules := slices.Collect(maps.Keys(h.modules))
	h.modules = nil
	h.mutex.Unlock()
	for _, m := range modules {
		m.close()
	}
	return nil
}

// Builtin returns the module of the built-in parsers, which lives as long as the Host.
func (h *Host) Builtin(ctx context.Context) (*Module, error) {
	h.builtinMutex.Lock()
	defer h.builtinMutex.Unlock()
	if h.builtin != nil {
		return h.builtin, nil
	}
	if program := sandbox.Reopen(ctx, h.config(true)); program != nil {
		// If it does not answer, it is loaded afresh.
		if h.builtin, _ = h.start(ctx, program, true); h.builtin != nil {
			return h.builtin, nil
		}
	}
	wasm, err := builtin.Wasm()
	if err != nil {
		return nil, fmt.Errorf("unpack the built-in parsers: %w", err)
	}
	if h.builtin, err = h.load(ctx, wasm, true); err != nil {
		return nil, fmt.Errorf("load the built-in parsers: %w", err)
	}
	return h.builtin, nil
}

func (h *Host) config(isBuiltin bool) sandbox.Config {
	limits := h.options.Limits
	config := sandbox.Config{
		CacheDir: h.options.CacheDir, Trusted: isBuiltin, Portable: h.portable,
		CompileTime: limits.CompileTime, CompileMemory: limits.CompileMemoryBytes, Memory: limits.MemoryBytes,
	}
	if isBuiltin {
		config.Key = builtin.Stamp
	}
	return config
}

// Load checks and compiles a module that is not trusted, and asks it for its
// parsers. A module that is refused gives model.ErrInvalid or model.ErrTooLarge.
//
// The compiler runs in a child process: this program, started again. It turns
// aside while packages initialise, so main needs to do nothing.
func (h *Host) Load(ctx context.Context, wasm []byte) (*Module, error) {
	if limit := h.options.Limits.ModuleBytes; int64(len(wasm)) > limit {
		return nil, model.Errorf(model.ErrTooLarge, "the module has %s and the limit is %s; strip its debugging information, or raise the server's --max-plugin-size", model.Size(len(wasm)), model.Size(limit))
	}
	return h.load(ctx, wasm, false)
}

func (h *Host) load(ctx context.Context, wasm []byte, isBuiltin bool) (*Module, error) {
	program, err := sandbox.Load(ctx, wasm, h.config(isBuiltin))
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, sandbox.ErrNoChild):
		return nil, model.Errorf(model.ErrUnavailable, "%w; check the limits on processes and memory, and try again", err)
	default:
		return nil, model.Errorf(model.ErrInvalid, "the module is refused: %w", err)
	}
	return h.start(ctx, program, isBuiltin)
}

// start asks a program for its parsers.
func (h *Host) start(ctx context.Context, program *sandbox.Program, isBuiltin bool) (*Module, error) {
	m := newModule(h, program, isBuiltin)
	err := m.describe(ctx)
	if err == nil {
		err = h.adopt(m)
	}
	if err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (h *Host) adopt(m *Module) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.modules == nil {
		return errClosed
	}
	h.modules[m] = true
	return nil
}

func (h *Host) forget(m *Module) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.modules, m)
}
