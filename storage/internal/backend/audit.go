package backend

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"benchline/storage/internal/codec"
)

// Audit checks a whole database in one pass over each part. It sums a hash of
// each index entry that the runs call for, and of each that is there, so it
// needs neither their order nor room for them.
type Audit struct {
	Runs, Findings, Records, Modules int
	// Lost describes damage to primary data, and Stale damage that a rebuild repairs.
	Lost, Stale Problems
	// Sums holds the summaries that the runs call for.
	Sums *Delta

	seed     maphash.Seed
	indexes  map[string]*balance
	contexts map[ContextID]bool
}

type balance struct {
	expected, found int
	difference      uint64
}

// Problems counts faults, and keeps the first few.
type Problems struct {
	Count int
	First []string
}

// Add notes a fault.
func (p *Problems) Add(format string, args ...any) {
	const kept = 20
	if p.Count++; p.Count <= kept {
		p.First = append(p.First, fmt.Sprintf(format, args...))
	}
}

// NewAudit returns an audit that has seen nothing.
func NewAudit() *Audit {
	return &Audit{Sums: NewDelta(), seed: maphash.MakeSeed(), indexes: map[string]*balance{}, contexts: map[ContextID]bool{}}
}

// Run checks a run with its raw text, and returns its row, or nil if it is damaged.
func (a *Audit) Run(stored *Stored) *Row {
	run, err := stored.Decode()
	if err != nil {
		a.Lost.Add("run %s cannot be decoded", stored.ID)
		return nil
	}
	if raw, err := codec.Decompress(stored.Raw); err != nil || len(raw) != run.Bytes {
		a.Lost.Add("the raw text of run %s cannot be decoded", stored.ID)
		return nil
	}
	row, err := Derive(*stored, run)
	if err != nil {
		a.Lost.Add("run %s: %v", stored.ID, err)
		return nil
	}
	a.Runs++
	return row
}

// Sum notes the summaries and contexts that a row calls for.
func (a *Audit) Sum(row *Row) {
	a.Sums.Sum(row, +1)
	for id := range row.Contexts {
		a.contexts[id] = true
	}
}

// Item checks an item other than a run, and reports whether it is sound.
func (a *Audit) Item(item Item) bool {
	before := a.Lost.Count
	switch {
	case item.Finding != nil:
		if _, err := item.Finding.Decode(); err != nil {
			a.Lost.Add("finding %s cannot be decoded", item.Finding.ID)
		}
		a.Findings++
	case item.Record != nil:
		if !json.Valid(item.Record.Value) {
			a.Lost.Add("record %.80q of the %s is not JSON", item.Record.Key, item.Record.Kind)
		}
		a.Records++
	case item.Module != nil:
		if _, err := item.Module.Decode(); err != nil {
			a.Lost.Add("plugin module %s does not match its hash", item.Module.SHA256)
		}
		a.Modules++
	}
	return a.Lost.Count == before
}

// Context checks a stored context. One that no run needs any more is no fault.
func (a *Audit) Context(id, frame []byte) {
	text, err := codec.Decompress(frame)
	if actual := ContextIDOf(text); err != nil || string(actual[:]) != string(id) {
		a.Stale.Add("context %x does not match its hash", id)
	} else {
		delete(a.contexts, actual)
	}
}

// Expect notes an entry that an index should have.
func (a *Audit) Expect(index string, key, value []byte) {
	b := a.balance(index)
	b.expected, b.difference = b.expected+1, b.difference+a.hash(key, value)
}

// Found notes an entry that an index has.
func (a *Audit) Found(index string, key, value []byte) {
	b := a.balance(index)
	b.found, b.difference = b.found+1, b.difference-a.hash(key, value)
}

func (a *Audit) balance(index string) *balance {
	if a.indexes[index] == nil {
		a.indexes[index] = new(balance)
	}
	return a.indexes[index]
}

func (a *Audit) hash(key, value []byte) uint64 {
	return maphash.Comparable(a.seed, [2]uint64{maphash.Bytes(a.seed, key), maphash.Bytes(a.seed, value)})
}

// Finish compares what was expected with what was found. Once primary data is
// lost the indexes are bound to differ, which is not worth saying.
func (a *Audit) Finish() {
	if a.Lost.Count > 0 {
		return
	}
	for _, index := range slices.Sorted(maps.Keys(a.indexes)) {
		switch b := a.indexes[index]; {
		case b.expected != b.found:
			a.Stale.Add("the index %q has %d entries, and should have %d", index, b.found, b.expected)
		case b.difference != 0:
			a.Stale.Add("the index %q has entries that differ from the data", index)
		}
	}
	if len(a.contexts) > 0 {
		a.Stale.Add("%d contexts of runs are missing", len(a.contexts))
	}
}
