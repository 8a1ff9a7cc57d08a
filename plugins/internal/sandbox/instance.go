package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

const traceLines = 8

// ErrNoMemory says that the machine, not the guest, is at fault.
var ErrNoMemory = errors.New("the system has no memory for a parser")

// memory is a guest's memory, mapped outside the Go heap. It grows without
// copying, costs only the pages that are touched, and is returned at once.
type memory struct {
	reserved, used []byte
	refused        bool
	// shrinking makes Reallocate return used as it is, whatever size is asked for.
	shrinking bool
	// restores and entries belong to image.
	restores int
	entries  []byte
}

func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

func (m *memory) Reallocate(size uint64) []byte {
	if m.shrinking {
		return m.used
	}
	if size > uint64(len(m.reserved)) {
		m.refused = true
		return nil
	}
	m.used = m.reserved[:size:size]
	return m.used
}

// Free leaves the work to instance.close, as the runtime skips it after some errors.
func (*memory) Free() {}

type instance struct {
	module  api.Module
	memory  memory
	globals []api.MutableGlobal
	// functions are kept because each owns a stack, which is costly to make.
	functions map[string]api.Function
}

func (p *Program) instantiate(ctx context.Context, s *session) (*instance, error) {
	reserved, err := unix.Mmap(-1, 0, int(p.memory), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("%w: reserving %s: %w", ErrNoMemory, size(p.memory), err)
	}
	in := &instance{memory: memory{reserved: reserved}, functions: map[string]api.Function{}}
	s.memory = &in.memory
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
	module, err := p.runtime.InstantiateModule(experimental.WithMemoryAllocator(ctx, &in.memory), p.code, config)
	if err != nil {
		in.close()
		if err = in.explain(s, err); err == nil {
			err = errors.New("exited in its start function")
		}
		return nil, err
	}
	in.module = module
	for _, name := range p.module.Globals {
		in.globals = append(in.globals, module.ExportedGlobal(name).(api.MutableGlobal))
	}
	return in, nil
}

func (in *instance) close() {
	if in.module != nil {
		_ = in.module.Close(context.Background())
	}
	_ = unix.Munmap(in.memory.reserved)
}

func (in *instance) call(ctx context.Context, s *session, name string) error {
	if in.functions[name] == nil {
		in.functions[name] = in.module.ExportedFunction(name)
	}
	s.memory = &in.memory
	results, err := in.functions[name].Call(ctx)
	if len(results) == 1 && uint32(results[0]) != 0 {
		s.stopped = exitError(uint32(results[0]))
	}
	return in.explain(s, err)
}

// explain says why the guest ended, given the runtime's error.
func (in *instance) explain(s *session, trap error) error {
	_, failed := errors.AsType[exitError](s.stopped)
	switch {
	case in.memory.refused && (failed || trap != nil && s.stopped == nil && !s.exited):
		return fmt.Errorf("ran past its memory limit of %s; read the input a line at a time, or raise the server's --max-parse-memory", size(int64(len(in.memory.reserved))))
	case s.stopped != nil:
		return s.stopped
	case trap == nil || s.exited:
		return nil
	}
	cause, trace, _ := strings.Cut(trap.Error(), "\nwasm stack trace:\n")
	if strings.HasSuffix(cause, "stack overflow") {
		return errStack
	}
	// Frames read "module.function(types)", with "$index" for a function that has no name.
	var frames []string
	for line := range strings.Lines(trace) {
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "."), "(")
		if name != "" && name[0] != '$' && len(frames) < traceLines {
			frames = append(frames, name)
		}
	}
	if cause = "trapped (" + strings.TrimPrefix(cause, "wasm error: ") + ")"; len(frames) > 0 {
		cause += " in " + strings.Join(frames, " < ")
	}
	return errors.New(printable(cause))
}
