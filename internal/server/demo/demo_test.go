package demo_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/server/demo"
	"benchline/internal/test/testenv"
)

// TestTheDemo runs the real command, and the commands that people would try on it.
func TestTheDemo(t *testing.T) {
	temp, logFile := t.TempDir(), filepath.Join(t.TempDir(), "log")
	log, err := os.Create(logFile)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	server := exec.CommandContext(t.Context(), testenv.Binary(t), "demo", "--listen", "127.0.0.1:0")
	server.Env = append(os.Environ(), "TMPDIR="+temp, "BENCHLINE_ADMIN_TOKEN="+testenv.AdminToken)
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	var link []string
	testenv.Eventually(t, "the demo prints its sign-in link", func() bool {
		text, _ := os.ReadFile(logFile)
		if bytes.Contains(text, []byte("benchline: ")) {
			t.Fatalf("%s", text)
		}
		link = regexp.MustCompile(`(http://\S+)/signin\?code=\w+\n`).FindStringSubmatch(string(text))
		return link != nil
	})
	visitor := testenv.Endpoint{URL: link[1]}
	findings := testenv.JSON[struct{ Findings []model.Finding }](t, visitor.Want(t, 200, "GET /api/v1/findings", nil)).Findings

	t.Run("a matrix gives the figures of plain comparisons, and the medians where they differ", func(t *testing.T) {
		matrix := testenv.JSON[model.Matrix](t, visitor.Want(t, 200, "GET /api/v1/matrix?rows=ucx&columns=openmpi&system=vm&benchmark=osu_latency", nil))
		estimates := 0
		for _, cell := range matrix.Cells {
			if cell.Worst == nil {
				continue
			}
			plain := testenv.JSON[model.Comparison](t, visitor.Want(t, 200, "GET /api/v1/compare?system=vm&benchmark=osu_latency&base="+cell.Base+"&head="+cell.Head, nil))
			if got, want := cell.Worst.Bands[0].ChangePct, plain.Series[0].Bands[0].ChangePct; got != want {
				t.Errorf("%s changes by %g%% in the matrix, and by %g%% in its comparison", cell.Head, got, want)
			}
			if cell.MediansPct != nil {
				estimates++
			}
		}
		if estimates == 0 {
			t.Error("no cell gives its medians, though those of UCX 1.22.0 fall in the machine's slow mode")
		}
	})

	t.Run("the proven cause goes with its finding", func(t *testing.T) {
		const sides = "?base=openmpi=4.1.6,ucx=1.15.0&head=openmpi=4.1.6,ucx=1.16.0"
		for _, path := range []string{"/", "/compare" + sides, "/api/v1/compare" + sides + "&format=markdown"} {
			if !bytes.Contains(visitor.Want(t, 200, "GET "+path, nil).Body, []byte("FIFO")) {
				t.Errorf("%s does not name the setting", path)
			}
		}
	})

	t.Run("it has its six findings and no false one", func(t *testing.T) {
		var got []string
		for _, f := range findings {
			// This one is real too, but at the edge of what 20 launches can show.
			if f.Series[0].Benchmark == "osu_bw" && f.SeriesCount == 1 && f.Bands[0].From == 8192 && f.Bands[0].To == 8192 {
				continue
			}
			fact := []string{f.System, string(f.State), string(f.Kind)}
			for _, change := range f.Versions {
				fact = append(fact, change.Component, change.From, change.To)
			}
			got = append(got, strings.Join(fact, " "))
		}
		slices.Sort(got)
		if want := []string{
			"simulated-infiniband open drift",
			"simulated-infiniband open node",
			"simulated-infiniband open regression simfabric 2.4.1 2.5.0",
			"simulated-infiniband open silence",
			"simulated-infiniband resolved regression simfabric 2.3.0 2.4.0",
			"vm open regression ucx 1.15.0 1.16.0",
		}; !slices.Equal(got, want) {
			t.Fatalf("the findings are %q, want %q", got, want)
		}
	})

	cli := commandLine{t, link[1]}
	ucx := findings[slices.IndexFunc(findings, func(f model.Finding) bool { return f.SeriesCount == 3 && f.System == "vm" })]
	if shown := cli.want("128 B to 4 KiB since UCX 1.16.0", "finding", "show", ucx.ID); strings.Count(shown, "warm-up cost") != 2 {
		t.Errorf("the caveat is not in both the history and the release notes:\n%s", shown)
	}
	cli.want("% at 16 nodes, ", "finding", "list")
	cli.want("simfabric 2.5.0, simmpi 3.2.0", "scaling")
	cli.want("then UCX_TLS=self,tcp", "rank", "--by", "labels", "--system", "vm")
	if page := string(visitor.Want(t, 200, "GET /findings/"+ucx.ID, nil).Body); !strings.Contains(page, "The cause is the default of UCX_SYSV_FIFO_SIZE") {
		t.Error("the finding's page does not give its cause")
	}
	visitor.Want(t, 401, "PATCH /api/v1/findings/"+ucx.ID, []byte(`{"state":"false"}`))
	if list := string(visitor.Want(t, 200, "GET /api/v1/nodes?format=slurm", nil).Body); list != demo.SlowNode+"\n" {
		t.Errorf("the slow nodes are %q", list)
	}
	cli.triage(ucx.ID)
	cli.notes()
	cli.webhooks()

	if err := server.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if err := server.Wait(); err != nil {
		t.Errorf("the demo ended with %v", err)
	}
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v behind (%v)", left, err)
	}
}

func TestTheSimulationEndsNearNowAndSaysThatItIsOne(t *testing.T) {
	start := time.Date(2031, 3, 30, 0, 0, 0, 0, time.FixedZone("east", 13*3600))
	reference := demo.Simulated(start)
	for hour := range 24 {
		now := start.Add(time.Duration(hour) * time.Hour)
		uploads := demo.Simulated(now)
		if age := now.Sub(uploads[len(uploads)-1].Stated.Time); age < 0 || age > 26*time.Hour {
			t.Errorf("at %s the last run is %s old", now, age)
		}
		for i, upload := range uploads {
			if upload.Stated.Labels["simulated"] != "yes" || !bytes.Equal(upload.Raw, reference[i].Raw) {
				t.Fatalf("at %s, run %d is unlabelled or has other numbers", now, i)
			}
		}
	}
}
