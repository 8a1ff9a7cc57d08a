package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

const sixteen = "bisect --work work --each v=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15 -- version {v}"

func TestBisectingAList(t *testing.T) {
	for name, c := range map[string]struct {
		script, variable string
		suspects, later  string
	}{
		"one step":            {script: `[ $1 -ge 11 ] && exec bench 1.3`, suspects: "11"},
		"at the first":        {script: `[ $1 -ge 1 ] && exec bench 1.3`, suspects: "1"},
		"at the last":         {script: `[ $1 -ge 15 ] && exec bench 1.3`, suspects: "15"},
		"none":                {},
		"none, in drift":      {variable: "DRIFT=1.01"},
		"drift":               {script: `[ $1 -ge 6 ] && exec bench 1.3`, variable: "DRIFT=1.02", suspects: "6"},
		"two in one band":     {script: `[ $1 -ge 12 ] && exec bench 3; [ $1 -ge 3 ] && exec bench 1.2`, suspects: "3", later: "12"},
		"two in two bands":    {script: `[ $1 -ge 9 ] && exec bench 1.2 3; [ $1 -ge 2 ] && exec bench 1.2`, suspects: "2", later: "9"},
		"a step after creep":  {script: `[ $1 -ge 12 ] && exec bench 3; exec bench 1.$((100 + 20 * $1))`, suspects: "12"},
		"broken before it":    {script: `case $1 in 7) exit 127;; 8) exit 139;; esac; [ $1 -ge 9 ] && exec bench 2`, suspects: "7 8 9"},
		"broken elsewhere":    {script: `case $1 in 7|8) exit 0;; esac; [ $1 -ge 13 ] && exec bench 2`, suspects: "13"},
		"a hiccup, at a turn": {script: `[ $1 -ge 13 ] && exec bench 2; case $1 in 7|8) mkdir once 2>/dev/null && exec bench 2;; esac`, suspects: "13"},
	} {
		t.Run(name, func(t *testing.T) {
			j := newExperiment(t, nil)
			if c.variable != "" {
				j = j.with(c.variable)
			}
			j.write("bin/version", []byte("#!/bin/sh\n"+c.script+"\nexec bench 1\n"))
			found := result[model.Bisection](j, min(len(c.suspects), 1), sixteen)
			var later []string
			for _, other := range found.Later {
				later = append(later, other.Suspects...)
			}
			if strings.Join(found.Suspects, " ") != c.suspects || strings.Join(later, " ") != c.later {
				t.Errorf("suspects %q, and later %q", found.Suspects, later)
			}
		})
	}
}

func TestBisectingValuesThatSetAParam(t *testing.T) {
	j := newExperiment(t, nil)
	j.write("bin/mpirun", []byte("#!/bin/sh\n[ $1 = -np ] || exit 0; [ $2 -ge 16 ] && exec bench 2; exec bench 1\n"))
	for _, flags := range []string{"", "--ignore param.ranks"} {
		if found := result[model.Bisection](j, 1, "bisect --work work --report found.csv "+flags+" --each np=2,4,8,16,32,64 -- mpirun -np {np} bench"); !slices.Equal(found.Suspects, []string{"16"}) {
			t.Errorf("with %q, the suspects are %q", flags, found.Suspects)
		}
		j.read("found.csv").says("begins at 16, after 8")
	}
}

func TestCreepGetsNoCulprit(t *testing.T) {
	j := newExperiment(t, nil)
	j.write("bin/version", []byte("#!/bin/sh\nexec bench 1.$((100 + 25 * $1))\n"))
	if found := result[model.Bisection](j, 3, sixteen); found.Confirmed || len(found.Suspects) != 15 || found.Launches > 250 {
		t.Errorf("%+v after %d launches", found.Slowdown, found.Launches)
	}
}

func TestABisectionResumesWhereItWasInterrupted(t *testing.T) {
	j := newExperiment(t, nil)
	j.write("bin/version", []byte("#!/bin/sh\n[ $1 -ge 5 ] && exec bench 2\nexec bench 1\n"))
	j.exits(3, strings.Replace(sixteen, "--work", "--budget 1ns --work", 1)).says("cut short")
	j.interrupt(15, 3, strings.Fields(sixteen)...).says("not confirmed", "Run the same command again")
	found := result[model.Bisection](j, 1, sixteen)
	// Only the launch that was stopped is lost.
	if !slices.Equal(found.Suspects, []string{"5"}) || found.LastGood != "4" || found.Launches != j.launched()-1 {
		t.Errorf("%q after %d launches, of %d made", found.Suspects, found.Launches, j.launched())
	}
	if left, _ := os.ReadDir(j.dir + "/work"); len(left) > 0 {
		t.Errorf("a finished search left %v", left)
	}
}

// repository makes a history in the folder repo, from a script in which `commit NAME` also tags.
func repository(j job, script string) job {
	testenv.Program(j.t, "git")
	j = j.with("GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.org", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.org")
	j.shell(0, `set -e; git init -q -b main repo; cd repo
		commit() { touch "$1.txt"; git add -A; git commit -qm "$1"; git tag "$1"; }
		merge() { git checkout -q main; git merge -q --no-ff -m "$2" "$1"; git tag "$2"; }
		`+script)
	j.dir += "/repo"
	return j
}

func subjects(b model.Bisection, commits ...string) string {
	names := make([]string, len(commits))
	for i, commit := range commits {
		names[i] = b.Subjects[commit]
	}
	return strings.Join(names, " ")
}

func TestBisectingAGitHistory(t *testing.T) {
	const build = `echo {commit} >>"$COUNT.builds"; [ ! -e broken ] && if [ -e left ] && [ -e right ]; then echo 2; else echo 1; fi >factor`
	for name, c := range map[string]struct{ script, suspects, merge string }{
		"on a merged branch": {
			`touch left; commit good; commit a; git checkout -qb side; commit s1; touch right; commit s2; commit s3
			git checkout -q main; commit b; merge side joined; commit c`, "s2", "joined",
		},
		"only in the merge": {
			`commit good; git checkout -qb side; touch right; commit s1; commit s2
			git checkout -q main; touch left; commit a; merge side joined; commit b`, "joined", "",
		},
		"behind a commit that does not build": {
			`touch left; commit good; commit a; touch broken; commit b; rm broken; touch right; commit c; commit d`, "b c", "",
		},
		"with good on a release branch": {
			`touch left; commit a; git checkout -qb release; commit good; git checkout -q main; commit b; touch right; commit c; commit d`, "c", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			outside := newExperiment(t, nil)
			j := repository(outside, c.script+"\necho unsaved >>a.txt")
			const state = `cd repo; find . -type f ! -name result.json -exec cksum {} + | sort`
			before := outside.shell(0, state).text
			search := func() model.Bisection {
				// Hooks run with these set.
				return result[model.Bisection](j.with("GIT_DIR="+j.dir+"/.git", "GIT_WORK_TREE="+j.dir), 1, "bisect --work ../work --good good --bad main --build", build, "--", "bench $(cat factor)")
			}
			if found := search(); subjects(found, found.Suspects...) != c.suspects || subjects(found, found.Merge) != c.merge {
				t.Errorf("%q, merged by %q", subjects(found, found.Suspects...), subjects(found, found.Merge))
			}
			search()
			builds := strings.Fields(outside.read("count.builds").text)
			again := len(builds) - len(slices.Compact(slices.Sorted(slices.Values(builds))))
			if again != strings.Count(c.script, "touch broken") {
				t.Errorf("%d commits were built again", again)
			}
			if after := outside.shell(0, state).text; after != before {
				t.Errorf("the checkout was\n%s\nand is\n%s", before, after)
			}
		})
	}
}

// The submodule's address does not exist, as on a node without a network.
func TestBisectingFindsTheCommitThatMovedASubmodule(t *testing.T) {
	outside := newExperiment(t, nil)
	j := repository(outside, `git init -q ../lib; (cd ../lib; git init -q ../inner; (cd ../inner; commit i); git -c protocol.file.allow=always submodule -q add ../inner inner; echo 1 >factor; commit fast; echo 2 >factor; commit slow)
		git -c protocol.file.allow=always submodule -q add --name named ../lib third/lib; git -c protocol.file.allow=always submodule -q update --init --recursive
		git -C third/lib checkout -q fast; commit good; commit a; git -C third/lib checkout -q slow; commit b; commit c; rm -rf ../lib ../inner`)
	const state = `cd repo; find . -type f ! -name result.json -exec cksum {} + | sort`
	before := outside.shell(0, state).text
	found := result[model.Bisection](j, 1, "bisect --work ../work --good good --build", "git submodule update --init --recursive && test -e third/lib/inner/i.txt", "--", "bench $(cat third/lib/factor)")
	if subjects(found, found.Suspects...) != "b" || outside.shell(0, state).text != before {
		t.Errorf("the suspects are %q, or the checkout changed", subjects(found, found.Suspects...))
	}
}

func TestPlainGitBisectSkipsWhatCannotBeMeasured(t *testing.T) {
	outside := newExperiment(t, nil)
	j := repository(outside, `runs() { printf '#!/bin/sh\n%s\n' "$1" >go; chmod +x go; }
		runs 'bench 1'; commit good; commit a; commit b; rm go; commit c; commit d; runs 'bench 1'; commit e; runs 'bench 2'; commit slow; commit f
		git bisect start main good`)
	j.finish(0, j.command("git", "bisect", "run", testenv.Binary(t), "run", "--git-bisect", "--base", "bench 1", "--head", "./go"))
	j.finish(0, j.command("git", "log", "-1", "--format=blamed %s", "refs/bisect/bad")).says("blamed slow")
}

func TestRealLaunchesFindTheSlowCommit(t *testing.T) {
	source, _ := filepath.Abs("testdata/pingpong.py")
	mpirun := strings.Join(testenv.MPI(t), " ")
	j := repository(newJob(t, nil), fmt.Sprintf(`cp '%s' pingpong.py; echo 0.005 >work; commit good; commit a; echo 0.05 >work; commit slow; commit b`, source))
	found := result[model.Bisection](j, 1, "bisect --threshold 200 --work ../work --good good --build", "/usr/bin/python3 -m py_compile pingpong.py", "--", "PINGPONG_WORK=$(cat work) "+mpirun+" pingpong.py")
	if subjects(found, found.Suspects...) != "slow" || subjects(found, found.LastGood) != "a" {
		t.Errorf("%+v, %v", found.Slowdown, found.Subjects)
	}
}
