package storage_test

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

var benchSeries = flag.Int("series", 50, "how many series, of 400 launches each, the benchmarks' site has")

// uploadSamples adds the runs from..to of a site, a launch of every series at a time.
func uploadSamples(t testing.TB, store *storage.Store, series, from, to, clients int) {
	var next atomic.Int64
	next.Store(int64(from))
	var group sync.WaitGroup
	for range clients {
		group.Go(func() {
			for n := int(next.Add(1) - 1); n < to; n = int(next.Add(1) - 1) {
				run, raw := storetest.SampleRun("system-"+strconv.Itoa(n%series%10), n/series)
				run.Labels = map[string]string{"nodes": strconv.Itoa(n % series)}
				run.Stated, run.ID = run.Metadata, ""
				if _, _, err := store.AddRun(ctx, run, raw); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestARunOfSevenHundredBytesTakesUnderOneAndAHalfKilobytes(t *testing.T) {
	const series, runs = 20, 8000
	options := storage.Options{Dir: t.TempDir()}
	uploadSamples(t, storetest.OpenAt(t, options), series, 0, runs, 64)
	info, err := os.Stat(filepath.Join(options.Dir, "benchline.db"))
	if ok(t, err); info.Size()/runs > 1500 {
		t.Errorf("a run takes %d bytes", info.Size()/runs)
	}
}

func BenchmarkSite(b *testing.B) {
	b.Run("bbolt", func(b *testing.B) { benchmarkSite(b, storage.Options{Dir: b.TempDir()}) })
	b.Run("postgres", func(b *testing.B) { benchmarkSite(b, storage.Options{URL: storetest.PostgresURL(b)}) })
}

func benchmarkSite(b *testing.B, options storage.Options) {
	store, runs := storetest.OpenAt(b, options), *benchSeries*400
	uploadSamples(b, store, *benchSeries, 0, runs, 2000)
	series, _, err := store.ListSeries(ctx, storage.SeriesFilter{}, storage.Page{})
	ok(b, err)
	measure := func(name string, do func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ok(b, do())
			}
		})
	}
	page := func(filter storage.RunFilter) func() error {
		return func() error {
			_, _, err := store.Runs(ctx, filter, storage.Page{})
			return err
		}
	}
	measure("curves", func() error { return errorOf(store.Curves(ctx, series[0].ID, storage.CurveFilter{})) })
	measure("runs", page(storage.RunFilter{System: "system-1"}))
	measure("absent job", page(storage.RunFilter{Selector: model.Selector{}.With("job", "absent")}))
	measure("systems", func() error { return errorOf(store.Systems(ctx)) })
	b.Run("upload", func(b *testing.B) {
		uploadSamples(b, store, *benchSeries, runs, runs+b.N, 32)
		runs += b.N
		if info, err := os.Stat(filepath.Join(options.Dir, "benchline.db")); err == nil {
			b.ReportMetric(float64(info.Size())/float64(runs), "disk-B/run")
		}
	})
	ok(b, store.Close())
	measure("open", func() error {
		store, err := storage.Open(ctx, options)
		if err != nil {
			return err
		}
		return store.Close()
	})
}
