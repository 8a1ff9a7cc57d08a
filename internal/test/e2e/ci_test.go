package e2e

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

func TestRealLaunchesReachTheGateOneFindingAndOneWebhook(t *testing.T) {
	script, _ := filepath.Abs("testdata/pingpong.py")
	mpirun := append(testenv.MPI(t), script)
	var deliveries atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { deliveries.Add(1) }))
	defer hook.Close()
	server := testenv.Serve(t, "--data", t.TempDir())
	online := newJob(t, server)
	offline := online.with("BENCHLINE_URL=", "BENCHLINE_TOKEN=")
	// A busy machine can double a millisecond. The slowed version takes fifty.
	online.write("rules.yaml", []byte("threshold: 400"))
	online.exits(0, "rules set rules.yaml")
	online.exits(0, "webhook add", hook.URL)
	measure := func(version, mode, work string) {
		t.Helper()
		offline.with("PINGPONG_WORK="+work).exits(0, "run -n 5 --spool spool --stack app="+version+" --label mode="+mode+" --", mpirun...).says("with Open MPI", "UCX 1.")
		online.exits(0, "upload --remove spool").says("5 uploaded")
	}

	measure("1.0", "Debug", "0.001")
	measure("1.0", "Release", "0.001")
	measure("1.1", "Debug", "0.001")
	online.exits(3, "check --head app=1.1").says("Missing from head\n  osu_latency (mode=Release)")
	measure("1.1", "Release", "0.001")
	online.exits(0, "check --head app=1.1").says("Pass: no slowdown found in 2 series")
	measure("1.2", "Debug", "0.05")
	measure("1.2", "Release", "0.05")
	online.exits(1, "check --head app=1.2").says("Regression: both series got slower", "× slower  from 8 B to 4 KiB", server.URL+"/compare?head=app%3D1.2")

	var findings []model.Finding
	testenv.Eventually(t, "a finding holds both series, and no work is left", func() bool {
		idle := isIdle(t, server)
		findings = allFindings(t, server.Endpoint)
		return len(findings) > 1 || len(findings) == 1 && len(findings[0].Series) == 2 && deliveries.Load() > 0 && idle
	})
	if len(findings) != 1 || findings[0].Kind != "regression" || deliveries.Load() != 1 {
		t.Errorf("%d webhooks, and the findings %+v", deliveries.Load(), findings)
	}
}

func isIdle(t *testing.T, server *testenv.Server) bool {
	metrics := string(server.Want(t, 200, "GET /metrics", nil).Body)
	return strings.Contains(metrics, "benchline_analysis_pending 0\n") && strings.Contains(metrics, "benchline_webhooks_pending 0\n")
}
