package storage_test

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/storage"
)

// The limit on the size of files holds for a whole process, so the test runs in one of its own.
func TestAFullDiskLosesNothingAndRecovers(t *testing.T) {
	const inChild = "BENCHLINE_TEST_FULL_DISK"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	var usual syscall.Rlimit
	ok(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	limit := func(bytes uint64) {
		ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: usual.Max}))
	}
	defer limit(usual.Cur)
	options := storage.Options{Dir: t.TempDir()}
	limit(10_000)
	fails(t, errorOf(storage.Open(ctx, options)), model.ErrDiskFull)

	limit(3 << 20)
	store := storetest.OpenAt(t, options)
	upload := func(n int) error {
		run, _ := storetest.SampleRun("vm", n)
		_, _, err := store.AddRun(ctx, run, noise(200_000))
		return err
	}
	stored := 0
	for stored < 100 && upload(stored) == nil {
		stored++
	}
	fails(t, upload(stored), model.ErrDiskFull, options.Dir, "free some space")
	equal(t, "runs while full", len(listRuns(t, store, storage.RunFilter{}, 100)), stored)

	limit(usual.Cur)
	ok(t, upload(stored))
	site := storetest.MustRead(t, store)
	ok(t, store.Close())
	equal(t, "runs", verifies(t, options).Runs, stored+1)

	limit(1 << 20)
	fails(t, errorOf(storage.Compact(ctx, storage.CompactOptions{Options: options})), model.ErrDiskFull)
	limit(usual.Cur)
	isSite(t, options, site)
}
