package bench

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

var smallSeries = flag.Int("series", 250, "the series of the smaller site")

const (
	readRounds   = 41
	uploadRounds = 5
	mebibyte     = 1 << 20
)

func BenchmarkSites(b *testing.B) {
	var t table
	defer func() { fmt.Print("\n", t.String(), "\n") }()
	small := generate(b, storage.Options{Dir: b.TempDir()}, *smallSeries)
	large := generate(b, storage.Options{Dir: b.TempDir()}, 10**smallSeries)
	measureDisk(b, &t, large)
	measureStart(b, &t, large)
	small.serve(b)
	large.serve(b)
	stopWatching := watchMemory(large.Process.Pid)
	measureReads(b, &t, "", small, large, reads)
	measureAgainstBenchstat(b, &t, large)
	large.sendUploads(b, 0)
	if peak := stopWatching(); peak > 0 {
		t.add("Peak anonymous memory, larger site, through the reads and a round of uploads", fmt.Sprintf("%d MiB", peak/mebibyte))
	}
	small.Kill()
	large.Kill()
	measureChangePoints(b, &t)

	rates := []func(int) float64{
		func(round int) float64 { return bareRate(b, newUploads(small.series, round)) },
		func(round int) float64 { return small.uploadRate(b, round+1) },
		func(round int) float64 { return large.uploadRate(b, round+1) },
	}
	if os.Getenv("BENCHLINE_TEST_POSTGRES") == "" {
		fmt.Println("PostgreSQL is left out: BENCHLINE_TEST_POSTGRES is not set")
	} else {
		onPostgres := measurePostgresReads(b, &t)
		rates = append(rates, func(round int) float64 { return onPostgres.uploadRate(b, round) })
	}
	medians := inTurns(uploadRounds, rates...)
	t.addRates("Uploads: bare bbolt commits, and HTTP into the smaller site", medians[0], medians[1])
	t.addRates("Uploads: smaller and larger site", medians[1], medians[2])
	if len(medians) > 3 {
		t.addRates("Uploads: bbolt and PostgreSQL, smaller site", medians[1], medians[3])
	}
}

func measurePostgresReads(b *testing.B, t *table) (small *site) {
	var sites []*site
	for _, series := range []int{*smallSeries, 10 * *smallSeries} {
		s := generate(b, storage.Options{Dir: b.TempDir(), URL: storetest.PostgresURL(b)}, series)
		// What autovacuum and the checkpointer would do during the measurement is done before it.
		storetest.Exec(b, s.where.URL, "VACUUM ANALYZE")
		storetest.Exec(b, s.where.URL, "CHECKPOINT")
		s.serve(b)
		defer s.Kill()
		sites = append(sites, s)
	}
	measurePostgresDisk(b, t, sites[1])
	measureReads(b, t, "PostgreSQL: ", sites[0], sites[1], reads[:1])
	return sites[0]
}

type read struct{ name, path string }

var reads = []read{
	{"One series' trend", "/api/v1/series/ID/trend"},
	{"One series' trend page, with its search for change points", "/series/ID"},
	{"The same again, with the change points cached", "/series/ID"},
	{"One series' comparison", "/api/v1/compare?head=ucx=" + ucx(versions-1) + "&series=ID"},
	{"The overview page", "/"},
	{"The runs page", "/runs"},
	{"A list of 100 runs", "/api/v1/runs"},
}

func measureReads(b *testing.B, t *table, store string, small, large *site, reads []read) {
	for _, r := range reads {
		timer := func(s *site) func(int) float64 {
			series := testenv.JSON[struct{ Series []model.Series }](b, s.Want(b, 200, "GET /api/v1/series?limit=1000", nil)).Series
			cookie := testenv.SignIn(b, s.Endpoint)
			return func(round int) float64 {
				path := strings.ReplaceAll(r.path, "ID", series[round*len(series)/readRounds].ID)
				return seconds(func() { s.Want(b, 200, "GET "+path, nil, "Cookie", cookie) })
			}
		}
		medians := inTurns(readRounds, timer(small), timer(large))
		t.addTimes(store+r.name+": smaller and larger site", medians[0], medians[1])
	}
}

func measureAgainstBenchstat(b *testing.B, t *table, s *site) {
	benchstat := testenv.Program(b, "benchstat")
	var files []string
	for _, version := range []int{versions - 2, versions - 1} {
		var text []byte
		for n := range s.series * launches {
			raw, _ := launchOf(n/launches, version, n%launches)
			for power, value := range valuesOf(raw) {
				text = fmt.Appendf(text, "BenchmarkSeries%d/size=%d 1 %.0f ns/op\n", n/launches, 1<<power, 1000*value)
			}
		}
		files = append(files, filepath.Join(b.TempDir(), ucx(version)))
		check(b, os.WriteFile(files[len(files)-1], text, 0o600))
	}
	medians := inTurns(3, func(int) float64 {
		return seconds(func() { check(b, exec.Command(benchstat, files...).Run()) })
	}, func(int) float64 {
		var reply testenv.Reply
		took := seconds(func() {
			reply = s.Want(b, 200, "GET /api/v1/compare?base=ucx="+ucx(versions-2)+"&head=ucx="+ucx(versions-1), nil)
		})
		if compared := bytes.Count(reply.Body, []byte(`"head_launches":10,`)); compared != s.series {
			b.Fatalf("%d series were compared, want %d", compared, s.series)
		}
		return took
	})
	t.addTimes(fmt.Sprintf("Two versions across %d series: benchstat, and Benchline over HTTP", s.series), medians[0], medians[1])
}

func measureChangePoints(b *testing.B, t *table) {
	maker := newRunMaker(b)
	timer := func(count int) func(int) float64 {
		var series *model.Series
		var curves []model.Curve
		for n := range count {
			_, stated := launchOf(0, n/launches, n%launches)
			curve := maker.run(testenv.OSULatency(uint64(n), 1+0.2*float64(2*n/count)), stated).Curves()[0]
			series, curves = curve.Series, append(curves, curve.Curve)
		}
		return func(round int) float64 {
			// Another series each round, as the results of its tests are remembered.
			series.System = fmt.Sprint("round-", round)
			return seconds(func() {
				if changes, err := analysis.Changes(b.Context(), series, curves, analysis.Options{}); err != nil || len(changes) != 1 {
					b.Fatalf("%d change points, want the one step (%v)", len(changes), err)
				}
			})
		}
	}
	medians := inTurns(9, timer(1000), timer(10_000))
	t.addTimes("Change points in 1,000 and 10,000 launches", medians[0], medians[1])
}
