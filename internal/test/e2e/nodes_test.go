package e2e

import (
	"fmt"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

// standIn plays osu_latency between two hosts, on this machine. n3 is slow and n5 crashes, if they are asked to.
// It fails if a host is in use already.
const standIn = `#!/bin/sh
mkdir "busy-$1" "busy-$2" || { echo "$1 $2" >> clashes; exit 1; }
trap 'rmdir "busy-$1" "busy-$2"' EXIT
echo "$1 $2" >> pairs
sleep 0.02
case "$FAULTS $1 $2" in
crash*n5*) echo "Segmentation fault"; exit 139;;
*slow*n3*) time=3.4;;
*) time=2.0;;
esac
printf '# OSU MPI Latency Test v7.4\n# Size       Avg Latency(us)\n'
for size in 1 2 4; do echo "$size $time${1#n}"; done
`

func TestASweepRunsRoundsRetestsItsSuspectsAndRaisesAFinding(t *testing.T) {
	server := testenv.Serve(t, "--data", t.TempDir())
	j := newJob(t, server).with("SLURM_JOB_NODELIST=n[1-7]", "SLURM_JOB_NUM_NODES=7")
	j.write("pingpong", []byte(standIn))
	j.write("clashes", nil)
	j.with("SLURM_JOB_ID=1", "FAULTS=crash,slow").exits(1, "sweep --system lab -- ./pingpong {a} {b}").says("n3 is slow; n5 keeps failing", "Testing again, with 4 pairs", "runs uploaded: 25")
	if clashes := j.read("clashes").text; clashes != "" {
		t.Errorf("hosts were used twice at once: %s", clashes)
	}
	for pair := range strings.Lines(strings.SplitAfterN(j.read("pairs").text, "\n", 22)[21]) {
		if strings.Contains(pair, "n3") == strings.Contains(pair, "n5") {
			t.Errorf("the retest %q is not a suspect with a host that passed", pair)
		}
	}
	if list := j.exits(1, "nodes --format slurm --system lab").text; list != "n3,n5\n" {
		t.Errorf("the server's host list is %q", list)
	}
	nodeIs := func(state model.FindingState) func() bool {
		return func() bool {
			found := testenv.JSON[struct{ Findings []model.Finding }](t, server.Want(t, 200, "GET /api/v1/findings?kind=node", nil)).Findings
			for _, f := range found {
				if f.Host == "n3" && f.State == state {
					return true
				}
			}
			return false
		}
	}
	testenv.Eventually(t, "n3 has a finding", nodeIs(model.Open))
	j.with("SLURM_JOB_ID=2").exits(0, "sweep --system lab --rounds 3 -- ./pingpong {a} {b}").says("no slow node or link among 7 nodes")
	testenv.Eventually(t, "n3 has recovered", nodeIs(model.Resolved))
}

func TestASweepSettlesWhatOneRoundCannotTell(t *testing.T) {
	j := newJob(t, nil).with("FAULTS=slow")
	j.write("pingpong", []byte(standIn))
	j.write("hosts", []byte("\ufeff# rack 1\r\nn1 slots=4\r\nn2:4\r\n\r\nn[3-8]\r\nn1\r\n"))
	j.exits(1, "sweep --hostfile hosts --rounds 1 --spool runs -- ./pingpong {a} {b}").says("1 pair is undecided. Testing again", "Faults found: n3 is slow.")
	j.exits(1, "nodes --report map.html --report pairs.csv --report r.xml --report r.md runs").says("n3  osu_latency")
	j.read("map.html").says(`class="suspect"`, "worse depth3")
	j.read("pairs.csv").says(",slow node,")
	j.read("r.xml").says("<failure")
	j.read("r.md").says("### Faults found: n3 is slow.")
	j.exits(0, "nodes --threshold 100 runs")

	j.exits(2, "sweep --hosts n1,n2 -- ./pingpong {a} {b}").says("three hosts or more")
	j.exits(2, "sweep --hosts n1,n2,-x -- ./pingpong {a} {b}").says(`"-x" is not a host's name`)
	j.exits(2, "sweep --hosts n[1-4] -- ./pingpong {a}").says("lacks {a} or {b}")
	j.exits(2, "sweep --hosts n[1-8] --spool failed -- false {a} {b}").says("all 8 launches failed")
	j.exits(2, "sweep --hosts n[1-8] --spool other -- echo {a} {b}").says("the output of n")
}

func TestASweepStartsEachServerBeforeItsClientAndStopsIt(t *testing.T) {
	j := newJob(t, nil)
	// n1's server is slow to listen, and none ends by itself on n2.
	j.write("server", []byte(`#!/bin/sh
[ $1 = n1 ] && sleep 0.5
echo $$ >> servers; touch "$1-$2"
while [ -e "$1-$2" ] || [ $1 = n2 ]; do sleep 0.05; done
`))
	j.write("ibv_rc_pingpong", []byte(`#!/bin/sh
rm "$1-$2" || { echo "Couldn't connect to $1:$2"; exit 1; }
case "$1 $HOST" in *n3*) time=12.00;; *) time=6.00;; esac
echo "8192000 bytes in 0.01 seconds = 10922.67 Mbit/sec"
echo "1000 iters in 0.01 seconds = $time usec/iter"
`))
	j.exits(1, "sweep --hosts n[1-4] --spool runs --server", "./server {a} {port}", "--", "env", "HOST={b}", "./ibv_rc_pingpong", "{a}", "{port}").
		says("Faults found: n3 is slow.", "4 nodes, 6 pairs, 8 launches")
	j.shell(0, `for pid in $(cat servers); do if kill -0 $pid 2>/dev/null; then exit 1; fi; done`)
}

func TestALogOfManyPairsIsOneSeriesHoweverItNamesItsHosts(t *testing.T) {
	j := newJob(t, nil)
	logs := map[string]string{"pairs.csv": "host1,host2,size,latency (us)\n"}
	for a := 1; a <= 6; a++ {
		for b := a + 1; b <= 6; b++ {
			slowdown := 1.0
			if a == 4 || b == 4 {
				slowdown = 2
			}
			table := string(testenv.OSULatency(uint64(10*a+b), slowdown))
			logs["told.log"] += fmt.Sprintf("Running for nodes n%d n%d\n%s", a, b, table)
			logs["mpirun.log"] += fmt.Sprintf("+ mpirun -np 2 --host n%d,n%d ./osu_latency\n%s", a, b, table)
			logs["srun.log"] += fmt.Sprintf("+ srun -N2 -n2 -w n[%d,%d] ./osu_latency\n%s", a, b, table)
			logs["pairs.csv"] += fmt.Sprintf("n%d,n%d,8,%.2f\n", a, b, 2*slowdown+float64(a)/100)
		}
	}
	for name, log := range logs {
		j.write(name, []byte(log))
		args := []string{"--benchmark", "osu_latency", name}
		if name == "told.log" {
			args = append(args, "--from-text", "for nodes {host} {host}")
		}
		j.exits(1, "nodes", args...).says("Faults found: n4 is slow.", "slow with 5 of 5 partners", "6 nodes, 15 pairs, 15 launches")
	}
	j.exits(3, "nodes told.log").says("No launches name exactly two hosts")
}

func TestALaunchThatDiesWithoutATableCountsAgainstItsOwnHosts(t *testing.T) {
	j := newJob(t, nil)
	for _, line := range []string{"Running for nodes n%d n%d\n", "+ mpirun -np 2 --host n%d,n%d ./osu_latency\n"} {
		var log string
		for a := 1; a <= 6; a++ {
			for b := a + 1; b <= 6; b++ {
				if log += fmt.Sprintf(line, a, b); a == 5 || b == 5 {
					log += "mpirun noticed that process rank 1 with PID 0 on node n5 exited on signal 11 (Segmentation fault).\n"
				} else {
					log += string(testenv.OSULatency(uint64(10*a+b), 1))
				}
			}
		}
		j.write("log", []byte(log))
		j.exits(1, "nodes log --from-text", "for nodes {host} {host}").says("Faults found: n5 keeps failing.", "5 of 5 launches failed")
	}
}

func TestAComparisonSaysFirstThatTheSlowdownLiesOnOneHost(t *testing.T) {
	j := newJob(t, nil)
	logs := map[string]string{}
	for i, hosts := range strings.Fields("1,2 3,4 1,4 2,3 2,4 1,3 4,5 4,6 5,6 1,5") {
		for side, slowdown := range map[string]float64{"base": 1, "head": 1 + float64(strings.Count(hosts, "4"))} {
			logs[side] += fmt.Sprintf("+ srun -N2 -n2 -w n[%s] ./osu_latency\n%s", hosts, testenv.OSULatency(uint64(i)+100*uint64(side[0]), slowdown))
		}
	}
	for side, log := range logs {
		j.write(side, []byte(log))
	}
	j.exits(0, "compare base head").says("Pass: the slowdown lies only in the launches on n4; without them, no slowdown found")
}
