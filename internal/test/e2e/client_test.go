package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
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

func TestCommandsPrintTheFieldsOfALaterServerAndNoControlCharacter(t *testing.T) {
	server, j := siteWithAFinding(t)
	target, _ := url.Parse(server.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(r *http.Response) error {
		body, err := io.ReadAll(r.Body)
		r.Header.Del("Content-Length")
		r.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(body), `"benchmark":`, `"later":12345678901234567890,"benchmark":`)))
		return err
	}
	later := httptest.NewServer(proxy)
	defer later.Close()
	j = j.with("BENCHLINE_URL=" + later.URL)

	for line, status := range map[string]int{
		"check --head ucx=1.16.0 --format json --report report.json": 1, "finding list --format json": 0, "runs list --limit 1 --format json": 0,
		"finding show --format json " + allFindings(t, server.Endpoint)[0].ID: 0, "runs show " + allRuns(t, server.Endpoint)[0].ID: 0,
	} {
		output := j.exits(status, line)
		if output.says("12345678901234567890"); !json.Valid([]byte(output.text)) || strings.ContainsAny(output.text, "\u202e\u009b") {
			t.Errorf("%s prints %q", line, output.text)
		}
	}
	j.read("report.json").says(`"later":`, `"link":`, `a\u202eb\u009bc`)
}
