package bolt

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// bucket is the name of a top-level bucket. docs/layouts.md gives each one's layout.
type bucket string

const (
	metaBucket     bucket = "meta"
	runsBucket     bucket = "runs"
	rawBucket      bucket = "raw"
	findingsBucket bucket = "findings"
	tasksBucket    bucket = "tasks"
	recordsBucket  bucket = "records"
	modulesBucket  bucket = "modules"

	idsBucket          bucket = "ids"
	listsBucket        bucket = "lists"
	curvesBucket       bucket = "curves"
	failuresBucket     bucket = "failures"
	contextsBucket     bucket = "contexts"
	seriesBucket       bucket = "series"
	seriesOrderBucket  bucket = "series-order"
	systemsBucket      bucket = "systems"
	stacksBucket       bucket = "stacks"
	findingOrderBucket bucket = "finding-order"
)

var (
	primaryBuckets = []bucket{metaBucket, runsBucket, rawBucket, findingsBucket, tasksBucket, recordsBucket, modulesBucket}
	derivedBuckets = []bucket{
		idsBucket, listsBucket, curvesBucket, failuresBucket, contextsBucket,
		seriesBucket, seriesOrderBucket, systemsBucket, stacksBucket, findingOrderBucket,
	}
)

// fill is how full a page is left when it splits: nearly full where keys only
// ascend, and less where later keys land in the middle.
func (b bucket) fill() float64 {
	switch b {
	case runsBucket, rawBucket, modulesBucket:
		return 1
	case listsBucket, curvesBucket, failuresBucket:
		return 0.7
	}
	return bbolt.DefaultFillPercent
}

// failure carries an error out of a transaction by panic. bbolt itself reports
// damage that way, so every transaction has to recover anyway.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// tx is a transaction in which every value is checksummed. Writes are held back
// and made in key order, because bbolt inserts into one growing slice for each
// page, which is quadratic for a large batch in any other order.
type tx struct {
	bolt    *bbolt.Tx
	buckets map[bucket]*bbolt.Bucket
	// held maps keys to sealed values, or to nil for a deletion.
	held  map[bucket]map[string][]byte
	wrote bool

	// file and pageSize are set by mapped.
	file     []byte
	pageSize int
}

func newTx(bolt *bbolt.Tx) *tx {
	return &tx{bolt: bolt, buckets: map[bucket]*bbolt.Bucket{}, held: map[bucket]map[string][]byte{}}
}

func (t *tx) open(name bucket) *bbolt.Bucket {
	b := t.buckets[name]
	if b == nil {
		if b = t.bolt.Bucket([]byte(name)); b == nil {
			check(backend.Damaged("the bucket %q is missing", name))
		}
		b.FillPercent, t.buckets[name] = name.fill(), b
	}
	return b
}

func unseal(name bucket, key, sealed []byte) []byte {
	value, ok := codec.Unseal(key, sealed)
	if !ok {
		check(backend.Damaged("the value of key %.40x in bucket %q fails its checksum", key, name))
	}
	return value
}

// get returns nil for an absent key. A value is valid until the transaction ends.
func (t *tx) get(name bucket, key []byte) []byte {
	sealed, held := t.held[name][string(key)]
	if !held {
		sealed = t.open(name).Get(key)
	}
	if sealed != nil {
		return unseal(name, key, sealed)
	}
	if !held {
		t.vet(name, key, false)
		t.seek(name, key)
	}
	return nil
}

// seek returns a cursor at the first key from start on. No checksum covers the
// keys that steer a search, so it makes sure that the entries on both sides of
// the place are sound and in order: only that proves a key absent.
func (t *tx) seek(name bucket, start []byte) (cursor *bbolt.Cursor, key, sealed []byte) {
	cursor = t.open(name).Cursor()
	key, sealed = cursor.Seek(start)
	astray := false
	if key != nil {
		unseal(name, key, sealed)
		astray = bytes.Compare(key, start) < 0
		if before, value := cursor.Prev(); before != nil {
			unseal(name, before, value)
			astray = astray || bytes.Compare(before, start) >= 0
		}
		cursor.Seek(start)
	}
	if astray {
		check(backend.Damaged("a search for key %.40x in bucket %q goes astray", start, name))
	}
	return cursor, key, sealed
}

func (t *tx) put(name bucket, key, value []byte) { t.hold(name, key, codec.Seal(key, value)) }

func (t *tx) delete(name bucket, key []byte) { t.hold(name, key, nil) }

func (t *tx) hold(name bucket, key, sealed []byte) {
	if t.held[name] == nil {
		t.held[name] = map[string][]byte{}
	}
	t.held[name][string(key)], t.wrote = sealed, true
}

func (t *tx) flush(name bucket) {
	held := t.held[name]
	if held == nil {
		return
	}
	b := t.open(name)
	for _, key := range slices.Sorted(maps.Keys(held)) {
		key, sealed := []byte(key), held[key]
		if t.vet(name, key, sealed == nil); sealed == nil {
			check(b.Delete(key))
		} else {
			check(b.Put(key, sealed))
		}
	}
	delete(t.held, name)
}

// ascend visits the keys that have the prefix, from start on, while visit returns true.
func (t *tx) ascend(name bucket, prefix, start []byte, visit func(key, value []byte) bool) {
	t.flush(name)
	if bytes.Compare(start, prefix) < 0 {
		start = prefix
	}
	_, high := t.vet(name, start, false)
	for cursor, key, sealed := t.seek(name, start); ; key, sealed = cursor.Next() {
		for high != nil && (key == nil || bytes.Compare(key, high) >= 0) {
			_, high = t.vet(name, high, false)
		}
		if key == nil {
			return
		}
		// The checksum comes first, so that a damaged key cannot end a scan early.
		if value := unseal(name, key, sealed); !bytes.HasPrefix(key, prefix) || !visit(key, value) {
			return
		}
	}
}

// descend visits the keys that have the prefix and sort before end, last first.
func (t *tx) descend(name bucket, prefix, end []byte, visit func(key, value []byte) bool) {
	t.flush(name)
	t.vet(name, nil, false)
	low, _ := t.vet(name, end, false)
	first, _ := t.open(name).Cursor().First()
	if first == nil || bytes.Compare(first, end) >= 0 {
		return
	}
	cursor, next, _ := t.seek(name, end)
	start := cursor.Prev
	if next == nil {
		start = cursor.Last
	}
	for key, sealed := start(); ; key, sealed = cursor.Prev() {
		// Prev returns nil at the start, but also on each page that this transaction has emptied.
		if key == nil && t.wrote {
			continue
		}
		if bytes.Compare(key, low) < 0 {
			low, _ = t.vet(name, key, false)
		}
		if value := unseal(name, key, sealed); !bytes.HasPrefix(key, prefix) || !visit(key, value) || bytes.Equal(key, first) {
			return
		}
	}
}

// chunkBytes bounds a value in the buckets of large ones, since bbolt rewrites
// a value whenever its neighbour changes. The first chunk is under the key
// itself, and starts with the number of further ones.
const chunkBytes = 64 << 10

func chunkKey(key []byte, n int64) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(key), uint32(n))
}

func (t *tx) putChunked(name bucket, key, value []byte) {
	more := int64(max(len(value)-1, 0) / chunkBytes)
	first := value[:min(len(value), chunkBytes)]
	t.put(name, key, append(codec.AppendInts(make([]byte, 0, len(first)+2), more), first...))
	for n := int64(1); n <= more; n++ {
		rest := value[n*chunkBytes:]
		t.put(name, chunkKey(key, n), rest[:min(len(rest), chunkBytes)])
	}
}

func (t *tx) getChunked(name bucket, key []byte) []byte {
	first := t.get(name, key)
	if first == nil {
		return nil
	}
	return t.join(name, key, first)
}

// join returns a whole value, given its first chunk.
func (t *tx) join(name bucket, key, first []byte) []byte {
	r := codec.NewReader(first)
	more, value := r.Int(), r.Rest()
	if more > 0 {
		value = slices.Grow(value, int(more)*chunkBytes)
	}
	for n := int64(1); n <= more; n++ {
		chunk := t.get(name, chunkKey(key, n))
		if chunk == nil {
			check(backend.Damaged("part %d of key %x in bucket %q is missing", n, key, name))
		}
		value = append(value, chunk...)
	}
	return value
}

func (t *tx) deleteChunked(name bucket, key []byte) {
	for n := codec.NewReader(t.get(name, key)).Int(); n > 0; n-- {
		t.delete(name, chunkKey(key, n))
	}
	t.delete(name, key)
}
