package launch

import (
	"cmp"
	"strings"
	"testing"
)

// seriesOf gives the identity of each table, which is a line such as "TABLE osu_bw".
func seriesOf(script, log string) string {
	var results []Result
	for i, line := range strings.Split(log, "\n") {
		if name, ok := strings.CutPrefix(line, "TABLE "); ok {
			results = append(results, Result{Line: i + 1, Benchmark: name})
		}
	}
	var all []string
	for _, reading := range Scan(script, []byte(strings.ReplaceAll(log, "TABLE ", "# OSU "))).Match(results) {
		switch {
		case reading == nil:
			all = append(all, "-")
		case len(reading.Ambiguous) > 0:
			all = append(all, identity(reading.Entries)+" ?"+strings.Join(reading.Ambiguous, ","))
		default:
			all = append(all, identity(reading.Entries))
		}
	}
	return strings.Join(all, " | ")
}

func TestEachTableGetsItsOwnCommand(t *testing.T) {
	const table = "\nTABLE osu_bw\n"
	for name, c := range map[string][2]string{
		"in turn":            {"$ srun -n2 -N1 osu_bw" + table + "$ srun -n2 -N2 osu_bw" + table, "ranks=2 | nodes=2, ranks=2"},
		"a loop":             {"$ for i in 1 2; do mpirun -np 2 osu_bw; done" + table + table, "ranks=2 | ranks=2"},
		"another prompt":     {"$ mpirun -np 2 osu_bw" + table + "$ cat old.txt" + table, "ranks=2 | -"},
		"through a file":     {"$ mpirun -np 2 osu_bw > a\n$ cat a" + table, "ranks=2"},
		"a dead launch":      {"$ mpirun -np 4 osu_bw\nneeds two\n$ mpirun -np 2 osu_bw" + table, "ranks=2"},
		"another program":    {"$ mpirun -np 2 osu_latency\n$ srun -N4 hostname" + table, "-"},
		"a listing":          {"mpirun -np 2 osu_bw\nmpirun -np 4 osu_bcast\nmpirun -np 8 osu_bcast" + table + "TABLE osu_bcast\nTABLE osu_bcast", "ranks=2 | ranks=4 | ranks=8"},
		"a listed variable":  {"C='mpirun -np 2 osu_bw'\n$C\nC='mpirun -np 4 osu_bw'\n$C" + table + table, "ranks=2 | ranks=4"},
		"a doubtful one":     {"mpirun -np 2 -x UCX_TLS=rc osu_bw\nmpirun -np 2 osu_bw" + table, "ranks=2 ?label.UCX_TLS"},
		"several lines":      {"Running: mpirun -np 2 \\\n  -x UCX_TLS=rc osu_bw" + table, "UCX_TLS=rc, ranks=2"},
		"exports":            {"$ export UCX_TLS=rc N=2\n$ mpirun -np $N osu_bw" + table + "$ unset UCX_TLS\n$ mpirun -np 2 osu_bw" + table, "UCX_TLS=rc, ranks=2 | ranks=2"},
		"a trace":            {"+ i=1\n+ UCX_TLS=rc\n+ mpirun -np 2 osu_bw\n+ tee a" + table + "+ mpirun -np 2 osu_bw" + table, "UCX_TLS=rc, ranks=2 | ranks=2"},
		"a trace at the end": {table + table + "+ srun -N1 -n2 osu_bw\n+ srun -N2 osu_bw", "ranks=2 | nodes=2, ranks=2"},
		"a sentence":         {"We ran UCX_TLS=rc mpirun -np 2 osu_bw -m 8 and got this:" + table, "UCX_TLS=rc, args=-m 8, ranks=2"},
		"mere talk":          {"osu_bw is slow\nmpirun noticed that rank 0 died\nmpirun (Open MPI) 4.1.5\nUCX_TLS=all" + table, "-"},
		"IMB's own echo":     {"$ mpirun -np 2 IMB-MPI1 PingPong\n# Calling sequence was:\n# ./IMB-MPI1 PingPong\nTABLE imb_pingpong", "args=PingPong, ranks=2"},
		"two sides":          {"+ ucx_perftest -c 0\n+ sleep 1\n+ ucx_perftest n1 -t tag_lat\nTABLE ucx_perftest", "args=-t tag_lat"},
		"a wrapper":          {"+ srun -n8 ./select_gpu all_reduce_perf -b 8\nTABLE nccl_all_reduce", "args=all_reduce_perf -b 8, ranks=8"},
	} {
		if got := seriesOf("", c[0]); got != c[1] {
			t.Errorf("%s: got %s, want %s", name, got, c[1])
		}
	}
}

func TestAJobScriptGivesItsSizeSettingsAndModules(t *testing.T) {
	const script = "#!/bin/bash\n#SBATCH --ntasks=64\n#SBATCH --ntasks-per-node=32\nmodule load gcc/9 openmpi/4.0.3\nexport UCX_TLS=rc\n# srun -n2 osu_bw\nsrun osu_bw -m 8\n"
	if got := seriesOf(script, "TABLE osu_bw"); got != "UCX_TLS=rc, args=-m 8, nodes=2, ranks=64" {
		t.Errorf("got %s", got)
	}
	if modules, line := Scan(script, nil).Modules, OnlyLine(script); len(modules) != 2 || line != "osu_bw -m 8" {
		t.Errorf("got %v and %s", modules, line)
	}
}

func TestRangesCannotMakeALogCostly(t *testing.T) {
	if log := Scan("", []byte(strings.Repeat("$ srun -w n[1-999999][1-999999] osu_bw\n", 1000))); !log.Truncated || len(log.echoes) > 100 {
		t.Errorf("%d commands were read", len(log.echoes))
	}
}

func TestACommandIsReadAsPeopleShowIt(t *testing.T) {
	const usual = "UCX_TLS=rc,sm, ranks=2"
	for text, want := range map[string]string{
		`"mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw"`:                             usual,
		"Command: 'mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw'":                    usual,
		`Running "mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw"`:                     usual,
		`Running command "mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw"`:             usual,
		"$ UCX_TLS=rc,sm nsys profile mpirun -np 2 ./osu_bw":                   usual,
		"+ UCX_TLS=rc,sm\n+ perf stat mpirun -np 2 ./osu_bw":                   usual,
		"CMD=mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw":                           usual,
		"INFO: launch=/opt/bin/mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw":         usual,
		"INFO: line=mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw":                    usual,
		"RUN_CMD=UCX_TLS=rc,sm srun -n2 ./osu_bw":                              usual,
		`cmd="mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw"`:                         usual,
		"Running ['mpirun', '-np', '2', '-x', 'UCX_TLS=rc,sm', './osu_bw']":    usual,
		`INFO args: ["mpirun", "-np", "2", "-x", "UCX_TLS=rc,sm", "./osu_bw"]`: usual,
		`{"cmd": "UCX_TLS=rc,sm mpirun -np 2 osu_bw", "try": 1}`:               usual,
		"test=bw cmd='UCX_TLS=rc,sm mpirun -np 2 ./osu_bw' try=1":              usual,
		"=== mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw ===":                       usual,
		"MPIRUN=mpirun -np 4":                                                  "",
		"$ B=osu_bw mpirun -np 2 osu_bw":                                       "B=osu_bw, ranks=2",
		"**mpirun -np 2 ./osu_bw**":                                            "ranks=2",
		"$mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw":                              usual,
		"$UCX_TLS=rc,sm mpirun -np 2 ./osu_bw":                                 usual,
		"$export UCX_TLS=rc,sm\n$mpirun -np 2 ./osu_bw":                        usual,
		"%mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw":                              usual,
		"bash-4.2$mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw":                      usual,
		"[n1]$/opt/bin/mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw":                 usual,
		"n1#mpirun -np 2 -x UCX_TLS=rc,sm ./osu_bw":                            usual,
		"$mpirun -np 4 ./osu_bw\nneeds two\n$mpirun -np 2 ./osu_bw":            "ranks=2",
		"mpirun='mpirun -np 2'\n$mpirun ./osu_bw":                              "ranks=2",
		"$ ${MPIRUN} -np 2 -x UCX_TLS=rc,sm ./osu_bw":                          usual,
		"$ `which mpirun` -np 2 -x UCX_TLS=rc,sm ./osu_bw":                     usual,
		"$ $(which mpirun) –np 2 –x UCX_TLS=“rc,sm” ./osu_bw":                  usual,
		"n1:~ # UCX_TLS=rc,sm mpirun -np 2 ./osu_bw":                           usual,
		"$ bash -c 'UCX_TLS=rc,sm mpirun -np 2 ./osu_bw'":                      usual,
		"setenv UCX_TLS rc,sm\nmpirun -np 2 ./osu_bw":                          usual,
		"declare -x UCX_TLS=\"rc,sm\"\nmpirun -np 2 ./osu_bw":                  usual,
		"$ salloc -N 2 -n 4\n$ srun ./osu_bw":                                  "nodes=2, ranks=4",
		"$ salloc -N 2 srun ./osu_bw":                                          "nodes=2, ranks=2",
		"#PBS -l select=2:ncpus=8\nmpiexec -n 2 ./osu_bw":                      "nodes=2, ranks=2",
		"#PBS -l select=2:ncpus=8:mpiprocs=8\nmpiexec -n 2 osu_bw":             "ranks=2",
		"#PBS -l walltime=1:00,nodes=2:ppn=4\nmpiexec ./osu_bw":                "nodes=2, ranks=8",
		"#BSUB -nnodes 2\njsrun -r3 ./osu_bw":                                  "nodes=2, rs_per_host=3, ranks=6",
		"export UCX_TLS=tcp\n1 2\nexport UCX_TLS=rc":                           "UCX_TLS=rc",
		"$ export UCX_A=1\n$ UCX_TLS=rc N=3 ./run.sh 7":                        "UCX_A=1, UCX_TLS=rc",
		"$ UCX_TLS=rc ./run.sh\n$ cat out":                                     "",
		"I_MPI_HYDRA_IFACE=ib0 SHARP_COLL_JOB_QUOTA_OSTS=8 mpirun osu_bw":      "I_MPI_HYDRA_IFACE=ib0, SHARP_COLL_JOB_QUOTA_OSTS=8",
	} {
		log := Scan("", []byte(text+"\n8 0.42\n"))
		reading := cmp.Or(log.Match([]Result{{Line: 9, Benchmark: "osu_bw"}})[0], log.Variables(9), &Reading{})
		if got := identity(reading.Entries); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestALogAndTheCollectorReadACommandAlike(t *testing.T) {
	for command, want := range map[string]string{
		"UCX_TLS=rc singularity exec --bind /x /i/a.sif mpirun -np 2 osu_bw -m 8": "UCX_TLS=rc, args=-m 8, container=a.sif, ranks=2",
		"apptainer exec a.sif env UCX_TLS=rc mpirun -np 2 osu_bw":                 "UCX_TLS=rc, container=a.sif, ranks=2",
		"docker run --rm -e UCX_TLS=rc mpi:5 mpirun -np 2 osu_bw":                 "UCX_TLS=rc, container=mpi:5, ranks=2",
		"mpirun -np 2 singularity exec a.sif osu_bw":                              "args=exec a.sif osu_bw, ranks=2",
		"mpirun -np 1 -x UCX_TLS=rc osu_bw : -np 1 -x UCX_TLS=tcp osu_bw":         "UCX_TLS=rc : tcp, ranks=2",
		"mpirun -np 1 -x UCX_TLS=rc osu_bw : -np 1 -x UCX_TLS=rc osu_bw":          "UCX_TLS=rc, ranks=2",
		"mpiexec -n 1 numactl -N 0 osu_bw : -n 1 numactl -N 1 osu_bw":             "numactl=-N 0 : -N 1, ranks=2",
		"fi_msg_bw -m -p tcp n1":                                                  "args=-p tcp",
		"fi_pingpong -m tagged n1":                                                "args=-m tagged",
	} {
		call := Read(strings.Fields(command), Site{})
		if run, logged := identity(call.Entries(nil)), seriesOf("", "$ "+command+"\nTABLE "+call.tool()); run != want || logged != want {
			t.Errorf("%s:\n   run %s\nlogged %s\n  want %s", command, run, logged, want)
		}
	}
}

func TestAScriptUnderALauncherKeepsItsSettingsButNotItsFolders(t *testing.T) {
	const script, want = "/usr/bin/env UCX_TLS=tcp /opt/7.4/osu_bw -m 8", "args=-c 'env UCX_TLS=tcp osu_bw -m 8', ranks=2"
	if got := identity(Read([]string{"srun", "-n2", "bash", "-c", script}, Site{}).Entries(nil)); got != want {
		t.Errorf("the collector gives %s", got)
	}
	for _, lead := range []string{"$ ", "+ ", "Running: ", ""} {
		if got := seriesOf("", lead+`srun -n2 bash -c "`+script+"\"\nTABLE osu_bw"); got != want {
			t.Errorf("after %q a log gives %s", lead, got)
		}
	}
}
