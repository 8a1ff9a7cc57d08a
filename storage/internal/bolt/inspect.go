package bolt

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"

	"benchline/storage/internal/backend"
	"benchline/storage/internal/codec"
)

// inspection reads a folder's database without trusting or changing it. Each
// bucket can be read once.
type inspection struct {
	pageFile
	*backend.Audit
	// roots is nil if there is no way into the file.
	roots       map[bucket][]byte
	indexFormat int64
}

// inspect reads the header and the versions. Damage goes to the audit; a newer format is an error.
func (f *folder) inspect() (*inspection, error) {
	in := &inspection{Audit: backend.NewAudit()}
	file, err := os.Open(f.file(databaseFile))
	if errors.Is(err, fs.ErrNotExist) {
		in.Lost.Add("the file is gone, though %s shows that the folder held a site", markerFile)
		return in, nil
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if in.file, in.size = file, info.Size(); !in.readHeader(in.Lost.Add) {
		return in, nil
	}
	in.roots = in.buckets(in.Lost.Add)
	if len(in.roots) == 0 {
		in.roots = nil
		in.Lost.Add("it holds none of Benchline's buckets")
		return in, nil
	}
	versions := map[string]int64{}
	for key, value := range in.entries(metaBucket) {
		versions[string(key)] = codec.NewReader(value).Int()
	}
	if format := versions[string(formatKey)]; format > backend.Format {
		return nil, errors.Join(backend.Newer(f.file(databaseFile), format), file.Close())
	} else if format < 1 {
		in.Lost.Add("its format's version is missing")
	}
	in.indexFormat = versions[string(indexFormatKey)]
	return in, nil
}

func (in *inspection) close() {
	if in.file != nil {
		in.file.Close()
	}
}

// reporter sorts damage by whether a rebuild can repair it.
func (in *inspection) reporter(name bucket) report {
	problems := &in.Stale
	if slices.Contains(primaryBuckets, name) {
		problems = &in.Lost
	}
	return func(format string, args ...any) {
		problems.Add("bucket %q: "+format, append([]any{name}, args...)...)
	}
}

func (in *inspection) walk(name bucket, visit func(element) bool) {
	if in.roots == nil {
		return
	}
	w := walk{pageFile: &in.pageFile, damaged: in.reporter(name), visit: visit}
	if root := in.roots[name]; root != nil {
		w.bucket(root)
	} else {
		w.damaged("it is missing")
	}
}

// entries yields those of a bucket's entries that pass their checksums.
func (in *inspection) entries(name bucket) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var last []byte
		in.walk(name, func(e element) bool {
			value, ok := codec.Unseal(e.key, e.value)
			switch {
			case !ok || e.flags != 0:
				in.reporter(name)("the value of key %.40x fails its checksum", e.key)
			case bytes.Compare(e.key, last) <= 0:
				in.reporter(name)("key %.40x is out of order", e.key)
			default:
				last = e.key
				return yield(e.key, value)
			}
			return true
		})
	}
}

// joined yields the values of a chunked bucket, whose keys have the given length.
func (in *inspection) joined(name bucket, keyBytes int) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var first, whole []byte
		var have, want int64
		incomplete := func() {
			if have < want {
				in.reporter(name)("part of the value of key %x is missing", first)
			}
		}
		for key, value := range in.entries(name) {
			switch {
			case len(key) == keyBytes:
				incomplete()
				r := codec.NewReader(value)
				first, have, want, whole = key, 0, r.Int(), r.Rest()
			case have < want && bytes.Equal(key, chunkKey(first, have+1)):
				have, whole = have+1, append(whole, value...)
			default:
				in.reporter(name)("key %.40x is a stray part of a value", key)
				continue
			}
			if have == want && !yield(first, whole) {
				return
			}
		}
		incomplete()
	}
}

// readPrimary visits all primary data that is sound, and notes the rest as lost.
func (in *inspection) readPrimary(ctx context.Context, visitItem func(backend.Item) error, visitRun func(number []byte, row *backend.Row) error) error {
	for _, name := range smallBuckets {
		entries := in.entries(name)
		if name == modulesBucket {
			entries = in.joined(name, moduleKeyBytes)
		}
		for key, value := range entries {
			item, _ := decodeItem(name, key, value)
			if item.Module != nil {
				item.Module.Wasm = value
			}
			if in.Item(item) {
				if err := visitItem(item); err != nil {
					return err
				}
			}
		}
	}
	nextRaw, stop := iter.Pull2(in.joined(rawBucket, numberBytes))
	defer stop()
	rawNumber, raw, more := nextRaw()
	skipRawBefore := func(number []byte) {
		for ; more && (number == nil || bytes.Compare(rawNumber, number) < 0); rawNumber, raw, more = nextRaw() {
			in.Lost.Add("upload number %d has raw text but no run", binary.BigEndian.Uint64(rawNumber))
		}
	}
	var last []byte
	for number, value := range in.joined(runsBucket, numberBytes) {
		run := decodeRun(value)
		if last = number; ctx.Err() != nil {
			return ctx.Err()
		}
		if skipRawBefore(number); !bytes.Equal(rawNumber, number) {
			in.Lost.Add("run %s has lost its raw text", run.ID)
			continue
		}
		run.Raw = raw
		rawNumber, raw, more = nextRaw()
		if row := in.Run(run); row != nil {
			if err := visitRun(number, row); err != nil {
				return err
			}
		}
	}
	skipRawBefore(nil)
	if root := in.roots[runsBucket]; last != nil && native.Uint64(root[8:]) < binary.BigEndian.Uint64(last) {
		in.Stale.Add("the count of uploads is too low")
	}
	return nil
}

// WholeCheckBytes is the largest file that is read whole at each start. It is a variable for tests.
var WholeCheckBytes int64 = 16 << 20

// checkQuickly finds whatever would make bbolt crash or spread the damage. In a
// large file it leaves the leaves to be checked as they are used.
func (in *inspection) checkQuickly() {
	for _, name := range slices.Concat(primaryBuckets[1:], derivedBuckets) {
		if in.size > WholeCheckBytes {
			in.walk(name, nil)
			continue
		}
		for key := range in.entries(name) {
			_ = key // Reading an entry checks it.
		}
	}
	if in.roots != nil {
		in.checkFreelist(in.Stale.Add)
	}
}

// Verify checks every page and checksum, and the derived data against the runs.
func Verify(ctx context.Context, path string) (*backend.Audit, error) {
	f, err := lockFolder(path, false)
	if err != nil {
		return nil, err
	}
	defer f.unlock()
	in, err := f.inspect()
	if err != nil {
		return nil, err
	}
	defer in.close()
	expect := func(name bucket, key, value []byte) { in.Expect(string(name), key, value) }
	err = in.readPrimary(ctx, func(item backend.Item) error {
		if item.Finding != nil {
			expect(findingOrderBucket, findingOrderKey(item.Finding), findingHead(item.Finding))
		}
		return nil
	}, func(number []byte, row *backend.Row) error {
		in.Sum(row)
		expect(idsBucket, row.ID[:], number)
		eachEntry(row, expect)
		return nil
	})
	// Another release's derived data is rebuilt when a server starts.
	if err != nil || in.roots == nil || in.indexFormat != backend.IndexFormat {
		return in.Audit, err
	}
	for id, step := range in.Sums.Series {
		expect(seriesBucket, id[:], step.Whole().Encode())
		expect(seriesOrderBucket, []byte(backend.SeriesOrder(step.Series)), id[:])
	}
	for key, step := range in.Sums.Stacks {
		expect(stacksBucket, stackKey(key), step.Whole().Encode())
	}
	for system, step := range in.Sums.Systems {
		expect(systemsBucket, systemKey(system), step.Whole().Encode())
	}
	for _, name := range derivedBuckets {
		entries := in.entries(name)
		if name == curvesBucket {
			entries = in.joined(name, len(backend.SeriesID{})+entryBytes)
		}
		for key, value := range entries {
			if name == contextsBucket {
				in.Context(key, value)
			} else {
				in.Found(string(name), key, value)
			}
		}
	}
	in.checkFreelist(in.Stale.Add)
	in.Finish()
	return in.Audit, ctx.Err()
}
