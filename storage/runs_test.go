package storage_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

func TestARunOutlivesItsStoreByteForByte(t *testing.T) {
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		store := storetest.OpenAt(t, options)
		raws, runs := [][]byte{{}, []byte("\xff\xfea\x00\r\n"), noise(300_000)}, []*model.Run{}
		for n, raw := range raws {
			run, _ := storetest.SampleRun("vm", n)
			run.Time = time.Date(1969+n*4000, 1, 1, 1, 1, 1, 1999, time.FixedZone("", 3600))
			runs = append(runs, add(t, store, run, raw))
		}
		ok(t, store.Close())
		_, _, err := store.AddRun(ctx, runs[0], nil)
		fails(t, err, model.ErrUnavailable)
		fails(t, store.Ping(ctx), model.ErrUnavailable)

		store = storetest.OpenAt(t, options)
		for i, run := range runs {
			got, err := store.Run(ctx, run.ID)
			ok(t, err)
			equal(t, "run", got, run)
			raw, err := store.Raw(ctx, run.ID)
			ok(t, err)
			equal(t, "raw", raw, raws[i])
		}
		equal(t, "order", listRuns(t, store, storage.RunFilter{}, 1), []*model.Run{runs[2], runs[1], runs[0]})
	})
}

func TestARepeatedUploadIsStoredOnce(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		var created atomic.Int32
		var group sync.WaitGroup
		for range 16 {
			group.Go(func() {
				run, raw := storetest.SampleRun("vm", 1)
				stored, isNew, err := store.AddRun(ctx, run, raw)
				if err != nil || stored.ID != run.ID || stored.Revision != 1 {
					t.Errorf("got %v, %v", stored, err)
				}
				if isNew {
					created.Add(1)
				}
			})
		}
		group.Wait()
		equal(t, "created", created.Load(), 1)
		equal(t, "curves", storetest.MustRead(t, store).Series[0].Curves, 1)
	})
}

func TestEditsOfARunCannotCross(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		first := addSample(t, store, "vm", 0)
		second, series := *first, first.Curves()[0].Series.ID
		first.Excluded = &model.Exclusion{Reason: "noise"}
		ok(t, store.ReplaceRun(ctx, first))
		fails(t, store.ReplaceRun(ctx, &second), model.ErrConflict)
		_, err := store.Series(ctx, series)
		fails(t, err, model.ErrNotFound)

		first.Excluded = nil
		ok(t, store.ReplaceRun(ctx, first))
		_, err = store.Series(ctx, series)
		ok(t, err)
		ok(t, store.DeleteRun(ctx, first.ID))
		fails(t, store.DeleteRun(ctx, first.ID), model.ErrNotFound)
		fails(t, store.ReplaceRun(ctx, first), model.ErrNotFound)
		_, err = store.Raw(ctx, first.ID)
		fails(t, err, model.ErrNotFound)
	})
}

func TestChangesOfRunsQueueTheirAnalysis(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		queued := func() map[string]bool {
			tasks, err := store.Claim(ctx, storage.AnalysisQueue, 10, time.Hour)
			ok(t, errors.Join(err, store.Finish(ctx, tasks...)))
			keys := map[string]bool{}
			for _, task := range tasks {
				keys[task.Key] = true
			}
			return keys
		}
		run, raw := storetest.SampleRun("vm", 0)
		run.Tables[0].Metrics = append(run.Tables[0].Metrics, model.Metric{Name: "max", Points: []model.Point{{Value: 1}}})
		run = add(t, store, run, raw)
		before := "series/" + run.Curves()[0].Series.ID
		equal(t, "after adding", queued(), map[string]bool{before: true})

		_, _, err := store.AddRun(ctx, run, raw)
		ok(t, err)
		equal(t, "after a repeat", queued(), nil)

		run.System, run.Failures = "other", []model.Failure{{Reason: "killed"}}
		ok(t, store.ReplaceRun(ctx, run))
		after := "series/" + run.Curves()[0].Series.ID
		equal(t, "after moving", queued(), map[string]bool{before: true, after: true, "failures/other": true})
		ok(t, store.DeleteRun(ctx, run.ID))
		equal(t, "after deleting", queued(), map[string]bool{after: true, "failures/other": true})
	})
}

func TestASeriesForgetsWhatARemovedRunSaidOfIt(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		var odd *model.Run
		for n := range 3 {
			run, raw := storetest.SampleRun("vm", n)
			run.Tables[0].Axis, run.Tables[0].Metrics[0].Headline = &model.Axis{Name: "ranks", Scale: "log"}, false
			if n == 0 {
				odd, run.Tables[0].Axis.Scale = run, "linear"
				run.Tables[0].Metrics[0].Better, run.Tables[0].Metrics[0].Headline = model.Higher, true
			}
			add(t, store, run, raw)
			if n == 0 {
				equal(t, "series", storetest.MustRead(t, store).Series[0].Series, *run.Curves()[0].Series)
			}
		}
		ok(t, store.DeleteRun(ctx, odd.ID))
		if s := storetest.MustRead(t, store).Series[0]; s.Headline || s.Better != model.Lower || s.Axis.Scale != "log" {
			t.Errorf("the series is still %+v", s)
		}
	})
}

func TestCurvesShareContextsAndCanLeaveOutValues(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		id := addSample(t, store, "vm", 0).Curves()[0].Series.ID
		addSample(t, store, "vm", 1)
		curves, err := store.Curves(ctx, id, storage.CurveFilter{Outline: true})
		if err != nil || len(curves) != 2 || curves[0].Context != curves[1].Context || curves[0].Values != nil || curves[0].Stack["ucx"] != "1.0.0" {
			t.Errorf("got %+v, %v", curves, err)
		}
	})
}

func TestTheLargestRunFits(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		small := addSample(t, store, "vm", 0)
		run, line := storetest.SampleRun("vm", 1)
		points := make([]model.Point, 1_000_000)
		for i := range points {
			points[i] = model.Point{Size: model.Size(i), Value: float64(i%1000) / 4}
		}
		run.Tables[0].Metrics[0].Points = points
		raw := []byte(strings.Repeat(string(line), 64<<20/len(line)))
		run = add(t, store, run, raw)
		got, err := store.Raw(ctx, run.ID)
		if err != nil || string(got) != string(raw) {
			t.Fatalf("the raw text differs: %v", err)
		}
		curves, err := store.Curves(ctx, run.Curves()[0].Series.ID, storage.CurveFilter{})
		if err != nil || len(curves) != 2 || len(curves[1].Values) != len(points) || curves[1].Values[999_999] != 249.75 {
			t.Fatalf("the curves differ: %v", err)
		}
		page, next, err := store.Runs(ctx, storage.RunFilter{}, storage.Page{})
		if err != nil || len(page) != 1 || next == "" {
			t.Fatalf("a page of runs should end after a million points, but has %d: %v", len(page), err)
		}
		run.Tables = small.Tables
		ok(t, store.ReplaceRun(ctx, run))
	})
}

func TestAPageOfRunsWithMuchTextAndFewPointsEndsEarly(t *testing.T) {
	store := storetest.Open(t)
	for n := range 5 {
		run, raw := storetest.SampleRun("vm", n)
		run.Warnings = slices.Repeat([]model.Warning{{Text: strings.Repeat("x", 1<<10)}}, 6<<10)
		add(t, store, run, raw)
	}
	page, next, err := store.Runs(ctx, storage.RunFilter{}, storage.Page{})
	if err != nil || len(page) == 5 || next == "" {
		t.Fatalf("the page holds %d runs of 6 MiB: %v", len(page), err)
	}
}

func TestARunThatRepeatsLargeParamsIsRefusedBeforeItIsEncoded(t *testing.T) {
	store := storetest.Open(t)
	large := map[string]string{"key": strings.Repeat("<", 1<<20)} // JSON takes six bytes for each
	for name, repeat := range map[string]func(*model.Run){
		"tables": func(r *model.Run) {
			r.Tables[0].Params = large
			r.Tables = slices.Repeat(r.Tables, 50)
		},
		"metrics": func(r *model.Run) {
			r.Tables[0].Params, r.Tables[0].Metrics = large, slices.Repeat(r.Tables[0].Metrics, 100)
		},
		"failures": func(r *model.Run) { r.Failures = slices.Repeat([]model.Failure{{Params: large}}, 50) },
	} {
		t.Run(name, func(t *testing.T) {
			run, raw := storetest.SampleRun("vm", len(name))
			repeat(run)
			_, _, err := store.AddRun(ctx, run, raw)
			fails(t, err, model.ErrTooLarge, "params")
		})
	}
}

func TestOddTextIsNoError(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		storetest.Fill(t, store, 3)
		records := storage.RecordsOf[string](store, "notes")
		for _, odd := range []string{"\x00", "\xff", "system-0\x00", "'; --", "%", strings.Repeat("x", 40_000)} {
			selector := model.Selector{}.With("system", odd).With("job", odd)
			found := len(listRuns(t, store, storage.RunFilter{System: odd}, 10)) + len(listRuns(t, store, storage.RunFilter{Selector: selector}, 10)) +
				len(listRuns(t, store, storage.RunFilter{Benchmark: odd, Search: odd}, 10))
			for _, f := range []storage.SeriesFilter{{System: odd}, {Benchmark: odd}, {Metric: odd}, {Labels: map[string]string{odd: odd}}} {
				series, _, err := store.ListSeries(ctx, f, storage.Page{})
				ok(t, err)
				found += len(series)
			}
			for _, f := range []storage.FindingFilter{{System: odd}, {Kind: model.FindingKind(odd)}, {States: []model.FindingState{model.FindingState(odd)}}} {
				findings, _, err := store.Findings(ctx, f, storage.Page{})
				ok(t, err)
				found += len(findings)
			}
			failures, err1 := store.Failures(ctx, storage.FailureFilter{System: odd})
			stacks, err2 := store.Stacks(ctx, odd)
			curves, err3 := store.Curves(ctx, odd, storage.CurveFilter{})
			notes, err4 := records.All(ctx, odd)
			ok(t, errors.Join(err1, err2, err3, err4))
			equal(t, "matches", found+len(failures)+len(stacks)+len(curves)+len(notes), 0)

			for _, err := range []error{
				errorOf(store.Run(ctx, odd)), errorOf(store.Raw(ctx, odd)), errorOf(store.Series(ctx, odd)), errorOf(store.Finding(ctx, odd)),
				errorOf(store.Module(ctx, odd)), errorOf(records.Get(ctx, odd)), store.DeleteRun(ctx, odd), store.DeleteFinding(ctx, odd), records.Delete(ctx, odd),
			} {
				fails(t, err, model.ErrNotFound)
			}
		}
	})
}

func errorOf[T any](_ T, err error) error { return err }

func TestOddTextFromAParserIsStoredAsItWillBeRead(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		for n, names := range [][2]string{{"a\x00b", "a\uFFFDb"}, {"a\xffb", "a\uFFFDb"}, {`a\u0000b`, `a\u0000b`}} {
			run, raw := storetest.SampleRun("vm", n)
			run.Tables[0].Benchmark = names[0]
			run = add(t, store, run, raw)
			series, err := store.Series(ctx, run.Curves()[0].Series.ID)
			ok(t, err)
			equal(t, "benchmark", series.Benchmark, names[1])
			ok(t, store.DeleteRun(ctx, run.ID))
		}
	})
}

func TestBadArgumentsAreRefused(t *testing.T) {
	store := storetest.Open(t)
	storetest.Fill(t, store, 4)
	for _, spoil := range []func(*model.Run){
		func(r *model.Run) { r.ID = "r1" },
		func(r *model.Run) { r.Status = "fine" },
		func(r *model.Run) { r.Tables[0].Metrics[0].Points[3].Value = math.NaN() },
	} {
		run, raw := storetest.SampleRun("vm", 0)
		spoil(run)
		_, _, err := store.AddRun(ctx, run, raw)
		fails(t, err, model.ErrInvalid)
	}
	_, ofSeries, err := store.ListSeries(ctx, storage.SeriesFilter{}, storage.Page{Limit: 1})
	ok(t, err)
	for _, cursor := range []string{"x", "AAAAAAAA", "%", ofSeries} {
		_, _, err := store.Runs(ctx, storage.RunFilter{}, storage.Page{Cursor: cursor})
		fails(t, err, model.ErrInvalid, "cursor")
	}
	_, _, err = store.Runs(ctx, storage.RunFilter{Status: "fine"}, storage.Page{})
	fails(t, err, model.ErrInvalid, "complete")
	fails(t, store.PutModule(ctx, strings.Repeat("0", 64), []byte("wasm")), model.ErrInvalid)

	ended, cancel := context.WithCancel(ctx)
	cancel()
	run, raw := storetest.SampleRun("vm", 0)
	_, _, err = store.AddRun(ended, run, raw)
	fails(t, err, context.Canceled)
	fails(t, errorOf(store.Run(ctx, run.ID)), model.ErrNotFound)
}

func TestASearchThatRunsOutOfTimeCanGoOn(t *testing.T) {
	storage.SetSearchTime(t, 0)
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		store := storetest.OpenAt(t, options)
		oldest := addSample(t, store, "needle", -1)
		storetest.Fill(t, store, 10)
		filter := storage.RunFilter{Search: "NEEDLE"}
		if runs, next, err := store.Runs(ctx, filter, storage.Page{Limit: 2}); err != nil || len(runs) != 0 || next == "" {
			t.Fatalf("got %d runs, cursor %q, error %v", len(runs), next, err)
		}
		equal(t, "runs", listRuns(t, store, filter, 2), []*model.Run{oldest})
		equal(t, "run by id", listRuns(t, store, storage.RunFilter{Selector: model.Selector{}.With("run", oldest.ID)}, 2), []*model.Run{oldest})
	})
}

func TestARareRunIsFoundPastTheEndOfOneScan(t *testing.T) {
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		const runs = 20_010
		ok(t, storage.Import(ctx, options, func(yield func(storage.Item, error) bool) {
			for n := range runs {
				run := &model.Run{Status: model.Unparsed}
				run.Time = storetest.Start.Add(time.Duration(n) * time.Second)
				if run.Stated.Time = run.Time; n == 0 || n == 9 || n == 10 || n == runs-1 {
					run.Job = "rare"
				}
				if !yield(storage.Item{Run: run}, nil) {
					return
				}
			}
		}))
		filter := storage.RunFilter{Selector: model.Selector{}.With("job", "rare")}
		equal(t, "runs found", len(listRuns(t, storetest.OpenAt(t, options), filter, 100)), 4)
	})
}
