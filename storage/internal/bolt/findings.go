package bolt

import (
	"bytes"
	"context"
	"math"
	"slices"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// findingOrderKey sorts by falling severity, then by id.
func findingOrderKey(f *backend.Finding) []byte {
	bits := math.Float64bits(f.Severity)
	if bits&signBit == 0 {
		bits ^= signBit - 1
	}
	return append(uintKey(bits), f.ID...)
}

// findingHead is what findings are filtered by, and the start of a stored one.
func findingHead(f *backend.Finding) []byte {
	return codec.AppendField(codec.AppendField(codec.AppendField(nil, f.System), f.Kind), f.State)
}

func decodeFinding(id, value []byte) *backend.Finding {
	r := codec.NewReader(value)
	return &backend.Finding{
		ID: string(id), System: string(r.Field()), Kind: string(r.Field()), State: string(r.Field()),
		Severity: math.Float64frombits(uint64(r.Int())), Revision: r.Int(), Doc: bytes.Clone(r.Rest()),
	}
}

func (t *tx) finding(id []byte) *backend.Finding {
	value := t.get(findingsBucket, id)
	if value == nil {
		return nil
	}
	return decodeFinding(id, value)
}

func (t *tx) putFinding(f *backend.Finding) {
	t.put(findingOrderBucket, findingOrderKey(f), findingHead(f))
	t.put(findingsBucket, []byte(f.ID), append(codec.AppendInts(findingHead(f), int64(math.Float64bits(f.Severity)), f.Revision), f.Doc...))
}

// Finding implements backend.Backend.
func (db *DB) Finding(ctx context.Context, id string) (finding *backend.Finding, err error) {
	err = db.view(ctx, func(t *tx) { finding = t.finding([]byte(id)) })
	return finding, err
}

// Findings implements backend.Backend.
func (db *DB) Findings(ctx context.Context, query backend.FindingQuery) (list []*backend.Finding, err error) {
	var start []byte
	if query.After != nil {
		start = append(findingOrderKey(query.After), 0)
	}
	err = db.view(ctx, func(t *tx) {
		t.ascend(findingOrderBucket, nil, start, func(key, head []byte) bool {
			r := codec.NewReader(head)
			system, kind, state := r.Field(), r.Field(), r.Field()
			if query.System != "" && query.System != string(system) || query.Kind != "" && query.Kind != string(kind) ||
				len(query.States) > 0 && !slices.Contains(query.States, string(state)) {
				return true
			}
			finding := t.finding(key[8:])
			if finding == nil {
				check(backend.Damaged("finding %s is listed, but not stored", key[8:]))
			}
			list = append(list, finding)
			return len(list) < query.Limit
		})
	})
	return list, err
}

// SaveFinding implements backend.Backend.
func (db *DB) SaveFinding(ctx context.Context, finding *backend.Finding, tasks []backend.Task) (saved bool, err error) {
	err = db.update(ctx, func(t *tx) {
		old := t.finding([]byte(finding.ID))
		if saved = old == nil && finding.Revision == 1 || old != nil && old.Revision == finding.Revision-1; !saved {
			return
		}
		if old != nil {
			t.delete(findingOrderBucket, findingOrderKey(old))
		}
		t.putFinding(finding)
		db.enqueue(t, tasks)
	})
	return saved, err
}

// DeleteFinding implements backend.Backend.
func (db *DB) DeleteFinding(ctx context.Context, id string) (found bool, err error) {
	err = db.update(ctx, func(t *tx) {
		if old := t.finding([]byte(id)); old != nil {
			found = true
			t.delete(findingOrderBucket, findingOrderKey(old))
			t.delete(findingsBucket, []byte(id))
		}
	})
	return found, err
}
