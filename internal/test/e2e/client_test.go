package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"benchline/internal/test/testenv"
)

// siteWithAFinding has six launches each of two versions on the system lab.
func siteWithAFinding(t *testing.T) (*testenv.Server, job) {
	server := testenv.Serve(t, "--data", t.TempDir())
	j := newJob(t, server)
	j.launches("old", 1, 1)
	j.launches("new", 2, 2)
	j.exits(0, "upload --system lab --stack ucx=1.15.0 old")
	j.exits(0, "upload --system lab --stack ucx=1.16.0 new --info", "note=a\u202eb\u009bc")
	testenv.Eventually(t, "there is a finding", func() bool { return len(allFindings(t, server.Endpoint)) > 0 })
	return server, j
}

func TestTheClientsExamplesRunFromAnotherModule(t *testing.T) {
	_, j := siteWithAFinding(t)
	examples := strings.Replace(readPage(t, "api/client/example_test.go"), "package client_test", "package main", 1)
	calls := strings.Join(regexp.MustCompile(`Example\w+\(\)`).FindAllString(examples, -1), "; ")
	j.write("tool/main.go", []byte(examples+"\nfunc main() { "+calls+" }\n"))
	j.write("tool/go.mod", []byte("module example.org/tool\n\ngo 1.26.0\n"))
	var recipe string
	for _, block := range codeBlock.FindAllStringSubmatch(readPage(t, "docs/api.md"), -1) {
		if strings.HasPrefix(block[2], "go mod edit") {
			recipe = strings.ReplaceAll(block[2], "../benchline", testenv.Root(t))
		}
	}
	builder := job{t: t, dir: j.dir + "/tool", env: os.Environ()}
	builder.finish(0, builder.command("sh", "-ec", recipe+"go build -o ../examples .\ngo doc benchline/api/client.Band")).says("ChangePct float64")
	j.finish(0, j.command("./examples")).says(
		"parsed: true", "osu_latency is worse from 256 B to 4 KiB", "12 tables", "6 launches of 1.16.0", "regression is acknowledged",
		"laptop,osu_latency,latency,us,8,0.21", "not found: 404")
}
