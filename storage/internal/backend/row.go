package backend

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"benchline/internal/model"
	"benchline/storage/internal/codec"
)

// Row is a run with all that is derived from it.
type Row struct {
	Stored
	Listing
	// Stack is the JSON of the run's versions and branch, or nil if it has neither curves nor failures.
	Stack    []byte
	Curves   []Curve
	Failures []Entry
	// Contexts holds the JSON of those that Curves and Failures name.
	Contexts map[ContextID][]byte
	// Size is about how many bytes storing the row writes.
	Size int
}

// Listing is what runs are filtered and summed by. StackID is zero without a Stack.
type Listing struct {
	System, Status string
	Excluded       bool
	Time, Received int64
	Signature      Signature
	StackID        uint64
}

// Entry is a stored curve or failure. Ordinal is its place among its run's.
type Entry struct {
	Position
	Ordinal int32
	Value   []byte
}

func (e Entry) origin(delay int64) model.Origin {
	return model.Origin{Run: e.Run.String(), Time: Time(e.Time), Delay: time.Duration(delay) * time.Microsecond}
}

// Curve is an entry of a series.
type Curve struct {
	Entry
	SeriesID SeriesID
	Series   *model.Series
}

// Decode returns the run that was stored.
func (s *Stored) Decode() (*model.Run, error) {
	run, err := codec.DecodeRun(s.Doc)
	if err != nil {
		return nil, Damaged("run %s cannot be read, as %v", s.ID, err)
	}
	run.ID, run.Revision = s.ID.String(), s.Revision
	return run, nil
}

// Row decodes the run and derives its row.
func (s *Stored) Row() (*Row, error) {
	run, err := s.Decode()
	if err != nil {
		return nil, err
	}
	return Derive(*s, run)
}

// Derive returns the row of a run, given its stored form too.
func Derive(stored Stored, run *model.Run) (*Row, error) {
	row := &Row{Stored: stored, Contexts: map[ContextID][]byte{}, Size: len(stored.Doc) + len(stored.Raw), Listing: Listing{
		System: run.System, Status: string(run.Status), Excluded: run.Excluded != nil,
		Time: run.Time.UnixMicro(), Received: run.Received.UnixMicro(), Signature: signatureOf(run),
	}}
	contexts := contextNamer{row: row}
	timing := run.Timing()
	entry := func(ordinal int, value []byte) Entry {
		row.Size += len(value)
		return Entry{Position{timing.Time.UnixMicro(), row.ID}, int32(ordinal), value}
	}
	labelBytes := len(run.System) + len(mustJSON(run.Labels))
	for i, curve := range run.Curves() {
		value := codec.AppendInts(contexts.id(curve.Context), timing.Delay.Microseconds(), int64(traitsOf(curve.Series)), int64(curve.Table))
		value = codec.AppendField(value, curve.Launch)
		value = codec.AppendField(value, codec.AppendNumbers(nil, curve.Sizes))
		id, _ := ParseSeriesID(curve.Series.ID)
		row.Curves = append(row.Curves, Curve{entry(i, codec.AppendNumbers(value, curve.Values)), id, curve.Series})
		if row.Size += labelBytes; row.Size > mostDerivedBytes {
			return nil, errTooManyTables
		}
	}
	for i, failure := range run.RunFailures() {
		id := codec.AppendInts(contexts.id(failure.Context), timing.Delay.Microseconds())
		failure.Origin, failure.Labels = model.Origin{}, model.OrEmpty(failure.Labels)
		row.Failures = append(row.Failures, entry(i, append(id, mustJSON(failure)...)))
		if row.Size > mostDerivedBytes {
			return nil, errTooManyTables
		}
	}
	if len(row.Curves)+len(row.Failures) > 0 {
		row.Stack = mustJSON(model.Context{Stack: run.Stack, Branch: run.Branch})
		row.StackID = Hash(string(row.Stack)) | 1
	}
	// It has no series to be found by, so it shares the failures' index, where its status tells it apart.
	if run.OnlyDescribes() {
		d := run.Description()
		id := codec.AppendInts(contexts.id(d.Context), timing.Delay.Microseconds())
		row.Failures = append(row.Failures, entry(0, append(id, mustJSON(model.RunFailure{System: d.System, Labels: d.Labels, Status: model.Complete})...)))
	}
	return row, nil
}

// contextNamer adds contexts to a row. Those of one run differ in their info alone.
type contextNamer struct {
	row    *Row
	last   *model.Context
	lastID ContextID
	// internalsID names the run's choices and settings, which are stored like a context so that all jobs share them.
	internalsID string
}

// id returns the context's id in a new slice, with room for the rest of an entry.
func (n *contextNamer) id(context *model.Context) []byte {
	if n.last == nil || n.last != context && !maps.Equal(n.last.Info, context.Info) {
		stored := *context
		if context.Internals != nil {
			if n.internalsID == "" {
				n.internalsID = fmt.Sprintf("%x", n.add(context.Internals))
			}
			stored.InternalsID = n.internalsID
		}
		n.last, n.lastID = context, n.add(stored)
	}
	return append(make([]byte, 0, 96), n.lastID[:]...)
}

func (n *contextNamer) add(value any) ContextID {
	text := mustJSON(value)
	id := ContextIDOf(text)
	n.row.Contexts[id] = text
	n.row.Size += len(text)
	return id
}

// ContextIDOf names a context by its JSON.
func ContextIDOf(text []byte) ContextID {
	sum := sha256.Sum256(text)
	return ContextID(sum[:len(ContextID{})])
}

func mustJSON(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only texts, and maps of them, come here.
	}
	return text
}

// FailureDecoder reads each distinct text once, since a build that crashes says the same many times.
// Failures with one text share their maps.
type FailureDecoder map[string]*model.RunFailure

// Decode returns the failure without its context, and that context's id.
func (d FailureDecoder) Decode(entry Entry) (failure model.RunFailure, context ContextID, err error) {
	r := codec.NewReader(entry.Value)
	copy(context[:], r.Take(int64(len(context))))
	origin, text := entry.origin(r.Int()), r.Rest()
	known := d[string(text)]
	if known == nil {
		if known = new(model.RunFailure); json.Unmarshal(text, known) != nil {
			return failure, context, Damaged("a failure of run %s is malformed", entry.Run)
		}
		d[string(text)] = known
	}
	failure = *known
	failure.Origin = origin
	return failure, context, nil
}
