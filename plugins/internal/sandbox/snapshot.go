package sandbox

import (
	"errors"
	"slices"
)

const (
	pageBytes = 64 << 10
	// maxShrink bounds the growth that an idle instance keeps mapped.
	maxShrink = 8 << 20
)

// snapshot is all the state of a reactor after its initialisation.
type snapshot struct {
	memory []byte
	// image is nil where the system cannot tell which pages a guest wrote.
	image   *image
	globals []uint64
	world   world
}

func (in *instance) save(s *session, portable bool) *snapshot {
	saved := &snapshot{world: s.world}
	if !portable {
		saved.image = newImage(in.memory.used)
	}
	if saved.image != nil {
		saved.memory = saved.image.content
	} else {
		saved.memory = slices.Clone(in.memory.used)
	}
	for _, global := range in.globals {
		saved.globals = append(saved.globals, global.Get())
	}
	return saved
}

func (in *instance) restore(from *snapshot, s *session) error {
	m := &in.memory
	if missing := len(from.memory) - len(m.used); missing > 0 {
		in.module.Memory().Grow(uint32(missing / pageBytes))
	}
	switch {
	case len(m.used) != len(from.memory):
		return errors.New("does not start the same way twice")
	case from.image == nil:
		copy(m.used, from.memory)
	default:
		if err := from.image.restore(m, from.memory); err != nil {
			return err
		}
	}
	for i, global := range in.globals {
		global.Set(from.globals[i])
	}
	s.world, m.refused = from.world, false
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
