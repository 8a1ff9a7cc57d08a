package ingest

import (
	"fmt"
	"strings"
	"testing"

	"benchline/internal/model"
)

const oneRow = "# OSU MPI Bandwidth Test v7.4\n# Size      Bandwidth (MB/s)\n8                     10.00\n"

func TestTablesAndDeadLaunchesGetTheirCommandsAndCaptures(t *testing.T) {
	const log = "for nodes a b: try 1\n$ mpirun -np 2 -x UCX_TLS=rc osu_bw\n" + oneRow + "for nodes a c: try 2\n$ mpirun -np 2 -x UCX_TLS=tcp osu_bw\n" + oneRow
	const dead = "$ srun -w a,d -n2 osu_bw -m 8\nsrun: error: a: task 0: Segmentation fault (core dumped)\n"
	for _, c := range []struct {
		text   string
		stated model.Metadata
		want   string
	}{
		{log, model.Metadata{FromText: "for nodes {host} {host}: try {label.try}"}, "osu_bw 2 map[UCX_TLS:rc try:1] a,b; osu_bw 2 map[UCX_TLS:tcp try:2] a,c"},
		{log, model.Metadata{Labels: map[string]string{"UCX_TLS": "x"}, Params: map[string]string{"ranks": "4"}}, "osu_bw 4 map[UCX_TLS:x] ; osu_bw 4 map[UCX_TLS:x] "},
		{"$ mpirun -n 2 -hosts a,b osu_bw\n[0] MPI startup(): 0  71  a  {0}\n[0] MPI startup(): 1  72  a  {1}\n" + oneRow, model.Metadata{}, "osu_bw 2 map[] a"},
		{"export UCX_TLS=rc\n" + oneRow, model.Metadata{}, "osu_bw  map[UCX_TLS:rc] "},
		{dead, model.Metadata{}, "failed osu_bw 2 map[args:-m 8 nodes:2] a,d"},
		{oneRow, model.Metadata{Info: map[string]string{"command": "#SBATCH -N 2\nmodule load ucx/1.15.0\nsrun osu_bw_fan_in"}}, "osu_bw_fan_in 2 map[nodes:2] 1.15.0"},
	} {
		run, err := builtinReader(t).Read(t.Context(), []byte(c.text), c.stated)
		if err != nil {
			t.Fatal(err)
		}
		var all []string
		for _, curve := range run.Curves() {
			all = append(all, fmt.Sprintf("%s %s %v %s%s", curve.Series.Benchmark, curve.Series.Params["ranks"], curve.Series.Labels, curve.Info["hosts"], curve.Stack["ucx"]))
		}
		for _, f := range run.RunFailures() {
			all = append(all, fmt.Sprintf("failed %s %s %v %s", f.Benchmark, f.Params["ranks"], f.Labels, f.Info["hosts"]))
		}
		if got := strings.Join(all, "; "); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAServersTableStaysWithItsClients(t *testing.T) {
	const result = "8192000 bytes in 0.01 seconds = 8192.00 Mbit/sec\n1000 iters in 0.01 seconds = 8.00 usec/iter\n"
	run, err := builtinReader(t).Read(t.Context(), []byte("a$ ibv_rc_pingpong -d dev0\n"+result+"b$ ibv_rc_pingpong -d dev1 a\n"+result), model.Metadata{})
	if err != nil || len(run.Tables) != 2 || run.Tables[0].Labels["args"] != "-d dev1" || run.Tables[1].Labels["args"] != "-d dev1" {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestATarballIsNotReadAsOneText(t *testing.T) {
	header := make([]byte, 512)
	copy(header[257:], "ustar")
	run, err := builtinReader(t).Read(t.Context(), append(header, "\n"+oneRow...), model.Metadata{})
	if err != nil || run.Status != model.Unparsed || !strings.Contains(run.Warnings[0].Text, "tar archive") {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestTablesThatALoopMayHavePooledGetAWarning(t *testing.T) {
	const loop = "$ for t in rc tcp; do mpirun -np 2 -x UCX_TLS=$t osu_latency; done\n"
	reader := builtinReader(t)
	if got := readText(t, reader, loop+latencyTable+latencyTable, "").Warnings; len(got) != 1 || !strings.Contains(got[0].Text, "UCX_TLS=$t") {
		t.Errorf("two tables give %+v", got)
	}
	if got := readText(t, reader, loop+latencyTable, "").Warnings; len(got) != 0 {
		t.Errorf("one table gives %+v", got)
	}
}

func TestShortOptionsCountWhenTheyShareADash(t *testing.T) {
	const latency = "  RDMA_Read Latency Test\n #bytes #iterations  t_min[usec]  t_max[usec]  t_typical[usec]\n 2  1000  4000.00  9000.00  4200.00\n"
	reader := builtinReader(t)
	if run := readText(t, reader, "$ ib_read_lat -FC n1\n"+latency, ""); len(run.Tables) != 0 || !strings.Contains(fmt.Sprint(run.Failures), "cycles") {
		t.Errorf("cycles give %+v and %+v", run.Tables, run.Failures)
	}
	if run := readText(t, reader, "$ ib_read_lat -Fe -dCX5 n1\n"+latency, ""); len(run.Tables) != 1 || run.Tables[0].Params["events"] != "on" {
		t.Errorf("events give %+v and %+v", run.Tables, run.Failures)
	}
}
