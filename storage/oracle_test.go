package storage_test

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

// oracle is a site as a plain map of runs, from which each answer is worked out the slow way.
type oracle struct {
	*rand.Rand
	runs map[string]*model.Run
	made int
}

func pick[T any](o *oracle, choices ...T) T { return choices[o.IntN(len(choices))] }

var (
	someSystems    = []string{"a", "a b", "B", "é", strings.Repeat("long", 2000) + "1", strings.Repeat("long", 2000) + "2"}
	someBenchmarks = []string{"osu_bw", "osu_bw2", "PingPong"}
	someStatuses   = []model.Status{model.Complete, model.Complete, model.Partial, model.Failed, model.Unparsed}
)

func (o *oracle) moment() time.Time {
	return storetest.Start.Add(time.Duration(o.IntN(40)) * time.Hour)
}

func (o *oracle) newRun() *model.Run {
	o.made++
	run := &model.Run{
		ID: model.RunID([]byte(strconv.Itoa(o.made)), model.Metadata{}), Status: pick(o, someStatuses...), Received: o.moment(),
		Metadata: model.Metadata{
			System: pick(o, someSystems...), Time: o.moment(), Branch: pick(o, "", "fix"), Job: pick(o, "", "7"),
			Commit: pick(o, "", "abc", "abcdef012345"), Launch: pick(o, "", "", "L"),
			Labels: pick(o, nil, map[string]string{"mode": "Release"}), Info: pick(o, nil, map[string]string{"hosts": "n1"}),
			Stack: map[string]string{"ucx": pick(o, "1.10.0", "v1.10.0", "1.10.0@7", "1.1", "main")},
		},
	}
	if o.IntN(6) == 0 {
		run.Excluded = &model.Exclusion{Reason: "noise"}
	}
	if run.Status == model.Partial || run.Status == model.Failed {
		run.Failures = []model.Failure{{Benchmark: pick(o, someBenchmarks...), Reason: "killed"}, {Reason: "timed out"}}[:1+o.IntN(2)]
	}
	for i := o.IntN(3); i >= 0 && (run.Status == model.Complete || run.Status == model.Partial); i-- {
		points := []model.Point{{Size: pick(o, model.NoSize, 0, 4), Value: o.Float64()}, {Size: 8, Value: 1.25}}
		run.Tables = append(run.Tables, model.Table{
			Benchmark: pick(o, someBenchmarks...), Params: map[string]string{"ranks": pick(o, "2", "4")}, Info: pick(o, nil, map[string]string{"device": "mlx5"}),
			Metrics: []model.Metric{
				{Name: "rate", Unit: "op/s", Better: model.Higher, Headline: true, Points: points},
				{Name: "worst", Unit: "us", Better: model.Lower, Points: points[1:]},
			}[:1+o.IntN(2)],
		})
	}
	return run
}

// change makes n changes at once, so that they share transactions.
func (o *oracle) change(t *testing.T, store *storage.Store, n, addPercent int) {
	ids := slices.Sorted(maps.Keys(o.runs))
	o.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	var work []func() error
	for i := range n {
		run := o.newRun()
		switch {
		case i >= len(ids) || o.IntN(100) < addPercent:
			work = append(work, func() error {
				_, _, err := store.AddRun(ctx, run, nil)
				run.Revision = 1
				return err
			})
		case o.IntN(3) == 0:
			run.ID, run.Revision = ids[i], o.runs[ids[i]].Revision
			work = append(work, func() error { return store.ReplaceRun(ctx, run) })
		default:
			delete(o.runs, ids[i])
			work = append(work, func() error { return store.DeleteRun(ctx, ids[i]) })
			continue
		}
		o.runs[run.ID] = run
	}
	var group sync.WaitGroup
	for _, do := range work {
		group.Go(func() {
			if err := do(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func (o *oracle) oldestFirst() []*model.Run {
	return slices.SortedFunc(maps.Values(o.runs), func(a, b *model.Run) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
}

// inCurveOrder counts a run that is dated after its upload as of its upload.
func (o *oracle) inCurveOrder() []*model.Run {
	return slices.SortedFunc(maps.Values(o.runs), func(a, b *model.Run) int {
		return cmp.Or(a.Timing().Time.Compare(b.Timing().Time), cmp.Compare(a.ID, b.ID))
	})
}

func (o *oracle) checkRuns(t *testing.T, store *storage.Store) {
	selector, err := model.ParseSelector(pick(o, "", "", "ucx=1.10.0", "ucx=v1.10.0@7", "ucx=main,branch=fix", "branch=", "commit=abcdef01", "commit=abc",
		"job=7,label.mode=Release", "param.ranks=4", "info.device=mlx5", "system=B", "since=2026-03-01T10:00:00Z,until=2026-03-02T03:00:00Z"))
	ok(t, err)
	f := storage.RunFilter{
		System: pick(o, "", pick(o, someSystems...)), Benchmark: pick(o, "", "", "osu_bw"), Status: pick(o, "", pick(o, someStatuses...)),
		Excluded: pick(o, nil, nil, new(true), new(false)), Selector: selector, Search: pick(o, "", "", "", " TIMED  out"),
	}
	var want []*model.Run
	for _, run := range slices.Backward(o.oldestFirst()) {
		hasBenchmark := slices.ContainsFunc(run.Tables, func(t model.Table) bool { return t.Benchmark == f.Benchmark }) ||
			len(run.Failures) > 0 && run.Failures[0].Benchmark == f.Benchmark
		if (f.System == "" || f.System == run.System) && (f.Benchmark == "" || hasBenchmark) && (f.Status == "" || f.Status == run.Status) &&
			(f.Excluded == nil || *f.Excluded == (run.Excluded != nil)) && selector.MatchesRun(run) && (f.Search == "" || len(run.Failures) == 2) {
			want = append(want, run)
		}
	}
	equal(t, "runs", listRuns(t, store, f, pick(o, 7, 1000)), want)
}

func (o *oracle) checkSeries(t *testing.T, store *storage.Store) {
	f := storage.SeriesFilter{
		System: pick(o, "", pick(o, someSystems...)), Benchmark: pick(o, "", "osu_bw"), Metric: pick(o, "", "", "worst"), HeadlineOnly: o.IntN(3) == 0,
		Labels: pick(o, nil, map[string]string{"mode": "Release"}, map[string]string{"mode": ""}),
	}
	window := pick(o, storage.CurveFilter{}, storage.CurveFilter{Since: o.moment(), Until: o.moment()})
	summaries, curves := map[string]*model.SeriesSummary{}, map[string][]model.Curve{}
	for _, run := range o.inCurveOrder() {
		for _, curve := range run.Curves() {
			s := curve.Series
			if f.System != "" && f.System != s.System || f.Benchmark != "" && f.Benchmark != s.Benchmark || f.Metric != "" && f.Metric != s.Metric ||
				f.HeadlineOnly && !s.Headline || f.Labels != nil && f.Labels["mode"] != s.Labels["mode"] {
				continue
			}
			if summaries[s.ID] == nil {
				summaries[s.ID] = &model.SeriesSummary{Series: *s, First: curve.Time}
			}
			summaries[s.ID].Curves++
			summaries[s.ID].Last = curve.Time
			if window.Since.IsZero() || !curve.Time.Before(window.Since) && curve.Time.Before(window.Until) {
				curves[s.ID] = append(curves[s.ID], curve.Curve)
			}
		}
	}
	got := allPages(t, pick(o, 3, 1000), func(page storage.Page) ([]*model.SeriesSummary, string, error) { return store.ListSeries(ctx, f, page) })
	equal(t, "number of series", len(got), len(summaries))
	for i, series := range got {
		equal(t, "series", series, summaries[series.ID])
		if last := got[max(i-1, 0)]; i > 0 && len(last.System) < 100 &&
			cmp.Or(cmp.Compare(last.System, series.System), cmp.Compare(last.Benchmark, series.Benchmark), cmp.Compare(last.ID, series.ID)) >= 0 {
			t.Fatalf("series %s is out of order", series.ID)
		}
		gotCurves, err := store.Curves(ctx, series.ID, window)
		ok(t, err)
		equal(t, "curves", gotCurves, curves[series.ID])
		if window.Since.IsZero() {
			fingerprints, err := store.Fingerprints(ctx, series.ID)
			ok(t, err)
			equal(t, "number of fingerprints", len(fingerprints), len(gotCurves))
			for i, curve := range gotCurves {
				equal(t, "last size", fingerprints[i].End, curve.Sizes[len(curve.Sizes)-1])
				equal(t, "hash", fingerprints[i].Hash, storage.HashOf(curve.Values))
			}
		}
	}
}

func (o *oracle) checkSummaries(t *testing.T, store *storage.Store) {
	system, since := pick(o, "", pick(o, someSystems...)), pick(o, time.Time{}, o.moment())
	systems, stacks := map[string]model.SystemSummary{}, map[string]model.StackSummary{}
	var failures []model.RunFailure
	for _, run := range o.oldestFirst() {
		s := systems[run.System]
		s.Name, s.Runs, s.LastRun = run.System, s.Runs+1, run.Time
		if count := map[model.Status]*int{model.Partial: &s.Partial, model.Failed: &s.Failed, model.Unparsed: &s.Unparsed}[run.Status]; count != nil {
			*count++
		}
		if run.Received.After(s.LastReceived) {
			s.LastReceived = run.Received
		}
		if systems[run.System] = s; system != "" && system != run.System || run.Excluded != nil || run.Status == model.Unparsed {
			continue
		}
		key := run.Stack["ucx"] + " " + run.Branch
		stacks[key] = model.StackSummary{Stack: run.Stack, Branch: run.Branch, Runs: stacks[key].Runs + 1, First: cmp.Or(stacks[key].First, run.Time), Last: run.Time}
	}
	for _, run := range o.inCurveOrder() {
		if (system == "" || system == run.System) && !run.Timing().Time.Before(since) {
			failures = append(failures, run.RunFailures()...)
		}
	}
	gotSystems, err := store.Systems(ctx)
	ok(t, err)
	equal(t, "systems", gotSystems, slices.SortedFunc(maps.Values(systems), func(a, b model.SystemSummary) int { return cmp.Compare(a.Name, b.Name) }))
	gotFailures, err := store.Failures(ctx, storage.FailureFilter{System: system, Since: since})
	ok(t, err)
	equal(t, "failures", gotFailures, failures)
	gotStacks, err := store.Stacks(ctx, system)
	ok(t, err)
	equal(t, "number of stacks", len(gotStacks), len(stacks))
	for _, stack := range gotStacks {
		equal(t, "stack", stack, stacks[stack.Stack["ucx"]+" "+stack.Branch])
	}
}

func TestEveryListAgreesWithTheRunsAfterAnyChanges(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		o := &oracle{Rand: rand.New(rand.NewPCG(1, 2)), runs: map[string]*model.Run{}}
		// The site grows over several pages, and then whole pages are emptied at once.
		for _, step := range [][2]int{{1, 100}, {5, 50}, {300, 100}, {40, 50}, {1, 0}, {290, 0}, {20, 30}, {70, 0}, {25, 0}, {8, 0}, {3, 0}} {
			o.change(t, store, step[0], step[1])
			for range 12 {
				o.checkRuns(t, store)
			}
			for range 3 {
				o.checkSeries(t, store)
				o.checkSummaries(t, store)
			}
		}
	})
}
