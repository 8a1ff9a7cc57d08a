// Package sandbox compiles metered WebAssembly and runs it within limits of
// time, memory and output. It knows nothing of what a guest reads or prints.
package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"

	"benchline/plugins/internal/meter"
)

// Config says how a module is compiled, and what holds for all its calls.
type Config struct {
	// CacheDir keeps compiled code between processes; "" keeps none.
	CacheDir string
	// Trusted lets a module be compiled in this process if a child cannot do it.
	Trusted bool
	// Key, if set, stands for a trusted module, and lets Reopen find it without its bytes.
	Key []byte
	// Portable takes the paths of other platforms: the interpreter, and snapshots copied whole.
	Portable bool

	CompileTime   time.Duration
	CompileMemory int64
	Memory        int64
}

// Call is one run of a guest.
type Call struct {
	Args  []string
	Stdin []byte
	// Stdout receives the output as it is written. An error from it ends the guest.
	Stdout io.Writer

	// Time is processor time, so that a paused or loaded machine is not held against the guest.
	Time time.Duration
	// Output bounds standard output and standard error together.
	Output int64
}

// maxSnapshot bounds what an idle module holds. Past it, copying costs about
// as much as starting afresh.
const maxSnapshot = 16 << 20

// Program is a compiled module. Run may be called concurrently.
type Program struct {
	engine
	// SHA256 is the hash of the module as it was given, in hexadecimal.
	SHA256   string
	module   meter.Module
	memory   int64
	portable bool

	mutex    sync.Mutex
	snapshot *snapshot
	idle     []*instance
}

// Load checks, meters and compiles a module. Unless ctx ended or it is an
// ErrNoChild, its error completes the sentence "the module is refused: ...".
func Load(ctx context.Context, wasm []byte, config Config) (*Program, error) {
	module, err := meter.Rewrite(wasm)
	if err != nil {
		return nil, err
	}
	if module.MemoryBytes > config.Memory {
		return nil, fmt.Errorf("it starts with %s of memory and the limit is %s; link it with less, or raise the server's --max-parse-memory", size(module.MemoryBytes), size(config.Memory))
	}
	compiled, err := compile(ctx, module.Wasm, config)
	if err != nil {
		return nil, err
	}
	known := facts{*module, fmt.Sprintf("%x", sha256.Sum256(wasm))}
	if config.Key != nil {
		keepOutline(ctx, known, config)
	}
	return newProgram(ctx, compiled, known, config)
}

func newProgram(ctx context.Context, compiled engine, known facts, config Config) (*Program, error) {
	p := &Program{engine: compiled, SHA256: known.SHA256, module: known.Module, memory: config.Memory, portable: config.Portable}
	p.module.Wasm = nil
	if err := provideImports(ctx, p.runtime, p.code); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close frees the program. No Run may be under way.
func (p *Program) Close() {
	for _, in := range p.idle {
		in.close()
	}
	if p.snapshot != nil {
		p.snapshot.image.close()
	}
	p.idle, p.snapshot = nil, nil
	p.close()
}

// Run runs the guest from its first state, and returns the start and end of its
// standard error. Unless it comes from ctx or Stdout, the error says what the guest did.
func (p *Program) Run(ctx context.Context, call Call) (stderr string, err error) {
	s := &session{call: call, ctx: ctx}
	defer s.clock.stop()
	err = p.run(context.WithValue(context.WithoutCancel(ctx), sessionKey{}, s), s)
	if errors.Is(err, errInterrupted) {
		if err = ctx.Err(); err == nil {
			err = fmt.Errorf("ran past its time limit of %s; look for an endless loop, or raise the server's --max-parse-time", call.Time.Round(time.Millisecond))
		}
	}
	return s.stderr.String(), err
}

func (p *Program) run(ctx context.Context, s *session) error {
	in, from := p.takeIdle()
	if in == nil {
		var err error
		if in, err = p.instantiate(ctx, s); err != nil {
			return err
		}
	}
	reusable := false
	defer func() {
		if reusable {
			p.putIdle(in)
		} else {
			in.close()
		}
	}()

	switch {
	case !p.module.Reactor:
		s.open = true
		return in.call(ctx, s, meter.Start)
	case from != nil:
		if err := in.restore(from, s); err != nil {
			return err
		}
	default:
		if err := in.call(ctx, s, meter.Initialize); err != nil {
			return err
		}
		if s.exited {
			return errors.New("exited in " + meter.Initialize)
		}
		from = p.keepSnapshot(in, s)
	}
	s.open = true
	err := in.call(ctx, s, meter.Run)
	reusable = err == nil && !s.exited && from != nil && in.shrink(len(from.memory))
	return err
}

func (p *Program) takeIdle() (*instance, *snapshot) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return nil, p.snapshot
	}
	in := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return in, p.snapshot
}

func (p *Program) putIdle(in *instance) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, in)
}

// keepSnapshot saves a newly initialised instance, if it can be restored.
func (p *Program) keepSnapshot(in *instance, s *session) *snapshot {
	if !p.module.Restorable || len(in.memory.used) > maxSnapshot {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.snapshot == nil {
		p.snapshot = in.save(s, p.portable)
	}
	return p.snapshot
}

// engine is a module compiled in a runtime of its own, so that closing it frees all.
type engine struct {
	runtime wazero.Runtime
	cache   wazero.CompilationCache
	code    wazero.CompiledModule
}

func (e engine) close() {
	_ = e.runtime.Close(context.Background())
	if e.cache != nil {
		_ = e.cache.Close(context.Background())
	}
}

func size(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
