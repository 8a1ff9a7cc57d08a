package ingest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
	"benchline/plugins"
)

const (
	latencyTable   = "# OSU MPI Latency Test v7.4\n# Size  Latency (us)\n1  0.25\n2  0.26\n"
	bandwidthTable = "# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)\n1  4.25\n"
)

func readText(t *testing.T, reader *Reader, text, query string) *model.Run {
	t.Helper()
	values, _ := url.ParseQuery(query)
	stated, err := model.ParseMetadata(values)
	if err != nil {
		t.Fatal(err)
	}
	run, err := reader.Read(t.Context(), []byte(text), stated)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestEverySampleIsKnownThroughWebAssembly(t *testing.T) {
	reader := builtinReader(t)
	paths, _ := filepath.Glob(filepath.Join(samples, "*", "*"))
	if len(paths) == 0 {
		t.Fatal("there are no samples")
	}
	for _, path := range paths {
		raw, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want, name := model.Complete, filepath.Base(path)
		if strings.Contains(name, "killed") {
			want = model.Partial
		} else if strings.Contains(name, "failed") {
			want = model.Failed
		}
		run := readText(t, reader, string(raw), "")
		if empty := want == model.Failed || strings.Contains(name, "hello") || strings.Contains(name, "server"); run.Status != want || empty != (len(run.Tables) == 0) {
			t.Errorf("%s is %s with %d tables, want %s: %v", name, run.Status, len(run.Tables), want, run.Warnings)
		}
		if !strings.HasSuffix(name, ".txt") || strings.Contains(string(raw), "<stdout>") {
			continue
		}
		wrapped := "\ufeff> 08:00:01  0: " + strings.ReplaceAll(strings.TrimSuffix(string(raw), "\n"), "\n", "\x1b[0m\r\n> 08:00:01  0: ") + "\r\n"
		// One line cannot show that its "0:" is a label.
		if diff := cmp.Diff(run.Tables, readText(t, reader, wrapped, "").Tables); diff != "" && strings.Count(string(raw), "\n") > 1 {
			t.Errorf("%s as a quoted Slurm log from Windows: %s", name, diff)
		}
	}
}

func TestFailuresBlameTheRightBenchmarkAndQuoteTheCause(t *testing.T) {
	const crash = "[n1:77] *** Process received signal ***\n[n1:77] Signal: Bus error (7)\n"
	reader := builtinReader(t)
	for _, c := range []struct {
		name, text, query string
		status            model.Status
		benchmark, reason string
	}{
		{"a crash between tables", latencyTable + crash + bandwidthTable, "", model.Partial, "osu_latency", "line 6: [n1:77] Signal: Bus error"},
		{"a crash before the first row", latencyTable + "# OSU MPI Bandwidth Test v7.4\n" + crash, "", model.Partial, "osu_bw", "Bus error"},
		{"a notice before all output", "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-06-01 DUE TO TIME LIMIT ***\n" + latencyTable + bandwidthTable, "", model.Partial, "osu_bw", "TIME LIMIT"},
		{"a launch that never started", latencyTable + "There are not enough slots available in the system to satisfy the 4\nslots that were requested\n", "", model.Partial, "", "satisfy the 4 slots"},
		{"a crash of the next command", latencyTable + "+ mpirun -np 2 ./mine\n" + crash, "", model.Partial, "", "Bus error"},
		{"a complaint without a table", "x.c:1 UCX  ERROR no route\n", "benchmark=osu_bw", model.Failed, "osu_bw", "no route"},
		{"an exit status", latencyTable + bandwidthTable, "exit_code=137", model.Partial, "osu_bw", "exit status 137"},
		{"an exit status of a named benchmark", latencyTable + bandwidthTable, "exit_code=1&benchmark=osu_latency", model.Partial, "osu_latency", "exit status 1"},
		{"an exit status without a table", "no licence\n-----\n", "exit_code=3", model.Failed, "", "no licence"},
	} {
		run := readText(t, reader, c.text, c.query+"&param.nodes=2")
		if run.Status != c.status || len(run.Failures) != 1 || run.Failures[0].Benchmark != c.benchmark ||
			!strings.Contains(run.Failures[0].Reason, c.reason) || run.Failures[0].Params["nodes"] != "2" {
			t.Errorf("%s: %s with %+v", c.name, run.Status, run.Failures)
		}
	}
	for _, harmless := range []string{"x.c:1 UCX  ERROR no route\n", "Segmentation fault is what old builds gave.\n", "srun: error: ioctl(TIOCGWINSZ): Inappropriate ioctl\n"} {
		if run := readText(t, reader, latencyTable+harmless, ""); run.Status != model.Complete {
			t.Errorf("%q makes a run %s", harmless, run.Status)
		}
	}
}

func TestWarningsAndTablesCountTheOriginalsLines(t *testing.T) {
	run := readText(t, builtinReader(t), "0: # OSU MPI Latency Test v7.4\n8: # OSU MPI Bandwidth Test v7.4\n0: # Size  Latency (us)\n8: # Size  Bandwidth (MB/s)\n8: 1  4.25\n8: 2  8.50 x\n0: 1  0.25\n", "")
	if len(run.Tables) != 2 || run.Tables[1].Line != 2 || len(run.Warnings) != 1 || run.Warnings[0].Line != 6 {
		t.Errorf("got tables %+v and warnings %v", run.Tables, run.Warnings)
	}
}

func TestStatedVersionsWinAndStatedParamsOnlyFill(t *testing.T) {
	reader := builtinReader(t)
	text := "# Library version: 1.16.0\nmpirun (Open MPI) 5.0.3\nlstopo 2.9.0\n" + strings.Replace(latencyTable, "\n", "\n# Datatype: MPI_INT.\n", 1)
	run := readText(t, reader, text, "stack.ucx=1.15.0&stack.mpich=4.2.0&stack.hwloc=2.9.0@b7&param.datatype=MPI_CHAR&param.ranks=2")
	if diff := cmp.Diff(map[string]string{"ucx": "1.15.0", "mpich": "4.2.0", "hwloc": "2.9.0@b7"}, run.Stack); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]string{"datatype": "MPI_INT", "ranks": "2"}, run.Tables[0].Params); diff != "" {
		t.Error(diff)
	}
	if len(run.Warnings) != 3 {
		t.Errorf("want warnings about UCX, Open MPI and the datatype, got %v", run.Warnings)
	}
	run = readText(t, reader, text, "")
	if len(run.Stack) != 3 || len(run.Stated.Stack) != 0 || run.Tables[0].Info["benchmark_version"] != "7.4" || run.System != model.DefaultSystem {
		t.Errorf("with nothing stated: %+v", run)
	}
}

func TestUnparsedRunsNameTheCause(t *testing.T) {
	reader := builtinReader(t)
	for text, want := range map[string]string{
		" \n":             "empty",
		"PK\x03\x04\x14":  "CSV",
		"results/osu.txt": "@FILE",
		strings.ReplaceAll(string(sample(t, "osu_bcast.txt")), "\n", ""): "--data-binary",
		"hello, world\n":                  "plugin new",
		"# Size  Latency (us)\n1  0.25\n": "--benchmark",
	} {
		if run := readText(t, reader, text, ""); run.Status != model.Unparsed || len(run.Warnings) != 1 || !strings.Contains(run.Warnings[0].Text, want) {
			t.Errorf("%.30q is %s with %v, want a warning about %q", text, run.Status, run.Warnings, want)
		}
	}
}

func TestANamedParserReadsWhatItWouldNotMatch(t *testing.T) {
	reader := builtinReader(t)
	if run := readText(t, reader, "1  0.25\n2  0.26\n", "parser=osu&benchmark=osu_latency"); !cmp.Equal(run.Tables, readText(t, reader, latencyTable, "").Tables, cmpopts.IgnoreFields(model.Table{}, "Info")) {
		t.Errorf("bare rows give %+v", run.Tables)
	}
	if run := readText(t, reader, latencyTable, "parser=ous"); run.Status != model.Complete || !strings.Contains(fmt.Sprint(run.Warnings), `"ous"`) {
		t.Errorf("an unknown parser gives %s with %v", run.Status, run.Warnings)
	}
}

func TestAnInstalledParserWinsOnlyItsOwnTables(t *testing.T) {
	host, _ := sharedHost()
	load := func(name, records string) *plugins.Module {
		module, err := host.Load(t.Context(), testenv.Plugin(name, "1", "OSU", records))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { module.Close() })
		return module
	}
	reader := NewReader(ReaderOptions{Builtin: builtinModule(t), Installed: []*plugins.Module{
		load("mine", "table\tmy_latency\t1\nmetric\tt\tus\tlower\npoint\tt\t1\t2\n"),
		load("broken", "point\tt\t1\t2\n"),
	}})
	run := readText(t, reader, latencyTable+bandwidthTable, "")
	if len(run.Tables) != 2 || run.Tables[0].Benchmark != "my_latency" || run.Tables[1].Benchmark != "osu_bw" || len(run.Parsers) != 2 {
		t.Errorf("got %+v from %v", run.Tables, run.Parsers)
	}
	if run.Status != model.Complete || !strings.Contains(fmt.Sprint(run.Warnings), "broken") {
		t.Errorf("a broken plugin gives %s with %v", run.Status, run.Warnings)
	}
}

func TestManyParamsForManyTablesAreRefused(t *testing.T) {
	stated := model.Metadata{Params: map[string]string{}}
	for i := range 256 {
		stated.Params[fmt.Sprint("p", i)] = "1"
	}
	for tables, want := range map[int]error{10: nil, 5000: model.ErrTooLarge} {
		if _, err := builtinReader(t).Read(t.Context(), []byte(strings.Repeat(latencyTable, tables)), stated); !errors.Is(err, want) {
			t.Errorf("%d tables give %v, want %v", tables, err, want)
		}
	}
}

func TestReadStopsAtTheLimitOfPointsAndWhenCancelled(t *testing.T) {
	reader := NewReader(ReaderOptions{Builtin: builtinModule(t), MaxPoints: 2})
	if _, err := reader.Read(t.Context(), []byte(latencyTable+bandwidthTable), model.Metadata{}); !errors.Is(err, model.ErrTooLarge) {
		t.Errorf("three points give %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := reader.Read(ctx, []byte(latencyTable), model.Metadata{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gives %v", err)
	}
}
