package words

import (
	"testing"

	"benchline/internal/model"
)

func TestBandsAreWordedInTheMetricsOwnDirection(t *testing.T) {
	latency, bandwidth := &model.Series{Unit: "us", Better: model.Lower}, &model.Series{Unit: "MB/s", Better: model.Higher}
	overlap := &model.Series{Unit: "%", Better: model.Higher, Axis: &model.Axis{Name: "threads"}}
	for _, c := range []struct {
		series *model.Series
		band   model.Band
		want   string
	}{
		{latency, model.Band{From: 128, To: 4096, ChangePct: 190}, "2.9× slower from 128 B to 4 KiB"},
		{latency, model.Band{From: 8, To: 8, ChangePct: 6.24}, "6.2% slower at 8 B"},
		{latency, model.Band{From: model.NoSize, To: model.NoSize, ChangePct: -75}, "4× faster"},
		{bandwidth, model.Band{From: 1, To: 2, ChangePct: -35}, "35% slower from 1 B to 2 B"},
		{bandwidth, model.Band{From: 1, To: 1, ChangePct: -90}, "10× slower at 1 B"},
		{bandwidth, model.Band{From: 1, To: 1, ChangePct: -100}, "1,000,000× slower at 1 B"},
		{bandwidth, model.Band{From: 1, To: 1, ChangePct: 20}, "20% faster at 1 B"},
		{overlap, model.Band{From: 2, To: 8, ChangePct: -12}, "12% worse from 2 threads to 8 threads"},
	} {
		if got := Band(c.series, c.band); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestValuesTitlesAndStacksReadAsPeopleWriteThem(t *testing.T) {
	series := model.Series{Benchmark: "osu_bw", Metric: "p99", Params: map[string]string{"ranks": "2"}, Labels: map[string]string{"mode": "Debug"}}
	for _, c := range [][2]string{
		{Value(0.42345, "us"), "0.423 µs"},
		{Value(99.97, ""), "100"},
		{Value(11200.4, "MB/s"), "11,200 MB/s"},
		{Value(-1234567, "%"), "-1,234,567%"},
		{Percent(-0.01), "0%"},
		{Percent(190.2), "+190%"},
		{series.Title(), "osu_bw p99 (ranks=2, mode=Debug)"},
		{Stack(map[string]string{"ucx": "1.16.0", "cuda": "12", "openmpi": "4.1.6"}), "Open MPI 4.1.6, CUDA 12, UCX 1.16.0"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
