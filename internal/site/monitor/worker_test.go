package monitor

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

// run starts the background worker, on the real clock.
func (l *lab) run() {
	l.now = time.Now
	ctx, stop := context.WithCancel(l.t.Context())
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := l.Run(ctx); err != nil {
			l.t.Error(err)
		}
	})
	l.t.Cleanup(func() { stop(); worker.Wait() })
}

func (l *lab) awaitFindings(want int) {
	l.t.Helper()
	testenv.Eventually(l.t, fmt.Sprint(want, " findings"), func() bool {
		findings, _, err := l.store.Findings(l.t.Context(), storage.FindingFilter{}, storage.Page{})
		l.check(err)
		return len(findings) == want
	})
}

func TestPendingWorkSurvivesARestart(t *testing.T) {
	storetest.Each(t, func(t *testing.T, where storage.Options) {
		store, err := storage.Open(t.Context(), where)
		if err != nil {
			t.Fatal(err)
		}
		l := labOn(t, store)
		l.expect()
		l.launch(8, 1, "ucx=1.15.0")
		l.launch(8, 2, "ucx=1.16.0")
		l.check(store.Close())
		labOn(t, storetest.OpenAt(t, where)).expect("open regression: *")
	})
}

func TestTheWorkOfAKilledServerIsTakenOver(t *testing.T) {
	storetest.Each(t, func(t *testing.T, where storage.Options) {
		l := labOn(t, storetest.OpenAt(t, where))
		l.launch(8, 1, "ucx=1.15.0")
		l.launch(8, 2, "ucx=1.16.0")
		if claimed, err := l.store.Claim(t.Context(), storage.AnalysisQueue, batchSize, 500*time.Millisecond); err != nil || len(claimed) != 1 {
			t.Fatalf("claimed %v: %v", claimed, err)
		}
		l.run()
		l.awaitFindings(1)
	})
}

func TestClaimsThatACrashLeftUnpublishedReachTheirFinding(t *testing.T) {
	l := newLab(t)
	l.expect()
	l.launch(8, 1, "ucx=1.15.0")
	task := seriesTask + l.launch(8, 2, "ucx=1.16.0")[0].Curves()[0].Series.ID
	_, err := l.work(t.Context(), storage.AnalysisQueue, 0)
	l.check(err)

	// Undo all that follows the first write of the watch.
	queued, err := l.store.Claim(t.Context(), settleQueue, 1, time.Minute)
	l.check(err)
	l.check(l.store.Finish(t.Context(), queued...))
	l.check(l.parts.Delete(t.Context(), queued[0].Key+"/"+task))
	_, err = l.watches.Update(t.Context(), task, func(w *watch) error { w.Unpublished = []string{queued[0].Key}; return nil })
	l.check(err)
	l.expect()

	l.check(l.store.Enqueue(t.Context(), storage.Task{Queue: storage.AnalysisQueue, Key: task}))
	l.expect("open regression: *")
}

func TestSeveralServersRaiseAndSendEachFindingOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, where storage.Options) {
		l := labOn(t, storetest.OpenAt(t, where))
		l.hook()
		const series = 2 * batchSize
		for version, factor := range []float64{1, 2} {
			run := l.newRun(fmt.Sprintf("ucx=1.%d.0", 15+version))
			for i := range series * 8 {
				run.Tables = append(run.Tables, l.table(fmt.Sprint("benchmark", i%series), factor))
			}
			l.add(run)
		}
		var servers sync.WaitGroup
		for range 3 {
			store := l.store
			if where.URL != "" {
				store = storetest.OpenAt(t, where)
			}
			server := labOn(t, store)
			servers.Go(func() {
				if err := server.Drain(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		servers.Wait()
		finding := l.expect("open regression: *")[0]
		if finding.SeriesCount != series || len(finding.Series) != listedSeries || len(finding.History) != 1 {
			t.Errorf("%d series, %d listed, history %v", finding.SeriesCount, len(finding.Series), finding.History)
		}
		l.expectMessages(1)
	})
}

func TestSilenceIsNoticedWithNoUploadToPromptIt(t *testing.T) {
	l := newLab(t)
	l.expect()
	l.pace = day
	l.clock = time.Now().Add(-13*day + time.Second)
	l.launch(10, 1, "")
	l.now = time.Now
	testenv.Eventually(t, "a silence", func() bool {
		findings := l.findings()
		return len(findings) == 1 && findings[0].Kind == model.SilenceFinding
	})
}

func TestAnUnchangedSiteWritesNothingButItsQueue(t *testing.T) {
	l := newLab(t)
	l.watchLaunch(8, 1, "ucx=1.15.0")
	l.watchLaunch(8, 1, "ucx=1.16.0")
	if watches, err := l.watches.All(t.Context(), ""); err != nil || len(watches) != 0 {
		t.Errorf("watches: %v, %v", watches, err)
	}
}

func TestABusySiteEarnsLittleTimeAndAQuietOneSavesUp(t *testing.T) {
	var p pacer
	p.count(0, epoch)
	p.count(1000, epoch.Add(time.Second))
	if p.earn(time.Second); p.credit > 50*time.Millisecond {
		t.Errorf("a second of 1,000 uploads earns %s", p.credit)
	}
	p.count(1001, epoch.Add(2*time.Second))
	if p.earn(time.Hour); p.credit != mostCredit {
		t.Errorf("a quiet hour saves %s, want %s", p.credit, mostCredit)
	}
}
