package launch

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestOnlyLinesWithoutACommandArePassedOver(t *testing.T) {
	leads := []string{"", "", "", "+ ", "++ ", "$ ", "# ", "> ", "~ ❯ ", "~❯ ", "a% ", "(env) me@n1:~$ ", "[me@n1 x]# ", "n1# ", "me@n1:~$", "n1:~ # ", "n1 $ ", "Running: ", "--- CMD: ", "run ", "##[group]Run ", "#SBATCH ", "[ 42%] ", "make[2]: ", "do ", "$", "%", "n1#", "[n1]$", "sh-4.2$", "n1>"}
	words := []string{
		"mpirun", "/opt/run/bin/mpirun.openmpi", "site-mpirun", "'srun'", "flux", "run", "-np", "2", "./osu_bw", "osu_bw.c", "osu_bw/", "\"ib_send_lat\"", "ibv_rc_pingpong",
		"fi_pingpong", "all_reduce_perf", "IMB-MPI1", "mpi4py.bench", "ssh", "n2", "A=1", "CMD=srun", "UCX_TLS=rc", "-std=gnu11", "-DX=\\\"a\\\"", "==", "export", "unset", "UCX_TLS",
		"$BENCH", "g++", "gcc", "src/runtime/lib_md.o", "install-exec-am", "2>&1", ">/dev/null", "(", ")",
	}
	random, passed := rand.New(rand.NewPCG(7, 0)), 0
	for range 30_000 {
		line := leads[random.IntN(len(leads))]
		for range 1 + random.IntN(4) {
			line += words[random.IntN(len(words))] + []string{" ", " ", " ", "\t", ";", "|"}[random.IntN(6)]
		}
		line = strings.TrimSpace(line)
		if got, want := promptOf(line), prompt.FindStringSubmatch(line); !slices.Equal(got, want) || announcement.MatchString(line) && !mayBeAnnounced(line) {
			t.Fatalf("the lead of %q is missed: got %q, want %q", line, got, want)
		}
		signed := strings.Contains(line, "=") || slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
		if !signed || mayBeCommand([]byte(line)) {
			continue
		}
		passed++
		if l := (&Log{variables: map[string]string{"BENCH": "osu_bw"}}); l.readLine(line, 1, false) {
			t.Fatalf("%q is passed over", line)
		}
	}
	if passed < 300 {
		t.Errorf("only %d lines were passed over", passed)
	}
}

func TestEverySignIsFound(t *testing.T) {
	for _, sign := range signs {
		if end := nextSign([]byte(".."+sign), 0); end != 2+len(sign) {
			t.Errorf("%q ends at %d; no two signs may end in the same two bytes", sign, end)
		}
	}
}
