package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"benchline/plugins/internal/meter"
)

// Why not the runtime's own WASI? It fixes the arguments when an instance is
// made, keeps descriptors where a snapshot cannot restore them, and does work
// of any size in one call. A guest here has three streams and nothing else.

const (
	errnoSuccess = 0
	errnoBadFile = 8
	errnoInvalid = 28
	errnoNoSys   = 52
	errnoPipe    = 70
)

const (
	stdin = iota
	stdout
	stderr
)

const (
	maxVectors  = 1024
	writeChunk  = 64 << 10
	clockStep   = 1_000_000
	programName = "plugin"
)

var le = binary.LittleEndian

type hostFunction struct {
	params int
	call   func(s *session, a []uint64) (errno uint32)
}

var wasi = map[string]hostFunction{
	"args_sizes_get":      {2, argsSizesGet},
	"args_get":            {2, argsGet},
	"environ_sizes_get":   {2, environSizesGet},
	"environ_get":         {2, func(*session, []uint64) uint32 { return errnoSuccess }},
	"sched_yield":         {0, func(*session, []uint64) uint32 { return errnoSuccess }},
	"clock_res_get":       {2, clockResGet},
	"clock_time_get":      {3, clockTimeGet},
	"random_get":          {2, randomGet},
	"poll_oneoff":         {4, pollOneoff},
	"proc_exit":           {1, procExit},
	"fd_read":             {4, fdRead},
	"fd_write":            {4, fdWrite},
	"fd_fdstat_get":       {2, fdStat(24, 0)},
	"fd_filestat_get":     {2, fdStat(64, 16)},
	"fd_close":            {1, onStream(errnoSuccess)},
	"fd_fdstat_set_flags": {2, onStream(errnoSuccess)},
	"fd_seek":             {4, onStream(errnoPipe)},
	"fd_tell":             {2, onStream(errnoPipe)},
}

// provideImports defines the functions that the module imports, and no others.
func provideImports(ctx context.Context, runtime wazero.Runtime, code wazero.CompiledModule) error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, imported := range code.ImportedFunctions() {
		module, name, _ := imported.Import()
		f, known := wasi[name]
		switch {
		case module == meter.HostModule:
			f = hostFunction{1, func(s *session, a []uint64) uint32 { return s.refuel(int32(a[0])) }}
		case !known:
			f = refusing(name)
		}
		results := imported.ResultTypes()
		if len(imported.ParamTypes()) < f.params || name != "proc_exit" && !slices.Equal(results, []api.ValueType{api.ValueTypeI32}) {
			return fmt.Errorf("it imports %.60q with a type that WASI does not give it; build for WASI preview 1 (wasip1)", name)
		}
		if builders[module] == nil {
			builders[module] = runtime.NewHostModuleBuilder(module)
		}
		builders[module].NewFunctionBuilder().WithGoFunction(api.GoFunc(func(ctx context.Context, stack []uint64) {
			s := ctx.Value(sessionKey{}).(*session)
			s.checkDeadline()
			stack[0] = uint64(f.call(s, stack))
		}), imported.ParamTypes(), results).Export(name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return fmt.Errorf("its imports cannot be met (%w); build for WASI preview 1 (wasip1)", err)
		}
	}
	return nil
}

// refusing answers for the files and sockets that a guest does not have.
func refusing(name string) hostFunction {
	errno := uint32(errnoNoSys)
	if strings.HasPrefix(name, "fd_") || strings.HasPrefix(name, "path_") || strings.HasPrefix(name, "sock_") {
		errno = errnoBadFile
	}
	return hostFunction{0, func(*session, []uint64) uint32 { return errno }}
}

// at returns a part of the guest's memory, or ends a guest that points outside it.
func (s *session) at(address, length uint64) []byte {
	address = uint64(uint32(address))
	if address+length > uint64(len(s.memory.used)) {
		s.stop(errors.New("passed the host an address outside its memory"))
	}
	return s.memory.used[address : address+length]
}

func (s *session) put32(address uint64, value int) { le.PutUint32(s.at(address, 4), uint32(value)) }

func (s *session) arguments() []string {
	if !s.open {
		return []string{programName}
	}
	return append([]string{programName}, s.call.Args...)
}

func argsSizesGet(s *session, a []uint64) uint32 {
	args, size := s.arguments(), 0
	for _, arg := range args {
		size += len(arg) + 1
	}
	s.put32(a[0], len(args))
	s.put32(a[1], size)
	return errnoSuccess
}

func argsGet(s *session, a []uint64) uint32 {
	text := a[1]
	for i, arg := range s.arguments() {
		s.put32(a[0]+4*uint64(i), int(text))
		text += uint64(copy(s.at(text, uint64(len(arg)+1)), arg+"\x00"))
	}
	return errnoSuccess
}

func environSizesGet(s *session, a []uint64) uint32 {
	s.put32(a[0], 0)
	s.put32(a[1], 0)
	return errnoSuccess
}

func clockResGet(s *session, a []uint64) uint32 {
	le.PutUint64(s.at(a[1], 8), clockStep)
	return errnoSuccess
}

func clockTimeGet(s *session, a []uint64) uint32 {
	s.nanoseconds += clockStep
	le.PutUint64(s.at(a[2], 8), s.nanoseconds)
	return errnoSuccess
}

// randomGet gives every run the same bytes, from a linear congruential generator.
func randomGet(s *session, a []uint64) uint32 {
	buffer := s.at(a[0], uint64(uint32(a[1])))
	for i := range buffer {
		s.random = s.random*6364136223846793005 + 1442695040888963407
		buffer[i] = byte(s.random >> 56)
	}
	return errnoSuccess
}

// pollOneoff reports every event at once, and moves the clock past a sleep.
func pollOneoff(s *session, a []uint64) uint32 {
	const subscriptionBytes, eventBytes, clockEvent, absolute = 48, 32, 0, 1
	n := uint64(uint32(a[2]))
	if n == 0 || n > maxVectors {
		return errnoInvalid
	}
	for i := range n {
		subscription := [subscriptionBytes]byte(s.at(a[0]+i*subscriptionBytes, subscriptionBytes))
		kind, until := subscription[8], le.Uint64(subscription[24:])
		if subscription[40]&absolute == 0 {
			until += s.nanoseconds
		}
		if kind == clockEvent {
			s.nanoseconds = max(s.nanoseconds, until)
		}
		event := s.at(a[1]+i*eventBytes, eventBytes)
		clear(event)
		copy(event, subscription[:8])
		event[10] = kind
	}
	s.put32(a[3], int(n))
	return errnoSuccess
}

func procExit(s *session, a []uint64) uint32 {
	status := exitError(a[0])
	if s.exited = true; status != 0 {
		s.stopped = status
	}
	panic(status)
}

// transfer passes each buffer of a read or write to move, and reports the bytes moved.
func (s *session) transfer(a []uint64, move func(buffer []byte) int) uint32 {
	total := 0
	for i := range min(uint64(uint32(a[2])), maxVectors) {
		vector := s.at(a[1]+8*i, 8)
		total += move(s.at(uint64(le.Uint32(vector)), uint64(le.Uint32(vector[4:]))))
	}
	s.put32(a[3], total)
	return errnoSuccess
}

func fdRead(s *session, a []uint64) uint32 {
	if uint32(a[0]) != stdin {
		return errnoBadFile
	}
	return s.transfer(a, func(buffer []byte) int {
		if !s.open {
			return 0
		}
		n := copy(buffer, s.call.Stdin)
		s.call.Stdin = s.call.Stdin[n:]
		return n
	})
}

func fdWrite(s *session, a []uint64) uint32 {
	fd := uint32(a[0])
	if fd != stdout && fd != stderr {
		return errnoBadFile
	}
	return s.transfer(a, func(buffer []byte) int {
		if s.written += int64(len(buffer)); s.written > s.call.Output {
			s.stop(fmt.Errorf("wrote more than its output limit of %s; print less, or raise the server's --max-parse-output", size(s.call.Output)))
		}
		if fd == stderr {
			s.stderr.write(buffer)
		} else if s.open {
			for chunk := range slices.Chunk(buffer, writeChunk) {
				s.checkDeadline()
				if _, err := s.call.Stdout.Write(chunk); err != nil {
					s.stop(err)
				}
			}
		}
		return len(buffer)
	})
}

// fdStat describes a stream in a structure of the given size. It is a
// character device that may seek, which C's isatty takes for a file, and so buffers.
func fdStat(size, typeOffset uint64) func(*session, []uint64) uint32 {
	const characterDevice, readSeekWrite = 2, 1<<1 | 1<<2 | 1<<6
	return func(s *session, a []uint64) uint32 {
		if uint32(a[0]) > stderr {
			return errnoBadFile
		}
		stat := s.at(a[1], size)
		clear(stat)
		if stat[typeOffset] = characterDevice; typeOffset == 0 {
			stat[8] = readSeekWrite
		}
		return errnoSuccess
	}
}

func onStream(errno uint32) func(*session, []uint64) uint32 {
	return func(_ *session, a []uint64) uint32 {
		if uint32(a[0]) > stderr {
			return errnoBadFile
		}
		return errno
	}
}
