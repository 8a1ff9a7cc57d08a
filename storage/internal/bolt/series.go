package bolt

import (
	"bytes"
	"context"

	"benchline/storage/internal/backend"
)

// OneSeries implements backend.Backend.
func (db *DB) OneSeries(ctx context.Context, id backend.SeriesID) (series *backend.Summary, err error) {
	err = db.view(ctx, func(t *tx) { series = t.summary(seriesBucket, id[:]) })
	return series, err
}

// Series implements backend.Backend.
func (db *DB) Series(ctx context.Context, query backend.SeriesQuery) (list []*backend.Summary, err error) {
	var prefix, benchmark []byte
	if query.Benchmark != "" {
		benchmark = []byte("\x00" + backend.Name(query.Benchmark) + "\x00")
	}
	if query.System != "" {
		prefix = []byte(backend.Name(query.System) + "\x00")
		prefix = append(prefix, bytes.TrimPrefix(benchmark, []byte{0})...)
	}
	err = db.view(ctx, func(t *tx) {
		t.ascend(seriesOrderBucket, prefix, []byte(query.After+"\x00"), func(key, id []byte) bool {
			if !bytes.Contains(key, benchmark) {
				return true
			}
			series := t.summary(seriesBucket, id)
			if series == nil {
				check(backend.Damaged("series %x is listed, but not stored", id))
			}
			if !query.HeadlineOnly || series.Marks[backend.MarkHeadline] > 0 {
				list = append(list, series)
			}
			return len(list) < query.Limit
		})
	})
	return list, err
}

// Systems implements backend.Backend.
func (db *DB) Systems(ctx context.Context) ([]*backend.Summary, error) {
	return db.summaries(ctx, systemsBucket, nil)
}

// Stacks implements backend.Backend.
func (db *DB) Stacks(ctx context.Context, system string) ([]*backend.Summary, error) {
	if system == "" {
		return db.summaries(ctx, stacksBucket, nil)
	}
	return db.summaries(ctx, stacksBucket, systemKey(system))
}

func (db *DB) summaries(ctx context.Context, name bucket, prefix []byte) (list []*backend.Summary, err error) {
	err = db.view(ctx, func(t *tx) {
		t.ascend(name, prefix, nil, func(_, value []byte) bool {
			list = append(list, backend.DecodeSummary(value))
			return true
		})
	})
	return list, err
}

// Curves implements backend.Backend.
func (db *DB) Curves(ctx context.Context, id backend.SeriesID, since, until int64, sink backend.CurveSink) error {
	return db.view(ctx, func(t *tx) {
		series := t.summary(seriesBucket, id[:])
		whole := series != nil && since <= series.First && series.Last < until
		if whole {
			sink.Reserve(int(series.Count))
		}
		count := 0
		t.ascend(curvesBucket, id[:], timeKey(id[:], since), func(key, value []byte) bool {
			if len(key) != len(id)+entryBytes {
				return true // A further chunk of the last curve.
			}
			if decodePosition(key[len(id):]).Time >= until {
				return false
			}
			check(sink.Add(decodeEntry(key[len(id):], t.join(curvesBucket, key, value))))
			count++
			return true
		})
		if whole && count != int(series.Count) {
			check(backend.Damaged("series %s has %d curves, and should have %d", id, count, series.Count))
		}
	})
}

// Failures implements backend.Backend.
func (db *DB) Failures(ctx context.Context, system string, since int64) (entries []backend.Entry, err error) {
	err = db.view(ctx, func(t *tx) {
		collect := func(prefix, _ []byte) bool {
			t.ascend(failuresBucket, prefix, timeKey(prefix, since), func(key, value []byte) bool {
				entries = append(entries, decodeEntry(key[len(prefix):], bytes.Clone(value)))
				return true
			})
			return true
		}
		if system == "" {
			t.ascend(systemsBucket, nil, nil, collect)
		} else {
			collect(systemKey(system), nil)
		}
	})
	return entries, err
}

// Contexts implements backend.Backend.
func (db *DB) Contexts(ctx context.Context, ids []backend.ContextID) (map[backend.ContextID][]byte, error) {
	contexts := make(map[backend.ContextID][]byte, len(ids))
	return contexts, db.view(ctx, func(t *tx) {
		for _, id := range ids {
			contexts[id] = bytes.Clone(t.get(contextsBucket, id[:]))
		}
	})
}
