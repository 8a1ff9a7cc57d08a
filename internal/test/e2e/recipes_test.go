package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"benchline/internal/test/testenv"
)

// recipes returns the code blocks of docs/ci.md that hold the text.
func recipes(t *testing.T, text string) (found []string) {
	t.Helper()
	for _, block := range codeBlock.FindAllStringSubmatch(readPage(t, "docs/ci.md"), -1) {
		if strings.Contains(block[2], text) {
			found = append(found, block[2])
		}
	}
	if len(found) == 0 {
		t.Fatalf("no recipe holds %q", text)
	}
	return found
}

func TestTheWorkflowsPassActionlint(t *testing.T) {
	actionlint, j := testenv.Program(t, "actionlint"), newJob(t, nil)
	// In a repository, actionlint holds the recipes to the action's inputs.
	j.write(".git/HEAD", nil)
	j.write(".github/actions/benchline/action.yml", []byte(readPage(t, actionFolder+"/action.yml")))
	for i, workflow := range recipes(t, "runs-on:") {
		name := fmt.Sprintf(".github/workflows/%d.yml", i)
		j.write(name, []byte(workflow))
		j.finish(0, j.command(actionlint, name))
	}
}

func TestEveryFlagOfAPipelineExists(t *testing.T) {
	j, flag := newJob(t, nil), regexp.MustCompile(` --[a-z-]+`)
	checked := 0
	var visit func(node *yaml.Node)
	visit = func(node *yaml.Node) {
		if _, line, found := strings.Cut(node.Value, "benchline "); found {
			line, _, _ = strings.Cut(line, " -- ")
			help := j.exits(0, strings.Fields(line)[0]+" --help")
			for _, name := range flag.FindAllString(line, -1) {
				help.says(name + " ")
				checked++
			}
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	for _, pipeline := range append(recipes(t, "runs-on:"), recipes(t, "stages:")...) {
		var root yaml.Node
		pipeline = strings.NewReplacer("run-flags:", "run-flags: benchline run", "check-flags:", "check-flags: benchline check").Replace(pipeline)
		if err := yaml.Unmarshal([]byte(pipeline), &root); err != nil {
			t.Fatal(err)
		}
		visit(&root)
	}
	if checked < 10 {
		t.Errorf("only %d flags were found", checked)
	}
}

func TestTheCurlRecipeGates(t *testing.T) {
	testenv.Program(t, "curl")
	testenv.Program(t, "jq")
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.launches("old", 1, 1)
	j.launches("results", 2, 1)
	recipe := recipes(t, "curl")[0]
	j.shell(1, recipe)
	j.exits(0, "upload --system hb120 --stack ucx=1.8.0 old")
	j.shell(0, recipe)
	j.with("BENCHLINE_TOKEN=wrong").shell(2, recipe)
}

func TestTheSlurmRecipeSpoolsAJob(t *testing.T) {
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.write("output", testenv.OSULatency(1, 1))
	j.write("bin/module", []byte("#!/bin/sh\n"))
	j.write("bin/srun", []byte("#!/bin/sh\ncat output\n"))
	j.write("bin/ucx_info", []byte("#!/bin/sh\necho '# Library version: 1.8.1'\n"))
	here := strings.NewReplacer("$HOME", ".")
	j.with("SLURM_JOB_ID=42", "SLURM_JOB_NUM_NODES=2").shell(0, here.Replace(recipes(t, "#SBATCH")[0])).says("ranks=2, nodes=2")
	j.shell(3, here.Replace(recipes(t, "upload --remove")[0])).says("30 uploaded", "New in head")
}

func TestThePingpongRecipeJudgesAnImage(t *testing.T) {
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.write("rules.yaml", []byte(recipes(t, "floors:")[0]))
	j.write("bin/ssh", []byte("#!/bin/sh\n"))
	for _, transport := range []string{"rc", "uc", "ud"} {
		j.write("bin/ibv_"+transport+"_pingpong", []byte("#!/bin/sh\necho '8192000 bytes in 0.01 seconds = 6553.60 Mbit/sec'\necho \"1000 iters in 0.01 seconds = $USEC usec/iter\"\n"))
	}
	recipe := strings.NewReplacer("sleep 5", "", "--pause 1s", "", "-n 10", "-n 4").Replace(recipes(t, "ssh -n")[0])
	j.with("IMAGE=1.0", "SERVER=vm-a", "USEC=10.00").shell(3, recipe).says("Inconclusive: no floor is missed, but there is no base")
	j.with("IMAGE=1.1", "SERVER=vm-b", "USEC=10.00").shell(0, recipe).says("no slowdown found in 3 series")
	j.with("IMAGE=1.2", "SERVER=vm-c", "USEC=30.00").shell(1, recipe).says("must stay under 20 µs")
}
