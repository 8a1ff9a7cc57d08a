package sandbox

import (
	"bytes"
	"errors"
	"slices"
)

const (
	pageBytes = 64 << 10
	// spanStep is how finely a snapshot tells zeros from the rest.
	spanStep = 4 << 10
	// maxShrink bounds the growth that an idle instance keeps mapped.
	maxShrink = 8 << 20
)

// snapshot is all the state of a reactor after its initialisation.
type snapshot struct {
	size int
	// spans hold the memory that is not zero. About half of it is, and clearing
	// is faster than copying.
	spans   []span
	globals []uint64
	world   world
}

type span struct {
	start   int
	content []byte
}

func (in *instance) save(s *session) *snapshot {
	memory := in.memory.used
	saved := &snapshot{size: len(memory), world: s.world}
	var zeros [spanStep]byte
	for start := 0; start < len(memory); start += spanStep {
		end := start
		for end < len(memory) && !bytes.Equal(memory[end:end+spanStep], zeros[:]) {
			end += spanStep
		}
		if end > start {
			saved.spans = append(saved.spans, span{start, slices.Clone(memory[start:end])})
			start = end
		}
	}
	for _, global := range in.globals {
		saved.globals = append(saved.globals, global.Get())
	}
	return saved
}

func (in *instance) restore(from *snapshot, s *session) error {
	if missing := from.size - len(in.memory.used); missing > 0 {
		in.module.Memory().Grow(uint32(missing / pageBytes))
	}
	memory, done := in.memory.used, 0
	if len(memory) != from.size {
		return errors.New("does not start the same way twice")
	}
	for _, span := range from.spans {
		clear(memory[done:span.start])
		done = span.start + copy(memory[span.start:], span.content)
	}
	clear(memory[done:])
	for i, global := range in.globals {
		global.Set(from.globals[i])
	}
	s.world, in.memory.refused = from.world, false
	return nil
}

// shrink undoes the growth of memory, and reports whether it could. A few
// kilobytes of input make a Go guest grow, and a new instance costs ten small
// parses. WebAssembly cannot shrink, but the runtime takes the size of a memory
// from the slice that the allocator returns; the result is checked in case that changes.
func (in *instance) shrink(size int) bool {
	m := &in.memory
	if grown := len(m.used) - size; grown == 0 || grown > maxShrink {
		return grown == 0
	}
	clear(m.used[size:])
	m.used, m.shrinking = m.reserved[:size:size], true
	in.module.Memory().Grow(1)
	m.shrinking = false
	return int(in.module.Memory().Size()) == size
}
