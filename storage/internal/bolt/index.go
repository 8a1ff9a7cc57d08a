package bolt

import (
	"encoding/binary"
	"math"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

const (
	positionBytes = 8 + len(backend.RunID{})
	entryBytes    = positionBytes + 4
	signBit       = 1 << 63
)

// positionKey sorts by time, then by run.
func positionKey(prefix []byte, position backend.Position) []byte {
	key := append(make([]byte, 0, len(prefix)+entryBytes), prefix...)
	return append(binary.BigEndian.AppendUint64(key, uint64(position.Time)^signBit), position.Run[:]...)
}

func timeKey(prefix []byte, time int64) []byte {
	return positionKey(prefix, backend.Position{Time: time})
}

func decodePosition(key []byte) backend.Position {
	return backend.Position{Time: int64(binary.BigEndian.Uint64(key) ^ signBit), Run: backend.RunID(key[8:positionBytes])}
}

func entryKey(prefix []byte, entry backend.Entry) []byte {
	return binary.BigEndian.AppendUint32(positionKey(prefix, entry.Position), uint32(entry.Ordinal))
}

func decodeEntry(key, value []byte) backend.Entry {
	return backend.Entry{Position: decodePosition(key), Ordinal: int32(binary.BigEndian.Uint32(key[positionBytes:])), Value: value}
}

// listed is the value of a run in a list. Only its system's own list holds
// stack and received, from which summaries are mended after a removal.
type listed struct {
	status    byte // the status's first letter
	excluded  bool
	signature backend.Signature
	stack     uint64
	received  int64
}

const shortListedBytes = 18

func encodeListed(run *backend.Listing) []byte {
	value := append(make([]byte, 0, shortListedBytes+16), run.Status[0], 0)
	if run.Excluded {
		value[1] = 1
	}
	for _, word := range []uint64{run.Signature[0], run.Signature[1], run.StackID, uint64(run.Received)} {
		value = binary.BigEndian.AppendUint64(value, word)
	}
	return value
}

func decodeListed(value []byte) listed {
	word := func(i int) uint64 { return binary.BigEndian.Uint64(value[2+8*i:]) }
	l := listed{status: value[0], excluded: value[1] == 1, signature: backend.Signature{word(0), word(1)}}
	if len(value) > shortListedBytes {
		l.stack, l.received = word(2), int64(word(3))
	}
	return l
}

func (l *listed) matches(query *backend.RunQuery) bool {
	return l.signature.Has(query.Signature) && (query.Status == "" || query.Status[0] == l.status) &&
		(query.Excluded == nil || *query.Excluded == l.excluded)
}

// eachEntry visits a run's entries in the lists, curves and failures.
func eachEntry(row *backend.Row, visit func(name bucket, key, value []byte)) {
	statuses := []string{""}
	if row.Status != string(model.Complete) {
		statuses = append(statuses, row.Status)
	}
	if row.Excluded {
		statuses = append(statuses, excludedList)
	}
	position, value := backend.Position{Time: row.Time, Run: row.ID}, encodeListed(&row.Listing)
	for _, status := range statuses {
		visit(listsBucket, positionKey(listPrefix("", status), position), value[:shortListedBytes])
		visit(listsBucket, positionKey(listPrefix(row.System, status), position), value)
	}
	for _, curve := range row.Curves {
		visit(curvesBucket, entryKey(curve.SeriesID[:], curve.Entry), curve.Value)
	}
	for _, entry := range row.Failures {
		visit(failuresBucket, entryKey(systemKey(row.System), entry), entry.Value)
	}
}

func systemKey(system string) []byte { return uintKey(backend.Hash(system)) }

func stackKey(key backend.StackKey) []byte {
	return binary.BigEndian.AppendUint64(systemKey(key.System), key.ID)
}

// index brings the derived buckets in line with a delta.
func (t *tx) index(delta *backend.Delta) {
	for _, row := range delta.Removed {
		eachEntry(row, func(name bucket, key, _ []byte) {
			if name == curvesBucket {
				t.deleteChunked(name, key)
			} else {
				t.delete(name, key)
			}
		})
	}
	for _, row := range delta.Added {
		eachEntry(row, func(name bucket, key, value []byte) {
			if name == curvesBucket {
				t.putChunked(name, key, value)
			} else {
				t.put(name, key, value)
			}
		})
	}
	for id, text := range delta.Contexts {
		if t.get(contextsBucket, id[:]) == nil {
			t.put(contextsBucket, id[:], codec.Compress(text))
		}
	}
	for id, step := range delta.Series {
		switch before, after := t.sum(seriesBucket, id[:], step, t.seriesSpan); {
		case after == 0:
			t.delete(seriesOrderBucket, []byte(backend.SeriesOrder(step.Series)))
		case before == 0:
			t.put(seriesOrderBucket, []byte(backend.SeriesOrder(step.Series)), id[:])
		}
	}
	for key, step := range delta.Stacks {
		t.sum(stacksBucket, stackKey(key), step, func(_ []byte, span backend.Span) backend.Span { return t.stackSpan(key, span) })
	}
	for system, step := range delta.Systems {
		t.sum(systemsBucket, systemKey(system), step, func(_ []byte, span backend.Span) backend.Span { return t.systemSpan(system, span, step) })
	}
}

// sum applies a step to a summary, and returns its count before and after.
// narrow finds the true span, given one that covers it.
func (t *tx) sum(name bucket, key []byte, step *backend.Step, narrow func(key []byte, span backend.Span) backend.Span) (before, after int64) {
	summary := t.summary(name, key)
	if summary == nil {
		summary = &backend.Summary{Span: backend.NoSpan, Doc: step.Whole().Doc}
	}
	before = summary.Count
	if summary.Count += step.Count; summary.Count <= 0 {
		t.delete(name, key)
		return before, 0
	}
	for i, count := range step.Marks {
		summary.Marks[i] += count
	}
	if summary.Span = summary.With(step.Span); step.Narrows() {
		summary.Span = narrow(key, summary.Span)
	}
	t.put(name, key, summary.Encode())
	return before, summary.Count
}

func (t *tx) seriesSpan(id []byte, span backend.Span) backend.Span {
	t.ascend(curvesBucket, id, nil, func(key, _ []byte) bool {
		span.First = decodePosition(key[len(id):]).Time
		return false
	})
	t.descend(curvesBucket, id, timeKey(id, math.MaxInt64), func(key, _ []byte) bool {
		span.Last = decodePosition(key[len(id):]).Time
		return false
	})
	return span
}

func (t *tx) stackSpan(stack backend.StackKey, span backend.Span) backend.Span {
	prefix := listPrefix(stack.System, "")
	findInto := func(time *int64) func(key, value []byte) bool {
		return func(key, value []byte) bool {
			*time = decodePosition(key[len(prefix):]).Time
			return decodeListed(value).stack != stack.ID
		}
	}
	t.ascend(listsBucket, prefix, timeKey(prefix, span.First), findInto(&span.First))
	t.descend(listsBucket, prefix, timeKey(prefix, span.Last+1), findInto(&span.Last))
	return span
}

func (t *tx) systemSpan(system string, span backend.Span, step *backend.Step) backend.Span {
	prefix, found := listPrefix(system, ""), backend.NoSpan
	if step.Lost.Received < span.Received || step.Received == span.Received {
		found.Received = span.Received
	}
	t.descend(listsBucket, prefix, timeKey(prefix, math.MaxInt64), func(key, value []byte) bool {
		found.Last = max(found.Last, decodePosition(key[len(prefix):]).Time)
		found.Received = max(found.Received, decodeListed(value).received)
		return found.Received < span.Received
	})
	return found
}

func (t *tx) summary(name bucket, key []byte) *backend.Summary {
	value := t.get(name, key)
	if value == nil {
		return nil
	}
	return backend.DecodeSummary(value)
}
