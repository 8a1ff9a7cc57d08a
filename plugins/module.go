package plugins

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"benchline/internal/model"
	"benchline/plugins/internal/abi"
	"benchline/plugins/internal/sandbox"
)

// maxWait is how long a parse may queue before its caller is told to come back.
const maxWait = 30 * time.Second

// Module is a loaded plugin: one or more parsers.
type Module struct {
	host    *Host
	sha256  string
	builtin bool
	parsers []*Parser
	// queues are entered in order before a run.
	queues []slots

	// mutex is held for reading by each run. program is nil once closed.
	mutex   sync.RWMutex
	program *sandbox.Program
}

func newModule(h *Host, program *sandbox.Program, isBuiltin bool) *Module {
	m := &Module{host: h, sha256: program.SHA256, builtin: isBuiltin, program: program}
	if n := h.options.Concurrency; isBuiltin {
		m.queues = []slots{make(slots, n)}
	} else {
		// A module that hangs still leaves a place for the others.
		m.queues = []slots{make(slots, max(n-1, 1)), h.loadedSlots}
	}
	return m
}

// SHA256 is the hash of the module as it was given, in hexadecimal.
func (m *Module) SHA256() string { return m.sha256 }

// Parsers lists the module's parsers, in the order that it described them.
func (m *Module) Parsers() []*Parser { return slices.Clone(m.parsers) }

// Close waits for the parses that have begun, and frees the module. Later ones
// fail with model.ErrBusy. The built-in module closes only with its Host.
func (m *Module) Close() error {
	if !m.builtin {
		m.host.forget(m)
		m.close()
	}
	return nil
}

func (m *Module) close() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.program != nil {
		m.program.Close()
		m.program = nil
	}
}

func (m *Module) describe(ctx context.Context) error {
	const who = "the module, asked to describe its parsers,"
	describer := abi.NewDescriber()
	stderr, err := m.run(ctx, who, []string{"describe"}, nil, describer)
	if err != nil {
		return err
	}
	described, err := describer.Parsers()
	if err != nil {
		return blame(who, err, stderr)
	}
	for _, p := range described {
		identity := model.Parser{Name: p.Name, Version: p.Version, Module: m.sha256}
		m.parsers = append(m.parsers, &Parser{Parser: identity, Match: p.Match, Cues: p.Cues, Raw: p.Raw, module: m})
	}
	return nil
}

// run waits for its turn and runs the guest. Errors begin with who.
func (m *Module) run(ctx context.Context, who string, args []string, input []byte, output io.Writer) (stderr string, err error) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	if m.program == nil {
		return "", model.Errorf(model.ErrBusy, "%s was unloaded just now; try again", who)
	}
	for _, queue := range m.queues {
		if err := queue.enter(ctx, who); err != nil {
			return "", err
		}
		defer queue.leave()
	}
	limits := m.host.options.Limits
	stderr, err = m.program.Run(ctx, sandbox.Call{
		Args: args, Stdin: input, Stdout: output, Output: limits.OutputBytes,
		Time: limits.ParseTime + time.Duration(float64(limits.ParseTimePerMiB)*float64(len(input))/(1<<20)),
	})
	switch {
	case err == nil:
		return stderr, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, sandbox.ErrNoMemory):
		return "", model.Errorf(model.ErrBusy, "%w; try again, or raise the limit on virtual memory", err)
	case errors.Is(err, abi.ErrTooManyPoints):
		return "", model.Errorf(model.ErrTooLarge, "%s found more than the limit of %d points; split the upload, or raise --max-points", who, limits.Points)
	}
	return "", blame(who, err, stderr)
}

// blame makes the error for a guest's own fault.
func blame(who string, fault error, stderr string) error {
	if stderr = strings.TrimSpace(stderr); stderr != "" {
		stderr = "; its standard error:\n" + stderr
	}
	return model.Errorf(model.ErrInvalid, "%s %w%s", who, fault, stderr)
}

// slots bounds how many guests run at once.
type slots chan struct{}

func (s slots) enter(ctx context.Context, who string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	timer := time.NewTimer(maxWait)
	defer timer.Stop()
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return model.Errorf(model.ErrBusy, "%s waited %s for its turn behind other uploads; try again later", who, maxWait)
	}
}

func (s slots) leave() { <-s }
