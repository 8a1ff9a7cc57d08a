package analysis

import (
	"slices"

	"benchline/internal/model"
)

const ncclBenchmark = "nccl_perf"

// addBusBandwidth sets NCCL's bus bandwidth beside its time, as that is the figure
// that its users know. The time is judged, since small sizes print a bandwidth of 0.00.
func addBusBandwidth(result *model.Comparison, request Request, compare func(Request) (*model.Comparison, error)) error {
	isTime := func(s model.SeriesComparison) bool { return s.Benchmark == ncclBenchmark && s.Metric == "latency" }
	if request.Metric != "" || request.SeriesID != "" || !slices.ContainsFunc(result.Series, isTime) {
		return nil
	}
	request.Benchmark, request.Metric, request.Expect, request.Rules = ncclBenchmark, "bus_bandwidth", nil, nil
	bus, err := compare(request)
	if err != nil {
		return err
	}
	keyOf := func(s model.SeriesComparison) string {
		return s.System + "\x00" + model.DescribeSettings(s.Params, s.Labels) + "\x00" + model.DescribeSettings(s.BaseStack) + "\x00" + model.DescribeSettings(s.HeadStack)
	}
	bandwidths := map[string][]model.ComparedPoint{}
	for _, s := range bus.Series {
		bandwidths[keyOf(s)] = s.Points
	}
	for _, s := range result.Series {
		if !isTime(s) {
			continue
		}
		bySize := map[model.Size]model.ComparedPoint{}
		for _, point := range bandwidths[keyOf(s)] {
			bySize[point.Size] = point
		}
		for i := range s.Points {
			point := &s.Points[i]
			point.BaseBusBandwidth, point.HeadBusBandwidth = bySize[point.Size].Base, bySize[point.Size].Head
		}
	}
	return nil
}
