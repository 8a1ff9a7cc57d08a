package collector

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"benchline/internal/cli/cienv"
	"benchline/internal/launch"
	"benchline/internal/model"
	"benchline/internal/words"
)

// install writes shell scripts under a new prefix, and returns it.
func install(t *testing.T, scripts map[string]string) string {
	prefix := t.TempDir()
	for name, script := range scripts {
		path := filepath.Join(prefix, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return prefix
}

func prepare(t *testing.T, command Command, options Options) *Benchmark {
	t.Helper()
	b, err := Prepare(t.Context(), command, options)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func launchOnce(t *testing.T, b *Benchmark) *Run {
	t.Helper()
	run, err := b.Launch(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// identity lists what decides a launch's series.
func identity(line string, where cienv.Context, variables ...string) string {
	site := siteOf(environmentOf(variables), where)
	site.MPI = "openmpi"
	entries := describe(strings.Fields(line), site, &secrets{})
	maps.DeleteFunc(entries, func(key, value string) bool { return strings.HasPrefix(key, "info.") || value == "" })
	return strings.ReplaceAll(model.DescribeSettings(entries), "label.", "")
}

func TestInAScriptTheBenchmarksOwnArgumentsCount(t *testing.T) {
	b := prepare(t, Command{Script: `echo "job $RANDOM"; ./bench -s $SIZE 2>&1 | tee log`}, Options{Environ: []string{"SIZE=8"}})
	if b.Name != "bench" || b.Metadata.Labels["args"] != "-s 8" {
		t.Errorf("got %s with %v", b.Name, b.Metadata.Labels)
	}
}

func TestTwoJobsOfOneExperimentShareASeries(t *testing.T) {
	for job := range 2 {
		variables := []string{"UCX_RNDV_THRESH=8k", "UCX_IB_PKEY=0x8001", "UCX_IB_NUM_PATHS=2", "NCCL_TOPO_FILE=/job/" + fmt.Sprint(job) + "/topo.xml"}
		for _, name := range strings.Fields("UCX_LOG_LEVEL UCX_WARN_UNUSED_ENV_VARS UCX_PROTO_INFO NCCL_DEBUG_SUBSYS NCCL_COMM_ID NCCL_HOME I_MPI_ROOT I_MPI_HYDRA_BOOTSTRAP " +
			"FI_PROVIDER_PATH FI_PSM2_UUID OMPI_MCA_ess_base_jobid OMPI_MCA_orte_tmpdir_base OMPI_MCA_plm_slurm_args OMPI_MCA_btl_tcp_port_min_v4 HOME") {
			variables = append(variables, fmt.Sprint(name, "=", job))
		}
		const want = "NCCL_TOPO_FILE=topo.xml, UCX_IB_NUM_PATHS=2, UCX_IB_PKEY=0x8001, UCX_RNDV_THRESH=8k, nodes=2, param.ranks=8"
		if got := identity("srun osu_bw", cienv.Context{Hosts: fmt.Sprint("n", job), Nodes: 2, Tasks: 8}, variables...); got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestNoSecretIsRecordedFromAnywhere(t *testing.T) {
	prefix := install(t, map[string]string{"bin/mpirun": `echo "8 0.42 $* $UCX_CLOUD_KEY $CI_JOB_TOKEN [$BENCHLINE_TOKEN]"`})
	options := Options{Environ: []string{
		"PATH=" + prefix + "/bin:/bin:/usr/bin", "UCX_CLOUD_KEY=hush-env-key-1", "CI_JOB_TOKEN=hush-ci", "BENCHLINE_TOKEN=hush-ours", "NCCL_NET_TOKEN=hush",
		"OMPI_MCA_orte_precondition_transports=hush-fabric", "FI_OPX_ENDPOINT=https://me:hush@store.test/a?sig=hush2&x=1", "EDITOR=hush-unrelated", "A_KEY=0.42",
	}}
	const line = "mpirun -x MY_TOKEN=hush-x -x CI_JOB_TOKEN --mca cloud_secret hush-mca -genv DB_PASSWORD hush-genv osu_bw --api-key hush-argument-1 --password=hush-joined hush-ci -i 5"
	for _, command := range []Command{
		{Argv: strings.Fields(line)},
		{Script: "export AWS_SECRET_ACCESS_KEY='hush one'; B_TOKEN=hush-lead " + line},
		{Argv: []string{"sh", "-c", line + ` -H "Authorization: Bearer hush-header"`}},
	} {
		run := launchOnce(t, prepare(t, command, options))
		if record := fmt.Sprint(run.Stated.Flat(), string(run.Raw)); strings.Contains(record, "hush") {
			t.Errorf("a secret is in %s", record)
		}
		if raw := string(run.Raw); !strings.HasPrefix(raw, "8 0.42 ") || !strings.Contains(raw, " []") || !strings.Contains(run.Stated.Labels["args"], "-i 5") {
			t.Errorf("more than secrets is hidden, or the launch saw our token: %s %v", raw, run.Stated.Labels)
		}
	}
}

func TestAShortSecretIsHiddenBesideItsName(t *testing.T) {
	const want = "X_KEY=[redacted] echo --pass [redacted] --mca a_key [redacted] --token=[redacted] -s 8"
	const line = "X_KEY=ab echo --pass cd --mca a_key ef --token=gh -s 8"
	hidden := &secrets{}
	if script, words := hidden.scrubScript(line), launch.Quote(hidden.redact(strings.Fields(line))); script != want || words != want {
		t.Errorf("got\n%s\n%s", script, words)
	}
}

func TestVersionsAreThoseThatTheCommandWouldLoad(t *testing.T) {
	usual := install(t, map[string]string{
		"bin/mpirun": "echo 'mpirun (Open MPI) 4.1.6'", "bin/ucx_info": "echo '# UCT version=1.8.0 revision c30b7da'",
		"bin/ibv_ud_pingpong": "", "bin/ofed_info": "echo MLNX_OFED_LINUX-5.8-1.0.1.1:", "bin/srun": "",
	})
	other := install(t, map[string]string{
		"ucx/bin/ucx_info": "echo '# Library version: 1.18.1'", "ucx/lib/libucp.so.0": "",
		"impi/mpirun":     "echo 'Intel(R) MPI Library for Linux* OS, Version 2019 Update 9 Build 20200923'",
		"pals/mpiexec":    "echo mpiexec version 1.3.4",
		"mpich/mpiexec":   "printf 'HYDRA build details:\\n  Version:   4.3.2\\n'",
		"mvapich/mpiexec": "printf 'HYDRA build details:\\n  Version:   3.2.1\\n'", "mvapich/mpiname": "echo MVAPICH2 2.3.7 Wed March 02",
	})
	for script, want := range map[string]string{
		"mpirun osu_bw": "Open MPI 4.1.6, UCX 1.8.0",
		"srun osu_bw":   "Open MPI 4.1.6, UCX 1.8.0",
		"mpirun -x LD_LIBRARY_PATH=$OTHER/ucx/lib osu_bw":                "Open MPI 4.1.6, UCX 1.18.1",
		"cd $OTHER && export PATH=$PWD/impi:$PATH; mpirun osu_bw | head": "Intel MPI 2019.9, UCX 1.8.0",
		"P=$OTHER/mpich; sleep 0; $P/mpiexec osu_bw":                     "MPICH 4.3.2, UCX 1.8.0",
		"CRAY_MPICH_VERSION=8.1.28 $OTHER/pals/mpiexec osu_bw":           "Cray MPICH 8.1.28, UCX 1.8.0",
		"$OTHER/mvapich/mpiexec osu_bw":                                  "MVAPICH 2.3.7, UCX 1.8.0",
		"ibv_ud_pingpong":                                                "",
	} {
		stack := prepare(t, Command{Script: script}, Options{Environ: []string{"PATH=" + usual + "/bin", "OTHER=" + other}}).Metadata.Stack
		ofed := stack["ofed"]
		if delete(stack, "ofed"); words.Stack(stack) != want || ofed != "5.8-1.0.1.1" {
			t.Errorf("%s: got %v and OFED %s, want %s", script, stack, ofed, want)
		}
	}
}

func TestEqualOutputsAreStillTwoRunsAndFlagsHaveTheLastWord(t *testing.T) {
	options := Options{
		Environ: []string{"PATH=/bin", "UCX_TLS=sm"}, Job: "local", Where: cienv.Context{Job: "ci-1", Branch: "fix", PullRequest: "7"},
		Stated: map[string]string{"label.args": "", "label.os": "linux", "stack.ucx": "1.9.0"},
	}
	b := prepare(t, Command{Argv: []string{"echo", "same"}}, options)
	first, second := launchOnce(t, b), launchOnce(t, b)
	if model.RunID(first.Raw, first.Stated) == model.RunID(second.Raw, second.Stated) || first.Stated.Launch == second.Stated.Launch || first.Stated.Time.IsZero() {
		t.Errorf("launches are not told apart: %+v", first.Stated)
	}
	m := first.Stated
	got := []string{model.DescribeSettings(m.Labels), m.Stack["ucx"], m.Job, m.Branch, m.Info["pull_request"], m.Info["command"]}
	if diff := cmp.Diff([]string{"UCX_TLS=sm, os=linux", "1.9.0", "ci-1", "fix", "7", "echo same"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestACommandThatCannotStartIsNoRun(t *testing.T) {
	for want, command := range map[string]Command{
		`cannot launch "mpirum"`: {Argv: []string{"mpirum", "-np", "2"}},
		`cannot launch "mpirun"`: {Script: "UCX_TLS=sm mpirun -np 2 osu_bw"},
		"check its quotes":       {Script: "mpirun 'osu_bw"},
		"runs no program":        {Script: "A=1"},
	} {
		if _, err := Prepare(t.Context(), command, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
