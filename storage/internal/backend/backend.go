// Package backend defines what a database must do for storage.Store, and turns
// runs into the rows that every database keeps. Times are Unix microseconds.
package backend

import (
	"context"
	"time"
)

// Format is the version of the primary data, and IndexFormat that of the data
// derived from it. Raise IndexFormat whenever Derive, or anything in the model
// that it calls, would give other rows for a stored run: stores then rebuild.
const (
	Format      = 1
	IndexFormat = 2
)

// Backend is a database. A read of something absent returns nil and no error.
type Backend interface {
	Ping(context.Context) error
	Close() error

	// Apply makes the changes durable in one transaction, and sets each one's
	// outcome. No two of them have the same id.
	Apply(context.Context, []*Change) error
	Run(context.Context, RunID) (*Stored, error)
	Raw(context.Context, RunID) ([]byte, error)
	// Runs does a bounded amount of work. It returns candidates, newest first,
	// and the place to go on from, which is nil at the end.
	Runs(context.Context, RunQuery) ([]*Stored, *Position, error)

	// Series and Stacks return summaries by key; Series in the order of their Order.
	Series(context.Context, SeriesQuery) ([]*Summary, error)
	OneSeries(context.Context, SeriesID) (*Summary, error)
	Systems(context.Context) ([]*Summary, error)
	Stacks(ctx context.Context, system string) ([]*Summary, error)
	// Curves adds a series' curves from since up to until to a list, in order.
	Curves(ctx context.Context, series SeriesID, since, until int64, sink CurveSink) error
	Failures(ctx context.Context, system string, since int64) ([]Entry, error)
	Contexts(context.Context, []ContextID) (map[ContextID][]byte, error)

	Finding(ctx context.Context, id string) (*Finding, error)
	Findings(context.Context, FindingQuery) ([]*Finding, error)
	// SaveFinding stores the finding and the tasks, if the stored revision is the one before its own.
	SaveFinding(context.Context, *Finding, []Task) (saved bool, err error)
	DeleteFinding(ctx context.Context, id string) (found bool, err error)

	Enqueue(context.Context, []Task) error
	Claim(ctx context.Context, queue string, limit int, lease time.Duration) ([]Task, error)
	Finish(context.Context, []Task) error
	// Retry ends the task's claim, and makes it due at its Due.
	Retry(context.Context, Task) error
	Pending(ctx context.Context, queue string) (int, error)

	Record(ctx context.Context, kind, key string) (*Record, error)
	// Records lists those whose Name(key) starts with prefix and sorts after the given name.
	Records(ctx context.Context, kind, prefix string, after *string, limit int) ([]*Record, error)
	PutRecord(context.Context, Record) error
	// SwapRecord stores the record if its value is still old; nil means absent.
	SwapRecord(ctx context.Context, record Record, old []byte) (swapped bool, err error)
	DeleteRecord(ctx context.Context, kind, key string) (found bool, err error)

	PutModule(context.Context, Module) error
	Module(ctx context.Context, sha256 string) ([]byte, error)

	// Export visits all primary data as it was at one moment. No transaction is
	// open during a visit.
	Export(context.Context, func(Item) error) error
}

// Stored is the primary form of a run. Raw is compressed, and only set where it is needed.
type Stored struct {
	ID       RunID
	Revision int64
	Doc, Raw []byte
}

// Action is what a Change does.
type Action int

// The actions. Import is Add without queuing analysis.
const (
	Add Action = iota
	Import
	Replace
	Delete
)

// Change is one write of a run. Delete needs only the id, and Replace applies
// only to the revision before its own.
type Change struct {
	Action Action
	*Row

	// Applied and Old are the outcome. Old is what had the id before, if anything.
	Applied bool
	Old     *Stored
}

// Applies reports whether the change may go ahead, given its Old.
func (c *Change) Applies() bool {
	switch c.Action {
	case Replace:
		return c.Old != nil && c.Old.Revision == c.Revision-1
	case Delete:
		return c.Old != nil
	}
	return c.Old == nil
}

// Position is a run's place in time order.
type Position struct {
	Time int64
	Run  RunID
}

// RunQuery asks for runs before a position, and no older than Since.
type RunQuery struct {
	System, Status string
	Excluded       *bool
	Signature      Signature
	Before         Position
	Since          int64
	Limit          int
}

// The bounds on the work of one call of Runs.
const (
	ScanRows  = 20_000
	ScanBytes = 8 << 20
)

// SeriesQuery asks for series whose Order is past After. A back end may ignore
// every condition but that one, since the store checks them again.
type SeriesQuery struct {
	System, Benchmark, Metric string
	Labels                    map[string]string
	HeadlineOnly              bool
	After                     string
	Limit                     int
}

// Finding is a stored finding, with what it is filtered and sorted by. System is a Name.
type Finding struct {
	ID, System, Kind, State string
	Severity                float64
	Revision                int64
	Doc                     []byte
}

// FindingQuery asks for findings by falling severity, then id.
type FindingQuery struct {
	System, Kind string
	States       []string
	After        *Finding
	Limit        int
}

// Task is a piece of queued work. Claim is zero unless a worker holds it.
type Task struct {
	Queue, Key string
	Payload    []byte
	Due        int64
	Attempts   int
	Claim      int64
}

// Record is a small JSON value.
type Record struct {
	Kind, Key string
	Value     []byte
}

// Module is a compressed plugin module.
type Module struct {
	SHA256 string
	Wasm   []byte
}

// Item is one piece of primary data: exactly one field is set.
type Item struct {
	Run     *Stored
	Finding *Finding
	Task    *Task
	Record  *Record
	Module  *Module
}
