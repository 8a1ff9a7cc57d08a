package ui_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"benchline/internal/model"
	"benchline/internal/server"
)

// grow stores made-up launches for the numbered series, by default ten to a version, without parsing.
// The value at 8 B of the launch numbered spike is a thousand times too high.
func (f *fixture) grow(firstSeries, series, launches, spike int) (firstID string) {
	var group errgroup.Group
	group.SetLimit(128)
	random := rand.New(rand.NewPCG(1, uint64(firstSeries)))
	for n := range series * launches {
		number, launch := firstSeries+n%series, n/series
		metric := model.Metric{Name: "latency", Unit: "us", Better: model.Lower, Headline: true}
		for power := range 24 {
			value := (2 + float64(int(1)<<power)/4096) * (1 + random.NormFloat64()/50)
			if launch == spike && power == 3 {
				value *= 1000
			}
			metric.Points = append(metric.Points, model.Point{Size: model.Size(int(1) << power), Value: value})
		}
		raw := fmt.Appendf(nil, "%d %d", number, launch)
		run := &model.Run{
			ID: model.RunID(raw, model.Metadata{}), Status: model.Complete,
			Metadata: model.Metadata{System: "vm", Time: f.clock.Add(time.Duration(launch-launches) * time.Hour), Stack: map[string]string{"ucx": fmt.Sprint("1.", launch/cmp.Or(f.launchesOfABuild, 10))}},
			Tables:   []model.Table{{Benchmark: fmt.Sprint("benchmark_", number), Metrics: []model.Metric{metric}}},
		}
		if n == 0 {
			firstID = run.Curves()[0].Series.ID
		}
		group.Go(func() error {
			_, _, err := f.Store.AddRun(f.t.Context(), run, raw)
			return err
		})
	}
	check(f.t, group.Wait())
	return firstID
}

func (f *fixture) serve(path string) {
	reply := httptest.NewRecorder()
	f.handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	if reply.Code != http.StatusOK {
		f.t.Fatalf("%s gave %d", path, reply.Code)
	}
}

// Allocations stand for work here, since they do not depend on how busy the machine is.
func TestTheMainPagesDoNoMoreWorkOnASiteTenTimesAsLarge(t *testing.T) {
	f := newFixture(t, server.Options{PublicRead: true})
	f.tell("vm", "")
	id := f.grow(0, 25, 10, -1)
	paths := []string{"/", "/series/" + id, "/compare?head=ucx=1.0&series=" + id, "/runs", "/runs?system=vm"}
	work := func(path string) float64 { return testing.AllocsPerRun(3, func() { f.serve(path) }) }
	before := map[string]float64{}
	for _, path := range paths {
		before[path] = work(path)
	}
	f.grow(25, 225, 10, -1)
	for _, path := range paths {
		if after := work(path); after > 1.1*before[path] {
			t.Errorf("%s went from %.0f allocations to %.0f", path, before[path], after)
		}
	}
}

func TestALongHistoryIsThinnedWithoutHidingItsExtreme(t *testing.T) {
	f := newFixture(t, server.Options{PublicRead: true})
	id := f.grow(0, 1, 1000, 777)
	for _, by := range []string{"ucx", "time"} {
		line := f.visitor("").get("/series/"+id+"?sizes=8&max_launches=200&by="+by).says("1,000 launches", "Not all are drawn").plots()[0].Lines[0]
		var highest float64
		for _, launch := range line.Launches {
			highest = max(highest, launch[1])
		}
		if len(line.Launches) > 300 || highest < 1000 {
			t.Errorf("by %s, %d launches are drawn, the highest at %.0f", by, len(line.Launches), highest)
		}
	}
	if zoomed := f.visitor("").get("/series/" + id + "?max_launches=200&from=1.70&to=1.79").plots()[0]; len(zoomed.Runs) != 100 {
		t.Errorf("a zoom to 100 launches draws %d", len(zoomed.Runs))
	}
}

func BenchmarkPages(b *testing.B) {
	for _, site := range []struct{ series, launches int }{{250, 40}, {2500, 40}, {1, 10_000}} {
		f := newFixture(b, server.Options{PublicRead: true})
		f.tell("lab", "")
		id := f.grow(0, site.series, site.launches, -1)
		for _, page := range [][2]string{{"overview", "/"}, {"trend", "/series/" + id}, {"runs", "/runs"}} {
			b.Run(fmt.Sprintf("%s/series=%d/launches=%d", page[0], site.series, site.launches), func(b *testing.B) {
				f.serve(page[1])
				for b.Loop() {
					f.serve(page[1])
				}
			})
		}
	}
}

func TestThousandsOfBuildsGiveASmallPage(t *testing.T) {
	f := newFixture(t, server.Options{PublicRead: true})
	f.launchesOfABuild = 1
	id := f.grow(0, 1, 1500, -1)
	v := f.visitor("")
	newest := v.get("/series/" + id + "?by=ucx").says("1,100 older versions are not drawn")
	older := v.get(newest.link("1,100 older versions are not drawn"))
	for _, reply := range []*page{newest, older, v.get("/series/" + id + "?by=time"), v.get("/compare")} {
		if len(reply.body) > 800<<10 {
			t.Errorf("%s has %d bytes", reply.request, len(reply.body))
		}
	}
	if steps := labels(older.plots()[0]); steps[len(steps)-1] != "1.1100" {
		t.Errorf("the older versions end at %s", steps[len(steps)-1])
	}
	v.get("/series/" + id + "?by=ucx&from=9").wantStatus(http.StatusBadRequest).says(`From: UCX "9" is not in this trend`)
}
