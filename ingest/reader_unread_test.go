package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"benchline/internal/model"
)

func TestOnlyEvidenceMakesAFailure(t *testing.T) {
	const cut = latencyTable + "4  0."
	reader := builtinReader(t)
	for _, c := range []struct {
		text, query, reason string
		unreadable          bool
	}{
		{cut, "", "send the whole output", true},
		{"# OSU MPI Latency Test v7.4\n# Size  Latency (us)\n", "", "before the first row", true},
		{cut + "\nflush.c:1 UCX  ERROR Endpoint timeout\n", "", "Endpoint timeout", false},
		{cut, "exit_code=9", "exit status 9", false},
		{cut + "\nSegmentation fault\n", "", "Segmentation fault", false},
		{latencyTable + "n1: rank 1 exited with code 1\n", "", "rank 1", false},
		{latencyTable + "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.\n", "", "MEMLIMIT", false},
		{latencyTable + "Abort(605154703) on node 1 (rank 1 in comm 0): Fatal error\n", "", "Abort", false},
		{latencyTable + "transmit(): common/shared.c:2100, ret=-5 (Input/output error)\n", "", "ret=-5", false},
		{"$ mpirun -np 2 osu_latency\nx.c:1 UCX  ERROR no route\n$ mpirun -np 2 osu_latency\n" + latencyTable, "", "no route", false},
		{"- name: a\n  result: Notrun\n- name: b\n  server_stdout: |\n    fi_domain(): shared.c:1, ret=-22\n", "", "line 5", false},
		{latencyTable + "$ ./again.sh\nSegmentation fault (core dumped)\n", "", "Segmentation fault", false},
		{latencyTable + "$ cat job.err\nKilled\n", "", "Killed", false},
		{"Unable to init the socket connection\n" + latencyTable, "", "socket", false},
	} {
		run := readText(t, reader, c.text, c.query)
		if len(run.Failures) != 1 || run.Failures[0].Unreadable != c.unreadable || !strings.Contains(run.Failures[0].Reason, c.reason) {
			t.Errorf("%q gives %+v", c.text, run.Failures)
		}
	}
	for _, text := range []string{
		"# OSU MPI Latency Test v7.4\n" + latencyTable,
		latencyTable + "n1: rank 1 exited with code 0\n",
		latencyTable + "$ python3 plot.py\nKilled\n",
		latencyTable + "$ ./a.out\nfree(): invalid pointer\n",
		latencyTable + "[n1:7:0] flush.c:1 UCX  ERROR Endpoint timeout\n",
		latencyTable + "$ ./a.out\nSegmentation fault (core dumped)\n",
		latencyTable + "- name:   fi_rma_bw\n  result: Notrun\n  server_stdout: |\n    fi_getinfo(): common/shared.c:1047, ret=-61 (No data available)\n",
		"$ mpirun -np 2 osu_latency\nx.c:1 UCX  ERROR no route\n" + latencyTable,
	} {
		if run := readText(t, reader, text, ""); run.Status != model.Complete {
			t.Errorf("%q gives %+v", text, run.Failures)
		}
	}
}

func TestNoRowVanishes(t *testing.T) {
	reader := builtinReader(t)
	for text, line := range map[string]int{
		"512  1.25\n" + latencyTable:                                                           1,
		latencyTable + "4  nan\n":                                                              5,
		latencyTable + "4\n1.7\n8  1.80\n":                                                     6,
		latencyTable + "4  [n1:7] UCX WARN slow\n\n  1.70\n8  1.80\n":                          7,
		latencyTable + "[n1:7:0] flush.c:1 UCX  ERROR Endpoint timeout\n":                      5,
		latencyTable + "-4  0.27\n":                                                            5,
		latencyTable + "test,size,t (us)\nhalo,8,1.25\n":                                       6,
		"1,0,0.81\n1,2,9.99\nsrc,dst,lat(us)\n0,1,0.82\n":                                      2,
		strings.Repeat("n1,n2,0.81\n", 500) + "src,dst,t(us)\nn1,n3,0.8\n":                     1,
		latencyTable + "4  ~~0.27~~\n":                                                         5,
		latencyTable + "size bw\n1024 5000\n":                                                  6,
		latencyTable + "1  before: 7.31 us  after: 7.29 us\n":                                  5,
		latencyTable + "Final:  1000  0.100  0.100  0.100  76.29  76.29  10000000  10000000\n": 5,
		"size,t (us)\n8,NaN\n16,1.5\n":                                                         2,
	} {
		run := readText(t, reader, text, "benchmark=mine")
		if len(run.Warnings) > 2 || !slices.ContainsFunc(run.Warnings, func(w model.Warning) bool { return w.Line == line }) {
			t.Errorf("%.80q: want a warning at line %d, got %v", text, line, run.Warnings)
		}
	}
	paths, _ := filepath.Glob(filepath.Join(samples, "*", "*"))
	for _, path := range paths {
		raw, _ := os.ReadFile(path)
		if said := fmt.Sprint(readText(t, reader, string(raw), "").Warnings); strings.Contains(said, "not read") {
			t.Errorf("%s: %s", path, said)
		}
	}
}

func TestTablesSideBySideAreReadInTurn(t *testing.T) {
	const left, right = "# OSU MPI Latency Test v7.4\n# Size  Latency (us)\n1  0.25\n2  0.26\n", "# OSU MPI Latency Test v7.4\n# Size  Latency (us)\n1  0.50\n2  0.52\n4  0.54\n"
	reader := builtinReader(t)
	want := readText(t, reader, left+right, "").Tables
	for _, layout := range []string{"%-40s%s\n", "%s\t%s\n", "%-38s | %s\n"} {
		var text string
		for i, line := range strings.Split(strings.TrimSpace(right), "\n") {
			text += fmt.Sprintf(layout, strings.Split(left, "\n")[i], line)
		}
		if strings.Contains(layout, "|") {
			_, rest, _ := strings.Cut(text, "\n")
			text = "# OSU MPI Latency Test v7.4\n" + rest // one title above both
		}
		run := readText(t, reader, text+"It is twice as slow.\n", "")
		if len(run.Tables) != 2 || fmt.Sprint(run.Tables[0].Metrics, run.Tables[1].Metrics) != fmt.Sprint(want[0].Metrics, want[1].Metrics) || len(run.Warnings) > 0 {
			t.Errorf("got %+v with %v from\n%s", run.Tables, run.Warnings, text)
		}
	}
}
