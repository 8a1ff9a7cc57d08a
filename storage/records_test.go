package storage_test

import (
	"errors"
	"math"
	"strings"
	"sync"
	"testing"

	"benchline/internal/model"
	"benchline/storage"
)

func TestRecordsAreListedBytewiseWithinTheirKind(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		records, long := storage.RecordsOf[string](store, "note"), "a/"+strings.Repeat("é", 5000)
		keys := []string{"", "B", "a", "a b", "a/%", "a/1", long + "1", "a0", "é"}
		for _, key := range keys {
			ok(t, records.Create(ctx, key, key))
		}
		ok(t, storage.RecordsOf[string](store, "notes").Put(ctx, "a", "another kind"))
		for prefix, want := range map[string][]string{"": keys, "a/": keys[4:7], "a/%": keys[4:5], long: keys[6:7], long + "2": nil} {
			equal(t, "records", allPages(t, 1, func(page storage.Page) ([]string, string, error) { return records.List(ctx, prefix, page) }), want)
		}
		fails(t, records.Create(ctx, "a", "again"), model.ErrConflict)
		fails(t, records.Put(ctx, "a\x00", ""), model.ErrInvalid)
		fails(t, errorOf(records.Get(ctx, long+"2")), model.ErrNotFound)
		ok(t, records.Put(ctx, "a", "new\x00"))
		got, err := records.Get(ctx, "a")
		ok(t, errors.Join(err, records.Delete(ctx, "a")))
		equal(t, "record", got, "new\x00")
		fails(t, records.Delete(ctx, "a"), model.ErrNotFound)
	})
}

func TestUpdatesOfARecordAreNeverLost(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		counters := storage.RecordsOf[int](store, "counters")
		increase := func(n *int) error { *n++; return nil }
		fails(t, errorOf(counters.Update(ctx, "n", increase)), model.ErrNotFound)
		ok(t, counters.Put(ctx, "n", 0))
		var group sync.WaitGroup
		for range 12 {
			group.Go(func() {
				if _, err := counters.Update(ctx, "n", increase); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		fails(t, errorOf(counters.Update(ctx, "n", func(n *int) error { *n = 0; return model.ErrBusy })), model.ErrBusy)
		n, err := counters.Get(ctx, "n")
		ok(t, err)
		equal(t, "count", n, 12)
	})
}

func TestFindingsAreListedWorstFirst(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		findings := []*model.Finding{
			{ID: "e", Severity: 1e300, System: "x", Kind: model.FailureFinding, State: model.Open},
			{ID: "B", Severity: 2, System: "y", Kind: model.DriftFinding, State: model.Open},
			{ID: "a", Severity: 2, System: "x", Kind: model.DriftFinding, State: model.Resolved},
			{ID: "c", Severity: math.Copysign(0, -1), System: "x", Kind: model.DriftFinding, State: model.Expected},
			{ID: "d", Severity: 0, System: "y", Kind: model.SilenceFinding, State: model.Open},
			{ID: "b", Severity: -1, System: "y", Kind: model.SilenceFinding, State: model.Open},
		}
		for _, finding := range findings {
			ok(t, store.SaveFinding(ctx, finding))
		}
		listed := func(filter storage.FindingFilter) (ids string) {
			for _, f := range allPages(t, 1, func(page storage.Page) ([]*model.Finding, string, error) { return store.Findings(ctx, filter, page) }) {
				ids += f.ID
			}
			return ids
		}
		equal(t, "all", listed(storage.FindingFilter{}), "eBacdb")
		equal(t, "drifts of x", listed(storage.FindingFilter{System: "x", Kind: model.DriftFinding}), "ac")
		findings[0].Severity, findings[0].State = 1, model.Expected
		ok(t, errors.Join(store.SaveFinding(ctx, findings[0]), store.DeleteFinding(ctx, "c")))
		equal(t, "settled", listed(storage.FindingFilter{States: []model.FindingState{model.Expected, model.Resolved}}), "ae")
	})
}

func TestAFindingAndItsTasksAreSavedTogetherOrNotAtAll(t *testing.T) {
	conform(t, func(t *testing.T, store *storage.Store) {
		finding, rival := &model.Finding{ID: "f", Title: "first"}, &model.Finding{ID: "f", Title: "rival"}
		ok(t, store.SaveFinding(ctx, finding, storage.Task{Queue: "q", Key: "raised"}))
		fails(t, store.SaveFinding(ctx, rival, storage.Task{Queue: "q", Key: "raised twice"}), model.ErrConflict)
		rival.Revision = finding.Revision
		ok(t, store.SaveFinding(ctx, finding))
		fails(t, store.SaveFinding(ctx, rival, storage.Task{Queue: "q", Key: "stale"}), model.ErrConflict)
		pending(t, store, 1)
		got, err := store.Finding(ctx, "f")
		ok(t, err)
		equal(t, "finding", got, finding)
		ok(t, store.DeleteFinding(ctx, "f"))
		fails(t, store.SaveFinding(ctx, finding), model.ErrConflict)
	})
}
