package analysis

import (
	"slices"
	"strings"

	"benchline/internal/lineage"
	"benchline/internal/model"
)

// cellKey is equal for all that the selector of one cell of a matrix can pick.
type cellKey [2]string

// scope spares each of a matrix's questions from looking at the other cells. A nil scope holds everything.
type scope struct {
	keys  [2]string
	cells []cellKey
}

// keyOf leaves out builds, since a bare version stands for them too.
func keyOf(keys, values [2]string) (key cellKey) {
	for axis, value := range values {
		key[axis], _, _ = strings.Cut(lineage.Spelling(keys[axis], value), "@")
	}
	return key
}

// index holds items, in their order, and where those of each cell are. It serves scopes with the same keys.
type index[T any] struct {
	items   []T
	subject func(T) model.Subject
	byCell  map[cellKey][]int
}

// within returns the items of a scope's cells, in order.
func (x *index[T]) within(s *scope) (items []T) {
	if s == nil {
		return x.items
	}
	if x.byCell == nil {
		x.byCell = map[cellKey][]int{}
		for i, item := range x.items {
			subject := x.subject(item)
			key := keyOf(s.keys, [2]string{subject.Value(s.keys[0]), subject.Value(s.keys[1])})
			x.byCell[key] = append(x.byCell[key], i)
		}
	}
	var places []int
	for _, cell := range s.cells {
		places = append(places, x.byCell[cell]...)
	}
	slices.Sort(places)
	for _, i := range slices.Compact(places) {
		items = append(items, x.items[i])
	}
	return items
}
