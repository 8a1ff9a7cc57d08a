package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/plugins"
	"benchline/storage"
)

type fixture struct {
	*ingest.Service
	*testing.T
	store *storage.Store
	ctx   context.Context
}

func newFixture(t *testing.T) fixture { return fixtureOn(t, storetest.Open(t)) }

func fixtureOn(t *testing.T, store *storage.Store) fixture {
	host, err := plugins.NewHost(t.Context(), plugins.Options{CacheDir: plugins.DefaultCacheDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	return fixture{sure(ingest.NewService(t.Context(), ingest.ServiceOptions{Store: store, Host: host, Logger: slog.New(slog.DiscardHandler)})), t, store, t.Context()}
}

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) upload(raw []byte, query string) *ingest.Receipt {
	return sure(f.Upload(f.ctx, raw, sure(model.ParseMetadata(sure(url.ParseQuery(query))))))
}

func (f fixture) wantValue(id string, want float64) {
	f.Helper()
	if tables := sure(f.store.Run(f.ctx, id)).Tables; len(tables) != 1 || tables[0].Metrics[0].Points[0].Value != want {
		f.Errorf("the run's tables are %+v, want the value %v", tables, want)
	}
}

func inHouse(version string, value int) []byte {
	return testenv.Plugin("inhouse", version, "in-house", fmt.Sprintf("table\tinhouse\nmetric\ttime\tms\tlower\npoint\ttime\t8\t%d\n", value))
}

func TestANewLabelIsPointedOutOnce(t *testing.T) {
	f := newFixture(t)
	for i, want := range []string{"", "label UCX_TLS=sm is new", ""} {
		notes := f.upload(testenv.OSULatency(uint64(i), 1), []string{"", "label.UCX_TLS=sm"}[min(i, 1)]).Notes
		if got := strings.Join(notes, "\n"); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("upload %d has the notes %q, want %q", i, notes, want)
		}
	}
}

func TestWhatAnUploaderMayHaveLostIsPointedOut(t *testing.T) {
	f := newFixture(t)
	f.upload(testenv.OSULatency(0, 1), "label.mode=Debug")
	for _, c := range []struct{ query, want string }{
		{"label.mode=Release", "it has label mode=Release, where the nearest series has Debug"},
		{"", "it lacks label mode="},
		{"stack.ucx=1.8.1+git", "%2B"},
	} {
		if got := strings.Join(f.upload(testenv.OSULatency(1, 1), c.query).Notes, "\n"); !strings.Contains(got, c.want) {
			t.Errorf("%q has the notes %q, want %q", c.query, got, c.want)
		}
	}
}

func TestACorrectionMovesTheRunAndKeepsItsId(t *testing.T) {
	f, raw := newFixture(t), testenv.OSULatency(1, 1)
	original := f.upload(raw, "system=wrong&stack.ucx=1.15&label.typo=1")
	sure(f.Exclude(f.ctx, original.ID, "ann", "checking"))
	sure(f.Correct(f.ctx, original.ID, "ann", url.Values{"system": {"right"}, "stack.openucx": {"1.16"}, "label.typo": {""}}))
	if series, _, _ := f.store.ListSeries(f.ctx, storage.SeriesFilter{}, storage.Page{}); len(series) != 0 {
		t.Errorf("the correction brought an excluded run back, into %+v", series[0])
	}
	run := sure(f.Include(f.ctx, original.ID))
	series, _, _ := f.store.ListSeries(f.ctx, storage.SeriesFilter{}, storage.Page{})
	if len(series) != 1 || series[0].System != "right" || len(series[0].Labels) != 0 {
		t.Errorf("the series are %+v", series)
	}
	if run.Stack["ucx"] != "1.16" || !run.Time.Equal(original.Time) || len(run.Corrections) != 3 || run.Corrections[1].From != "1.15" {
		t.Errorf("the run is %+v", run)
	}
	if again := f.upload(raw, "system=wrong&stack.ucx=1.15&label.typo=1"); again.Created || again.System != "right" {
		t.Error("a retry of the upload undid the correction")
	}
}

func TestPluginsAreInstalledReplacedRestoredAndRemoved(t *testing.T) {
	f := newFixture(t)
	waiting, other := f.upload([]byte("in-house result\n"), ""), f.upload([]byte("something else\n"), "")
	first := sure(f.InstallPlugin(f.ctx, inHouse("1", 1), "admin"))
	if f.wantValue(waiting.ID, 1000); first.Reparsed != 1 || sure(f.store.Run(f.ctx, other.ID)).Status != model.Unparsed {
		t.Errorf("the installation parsed %d runs, want the one that it matches", first.Reparsed)
	}

	sure(f.InstallPlugin(f.ctx, inHouse("2", 2), "admin"))
	f.wantValue(f.upload([]byte("in-house, second\n"), "").ID, 2000)
	f.wantValue(waiting.ID, 1000)
	for _, step := range []struct {
		dryRun  bool
		changes int
		value   float64
	}{{true, 1, 1000}, {false, 1, 2000}, {false, 0, 2000}} {
		results, _, err := f.ReparsePage(f.ctx, ingest.ReparseRequest{DryRun: step.dryRun})
		if changes := strings.Count(fmt.Sprint(results), "tables differ"); err != nil || changes != step.changes {
			t.Errorf("%+v: the results are %v, %v", step, results, err)
		}
		f.wantValue(waiting.ID, step.value)
	}

	sure(f.RestorePlugin(f.ctx, first.Module[:8], "admin"))
	f.wantValue(f.upload([]byte("in-house, third\n"), "").ID, 1000)
	if list := sure(f.Plugins(f.ctx)); list[0].Version != "1" || !list[0].Active || list[1].Version != "2" || list[1].Active || !list[2].Builtin {
		t.Errorf("the plugins are %+v", list[:3])
	}

	if err := f.RemovePlugin(f.ctx, "inhouse"); err != nil || f.upload([]byte("in-house, fourth\n"), "").Status != model.Unparsed {
		t.Errorf("a removed parser still reads uploads (%v)", err)
	}
	if _, err := f.Reparse(f.ctx, waiting.ID); !errors.Is(err, model.ErrConflict) {
		t.Errorf("re-parsing without the parser gave %v", err)
	}
	f.wantValue(waiting.ID, 2000)
}

func TestAnInstalledParserReplacesTheBuiltInOneOfItsName(t *testing.T) {
	f := newFixture(t)
	sure(f.InstallPlugin(f.ctx, testenv.Plugin("osu", "9", "# OSU", "table\tmine\nmetric\ttime\tus\tlower\npoint\ttime\t8\t7\n"), "admin"))
	f.wantValue(f.upload(testenv.OSULatency(1, 1), "").ID, 7)
	if err := f.RemovePlugin(f.ctx, "osu"); err != nil || f.upload(testenv.OSULatency(2, 1), "").Tables[0].Benchmark != "osu_latency" {
		t.Errorf("the built-in parser is not back (%v)", err)
	}
	if err := f.RemovePlugin(f.ctx, "osu"); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("removing a built-in parser gave %v", err)
	}
}
