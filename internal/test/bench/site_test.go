package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"benchline/internal/cli/offline"
	"benchline/internal/model"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

const (
	systems  = 10
	versions = 40
	launches = 10
	// writers is high, since a site is generated at the pace of its group commits.
	writers = 512
)

var firstDay = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -versions)

// site is a generated store, and the server on it.
type site struct {
	where  storage.Options
	series int
	*testenv.Server
}

func (s *site) runs() int { return s.series * versions * launches }

func (s *site) serve(b *testing.B) {
	s.Server = testenv.Serve(b, "--data", s.where.Dir, "--db", s.where.URL)
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func ucx(version int) string { return fmt.Sprintf("1.%d.0", version) }

// launchOf returns the output and the metadata of one launch. Each version is one job a day.
func launchOf(series, version, launch int) ([]byte, model.Metadata) {
	return testenv.OSULatency(uint64(series)<<40|uint64(version)<<24|uint64(launch), 1), model.Metadata{
		System: fmt.Sprint("cluster-", series%systems),
		Labels: map[string]string{"case": strconv.Itoa(series / systems)},
		Params: map[string]string{"ranks": "2"},
		Stack:  map[string]string{"ucx": ucx(version), "openmpi": "5.0.3"},
		Job:    fmt.Sprint("job-", version),
		Time:   firstDay.AddDate(0, 0, version).Add(time.Duration(launch)*time.Minute + time.Duration(series)*time.Millisecond),
	}
}

func valuesOf(raw []byte) []float64 {
	var values []float64
	for line := range strings.Lines(string(raw)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			value, _ := strconv.ParseFloat(fields[1], 64)
			values = append(values, value)
		}
	}
	return values
}

// runMaker makes the runs that uploading would. It parses one launch for real,
// and fills in the numbers of the others, since a million parses would take most of the time.
type runMaker struct{ parsed *model.Run }

func newRunMaker(b *testing.B) runMaker {
	reader, err := offline.Open(b.Context(), nil)
	check(b, err)
	defer reader.Close()
	raw, stated := launchOf(0, 0, 0)
	parsed, err := reader.Read(b.Context(), raw, stated)
	check(b, err)
	return runMaker{parsed}
}

func (m runMaker) run(raw []byte, stated model.Metadata) *model.Run {
	run, table, metric := *m.parsed, m.parsed.Tables[0], m.parsed.Tables[0].Metrics[0]
	points := make([]model.Point, len(metric.Points))
	for i, value := range valuesOf(raw) {
		points[i] = model.Point{Size: metric.Points[i].Size, Value: value}
	}
	metric.Points = points
	table.Metrics = []model.Metric{metric}
	run.ID, run.Metadata, run.Stated, run.Tables, run.Bytes, run.Received = model.RunID(raw, stated), stated, stated, []model.Table{table}, len(raw), stated.Time
	return &run
}

// generate fills a store in the order of time, and leaves no analysis pending.
func generate(b *testing.B, where storage.Options, series int) *site {
	s, maker, start := &site{where: where, series: series}, newRunMaker(b), time.Now()
	// A server reads again all the runs that it finds on its first start, so that start comes before them.
	s.serve(b)
	s.Kill()
	store, err := storage.Open(b.Context(), where)
	check(b, err)
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(writers)
	for n := 0; n < s.runs() && ctx.Err() == nil; n++ {
		group.Go(func() error {
			raw, stated := launchOf(n%series, n/series/launches, n/series%launches)
			_, _, err := store.AddRun(ctx, maker.run(raw, stated), raw)
			return err
		})
	}
	check(b, group.Wait())
	for {
		tasks, err := store.Claim(b.Context(), storage.AnalysisQueue, 500, time.Minute)
		if check(b, err); len(tasks) == 0 {
			break
		}
		check(b, store.Finish(b.Context(), tasks...))
	}
	check(b, store.Close())
	fmt.Printf("generated %d runs in %.0f s\n", s.runs(), time.Since(start).Seconds())
	return s
}
