package collector

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"benchline/internal/model"
)

// fakeStack is a folder with a launcher that takes -x, a benchmark that prints what it sees, and the stack's tools.
func fakeStack(t *testing.T) Options {
	t.Helper()
	dir := t.TempDir()
	for name, script := range map[string]string{
		"mpirun": `[ "$1" = --version ] && { echo "mpirun (Open MPI) 5.0.3"; exit; }; while [ "$1" = -x ]; do export "$2"; shift 2; done; exec "$@"`,
		"bench":  `echo "A=${UCX_A-none} B=${UCX_B-none} args=$*"; [ -z "$UCX_PROTO_INFO" ] || echo "[1.0] [h:1:0]   | 0..inf | eager short | self/memory |"`,
		"ucx_info": `[ "$1" = -v ] && echo "# Library version: 1.16.0"; [ "$1" = -c ] && printf '%s\n' UCX_LOG_BUFFER=1K "UCX_A=${UCX_A-auto}" "UCX_LOG_FILE=$$" ` +
			`UCX_AUTH_TOKEN=x UCX_URL=https://me:pw@host/ "UCX_NOTE=$MY_PASSWORD"; exit 0`,
		"ompi_info": `printf '%s\n' mca:btl:sm:param:btl_sm_eager_limit:value:4096 mca:btl:sm:param:btl_sm_eager_limit:help:long mca:plm:rsh:param:plm_rsh_agent:value:ssh`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return Options{Environ: []string{"PATH=" + dir + ":/usr/bin:/bin", "UCX_B=inherited", "MY_PASSWORD=hunter2hunter2"}}
}

func TestAVariationOverridesWhereverTheLineSetsAValue(t *testing.T) {
	options := fakeStack(t)
	variation := Variation{Settings: map[string]*string{"UCX_A": new("it's $new"), "UCX_B": nil}, Args: []string{"-i", "a b"}}
	for _, command := range []Command{
		{Script: "UCX_A=1 mpirun bench 5"},
		{Script: "export UCX_A=1; mpirun -x UCX_B=2 nice bench 5 6 2>&1 | cat"},
		{Script: `ALL="mpirun -x UCX_A=1 bench 5"; $ALL`},
		{Script: `mpirun -x UCX_A=1 "$(command -v bench)" 5`},
		{Script: "bench"},
		{Script: "[ -n x ] && bench 5"},
		{Argv: []string{"UCX_A=1", "mpirun", "bench", "5"}},
	} {
		original, err := Prepare(t.Context(), command, options)
		if err != nil {
			t.Fatal(err)
		}
		varied, err := Prepare(t.Context(), original.Vary(variation), options)
		if err != nil {
			t.Fatal(err)
		}
		run, err := varied.Launch(t.Context(), 1)
		if want := "A=it's $new B=none args=-i a b\n"; err != nil || string(run.Raw) != want || varied.Stated()["UCX_A"] != "it's $new" {
			t.Errorf("%v became %s, which gives %q, %v", command, run.Stated.Info["command"], run.Raw, err)
		}
	}
}

func TestTheConfigurationIsOneTextWithoutSecrets(t *testing.T) {
	options := fakeStack(t)
	prepare := func(script string) *Benchmark {
		b, err := Prepare(t.Context(), Command{Script: script}, options)
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	first := prepare("mpirun -x UCX_A=7 bench")
	const want = "UCX_LOG_BUFFER=1K\nUCX_A=7\nUCX_URL=https://[redacted]@host/\nUCX_NOTE=[redacted]\nmca:btl:sm:param:btl_sm_eager_limit:value:4096\n"
	if len(first.Attachments) != 1 || string(first.Attachments[0]) != want || first.Metadata.Info["configuration"] != model.AttachmentID([]byte(want)) {
		t.Fatalf("the attachments are %q", first.Attachments)
	}
	options.Protocols = true
	second := prepare("UCX_A=7 mpirun bench")
	run, err := second.Launch(t.Context(), 1)
	if err != nil || len(second.Attachments) != 2 || string(second.Attachments[0]) != want || !strings.HasPrefix(string(second.Attachments[1]), "[1.0]") || strings.Contains(string(run.Raw), "eager") {
		t.Errorf("with the protocols, the attachments are %q and a launch prints %q (%v)", second.Attachments, run.Raw, err)
	}
}

func TestALaunchersOwnSettingsAreVariedOnItsLine(t *testing.T) {
	const policy = "OMPI_MCA_hwloc_base_binding_policy"
	variation := Variation{Settings: map[string]*string{"--bind-to": new("core"), "--map-by": nil, policy: new("numa"), "UCX_A": new("1")}}
	const want = "/usr/bin/env " + policy + "=numa mpirun --bind-to core -np 2 /usr/bin/env UCX_A=1 bench --map-by 5"
	for _, line := range []string{
		"mpirun -np 2 bench --map-by 5",
		"mpirun --bind-to none -np 2 --map-by=node --mca hwloc_base_binding_policy none bench --map-by 5",
		"mpirun -bind-to none -map-by node -np 2 -gmca hwloc_base_binding_policy none bench --map-by 5",
	} {
		b, err := Prepare(t.Context(), Command{Script: line}, fakeStack(t))
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(strings.Fields(b.Vary(variation).Argv[2]), " "); got != want || strings.Contains(line, "node") != (b.Stated()["--map-by"] == "node") {
			t.Errorf("%s, which states %v, became %s", line, b.Stated(), got)
		}
	}
}

// The lines are UCC 1.8.0's.
func TestOnlyTheScoreMapIsKeptOfUCCsDebugLog(t *testing.T) {
	const scores = `[1798233663.464949] [vm:27841:0]        ucc_team.c:471  UCC  INFO  ===== COLL_SCORE_MAP (team_id 32768, size 2) =====
[1798233663.464994] [vm:27841:0] ucc_coll_score_map.c:225  UCC  INFO  Allreduce:
[1798233663.464994] [vm:27841:0] ucc_coll_score_map.c:225  UCC  INFO  	Host: {0..4095}:TL_UCP:10=ucc_tl_ucp_allreduce_knomial_init {4K..inf}:TL_UCP:10=ucc_tl_ucp_allreduce_sra_knomial_init
`
	const other = "[1798233663.415195] [vm:27846:0]   ucc_component.c:56   UCC  DEBUG failed to load UCC component library\n"
	if got := string(choiceLines(other + scores + "4 1658.02\n")); got != scores {
		t.Errorf("kept:\n%s", got)
	}
}

func TestEveryLaunchOfALineGetsTheSettings(t *testing.T) {
	options := fakeStack(t)
	original, err := Prepare(t.Context(), Command{Script: "mpirun bench 1; echo and; mpirun -x UCX_A=1 bench 2 && mpirun bench 3"}, options)
	if err != nil {
		t.Fatal(err)
	}
	varied, err := Prepare(t.Context(), original.Vary(Variation{Settings: map[string]*string{"UCX_A": new("7"), "UCX_B": nil}}), options)
	if err != nil {
		t.Fatal(err)
	}
	if run, err := varied.Launch(t.Context(), 1); err != nil || string(run.Raw) != "A=7 B=none args=1\nand\nA=7 B=none args=2\nA=7 B=none args=3\n" {
		t.Errorf("%q, %v", run.Raw, err)
	}
}
