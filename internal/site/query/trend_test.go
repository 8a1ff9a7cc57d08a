package query

import (
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"benchline/internal/model"
)

func launch(minute int, ucx string, values ...float64) model.Curve {
	origin := model.Origin{Time: time.Unix(int64(60*minute), 0), Context: &model.Context{Stack: map[string]string{"ucx": ucx, "openmpi": "5.0.3"}}}
	return model.Curve{Origin: origin, Sizes: []model.Size{8, 64}[:len(values)], Values: values}
}

func TestATrendSumsUpVersionsInTheirOrder(t *testing.T) {
	launches := []model.Curve{launch(1, "1.10", 9), launch(2, "1.9", 4, 7), launch(3, "1.9", 1, 7), launch(4, "1.9", 3, 7), launch(5, "1.9", 2, 7)}
	trend, err := layOut(&model.Series{}, launches, TrendRequest{})
	if err != nil || trend.By != "ucx" || len(trend.Marks) != 1 {
		t.Fatalf("the trend is %+v, %v", trend, err)
	}
	want := []Step{
		{"1.9", launches[1].Time, launches[4].Time, 4, []*float64{new(2.5), new(7.0)}, []*float64{new(1.75), new(7.0)}, []*float64{new(3.25), new(7.0)}},
		{"1.10", launches[0].Time, launches[0].Time, 1, []*float64{new(9.0), nil}, []*float64{new(9.0), nil}, []*float64{new(9.0), nil}},
	}
	if diff := cmp.Diff(want, trend.Steps); diff != "" {
		t.Error(diff)
	}
	if _, err := layOut(&model.Series{}, launches, TrendRequest{By: "mpich"}); err == nil {
		t.Error("a trend by a component that never ran is no error")
	}
}

func TestThinningHidesNoExtreme(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var launches []model.Curve
	for minute := range 10_000 {
		launches = append(launches, launch(minute, "1.9", 1+random.Float64(), 1+random.Float64()))
	}
	launches[1234].Values[0], launches[1235].Values[1], launches[9999].Values[0] = 40, 50, 0.1
	trend, err := layOut(&model.Series{}, launches, TrendRequest{MaxLaunches: 500})
	if err != nil || trend.By != ByTime || trend.TotalLaunches != 10_000 || len(trend.Launches) > 500 {
		t.Fatalf("%d of %d launches by %s, %v", len(trend.Launches), trend.TotalLaunches, trend.By, err)
	}
	for _, minute := range []int{1234, 1235, 9999} {
		if !slices.ContainsFunc(trend.Launches, func(l Launch) bool { return l.Time.Equal(launches[minute].Time) }) {
			t.Errorf("the outlier at minute %d is gone", minute)
		}
	}
}

func TestATrendNeverPoolsImplementationsOfMPI(t *testing.T) {
	for by, want := range map[string]struct {
		mpi    string
		median float64
	}{"ucx": {"mpich", 9}, "openmpi": {"openmpi", 1}} {
		launches := []model.Curve{launch(1, "1.9", 1), launch(2, "1.9", 9)}
		launches[1].Stack = map[string]string{"ucx": "1.9", "mpich": "4.3.2"}
		trend, err := layOut(&model.Series{}, launches, TrendRequest{By: by})
		if err != nil || trend.MPI != want.mpi || *trend.Steps[0].Median[0] != want.median {
			t.Errorf("by %s, the trend is %+v, %v", by, trend, err)
		}
	}
}

func TestATrendByAnotherSeriesKeyLeadsToARouteThatTakesIt(t *testing.T) {
	series := &model.Series{System: "lab", Benchmark: "osu_allreduce", Metric: "latency"}
	for by, want := range map[string]string{
		"label.nodes":   "/scaling?benchmark=osu_allreduce&metric=latency&over=nodes&system=lab",
		"ranks":         "/scaling?benchmark=osu_allreduce&metric=latency&over=ranks&system=lab",
		"label.UCX_TLS": "/ranking?benchmark=osu_allreduce&by=label.UCX_TLS&metric=latency&system=lab",
	} {
		request, _ := ParseTrend(url.Values{"by": {by}})
		if _, err := layOut(series, []model.Curve{launch(1, "1.10", 9)}, request); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("by %s, the error is %v, want one that ends in %s", by, err, want)
		}
	}
}
