package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/plugins"
	"benchline/storage"
)

func osuUpTo(last int, value float64) []byte {
	text := "# OSU MPI Latency Test v7.4\n# Size       Avg Latency(us)\n"
	for size := 1; size <= last; size *= 2 {
		text += fmt.Sprintf("%-10d%18.2f\n", size, value)
	}
	return []byte(text)
}

func TestAnInterruptedUpgradeGoesOnAndMovesEveryRun(t *testing.T) {
	const runs, command = 540, "mpirun -np 2 --mca btl_tcp_if_include ib0 osu_latency"
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var parses atomic.Int64
	host := sure(plugins.NewHost(t.Context(), plugins.Options{CacheDir: plugins.DefaultCacheDir(), Observe: func(o plugins.Observation) {
		if o.Parser.Name == "osu" && parses.Add(1) == runs-20 {
			interrupt()
		}
	}}))
	defer host.Close()
	store := storetest.Open(t)
	service := sure(ingest.NewService(t.Context(), ingest.ServiceOptions{Store: store, Host: host, Logger: slog.New(slog.DiscardHandler)}))

	// The first release stored a collector's run and a log with no label for the interface.
	var stores sync.WaitGroup
	for i := range runs {
		raw, stated := osuUpTo(1, float64(i+1)), model.Metadata{}
		if i%2 == 0 {
			raw = append([]byte("$ "+command+"\n"), raw...)
		} else {
			stated.Params, stated.Info = map[string]string{"ranks": "2"}, map[string]string{"command": command, "kernel": "6.1", "OMPI_MCA_btl_tcp_if_include": "ib0"}
		}
		metric := model.Metric{Name: "latency", Unit: "us", Better: model.Lower, Headline: true, Points: []model.Point{{Size: 1, Value: float64(i + 1)}}}
		run := &model.Run{Metadata: stated, Stated: stated, Status: model.Complete, Tables: []model.Table{{Benchmark: "osu_latency", Params: stated.Params, Metrics: []model.Metric{metric}}}}
		stores.Go(func() {
			if _, _, err := store.AddRun(t.Context(), run, raw); err != nil {
				t.Error(err)
			}
		})
	}
	stores.Wait()
	if err := service.Upgrade(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted upgrade gave %v", err)
	}
	for _, most := range []int64{runs / 10, 0} {
		before := parses.Load()
		if err := service.Upgrade(t.Context()); err != nil || parses.Load()-before > most {
			t.Fatalf("it read %d runs again, want at most %d: %v", parses.Load()-before, most, err)
		}
	}
	today := sure(service.Upload(t.Context(), append([]byte("+ "+command+"\n"), osuUpTo(1, 0.5)...), model.Metadata{})).Curves()[0].Series
	series, _, _ := store.ListSeries(t.Context(), storage.SeriesFilter{}, storage.Page{})
	if curves := sure(store.Curves(t.Context(), today.ID, storage.CurveFilter{})); len(series) != 1 || len(curves) != runs+1 || len(today.Labels) != 1 {
		t.Errorf("%d series, and %s has %d launches", len(series), today.Title(), len(curves))
	}
}

func TestAnUpgradeReadsARunWithThePluginThatReadIt(t *testing.T) {
	f := newFixture(t)
	sure(f.InstallPlugin(f.ctx, inHouse("1", 1), "me"))
	run := f.upload([]byte("$ srun -N2 ./mine\nin-house 1\n"), "")
	sure(f.InstallPlugin(f.ctx, inHouse("2", 2), "me"))
	if err := f.Upgrade(f.ctx); err != nil {
		t.Fatal(err)
	}
	f.wantValue(run.ID, 1000)
}

func TestTheSameBytesUnderTwoVersionsAreWarnedOf(t *testing.T) {
	f := newFixture(t)
	warns := func(value float64, query string) bool {
		return strings.Contains(fmt.Sprint(f.upload(osuUpTo(8, value), query).Warnings), "same bytes are stored under UCX 1.15")
	}
	if warns(1, "stack.ucx=1.15") || warns(1, "stack.ucx=1.15&launch=2") || warns(2, "stack.ucx=1.15") || warns(3, "stack.ucx=1.16") || !warns(1, "stack.ucx=1.16") {
		t.Error("want a warning for the copy alone")
	}
	host := sure(plugins.NewHost(f.ctx, plugins.Options{CacheDir: plugins.DefaultCacheDir()}))
	defer host.Close()
	if f.Service = sure(ingest.NewService(f.ctx, ingest.ServiceOptions{Store: f.store, Host: host})); !warns(2, "stack.ucx=1.17") {
		t.Error("a restart forgets the bytes")
	}
	f.RememberCurves(1)
	if warns(4, "stack.ucx=1.15") || warns(5, "stack.ucx=1.15") || !warns(4, "stack.ucx=1.16") {
		t.Error("a busy server forgets the bytes")
	}
}

func TestATableThatStopsShortGetsANote(t *testing.T) {
	f := newFixture(t)
	for i, last := range []int{1024, 1024, 1024, 2048, 64, 1024} {
		notes := fmt.Sprint(f.upload(osuUpTo(last, float64(i+1)), "").Notes)
		if want := last == 64; strings.Contains(notes, "stops at 64 B, and its series usually goes on to 1 KiB") != want || !want && notes != "[]" {
			t.Errorf("a table to %d gets %s", last, notes)
		}
	}
}
