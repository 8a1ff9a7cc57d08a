package collector

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"benchline/internal/test/testenv"
)

// wantGone allows for a zombie, which no one reaps in a container.
func wantGone(t *testing.T, pid string) {
	t.Helper()
	for range 200 {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
			return
		}
		time.Sleep(25 * time.Millisecond)
	}
	t.Errorf("process %s outlived its launch", pid)
}

func needProc(t *testing.T) {
	_, err := os.Stat("/proc/self/stat")
	testenv.Need(t, err == nil, "/proc")
}

func TestATimeOutEndsEveryProcessAndKeepsTheOutput(t *testing.T) {
	t.Parallel()
	needProc(t)
	// With job control, the child has a group of its own, as a rank does.
	argv := []string{testenv.Program(t, "bash"), "-c", `set -m; (trap "" TERM; echo $BASHPID; exec sleep 600) & wait`}
	ended, err := execute(t.Context(), argv, os.Environ(), 2*time.Second)
	if err != nil || ended.status != 124 || ended.stopped != "timed out after 2s" || len(ended.output) == 0 {
		t.Fatalf("got %+v, %v", ended, err)
	}
	wantGone(t, strings.Fields(string(ended.output))[0])
}

func TestACrashIsRecordedUnderItsBenchmarksName(t *testing.T) {
	prefix := install(t, map[string]string{"osu_bw": "echo out; echo err >&2; kill -KILL $$"})
	run := launchOnce(t, prepare(t, Command{Argv: []string{prefix + "/osu_bw"}}, Options{}))
	if string(run.Raw) != "out\nerr\n" || run.Stated.ExitCode != 137 || run.Stated.Benchmark != "osu_bw" || run.Failure != "signal: killed" {
		t.Errorf("got %+v", run)
	}
}

func TestAnInterruptedLaunchIsNoCrash(t *testing.T) {
	b := prepare(t, Command{Argv: []string{"/bin/sleep", "600"}}, Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if run, err := b.Launch(ctx, 1); run != nil || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestEachSideGetsEachPlaceEquallyOftenInNoFixedOrder(t *testing.T) {
	for _, sides := range []int{2, 5} {
		var c Campaign
		places, firsts := map[[2]int]int{}, map[int]bool{}
		for round := range 100 * sides {
			order := c.nextOrder(sides)
			for place, side := range order {
				places[[2]int{place, side}]++
			}
			if round%sides == 0 {
				firsts[order[0]] = true
			}
		}
		for _, count := range places {
			if count != 100 || len(firsts) != sides {
				t.Fatalf("places %v, and %d sides ever began", places, len(firsts))
			}
		}
	}
}

func TestACampaignGivesUpOnWhatKeepsFailing(t *testing.T) {
	kept := map[string]int{}
	side := func(name, script string) *Side {
		b := prepare(t, Command{Argv: []string{install(t, map[string]string{"b": script}) + "/b"}}, Options{})
		return &Side{Name: name, Benchmark: b, Keep: func(string, *Run) error { kept[name]++; return nil }}
	}
	failures, err := (&Campaign{Launches: 5, Progress: io.Discard}).Run(t.Context(), side("base", "echo 8 0.42"), side("head", "exit 3"))
	if err != nil || failures != 3 || kept["base"] != 5 || kept["head"] != 3 {
		t.Errorf("%d failures, %v kept, %v", failures, kept, err)
	}
}

func TestRealOpenMPIIsRecordedWithTheVersionsThatItsRanksLoad(t *testing.T) {
	const ask = `import ctypes; from mpi4py import MPI
version = ctypes.CDLL("libucp.so.0").ucp_get_version_string; version.restype = ctypes.c_char_p
if MPI.COMM_WORLD.rank == 0: print("loaded", ".".join(map(str, MPI.get_vendor()[1])), version().decode(), MPI.COMM_WORLD.size)`
	argv := append(testenv.MPI(t), "-c", ask)
	run := launchOnce(t, prepare(t, Command{Argv: argv}, Options{Environ: os.Environ(), Timeout: time.Minute}))
	m := run.Stated
	if want := strings.Join([]string{"loaded", m.Stack["openmpi"], m.Stack["ucx"], m.Params["ranks"]}, " ") + "\n"; !strings.Contains(string(run.Raw), want) {
		t.Errorf("recorded %q, but the ranks say:\n%s", want, run.Raw)
	}
	if m.Labels["UCX_TLS"] != "self,sm" || m.Labels["OMPI_MCA_pml"] != "ucx" || m.ExitCode != 0 {
		t.Errorf("got %+v", m)
	}
}

func TestStoppingRealOpenMPILeavesNoRank(t *testing.T) {
	t.Parallel()
	needProc(t)
	dir := t.TempDir()
	argv := append(testenv.MPI(t), "-c", "import os, sys, time; from mpi4py import MPI; open(f'{sys.argv[1]}/{os.getpid()}', 'w'); time.sleep(600)", dir)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() {
		for ranks := []string{}; len(ranks) < 2 && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			ranks, _ = filepath.Glob(dir + "/*")
		}
		cancel()
	}()
	if ended, err := execute(ctx, argv, os.Environ(), 0); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %+v, %v", ended, err)
	}
	ranks, _ := os.ReadDir(dir)
	for _, rank := range ranks {
		wantGone(t, rank.Name())
	}
}
