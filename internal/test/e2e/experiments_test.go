package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

// benchScript prints osu_latency with 1% of noise, seeded by the count of launches.
// Its arguments slow the small and the large sizes, and $DRIFT slows each launch against the last.
// Launch number $HANG waits to be interrupted.
const benchScript = `#!/bin/sh
echo >>"$COUNT"; n=$(wc -l <"$COUNT")
[ "$n" != "$HANG" ] || { touch "$COUNT.hangs"; sleep 60; }
exec awk -v n="$n" -v small="$1" -v large="${2:-1}" -v drift="${DRIFT:-1}" -v noise="${NOISE:-0.035}" 'BEGIN {
	srand(n); print "# OSU MPI Latency Test v7.4\n# Size       Avg Latency(us)"
	for (s = 1; s <= 2048; s *= 2) printf "%d %.2f\n", s, 100 * (s < 64 ? small : large) * drift ^ n * exp(noise * (rand() - 0.5))
}'
`

// newExperiment is a job with that script on its path as bench.
func newExperiment(t *testing.T, server *testenv.Server) job {
	j := newJob(t, server)
	j.write("bin/bench", []byte(benchScript))
	// The machine's own MPI has no part in these, and asking it for its version takes most of the time.
	for _, tool := range []string{"mpirun", "ucx_info", "fi_info"} {
		j.write("bin/"+tool, []byte("#!/bin/sh\n"))
	}
	return j.with("PATH="+j.dir+"/bin:"+os.Getenv("PATH"), "COUNT="+j.dir+"/count", "LC_ALL=C")
}

func (j job) launched() int { return len(j.read("count").text) }

// result runs benchline with JSON output, and decodes it.
func result[T any](j job, status int, line string, more ...string) (decoded T) {
	j.t.Helper()
	verb, rest, _ := strings.Cut(line, " ")
	j.exits(status, verb+" --report result.json "+rest, more...)
	if err := json.Unmarshal([]byte(j.read("result.json").text), &decoded); err != nil {
		j.t.Fatal(err)
	}
	return decoded
}

// interrupt sends Ctrl-C during the given launch.
func (j job) interrupt(launch, status int, args ...string) printed {
	j.t.Helper()
	var output strings.Builder
	command := j.with(fmt.Sprint("HANG=", launch)).command(testenv.Binary(j.t), args...)
	command.Stdout, command.Stderr = &output, &output
	if err := command.Start(); err != nil {
		j.t.Fatal(err)
	}
	testenv.Eventually(j.t, "the launch starts", func() bool { return os.Remove(j.dir+"/count.hangs") == nil })
	if err := command.Process.Signal(os.Interrupt); err != nil {
		j.t.Fatal(err)
	}
	if err := command.Wait(); command.ProcessState.ExitCode() != status {
		j.t.Fatalf("%v, want exit status %d\n%s", err, status, &output)
	}
	return printed{j.t, output.String()}
}

func TestUntilSureStopsWhenItKnowsAndSaysWhenItCannot(t *testing.T) {
	j := newExperiment(t, nil)
	j.exits(1, "run --until-sure", "--base", "bench 1", "--head", "bench 2").says("round 3, sensitivity", "from 1 B to 32 B")
	if j.launched() > 12 {
		t.Errorf("a twofold slowdown took %d launches", j.launched())
	}
	j.exits(0, "run --until-sure", "--base", "bench 1", "--head", "bench 1")
	// These would take about 100 and 10,000 launches, either side of the most that --max-launches allows.
	for noise, advice := range map[string]string{"NOISE=0.3": "Give --max-launches", "NOISE=3": "Give --require-sensitivity"} {
		j.with(noise).exits(3, "run --until-sure --alpha 1e-6 --max-launches 6", "--base", "bench 1", "--head", "bench 1").
			says("The budget is probably too small", advice, "The budget ended after 6 rounds")
	}
	j.exits(3, "run --until-sure --budget 500ms", "--base", "bench 1", "--head", "sleep 600").says("The budget ended")
	j.exits(2, "run --until-sure --require-sensitivity 2", "--base", "bench 1", "--head", "bench 1").says("below the threshold")
}

func TestAnInterruptedExperimentReportsAndKeepsItsLaunches(t *testing.T) {
	j := newExperiment(t, nil)
	j.with("NOISE=1").interrupt(12, 3, "run", "--until-sure", "--alpha=1e-6", "--base", "bench 1", "--head", "bench 1").says("Inconclusive", "Interrupted after 5 rounds")
	if kept, _ := filepath.Glob(j.dir + "/benchline-spool/*/*/*.txt"); len(kept) != 11 {
		t.Errorf("%d launches were kept", len(kept))
	}
}

func TestGitBisectStatusesNeverCallDoubtBad(t *testing.T) {
	j := newExperiment(t, nil)
	for _, c := range []struct {
		status            int
		flags, base, head string
	}{
		{0, "", "bench 1", "bench 1"},
		{1, "", "bench 1", "bench 2"},
		{125, "-n 1", "bench 1", "bench 2"},
		{125, "", "bench 1", "./not-built"},
		{125, "", "bench 1", "echo garbage"},
		{125, "", "bench 1", "bench 1; exit 139"},
		{128, "", "./not-built", "bench 1"},
		{128, "", "false", "bench 1"},
		{128, "--misspelt", "bench 1", "bench 1"},
	} {
		j.exits(c.status, "run "+c.flags+" --git-bisect", "--base", c.base, "--head", c.head)
	}
}

func TestOneCommandFillsAMatrixHereAndOnTheServer(t *testing.T) {
	j := newExperiment(t, testenv.Serve(t, "--data", t.TempDir()))
	j.write("bin/stack", []byte("#!/bin/sh\n[ $1 = 1.16.0 ] && exec bench 2; exec bench 1\n"))
	matrix := result[model.Matrix](j, 1, "run -n 5 --report cells.csv --report cells.xml --branch main --each ucx=1.15.0,1.16.0 --each ompi=4.1.6,5.0.3 -- stack {ucx} {ompi}")
	if len(matrix.Cells) != 4 || len(matrix.Attributions) != 1 || matrix.Attributions[0].Follows != "stack.ucx" || j.launched() != 20 {
		t.Errorf("after %d launches: %+v", j.launched(), matrix)
	}
	j.read("cells.csv").says("stack.ucx,1.16.0,stack.openmpi,5.0.3,regression,", "stack.ucx,1.15.0,stack.openmpi,5.0.3,pass,no slowdown found; ")
	j.read("cells.xml").says(`tests="4" failures="3"`, `name="UCX 1.16.0, Open MPI 4.1.6"`)
	j.exits(1, "check --base ucx=1.15.0,openmpi=5.0.3 --head ucx=1.16.0,openmpi=5.0.3").says("from 1 B to 32 B", "(5 launches)")
}

func TestSettingsAreSweptRankedAndSpooled(t *testing.T) {
	j := newExperiment(t, nil)
	j.write("bin/tuned", []byte("#!/bin/sh\ncase $UCX_TLS in self,sm) exec bench 1 1;; tcp) exec bench 3 3;; esac; exit 127\n"))
	ranking := result[model.Ranking](j, 2, `run -n 4 --spool kept --each UCX_TLS=tcp,self\,sm,none -- tuned`)
	if best := ranking.Series[0].Bands[0].Best; len(best) != 1 || best[0] != "self,sm" {
		t.Errorf("best: %q", best)
	}
	j.exits(0, "rank --skip-unparsed --by label.UCX_TLS kept").says("self,sm")
	j.write("bin/mpirun", []byte("#!/bin/sh\n[ $1 = -np ] && exec bench $2 $2\n"))
	j.exits(0, "run -n 4 --spool ranks --each np=2,4 -- mpirun -np {np} bench").says("2 is", "then 4")
	for line, complaint := range map[string]string{
		"--each size=1,2 -- bench 1":                  "has no {size}",
		"--each f=1,1 -- bench {f}":                   "twice",
		"--each f -- bench {f}":                       "lists no values",
		"--stack ucx=1 --each ucx=1,2 -- bench {ucx}": "keep one",
	} {
		j.exits(2, "run "+line).says(complaint)
	}
}

func TestRunPairsItsSidesAcrossAnIgnoredKey(t *testing.T) {
	j := newExperiment(t, nil)
	j.write("bin/wide", []byte("#!/bin/sh\nbench 2 | sed 's/^# Size/# Datatype: MPI_INT.\\n&/'\n"))
	j.write("bin/narrow", []byte("#!/bin/sh\nbench 1 | sed 's/^# Size/# Datatype: MPI_CHAR.\\n&/'\n"))
	apart := result[model.Comparison](j, 3, "run -n 5 --base narrow --head wide")
	if advice := strings.Join(apart.Notes, " "); !strings.Contains(advice, "--ignore param.datatype") {
		t.Errorf("the notes are %q", advice)
	}
	paired := result[model.Comparison](j, 1, "run -n 5 --base narrow --head wide --ignore param.datatype")
	if len(paired.Series) != 1 || paired.Series[0].Bands[0].To != 32 {
		t.Errorf("the series are %+v", paired.Series)
	}
}

func TestParseAndCompareHaveTheFlagThatTheirWarningsAdvise(t *testing.T) {
	j := newJob(t, nil)
	text := "# UCT version=1.15.0 revision abc\n# UCT version=1.16.0 revision def\n" + string(testenv.OSULatency(1, 1))
	j.write("mixed.txt", []byte(text))
	j.exits(0, "parse mixed.txt").says("--stack ucx=VERSION")
	if output := j.exits(0, "parse --stack ucx=1.16.0 mixed.txt"); !strings.Contains(output.text, "1.16.0") || strings.Contains(output.text, "--stack") {
		t.Errorf("the advice did not help: %s", output.text)
	}
	j.write("other.txt", testenv.OSULatency(2, 1))
	j.exits(3, "compare --stack ucx=1.16.0 mixed.txt other.txt").says("1.16.0")
}
