package e2e

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"benchline/internal/test/testenv"
)

func TestCompareGivesEachVerdictItsStatusAndWritesEachReport(t *testing.T) {
	j := newJob(t, nil)
	j.launches("before", 1, 1)
	j.launches("same", 2, 1)
	j.launches("after", 3, 1.5)
	j.write("after/.DS_Store", []byte("\x00\x00\x00\x01Bud1"))
	j.write("after/README", []byte("Runs of Tuesday"))
	j.write("summary", []byte("An earlier report\n"))
	j.write("rules.yaml", []byte("floors: [{benchmark: osu_latency, size: 8, at_most: 1 us}]"))

	j.exits(0, "compare before same").says("Pass: ")
	j.with("GITHUB_STEP_SUMMARY=summary").exits(1, "compare --report r.html --report r.xml before after").says("slower  from 256 B to 4 KiB", "skipped, as not benchmark output: after/README")
	j.read("summary").says("An earlier report\n### Regression: osu_latency got slower.")
	j.read("r.html").says("<svg")
	j.read("r.xml").says("<failure")
	j.exits(0, "compare --threshold 80% before after")
	j.exits(0, "compare after before").says("swap them")
	j.exits(1, "compare --rules rules.yaml before same").says("at 8 B; must stay under 1 µs")
	j.exits(3, "compare --threshold 0.1 --require-sensitivity 0.2 before same").says("is required")
	j.exits(3, "compare before/0.txt after/0.txt").says("Looks slower, not confirmed")
	j.exits(3, "compare --expect benchmark=osu_latency,osu_bw before same").says("Missing from head\n  osu_bw")
}

func TestCompareCountsNoLaunchTwiceAndOverwritesNone(t *testing.T) {
	j := newJob(t, nil)
	j.launches("a", 1, 1)
	j.launches("b", 2, 1)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte(j.read("b/0.txt").text))
	if err = errors.Join(err, packer.Close(), os.Symlink("a", filepath.Join(j.dir, "latest"))); err != nil {
		t.Fatal(err)
	}
	j.write("b/0.txt.gz", packed.Bytes())
	j.exits(0, "compare --report b/r.html a b").says("b (6 launches)")
	j.write("b/1.txt.gz", packed.Bytes())
	j.exits(0, "compare a b").says("b (7 launches)", "1 of head's 7 files repeat")
	j.exits(2, "compare a latest").says("in both base and head")
	j.exits(2, "compare --report b/0.txt a/0.txt b/0.txt").says("would replace")
	j.exits(2, "compare --report latest/r.csv a b").says("write it outside that folder")
}

func TestCompareTakesPluginsAndHints(t *testing.T) {
	j := newJob(t, nil)
	j.write("a.txt", []byte("my tool: 1\n"))
	j.write("b.txt", []byte("my tool: 2\n"))
	j.write("mine.wasm", testenv.Plugin("mine", "1", "my tool", "table\tmy_bench\nmetric\ttime\tus\tlower\npoint\ttime\t8\t1.5\n"))
	j.exits(2, "compare a.txt b.txt").says("base: a.txt: no parser knows")
	j.exits(3, "compare --plugin mine.wasm --param ranks=64 --format csv a.txt b.txt").says("my_bench,ranks=64,")
}

func TestEachUsualMistakeExitsTwoWithItsCauseAndCure(t *testing.T) {
	server := testenv.Serve(t, "--data", t.TempDir())
	gone := httptest.NewServer(nil)
	gone.Close()
	j := newJob(t, server)
	j.launches("good", 1, 1)
	j.launches("mixed", 2, 1)
	j.write("mixed/build.log", []byte("make: nothing to be done\n"))
	j.write("nothing/.keep", nil)
	j.write("empty.txt", nil)
	j.write("rules.yaml", []byte("treshold: 5"))
	for line, want := range map[string]string{
		"compare good nothing":                  "head: the folder nothing is empty",
		"compare empty.txt good":                "base: empty.txt: it is empty",
		"compare good mixed":                    "--skip-unparsed",
		"compare good ./good":                   "in both base and head",
		"compare good/0.txt good/1.txt mixed":   "a folder of its own",
		"compare ucx=1.8.0 ucx=1.8.1":           "use `benchline check",
		"compare --format xml good mixed":       "junit",
		"compare --report out/r.md good mixed":  "no folder out",
		"compare --alpha 5 good mixed":          "such as 0.01",
		"compare --rules rules.yaml good mixed": "rules.yaml: ",
		"upload empty.txt":                      "--exit-code",
		"upload mixed/build.log":                "stored but not understood",
		"upload --stack 1.8.1 good":             "--stack ucx=1.18.1",
		"check":                                 "give --head",
		"check --head 1.8.1":                    "write key=value",
		"check --head ucx=1 --expect llvm":      "label.llvm=11,12,13",
		"check --head ucx=1 --head branch=fix":  "as in branch=fix,ucx=1",
		"run list":                              "`benchline runs list`",
		"restore site.tar.gz":                   "site.tar.gz: no such file; check the path",
		"restore good":                          "good is a folder",
		"run -n 2":                              "put the command after --",
		"run --base true":                       "give both",
		"run -- mpirum -np 2 osu_bw":            "load its module",
		"run --base true --head true":           "printed nothing",
		"run --base ./osu_bw.x --head ./osu.x":  "check the command",
	} {
		j.exits(2, line).says(want)
	}
	j.with("BENCHLINE_TOKEN=not-the-right-token").exits(2, "upload good").says("refused the token in BENCHLINE_TOKEN")
	j.with("BENCHLINE_TOKEN=").exits(2, "check --head ucx=1").says("set BENCHLINE_TOKEN")
	j.with("BENCHLINE_URL=").exits(2, "upload good").says("set BENCHLINE_URL")
	j.exits(2, "check --retry-for 0 --head ucx=1 --url", gone.URL).says("benchline serve")
	j.exits(2, "check --head ucx=1 --url", server.URL+"/findings").says("--url or BENCHLINE_URL")

	j.exits(0, "tokens list")
	j.exits(0, "upload --dry-run --stack ucx= good").says("stack.ucx is empty")
	j.exits(0, "upload --stack ucx=1.8.0 good").says("6 uploaded")
	j.exits(0, "upload --stack openucx=1.8.0 good").says("0 uploaded, 6 already stored")
	j.exits(3, "check --base ucx=1.8.0 --head ucx=1.8.9").says("No run matches head", "1.8.0")
	j.exits(3, "check --head ucx=1.8.0 --system default --benchmark osu_lat").says("No benchmark is called osu_lat; there are: osu_latency.")
	j.exits(2, "upload --stack ucx=1.8.1 mixed").says("6 uploaded")
	j.exits(0, "check --base ucx=1.8.1 --head ucx=1.8.0").says("Head has an older UCX")
}

// push is a job for one commit of a GitLab merge request.
func (j job) push(commit, id string) job {
	return j.with("GITLAB_CI=true", "CI_MERGE_REQUEST_IID=7", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=fix", "CI_COMMIT_SHA="+commit, "CI_JOB_ID="+id)
}

func TestEachPushIsJudgedAlone(t *testing.T) {
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.launches("main", 1, 1)
	j.launches("slow", 2, 1.5)
	j.launches("mended", 3, 1)
	j.write("osu_latency", []byte("#!/bin/sh\nkill -KILL $$"))
	j.exits(0, "upload main")

	j.push("aaaaaaa", "1").exits(0, "upload slow")
	j.push("aaaaaaa", "2").exits(1, "check")
	j.push("bbbbbbb", "3").exits(0, "upload mended")
	j.push("bbbbbbb", "4").exits(0, "check").says("commit=bbbbbbb")
	// This push's runners were offline.
	j.push("ccccccc", "5").exits(3, "check --head branch=fix").says("No run matches head")
	j.push("ddddddd", "6").exits(2, "run -- ./osu_latency").says("giving up on osu_latency")
	j.push("ddddddd", "7").exits(1, "check").says("Failing in head\n  osu_latency")
	j.push("eeeeeee", "8").exits(0, "upload --label UCX_TLS=self,tcp mended").says("starts a new osu_latency series", "UCX_TLS=self,tcp")
	j.push("eeeeeee", "9").exits(3, "check").says("UCX_TLS=self,tcp", "new series")
}

func TestAPullRequestIsNeverPassedOnOtherRuns(t *testing.T) {
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.launches("old", 1, 1)
	j.launches("new", 2, 1)
	j.launches("slow", 3, 1.5)
	j.exits(0, "upload --label llvm=11 --stack ucx=1.0 old")
	j.exits(0, "upload --label llvm=11 --stack ucx=1.1 new")

	first, second := j.push("aaaaaaa", "1"), j.push("bbbbbbb", "2")
	first.exits(0, "upload --label llvm=11 --stack ucx=1.1 slow")
	first.exits(1, "check --head ucx=1.1").says("branch=fix,commit=aaaaaaa,ucx=1.1")
	first.exits(1, "check --base ucx=1.0 --head ucx=1.1")
	first.exits(0, "check --base ucx=1.0 --head branch=main,ucx=1.1")
	first.exits(1, "check --head info.pull_request=7")
	first.exits(1, "check --expect llvm=11").says("--expect label.llvm=11")
	second.exits(3, "check --head ucx=1.1").says("add branch=main")
	second.exits(3, "check --head info.pull_request=7").says("No run matches head")
	j.with("GITLAB_CI=true", "CI_COMMIT_BRANCH=fix", "CI_COMMIT_SHA=aaaaaaa").exits(0, "check --head ucx=1.1").says("only the main line", "branch=fix,ucx=1.1")
}

func TestAPullRequestsFilesDoNotJoinTheBaselineUnseen(t *testing.T) {
	j := newJob(t, nil)
	j.launches("runs", 1, 1)
	j.write("index.csv", []byte("file,branch\nruns/0.txt,\nruns/1.txt,main\n"))
	j.push("aaaaaaa", "1").exits(0, "upload --dry-run --manifest index.csv").says("0.txt  branch=fix, commit=aaaaaaa", "1.txt  branch=main\n")
	j.with("GITLAB_CI=true", "CI_COMMIT_BRANCH=main", "CI_COMMIT_SHA=aaaaaaa").exits(0, "upload --dry-run --manifest index.csv --system vm").says("0.txt  system=vm\n")
	j.exits(0, "run -n 1 --spool spool -- cat runs/0.txt")
	j.push("aaaaaaa", "1").exits(0, "upload --dry-run spool").says("join the main line: 1", "--branch fix --commit aaaaaaa")
}

func TestTheGateWaitsForAStraggler(t *testing.T) {
	t.Parallel()
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.launches("old", 1, 1)
	j.launches("new", 2, 1)
	j.write("floor.yaml", []byte("floors: [{benchmark: osu_latency, size: 8, at_most: 1 us}]"))
	j.exits(0, "upload --stack ucx=1.8.0 --label llvm=11 old")
	j.exits(0, "upload --stack ucx=1.8.0 --label llvm=12 old")
	j.exits(0, "upload --stack ucx=1.8.1 --label llvm=11 new")
	j.exits(3, "check --head ucx=1.8.1 --wait 200ms").says("osu_latency (llvm=12)", "Waited 200ms")
	j.exits(0, "check --head ucx=1.8.1 --partial")
	j.exits(0, "check --head ucx=1.8.1 --label llvm=11")
	j.exits(1, "check --head ucx=1.8.1 --partial --rules floor.yaml").says("must stay under 1 µs")
	j.exits(3, "check --head ucx=1.8.1 --partial --expect label.llvm=11,13").says("Missing from head\n  llvm=13")

	gate := j.command(testenv.Binary(t), "check", "--head", "ucx=1.8.1", "--wait", "1m")
	var verdict strings.Builder
	gate.Stdout = &verdict
	progress, _ := gate.StderrPipe()
	if err := gate.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(progress).ReadString('\n')
	printed{t, line}.says("for 1 missing result")
	j.exits(0, "upload --stack ucx=1.8.1 --label llvm=12 new")
	if err := gate.Wait(); err != nil {
		t.Error(err)
	}
	printed{t, verdict.String()}.says("Pass: no slowdown found in 2 series", "ucx=1.8.1 (6 launches")
}

func TestRunsThatTheServerDoesNotTakeAreKeptAndLaterStoredOnce(t *testing.T) {
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.write("output", testenv.OSULatency(1, 1))
	j.with("BENCHLINE_TOKEN=not-the-right-token").exits(2, "run -n 3 cat output").says("refused the token", "runs spooled: 3")
	j.exits(0, "parse benchline-spool").says("osu_latency")
	j.exits(0, "upload benchline-spool").says("3 uploaded")
	j.exits(0, "upload --remove benchline-spool").says("0 uploaded, 3 already stored")
	if left, _ := os.ReadDir(filepath.Join(j.dir, "benchline-spool")); len(left) > 0 {
		t.Errorf("left in the spool: %v", left)
	}
}

func TestEndingTheCollectorEndsItsLaunchAndRecordsNoCrash(t *testing.T) {
	signals := [][]os.Signal{{os.Interrupt, syscall.SIGTERM}, {syscall.SIGHUP, os.Interrupt}}
	if runtime.GOOS == "linux" {
		signals = append(signals, []os.Signal{os.Kill})
	}
	for _, sent := range signals {
		j := newJob(t, nil)
		j.write("bench", []byte("#!/bin/sh\ntrap 'kill $!; touch stopped; exit 1' TERM\nsleep 60 &\ntouch started\nwait\n"))
		exists := func(pattern string) func() bool {
			return func() bool {
				found, _ := filepath.Glob(filepath.Join(j.dir, pattern))
				return len(found) > 0
			}
		}
		collector := j.command(testenv.Binary(t), "run", "./bench")
		if err := collector.Start(); err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, "the launch starts", exists("started"))
		for _, signal := range sent {
			_ = collector.Process.Signal(signal) // The first may have ended it.
		}
		if err := collector.Wait(); err == nil || exists("benchline-spool/*.txt")() {
			t.Errorf("after %v, the collector succeeded or recorded the launch", sent)
		}
		testenv.Eventually(t, "the launch is stopped", exists("stopped"))
	}
}

func TestAManifestGivesEachFileItsOwnVersion(t *testing.T) {
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.launches("runs/old", 1, 1)
	j.launches("runs/new", 2, 1.5)
	table := "file;ucx;started_at\r\n"
	for _, i := range "012345" {
		table += strings.ReplaceAll("old/#.txt;1.9.0;2026-03-01T10:0#:00Z\r\nnew/#.txt;1.10.0;2026-03-02T10:0#:00Z\r\n", "#", string(i))
	}
	j.write("runs/index.csv", []byte(table))
	j.exits(0, "upload --system vm --manifest runs/index.csv").says("12 uploaded")
	j.exits(1, "check --system vm --head ucx=1.10.0").says("ucx=1.9.0 (6 launches)")
}

func TestTwoRealCommandsAreComparedInTurnsWithNoServer(t *testing.T) {
	script, _ := filepath.Abs("testdata/pingpong.py")
	mpirun := strings.Join(testenv.MPI(t), " ") + " '" + script + "'"
	j := newJob(t, nil)
	j.exits(1, "run -n 4 --spool turns", "--base", "PINGPONG_WORK=0.001 "+mpirun, "--head", "PINGPONG_WORK=0.05 "+mpirun).says("head launch 4/4", "× slower  from 8 B to 4 KiB")
	j.exits(1, "compare turns/base turns/head").says("(4 launches)")
}
