package storetest

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"benchline/internal/model"
	"benchline/storage"
)

// Start is when the first of SampleRun's runs ran.
var Start = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// SampleRun makes up the nth launch of osu_latency on a system, of 24 sizes,
// with its raw text. Launches are a minute apart, and each ten share a version.
func SampleRun(system string, n int) (*model.Run, []byte) {
	random := rand.New(rand.NewPCG(uint64(n), uint64(len(system))))
	raw := []byte("\n# OSU MPI Latency Test v7.4\n# Datatype: MPI_CHAR.\n# Size       Avg Latency(us)\n")
	points := make([]model.Point, 24)
	for i := range points {
		size := 1 << i >> 1
		value := float64(int((40+float64(size)/50)*(1+random.Float64()))) / 100
		points[i], raw = model.Point{Size: model.Size(size), Value: value}, fmt.Appendf(raw, "%-10d%18.2f\n", size, value)
	}
	stated := model.Metadata{
		System: system, Time: Start.Add(time.Duration(n) * time.Minute),
		Stack: map[string]string{"ucx": "1." + strconv.Itoa(n/10) + ".0", "openmpi": "5.0.3"},
	}
	return &model.Run{
		ID: model.RunID(raw, stated), Metadata: stated, Stated: stated, Status: model.Complete, Warnings: []model.Warning{},
		Parsers: []model.Parser{{Name: "osu", Version: "1", Module: sampleHash}},
		Tables: []model.Table{{
			Parser: "osu", Benchmark: "osu_latency", Line: 2, Params: map[string]string{"datatype": "MPI_CHAR"},
			Info:    map[string]string{"benchmark_version": "7.4"},
			Metrics: []model.Metric{{Name: "latency", Unit: "us", Better: model.Lower, Headline: true, Points: points}},
		}},
	}, raw
}

const sampleModule = "\x00asm\x01\x00\x00\x00"

var sampleHash = func() string {
	sum := sha256.Sum256([]byte(sampleModule))
	return hex.EncodeToString(sum[:])
}()

// Fill gives a store some of every kind of data, with that many runs.
func Fill(t testing.TB, store *storage.Store, runs int) {
	t.Helper()
	ctx := context.Background()
	failed := make(chan error, runs)
	for n := range runs {
		run, raw := SampleRun("system-"+strconv.Itoa(n%3), n)
		switch n % 7 {
		case 1:
			run.Status, run.Failures = model.Partial, []model.Failure{{Benchmark: "osu_latency", Reason: "killed"}}
		case 2:
			run.Excluded = &model.Exclusion{Time: Start, By: "admin", Reason: "a busy node"}
		case 3:
			run.Status, run.Tables, raw = model.Unparsed, []model.Table{}, append(raw, 0, 0xff)
		}
		go func() {
			_, _, err := store.AddRun(ctx, run, raw)
			failed <- err
		}()
	}
	for range runs {
		must(t, <-failed)
	}
	finding := &model.Finding{ID: "f1", Kind: model.RegressionFinding, State: model.Expected, System: "system-0", Severity: 2.5, Since: Start}
	must(t, store.SaveFinding(ctx, finding, storage.Task{Queue: "mail", Key: "f1", Payload: []byte{0, 1}, Due: Start}))
	must(t, storage.RecordsOf[string](store, "notes").Put(ctx, "ucx/1.16.0", "New protocols"))
	must(t, store.PutModule(ctx, sampleHash, []byte(sampleModule)))
}

// Site is all that can be read from a store, in a form that compares equal between stores.
type Site struct {
	Items    map[string]storage.Item
	Runs     []string
	Series   []*model.SeriesSummary
	Curves   [][]model.Curve
	Failures []model.RunFailure
	Systems  []model.SystemSummary
	Stacks   []model.StackSummary
	Findings []string
}

// Read reads a whole store, both its primary data and through each index.
func Read(ctx context.Context, store *storage.Store) (site Site, err error) {
	site.Items = map[string]storage.Item{}
	if err := store.Export(ctx, func(item storage.Item) error { site.add(item); return nil }); err != nil {
		return site, err
	}
	all := storage.Page{Limit: 1 << 20}
	runs, _, err := store.Runs(ctx, storage.RunFilter{}, all)
	if err != nil {
		return site, err
	}
	for _, run := range runs {
		site.Runs = append(site.Runs, run.ID)
	}
	findings, _, err := store.Findings(ctx, storage.FindingFilter{}, all)
	if err != nil {
		return site, err
	}
	for _, finding := range findings {
		site.Findings = append(site.Findings, finding.ID)
	}
	if site.Series, _, err = store.ListSeries(ctx, storage.SeriesFilter{}, all); err != nil {
		return site, err
	}
	site.Curves = make([][]model.Curve, len(site.Series))
	for i, series := range site.Series {
		if site.Curves[i], err = store.Curves(ctx, series.ID, storage.CurveFilter{}); err != nil {
			return site, err
		}
	}
	if site.Failures, err = store.Failures(ctx, storage.FailureFilter{}); err != nil {
		return site, err
	}
	if site.Systems, err = store.Systems(ctx); err != nil {
		return site, err
	}
	site.Stacks, err = store.Stacks(ctx, "")
	return site, err
}

// add drops revisions, which start again in a restored site.
func (s *Site) add(item storage.Item) {
	switch {
	case item.Run != nil:
		item.Run.Revision, s.Items["run "+item.Run.ID] = 0, item
	case item.Finding != nil:
		item.Finding.Revision, s.Items["finding "+item.Finding.ID] = 0, item
	case item.Task != nil:
		s.Items["task "+item.Task.Queue+" "+item.Task.Key] = item
	case item.Record != nil:
		s.Items["record "+item.Record.Kind+" "+item.Record.Key] = item
	default:
		s.Items["module "+*item.Module] = item
	}
}

// MustRead is Read for a store that is sound.
func MustRead(t testing.TB, store *storage.Store) Site {
	t.Helper()
	site, err := Read(context.Background(), store)
	must(t, err)
	return site
}

// Diff describes how another site differs, or returns "".
func (s Site) Diff(other Site) string {
	if reflect.DeepEqual(s, other) { // This is far quicker than a diff.
		return ""
	}
	return cmp.Diff(s, other, cmp.AllowUnexported(storage.Task{}))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
