package storage_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

var ctx = context.Background()

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// conform runs a test on each store, and then verifies what it left.
func conform(t *testing.T, test func(*testing.T, *storage.Store)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, options storage.Options) {
		store := storetest.OpenAt(t, options)
		test(t, store)
		ok(t, store.Close())
		verifies(t, options)
	})
}

func verifies(t tester, options storage.Options) storage.Report {
	t.Helper()
	report, err := storage.Verify(ctx, options)
	if err != nil || report.Lost+report.Stale > 0 {
		t.Fatalf("verifying: %v %q", err, report.Problems)
	}
	return report
}

func ok(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// fails checks an error's kind, and that it says each of the words.
func fails(t tester, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want one of the kind %q", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("%q does not say %q", err, word)
		}
	}
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if reflect.DeepEqual(got, want) {
		return
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.AllowUnexported(storage.Task{})); diff != "" {
		t.Fatalf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func add(t tester, store *storage.Store, run *model.Run, raw []byte) *model.Run {
	t.Helper()
	stored, created, err := store.AddRun(ctx, run, raw)
	if err != nil || !created {
		t.Fatalf("adding a run: created %v, error %v", created, err)
	}
	return stored
}

func addSample(t tester, store *storage.Store, system string, n int) *model.Run {
	t.Helper()
	run, raw := storetest.SampleRun(system, n)
	return add(t, store, run, raw)
}

// noise returns bytes that do not compress.
func noise(size int) []byte {
	bytes := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(bytes) // It cannot fail.
	return bytes
}

// allPages follows a list's cursors to the end.
func allPages[T any](t tester, limit int, list func(storage.Page) ([]T, string, error)) []T {
	t.Helper()
	var all []T
	for page := (storage.Page{Limit: limit}); ; {
		items, next, err := list(page)
		if ok(t, err); items == nil || len(items) > limit {
			t.Fatalf("a page of at most %d is nil or has %d", limit, len(items))
		}
		if all, page.Cursor = append(all, items...), next; next == "" {
			return all
		}
	}
}

func listRuns(t tester, store *storage.Store, filter storage.RunFilter, limit int) []*model.Run {
	t.Helper()
	return allPages(t, limit, func(page storage.Page) ([]*model.Run, string, error) { return store.Runs(ctx, filter, page) })
}
